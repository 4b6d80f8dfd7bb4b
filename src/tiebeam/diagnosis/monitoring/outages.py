"""Stretches of time in which a structure, or some of its sensors, gave nothing to go by."""

from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Mask
from tiebeam.diagnosis.baseline.model import Baseline
from tiebeam.diagnosis.baseline.series import DAY_S


@dataclass(frozen=True)
class Outage:
    start_s: float  # when the first missing reading was due
    end_s: float  # the next reading's time; infinite while it lasts
    columns: tuple[int, ...] = ()  # none for the whole structure


def longest_silence_s(baseline: Baseline) -> float:
    """A day, or what a short baseline or seldom readings make of it."""
    usual_s = np.quantile(np.diff(baseline.healthy.times_s), 0.95)
    day_s = min(DAY_S, (baseline.end_s - baseline.start_s) / 5)
    return float(max(day_s, 3 * baseline.grid.cell_s, 1.5 * usual_s))


def find_outages(
    times_s: Floats, is_read: Mask, is_usable: Mask, now_s: float, baseline: Baseline
) -> list[Outage]:
    """From ticks (tick, column). A sensor's own outage counts only while others are read."""
    silence_s, step_s = longest_silence_s(baseline), baseline.grid.tick_s
    edges_s = np.r_[times_s[0] - step_s, times_s[is_usable], now_s]
    ends_s = np.append(edges_s[:-1], np.inf)
    pauses_s = np.diff(edges_s)
    outages = [
        Outage(edges_s[n] + step_s, ends_s[n + 1]) for n in np.flatnonzero(pauses_s > silence_s)
    ]
    working_s = np.append(0, np.cumsum(np.where(pauses_s > silence_s, step_s, pauses_s)))
    columns_by_span: dict[tuple[float, float], list[int]] = {}
    for column, read in enumerate(is_read[is_usable].T):
        own = np.flatnonzero(np.r_[True, read, True])
        for n in np.flatnonzero(np.diff(working_s[own]) > silence_s + step_s):
            columns_by_span.setdefault((edges_s[own[n] + 1], ends_s[own[n + 1]]), []).append(column)
    return outages + [Outage(*span, tuple(columns)) for span, columns in columns_by_span.items()]
