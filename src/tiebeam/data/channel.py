"""A named, measured quantity, and how channels are matched between files."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.points import Point, opposite
from tiebeam.errors import DataError, list_names, warn

_HEADING = re.compile(r"(?P<name>.*\S)\s*\[(?P<unit>[^\[\]]*)\]", re.DOTALL)
_ELEMENT = re.compile(r"\S\[\d+\]$")  # acc[0] names one element of an array
_PLACE_OF_A_FEATURE = re.compile(r"(?i)(?: \d+|:| \d+:)(?:[+-]R?[XYZ])?(?=_(?:rms$|band_|peak_))")


def name_key(name: str) -> str:
    """The form in which names are compared: case, spaces and a point's spelling don't count."""
    plain = " ".join(unicodedata.normalize("NFC", name).split())
    return (point.name if (point := Point.parse(plain)) else plain).casefold()


@dataclass(frozen=True)
class Channel:
    """A name and, where it is known, the unit of the values."""

    name: str
    unit: str | None = None

    @classmethod
    def parse(cls, heading: str) -> "Channel":
        """Read a column heading such as `ch01 [m/s2]`."""
        match = _HEADING.fullmatch(heading.strip())
        if match and not _ELEMENT.search(heading.strip()):
            return cls(match["name"], match["unit"].strip() or None)
        return cls(heading.strip())

    @property
    def heading(self) -> str:
        return f"{self.name} [{self.unit}]" if self.unit else self.name

    @property
    def key(self) -> str:
        return name_key(self.name)

    @property
    def keys(self) -> set[str]:
        """What it answers to: also its name with its unit, and without a point's place.

        So `deck` finds `deck 12+Z`, and `deck_rms` finds `deck 12+Z_rms`.
        """
        names = [self.name, *[self.heading, f"{self.name} ({self.unit})"] * bool(self.unit)]
        names.append(_PLACE_OF_A_FEATURE.sub("", self.name))
        if point := Point.parse(self.name):
            names.append(re.sub(r" \d+$", "", point.node))
        return set(map(name_key, names))


def as_channels(channels: Iterable[Channel | str], source: str) -> tuple[Channel, ...]:
    """Parse any headings among the channels, and refuse a name that appears twice."""
    parsed = tuple(Channel.parse(c) if isinstance(c, str) else c for c in channels)
    counts = Counter(channel.key for channel in parsed)
    if repeated := dict.fromkeys(channel.name for channel in parsed if counts[channel.key] > 1):
        raise DataError(
            f"{source} has more than one channel named {list_names(repeated)}. "
            "Give each channel its own name."
        )
    return parsed


def positions_by_key(channels: Sequence[Channel], names: Iterable[str]) -> dict[str, int]:
    """By key. Where no channel has a name as its own, the only one that answers to it counts."""
    own = {channel.key: n for n, channel in enumerate(channels)}
    if (keys := set(map(name_key, names))) <= own.keys():
        return own
    found = [(key, n) for n, channel in enumerate(channels) for key in channel.keys & keys]
    counts = Counter(key for key, _ in found)
    # One channel never stands for two, but its heading is only another spelling.
    found = [(k, n) for k, n in found if channels[n].key not in keys or k.endswith("]")]
    return {key: n for key, n in found if counts[key] == 1} | own


def find_channels(
    channels: Sequence[Channel], names: Iterable[str], source: str, remedy: str
) -> list[int]:
    """The position of each name among the channels."""
    position_by_key = positions_by_key(channels, names := list(names))
    if missing := [name for name in names if name_key(name) not in position_by_key]:
        raise DataError(
            f"{source} has no channel {list_names(missing)}; it has "
            f"{list_names(channel.name for channel in channels)}. {remedy}"
        )
    return [position_by_key[name_key(name)] for name in names]


def answering(channels: Sequence[Channel], names: Sequence[str], source: str) -> list[int]:
    """The positions of all channels that answer to one of the names. There must be some."""
    keys = set(map(name_key, names))
    if found := [n for n, channel in enumerate(channels) if channel.keys & keys]:
        return found
    raise missing_channels(source, names, channels)


def missing_channels(source: str, wanted: Iterable[str], found: Iterable[Channel]) -> DataError:
    return DataError(
        f"{source} has none of the channels {list_names(wanted)}; it has "
        f"{list_names(channel.name for channel in found)}. Check the file and the channels' names."
    )


def as_named(channels: Sequence[Channel], names: Sequence[str], source: str) -> tuple[Channel, ...]:
    """The channels, with `deck 12+Z` as `deck` where only that is named."""
    position_by_key, keys = positions_by_key(channels, names), set(map(name_key, names))
    new = {
        channels[n].name: name
        for name in names
        if (n := position_by_key.get(name_key(name))) is not None
        and keys.isdisjoint({channels[n].key, name_key(channels[n].heading)})
    }
    if new:
        warn(f"{source}: {list_names(new)} is read as {list_names(new.values())}.")
    return tuple(Channel(new.get(c.name, c.name), c.unit) for c in channels)


def turned(
    channels: Sequence[Channel], names: Iterable[str], source: str
) -> tuple[tuple[Channel, ...], NDArray[np.float32]]:
    """The channels with `101:-X` as `101:+X`, where only that is named, and their signs."""
    wanted, held = {name_key(name): name for name in names}, {channel.key for channel in channels}
    name_by_key = {
        name_key(opposite(name) or name): name for k, name in wanted.items() if k not in held
    }
    flips = {c.name: name_by_key[c.key] for c in channels if c.key in name_by_key.keys() - wanted}
    if flips:
        warn(f"{source}: {list_names(flips)} is read as {list_names(flips.values())}, in reverse.")
    renamed = tuple(Channel(flips.get(c.name, c.name), c.unit) for c in channels)
    return renamed, np.array([-1 if c.name in flips else 1 for c in channels], np.float32)
