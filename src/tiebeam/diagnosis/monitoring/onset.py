"""When a departure began, and whether it came as a step or as a trend."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiebeam.diagnosis.arrays import Floats
from tiebeam.diagnosis.monitoring.search import Alarm, Search

_SHORTEST_TREND = 4  # cells in the window that found it


@dataclass(frozen=True)
class Onset:
    tick: int  # the first that shows it
    before: int  # the cells up to this one are wholly before it
    after: int  # and those from this one on are wholly after it, or at a trend's end so far
    is_trend: bool


def locate(alarm: Alarm, stop: int, search: Search) -> Onset:
    """The step or the ramp that best fits the sum of readings which showed the departure."""
    cells, windows, firsts = search.cells, search.windows, search.firsts
    first = int(firsts[alarm.weights != 0].max())
    start = max(alarm.end - 4 * alarm.width, first)
    earlier = np.nan_to_num(windows.level_before(start + 1, 1, firsts))
    signal = _filled(windows.residuals[start:stop], earlier) @ alarm.weights
    count = alarm.end - start
    step, step_fit = _best_shape(signal, count, is_ramp=False)
    ramp, ramp_fit = _best_shape(signal, count, is_ramp=True)
    if alarm.width >= _SHORTEST_TREND and ramp_fit > step_fit:
        tick = int(cells.first_ticks[windows.cells[start + ramp]])
        return Onset(tick, start + ramp, alarm.end, is_trend=True)

    # The step lies in the cell that first shows it, or late in the one before.
    cell, edges = start + step, cells.edges
    from_tick, own_tick = (int(edges[windows.cells[n]]) for n in (cell - 1, cell))
    ticks = cells.tick_residuals[from_tick : edges[windows.cells[cell] + 1]]
    level = np.nan_to_num(windows.level_before(cell, 1, firsts))
    middle = (signal[:step].mean() + signal[step:].mean()) / 2
    above = (_filled(ticks, level) @ alarm.weights - middle) * np.sign(
        signal[step:].mean() - middle
    )
    tick = from_tick + int(np.cumsum(above[::-1])[::-1].argmax())
    is_within_last = tick < edges[windows.cells[cell - 1] + 1]
    return Onset(tick, cell - int(is_within_last), cell + (tick > own_tick), is_trend=False)


def _filled(residuals: Floats, earlier: Floats) -> Floats:
    """A sensor without a reading stays where it was."""
    return np.asarray(pd.DataFrame(np.vstack([earlier, residuals])).ffill().to_numpy()[1:])


def _best_shape(signal: Floats, count: int, is_ramp: bool) -> tuple[int, float]:
    """The best start from 1 to `count` - 1, and the sum of squares that the shape explains."""
    tails = np.cumsum((signal - signal.mean())[::-1])
    lengths = np.arange(1.0, len(signal) + 1)
    products, sums, squares = tails, lengths, lengths
    if is_ramp:
        products, sums, squares = np.cumsum(tails), np.cumsum(lengths), np.cumsum(lengths**2)
    explained = (products**2 / np.maximum(squares - sums**2 / len(signal), 1e-12))[::-1][1:count]
    return int(explained.argmax()) + 1, float(explained.max())
