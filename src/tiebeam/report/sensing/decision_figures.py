"""Levels against time, response spectra and test levels."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from tiebeam.data.units import signal_unit
from tiebeam.errors import DataError, SettingsError, list_names
from tiebeam.report.drawing.axes import Array, label, labels, legend, log_ticks, prepared, quantity
from tiebeam.report.drawing.colours import BLUE, GREEN, INK, LINES, VERMILION
from tiebeam.report.drawing.thinning import envelope, extremes, worst_first
from tiebeam.report.sensing.frequency_axis import FrequencyAxis
from tiebeam.report.sensing.spectrum_figures import channel_position, record_position, title_of
from tiebeam.sensing.durability.envelopes import DerivedLevel
from tiebeam.sensing.durability.mission import MISSION
from tiebeam.sensing.durability.response_spectra import KINDS, ResponseSpectra
from tiebeam.sensing.in_time.against_time import rms_by_window
from tiebeam.sensing.results.prediction import Prediction
from tiebeam.spectral.bands import overall_rms

MOST_RECORDS_DRAWN = 3


def plot_level_against_time(
    prediction: Prediction, record: int | str = 0, channel: int | str = 0, *, ax: Axes | None = None
) -> Axes:
    """A time record's overall RMS, window by window, beside that of the whole record."""
    row = record_position(prediction.records, record)
    column, name = channel_position(prediction.channels, channel), prediction.records[row]
    if not (course := prediction.courses.get(name)) or not course.can_follow:
        raise DataError(f"'{name}' is a spectrum, which has no windows. Predict from time records.")
    output = prediction.channels[column]
    ax = prepared(ax, "Time [s]", quantity("Overall RMS", signal_unit(output.unit)))
    # Each window is a level step, from its start to its end.
    time_s = np.repeat(course.followed.predicted.edges_s, 2)[1:-1]
    rms, low, high = np.repeat(rms_by_window(prediction, row)[..., column], 2, axis=1)
    top = 1.08 * min(high.max(), 3 * rms.max()) or 1
    high = np.minimum(high, top)
    kept, (middles, low, high) = extremes(time_s, rms), envelope(time_s, low, high)
    whole = overall_rms(prediction.psd[row], prediction.frequency_hz)[column]
    band = ax.fill_between(time_s[middles], low, high, color=BLUE, alpha=0.28, lw=0)
    entries = [
        (ax.plot(time_s[kept], rms[kept], color=BLUE, lw=1.1)[0], f"In {course.length_s:g} s"),
        (band, "90% bounds"),
        (ax.axhline(whole, color=INK, lw=1, ls="--"), "Whole record"),
    ]
    ax.set_xlim(time_s[0], time_s[-1])
    ax.set_ylim(0, top)
    legend(ax, entries, title_of(output, name))
    return ax


def plot_response_spectrum(
    spectra: ResponseSpectra, kind: str = "ers", channel: int | str = 0, *, ax: Axes | None = None
) -> Axes:
    """`vrs`, `ers` or `fds` with its bounds, for the severest records, and a mission's damage."""
    if kind not in KINDS:
        raise SettingsError(f"There is no spectrum '{kind}'. Choose from {list_names(KINDS)}.")
    column = channel_position(spectra.channels, channel)
    values, unit = getattr(spectra, kind)[..., column], spectra.channels[column].unit
    ylabel = {
        "vrs": quantity("RMS response", unit),
        "ers": quantity("Extreme response", unit),
        "fds": f"Damage, slope {spectra.slope:g}",
    }[kind]
    axis = FrequencyAxis(ax, spectra.natural_hz, ylabel)
    axis.ax.set_xlabel("Natural frequency [Hz]")
    count = len(spectra.records) - (has_mission := spectra.records[-1] == MISSION)
    # The same records, in the same colours, for each kind.
    shown = worst_first(spectra.ers[0, :count, :, column].max(axis=1), MOST_RECORDS_DRAWN).tolist()
    shown, colours = sorted(shown), list(LINES[: len(shown)])
    if has_mission and kind == "fds":
        shown, colours = [*shown, count], [*colours, INK]
    names = labels([spectra.records[record] for record in shown], 18)
    entries: list[tuple[Artist, object]] = []
    for record, colour, name in zip(shown, colours, names, strict=True):
        value, low, high = np.where(values[:, record] > 0, values[:, record], np.nan)
        axis.band(low, np.where(np.isinf(high), np.nan, high), colour)
        entries.append((axis.curve(value, color=colour, lw=1.2), name.replace(r"\$", "$")))
    _log_scale(axis.ax, values[:, shown], 40)
    legend(axis.ax, entries, f"{label(spectra.channels[column].name)}, Q = {spectra.q:g}")
    return axis.ax


def plot_test_level(level: DerivedLevel, channel: int | str = 0, *, ax: Axes | None = None) -> Axes:
    """A test level's breakpoints, over the curves that it was made from."""
    column = channel_position(level.channels, channel)
    output, (breaks_hz, levels) = level.channels[column], level.breakpoints[column]
    axis = FrequencyAxis(ax, level.frequency_hz, quantity("PSD", output.unit))
    # The lines are straight only on log-log axes, and a narrow band has a linear one.
    hz = np.union1d(np.geomspace(breaks_hz[0], breaks_hz[-1], 100), breaks_hz)
    (line,) = axis.ax.plot(
        hz,
        np.exp(np.interp(np.log(hz), np.log(breaks_hz), np.log(levels))),
        "o-",
        markevery=np.searchsorted(hz, breaks_hz).tolist(),
        color=VERMILION,
        lw=1.6,
        ms=4,
        zorder=4,
        clip_on=False,
    )
    entries: list[tuple[Artist, object]] = [(line, "Test level")]
    for (name, psd), colour in zip(level.curves.items(), (BLUE, GREEN), strict=False):
        entries.append((axis.curve(psd[:, column], color=colour, lw=1), name))
    drawn = [levels, *(psd[:, column] for psd in level.curves.values())]
    _log_scale(axis.ax, np.concatenate(drawn), 10)
    legend(axis.ax, entries, label(output.name, 48))
    return axis.ax


def _log_scale(ax: Axes, values: Array, most_decades: int) -> None:
    if len(values := values[np.isfinite(values) & (values > 0)]):
        top = 1.6 * values.max()
        bottom = max(values.min() / 1.6, top / 10.0**most_decades)
        ax.set_ylim(bottom, top)
        ax.set_yscale("log")
        log_ticks(ax.yaxis, bottom, top)
