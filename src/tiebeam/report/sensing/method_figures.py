"""Sensing methods side by side, their training, and the choice of sensors."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from tiebeam.errors import DataError
from tiebeam.report.drawing.axes import legend, log_ticks, name_columns, name_rows, prepared
from tiebeam.report.drawing.colours import BLUE, GREY, INK, LINES, ORANGE, VERMILION
from tiebeam.report.sensing.frequency_axis import FrequencyAxis, log_axis_suits
from tiebeam.sensing.results.scores import CLOSE_DB, error_db, rms

if TYPE_CHECKING:
    from tiebeam.sensing.compare import SensingComparison
    from tiebeam.sensing.methods.base import Effort
    from tiebeam.sensing.placement.place import Placement

MOST_SENSORS_DRAWN = 24
_CELLS = 30
_COLOUR_BY_CHAIN = {"transfer": BLUE, "independent": ORANGE}


def ranked_methods(comparison: "SensingComparison") -> list[str]:
    return sorted(comparison.results, key=lambda name: comparison.results[name].scores.rms_db)


def plot_sensing_scores(comparison: "SensingComparison", *, ax: Axes | None = None) -> Axes:
    """Each method's RMS error on held-out records, best first."""
    ax = prepared(ax, "Held-out RMS error [dB]", grid="x")
    names = ranked_methods(comparison)
    errors = [comparison.results[name].scores.rms_db for name in names]
    bars = ax.barh(range(len(names)), errors, 0.62, color=[BLUE] + [GREY] * (len(names) - 1))
    ax.bar_label(bars, fmt="%.2f", padding=3, fontsize="small")
    ax.margins(x=0.14)
    name_rows(ax, names)
    return ax


def plot_errors_by_method(comparison: "SensingComparison", *, ax: Axes | None = None) -> Axes:
    """Each method's RMS error against frequency, pooled over neighbouring lines."""
    axis = _axis(ax, comparison, "RMS error [dB]")
    entries = []
    for rank, name in enumerate(ranked_methods(comparison)):
        errors = rms(error_db(comparison.results[name].psd, comparison.measured), axis=(0, 2))
        style = {"color": LINES[rank % len(LINES)], "ls": ("-", "--", "-.")[rank % 3]}
        width = 1.1 if rank else 2
        entries.append((axis.rms_curve(errors, _CELLS, lw=width, zorder=20 - rank, **style), name))
    entries.append((axis.ax.axhline(CLOSE_DB, color=INK, lw=0.8, ls=":"), "3 dB"))
    _log_errors(axis.ax)
    legend(axis.ax, entries)
    return axis.ax


def _axis(ax: Axes | None, comparison: "SensingComparison", ylabel: str) -> FrequencyAxis:
    lines = comparison.frequency_hz
    return FrequencyAxis(ax, lines, ylabel, log_axis_suits(lines, comparison.measured))


def _log_errors(ax: Axes) -> None:
    """One failing method would flatten all the others on a linear axis."""
    low, high = ax.dataLim.intervaly
    low, high = max(low, high / 1e3) / 1.2, high * 1.2
    if high > low > 0:
        ax.set_ylim(low, high)
        ax.set_yscale("log")
        log_ticks(ax.yaxis, low, high)


def chain_efforts(comparison: "SensingComparison") -> dict[str, "Effort"]:
    """The training of `transfer` and `independent`, where they ran."""
    results = {name: comparison.results.get(name) for name in _COLOUR_BY_CHAIN}
    return {name: r.effort for name, r in results.items() if r and r.effort is not None}


def _required_efforts(comparison: "SensingComparison") -> dict[str, "Effort"]:
    if not (efforts := chain_efforts(comparison)):
        raise DataError("No network was trained. Compare the methods transfer and independent.")
    return efforts


def plot_training_errors(comparison: "SensingComparison", *, ax: Axes | None = None) -> Axes:
    """The training error before each line's first step and after its last."""
    axis = _axis(ax, comparison, "Training RMS error [dB]")
    entries = []
    for name, effort in _required_efforts(comparison).items():
        for when, errors, dashes in (("start", effort.start_db, ":"), ("end", effort.end_db, "-")):
            curve = axis.rms_curve(errors, 120, color=_COLOUR_BY_CHAIN[name], lw=1.2, ls=dashes)
            entries.append((curve, f"{name}, {when}"))
    _log_errors(axis.ax)
    legend(axis.ax, entries)
    return axis.ax


def plot_training_steps(comparison: "SensingComparison", *, ax: Axes | None = None) -> Axes:
    """The gradient steps spent on each line, with and without transfer."""
    axis = FrequencyAxis(ax, comparison.frequency_hz, "Gradient steps for the line", log=False)
    entries = [
        (axis.curve(effort.steps, color=_COLOUR_BY_CHAIN[name], lw=1.8), name)
        for name, effort in _required_efforts(comparison).items()
    ]
    axis.ax.set_ylim(0, 1.1 * axis.ax.dataLim.y1)
    axis.ax.autoscale(axis="x")  # a margin, so that the first line's steps show
    axis.ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    legend(axis.ax, entries)
    return axis.ax


def plot_placement(placement: "Placement", *, ax: Axes | None = None) -> Axes:
    """Held-out error against the number of sensors kept."""
    ax = prepared(ax, "Number of sensors", "Held-out RMS error [dB]")
    counts = [len(choice.sensors) for choice in placement.curve]
    curve = ax.plot(counts, [choice.rms_db for choice in placement.curve], "o-", color=BLUE, ms=4)
    ring = ax.plot(placement.keep, placement.choice.rms_db, "o", mfc="none", mec=VERMILION, ms=11)
    guide = ax.axhline(CLOSE_DB, color=INK, lw=0.8, ls=":")
    ax.set_ylim(0, 1.12 * max(CLOSE_DB, ax.dataLim.y1))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    legend(ax, [(curve[0], "Best set found"), (ring[0], "Your choice"), (guide, "3 dB")])
    return ax


def sensors_by_use(placement: "Placement") -> list[str]:
    """Every point that is kept at some number of sensors, the most often kept first."""
    uses = Counter(name for choice in placement.curve for name in choice.sensors)
    return [name for name, _ in uses.most_common()]


def plot_sensor_sets(placement: "Placement", *, ax: Axes | None = None) -> Axes:
    """Which points are kept at each number of sensors, for the 24 that are kept most often."""
    ax = prepared(ax, "Number of sensors", grid="y")
    names = sensors_by_use(placement)[:MOST_SENSORS_DRAWN]
    for column, choice in enumerate(placement.curve):
        rows = np.flatnonzero(np.isin(names, choice.sensors))
        colour = VERMILION if choice is placement.choice else GREY
        ax.plot(np.full(len(rows), column), rows, "o", color=colour, ms=7)
    name_rows(ax, names)
    name_columns(ax, [len(choice.sensors) for choice in placement.curve])
    return ax
