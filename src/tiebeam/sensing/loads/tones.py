"""Lines that stand out from their neighbours in one record, as those of a tone do."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tiebeam.spectral.arrays import Floats

_NEIGHBOURS = 8  # on either side of a line: a tone covers too few to move their median
SCATTER = 1.5  # times that median: what a line of a steady random load seldom exceeds


def nearby_median(values: Floats) -> Floats:
    """Of (line, column), along the lines."""
    padded = np.pad(values, ((_NEIGHBOURS, _NEIGHBOURS), (0, 0)), "reflect")
    return np.median(sliding_window_view(padded, 2 * _NEIGHBOURS + 1, axis=0), axis=-1)


def rise_beyond(missed: Floats, inputs: Floats) -> Floats:
    """(line,): how much further the power `missed` rises than that of any input (line, input).

    A tone from a known load raises the misses too, but only in proportion.
    """
    powers = np.maximum(np.column_stack([missed, inputs]), 1e-30)
    rises = powers / nearby_median(powers)
    ratio: Floats = rises[:, 0] / rises[:, 1:].max(axis=1, initial=1)
    return ratio
