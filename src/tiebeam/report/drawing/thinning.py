"""Fewer points for a long curve, without losing a peak or a dip."""

import numpy as np

from tiebeam.report.drawing.axes import Array

CELLS = 500  # about one for each pixel


def cell_starts(position: Array, cells: int = CELLS) -> Array:
    """The first point in each of equally wide cells, for positions that never fall."""
    if len(position) <= cells:
        return np.arange(len(position))
    edges = np.linspace(position[0], position[-1], cells, endpoint=False)
    return np.unique(np.searchsorted(position, edges))


def extremes(position: Array, values: Array, cells: int = CELLS) -> Array:
    """The points to keep, in order: the lowest and the highest in each cell, and both ends."""
    if len(position) <= 2 * cells:
        return np.arange(len(position))
    starts = cell_starts(position, cells)
    cell = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(values)))
    kept = [starts[:1], np.array([len(values) - 1])]
    for reduce in (np.fmin.reduceat, np.fmax.reduceat):
        extreme = reduce(values, starts)[cell]
        # A cell with no value keeps one NaN, so that the curve breaks there.
        found = np.flatnonzero((values == extreme) | np.isnan(extreme))
        kept.append(found[np.unique(cell[found], return_index=True)[1]])
    return np.unique(np.concatenate(kept))


def envelope(position: Array, low: Array, high: Array) -> tuple[Array, Array, Array]:
    """A band that holds the given one: the middle point of each cell, its least and its most."""
    starts = cell_starts(position)
    middles = (starts + np.append(starts[1:], len(position)) - 1) // 2
    return middles, np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)


def worst_first(concern: Array, most: int) -> Array:
    """Positions of the `most` highest values; NaN comes last."""
    return np.argsort(-np.nan_to_num(concern, nan=-np.inf), kind="stable")[:most]
