"""From a model and new rows to a diagnosis."""

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.observations import Observations
from tiebeam.diagnosis.arrays import Floats, Mask, blocks, softmax
from tiebeam.diagnosis.baseline.conditions import without_error_codes
from tiebeam.diagnosis.faults.failed_readings import (
    DeadSensor,
    Fault,
    describe_dead,
    enough_left,
    frozen_rows,
    list_dead,
    standing_still,
)
from tiebeam.diagnosis.faults.hidden_damage import BLIND, with_doubt
from tiebeam.diagnosis.faults.row_classifier import FLAGGED
from tiebeam.diagnosis.inputs.columns import check_same_bands, scaled_readings, select
from tiebeam.diagnosis.model import DiagnosisModel
from tiebeam.diagnosis.networks.ensemble import verdict_directions
from tiebeam.diagnosis.results.diagnosis import Diagnosis
from tiebeam.errors import DataError, list_names, warn

_DRIVERS = 3


def diagnose_rows(model: DiagnosisModel, table: Observations, explain: bool = True) -> Diagnosis:
    """Diagnose each row by itself, once readings of failed sensors are set aside.

    Without `explain` it is faster, and names no driving sensors.
    """
    check_same_bands(table, model.columns)
    values, conditions = select(table, model.sensors), select(table, model.environment)
    if model.effect is not None:
        conditions = without_error_codes(conditions, model.effect.low, model.effect.high)
    faults = model.check.find(values)
    usable = enough_left(faults)
    condition_faults = np.where(np.isnan(conditions), Fault.MISSING, Fault.NONE).astype(np.int8)
    is_still, is_blind = standing_still(conditions), np.zeros(len(table), bool)
    probabilities = np.full((len(table), len(model.classes)), np.nan)
    novelty = np.full(len(table), FLAGGED)
    drivers = np.full((len(table), _DRIVERS), -1, np.int32)
    influence = np.zeros((len(model.classes), len(model.sensors)))
    positions = np.flatnonzero(usable)
    for block in blocks(len(positions), len(model.sensors)):
        rows = positions[block]
        scaled = scaled_readings(values[rows], faults[rows] != 0, model.centre, model.scale)
        stuck = model.row_classifier.misleading(scaled, conditions[rows], is_still[rows])
        condition_faults[rows] = np.where(stuck, Fault.STUCK, condition_faults[rows])
        believed = np.where(stuck, np.nan, conditions[rows])
        readings, novelty[rows], chances, odd = model.row_classifier.verdicts(scaled, believed)
        faults[rows] = np.where(odd, Fault.OUTVOTED, faults[rows])
        gaps = np.hstack([faults[rows], condition_faults[rows]]) != 0
        hidden = model.row_classifier.hidden(gaps, chances)
        chances, is_blind[rows] = with_doubt(chances, hidden), hidden.max(axis=1) > BLIND
        probabilities[rows] = _softened(chances, novelty[rows])
        if explain:
            verdicts = probabilities[rows].argmax(axis=1)
            shares = _sensor_shares(model, readings, verdicts, faults[rows] != 0)
            drivers[rows, : shares.shape[1]] = _strongest(shares)
            influence += np.eye(len(model.classes))[verdicts].T @ shares
    dead_sensors = _report_faults(model, table, faults, condition_faults, usable)
    if is_blind.any():
        warn(
            f"{table.source}: {is_blind.sum()} rows look healthy, but the sensors that work "
            "would miss some class of damage. They are marked unfamiliar. Repair the others."
        )
    if frozen := frozen_rows(values):
        warn(f"{table.source}: {frozen} rows in a row are equal. Check that the logger runs.")
    for caution in model.account.cautions:
        warn(caution)
    # Such a reading may come from a crack through the sensor, so a person should look.
    is_wild = (faults == Fault.OUT_OF_RANGE) | (faults == Fault.OUTVOTED)
    novelty = np.maximum(novelty, FLAGGED * (is_wild.any(axis=1) | is_blind))
    return Diagnosis(
        ranking=model.classes,
        ranked_probabilities=probabilities,
        novelty=novelty,
        sensors=tuple(sensor.name for sensor in model.sensors),
        drivers=drivers,
        sensor_influence=influence / np.maximum(influence.sum(axis=1, keepdims=True), 1e-12),
        dead=faults != Fault.NONE,
        dead_sensors=dead_sensors,
        groups=table.groups,
        times=table.times,
        source=table.source,
    )


def _report_faults(
    model: DiagnosisModel,
    table: Observations,
    faults: NDArray[np.int8],
    condition_faults: NDArray[np.int8],
    usable: Mask,
) -> tuple[DeadSensor, ...]:
    dead = list_dead(faults, model.sensors)
    if not usable.any():
        raise DataError(
            f"{table.source} has too few working sensors: {describe_dead(dead, len(table))}. "
            f"At least half of the model's {len(model.sensors)} are needed. Check the sensors "
            f"and the column names ({list_names(c.name for c in table.channels)})."
        )
    dead += list_dead(condition_faults, model.environment)
    if dead:
        warn(
            f"{table.source}: {describe_dead(dead, len(table))}. "
            "The diagnosis rests on the other sensors."
        )
    if not usable.all():
        warn(
            f"{table.source}: {(~usable).sum()} rows, the first being data row "
            f"{usable.argmin() + 1}, have too few working sensors and get no verdict."
        )
    return dead


def _sensor_shares(
    model: DiagnosisModel, readings: Floats, verdicts: NDArray[np.intp], dead: Mask
) -> Floats:
    """Each working sensor's share (row, sensor) in the push toward the row's verdict."""
    directions = verdict_directions(verdicts, len(model.classes), model.classes.has_healthy)
    rows, push = directions.any(axis=1), np.zeros(readings.shape)
    push[rows] = model.ensemble.contributions(readings[rows], model.reference_row, directions[rows])
    push = np.maximum(push, 0) * ~dead
    return np.asarray(push / np.maximum(push.sum(axis=1, keepdims=True), 1e-12))


def try_out(model: DiagnosisModel) -> None:
    """Networks that don't fit together fail here, not halfway through a diagnosis."""
    conditions = np.full((1, len(model.environment)), np.nan)
    readings, _ = model.row_classifier.complete(np.zeros((1, len(model.sensors))), conditions)
    probabilities = model.ensemble.probabilities(readings)
    if probabilities.shape[1] != len(model.classes) or np.isnan(probabilities).any():
        raise ValueError("the networks don't give a probability for each class")


def _softened(probabilities: Floats, novelty: Floats) -> Floats:
    """A network is surest where it has seen least, so confidence falls with novelty past 1."""
    return softmax(np.log(probabilities + 1e-6) / np.sqrt(np.maximum(novelty, 1))[:, None])


def _strongest(shares: Floats) -> NDArray[np.intp]:
    top = np.argsort(-shares, axis=1)[:, :_DRIVERS]
    return np.where(np.take_along_axis(shares, top, axis=1) > 0, top, -1)
