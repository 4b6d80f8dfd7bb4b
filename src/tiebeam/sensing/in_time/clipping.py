"""Whether a sensor ran into the end of its range."""

import numpy as np

from tiebeam.spectral.arrays import Flags, Floats

_LEVELS = 5
# A rounded crest that is quantised dwells at most 1 / (√2 - 1) times as long on its top level.
_PILED_UP = 3


class Extremes:
    """Watches blocks go by, and counts the samples on each channel's outermost few levels."""

    def __init__(self, channels: int) -> None:
        self._levels: list[dict[float, int]] = [{} for _ in range(2 * channels)]

    def add(self, block: Floats) -> None:
        # Single precision, so that rounding doesn't split the crests of a steady sine.
        columns = block[:, : len(self._levels) // 2].T.astype(np.float32)
        for n, samples in enumerate([*columns, *-columns]):
            counts = self._levels[n]
            outer = samples[samples >= min(counts)] if len(counts) == _LEVELS else samples
            found = (part[-_LEVELS:].tolist() for part in np.unique(outer, return_counts=True))
            for level, count in zip(*found, strict=True):
                counts[level] = counts.get(level, 0) + count
            self._levels[n] = dict(sorted(counts.items())[-_LEVELS:])

    def clipped(self) -> Flags:
        """(channel,): whether samples pile up at either end."""
        spans = np.reshape([max(levels) for levels in self._levels], (2, -1)).sum(axis=0)
        piled = [*map(_piles_up, self._levels, np.tile(spans, 2))]
        return np.asarray(np.reshape(piled, (2, -1)).any(axis=0))


def _piles_up(counts: dict[float, int], span: float) -> bool:
    if len(counts) < _LEVELS:
        return False
    *inner, outermost = counts
    # A signal may well rest at zero, or jump between a few levels.
    runs_into_it = outermost != 0 and outermost - inner[-1] < span / 4
    return runs_into_it and counts[outermost] > _PILED_UP * max(counts[level] for level in inner)
