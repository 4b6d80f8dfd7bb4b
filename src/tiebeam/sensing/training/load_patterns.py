"""Runs with the same pattern of loads, such as one shaker axis at several levels.

Held out alone, such a run has a twin among the rest, and says nothing of other loads.
"""

import numpy as np

from tiebeam.spectral.along_lines import smooth
from tiebeam.spectral.arrays import Floats, Indices

_MOST_LINES = 256
_SCATTER_LINES = 2.0
_APART = 5.0  # twins are this many times nearer to each other than to anything else
_OTHER_PATTERN_DB = 4.0  # how far off another pattern would be, where the history has none


def sketch(db: Floats) -> Floats:
    """(line, record, channel) at a sample of the lines, with less of their scatter."""
    lines = range(0, len(db), -(-len(db) // _MOST_LINES))
    return np.concatenate([smooth(db, _SCATTER_LINES, slice(n, n + 1)) for n in lines], dtype=float)


def outlines(sketch_db: Floats) -> Floats:
    """(record, value): the ratios between the channels, which are free of the level."""
    ratios = (sketch_db - sketch_db.mean(axis=-1, keepdims=True)).swapaxes(0, 1)
    return np.asarray(ratios.reshape(len(ratios), -1))


def gaps_db(rows: Floats, others: Floats) -> Floats:
    """(row, other): the RMS differences of outlines."""
    squares = (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * rows @ others.T
    gaps: Floats = np.sqrt(np.maximum(squares, 0) / rows.shape[1])
    return gaps


def find_patterns(sketch_db: Floats, group: Indices) -> Indices:
    """Each record's pattern, numbered in the order of the groups. No group is split."""
    from scipy.cluster.hierarchy import linkage, to_tree

    shapes, pattern = outlines(sketch_db), np.arange(group.max() + 1)
    # One channel has no ratios, so nothing shows that its runs are alike.
    if len(pattern) == 1 or sketch_db.shape[-1] == 1:
        return group
    means = np.stack([shapes[group == n].mean(axis=0) for n in pattern])
    gaps = gaps_db(means, means)
    clusters = [to_tree(linkage(gaps[np.triu_indices(len(gaps), 1)], "complete"))]
    while clusters:
        members = (cluster := clusters.pop()).pre_order()
        outside = np.delete(gaps[members], members, axis=1)
        if _APART * cluster.dist <= (outside.min() if outside.size else _OTHER_PATTERN_DB):
            pattern[members] = min(members)
        else:
            clusters += filter(None, (cluster.left, cluster.right))
    numbered: Indices = np.unique(pattern, return_inverse=True)[1][group]
    return numbered
