"""What the source's damage looks like as a change: where it points, and which sensors show it."""

from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, Mask, principal_axes
from tiebeam.diagnosis.faults.familiar_rows import NO_WEIGHT
from tiebeam.diagnosis.faults.lone_sensors import falls_without
from tiebeam.diagnosis.rows.model import RowModel

_BY_CHANCE = 0.2  # the share of random directions that pass for known damage
_LARGEST_RATIO = 2.0
_ALONE_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class KnownDamage:
    """Changes are in deviations of the source, one for each sensor of the row model."""

    directions: Floats  # (direction, sensor): of length 1, and free of the load's own pattern
    least_likeness: float  # the cosine that few random directions reach
    largest: float  # the root mean square of the largest known change

    @classmethod
    def of(cls, model: RowModel, rng: np.random.Generator) -> "KnownDamage":
        centres = model.familiar.centres
        is_damage = model.ensemble.probabilities(centres).argmax(axis=1) > 0
        changes = centres + model.centre / model.scale
        # The source before its move is familiar too, but its damage can pass for a healthy target.
        is_moved = model.familiar.log_weights > np.log(NO_WEIGHT)
        damage, healthy = changes[is_damage], changes[~is_damage & is_moved]
        largest = float(np.sqrt((changes**2).mean(axis=1)).max())
        if len(healthy) > 1 and changes.shape[1] > 2:
            load = principal_axes(healthy)[1][:, :1]
            damage = damage - damage @ load @ load.T
        directions = _unit(damage)
        chance = (_unit(rng.normal(size=(1000, changes.shape[1]))) @ directions.T).max(1, initial=0)
        return cls(directions, float(np.quantile(chance, 1 - _BY_CHANCE)), largest)

    def resembles(self, changes: Floats) -> Mask:
        """Whether each change (row, sensor) points as known damage does, and is not far larger."""
        known = np.nan_to_num(changes)
        likeness = (_unit(known) @ self.directions.T).max(axis=1, initial=0)
        sizes = np.sqrt((known**2).mean(axis=1))
        return np.asarray(
            (likeness > self.least_likeness) & (sizes < _LARGEST_RATIO * self.largest)
        )


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300))


def shows_damage_alone(changes: Floats, labels: Integers) -> Mask:
    """(sensor,): in some class of the source, this sensor is at times the only one to move."""
    from scipy.stats import chi2

    healthy, count = changes[labels == 0], changes.shape[1]
    moments = healthy.T @ healthy / len(healthy)
    shrinkage = count / (count + len(healthy))
    floor = np.diag(shrinkage * np.diag(moments) + 1e-6 * changes.var(axis=0))
    precision = np.linalg.inv((1 - shrinkage) * moments + floor)
    pull = changes @ precision
    whole = (pull * changes).sum(axis=1, keepdims=True)
    rest = whole - falls_without(pull, np.diag(precision))
    is_alone = (whole > chi2.isf(1e-9, count)) & (rest < chi2.isf(0.01, max(count - 1, 1)))
    shares = [is_alone[labels == label].mean(axis=0) for label in range(1, labels.max() + 1)]
    return np.asarray(np.max(shares, axis=0) > _ALONE_SHARE)
