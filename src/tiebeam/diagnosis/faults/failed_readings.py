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
_FEWEST_REPEATS = 4
_STUCK_SHARE, _STUCK_COUNT, _STUCK_RUN = 0.2, 50, 12
_COMMON_SHARE = 0.02
_QUIET_LEVELS = 3
_NEAR_ZERO = 0.25  # in deviations of the source


class Fault(IntEnum):
    NONE = 0
    MISSING = 1
    STUCK = 2
    OUT_OF_RANGE = 3
    EXACTLY_ZERO = 4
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
    avoids_zero: Mask  # zero is too far from the usual readings to be one by chance
    repeating_channels: Integers  # with the next: values that repeat by nature, such as a flag's
    repeating_values: Floats

    @classmethod
    def fit(cls, source: Floats, target: Floats) -> "SensorCheck":
        """Trust all the source's readings, and the bulk of the target's, which may hold faults."""
        low, high = source.min(axis=0), source.max(axis=0)
        channels, values = [], []
        for channel, (column, own) in enumerate(zip(source.T, target.T, strict=True)):
            distinct, counts = np.unique(column, return_counts=True)
            common = distinct[counts >= max(3, _COMMON_SHARE * len(column))]
            repeating = np.union1d(common, _stuck_values(column))
            channels += [channel] * len(repeating)
            values += list(repeating)
            if len(own := np.unique(own[~np.isnan(own)])) > 2:
                bulk = own[[len(own) // 4, -1 - len(own) // 4]]
                low[channel], high[channel] = min(low[channel], *bulk), max(high[channel], *bulk)
        margin = _SPANS_BEYOND * (high - low)
        avoids_zero = np.abs(source.mean(axis=0)) > source.std(axis=0)
        repeats = np.array(channels, dtype=np.intp), np.array(values, dtype=np.float64)
        avoids_zero[repeats[0][repeats[1] == 0]] = False
        return cls(low - margin, high + margin, avoids_zero, *repeats)

    def find(self, values: Floats) -> NDArray[np.int8]:
        """The `Fault` of each reading (row, channel).

        Only being stuck depends on other rows. Where most of a row's readings look wrong by
        themselves, the structure is the likelier cause, and none of them is called a fault,
        unless they are all alike, as when a logger is down.
        """
        faults = np.zeros(values.shape, np.int8)
        faults[(values == 0) & self.avoids_zero] = Fault.EXACTLY_ZERO
        faults[(values < self.low) | (values > self.high)] = Fault.OUT_OF_RANGE
        rows = np.flatnonzero(~enough_left(faults))
        odd = np.where(faults[rows] != 0, values[rows], np.nan)
        is_outage = (np.nanmin(odd, axis=1) == np.nanmax(odd, axis=1)) & (values.shape[1] > 1)
        faults[rows[~is_outage]] = Fault.NONE
        # A row that is repeated whole says nothing about any one sensor.
        fingerprint = np.zeros(len(values))
        for channel, column in enumerate(values.T):
            fingerprint += np.nan_to_num(column) * np.sqrt(channel + 2) / self._span[channel]
        distinct_rows = np.sort(np.unique(fingerprint, return_index=True)[1])
        stuck_by_channel = [_stuck_values(column[distinct_rows]) for column in values.T]
        is_quiet = _quiet(values) if any(map(len, stuck_by_channel)) else None
        for channel, (column, stuck) in enumerate(zip(values.T, stuck_by_channel, strict=True)):
            if is_quiet is not None and len(stuck) and not is_quiet[channel]:
                natural = self.repeating_values[self.repeating_channels == channel]
                faults[np.isin(column, np.setdiff1d(stuck, natural)), channel] = Fault.STUCK
        faults[np.isnan(values)] = Fault.MISSING
        return faults

    @property
    def _span(self) -> Floats:
        return self.high - self.low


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


def standing_still(conditions: Floats) -> Mask:
    """(row, condition): values that repeat as a stuck sensor's do. A steady climate's do too."""
    still = np.zeros(conditions.shape, bool)
    for position, column in enumerate(conditions.T):
        still[:, position] = np.isin(column, _stuck_values(column))
    return still


def frozen_rows(values: Floats) -> int:
    """The longest run of equal rows, if it is long enough to suggest a frozen logger, or 0."""
    differs = (values[1:] != values[:-1]) & ~(np.isnan(values[1:]) & np.isnan(values[:-1]))
    starts = np.flatnonzero(np.append(True, differs.any(axis=1)) | np.isnan(values).all(axis=1))
    longest = int(np.diff(starts, append=len(values)).max())
    return longest if longest >= _STUCK_RUN else 0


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


def _quiet(values: Floats) -> Mask:
    """(channel,): a coarse logger on a steady structure repeats a few values, which is no fault."""
    levels = np.array([len(np.unique(column[~np.isnan(column)])) for column in values.T])
    is_few = levels <= _QUIET_LEVELS
    return np.asarray(is_few & ((levels > 1) | is_few.all()))


def _stuck_values(column: Floats) -> Floats:
    """Values that repeat far more often than the values beside them.

    A coarse logger repeats all its values, which is no fault.
    """
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if not len(values) or counts.max() < _FEWEST_REPEATS:
        return values[:0]
    beside = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
    starts = np.flatnonzero(np.append(True, column[1:] != column[:-1]))
    in_long_run = column[starts[np.diff(starts, append=len(column)) >= _STUCK_RUN]]
    persists = (counts >= min(_STUCK_COUNT, _STUCK_SHARE * len(column))) | np.isin(
        values, in_long_run
    )
    return np.asarray(values[persists & (counts >= _FEWEST_REPEATS * np.maximum(beside, 1))])
