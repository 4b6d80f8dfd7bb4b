"""What the sensing pages say about errors."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from tiebeam.data.channel import Channel
from tiebeam.report.drawing.axes import Array
from tiebeam.report.drawing.thinning import worst_first
from tiebeam.report.page import Chart
from tiebeam.report.words import fixed, percent, significant
from tiebeam.sensing.results.scores import CLOSE_DB, Scores, error_db, rms

FEW_GROUPS = 10
MOST_CHANNELS_DRAWN = 4
_LEAST_COVERAGE = 0.8

LIMITS = (
    "A virtual sensor assumes that the structure and its kinds of load are those of its history. "
    "It can't see a change that the remaining sensors don't feel."
)


def spectrum_errors_db(predicted: Array, measured: Array) -> Array:
    """The RMS error of each spectrum (record, channel); NaN for one that wasn't measured."""
    pairs = zip(predicted, measured, strict=True)
    return np.array([rms(error_db(*pair), axis=0) for pair in pairs])


def score_figures(scores: Scores) -> list[tuple[str, str]]:
    return [
        (f"{fixed(scores.rms_db)} dB", "RMS error, as measured"),
        (percent(scores.within_3_db), "of values within ±3 dB"),
        (percent(scores.band_coverage), "of values inside the 90% band"),
    ]


def score_doubts(scores: Scores) -> list[str]:
    doubts = []
    if scores.band_coverage < _LEAST_COVERAGE:
        doubts.append(
            f"The 90% band holds only {percent(scores.band_coverage)} of the measured values. "
            "Take the bounds on this page as too narrow."
        )
    return doubts + size_doubts(scores.rms_db, "The error against the measured PSDs")


def size_doubts(rms_db: float, what: str) -> list[str]:
    if not rms_db > CLOSE_DB:
        return []
    return [f"{what} is {fixed(rms_db, 1)} dB RMS, {as_factor(rms_db)}."]


def as_factor(error_db: float) -> str:
    """For a reader who doesn't think in decibels."""
    return f"a factor of {significant(10 ** (error_db / 10))} in the PSD"


def error_charts(
    plot: Callable[..., Axes], channels: Sequence[Channel], errors_db: Array
) -> list[Chart]:
    """`plot(channel, ax=)` for the worst channels, by the errors of spectra (record, channel)."""
    by_channel = rms(errors_db, axis=0)
    columns = [n for n in worst_first(by_channel, MOST_CHANNELS_DRAWN) if by_channel[n] >= 0]
    return [
        Chart(
            f"{channels[n].name}: {fixed(by_channel[n])} dB RMS",
            partial(plot, int(n)),
            wide=len(columns) == 1,
        )
        for n in columns
    ]
