"""A table as time records: a time column or a stated rate, then one column a channel."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from tiebeam.data.channel import Channel
from tiebeam.data.unit_names import is_decibels, plain_spelling
from tiebeam.data.units import convert
from tiebeam.errors import DataError
from tiebeam.io.mark_odds import Values
from tiebeam.io.stream import RecordStream
from tiebeam.io.tables.headings import Role, axis_channel
from tiebeam.io.tables.sampling import RATE_TOLERANCE, agreed_rate_hz, sample_rate_hz, usual_step_s
from tiebeam.io.tables.table import Table, join_blocks
from tiebeam.io.tables.times import read_clocks, read_times, time_column
from tiebeam.option_names import option, rounded

# A table of up to this many cells is read whole, so its rows may come in any order.
SORTABLE_VALUES = 2**23
_OVERLAP_SAMPLES = 10_000
_LATEST_UNIX_TIME_S = 1e11  # today in milliseconds is 17 times this
_FEWEST_TICKS = 16


def as_records(blocks: Iterator[Table], name: str, notes: list[str]) -> list[RecordStream]:
    """One record, or one for each name in a `record` column, or for each start of the time."""
    table = join_blocks(blocks, enough=SORTABLE_VALUES)
    role = Role.RECORD if Role.RECORD in table.roles else Role.GROUP
    if role not in table.roles or table.counts_rows(role):
        return _streams(table, blocks, name, notes)
    table = join_blocks(chain([table], blocks))
    codes, names = table.names(table.roles[role])
    if role == Role.GROUP:
        names = [name] if len(names) == 1 else [f"{name}-{group}" for group in names]
    parts = enumerate(np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1]))
    return [s for n, rows in parts for s in _streams(table.take(rows), iter(()), names[n], notes)]


def _streams(head: Table, rest: Iterator[Table], name: str, notes: list[str]) -> list[RecordStream]:
    column, options = axis_column(head), head.options
    keys = [column, *map(head.roles.get, (Role.RECORD, Role.GROUP, Role.DATE))]
    columns = head.channel_columns(keys, notes)
    for channel in (head.channels[c] for c in columns):
        if channel.unit and (is_decibels(channel.unit) or channel.unit.lower().endswith("/hz")):
            raise DataError(
                f"{head.source} gives '{channel.name}' in {channel.unit}, which is not the unit of "
                f"a time signal. If these are spectra, {option('rename')} their axis frequency_hz."
            )
    start_s, uneven_s, time_zero = head.start_s, None, head.time_zero
    if column is None:
        rate_hz = agreed_rate_hz(head.sample_rate_hz, options, head.source)
        if head.roles.keys().isdisjoint({Role.RECORD, Role.GROUP}):
            head.note_empty_row("If a sample is missing there, write NaN in its cells.", notes)
    elif len(runs := _runs(time_s := (clock := _Clock(column)).seconds(head))) > 1:
        head = join_blocks(chain([head], rest))
        runs = _runs(_Clock(column).seconds(head))
        notes.append(f"{head.source}: the time starts again, so there are {len(runs)} records.")
        return [
            replace(stream, group=stream.group or name)
            for n, rows in enumerate(runs, 1)
            for stream in _streams(head.take(rows), iter(()), f"{name}-{n}", notes)
        ]
    else:
        head, uneven_s = clock.start(head, time_s)
        time_zero = clock.origin or time_zero
        rate_hz, start_s, rest = clock.rate_hz, float(time_s.min()), map(clock.follow, rest)
    signals = [c for c in columns if not _counts_seconds(head, c, rate_hz)] or columns
    head.note_left_out(set(columns) - set(signals), "which counts the seconds", notes)
    channels = tuple(head.channels[c] for c in signals)
    blocks = (t.matrix(signals, "records", notes, rate_hz=rate_hz) for t in chain([head], rest))
    stream = RecordStream(name, head.source, channels, rate_hz, blocks, len(head), start_s)
    group = next(iter(head.groups_of(np.arange(len(head))[np.newaxis])), None)
    return [replace(stream, group=group, uneven_s=uneven_s, time_zero=time_zero)]


def _runs(time_s: Values) -> list[np.ndarray]:
    """The rows of each run, if the time only ever falls to start again where it began."""
    falls = np.flatnonzero(np.diff(time_s) < 0) + 1
    if not len(falls) or np.diff([0, *falls, len(time_s)]).min() < _FEWEST_TICKS:
        return []
    restarts = np.abs(time_s[falls] - time_s[0]) < 0.99 * usual_step_s(time_s[: falls[0]])
    return np.split(np.arange(len(time_s)), falls) if restarts.all() else []


def _counts_seconds(table: Table, column: int, rate_hz: float) -> bool:
    """Whether a column is a time axis under a name that doesn't say so, as in MATLAB's [t x]."""
    values = table.columns[column]
    rows = np.linspace(0, len(values) - 1, 64).astype(int)
    is_long = values.dtype.kind == "f" and len(values) >= _FEWEST_TICKS
    return is_long and bool(np.ptp(values[rows] * rate_hz - rows) < 0.5)


def axis_column(table: Table) -> int | None:
    """The time column, which in a time record may also be a bare `t`."""
    bare = (n for n, channel in enumerate(table.channels) if channel == Channel("t"))
    return next(bare, None) if (column := time_column(table)) is None else column


@dataclass
class _Clock:
    """Checks that the blocks of one record follow each other evenly."""

    column: int
    rate_hz: float = 0.0
    origin: pd.Timestamp | None = None
    has_unit: bool = True

    def start(self, table: Table, time_s: Values) -> tuple[Table, Values | None]:
        """Take the rate from the first rows. Gives them in order, and any times to resample."""
        options, stated_hz = table.options, table.sample_rate_hz
        if not self.has_unit and not options.sample_rate and not stated_hz:
            self._refuse_other_units(table, np.sort(time_s))
        if (np.diff(time_s) < 0).any():
            order = np.argsort(time_s, kind="stable")
            table, time_s = table.take(order), time_s[order]
            if not options.resample:
                merge = option("resample", rounded(1 / usual_step_s(time_s), 4))
                remedy = (
                    f"Tell records apart with a `record` column, or give {merge} to merge them."
                )
                tied = np.diff(time_s, prepend=np.nan) == 0
                table.refuse(tied, self.column, f"has the same time as another row. {remedy}")
        try:
            self.rate_hz = self._check(table, time_s)
        except DataError:
            if not options.resample:
                raise
            found_hz = options.sample_rate or 1 / usual_step_s(time_s)
            self.rate_hz = agreed_rate_hz(found_hz, options, table.source)
            return table, time_s
        if stated_hz and abs(self.rate_hz / stated_hz - 1) > RATE_TOLERANCE:
            name = table.channels[self.column].name
            raise DataError(
                f"{table.source} states a rate of {stated_hz:g} Hz, but '{name}' gives "
                f"{self.rate_hz:g} Hz. Give {option('rename', [f'{name}=_'])} to go by the rate."
            )
        # Timestamps and hours leave no doubt that a logger is slow.
        unit = plain_spelling(axis_channel(table.channels[self.column]).unit or "")
        is_slow = self.origin is not None or unit in ("minute", "hour", "day")
        self.rate_hz = agreed_rate_hz(self.rate_hz, options, table.source, is_slow)
        return table, None

    def _refuse_other_units(self, table: Table, time_s: Values) -> None:
        """Times without a unit are seconds, unless they look as much like something else."""
        name, step_s = table.channels[self.column].name, usual_step_s(time_s)
        other = "ms" if step_s >= 1 else "days"
        found = f"has no unit, and as seconds it gives {rounded(1 / step_s)} Hz"
        if time_s[0] > _LATEST_UNIX_TIME_S or self.column == table.roles.get(Role.DATE):
            other = "ms" if time_s[0] < 1e14 else "us" if time_s[0] < 1e17 else "ns"
            found = f"holds {time_s[0]:.15g}, which is no time in seconds"
        # A spreadsheet's times of day are parts of a day, and give 86,400 times the rate.
        elif step_s < 1 and abs(step_s * 86_400 * round(1 / step_s / 86_400) - 1) >= 1e-4:
            return
        ways = " or ".join(option("rename", [f"{name}=time [{unit}]"]) for unit in ("s", other))
        raise DataError(f"{table.source}: '{name}' {found}. Give {ways} or the like.")

    def follow(self, table: Table) -> Table:
        time_s = np.concatenate([self._last_s, self.seconds(table)])
        rate_hz = self._check(table, time_s)
        if abs(rate_hz / self.rate_hz - 1) > RATE_TOLERANCE:
            raise DataError(
                f"{table.source} changes from {self.rate_hz:g} to {rate_hz:g} samples a second "
                f"near row {table.rows[0]}. Give {option('resample', rounded(rate_hz))} or less."
            )
        return table

    def _check(self, table: Table, time_s: Values) -> float:
        """The rate of times that end with the table's. Any before those have passed already."""
        self._last_s: Values = time_s[-_OVERLAP_SAMPLES:]
        rows = np.pad(table.rows, (len(time_s) - len(table), 0), "edge")
        stated_hz = table.options.sample_rate or table.sample_rate_hz
        return sample_rate_hz(time_s, lambda n: f"{table.source}, row {rows[n]}", stated_hz)

    def seconds(self, table: Table) -> Values:
        form = table.options.date_format if self.has_unit else "plain"  # as in the first rows
        times = read_times(table, self.column, form)
        if isinstance(times, pd.DatetimeIndex):
            self.origin = times.min() if self.origin is None else self.origin
            time_s = np.asarray((times - self.origin) / pd.Timedelta(seconds=1))
        elif times.dtype == object:
            # Without seconds, 12:30 may as well be minutes and seconds.
            clocks_s = read_clocks([text * (text.count(":") > 1) for text in times])[0]
            clocks_s = np.r_[self._last_s[-1] if self.rate_hz else clocks_s[0], clocks_s]
            time_s = np.unwrap(clocks_s, period=86_400)[1:]  # past midnight
        else:
            self.has_unit = times.name is not None
            found = Channel(table.channels[self.column].name, str(times.name or "s"))
            time_s = convert(times.to_numpy(), found, Channel("time", "s"), table.source)
        problem = "holds no time. Give seconds or a timestamp on every row, or delete the row."
        table.refuse(~np.isfinite(time_s), self.column, problem)
        return time_s
