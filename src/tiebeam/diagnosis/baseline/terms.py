"""What a structure's readings may follow: the conditions, their past, and the calendar."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from tiebeam.diagnosis.arrays import Floats, Integers
from tiebeam.diagnosis.baseline.series import DAY_S, YEAR_S, Grid, Series

_LAG_RATIO, _LAGS_IN_BASELINE = 3.0, 12
_KNOT_QUANTILES = (0.04, 0.1, 0.25, 0.75, 0.9, 0.96)
_BRIDGED_TICKS = 3  # a condition is interpolated between readings up to this far apart
WELL_GUESSED = (
    0.3  # the deviation, given the other conditions, at which one can stand in for another
)
_CYCLES_S, _HARMONICS = (DAY_S, 7 * DAY_S, YEAR_S), 3


class Kind(IntEnum):
    LINEAR = 0
    LAG = 1
    BEND = 2
    CYCLE = 3


@dataclass(frozen=True, eq=False)
class TermValues:
    terms: Floats  # (tick, term)
    forgotten: Floats  # (tick, lag): the share of a lag's past that nobody measured
    guessed: Floats  # (tick, condition): a missing value's deviation given the others, or 0


@dataclass(frozen=True, eq=False)
class Terms:
    """Each condition, its lagging means and its bends, then daily, weekly and yearly waves."""

    mean: Floats  # (condition,)
    deviation: Floats
    correlation: Floats  # (condition, condition)
    knots: Floats  # (knot, condition), in deviations from the mean
    lags_s: Floats
    periods_s: Floats

    @classmethod
    def of(cls, ticks: Series, grid: Grid) -> "Terms":
        known = ticks.conditions[ticks.has_conditions]
        mean, deviation = (
            known.mean(axis=0),
            np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), 1),
        )
        scaled, span_s = (known - mean) / deviation, np.ptp(ticks.times_s)
        lags_s = grid.tick_s * _LAG_RATIO ** np.arange(12 if len(mean) else 0)
        cycles_s = np.array([cycle for cycle in _CYCLES_S if 2 * cycle <= span_s + grid.cell_s])
        periods_s = np.outer(cycles_s, 1 / np.arange(1, _HARMONICS + 1)).ravel()
        return cls(
            mean,
            deviation,
            scaled.T @ scaled / len(scaled),
            np.quantile(scaled, _KNOT_QUANTILES, axis=0),
            lags_s[lags_s * _LAGS_IN_BASELINE <= span_s],
            periods_s[periods_s > 2 * grid.cell_s],
        )

    @property
    def kinds(self) -> Integers:
        count = len(self.mean)
        sizes = (count, len(self.lags_s) * count, self.knots.size, 2 * len(self.periods_s))
        return np.repeat(list(Kind), sizes)

    def at(self, ticks: Series, grid: Grid, importance: Floats) -> TermValues:
        """`importance` (condition,) is each one's share in the whole effect."""
        scaled, guessed = self._completed(_bridged(ticks, grid))
        # As across a gap, a past that nobody measured is taken to be like the next reading.
        known = pd.DataFrame(np.where(guessed < WELL_GUESSED, scaled, np.nan))
        scaled = known.bfill().ffill().fillna(0).to_numpy()
        lagging, forgotten = self._lagging(scaled, guessed @ importance, ticks, grid)
        phases = 2 * np.pi * ticks.times_s[:, None] / self.periods_s
        parts = [
            scaled,
            lagging - scaled[:, None],
            self._bends(scaled),
            np.sin(phases),
            np.cos(phases),
        ]
        terms = np.hstack([part.reshape(len(ticks), -1) for part in parts])
        return TermValues(terms, forgotten, guessed)

    def when_steady(self, conditions: Floats) -> Floats:
        """(row, term) for conditions that have long held, at no time in particular."""
        scaled, _ = self._completed(conditions)
        terms = np.zeros((len(scaled), len(self.kinds)))
        terms[:, self.kinds == Kind.LINEAR] = scaled
        terms[:, self.kinds == Kind.BEND] = self._bends(scaled).reshape(len(scaled), -1)
        return terms

    def _bends(self, scaled: Floats) -> Floats:
        """(row, knot, condition): how far a condition lies outside each knot."""
        outward = np.sign(np.array(_KNOT_QUANTILES) - 0.5)[:, None]
        return np.asarray(np.maximum(outward * (scaled[:, None] - self.knots), 0))

    def _completed(self, conditions: Floats) -> tuple[Floats, Floats]:
        """Scaled conditions, with a missing one at the value that the others imply."""
        scaled = (conditions - self.mean) / self.deviation
        missing, guessed = np.isnan(scaled), np.zeros(scaled.shape)
        for lost in np.unique(missing[missing.any(axis=1)], axis=0):
            rows, shared = (missing == lost).all(axis=1), self.correlation[~lost][:, lost]
            among = self.correlation[~lost][:, ~lost]
            slopes = np.linalg.solve(among + 1e-6 * np.eye(len(among)), shared)
            scaled[np.ix_(rows, lost)] = scaled[np.ix_(rows, ~lost)] @ slopes
            guessed[np.ix_(rows, lost)] = np.sqrt(np.maximum(1 - (shared * slopes).sum(axis=0), 0))
        return scaled, guessed

    def _lagging(
        self, scaled: Floats, guessed: Floats, ticks: Series, grid: Grid
    ) -> tuple[Floats, Floats]:
        """Exponential means (tick, lag, condition), and their unmeasured shares (tick, lag)."""
        steps_s = np.diff(ticks.times_s, prepend=-np.inf)[:, None]
        kept = np.exp(-steps_s / self.lags_s)
        # A short pause is bridged. Before that, the past is unknown.
        unseen = np.exp(-np.minimum(steps_s, _BRIDGED_TICKS * grid.tick_s) / self.lags_s) - kept
        unseen += (1 - kept - unseen) * guessed[:, None]
        means = np.concatenate([(1 - kept)[..., None] * scaled[:, None], unseen[..., None]], axis=2)
        if len(self.lags_s):
            for tick in range(1, len(means)):
                means[tick] += kept[tick, :, None] * means[tick - 1]
        return means[..., :-1], means[..., -1]


def _bridged(ticks: Series, grid: Grid) -> Floats:
    conditions = ticks.conditions.copy()
    for column in conditions.T:
        is_read = ~np.isnan(column)
        if is_read.any() and not is_read.all():
            read_s, lost_s = ticks.times_s[is_read], ticks.times_s[~is_read]
            apart_s = np.diff(read_s, prepend=-np.inf, append=np.inf)[
                np.searchsorted(read_s, lost_s)
            ]
            is_near = apart_s < (_BRIDGED_TICKS + 0.5) * grid.tick_s
            column[~is_read] = np.where(is_near, np.interp(lost_s, read_s, column[is_read]), np.nan)
    return conditions
