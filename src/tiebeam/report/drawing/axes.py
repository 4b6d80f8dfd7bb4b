"""Axes, labels and legends that look alike in every figure."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import NDArray

from tiebeam.report.drawing.colours import GRID
from tiebeam.report.words import heading, shortened, visible

Array = NDArray[Any]
Entries = Sequence[tuple[Artist, object]]

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LEGEND_POINTS = 8.5
_CONTEXT_LETTERS = 4


def prepared(ax: Axes | None, xlabel: str = "", ylabel: str = "", grid: str = "both") -> Axes:
    """`ax`, or the axes of a new figure that pyplot doesn't know. `grid` is x, y, both or none."""
    if ax is None:
        ax = Figure((7, 4), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    for name, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
        if grid in (name, "both"):
            axis.grid(True, color=GRID, linewidth=0.6)
    ax.set_xlabel(xlabel)
    ax.set_ylabel(ylabel)
    return ax


def label(name: object, most: int = 24) -> str:
    """A user's text, cut to about `most` letters' width, and never read as a formula."""
    text = visible(name)
    if text:
        most = round(most * len(text) / _width(text))
    return shortened(text, most).replace("$", r"\$")


def labels(names: Sequence[object], most: int) -> list[str]:
    """As `label`. Names that would be cut to the same text show the part in which they differ."""
    alike = defaultdict(set)
    for name in map(str, names):
        alike[label(name, most)].add(name)
    texts = []
    for name in map(str, names):
        if len(twins := list(alike[label(name, most)])) > 1:
            start = _shared_start(twins) - _CONTEXT_LETTERS
            end = _shared_start([twin[::-1] for twin in twins]) - _CONTEXT_LETTERS
            name = f"…{name[max(start, 0) : len(name) - max(end, 0)]}…"
        texts.append(label(name, most))
    return texts


def _shared_start(texts: list[str]) -> int:
    columns = zip(*texts, strict=False)
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, columns)))


def share_ticks(ax: Axes) -> None:
    """Shares from 0 to 1 along x, as a few round percents."""
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def quantity(name: str, unit: str | None) -> str:
    return label(heading(name, unit), 36)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def legend(ax: Axes, entries: Entries, title: str = "", centred: bool = False) -> None:
    """Set the legend, and any title, above the axes where they hide no data."""
    texts = labels([text for _, text in entries], 28)
    width_in = ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi
    room = width_in * 72 / _LEGEND_POINTS  # in ems
    widths = [0.56 * _width(text) + 3 for text in texts]
    for columns in range(len(texts), 0, -1):
        if sum(part.max() for part in np.array_split(np.array(widths), columns)) <= room:
            break
    rows = math.ceil(len(texts) / columns)
    box = ax.legend(
        [handle for handle, _ in entries],
        ["text"] * len(texts),  # matplotlib would drop a name that starts with an underscore
        loc="lower center" if centred else "lower left",
        bbox_to_anchor=(0.5 * centred, 1),
        ncols=math.ceil(len(texts) / rows),
        fontsize=_LEGEND_POINTS,
        frameon=False,
        borderpad=0,
        handlelength=1.4,
        handletextpad=0.5,
        columnspacing=1.1,
        labelspacing=0.3,
    )
    for placed, text in zip(box.get_texts(), texts, strict=True):
        placed.set_text(text)
    ax.set_title(title, loc="left", fontsize="medium", pad=10 + 1.4 * _LEGEND_POINTS * rows)


def log_ticks(axis: Axis, low: float, high: float) -> None:
    """Round ticks, in plain text, for a logarithmic axis from `low` to `high`."""
    decades = math.log10(high / low)
    steps = (1,) if decades > 2.7 else (1, 2, 5) if decades > 0.8 else tuple(range(1, 10))
    is_plain = low >= 1e-3 and high <= 1e5
    axis.set_major_locator(LogLocator(subs=steps, numticks=9))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}" if is_plain else _power(x)))


def _power(value: float) -> str:
    digit, exponent = f"{value:.0e}".split("e")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return power if digit == "1" else f"{digit}×{power}"


def name_rows(ax: Axes, names: Sequence[object], most: int = 20) -> None:
    """Name the rows 0, 1, ... from the top down."""
    ax.set_yticks(range(len(names)), labels(names, most))
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def name_columns(ax: Axes, names: Sequence[object]) -> None:
    """Name the columns 0, 1, ..., at a slant where they would touch."""
    texts = labels(names, 16)
    ax.set_xticks(range(len(names)), texts)
    if len(texts) * (max(map(_width, texts)) + 1) > 42:
        for text in ax.get_xticklabels():
            text.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
    ax.set_xlim(-0.5, len(names) - 0.5)
    ax.tick_params(axis="x", length=0)


def rows_height_in(rows: float) -> float:
    """The height of a figure that has a named row for each of `rows` things."""
    return max(2.2, 1.0 + 0.26 * rows)
