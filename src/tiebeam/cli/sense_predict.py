"""The `sense predict` command."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tiebeam.cli import sense_summary
from tiebeam.cli.console import say
from tiebeam.cli.options import NO_WORKERS, Names, Output, Reading, Workers
from tiebeam.cli.reporting import reporting, write_report
from tiebeam.cli.sense_data import read_for_model
from tiebeam.errors import DataError, SettingsError
from tiebeam.io.atomic import atomic_output
from tiebeam.io.options import DEFAULT_READING
from tiebeam.io.outputs import check_outputs
from tiebeam.io.suffixes import check_spectra_suffix, check_table_suffix

if TYPE_CHECKING:
    from tiebeam.sensing.model import SensorModel

Writers = dict[Path, Callable[[Path], None]]


@reporting("sense predict", inputs=("model", "data", "spec"))
def predict(
    model: Path,
    data: list[Path],
    /,
    *,
    output: Output,
    dead: Names = (),
    levels: Path | None = None,
    peaks: Path | None = None,
    findings: Path | None = None,
    spec: Path | None = None,
    margins: Path | None = None,
    time_history: Path | None = None,
    report: Path | None = None,
    reading: Reading = DEFAULT_READING,
    workers: Workers = NO_WORKERS,
) -> None:
    """Predict the model's outputs, with a 90% band, and check each record against the history.

    Parameters
    ----------
    model
        A model from `sense fit`.
    data
        New records: spectra, time records, or folders of them.
    output
        The predicted spectra to write: a table, .uff, .npz or .mat.
    dead
        Inputs to do without, because their sensors have failed or are missing from the data.
    levels
        A table to write of overall, octave and third-octave RMS, with bounds.
    peaks
        A table to write of the highest peaks, with bounds.
    findings
        A table to write of the unfamiliar records and their likely causes.
    spec
        A specification, as a table of breakpoints: frequency, then PSD.
    margins
        A table to write of the margins against --spec.
    time_history
        A folder to write the outputs' time histories in. It needs time records throughout.
    report
        A web page to write, PAGE.html, with the conclusion, figures and checksums.
    """
    check_spectra_suffix(output)
    for path in filter(None, (levels, peaks, findings, margins)):
        check_table_suffix(path)
    named = [output, levels, peaks, findings, margins, report]
    check_outputs(named, [model, spec, *data])
    if margins and not spec:
        raise SettingsError("--margins needs a specification. Give one with --spec.")
    from tiebeam.io.write import write_spectra, write_table
    from tiebeam.sensing.predict import predict_spectra
    from tiebeam.sensing.results import specification
    from tiebeam.sensing.results.levels import rms_levels
    from tiebeam.sensing.results.peaks import peaks as find_peaks
    from tiebeam.sensing.schema import SENSOR_FILE

    fitted = SENSOR_FILE.load(model)
    limits = None if spec is None else specification.Specification.read(spec, reading)
    with workers.start():
        service = read_for_model(fitted, data, None if fitted.uses_cross else False, reading)
    prediction = predict_spectra(fitted, service, dead)
    margin_table = None if limits is None else specification.margins(prediction, limits)

    writers: Writers = {output: partial(write_spectra, prediction)}
    for table, make in ((levels, rms_levels), (peaks, find_peaks)):
        if table is not None:
            writers[table] = partial(write_table, make(prediction))
    if findings is not None:
        writers[findings] = partial(write_table, prediction.findings_frame())
    if margins is not None and margin_table is not None:
        writers[margins] = partial(write_table, margin_table)
    if time_history is not None:
        histories = _time_histories(fitted, data, time_history, reading)
        check_outputs([*named, *histories], [model, spec, *data])
        writers |= histories
    if report is not None:
        from tiebeam.report.sensing.prediction_page import prediction_page

        writers[report] = partial(write_report, prediction_page(prediction, fitted, limits))
    _write_together(writers)
    sense_summary.say_prediction(prediction, fitted, margin_table)
    prediction.warn_of_findings()
    say(f"Wrote {', '.join(str(path) for path in [*named, time_history] if path)}.")


def _time_histories(
    model: "SensorModel", data: list[Path], folder: Path, reading: Reading
) -> Writers:
    from tiebeam.io.read import read_recordings
    from tiebeam.io.record_paths import record_path
    from tiebeam.io.write import write_recording
    from tiebeam.sensing.results.time_history import check_phases_known, predict_time_history

    check_phases_known(model)
    writers: Writers = {}
    for record in read_recordings(data, reading):
        path = record_path(folder, record.name, ".csv", taken=writers)
        if path in writers:
            raise DataError(f"Several records are named '{record.name}'. Rename them.")
        writers[path] = partial(write_recording, predict_time_history(model, record))
    return writers


def _write_together(writers: Writers) -> None:
    """All the files appear, or none does."""
    with ExitStack() as staged:
        for path, write in writers.items():
            write(staged.enter_context(atomic_output(path)))
