"""Data from several files as one, matched by channel name and in the first file's units."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel, name_key, turned
from tiebeam.data.observations import Observations
from tiebeam.data.recording import Recording
from tiebeam.data.spectra import Spectra, describe_lines, same_lines
from tiebeam.data.units import convert, is_same_unit
from tiebeam.errors import DataError, list_names, warn
from tiebeam.option_names import option

_Part = Spectra | Observations | Recording


def join_spectra(parts: Sequence[Spectra]) -> Spectra:
    """Records in the order given. Cross-spectra and Welch settings are kept if all have them."""
    first = parts[0]
    if len(parts) == 1:
        return first
    parts = [part.turned_to(channel.name for channel in first.channels) for part in parts]
    channels = _common_channels(parts)
    _warn_of_assumed_units(parts, channels)
    psd, cross, source_by_record = [], [], dict[str, str]()
    for part in parts:
        if not same_lines(part.frequency_hz, first.frequency_hz):
            raise DataError(
                f"{part.source} has {describe_lines(part.frequency_hz)}, but {first.source} has "
                f"{describe_lines(first.frequency_hz)}. Make them with one resolution and band."
            )
        for record in part.records:
            if record in source_by_record:
                raise DataError(
                    f"{source_by_record[record]} and {part.source} both hold a record named "
                    f"'{record}'. Rename one, or leave it out."
                )
            source_by_record[record] = part.source
        columns = _columns(part, channels)
        psd.append(_converted(part.psd, part, columns, channels))
        if part.cross is not None:
            scale = np.sqrt(_converted(np.ones(len(columns)), part, columns, channels))
            ordered = part.cross[..., columns, :][..., columns]
            cross.append(ordered * np.outer(scale, scale).astype(np.float32))
    return Spectra(
        np.concatenate(psd),
        first.frequency_hz,
        channels,
        tuple(source_by_record),
        tuple(_first_spellings([group for part in parts for group in part.groups])),
        np.concatenate(cross) if len(cross) == len(parts) else None,
        next((part.welch for part in parts if part.welch), None),
        _joint_source(parts),
    )


def join_observations(parts: Sequence[Observations]) -> Observations:
    """Rows in the order given. A file without groups beside others with them is one group."""
    if len(parts) == 1:
        return parts[0]
    channels = _common_channels(parts)
    features = [_with_gaps(part, channels) for part in parts]
    groups = _join_column(parts, [part.groups for part in parts], [part.source for part in parts])
    if groups is not None and groups.dtype == object:
        groups = np.array(_first_spellings(groups.tolist()), dtype=object)
    time = Channel("time", next(filter(None, (part.time_unit for part in parts)), None))
    return Observations(
        np.concatenate(features),
        channels,
        _join_column(parts, [part.labels for part in parts], [None] * len(parts)),
        groups,
        _join_times([_with_times_in(time, part) for part in parts]),
        _joint_source(parts),
        time.unit,
        _join_column(parts, [part.numberings for part in parts], [None] * len(parts)),
    )


def _with_gaps(part: Observations, channels: Sequence[Channel]) -> NDArray[np.float64]:
    """A logger drops the column of a failed sensor, so one that a file lacks is NaN."""
    keys = {channel.key for channel in part.channels}
    own = [channel for channel in channels if channel.key in keys]
    features = np.full((len(part), len(channels)), np.nan)
    features[:, [channel.key in keys for channel in channels]] = _converted(
        part.features, part, _columns(part, own), own
    )
    return features


def align_recordings(parts: Sequence[Recording]) -> list[Recording]:
    """The records with the same channels, in the same order, signs and units."""
    names = [channel.name for channel in parts[0].channels]
    facing = [(part, *turned(part.channels, names, part.source)) for part in parts]
    parts = [
        p if (signs == 1).all() else replace(p, samples=p.samples * signs, channels=own)
        for p, own, signs in facing
    ]
    channels = _common_channels(parts)
    return [
        replace(
            p, samples=_converted(p.samples, p, _columns(p, channels), channels), channels=channels
        )
        for p in parts
    ]


def _common_channels(parts: Sequence[_Part]) -> tuple[Channel, ...]:
    """Every channel of any part, each with the first unit stated for it."""
    by_key: dict[str, Channel] = {}
    source_without_unit: dict[str, str] = {}
    for part in parts:
        for channel in part.channels:
            known = by_key.setdefault(channel.key, channel)
            if known.unit is None:
                by_key[channel.key] = Channel(known.name, channel.unit)
            if channel.unit is None:
                source_without_unit.setdefault(channel.key, part.source)
    for channel in (c for part in parts for c in part.channels if c.key in source_without_unit):
        first = by_key[channel.key]
        if channel.unit and first.unit and not is_same_unit(channel.unit, first.unit):
            raise DataError(
                f"{source_without_unit[channel.key]} gives no unit for '{first.name}', which other "
                f"files give in {first.unit} and in {channel.unit}. State its unit."
            )
    return tuple(by_key.values())


def _warn_of_assumed_units(parts: Sequence[Spectra], channels: Sequence[Channel]) -> None:
    by_key = {channel.key: channel for channel in channels if channel.unit}
    bare = [(p, by_key[c.key]) for p in parts for c in p.channels if not c.unit and c.key in by_key]
    if bare:
        warn(
            f"{_joint_source([part for part, _ in bare])} has channels without a unit. As in the "
            f"other files, they are taken for {list_names({c.heading: 0 for _, c in bare})}."
        )


def _columns(part: _Part, channels: Sequence[Channel]) -> list[int]:
    """By their own names alone: files that hold `deck 1+Z` and `deck 2-X` never merge as `deck`."""
    own = {channel.key: n for n, channel in enumerate(part.channels)}
    if missing := [channel.name for channel in channels if channel.key not in own]:
        raise DataError(
            f"{part.source} has no channel {list_names(missing)}; it has "
            f"{list_names(channel.name for channel in part.channels)}. Other files have it, and "
            f"all need the same channels: match names with {option('rename')}, or keep the "
            f"common ones with {option('channels')}."
        )
    return [own[channel.key] for channel in channels]


def _converted(
    values: NDArray[np.float64],
    part: _Part,
    columns: list[int],
    channels: Sequence[Channel],
) -> NDArray[np.float64]:
    ordered = values[..., columns]
    for position, (column, wanted) in enumerate(zip(columns, channels, strict=True)):
        if (found := part.channels[column]).unit != wanted.unit:
            ordered[..., position] = convert(ordered[..., position], found, wanted, part.source)
    return ordered


def _join_column(
    parts: Sequence[Observations], columns: Sequence[NDArray[Any] | None], fills: Sequence[object]
) -> NDArray[Any] | None:
    if all(column is None for column in columns):
        return None
    filled = [
        np.full(len(part), fill, dtype=object) if column is None else column
        for part, column, fill in zip(parts, columns, fills, strict=True)
    ]
    return np.concatenate(filled)


def _first_spellings(groups: list[Any]) -> list[Any]:
    """A group that two files spell in different letter case must not be split."""
    first: dict[object, Any] = {}
    spelling = {
        group: first.setdefault(name_key(group) if isinstance(group, str) else group, group)
        for group in dict.fromkeys(groups)
    }
    return [spelling[group] for group in groups]


def _with_times_in(time: Channel, part: Observations) -> Observations:
    if part.times is None or part.time_unit in (None, time.unit):
        return part
    found = Channel("time", part.time_unit)
    return replace(part, times=convert(part.times, found, time, part.source))


def _join_times(parts: Sequence[Observations]) -> NDArray[Any] | None:
    timed = [(part.source, part.times) for part in parts if part.times is not None]
    if not timed:
        return None
    source, first = timed[0]
    for other, times in timed:
        if len({column.dtype.kind.replace("i", "f") for column in (first, times)}) > 1:
            raise DataError(
                f"{source} has times like '{first[0]}', but {other} like '{times[0]}'. "
                "Write them one way in all files."
            )
    fill = np.datetime64("NaT", "s") if first.dtype.kind == "M" else np.nan
    return np.concatenate([np.full(len(p), fill) if p.times is None else p.times for p in parts])


def _joint_source(parts: Sequence[_Part]) -> str:
    others = len({part.source for part in parts}) - 1
    return f"{parts[0].source} (with {others} more)" if others else parts[0].source
