"""Combining methods, by output and by line, with weights chosen on held-out errors."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from tiebeam.sensing.methods.base import Fit, Predictor
from tiebeam.sensing.results.scores import rms
from tiebeam.sensing.training.history import History, InputSpectra
from tiebeam.spectral.along_lines import blocks, smooth
from tiebeam.spectral.arrays import Floats, Indices

# How far a member may stray from the first one, which is chosen for its steadiness.
_LEASH_DB = 10.0
_WIDTHS = (np.inf, 32.0, 8.0, 2.0)
# A little of each member's own error counts twice, which favours averaging over picking.
_SPREAD_THE_BETS = 0.02
_LEAST_SHARE = 0.02
_SWEEPS = 8


def _leashed(by_member: list[Floats]) -> Floats:
    stacked = np.stack(by_member, axis=-1)
    return np.clip(stacked, stacked[..., :1] - _LEASH_DB, stacked[..., :1] + _LEASH_DB)


@dataclass(frozen=True, eq=False)
class Blend(Predictor):
    members: tuple[Predictor, ...]
    weights: Floats  # (line, output, member); they sum to 1

    def take_lines(self, lines: slice | Indices) -> Self:
        return type(self)(tuple(m.take_lines(lines) for m in self.members), self.weights[lines])

    def parts(self) -> Iterator[Predictor]:
        yield self
        for member in self.members:
            yield from member.parts()

    def predict_db(self, readings: InputSpectra) -> Floats:
        by_member = _leashed([member.predict_db(readings) for member in self.members])
        blended: Floats = (by_member * self.weights[:, None]).sum(axis=-1)
        return blended


def best_weights(moments: Floats) -> Floats:
    """The non-negative `w` of sum 1 that minimises `w @ moments @ w`, for a stack of moments."""
    count = moments.shape[-1]
    matrix = np.moveaxis(moments * (1 + _SPREAD_THE_BETS * np.eye(count)), (-2, -1), (0, 1)).copy()
    weights = np.full(matrix.shape[1:], 1 / count)
    for _ in range(_SWEEPS):
        for giver, taker in combinations(range(count), 2):
            slope = ((matrix[giver] - matrix[taker]) * weights).sum(axis=0)
            curvature = matrix[giver, giver] + matrix[taker, taker] - 2 * matrix[giver, taker]
            moved = np.clip(slope / (curvature + 1e-12), -weights[taker], weights[giver])
            weights[giver] -= moved
            weights[taker] += moved
    return np.moveaxis(weights, 0, -1).astype(np.float32)


def _pooled_weights(moments: Floats, width: float) -> Floats:
    """Weights for each line, from moments (line, ...) pooled over `width` lines."""
    if width == np.inf:
        return best_weights(moments.mean(axis=0, keepdims=True)).repeat(len(moments), axis=0)
    # Weights change slowly along the lines, so solve for every few lines only.
    stride = max(1, int(width / 2))
    weights = best_weights(smooth(moments, width)[::stride])
    nearest = np.minimum(np.round(np.arange(len(moments)) / stride), len(weights) - 1)
    by_line: Floats = weights[nearest.astype(int)]
    return by_line


def blend(history: History, fits: Mapping[str, Fit], keep: Collection[str] = ()) -> Fit:
    """Blend the fits. Besides the first and those in `keep`, only those that earn a share stay."""
    names = list(fits)

    def members_db(lines: slice) -> Floats:
        return _leashed([fits[name].held_out_db[lines] for name in names])

    # Scoring holds four copies of a block, at the moment when the fit's memory is highest.
    runs = list(blocks(history.line_count, 4 * history.output_db[0].size * len(names)))
    shape = len(history.splits) - 1, len(history.outputs), len(names), len(names)
    moments = np.empty((history.line_count, *shape))  # (line, fold, output, member, member)
    for lines in runs:
        errors = history.errors_db(np.moveaxis(members_db(lines), -1, 0), lines).transpose(
            1, 3, 0, 2
        )
        held_out = [errors[..., ~records] for records in history.splits[1:]]
        moments[lines] = np.stack([part @ part.mT for part in held_out], axis=1)

    def validate(moments: Floats, width: float) -> tuple[float, float, Floats]:
        # A fold is scored with weights from the other folds, or its error would flatter them.
        total = moments.sum(axis=1)
        weights = np.stack([_pooled_weights(total - m, width) for m in moments.swapaxes(0, 1)], 1)
        return float((weights[..., None, :] @ moments @ weights[..., None]).sum()), width, weights

    _, width, fold_weights = min((validate(moments, w) for w in _WIDTHS), key=lambda v: v[0])
    shares = _pooled_weights(moments.sum(axis=1), width).mean(axis=0).max(axis=0)
    kept = [
        n for n, name in enumerate(names) if n == 0 or name in keep or shares[n] >= _LEAST_SHARE
    ]
    if len(kept) < len(shares):
        names, moments = [names[n] for n in kept], moments[..., np.c_[kept], kept]
        _, _, fold_weights = validate(moments, width)
    weights = _pooled_weights(moments.sum(axis=1), width)

    held_out_db = np.empty_like(history.output_db)
    for lines in runs:
        held_out_db[lines] = (members_db(lines) * fold_weights[lines][:, history.fold]).sum(axis=-1)
    mix = ", ".join(f"{n} {s:.0%}" for n, s in zip(names, weights.mean(axis=(0, 1)), strict=True))
    span = "the same at all lines" if width == np.inf else f"varying over ±{width:g} lines"
    alone = (f"{n} {rms(history.rms_error_db(fit.held_out_db)):.2f}" for n, fit in fits.items())
    choices = {"blend": f"{mix}; {span}", "held-out dB, each alone": ", ".join(alone)}
    for name in names:
        choices |= fits[name].choices
    return Fit(
        Blend(tuple(fits[name].predictor for name in names), weights),
        held_out_db,
        choices,
        sum(fit.steps for fit in fits.values()),
        next((fit.effort for fit in fits.values() if fit.effort), None),
    )
