"""Finding readings that come from a failed sensor, not from the structure."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.diagnosis.arrays import Floats, Integers, Mask
from tiebeam.errors import list_names

# A reading this many times the known range beyond it is a logger's error code or a broken wire.
_SPANS_BEYOND = 10
_COMMON_SHARE = 0.02
_NEAR_ZERO = 0.25  # in deviations of the source


class Fault(IntEnum):
    NONE = 0
    MISSING = 1
    STUCK = 2
    OUT_OF_RANGE = 3
    BRIEF_OUTLIER = 4
    NEAR_ZERO = 5
    OUTVOTED = 6


@dataclass(frozen=True)
class DeadSensor:
    name: str
    fault: str  # a `Fault` in words, such as "out of range"
    rows: int


@dataclass(frozen=True, eq=False)
class SensorCheck:
    """What working sensors read, by channel."""

    low: Floats
    high: Floats
    repeating_channels: Integers  # with the next: values that repeat by nature, such as a flag's
    repeating_values: Floats

    @classmethod
    def fit(cls, source: Floats, target: Floats) -> "SensorCheck":
        """Trust all the source's readings, and the bulk of the target's, which may hold faults."""
        low, high = source.min(axis=0), source.max(axis=0)
        channels, values = [], []
        for channel, (column, own) in enumerate(zip(source.T, target.T, strict=True)):
            distinct, counts = np.unique(column, return_counts=True)
            repeating = distinct[counts >= max(3, _COMMON_SHARE * len(column))]
            channels += [channel] * len(repeating)
            values += list(repeating)
            if len(own := np.unique(own[~np.isnan(own)])) > 2:
                bulk = own[[len(own) // 4, -1 - len(own) // 4]]
                low[channel], high[channel] = min(low[channel], *bulk), max(high[channel], *bulk)
        margin = _SPANS_BEYOND * (high - low)
        repeats = np.array(channels, dtype=np.intp), np.array(values, dtype=np.float64)
        return cls(low - margin, high + margin, *repeats)

    def find(self, values: Floats, frozen: Mask) -> NDArray[np.int8]:
        """The `Fault` of each reading (row, channel).

        Only being `frozen` depends on other rows. Where most of a row's readings look wrong by
        themselves, the structure is the likelier cause, and none of them is called a fault,
        unless they are all alike, as when a logger is down.
        """
        faults = np.zeros(values.shape, np.int8)
        faults[(values < self.low) | (values > self.high)] = Fault.OUT_OF_RANGE
        rows = np.flatnonzero(~enough_left(faults))
        odd = np.where(faults[rows] != 0, values[rows], np.nan)
        is_outage = (np.nanmin(odd, axis=1) == np.nanmax(odd, axis=1)) & (values.shape[1] > 1)
        faults[rows[~is_outage]] = Fault.NONE
        for channel in np.flatnonzero(frozen.any(axis=0)):
            natural = self.repeating_values[self.repeating_channels == channel]
            faults[frozen[:, channel] & ~np.isin(values[:, channel], natural), channel] = (
                Fault.STUCK
            )
        faults[np.isnan(values)] = Fault.MISSING
        return faults


def enough_left(faults: NDArray[np.int8]) -> Mask:
    """For each row, whether at least half of its sensors work."""
    return np.asarray(2 * np.count_nonzero(faults, axis=1) <= faults.shape[1])


def loose_sensors(source: Floats, target: Floats) -> Mask:
    """Those that give only noise about zero where the source's read well away from it.

    If most do, the target was zeroed differently, which is no fault.
    """
    near = _NEAR_ZERO * source.std(axis=0)
    is_loose = (np.abs(target) < near).mean(axis=0) > 0.9
    is_loose &= np.abs(source.mean(axis=0)) > 2 * source.std(axis=0)
    # A crack can unload a gauge. If the source shows that, it is a reading.
    is_loose &= (np.abs(source) < near).mean(axis=0) < _COMMON_SHARE
    return np.asarray(is_loose & (4 * is_loose.sum() <= len(is_loose)))


def list_dead(faults: NDArray[np.int8], channels: Sequence[Channel]) -> tuple[DeadSensor, ...]:
    """Each sensor that failed in any row, with its commonest fault."""
    dead = []
    for column in np.flatnonzero(faults.any(axis=0)).tolist():
        counts = np.bincount(faults[:, column])[1:]
        fault = Fault(int(counts.argmax()) + 1).name.lower().replace("_", " ")
        dead.append(DeadSensor(channels[column].name, fault, int(counts.sum())))
    return tuple(dead)


def describe_dead(dead: Sequence[DeadSensor], rows: int) -> str:
    """Such as: 's03' stuck in 40 of 90 rows; 's07', 's08' missing in all rows."""
    names_by_state: dict[str, list[str]] = {}
    for sensor in dead:
        extent = "all" if sensor.rows == rows else f"{sensor.rows} of {rows}"
        names_by_state.setdefault(f"{sensor.fault} in {extent} rows", []).append(sensor.name)
    parts = [f"{list_names(names)} {state}" for state, names in names_by_state.items()]
    return "; ".join(parts[:12]) + ("; and more" if len(parts) > 12 else "")
