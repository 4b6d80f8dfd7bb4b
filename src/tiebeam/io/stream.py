"""A time record that arrives in blocks, so that its length is not bounded by memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.data.channel import Channel, answering
from tiebeam.data.recording import Recording
from tiebeam.errors import DataError, list_names
from tiebeam.io.limits import check_values
from tiebeam.option_names import option, rounded

BLOCK_VALUES = 2**21
_OUT_OF_RANGE = 1e15  # instruments write an overload as 9.9e37 or the like
# A signal that only touches its peak is there about as often as at the next value below.
_CLIPPED_SAMPLES = 5
_CLIPPED_RATIO = 4


@dataclass(frozen=True, eq=False)
class RecordStream:
    name: str
    source: str  # how messages name this record
    channels: tuple[Channel, ...]
    sample_rate_hz: float
    blocks: Iterable[NDArray[np.float64]]  # (sample, channel); can be read once
    least_samples: int  # all of them, except in a long text file
    start_s: float = 0.0
    group: str | None = None
    notes: list[str] = field(default_factory=list)  # for the user; complete after `checked_blocks`
    uneven_s: NDArray[np.float64] | None = None  # the times, until the record is resampled
    time_zero: pd.Timestamp | None = None  # the date and time at 0 s, where the file states it

    @classmethod
    def of(cls, recording: Recording, source: str | None = None) -> "RecordStream":
        samples = recording.samples
        step = max(1, BLOCK_VALUES // samples.shape[1])
        return cls(
            recording.name,
            source or recording.source,
            recording.channels,
            recording.sample_rate_hz,
            [samples[start : start + step] for start in range(0, len(samples), step)],
            len(samples),
            recording.start_s,
            recording.group,
            time_zero=recording.time_zero,
        )

    def keep_channels(self, wanted: Sequence[str] | None) -> "RecordStream":
        """Those of the wanted channels that exist."""
        return self if wanted is None else self.take(answering(self.channels, wanted, self.source))

    def take(self, columns: list[int]) -> "RecordStream":
        channels = tuple(self.channels[column] for column in columns)
        return replace(self, channels=channels, blocks=(b[:, columns] for b in self.blocks))

    def checked_blocks(self) -> Iterator[NDArray[np.float64]]:
        """The blocks. Holes are refused; empty, flat and clipped channels go into `notes`."""
        count = len(self.channels)
        lowest, highest = np.full(count, np.inf), np.full(count, -np.inf)
        clipped, empty, done = np.zeros(count, dtype=bool), np.zeros(count, dtype=bool), 0
        for block in map(np.asfortranarray, self.blocks):
            if not len(block):
                continue
            empty = empty if done else np.asarray(np.isnan(block).all(axis=0))
            low, high, piled = _surveyed(block)
            if not (np.abs([low, high]) < _OUT_OF_RANGE).all():
                self._refuse_holes(block, empty, done)
            clipped |= piled
            lowest, highest = np.minimum(lowest, low), np.maximum(highest, high)
            done += len(block)
            yield block
        self._note(empty, "no values in {}. Check the sensor.")
        self._note(lowest == highest, "flat signal in {}. Check the sensor and its cable.")
        self._note(clipped, "clipped signal in {}, which distorts spectra. Check the input range.")

    def _refuse_holes(
        self, block: NDArray[np.float64], empty: NDArray[np.bool_], done: int
    ) -> None:
        if (wrong := (np.abs(block) >= _OUT_OF_RANGE) | (np.isnan(block) != empty)).any():
            sample, column = np.unravel_index(wrong.argmax(), wrong.shape)
            value = block[sample, column]
            what = f"is out of range ({value:g})" if abs(value) >= _OUT_OF_RANGE else "has no value"
            position = 0 if empty[column] else done + int(sample)
            fill = option("resample", rounded(self.sample_rate_hz))
            if abs(value) >= _OUT_OF_RANGE:
                fill = f"{option('missing', [f'{value:.10g}'])} {fill}"
            raise DataError(
                f"{self.source}: channel '{self.channels[column].name}' {what} at sample "
                f"{position + 1} ({self.start_s + position / self.sample_rate_hz:.10g} s). "
                f"Read its file with {fill} to fill short holes and split it at long ones, or "
                "leave the channel out."
            )

    def _note(self, found: NDArray[np.bool_], message: str) -> None:
        if found.any():
            names = list_names(self.channels[column].name for column in np.flatnonzero(found))
            self.notes.append(f"{self.source}: {message.format(names)}")

    def windows(self, window_s: float) -> Iterator["RecordStream"]:
        """The record cut into pieces of one length, which share its group."""
        length = round(window_s * self.sample_rate_hz)
        check_values(length * len(self.channels), f"A window of {self.source}")
        waiting, count = np.empty((0, len(self.channels))), 0
        for block in self.checked_blocks():
            waiting = np.concatenate([waiting, block])
            while len(waiting) >= length > 0:
                count += 1
                yield replace(
                    self,
                    name=f"{self.name}#{count}",
                    source=f"Each window of {self.source}",
                    blocks=[waiting[:length]],
                    least_samples=length,
                    group=self.group or self.name,
                )
                waiting = waiting[length:]
        rest_s = len(waiting) / self.sample_rate_hz
        if not count:
            raise DataError(
                f"{self.source} lasts {rest_s:g} s, which makes no window of {window_s:g} s. "
                f"Choose another {option('window')}."
            )
        if len(waiting) > 1:
            self.notes.append(f"{self.source}: left out the last {rest_s:g} s, short of a window.")

    def load(self) -> Recording:
        blocks, values = [], 0
        check_values(self.least_samples * len(self.channels), self.source)
        for block in self.checked_blocks():
            values += block.size
            check_values(values, self.source)
            blocks.append(block)
        if not blocks:
            raise DataError(f"{self.source} has no samples. Export it again.")
        samples = np.concatenate(blocks)
        rate_hz = self.sample_rate_hz
        return Recording(
            samples, rate_hz, self.channels, self.name, self.start_s, self.group, self.time_zero
        )


def is_clipped(block: NDArray[np.float64]) -> NDArray[np.bool_]:
    """(channel,)."""
    return _surveyed(block)[2]


def _surveyed(
    block: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.bool_]]:
    """Each channel's lowest and highest value, and whether it is clipped."""
    low, high, lows, highs = np.array([_extremes(own) for own in block.T]).T
    piled = _piles_up(block, low, lows, low, high) | _piles_up(block, high, highs, low, high)
    return low, high, piled


def _extremes(values: NDArray[np.float64]) -> tuple[float, ...]:
    """The lowest, the highest and how often each comes, while the channel is in the cache."""
    ends = values.min(), values.max()
    return *ends, *(int(np.count_nonzero(values == end)) for end in ends)


def _piles_up(
    block: NDArray[np.float64],
    extreme: NDArray[np.float64],
    counts: NDArray[np.float64],
    low: NDArray[np.float64],
    high: NDArray[np.float64],
) -> NDArray[np.bool_]:
    """The channels that sit at this extreme far more often than at the nearest other value."""
    # Resting at zero, as a hammer's force does, is not clipping.
    piled: NDArray[np.bool_] = (counts >= _CLIPPED_SAMPLES) & (extreme != 0)
    for column in np.flatnonzero(piled):
        values = block[:, column]
        distance = np.abs(
            values[(values > low[column]) & (values < high[column])] - extreme[column]
        )
        nearest = distance.min(initial=np.inf) + 1e-4 * (high[column] - low[column])
        neighbours = (distance <= nearest).sum()  # none in a two-level signal
        piled[column] = counts[column] > _CLIPPED_RATIO * neighbours > 0
    return piled
