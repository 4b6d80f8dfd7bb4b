"""From a model and new spectra to a prediction."""

from functools import cache

import numpy as np

from tiebeam.data.channel import find_channels
from tiebeam.data.spectra import Spectra
from tiebeam.errors import DataError, warn
from tiebeam.option_names import option
from tiebeam.sensing.alignment import in_units_of, on_model_lines
from tiebeam.sensing.checks.findings import Finding
from tiebeam.sensing.checks.new_records import Inspector
from tiebeam.sensing.checks.zero_lines import ZeroLines
from tiebeam.sensing.model import SensorModel
from tiebeam.sensing.results.prediction import Prediction
from tiebeam.sensing.training.history import InputSpectra
from tiebeam.sensing.training.roles import Names, as_names
from tiebeam.spectral.arrays import Flags, Floats
from tiebeam.spectral.decibels import NO_POWER_DB, bridged_db, to_psd

# A band this wide says that nothing is known, and keeps the bounds finite.
_OPEN_DB = 40.0


def predict_spectra(model: SensorModel, spectra: Spectra, dead: Names = ()) -> Prediction:
    """Predict the model's outputs. `dead` names inputs to do without, present or not."""
    spectra = in_units_of(on_model_lines(spectra, model), model.inputs + model.outputs)
    db, silent, columns = _read_inputs(model, spectra, dead)
    inputs = tuple(range(len(model.inputs)))
    outputs = range(len(inputs), len(inputs) + len(model.outputs))
    inspector = Inspector(model.normal, [channel.name for channel in model.inputs])
    variance_given = cache(lambda alive: inspector.given(alive).variance_db2(outputs))
    if model.from_cross is not None and spectra.cross is None:
        warn(
            f"{spectra.source} holds no cross-spectra, so the transmissibility can't be used and "
            "the band is wider. Time records give the better prediction."
        )

    zeros_by_record, verdicts, findings, phased = [], [], [], np.zeros(len(spectra.records), bool)
    for record, name in enumerate(spectra.records):
        zeros_by_record.append(
            zeros := ZeroLines.of(model, name, silent[:, record], spectra.source)
        )
        verdicts.append(verdict := inspector.examine(name, db[:, [record]], zeros.alive))
        findings += verdict.findings + zeros.findings
        if lost := [n for n in inputs if n not in verdict.alive]:
            filled = inspector.given(verdict.alive).expected_db(db[:, [record]], lost)
            db[:, record, lost] = filled[:, 0]
        elif model.phases is not None and spectra.cross is not None:
            cross = spectra.cross[record][:, columns][..., columns]
            fault = model.phases.fault(cross, inspector.names)
            findings += [Finding(name, "phase", fault)] if fault else []
            phased[record] = not fault

    predicted_db = _run_predictors(model, spectra, db, columns, phased)
    bands = tuple(((use and model.from_cross) or model.from_psds).bands for use in phased)
    spread_db = np.empty(predicted_db.shape, np.float32)
    for record, verdict in enumerate(verdicts):
        variances = variance_given(verdict.alive), variance_given(inputs)
        spread_db[record] = np.minimum(bands[record].spread_for(verdict, *variances), _OPEN_DB)
    quantiles = np.stack([band.quantiles for band in bands], axis=1)[:, :, None]

    zero = np.stack([zeros.zero for zeros in zeros_by_record])
    psd = np.where(zero, 0, to_psd(predicted_db))
    low, high = (psd * 10 ** (quantile * spread_db / 10) for quantile in quantiles)
    if (failed := (predicted_db <= NO_POWER_DB) & ~zero).any():
        warn(
            f"The method '{model.method}' gives no positive PSD at {failed.mean():.1%} of the "
            "values, which are written as 0. Fit with the method auto instead."
        )
    if (unknown := failed | np.stack([zeros.unknown for zeros in zeros_by_record])).any():
        guess_db = inspector.given(inputs).expected_db(db, outputs).swapaxes(0, 1)
        low = np.where(unknown, 0, low)
        high = np.where(unknown, np.maximum(to_psd(guess_db + _OPEN_DB), high), high)
    return Prediction(
        psd=psd,
        low=low,
        high=high,
        unknown=unknown,
        frequency_hz=model.frequency_hz,
        channels=model.outputs,
        records=spectra.records,
        findings=tuple(findings),
        measured=_measured_outputs(model, spectra),
        spread_db=spread_db,
        bands=bands,
    )


def _read_inputs(
    model: SensorModel, spectra: Spectra, dead: Names
) -> tuple[Floats, Flags, list[int]]:
    """Decibels and silence (line, record, input), and the columns that were read."""
    named_dead = find_channels(
        model.inputs, as_names(dead), "The model", f"{option('dead')} takes names of its inputs."
    )
    used = [n for n in range(len(model.inputs)) if n not in named_dead]
    remedy = (
        "Give data with every input of the model or, if a sensor has died, name it with "
        f"{option('dead')}."
    )
    names = (model.inputs[n].name for n in used)
    columns = find_channels(spectra.channels, names, spectra.source, remedy)
    for record, psd in enumerate(spectra.psd):
        missing = np.isnan(psd[:, columns])
        if (partly := missing & ~missing.all(axis=0)).any():
            line, column = np.argwhere(partly)[0]
            raise DataError(
                f"{spectra.locate(record, line, columns[column])} is empty or NaN. Fill it in or, "
                f"if the sensor has failed, name it with {option('dead')}."
            )
    shape = (len(model.frequency_hz), len(spectra.records), len(model.inputs))
    db, silent = np.zeros(shape, np.float32), np.ones(shape, bool)
    db[..., used], silent[..., used] = bridged_db(spectra.psd, columns)
    if (model.silent_inputs[:, None] & ~silent).any():
        # The model learned from bridges over these lines, so it must get bridges here too.
        psd = spectra.psd[..., columns] * ~model.silent_inputs[:, used]
        db[..., used] = bridged_db(psd, range(len(used)))[0]
    return db, silent, columns


def _run_predictors(
    model: SensorModel, spectra: Spectra, db: Floats, columns: list[int], phased: Flags
) -> Floats:
    """Decibels (record, line, output). The `phased` records are predicted from cross-spectra."""
    predicted_db = np.empty((*db.shape[:2], len(model.outputs)), np.float32)
    if model.from_cross is not None and spectra.cross is not None and phased.any():
        cross = spectra.cross[phased][:, :, columns][..., columns].swapaxes(0, 1)
        readings = InputSpectra(db[:, phased], cross)
        predicted_db[:, phased] = model.from_cross.predictor.predict_db(readings)
    if not phased.all():
        readings = InputSpectra(db[:, ~phased])
        predicted_db[:, ~phased] = model.from_psds.predictor.predict_db(readings)
    return predicted_db.swapaxes(0, 1)


def _measured_outputs(model: SensorModel, spectra: Spectra) -> Floats | None:
    column_by_key = {channel.key: n for n, channel in enumerate(spectra.channels)}
    columns = [column_by_key.get(channel.key, -1) for channel in model.outputs]
    if max(columns) < 0:
        return None
    return np.where(np.array(columns) >= 0, spectra.psd[..., columns], np.nan)
