"""The stretch of frequency that each line stands for."""

import numpy as np

from tiebeam.spectral.arrays import Floats

_GAP_RATIO = 2.5


def cell_edges_hz(frequency_hz: Floats) -> tuple[Floats, Floats]:
    """Each line's lower and upper edge. Cells meet halfway, but don't reach across a gap.

    A gap is a step much longer than the steps on both sides of it. A lone line stands for 1 Hz.
    """
    steps = np.diff(frequency_hz) if len(frequency_hz) > 1 else np.ones(1)
    beside = np.pad(steps, 1, mode="reflect")
    longer_neighbour = np.maximum(beside[:-2], beside[2:])
    is_gap = steps > _GAP_RATIO * longer_neighbour
    halves = np.pad(np.where(is_gap, longer_neighbour, steps), 1, mode="edge") / 2
    count = len(frequency_hz)
    return frequency_hz - halves[:count], frequency_hz + halves[1 : count + 1]


def line_widths_hz(frequency_hz: Floats) -> Floats:
    lower, upper = cell_edges_hz(frequency_hz)
    return upper - lower
