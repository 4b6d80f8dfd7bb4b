"""The odds that one exact number of a channel is a logger's mark, and no reading.

Each side is the chance of finding that very number, in those rows. A mark is a number that someone
chose, far from the readings, and it comes again. A reading is in the tail of the others, or is an
event; either way it has the channel's digits, and an event seldom comes alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Kind = Literal["spectra", "records", "observations"]
Values = NDArray[np.float64]

# The priors are judgements, not fits. benchmarks/files_marks.py measures what comes of them.
_MARKS, _EVENTS = 0.3, 0.5  # a table
_GARBAGE = 1e-3  # marks that look measured, for each event of one range
_TYPED = 0.02  # of readings have fewer digits than their channel
_UNSEEN = 0.1  # the chance that a second value is of another size than the first
_USUAL_SIZE = 100  # units are chosen to keep readings below it
_NEAREST, _TAIL_POWER = 10, 4
_COMPANY, _RAISED = 30, 4  # what a raised value beside it counts for, from so many usual reaches
_LIMITS = {
    f"{2**bits - less:.{digits}e}".partition("e")[0].replace(".", "").rstrip("0")
    for bits in (7, 8, 10, 12, 15, 16, 23, 24, 31, 32, 63)
    for less in (0, 1)
    for digits in (5, 6)
}


@dataclass(frozen=True)
class _Events:
    alone: float  # the weight of one that raises nothing else
    power: float  # of their sizes' tail
    again: float  # how much likelier a mark is to come again exactly


# A filter spreads a shock over several samples, and a tone stands alone at any height.
_EVENTS_BY_KIND = {
    "observations": _Events(1, 0.5, 50),
    "records": _Events(0.003, 0.5, 50),
    "spectra": _Events(1500, 0.02, 1),
}


@dataclass(frozen=True)
class Suspect:
    value: float
    others: int  # how many other values the channel has, suspects included
    rows: int
    visits: int  # how often the channel comes to it, and once more if another has it in the row
    height: float = 1  # from the channel's median, in the reach of its usual values
    company: float = 0  # the greatest such height beside it, in time or in the row


def mark_odds(
    suspect: Suspect, levels: Values, counts: NDArray[np.intp], kind: Kind, channels: int
) -> float:
    """Against the channel's other distinct values, in order, and how often each comes."""
    value, events, rarity = suspect.value, _EVENTS_BY_KIND[kind], 1 / max(channels, 10)
    digits, place = _digits(value)
    as_code = rarity * _MARKS * sum(_chosen(value))
    if not len(levels):  # all that is known of readings is that few are large, and few stand still
        as_reading = 10.0**place / abs(value) * min(_USUAL_SIZE / abs(value), 1) ** 0.5
        return float(as_code * min(suspect.rows, _NEAREST) / as_reading)
    at = int(np.searchsorted(levels, value))
    around = slice(max(at - _NEAREST, 0), at + _NEAREST)
    apart = np.sort(np.abs(levels[around] - value))[:_NEAREST].tolist()
    gap, excesses = apart[0], [apart[-1] - own for own in apart[:-1]]
    span = float(levels[-1 - len(levels) // 50] - levels[len(levels) // 50]) or gap

    # The densities at the value. The nearest others give the scale of a Pareto tail.
    power = min(len(excesses), _TAIL_POWER) or 1
    scale = power * sum(excesses) / max(len(excesses), 1) or gap
    tail = len(apart) * power / scale * (1 + apart[-1] / scale) ** -(power + 1)
    any_size = rarity * _EVENTS / 2 / (gap + span)
    alone = events.alone * (span / (gap + span)) ** events.power
    # Beside a raised value, only what this one has over it is surprising.
    is_raised = 1 - 1 / (1 + min(suspect.company / _RAISED, 10) ** 8)
    together = _COMPANY * is_raised * min(suspect.company / suspect.height, 1) ** events.power
    # A few values say little of the range.
    unseen = _UNSEEN / suspect.others**4 * min(events.alone + together, 1) / (gap + span)
    event = any_size * events.power * (alone + together) + unseen

    width, is_finer = _cell(
        len(digits), place, np.r_[levels[around], levels[:: len(levels) // 8 + 1]]
    )
    as_reading = (tail + event) * width / (len(levels) if is_finer else 1)
    as_mark = as_code + _GARBAGE * any_size / 2 * width
    # A table may hold all its rows twice.
    repeats = min(max(suspect.visits / np.gcd.reduce(counts) - 1, 0), 2)
    # The few states of a switch come again too, and so do the two flanks of a pulse.
    again = min(events.again, suspect.others**1.5) ** (repeats * (1 - is_raised))
    is_far = (gap / (gap + span)) ** 2
    return float(as_mark * is_far * again / max(as_reading, 1e-300))


def is_code(value: float) -> bool:
    """Whether it fills a display or an integer, and so is no witness of an event."""
    return len(_digits(value)[0]) > 1 and any(_chosen(value))


def _digits(value: float) -> tuple[str, int]:
    """Up to the seven digits of single precision, and the last one's power of ten."""
    mantissa, _, exponent = f"{abs(value):.6e}".partition("e")
    digits = mantissa.replace(".", "").rstrip("0") or "0"
    return digits, int(exponent) + 1 - len(digits)


def _cell(count: int, place: int, others: Values) -> tuple[float, bool]:
    """The width of the readings that print as this number, and whether it has more digits."""
    found = [_digits(other) for other in others.tolist()]
    most, finest = max(len(digits) for digits, _ in found), min(own for _, own in found)
    # A channel has so many decimals, or so many digits.
    own = min(place, max(finest, place + count - most))
    return 10.0**own + _TYPED * 10.0**place, place < finest and count > most


def _chosen(value: float) -> Iterator[float]:
    """The chance that a logger's maker chose this number: a family's, shared among its members."""
    digits, place = _digits(value)
    if abs(value) < 0.01:
        return
    sign = 0.7 if value < 0 else 0.3
    scale = sign * (0.6 if place == 0 else 0.1 if abs(value) > 9 else 0.003)
    if len(digits) == 1:
        yield 0.15 / (2 if digits == "1" else 16) * sign * (0.15 if place >= 0 else 0.003)
    elif set(digits) == {"9"}:
        yield 0.5 / 4 * scale
    elif len(digits) > 2 and digits[0] > "5" and set(digits[1:]) == {"9"}:  # 1999 is a year
        yield 0.1 / 3 * scale
    elif len(digits) > 2 and len(set(digits)) == 1:
        yield 0.05 / 24 * scale
    if digits in _LIMITS:
        yield 0.2 / 22 * scale
