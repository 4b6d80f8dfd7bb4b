"""Learning the variation from healthy cells, and its limits from a stated rate of false alarms."""

from dataclasses import replace

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers
from tiebeam.diagnosis.baseline.covariance import WINDOWS_OF_PRIOR, Split
from tiebeam.diagnosis.baseline.effects import Effects
from tiebeam.diagnosis.baseline.series import YEAR_S
from tiebeam.diagnosis.baseline.tails import Tail
from tiebeam.diagnosis.baseline.unrest import Unrest
from tiebeam.diagnosis.baseline.variation import Scale, Variation, stride_of
from tiebeam.diagnosis.baseline.windows import Shifts, Windows

DATED_RISK = 1e-4  # of a false alarm in one test at a known time
_FEWEST_WINDOWS, _WIDEST = 2.5, 1024
_WINDOWS_FOR_A_TAIL = 20  # from which the tail's own estimate counts for half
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
    split = Split.of(_plain(samples[0], cell_s), least)
    scales: list[Scale] = []
    deviations: list[Floats] = []
    for shifts in samples:
        sizes, shorter = _plain(shifts, cell_s), deviations[-1] if deviations else None
        deviations.append(split.deviations(sizes, shifts.width, shorter))
        scales.append(
            _scale(shifts.width, *split.joined(sizes, shifts.width, deviations[-1]), effects)
        )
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
    for scale, shifts, own_ends, parts in zip(scales, samples, ends, deviations, strict=False):
        before = own_ends - 2 * scale.width
        distances, counts = _held_out(variation, shifts, unrest.own[before], split, parts)
        tail = Tail.fit(distances / unrest.shared[before], counts)
        # Twice the window evens out half of the difference between calm and rough days, or less.
        separate = len(windows) / scale.width - 1
        trust = separate / (separate + _WINDOWS_FOR_A_TAIL) if scale.width > 1 else 1
        roughness = roughness / 2 + trust * max(tail.spread**2 - roughness / 2, 0)
        same_mean = tail.median * np.exp(max(tail.spread**2 - roughness, 0) / 2)
        # From n windows, a variance is too small by 1 / n, and its logarithm has a variance 2 / n.
        known_from = separate + WINDOWS_OF_PRIOR * (scale.width > 1)
        tail = Tail(
            max(same_mean, min(1.0, scales[0].typical)) * known_from / (known_from - 1),
            float(np.sqrt(roughness + 2 / known_from / _independent(scale, shifts))),
        )
        limits, dated = (tail.limits(own, sensors) for own in (risk, max(risk, DATED_RISK)))
        limited.append(replace(scale, limits=limits, dated_limits=dated))
    return Variation(cell_s, tuple(limited))


def _plain(shifts: Shifts, cell_s: float) -> Floats:
    """The sizes of the shifts that cross no gap, for each sensor that has enough of those."""
    is_plain = ~np.isnan(shifts.size) & (shifts.apart_s < 2 * shifts.width * cell_s)
    return np.where(is_plain | (is_plain.sum(axis=0) < _FEWEST_WINDOWS), shifts.size, np.nan)


def _scale(width: int, deviation: Floats, correlation: Floats, effects: Effects) -> Scale:
    uncertainty = np.einsum("skl,s->kl", effects.uncertainty, deviation**-2) / len(deviation)
    return Scale(width, deviation, correlation, uncertainty, 1.0, np.empty(0), np.empty(0))


def _independent(scale: Scale, shifts: Shifts) -> float:
    """How many sensors that shift independently are worth as much as these. Their errors cancel."""
    scores = np.nan_to_num(shifts.size) / scale.deviation
    moments = scores.T @ scores
    return max(1.0, float(np.trace(moments) ** 2 / max((moments**2).sum(), 1e-300)))


def _held_out(
    variation: Variation, shifts: Shifts, unrest: Floats, split: Split, parts: Floats
) -> tuple[Floats, Integers]:
    """Each shift's distance as if the baseline had not seen it, and its count of sensors."""
    scale, rows = variation.of(shifts.width), np.arange(len(shifts.size))
    distances, counts = np.empty(len(rows)), np.empty(len(rows), np.intp)
    for fold in np.array_split(rows, min(_FOLDS, len(rows))):
        deviation, correlation = split.joined(
            np.delete(shifts.size, fold, axis=0), shifts.width, parts
        )
        own = replace(scale, deviation=deviation, correlation=correlation)
        scales = tuple(own if other is scale else other for other in variation.scales)
        found = replace(variation, scales=scales).distances(shifts.take(fold), unrest[fold])
        distances[fold], counts[fold] = found.whole, found.count
    # The effects were fitted to these shifts, and took up this share of them.
    taken = min(float(scale.leverage(shifts).mean()), 0.5)
    return distances * (1 + taken) / (1 - taken), counts
