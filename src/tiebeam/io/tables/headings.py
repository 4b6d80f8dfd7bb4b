"""What column headings mean: names, units, and the columns that are keys rather than channels."""

import re
from collections.abc import Sequence
from enum import StrEnum

from tiebeam.data.channel import Channel, name_key
from tiebeam.data.unit_names import looks_like_unit, plain_spelling
from tiebeam.io.tables.cells import tidy


class Role(StrEnum):
    RECORD = "record"
    GROUP = "group"
    LABEL = "label"
    FREQUENCY = "frequency"
    TIME = "time"
    DATE = "date"


TEXT_ROLES = (Role.RECORD, Role.GROUP, Role.LABEL)
# Where a table has several names of one role, the earliest here takes it.
_NAMES = {
    Role.RECORD: "record",
    Role.GROUP: "group",
    Role.LABEL: "label",
    Role.FREQUENCY: "frequency,freq,frequencies,freqs,frequenz,fréquence,频率",
    Role.TIME: "time,timestamp,time stamp,datetime,date time,elapsed time,relative time,zeit,"
    "uhrzeit,zeitstempel,heure,horodatage,时间",
    Role.DATE: "date,datum,日期",
}
_ROLE_BY_NAME = {name: role for role, names in _NAMES.items() for name in names.split(",")}
_AXIS_UNITS = {
    Role.FREQUENCY: {"Hz", "kHz", "mHz", "MHz"},
    Role.TIME: {"s", "ms", "us", "ns", "minute", "hour", "day"},
}
# These name an axis only together with its unit.
_ROLE_WITH_UNIT = dict.fromkeys(("f", "frequenza", "frecuencia"), Role.FREQUENCY)
_ROLE_WITH_UNIT |= dict.fromkeys(("t", "temps", "tempo", "tiempo"), Role.TIME)
_ANY_AXIS = ("x", "x-axis", "x axis", "x value")
_IN_PARENTHESES = re.compile(r"(?P<name>.*?[^(\s])\s*\((?P<unit>(?:[^()]|\([^()]*\))+)\)")
_UNIT_AT_END = re.compile(r"(?P<name>.+?)(?: in |[_ /,]+)(?P<unit>[^\W\d_]+)")
_FULL_WIDTH_BRACKETS = str.maketrans("\uff08\uff09\uff3b\uff3d", "()[]")
_NO_UNIT = {"", "-", "–", "none", "n/a"}
_LONGEST_HEADING = 300


def parse_headings(
    headings: Sequence[str], units: Sequence[str] = (), is_row: bool = False
) -> list[Channel]:
    """Names and units, from the header and from the row of units if there is one."""
    channels = [Channel.parse(tidy(h).translate(_FULL_WIDTH_BRACKETS)) for h in headings]
    rounded = {
        position: Channel(match["name"], match["unit"].strip())
        for position, channel in enumerate(channels)
        if channel.unit is None
        and len(channel.name) < _LONGEST_HEADING
        and (match := _IN_PARENTHESES.fullmatch(channel.name))
    }
    siblings: dict[str, list[str]] = {}
    for channel in rounded.values():
        siblings.setdefault(channel.key, []).append(channel.unit or "")
    for position, channel in rounded.items():
        # Beside `acc (E)`, the N of `acc (N)` is north and not the newton.
        own = siblings[channel.key]
        is_unit = looks_like_unit(channel.unit or "") and all(map(looks_like_unit, set(own)))
        if role_of(channel) or (is_unit and len(own) == 1):
            channels[position] = channel
        elif is_unit:  # `Ch1 (V)` and `Ch1 (deg)` need their whole names
            channels[position] = Channel(channels[position].name, channel.unit)
    # A heading that is merged down over the row of units stands in both rows.
    pairs = zip(units, headings, strict=False)
    stated = [None if is_row and unit == name else bare_unit(unit) for unit, name in pairs]
    stated += [None] * len(channels)
    return [Channel(c.name, bare_unit(c.unit or "") or stated[n]) for n, c in enumerate(channels)]


def bare_unit(cell: str) -> str | None:
    unit = tidy(cell)
    if re.fullmatch(r"\[.*\]|\([^()]*\)", unit):
        unit = unit[1:-1].strip()
    return None if unit.casefold() in _NO_UNIT else unit.replace("[", "(").replace("]", ")")


def role_of(channel: Channel) -> tuple[Role, Channel] | None:
    """The role that a heading claims, and the heading with a unit such as `_hz` split off."""
    name = name_key(channel.name.lstrip("#% ").replace("_", " ")).rstrip(".:")
    if role := _ROLE_BY_NAME.get(name.replace("/", " ")):
        return role, channel
    unit = channel.unit
    if len(name) < _LONGEST_HEADING and (match := _UNIT_AT_END.fullmatch(name)):
        name, unit = match["name"], unit or match["unit"]
    if name == "hz":
        name, unit = "f", "Hz"
    own = _ROLE_BY_NAME.get(name) or _ROLE_WITH_UNIT.get(name)
    for role in _AXIS_UNITS if name in _ANY_AXIS else [own] if own else []:
        if unit and plain_spelling(unit) in _AXIS_UNITS.get(role, ()):
            return role, Channel(name, plain_spelling(unit))
    return None


def axis_channel(channel: Channel) -> Channel:
    """A time or frequency heading with its unit, however that is written."""
    return claim[1] if (claim := role_of(channel)) else channel


def find_roles(channels: Sequence[Channel]) -> dict[Role, int]:
    """The position of the column that has each role."""
    rank = {name: position for position, name in enumerate(_ROLE_BY_NAME)}
    claims = [(claim, n) for n, channel in enumerate(channels) if (claim := role_of(channel))]
    claims.sort(key=lambda entry: rank.get(entry[0][1].key, len(rank)))
    return {role: position for (role, _), position in reversed(claims)}
