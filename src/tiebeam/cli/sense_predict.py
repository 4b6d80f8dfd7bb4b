"""The `sense predict` command."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from tiebeam.cli import sense_summary
from tiebeam.cli.console import say
from tiebeam.cli.diagnose_predict import ASKED_TO_BE_TOLD
from tiebeam.cli.options import NO_WORKERS, Names, Output, Reading, Workers
from tiebeam.cli.reporting import reporting, write_report
from tiebeam.cli.sense_answers import say_answers
from tiebeam.cli.sense_data import read_for_model
from tiebeam.cli.sense_decisions import Questions, check_needs
from tiebeam.errors import DataError
from tiebeam.io.atomic import atomic_output
from tiebeam.io.options import DEFAULT_READING
from tiebeam.io.outputs import check_outputs
from tiebeam.io.suffixes import check_spectra_suffix, check_table_suffix

if TYPE_CHECKING:
    from tiebeam.sensing.model import SensorModel

Writers = dict[Path, Callable[[Path], None]]


@reporting("sense predict", inputs=("model", "data", "spec", "mission"))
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
    fail_on: Names = (),
    window: float | None = None,
    fatigue: Path | None = None,
    sn_curve: tuple[float, float, float] | None = None,
    sn_unit: str | None = None,
    mission: Path | None = None,
    duration: float | None = None,
    response_spectra: Path | None = None,
    q: Annotated[float | None, Parameter(name="--q")] = None,
    slope: float | None = None,
    test_level: Path | None = None,
    envelope: str | None = None,
    test_hours: float | None = None,
    breakpoints: int | None = None,
    time_history: Path | None = None,
    report: Path | None = None,
    reading: Reading = DEFAULT_READING,
    workers: Workers = NO_WORKERS,
) -> int:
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
        A specification, as a table of breakpoints: frequency, then PSD or a slope in dB/oct.
    margins
        A table to write of the margins against --spec.
    fail_on
        Exit with 3 if a margin or a mission has this verdict, or a worse one: exceeds, uncertain
        or partly-checked.
    window
        The length in seconds of the windows of a time record; by default 1. Also writes the PSDs
        and RMS levels against time, beside the output, as NAME-windows and NAME-rms.csv.
    fatigue
        A table to write of the damage and life of each strain or stress, with bounds.
    sn_curve
        SLOPE AMPLITUDE CYCLES: the part lasts CYCLES at AMPLITUDE, which is half the range, in
        the outputs' unit.
    sn_unit
        The unit of AMPLITUDE, if it is another, or the outputs have several.
    mission
        A table of records and hours, which make up a service life.
    duration
        The seconds that each record lasts, if the data are spectra.
    response_spectra
        A table to write of the vibration response, extreme response and fatigue damage spectra.
    q
        The resonators' amplification, for those spectra and --test-hours. By default, 10.
    slope
        Their S-N slope. By default that of --sn-curve, or else 4.
    test_level
        A test level to write: a table that --spec reads, or .uff.
    envelope
        What the test level encloses: max, p95/50 or, by default, both.
    test_hours
        Make the test level the one that does the mission's damage in this time.
    breakpoints
        The most that the test level has for an output. By default, 8.
    time_history
        A folder to write the outputs' time histories in. It needs time records throughout.
    report
        A web page to write, PAGE.html, with the conclusion, figures and checksums.
    """
    check_needs({name for name, value in locals().items() if value not in (None, ())})
    for path in filter(None, (output, test_level)):
        check_spectra_suffix(path)
    tables = [levels, peaks, findings, margins, fatigue, response_spectra]
    for path in filter(None, tables):
        check_table_suffix(path)
    by_window = [] if window is None else _beside(output)
    named, read = [output, *by_window, *tables, test_level, report], [model, spec, mission, *data]
    check_outputs(named, read)
    from tiebeam.io.write import write_spectra, write_table
    from tiebeam.sensing.durability.fatigue import SnCurve
    from tiebeam.sensing.durability.mission import Mission
    from tiebeam.sensing.in_time.against_time import window_levels, window_spectra
    from tiebeam.sensing.in_time.ahead import follow_ahead
    from tiebeam.sensing.in_time.course import window_for
    from tiebeam.sensing.predict import predict_spectra
    from tiebeam.sensing.results.levels import rms_levels
    from tiebeam.sensing.results.margins import margins as find_margins
    from tiebeam.sensing.results.margins import verdicts_from
    from tiebeam.sensing.results.peaks import peaks as find_peaks
    from tiebeam.sensing.results.specification import Specification
    from tiebeam.sensing.schema import SENSOR_FILE

    failing, fitted = verdicts_from(fail_on), SENSOR_FILE.load(model)
    window_for(fitted.frequency_hz, window)
    limits = None if spec is None else Specification.read(spec, reading)
    questions = Questions(
        sn_curve=sn_curve and SnCurve(*sn_curve, sn_unit),
        mission=None if mission is None else Mission.read(mission, reading),
        duration_s=duration,
        wants_response=bool(response_spectra),
        q=q,
        slope=slope,
        wants_level=bool(test_level),
        envelope=envelope,
        test_hours=test_hours,
        breakpoints=breakpoints,
    )
    questions.check(fitted)
    with workers.start():
        service = read_for_model(fitted, data, None if fitted.uses_cross else False, reading)
        prediction = predict_spectra(fitted, service, dead, window)
        needs_all = any([sn_curve, response_spectra, test_hours])
        follow_ahead(c for c in prediction.courses.values() if needs_all or not c.is_stationary)
    margin_table = None if limits is None else find_margins(prediction, limits)
    answers = questions.answer(prediction)

    results: list[tuple[Path | None, Callable[..., None], object]] = [
        (output, write_spectra, prediction),
        (levels, write_table, levels and rms_levels(prediction)),
        (peaks, write_table, peaks and find_peaks(prediction)),
        (findings, write_table, prediction.findings_frame()),
        (margins, write_table, margin_table),
        (fatigue, write_table, answers.fatigue),
        (response_spectra, write_table, answers.response),
        (test_level, write_spectra, answers.level),
    ]
    if by_window:
        results.append((by_window[0], write_spectra, window_spectra(prediction)))
        results.append((by_window[1], write_table, window_levels(prediction)))
    writers: Writers = {path: partial(write, result) for path, write, result in results if path}
    if time_history is not None:
        histories = _time_histories(fitted, data, time_history, reading)
        check_outputs([*named, *histories], read)
        writers |= histories
    if report is not None:
        from tiebeam.report.sensing.prediction_page import prediction_page

        page = prediction_page(
            prediction, fitted, limits, **vars(answers), against_time=bool(by_window)
        )
        writers[report] = partial(write_report, page)
    _write_together(writers)
    sense_summary.say_prediction(prediction, fitted, margin_table)
    say_answers(answers)
    is_judged = any(found is not None for found in (margin_table, *vars(answers).values()))
    if is_judged and (note := prediction.assumption_note()):
        say(note)
    prediction.warn_of_findings()
    say(f"Wrote {', '.join(str(path) for path in [*named, time_history] if path)}.")
    judged = [t for t in (margin_table, answers.fatigue) if t is not None and "verdict" in t]
    return ASKED_TO_BE_TOLD if any(t["verdict"].isin(failing).any() for t in judged) else 0


def _beside(output: Path) -> list[Path]:
    """Where the PSDs and the RMS levels against time go."""
    cut = len(output.name) - len(check_spectra_suffix(output))
    stem, suffix = output.name[:cut], output.name[cut:]
    return [output.with_name(f"{stem}-windows{suffix}"), output.with_name(f"{stem}-rms.csv")]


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
