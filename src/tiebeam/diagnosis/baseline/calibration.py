"""Learning the variation from healthy cells, and its limits from a stated rate of false alarms."""

from dataclasses import replace

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers
from tiebeam.diagnosis.baseline.effects import Effects
from tiebeam.diagnosis.baseline.series import YEAR_S
from tiebeam.diagnosis.baseline.tails import Tail
from tiebeam.diagnosis.baseline.unrest import Unrest
from tiebeam.diagnosis.baseline.variation import Scale, Variation, stride_of
from tiebeam.diagnosis.baseline.windows import Shifts, Windows

DATED_RISK = 1e-4  # of a false alarm in one test at a known time
_FEWEST_WINDOWS, _WIDEST = 2.5, 1024
# Twice the window has from half the variance (noise) to four times (drift). Expecting twice, as
# of a random walk, is as sure as an estimate from this many windows.
_WINDOWS_OF_PRIOR = 6
_WINDOWS_FOR_A_TAIL = 20  # from which the tail's own estimate counts for half
_TAIL = 4.0  # degrees of freedom of the estimates, so that a few wild shifts count for little
_FOLDS = 4


def calibrate(
    windows: Windows, effects: Effects, cell_s: float, least: Floats, false_alarms_a_year: float
) -> Variation:
    """`least` (sensor,) is the smallest deviation that the logger's resolution allows."""
    widths = [2**n for n in range(_WIDEST.bit_length()) if 2**n * _FEWEST_WINDOWS <= len(windows)]
    firsts = np.zeros(len(least), np.intp)
    ends = [np.arange(2 * width, len(windows) + 1, stride_of(width)) for width in widths]
    samples = [windows.shifts(width, own, firsts) for width, own in zip(widths, ends, strict=True)]
    samples = [shifts for shifts in samples if not np.isnan(shifts.size).all()]
    scales: list[Scale] = []
    for shifts in samples:
        scales.append(_scale(shifts, effects, least, cell_s, scales[-1] if scales else None))
    found = (Variation(cell_s, tuple(scales)).distances(shifts) for shifts in samples)
    scales = [
        replace(scale, typical=max(float(np.median(own.whole[own.count > 0])), 1e-3))
        for scale, own in zip(scales, found, strict=True)
    ]
    variation = Variation(cell_s, tuple(scales))
    unrest, sensors = Unrest.of(variation, windows), np.maximum(np.arange(len(least) + 1), 1)
    tests_a_year = sum(YEAR_S / (cell_s * stride_of(scale.width)) for scale in scales)
    risk = min(false_alarms_a_year / tests_a_year, 0.01)
    limited, roughness = [], 0.0
    for scale, shifts, own_ends in zip(scales, samples, ends, strict=False):
        before = own_ends - 2 * scale.width
        distances, counts = _held_out(variation, shifts, unrest.own[before])
        tail = Tail.fit(distances / unrest.shared[before], counts)
        # Twice the window evens out half of the difference between calm and rough days, or less.
        separate = len(windows) / scale.width - 1
        trust = separate / (separate + _WINDOWS_FOR_A_TAIL) if scale.width > 1 else 1
        roughness = roughness / 2 + trust * max(tail.spread**2 - roughness / 2, 0)
        same_mean = tail.median * np.exp(max(tail.spread**2 - roughness, 0) / 2)
        # From n windows, a variance is too small by 1 / n, and its logarithm has a variance 2 / n.
        known_from = separate + _WINDOWS_OF_PRIOR * (scale.width > 1)
        tail = Tail(
            max(same_mean, min(1.0, scales[0].typical)) * known_from / (known_from - 1),
            float(np.sqrt(roughness + 2 / known_from / _independent(scale, shifts))),
        )
        limits, dated = (tail.limits(own, sensors) for own in (risk, max(risk, DATED_RISK)))
        limited.append(replace(scale, limits=limits, dated_limits=dated))
    return Variation(cell_s, tuple(limited))


def _scale(
    shifts: Shifts, effects: Effects, least: Floats, cell_s: float, shorter: Scale | None
) -> Scale:
    is_plain = ~np.isnan(shifts.size) & (shifts.apart_s < 2 * shifts.width * cell_s)
    sizes = np.where(is_plain | (is_plain.sum(axis=0) < _FEWEST_WINDOWS), shifts.size, np.nan)
    counts, squares = (~np.isnan(sizes)).sum(axis=0), np.nan_to_num(sizes) ** 2
    variance = squares.sum(axis=0) / np.maximum(counts, 1)
    for _ in range(20):  # a Student distribution's scale
        weights = (_TAIL + 1) / (_TAIL + squares / np.maximum(variance, least**2))
        variance = (weights * squares).sum(axis=0) / np.maximum(counts, 1)
    if shorter is not None:
        separate = counts * stride_of(shifts.width) / shifts.width
        prior = _WINDOWS_OF_PRIOR * 2 * shorter.deviation**2
        variance = (separate * variance + prior) / (separate + _WINDOWS_OF_PRIOR)
    variance = np.maximum(variance, least**2)
    uncertainty = np.einsum("skl,s->kl", effects.uncertainty, 1 / variance) / len(variance)
    deviation, unset = np.sqrt(variance), np.empty(0)
    correlation = _correlation(sizes / deviation, shifts.width)
    return Scale(shifts.width, deviation, correlation, uncertainty, 1.0, unset, unset)


def _correlation(scores: Floats, width: int) -> Floats:
    """Drawn toward none, the more so the fewer the separate windows for each sensor."""
    count, scores = scores.shape[1], np.nan_to_num(scores)
    scores = scores / np.sqrt(_TAIL + (scores**2).mean(axis=1, keepdims=True))
    moments = scores.T @ scores + 1e-12 * np.eye(count)
    sizes = np.sqrt(np.diag(moments))
    shrinkage = count / (count + len(scores) * stride_of(width) / width)
    correlation = moments / np.outer(sizes, sizes)
    return np.asarray((1 - shrinkage) * correlation + shrinkage * np.eye(count))


def _independent(scale: Scale, shifts: Shifts) -> float:
    """How many sensors that shift independently are worth as much as these. Their errors cancel."""
    scores = np.nan_to_num(shifts.size) / scale.deviation
    moments = scores.T @ scores
    return max(1.0, float(np.trace(moments) ** 2 / max((moments**2).sum(), 1e-300)))


def _held_out(variation: Variation, shifts: Shifts, unrest: Floats) -> tuple[Floats, Integers]:
    """Each shift's distance as if the baseline had not seen it, and its count of sensors."""
    scale, rows = variation.of(shifts.width), np.arange(len(shifts.size))
    distances, counts = np.empty(len(rows)), np.empty(len(rows), np.intp)
    for fold in np.array_split(rows, min(_FOLDS, len(rows))):
        others = np.delete(shifts.size, fold, axis=0) / scale.deviation
        own = replace(scale, correlation=_correlation(others, shifts.width))
        scales = tuple(own if other is scale else other for other in variation.scales)
        found = replace(variation, scales=scales).distances(shifts.take(fold), unrest[fold])
        distances[fold], counts[fold] = found.whole, found.count
    # The effects were fitted to these shifts, and took up this share of them.
    taken = min(float(scale.leverage(shifts).mean()), 0.5)
    return distances * (1 + taken) / (1 - taken), counts
