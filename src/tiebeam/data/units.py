"""Conversion between compatible units. Here `g` is standard gravity, never the gram."""

import math
import re
from functools import cache, lru_cache
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.unit_names import DEFINITIONS, is_decibels, is_known, plain_spelling
from tiebeam.errors import DataError

OPEN_LENGTH = "m/s^?"  # metres, of a displacement, a velocity or an acceleration
_SQUARE_PER_HZ = re.compile(r"(?:\((?P<product>.+)\)|(?P<word>[^*/^()]+))\^2/Hz")
_LEVEL = re.compile(r"dB re\.? *(?P<amount>\d+\.?\d*(?:e-?\d\d?)?) *(?P<unit>.+)", re.IGNORECASE)


def convert(
    values: NDArray[np.float64], found: Channel, wanted: Channel, source: str
) -> NDArray[np.float64]:
    """Values of the channel `found`, in the unit of `wanted`. An unstated unit matches any."""
    if found.unit is None or wanted.unit is None or found.unit == wanted.unit:
        return values
    if (line := _scale_and_offset(found.unit, wanted.unit)) is None:
        raise DataError(
            f"{source} gives '{found.name}' in {found.unit}, which can't be converted to the "
            f"{wanted.unit} that is needed. Convert the channel, or correct its unit."
        )
    scale, offset = line
    return values if line == (1, 0) else values * scale + offset


def is_same_unit(unit: str, other: str) -> bool:
    line = _scale_and_offset(unit, other)
    return line is not None and math.isclose(line[0], 1) and line[1] == 0


def is_convertible(unit: str, other: str) -> bool:
    return _scale_and_offset(unit, other) is not None


def psd_unit(signal_unit: str | None) -> str | None:
    """The unit of a signal's PSD: `m/s2` gives `(m/s2)^2/Hz`."""
    if signal_unit is None:
        return None
    return f"{signal_unit}^2/Hz" if signal_unit.isalpha() else f"({signal_unit})^2/Hz"


def signal_unit(psd_unit: str | None) -> str | None:
    """The unit of the signal, and of its RMS, behind a PSD: `g^2/Hz` gives `g`."""
    if psd_unit is None:
        return None
    for spelling in (psd_unit, plain_spelling(psd_unit)):
        if match := _SQUARE_PER_HZ.fullmatch(spelling):
            return match["product"] or match["word"]
    return f"(({psd_unit})*Hz)^0.5"


def is_psd_unit(unit: str) -> bool:
    """Whether the unit is a square per hertz, unlike `g`, `g^2`, `g/√Hz` and decibels."""
    text = plain_spelling(unit)
    if is_decibels(unit):
        return False
    if _SQUARE_PER_HZ.fullmatch(text) or text in ("1/Hz", "W/Hz"):
        return True
    if (parsed := _parse(unit)) is None:
        return text.endswith("/Hz") and "^2" in text
    powers = (parsed * _registry().Hz).dimensionality.values()
    return "^" in text and all(power % 2 == 0 for power in powers)


@lru_cache(maxsize=1024)
def _scale_and_offset(found: str, wanted: str) -> tuple[float, float] | None:
    if plain_spelling(found) == plain_spelling(wanted):
        return 1.0, 0.0
    if OPEN_LENGTH in found + wanted:
        lines = (
            _scale_and_offset(found.replace(OPEN_LENGTH, unit), wanted.replace(OPEN_LENGTH, unit))
            for unit in ("m/s^2", "m/s", "m")
        )
        return next(filter(None, lines), None)
    if is_decibels(found) or is_decibels(wanted):
        return (
            (1.0, 0.0) if found.casefold() == wanted.casefold() else _between_levels(found, wanted)
        )
    start, end = _parse(found), _parse(wanted)
    if start is None or end is None:
        is_same = plain_spelling(found).casefold() == plain_spelling(wanted).casefold()
        return (1.0, 0.0) if is_same else None
    if start.dimensionality != end.dimensionality or _quantities(found) != _quantities(wanted):
        return None
    try:
        zero, one = (float(_registry().convert(value, start, end)) for value in (0.0, 1.0))
    except (TypeError, ArithmeticError):  # pint refuses products of offset units, such as °C/s
        return None
    return one - zero, zero


def _quantities(unit: str) -> set[str]:
    """What a unit is made of besides length and time, even if it cancels: mV/V is no strain."""
    words = re.findall(r"[^\W\d_]+", plain_spelling(unit))
    found = {name for word in words for name in _registry().parse_units(word).dimensionality}
    return found - {"[length]", "[time]"}


def _between_levels(found: str, wanted: str) -> tuple[float, float] | None:
    """Decibels convert only to decibels, and only where both name an amplitude as reference."""
    start, end = _LEVEL.fullmatch(found), _LEVEL.fullmatch(wanted)
    if not (start and end and float(start["amount"]) and float(end["amount"])):
        return None
    line = _scale_and_offset(start["unit"], end["unit"])
    if line is None or line[1] or _is_power(start["unit"]):
        return None
    return 1.0, 20 * math.log10(line[0] * float(start["amount"]) / float(end["amount"]))


def _is_power(unit: str) -> bool:
    return is_psd_unit(unit) or is_psd_unit(f"{unit}/Hz")


def _parse(unit: str) -> Any:
    if not is_known(unit):
        return None
    try:
        return _registry().parse_units(plain_spelling(unit))
    except (TypeError, ValueError, AttributeError, AssertionError, LookupError, TokenError):
        return None  # known words in a senseless order, such as `m/(`


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(None)
    for name, definition in DEFINITIONS.items():
        registry.define(f"{name} = {definition}")
    return registry
