"""Each row's probabilities from that row alone, once failed sensors are set aside."""

import numpy as np
from numpy.typing import NDArray

from tiebeam.diagnosis.arrays import Floats, Integers, Mask, blocks, softmax
from tiebeam.diagnosis.faults.failed_readings import Fault, enough_left
from tiebeam.diagnosis.faults.row_classifier import BLIND, with_doubt
from tiebeam.diagnosis.inputs.columns import scaled_readings
from tiebeam.diagnosis.inputs.conditions import without_error_codes
from tiebeam.diagnosis.networks.ensemble import verdict_directions
from tiebeam.diagnosis.results.verdicts import UNFAMILIAR, Verdicts, strongest
from tiebeam.diagnosis.rows.model import RowModel
from tiebeam.parallel.threads import in_threads


def classify(
    model: RowModel,
    values: Floats,
    conditions: Floats | None = None,
    frozen: Mask | None = None,
    explain: bool = True,
) -> Verdicts:
    """`frozen` is (row, sensor and then condition). Without `explain`, no sensor is a driver."""
    count = len(model.sensors)
    conditions = values[:, :0] if conditions is None else conditions
    if model.effect is not None:
        conditions = without_error_codes(conditions, model.effect.low, model.effect.high)
    found = Verdicts.none(len(values), len(model.classes), count, conditions.shape[1])
    frozen = np.zeros(found.faults.shape, bool) if frozen is None else frozen
    faults, condition_faults = found.faults[:, :count], found.faults[:, count:]
    faults[:] = model.check.find(values, frozen[:, :count])
    condition_faults[frozen[:, count:]] = Fault.STUCK
    condition_faults[np.isnan(conditions)] = Fault.MISSING
    conditions, judge = np.where(condition_faults, np.nan, conditions), model.row_classifier
    positions = np.flatnonzero(enough_left(faults))

    def classify_block(rows: Integers) -> Floats | float:
        """Fill in these rows, and return their influence."""
        scaled = scaled_readings(values[rows], faults[rows] != 0, model.centre, model.scale)
        scaled = judge.without_conditions(scaled, conditions[rows])
        readings, novelty, *_ = model.familiar.judge(scaled)
        if len(odd := np.flatnonzero(novelty > 1)):
            is_out = judge.outvoted(scaled[odd])
            faults[rows[odd]] = np.where(is_out, Fault.OUTVOTED, faults[rows[odd]])
            rest = model.familiar.judge(np.where(is_out, np.nan, scaled[odd]))
            readings[odd], novelty[odd] = rest.filled, rest.novelty
        if model.effect is not None:
            novelty = np.maximum(
                novelty, UNFAMILIAR * model.effect.is_far_outside(conditions[rows])
            )
        chances, gaps = model.ensemble.probabilities(readings), found.faults[rows] != 0
        looks_healthy, hidden = chances.argmax(axis=1) == 0, np.zeros(chances.shape)
        if model.new_states is not None:
            may_be_new = model.new_states.would_hide(gaps[:, :count], model.familiar.spread)
            is_new = looks_healthy & (may_be_new | model.new_states.contain(readings))
            chances[is_new] = (chances[is_new] + 1 / len(model.classes)) / 2  # half unknown
            novelty = np.maximum(novelty, UNFAMILIAR * is_new)
        is_doubted = gaps.any(axis=1) & looks_healthy
        hidden[is_doubted] = judge.hidden(gaps[is_doubted])
        found.is_blind[rows] = hidden.max(axis=1) > BLIND
        found.probabilities[rows] = _softened(with_doubt(chances, hidden), novelty)
        # Such a reading may come from a crack through the sensor, so a person should look.
        is_wild = np.isin(faults[rows], (Fault.OUT_OF_RANGE, Fault.OUTVOTED)).any(axis=1)
        found.novelty[rows] = np.maximum(
            novelty, UNFAMILIAR * (is_wild | found.is_blind[rows] | model.account.is_adrift)
        )
        if not explain:
            return 0
        verdicts = found.probabilities[rows].argmax(axis=1)
        shares = _sensor_shares(model, readings, verdicts, faults[rows] != 0)
        found.drivers[rows] = strongest(shares)
        return np.asarray(np.eye(len(model.classes))[verdicts].T @ shares)

    parts = (positions[block] for block in blocks(len(positions), count))
    found.influence[:] = sum(in_threads(classify_block, parts))
    return found


def _sensor_shares(
    model: RowModel, readings: Floats, verdicts: NDArray[np.intp], dead: Mask
) -> Floats:
    """Each working sensor's share (row, sensor) in the push toward the row's verdict."""
    directions = verdict_directions(verdicts, len(model.classes), model.classes.has_healthy)
    rows, push = directions.any(axis=1), np.zeros(readings.shape)
    push[rows] = model.ensemble.contributions(readings[rows], model.reference_row, directions[rows])
    push = np.maximum(push, 0) * ~dead
    return np.asarray(push / np.maximum(push.sum(axis=1, keepdims=True), 1e-12))


def try_rows(model: RowModel) -> None:
    """Networks that don't fit together fail here, not halfway through a diagnosis."""
    conditions = np.full((1, len(model.environment)), np.nan)
    scaled = model.row_classifier.without_conditions(np.zeros((1, len(model.sensors))), conditions)
    probabilities = model.ensemble.probabilities(model.familiar.judge(scaled).filled)
    if probabilities.shape[1] != len(model.classes) or np.isnan(probabilities).any():
        raise ValueError("the networks don't give a probability for each class")


def _softened(probabilities: Floats, novelty: Floats) -> Floats:
    """A network is surest where it has seen least, so confidence falls with novelty past 1."""
    return softmax(np.log(probabilities + 1e-6) / np.sqrt(np.maximum(novelty, 1))[:, None])
