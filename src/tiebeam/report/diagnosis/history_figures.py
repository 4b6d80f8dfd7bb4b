"""A structure against its baseline: each sensor, and the change statistic with the events."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from tiebeam.data.channel import find_channels
from tiebeam.diagnosis.results.diagnosis import Diagnosis
from tiebeam.diagnosis.results.history import History
from tiebeam.errors import DataError, SettingsError, list_names
from tiebeam.report.diagnosis.timeline import Clock
from tiebeam.report.drawing.axes import Array, label, legend, log_ticks, prepared, quantity
from tiebeam.report.drawing.colours import BLUE, GREEN, GREY, GRID, INK, ORANGE, SKY, VERMILION
from tiebeam.report.drawing.thinning import extremes

_MARKS = {
    "change": ("v", VERMILION),
    "trend": (">", ORANGE),
    "sensor": ("o", GREEN),
    "gap": ("s", GREY),
}
_MOST_MARKS, _POINTS = 200, 250
_PAUSE = 1 / 100  # of the axis: a longer one breaks the curve


def history_of(diagnosis: Diagnosis, group: object = None) -> History:
    if not diagnosis.histories:
        raise DataError("No structure here has a baseline. Fit on healthy rows that have times.")
    by_group = {str(history.group): history for history in diagnosis.histories}
    if group is not None and str(group) not in by_group:
        raise SettingsError(f"There is no group '{group}'. Choose from {list_names(by_group)}.")
    return diagnosis.histories[0] if group is None else by_group[str(group)]


def plot_statistic(diagnosis: Diagnosis, group: object = None, *, ax: Axes | None = None) -> Axes:
    """The change statistic over its limit, at the worst of all window lengths, and the events."""
    history = history_of(diagnosis, group)
    ax = prepared(ax, ylabel="Statistic over its limit", grid="y")
    clock, entries = _time_axis(ax, history)
    ratios = np.where(history.statistic > 0, history.statistic, np.nan).clip(1e-3, 1e6)
    curve = ax.plot(*_thinned(clock.position, ratios), color=BLUE, lw=0.7)[0]
    limit = ax.axhline(1, color=VERMILION, lw=1, ls="--")
    low = min(0.1, np.nanquantile(np.append(ratios, 1), 0.02))
    high = 3 * np.nanmax(np.append(ratios, 1))
    ax.set_yscale("log")
    ax.set_ylim(low, high)
    log_ticks(ax.yaxis, low, high)
    entries += [(curve, "Statistic"), (limit, "Limit")]
    for kind, (marker, colour) in _MARKS.items():
        if times := [event.time for event in history.events if event.kind == kind][-_MOST_MARKS:]:
            x, across = Clock.of_times(times).position, ax.get_xaxis_transform()
            marks = ax.plot(x, [0.96] * len(x), marker, color=colour, ms=6, transform=across)
            entries.append((marks[0], kind.capitalize()))
    legend(ax, entries, "" if group is None else label(group, 48))
    return ax


def plot_sensor(
    diagnosis: Diagnosis, sensor: int | str = 0, group: object = None, *, ax: Axes | None = None
) -> Axes:
    """A sensor with the conditions removed, beside what an unchanged structure would give."""
    history = history_of(diagnosis, group)
    if isinstance(sensor, str):
        (sensor,) = find_channels(history.sensors, [sensor], "The model", "Choose among those.")
    channel = history.sensors[sensor]
    ax = prepared(ax, ylabel=quantity("Level", channel.unit), grid="y")
    clock, entries = _time_axis(ax, history)
    for values, colour, width, name in (
        (history.levels[:, sensor], SKY, 0.7, "Measured"),
        (history.expected[:, sensor], INK, 0.9, "Expected"),
    ):
        entries.append(
            (ax.plot(*_thinned(clock.position, values), color=colour, lw=width)[0], name)
        )
    legend(ax, entries)
    return ax


def sensors_by_concern(history: History) -> Array:
    """Those that changed most first, then those that an event names."""
    named = {name for event in history.events if event.kind == "sensor" for name in event.sensors}
    changes = abs(history.changes).max(axis=0) / history.jitter
    return np.lexsort(([s.name not in named for s in history.sensors], -changes))


def _time_axis(ax: Axes, history: History) -> tuple[Clock, list[tuple[Artist, object]]]:
    clock = Clock.of_times(history.axis.times(history.times_s))
    span = Clock.of_times(history.axis.times(np.array(history.baseline_s))).position
    shade = ax.axvspan(span[0], span[1], color=GRID, lw=0, zorder=0)
    ax.set_xlim(min(span[0], clock.position[0]), max(span[1], clock.position[-1]))
    clock.label_axis(ax)
    return clock, [(shade, "Baseline")]


def _thinned(position: Array, values: Array) -> tuple[Array, Array]:
    longest = max(_PAUSE * np.ptp(position), 3 * np.median(np.diff(position, prepend=position[0])))
    pauses = np.flatnonzero(np.diff(position) > longest) + 1
    kept = extremes(position, values, _POINTS)
    breaks = np.searchsorted(kept, pauses)
    return np.insert(position[kept], breaks, position[pauses]), np.insert(
        values[kept], breaks, np.nan
    )
