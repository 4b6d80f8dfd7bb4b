"""A table as time records: a time column or a stated rate, then one column a channel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.unit_names import is_decibels
from tiebeam.data.units import convert
from tiebeam.errors import DataError, list_names
from tiebeam.io.options import ReadOptions
from tiebeam.io.stream import RecordStream
from tiebeam.io.tables.headings import Role, axis_channel
from tiebeam.io.tables.sampling import RATE_TOLERANCE, sample_rate_hz
from tiebeam.io.tables.table import Table, join_blocks
from tiebeam.io.tables.times import clock_seconds, read_times, time_column
from tiebeam.option_names import option

# A table of up to this many cells is read whole, so its rows may come in any order.
SORTABLE_VALUES = 2**23
_OVERLAP_SAMPLES = 10_000
_LATEST_UNIX_TIME_S = 1e11  # today in milliseconds is 17 times this
_FEWEST_TICKS = 16


def as_records(
    blocks: Iterator[Table], name: str, options: ReadOptions, wanted: Sequence[str] | None = None
) -> list[RecordStream]:
    """One record, or one for each name in a `record` column."""
    head, values = [], 0
    for block in blocks:
        head.append(block)
        values += len(block) * len(block.columns)
        if values > SORTABLE_VALUES:
            break
    table = join_blocks(head)
    roles = table.roles
    key = roles.get(Role.RECORD, roles.get(Role.GROUP))
    if key is None or len(pd.unique(table.columns[key])) == len(table):  # a logger's row counter
        return [_stream(table, blocks, name, options, wanted)]
    table = join_blocks(chain([table], blocks))
    codes, names = table.names(key)
    if Role.RECORD not in roles:
        names = [name] if len(names) == 1 else [f"{name}-{group}" for group in names]
    parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return [
        _stream(table.take(rows), iter(()), record, options, wanted)
        for record, rows in zip(names, parts, strict=True)
    ]


def _stream(
    head: Table,
    rest: Iterator[Table],
    name: str,
    options: ReadOptions,
    wanted: Sequence[str] | None,
) -> RecordStream:
    column = axis_column(head)
    keys = [column, *map(head.roles.get, (Role.RECORD, Role.GROUP, Role.DATE))]
    columns, notes = head.channel_columns(keys, wanted)
    for channel in (head.channels[c] for c in columns):
        if channel.unit and (is_decibels(channel.unit) or channel.unit.lower().endswith("/hz")):
            raise DataError(
                f"{head.source} gives '{channel.name}' in {channel.unit}, which is not the unit of "
                "a time signal. If these are spectra, name their axis `frequency_hz`."
            )
    rate_hz, start_s = head.sample_rate_hz, 0.0
    if column is not None:
        clock = _Clock(column, options.date_format)
        head = clock.start(head)
        notes += _check_axis(head, column, clock)
        rate_hz, start_s, rest = clock.rate_hz, clock.start_s, map(clock.follow, rest)
    elif head.roles.keys().isdisjoint({Role.RECORD, Role.GROUP}):
        notes += _note_empty_rows(head)
    rate_hz = agreed_rate_hz(rate_hz, options, head.source)
    if clocks := [c for c in columns if len(columns) > 1 and _counts_seconds(head, c, rate_hz)]:
        names = list_names(head.channels[c].name for c in clocks)
        notes.append(f"{head.source}: left out {names}, which counts the seconds.")
        columns = [c for c in columns if c not in clocks] or columns
    channels = tuple(head.channels[c] for c in columns)
    blocks = (table.matrix(columns) for table in chain([head], rest))
    group = _one_group(head, name)
    return RecordStream(
        name, head.source, channels, rate_hz, blocks, len(head), start_s, group, notes
    )


def _check_axis(table: Table, column: int, clock: "_Clock") -> list[str]:
    """Times without a unit are taken as seconds. Catch the cases in which they are not."""
    channel, stated_hz = table.channels[column], table.sample_rate_hz
    remedy = f"Give the unit in its name, as in `{channel.name} [ms]`."
    # LabVIEW states a step of 1 for "unknown".
    if stated_hz and stated_hz != 1 and abs(clock.rate_hz / stated_hz - 1) > RATE_TOLERANCE:
        raise DataError(
            f"{table.source} states a rate of {stated_hz:g} Hz, but '{channel.name}' gives "
            f"{clock.rate_hz:g} Hz. Correct one of the two, or leave it out."
        )
    if axis_channel(channel).unit or table.columns[column].dtype.kind not in "fiu":
        return []
    if clock.start_s > _LATEST_UNIX_TIME_S or column == table.roles.get(Role.DATE):
        raise DataError(
            f"{table.locate(0, column)} holds {clock.start_s:.15g}, which is no time in seconds. "
            + remedy
        )
    if clock.rate_hz > 1:
        return []
    return [f"{table.source}: took '{channel.name}' as seconds, so {clock.rate_hz:g} Hz. {remedy}"]


def _note_empty_rows(table: Table) -> list[str]:
    """Without times, nothing tells a spacer from a lost sample."""
    if (row := table.first_empty_row()) is None:
        return []
    return [
        f"{table.source}: left out the empty row {row}. "
        "If a sample is missing there, split the record."
    ]


def _counts_seconds(table: Table, column: int, rate_hz: float) -> bool:
    """Whether a column is a time axis under a name that doesn't say so, as in MATLAB's [t x]."""
    values = table.columns[column]
    if values.dtype.kind != "f" or len(values) < _FEWEST_TICKS:
        return False
    # The ends rule out nearly every signal at no cost.
    if not abs((values[-1] - values[0]) * rate_hz - (len(values) - 1)) < 0.5:
        return False
    return bool(np.ptp(values * rate_hz - np.arange(len(values))) < 0.5)


def axis_column(table: Table) -> int | None:
    """The time column, which in a time record may also be a bare `t`."""
    bare = (n for n, channel in enumerate(table.channels) if channel == Channel("t"))
    return next(bare, None) if (column := time_column(table)) is None else column


def agreed_rate_hz(found_hz: float | None, options: ReadOptions, source: str) -> float:
    """The rate from the file or from the options, which must not contradict each other."""
    rate_hz = options.sample_rate or found_hz
    if rate_hz is None:
        raise DataError(
            f"{source} has neither a time column nor a frequency column. Name that column "
            f"`time_s` or `frequency_hz`, or give {option('sample-rate')}."
        )
    if found_hz is not None and abs(found_hz / rate_hz - 1) > RATE_TOLERANCE:
        raise DataError(
            f"{source} is sampled at {found_hz:g} Hz by its own times, but "
            f"{option('sample-rate')} says {rate_hz:g} Hz. Leave the option out, or correct the "
            "file's times or their unit."
        )
    return rate_hz


def _one_group(table: Table, name: str) -> str | None:
    if Role.GROUP not in table.roles:
        return None
    _, groups = table.names(table.roles[Role.GROUP])
    if len(groups) > 1:
        raise DataError(
            f"{table.source} puts record '{name}' in the groups '{groups[0]}' and '{groups[1]}'. "
            "Give each record one group."
        )
    return groups[0]


@dataclass
class _Clock:
    """Checks that the blocks of one record follow each other evenly."""

    column: int
    date_format: str | None
    rate_hz: float = 0.0
    start_s: float = 0.0
    origin: pd.Timestamp | None = None

    def start(self, table: Table) -> Table:
        """Take the rate from the first rows, and return them in order of time."""
        time_s = self._seconds(table)
        if (np.diff(time_s) < 0).any():
            order = np.argsort(time_s, kind="stable")
            table, time_s = table.take(order), time_s[order]
            if (tied := np.diff(time_s) == 0).any():
                at = int(tied.argmax())
                raise DataError(
                    f"{table.source}, rows {table.rows[at]} and {table.rows[at + 1]} have the same "
                    "time. Delete the duplicate, or tell records apart with a `record` column."
                )
        self.start_s = float(time_s[0])
        self.rate_hz = self._check(table.source, time_s, table.rows)
        return table

    def follow(self, table: Table) -> Table:
        time_s = np.concatenate([self._last_s, self._seconds(table)])
        rate_hz = self._check(table.source, time_s, np.concatenate([self._last_rows, table.rows]))
        if abs(rate_hz / self.rate_hz - 1) > RATE_TOLERANCE:
            raise DataError(
                f"{table.source} changes from {self.rate_hz:g} to {rate_hz:g} samples a second "
                f"near row {table.rows[0]}. Split the record there."
            )
        return table

    def _check(self, source: str, time_s: NDArray[np.float64], rows: NDArray[np.int64]) -> float:
        self._last_s: NDArray[np.float64] = time_s[-_OVERLAP_SAMPLES:]
        self._last_rows: NDArray[np.int64] = rows[-_OVERLAP_SAMPLES:]
        return sample_rate_hz(time_s, lambda sample: f"{source}, row {rows[sample]}")

    def _seconds(self, table: Table) -> NDArray[np.float64]:
        times = read_times(table, self.column, self.date_format)
        if isinstance(times, pd.DatetimeIndex):
            self.origin = times.min() if self.origin is None else self.origin
            time_s = np.asarray((times - self.origin) / pd.Timedelta(seconds=1))
        elif times.dtype == object:
            time_s = clock_seconds(times)
        else:
            channel = axis_channel(table.channels[self.column])
            time_s = convert(times.to_numpy(), channel, Channel("time", "s"), table.source)
        if (missing := np.isnan(time_s)).any():
            raise DataError(
                f"{table.locate(int(missing.argmax()), self.column)} holds no time. Give seconds "
                "or a timestamp on every row, or delete the row."
            )
        return time_s
