"""The `sense` commands."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from tiebeam.cli import sense_summary
from tiebeam.cli.compile_cache import enable_compile_cache
from tiebeam.cli.console import say, say_facts
from tiebeam.cli.options import NO_WORKERS, Names, Output, Reading, Seed, Workers
from tiebeam.errors import SettingsError
from tiebeam.io.atomic import atomic_output, check_outputs
from tiebeam.io.options import DEFAULT_READING
from tiebeam.io.suffixes import check_signal_suffix, check_table_suffix

if TYPE_CHECKING:
    from tiebeam.data.spectra import Spectra
    from tiebeam.sensing.model import SensorModel

app = App(name="sense", help="Predict spectra where there is no sensor.")

_USES_CROSS = {"auto", "transmissibility"}
Writers = dict[Path, Callable[[Path], None]]


@app.command
def fit(
    data: list[Path],
    /,
    *,
    output: Output,
    outputs: Names = (),
    inputs: Names = (),
    loads: Names = (),
    method: str = "auto",
    seed: Seed = 0,
    sister: Annotated[Path | None, Parameter(name="--from")] = None,
    resolution: float | None = None,
    band: tuple[float, float] | None = None,
    reading: Reading = DEFAULT_READING,
    workers: Workers = NO_WORKERS,
) -> None:
    """Learn to predict some channels from the others.

    Parameters
    ----------
    data
        Past records in which every point was measured: spectra, time records, or folders of them.
    output
        The model file to write.
    outputs
        The channels to predict, as A,B.
    inputs
        The channels known in service. By default, all but the outputs and loads.
    loads
        Channels that measure the loads, in the history alone.
    method
        auto, transfer, independent, linear, frf, ridge, power-sum or transmissibility.
    seed
        The same seed and data give the same model.
    sister
        A sister structure's model to start from. It sets the channels and the lines.
    resolution
        Line spacing in Hz, for time records.
    band
        Lowest and highest frequency in Hz.
    """
    check_outputs([output], [*data, sister])
    if sister is None and not outputs:
        raise SettingsError("Name the channels to predict with --outputs.")
    if sister is not None and (resolution or band):
        raise SettingsError("--from uses that model's lines. Leave out --resolution and --band.")
    enable_compile_cache()
    from tiebeam.sensing.fitting import fit_model
    from tiebeam.sensing.methods.table import find_method
    from tiebeam.sensing.storage import load_model, save_model

    find_method(method)
    start = None if sister is None else load_model(sister)
    with workers.start():
        if start is None:
            history = _read_history(data, resolution, band, method in _USES_CROSS, reading)
        else:
            history = _read_for(start, data, None, reading)
    model = fit_model(history, outputs, inputs, loads, method=method, seed=seed, sister=start)
    save_model(model, output)
    say_facts(model.describe())
    say(f"Wrote {output}.")


@app.command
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
        The predicted spectra to write: a table, or .uff.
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
    """
    check_signal_suffix(output)
    for table in filter(None, (levels, peaks, findings, margins)):
        check_table_suffix(table)
    named = [output, levels, peaks, findings, margins]
    check_outputs(named, [model, spec, *data])
    if margins and not spec:
        raise SettingsError("--margins needs a specification. Give one with --spec.")
    from tiebeam.io.write import write_spectra, write_table
    from tiebeam.sensing import readout, specification
    from tiebeam.sensing.predicting import predict_spectra
    from tiebeam.sensing.storage import load_model

    fitted = load_model(model)
    limits = None if spec is None else specification.Specification.read(spec, reading)
    with workers.start():
        service = _read_for(fitted, data, None if fitted.from_cross else False, reading)
    prediction = predict_spectra(fitted, service, dead)
    margin_table = None if limits is None else specification.margins(prediction, limits)

    writers: Writers = {output: lambda path: write_table(prediction.to_frame(), path)}
    if output.suffix.lower() in (".uff", ".unv"):
        writers[output] = partial(write_spectra, prediction.to_spectra())
    tables = {
        levels: lambda: readout.rms_levels(prediction),
        peaks: lambda: readout.peaks(prediction),
        findings: prediction.findings_frame,
        margins: lambda: margin_table,
    }
    writers |= {path: partial(write_table, make()) for path, make in tables.items() if path}
    if time_history is not None:
        histories = _time_histories(fitted, data, time_history, reading)
        check_outputs([*named, *histories], [model, spec, *data])
        writers |= histories
    _write_together(writers)
    sense_summary.say_prediction(prediction, margin_table)
    prediction.warn_of_findings()
    say(f"Wrote {', '.join(str(path) for path in [*named, time_history] if path)}.")


@app.command
def compare(
    data: list[Path],
    /,
    *,
    outputs: Names,
    inputs: Names = (),
    loads: Names = (),
    methods: Names = (),
    folds: int = 5,
    seed: Seed = 0,
    json: Path | None = None,
    resolution: float | None = None,
    band: tuple[float, float] | None = None,
    reading: Reading = DEFAULT_READING,
    workers: Workers = NO_WORKERS,
) -> None:
    """Score every method that the data allow, on held-out groups of records.

    Parameters
    ----------
    data
        Records in which every point was measured: spectra, time records, or folders of them.
    outputs
        The channels to predict, as A,B.
    inputs
        The channels known in service. By default, all but the outputs and loads.
    loads
        Channels that measure the loads, in the history alone.
    methods
        Score only these methods.
    folds
        How many parts to split the groups into.
    seed
        The seed of every method.
    json
        A file to write the scores to.
    resolution
        Line spacing in Hz, for time records.
    band
        Lowest and highest frequency in Hz.
    """
    check_outputs([json], data)
    enable_compile_cache()
    from tiebeam.io.write import write_json
    from tiebeam.sensing.comparison import compare_sensing

    with workers.start():
        phases = not methods or bool(_USES_CROSS.intersection(methods))
        history = _read_history(data, resolution, band, phases, reading)
        comparison = compare_sensing(
            history, outputs, inputs, loads, methods=methods, folds=folds, seed=seed
        )
    if json is not None:
        write_json(comparison.to_dict(), json)
    sense_summary.say_comparison(comparison)


@app.command
def place(
    data: list[Path],
    /,
    *,
    keep: int,
    require: Names = (),
    forbid: Names = (),
    outputs: Names = (),
    loads: Names = (),
    folds: int = 5,
    json: Path | None = None,
    resolution: float | None = None,
    band: tuple[float, float] | None = None,
    reading: Reading = DEFAULT_READING,
    workers: Workers = NO_WORKERS,
) -> None:
    """Choose which sensors to keep, so that they best predict the rest.

    Parameters
    ----------
    data
        Records in which every point was measured: spectra, time records, or folders of them.
    keep
        How many sensors to keep.
    require
        Points that must keep their sensor.
    forbid
        Points that can't have a sensor in service.
    outputs
        Predict only these points. By default, all that lose their sensor.
    loads
        Channels that measure the loads, which take no part.
    folds
        How many parts to split the groups into.
    json
        A file to write the choice and the error curve to.
    resolution
        Line spacing in Hz, for time records.
    band
        Lowest and highest frequency in Hz.
    """
    check_outputs([json], data)
    from tiebeam.io.write import write_json
    from tiebeam.sensing.placement import place_sensors

    with workers.start():
        history = _read_history(data, resolution, band, False, reading)
        placement = place_sensors(
            history,
            keep,
            required=require,
            forbidden=forbid,
            outputs=outputs,
            loads=loads,
            folds=folds,
        )
    if json is not None:
        write_json(placement.to_dict(), json)
    sense_summary.say_placement(placement)


def _read_history(
    data: list[Path],
    resolution_hz: float | None,
    band_hz: tuple[float, float] | None,
    phases: bool,
    reading: Reading,
) -> "Spectra":
    from tiebeam.data.spectra import WelchSettings
    from tiebeam.sensing.gather import read_spectra

    welch = WelchSettings(resolution_hz, band_hz)
    found = read_spectra(data, welch=welch, cross=None if phases else False, options=reading)
    if found.welch is None and resolution_hz is not None:
        raise SettingsError(
            f"{found.source} holds spectra, whose resolution can't change. "
            "Leave out --resolution, or give time records."
        )
    return found if found.welch or band_hz is None else found.within_band(*band_hz)


def _read_for(
    model: "SensorModel", data: list[Path], cross: bool | None, reading: Reading
) -> "Spectra":
    from tiebeam.sensing.alignment import welch_settings
    from tiebeam.sensing.gather import read_spectra

    names = [channel.name for channel in model.inputs + model.outputs] + list(model.loads)
    return read_spectra(
        data, welch=welch_settings(model), cross=cross, channels=names, options=reading
    )


def _time_histories(
    model: "SensorModel", data: list[Path], folder: Path, reading: Reading
) -> Writers:
    from tiebeam.io.read import read_recordings
    from tiebeam.io.write import record_path, write_recording
    from tiebeam.sensing.time_history import predict_time_history, transmissibility_of

    transmissibility_of(model)
    return {
        record_path(folder, record.name, ".csv"): partial(
            write_recording, predict_time_history(model, record)
        )
        for record in read_recordings(data, reading)
    }


def _write_together(writers: Writers) -> None:
    """All the files appear, or none does."""
    with ExitStack() as staged:
        for path, write in writers.items():
            write(staged.enter_context(atomic_output(path)))
