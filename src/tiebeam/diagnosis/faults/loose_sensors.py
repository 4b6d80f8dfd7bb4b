"""A sensor that has failed but still gives numbers, such as a gauge that has come loose."""

from collections.abc import Callable

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, Mask

_MOST_SENSORS = 64  # the search tries each in turn
_MOST_OUTVOTED, _FEWEST_VOTERS = 2, 4
_WELL_FAMILIAR, _STILL_FOUND = 0.5, 0.7

Judge = Callable[[Floats, Integers], tuple[Mask, Floats]]
"""Readings with gaps, and their rows' positions, to whether each is healthy, and its novelty."""


def expendable_sensors(rows: Floats, labels: Integers, judge: Judge) -> Mask:
    """Those without which most rows of each damage class are still called damaged.

    A sensor that alone shows some damage can't be outvoted by the rest.
    """
    width, positions = rows.shape[1], np.arange(len(rows))
    if not _FEWEST_VOTERS < width <= _MOST_SENSORS:
        return np.zeros(width, bool)

    def found(readings: Floats) -> Floats:
        return np.bincount(labels, ~judge(readings, positions)[0])[1:].astype(np.float64)

    needed = _STILL_FOUND * found(rows)
    return np.array([(found(_without(rows, s)) >= needed).all() for s in range(width)])


def outvoted(rows: Floats, suspects: Integers, expendable: Mask, judge: Judge) -> Mask:
    """(row, sensor): one or two readings without which a suspect row is familiar and healthy."""
    found, sensors = np.zeros(rows.shape, bool), np.flatnonzero(expendable)
    readings = rows[suspects]
    for _ in range(_MOST_OUTVOTED):
        has_voters = np.isfinite(readings).sum(axis=1) > max(_FEWEST_VOTERS, rows.shape[1] / 2)
        suspects, readings = suspects[has_voters], readings[has_voters]
        if not len(suspects) or not len(sensors):
            break
        trials = [judge(_without(readings, sensor), suspects) for sensor in sensors.tolist()]
        is_healthy, novelty = map(np.array, zip(*trials, strict=True))
        best, each = novelty.argmin(axis=0), np.arange(len(suspects))
        readings[each, sensors[best]] = np.nan
        is_settled = novelty[best, each] < _WELL_FAMILIAR
        cleared = is_settled & is_healthy[best, each]
        found[suspects[cleared]] = np.isnan(readings[cleared])
        suspects, readings = suspects[~is_settled], readings[~is_settled]
    return found & ~np.isnan(rows)


def _without(rows: Floats, sensor: int) -> Floats:
    return np.where(np.arange(rows.shape[1]) == sensor, np.nan, rows)
