"""What familiar readings look like: it fills in for dead sensors and measures novelty."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tiebeam.diagnosis.arrays import (
    Floats,
    Integers,
    Mask,
    at_most,
    class_means,
    cluster,
    distinct_rows,
    principal_axes,
    rows_by_kind,
    softmax,
)
from tiebeam.diagnosis.faults.lone_sensors import falls_without

_MOST_ROWS, _MOST_CENTRES, _ROWS_A_CENTRE, _MOST_FACTORS = 1500, 40, 12, 16
# In units of the source's deviation. It keeps a noiseless table from making all else novel.
_LEAST_SPREAD = 0.02
# Squared distances up to this multiple of the 99th percentile of held-out rows are familiar.
_MARGIN = 2.0
NO_WEIGHT = 1e-6  # of a table that is familiar, but should fill no gap


class Judged(NamedTuple):
    """Arrays are (row,), but for the first. Distances are on the working sensors alone."""

    filled: Floats  # (row, sensor): with each NaN replaced by its expected value
    novelty: Floats  # the squared distance to the nearest centre over the limit
    surprise: Floats  # the squared distance, with more for a rare centre
    culprit: Integers  # the sensor without which the novelty falls most
    fall: Floats


@dataclass(frozen=True, eq=False)
class FamiliarRows:
    """A mixture of Gaussians that share the covariance diag(spread) (I + F F') diag(spread)."""

    centres: Floats  # (centre, feature)
    log_weights: Floats  # (centre,)
    spread: Floats  # (feature,)
    factors: Floats  # F: (feature, factor)
    limit: float = 1.0  # the largest familiar squared distance, per feature

    @classmethod
    def fit(
        cls, tables: Sequence[tuple[Floats, float]], rng: np.random.Generator
    ) -> "FamiliarRows":
        """Describe complete tables, each with the weight that it gets when gaps are filled."""
        centres, weights, residuals, held_out = [], [], [], []
        for table, weight in tables:
            rows = table[rng.permutation(at_most(_MOST_ROWS, len(table), rng))]
            held, rows = np.split(rows, [len(rows) // 5])
            nearest = cluster(rows, min(_MOST_CENTRES, len(rows) // _ROWS_A_CENTRE), rng)
            centres.append(class_means(rows, nearest))
            weights.append(weight * np.bincount(nearest) / len(rows))
            residuals.append(rows - centres[-1][nearest])
            held_out.append(held if len(held) else rows)
        scatter = np.vstack(residuals)
        spread, factors = low_rank_covariance(scatter[at_most(_MOST_ROWS, len(scatter), rng)])
        model = cls(np.vstack(centres), np.log(np.concatenate(weights)), spread, factors)
        distances = model.judge(np.vstack(held_out)).novelty
        return replace(model, limit=_MARGIN * max(1.0, float(np.quantile(distances, 0.99))))

    def judge(self, rows: Floats, blame: bool = False) -> Judged:
        """Each row needs a working sensor. With `blame`, unfamiliar rows get a culprit."""
        gaps, (novelty, surprise, fall) = np.isnan(rows), np.zeros((3, len(rows)))
        found = Judged(rows.copy(), novelty, surprise, np.zeros(len(rows), np.intp), fall)
        kinds = distinct_rows(np.packbits(gaps, axis=1))[1]
        for alike in rows_by_kind(kinds):
            self._judge_alike(found, alike, ~gaps[alike[0]], blame)
        return found

    def _judge_alike(self, found: Judged, rows: Integers, works: Mask, blame: bool) -> None:
        seen, centres = (
            found.filled[rows][:, works] / self.spread[works],
            self.centres / self.spread,
        )
        factors, bar = self.factors[works], works.sum() * self.limit
        inner, explained = woodbury(factors)
        distances = _distances(seen, centres[:, works], explained)
        found.novelty[rows] = distances.min(axis=1) / bar
        found.surprise[rows] = (distances - 2 * self.log_weights).min(axis=1)
        if blame:
            odd = found.novelty[rows] > 1
            departures = seen[odd] - centres[distances[odd].argmin(axis=1)][:, works]
            pulls = departures - departures @ explained @ explained.T
            falls = falls_without(pulls, 1 - (explained**2).sum(axis=1))
            found.culprit[rows[odd]] = np.flatnonzero(works)[falls.argmax(axis=1)]
            found.fall[rows[odd]] = falls.max(axis=1) / bar
        if not works.all():
            expected = softmax(self.log_weights - distances / 2) @ centres
            scores = (seen - expected[:, works]) @ factors @ inner
            guess = expected[:, ~works] + scores @ self.factors[~works].T
            found.filled[np.ix_(rows, ~works)] = guess * self.spread[~works]


def woodbury(factors: Floats) -> tuple[Floats, Floats]:
    """The inverse of I + F'F, and E such that I - E E' is the inverse of I + F F'.

    That keeps the work linear in the number of features.
    """
    inner = np.linalg.inv(np.eye(factors.shape[1]) + factors.T @ factors)
    return np.asarray(inner), factors @ np.linalg.cholesky(inner)


def _distances(rows: Floats, centres: Floats, explained: Floats) -> Floats:
    """(row, centre): squared, less what the factors explain. The rows lie along the memory."""
    on_rows, on_centres = (own - own @ explained @ explained.T for own in (rows, centres))
    distances = (-2 * on_centres) @ rows.T
    distances += np.einsum("ij,ij->i", rows, on_rows)
    distances += np.einsum("ij,ij->i", centres, on_centres)[:, None]
    return np.asarray(distances.T)


def fill_gaps(rows: Floats, rng: np.random.Generator) -> Floats:
    """Replace NaN from the table's own rows. A column without any value becomes zero."""
    gaps = np.isnan(rows)
    if not gaps.any():
        return rows
    means = np.nansum(rows, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    filled = np.where(gaps, means, rows)
    for _ in range(3):
        filled = FamiliarRows.fit([(filled, 1.0)], rng).judge(rows).filled
    return filled


def low_rank_covariance(residuals: Floats) -> tuple[Floats, Floats]:
    """Probabilistic PCA (Tipping and Bishop 1999) of the residuals' correlations."""
    count, width = residuals.shape
    spread = np.hypot(np.sqrt((residuals**2).mean(axis=0)), _LEAST_SPREAD)
    values, axes = principal_axes(residuals / spread)
    rank = min(_MOST_FACTORS, width - 1, len(values), count // 4)
    variances = values[:rank] ** 2 / count
    rest = max((width - variances.sum()) / (width - rank), 0.01)
    return spread * np.sqrt(rest), axes[:, :rank] * np.sqrt(np.maximum(variances / rest - 1, 0))
