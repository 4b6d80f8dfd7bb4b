"""The names that the user gives to a file's columns, and the channels that they keep."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter

import numpy as np

from tiebeam.data.channel import Channel, answering, missing_channels, name_key
from tiebeam.data.points import either_way
from tiebeam.errors import DataError, list_names
from tiebeam.io.options import ReadOptions
from tiebeam.io.tables.cells import to_number
from tiebeam.io.tables.headings import Role
from tiebeam.io.tables.table import Table
from tiebeam.option_names import option

_SKIPPED = "_"
_BARE_AXES = (Channel("t"), Channel("f"))


def column_names(given: Sequence[str], width: int, source: str) -> list[str]:
    """The headings that the option `columns` gives to this many columns."""
    *first, last = given
    rest = [last.replace("*", str(n + 1), 1) for n in range(width - len(first))]
    names = [*first, *rest] if "*" in last else list(given)
    if len(names) != width:
        raise DataError(
            f"{source} has {width} columns, but {option('columns')} names {len(names)}. "
            "Give each a name, or an underscore to skip it."
        )
    return names


def no_names(first: Sequence[str], width: int, source: str) -> DataError:
    """The refusal of a table without names, whose first column starts with these cells."""
    numbers = np.array([to_number(cell.replace(",", "."), ".") for cell in first], dtype=float)
    axis, proviso = [], "for all"
    if width > 1 and len(first) > 2 and (np.diff(numbers) > 0).all():
        axis, proviso = ["time_s"], "if the first holds seconds, or frequency_hz in its place"
    elif np.isnan(numbers).all() and all(cell[:1].isdigit() for cell in first):
        axis, proviso = ["time"], "if the first holds times"
    return DataError(
        f"{source} has no header that names its {width} columns. Name them, with any units in "
        f"brackets, such as with {option('columns', [*axis, 'channel_*'])} {proviso}."
    )


def renamed(
    channels: Sequence[Channel], options: ReadOptions, source: str, notes: list[str]
) -> tuple[Channel, ...]:
    """Each channel under the first rule that fits it. A unit replaces the file's, unconverted."""
    found = []
    for channel in channels:
        new = next(_new_names(channel, options.rename), channel) if channel.name else channel
        if channel.unit and new.unit and new.unit != channel.unit:
            notes.append(f"{source}: took '{channel.heading}' to be in {new.unit}, as renamed.")
        found.append(Channel(new.name, new.unit or channel.unit))
    return tuple(found)


def _new_names(channel: Channel, rules: Sequence[str]) -> Iterator[Channel]:
    for old, _, new in (rule.rpartition("=") for rule in rules):
        if (pieces := _match(old, channel)) is not None:
            for piece in pieces:
                new = new.replace("*", piece, 1)
            yield Channel.parse(new)


def _match(pattern: str, channel: Channel) -> tuple[str, ...] | None:
    """What the stars stand for, if the pattern fits the channel's name or its whole heading."""
    if "*" not in pattern:
        return () if _key(pattern) in _keys(channel) else None
    expression = "(.*?)".join(map(re.escape, pattern.split("*")))
    match = re.fullmatch(expression, channel.name, re.IGNORECASE)
    return match.groups() if match else None


_key = lru_cache(maxsize=2**14)(name_key)
_keys = lru_cache(maxsize=2**14)(attrgetter("keys"))


def kept(
    channels: Sequence[Channel], options: ReadOptions, source: str, notes: list[str]
) -> list[int]:
    """The positions of the channels that the option `channels` keeps. A point has either sign."""
    if not options.channels:
        return list(range(len(channels)))
    found = {
        pattern: {
            n
            for n, channel in enumerate(channels)
            if any(_match(name, channel) is not None for name in either_way([pattern]))
        }
        for pattern in options.channels
    }
    if not any(found.values()):
        raise missing_channels(source, options.channels, channels)
    if absent := [pattern for pattern, positions in found.items() if not positions]:
        notes.append(f"{source} has no channel {list_names(absent)} to keep.")
    return sorted(set().union(*found.values()))


def _key_columns(table: Table) -> set[int]:
    """Beside times, a frequency is a channel like any other."""
    is_timed = table.sample_rate_hz is not None or bool(table.roles.keys() & {Role.TIME, Role.DATE})
    keys = {n for role, n in table.roles.items() if not (is_timed and role == Role.FREQUENCY)}
    return keys | {n for n, c in enumerate(table.channels) if c in _BARE_AXES and not is_timed}


def with_channels(table: Table, wanted: Sequence[str] | None) -> Table:
    """The key columns, and those of the wanted channels that exist."""
    if wanted is None:
        return table
    # An axis may stand again before each channel, and must then be the same.
    keys = {table.channels[n] for n in _key_columns(table)}
    others = [channel for channel in table.channels if channel not in keys]
    keys |= {others[n] for n in answering(others, wanted, table.source)}
    columns = [n for n, channel in enumerate(table.channels) if channel in keys]
    channels = [table.channels[n] for n in columns]
    return replace(table, channels=channels, columns=[table.columns[n] for n in columns])


def named_blocks(
    blocks: Iterator[Table], options: ReadOptions, notes: list[str]
) -> Iterator[Table]:
    """The blocks under their new names, with the key columns and the channels to keep."""
    columns = None
    for block in blocks:
        if columns is None:
            channels = renamed(block.channels, options, block.source, notes)
            columns = kept(channels, options, block.source, notes)
            if options.channels:
                columns = sorted({*columns, *_key_columns(replace(block, channels=channels))})
            columns = [n for n in columns if channels[n].name != _SKIPPED]
        yield replace(
            block,
            channels=[channels[n] for n in columns],
            columns=[block.columns[n] for n in columns],
            options=options,
        )
