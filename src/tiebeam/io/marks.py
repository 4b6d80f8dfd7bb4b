"""Numbers that a logger writes in place of a reading: found, and then emptied or refused."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.errors import DataError
from tiebeam.io.mark_odds import Kind, Suspect, Values, is_code, mark_odds
from tiebeam.io.options import NO_MARKS, ReadOptions
from tiebeam.option_names import option, rounded

Keys = Sequence[NDArray[Any] | None]  # of observations: the times, then what tells series apart
# Odds of a mark. Between these the file leaves both readings open, and the user is asked.
_DOUBTFUL, _SURE = 0.1, 30
_OVERLOAD = 1e36  # instruments write 9.9e37, the largest float32 or an infinity
_ROUNDING = 1e-9  # of a channel's reach
# These bound the work.
_SAMPLED_ROWS, _MOST_SUSPECTS, _ROWS_LOOKED_AT, _CHANNELS_BESIDE = 256, 4, 16, 32


def without_marks(
    columns: Sequence[Values] | Values,
    locate: Callable[[int, int], str],
    kind: Kind,
    options: ReadOptions,
    notes: list[str],
    rate_hz: float = 0.0,
    keys: Keys = (None,),
) -> Values:
    """As (row, channel), with NaN for named marks. Others are gaps where gaps can be borne."""
    values = np.array(columns, np.float64, order="C")
    for named in options.missing:
        with suppress(ValueError):
            values[np.isclose(values, float(named), rtol=1e-7, atol=0)] = np.nan
    readings = _Readings(values, kind, keys)
    found = {
        (column, value): odds
        for column in readings.with_far_values()
        for value, odds in readings.odds(column).items()
        if NO_MARKS not in options.missing or np.isinf(value)
    }

    def place(column: int, value: float) -> str:
        return locate(int((values[column] == value).argmax()), column)

    def naming(marks: Sequence[float], *more: str) -> str:
        named = [*map(str, options.missing), *(f"{mark:.10g}" for mark in marks), *more]
        return option("missing", list(dict.fromkeys(named)))

    sure = {cell: odds for cell, odds in found.items() if odds >= _SURE}
    fill = option("resample", rounded(rate_hz)) * (kind == "records" and not options.resample)
    if doubtful := [cell for cell in found if cell not in sure]:
        column, value = doubtful[0]
        raise DataError(
            f"{place(column, value)} is out of range ({value:.10g}), and may be a logger's mark or "
            f"a true reading. Give {naming([value])}{fill and ' and '}{fill} for a mark, or "
            f"{naming([mark for _, mark in sure], NO_MARKS)} for a reading."
        )
    for column, value in sure:
        said = f"{place(column, value)} is out of range ({value:.10g}), as a logger's mark is"
        others = naming([mark for _, mark in sure if mark != value], NO_MARKS)
        keep = f" Give {others} if it is a reading." * bool(np.isfinite(value))
        if kind == "spectra":
            raise DataError(f"{said}. Give {naming([value])} to count it as empty.{keep}")
        if fill:
            raise DataError(f"{said}. Give {fill} to fill it.{keep}")
        marked = values[column] == value
        notes.append(f"{said}. Such cells count as empty ({marked.sum()} in this column).{keep}")
        values[column, marked] = np.nan
    return values.T


@dataclass(frozen=True)
class _Readings:
    values: Values  # (channel, row)
    kind: Kind
    keys: Keys

    def with_far_values(self) -> list[int]:
        ends = np.array([(own.min(), own.max()) for own in self.values]).T  # each while in cache
        holed = self.values[has_holes := np.isnan(ends[0])]  # these take twice as long
        ends[:, has_holes] = np.fmin.reduce(holed, axis=1), np.fmax.reduce(holed, axis=1)
        return [
            *map(int, np.flatnonzero((ends[0] < self._fences[0]) | (ends[1] > self._fences[1])))
        ]

    def odds(self, column: int) -> dict[float, float]:
        """The channel's numbers that may be marks, each with its odds."""
        values, (floor, ceiling) = self.values[column], self._fences[:, column]
        # A computed sine's zeros are 1e-16 or so, which would pass for a channel's whole range.
        values = np.where(np.abs(values) < _ROUNDING * self._usual[1, column], 0, values)
        levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        overloads = np.abs(levels) >= _OVERLOAD
        certain = dict.fromkeys(levels[overloads].tolist(), np.inf)
        levels, counts = levels[~overloads], counts[~overloads]
        others = max(len(levels) - 1, 1)
        # First as if all were against them, which clears most without a look at their rows.
        outlying = _outlying(levels, floor, ceiling)
        suspects = {n: Suspect(levels[n], others, counts[n], counts[n] + 1) for n in outlying}
        left = self._weigh(suspects, levels, counts)
        odds = self._weigh({n: self._in_place(column, suspects[n]) for n in left}, levels, counts)
        return certain | {float(levels[n]): own for n, own in odds.items()}

    def _weigh(
        self, suspects: dict[int, Suspect], levels: Values, counts: NDArray[np.intp]
    ) -> dict[int, float]:
        """All are set aside together, or 9999 would hide 7999. Those cleared join the others."""
        if not suspects:
            return {}
        others = np.delete(levels, list(suspects)), np.delete(counts, list(suspects))
        odds = {n: mark_odds(s, *others, self.kind, len(self.values)) for n, s in suspects.items()}
        if not (cleared := [n for n in odds if odds[n] < _DOUBTFUL]):
            return odds
        # The nearer half first, as they show the range by which the farther ones are judged.
        cleared.sort(key=lambda n: abs(n - (len(levels) - 1) / 2))
        left = {n: suspects[n] for n in odds if n not in cleared[: (len(cleared) + 1) // 2]}
        return self._weigh(left, levels, counts)

    def _in_place(self, column: int, suspect: Suspect) -> Suspect:
        """With what its rows show."""
        value, (order, series) = suspect.value, self._order
        own = self.values[column, order]
        if (empty := np.isnan(own)).any():
            own, order, series = own[~empty], order[~empty], series[~empty]
        at = np.flatnonzero(own == value)
        visits = 1 + int(((np.diff(at) > 1) | (np.diff(series[at]) != 0)).sum())
        at = at[:_ROWS_LOOKED_AT]
        steps = np.clip([at - 1, at + 1], 0, len(own) - 1)
        in_time = np.where(series[steps] == series[at], own[steps], np.nan)
        first = max(column - _CHANNELS_BESIDE, 0)
        beside = np.r_[first:column, column + 1 : min(column + _CHANNELS_BESIDE, len(self.values))]
        in_row = self.values[np.ix_(beside, order[at])]
        found = np.r_[in_time, in_row]
        centre, reach = self._usual[:, np.r_[column, column, beside]]
        is_own_number = (found != value) & (np.abs(found) < _OVERLOAD)
        heights = np.where(is_own_number, np.abs(found - centre) / reach, 0)
        heights[np.isin(found, [*filter(is_code, set(found[heights > 2]))])] = 0
        height = max(abs(value - centre[0, 0]) / reach[0, 0], 1)
        company = float(np.median(heights.max(axis=0)))
        visits += bool((in_row == value).any())
        return replace(suspect, visits=visits, height=height, company=company)

    @cached_property
    def _fences(self) -> Values:
        """(2, channel): six deviations of normal noise. They spare most channels a closer look."""
        ranks = np.cumsum(np.diff(self._sample, prepend=-np.inf) > 0, axis=1)
        count = ranks[:, -1:]
        outer = np.maximum(count // 10, np.minimum(_MOST_SUSPECTS, (count - 1) // 2))
        inner = np.stack([(ranks > n).argmax(axis=1) for n in (outer, count - 1 - outer)], axis=1)
        lower, upper = np.where(count < 3, 0, np.take_along_axis(self._sample, inner, 1)).T
        is_bounded = self.kind != "spectra"  # a PSD may fall to any depth
        return np.array([(3 * lower - 2 * upper) * is_bounded, 3 * upper - 2 * lower])

    @cached_property
    def _sample(self) -> Values:
        sample = self.values[:, :: self.values.shape[1] // _SAMPLED_ROWS | 1]
        return np.sort(np.where(np.abs(sample) < _OVERLOAD, sample, np.nan))

    @cached_property
    def _usual(self) -> Values:
        """(2, channel, 1): the median, and how far 95% of the values reach from it."""
        last = np.maximum((~np.isnan(self._sample)).sum(axis=1, keepdims=True) - 1, 0)
        centre = np.nan_to_num(np.take_along_axis(self._sample, last // 2, 1))
        reach = np.take_along_axis(np.sort(np.abs(self._sample - centre)), last * 19 // 20, 1)
        return np.array([centre, np.fmax(reach, 1e-30)])

    @cached_property
    def _order(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows by series and by time, and each one's series."""
        times, *names = self.keys
        series = np.zeros(self.values.shape[1], np.intp)
        for column in (column for column in names if column is not None):
            series = series * (len(series) + 1) + pd.factorize(column)[0] + 1
        if times is None or isinstance(times[0], str):
            rows = np.argsort(series, kind="stable")
        else:
            rows = np.lexsort([pd.factorize(times, sort=True)[0], series])
        return rows, series[rows]


def _outlying(levels: Values, floor: float, ceiling: float) -> list[int]:
    """On each side beyond the fences, the outermost levels and those after the widest gaps."""
    chosen: set[int] = set()
    below, above = np.flatnonzero(levels < floor)[::-1], np.flatnonzero(levels > ceiling)
    for side, fence in ((below, floor), (above, ceiling)):
        gaps = np.abs(np.diff(levels[side], prepend=fence))
        chosen |= {*side[-_MOST_SUSPECTS:], *side[np.argsort(gaps)[-_MOST_SUSPECTS:]]}
    # Zero is a true reading of whatever is switched off.
    return [n for n in sorted(chosen) if levels[n]]
