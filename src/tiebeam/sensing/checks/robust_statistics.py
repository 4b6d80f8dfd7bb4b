"""Statistics that a few wrong records can't move."""

import numpy as np

from tiebeam.spectral.arrays import Floats

_DEVIATION_OVER_MEDIAN_GAP = 1.4826  # of a Gaussian


def centre_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """The median over the first axis, and the deviation that the median gap from it implies."""
    centre = np.median(values, axis=0)
    return centre, _DEVIATION_OVER_MEDIAN_GAP * np.median(abs(values - centre), axis=0)
