"""A diagnosis over time, its class shares, and the sensors behind it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from tiebeam.diagnosis.model import DiagnosisModel
from tiebeam.diagnosis.results.diagnosis import Diagnosis
from tiebeam.diagnosis.results.states import CHANGED, NO_HISTORY, UNKNOWN
from tiebeam.errors import DataError, SettingsError, list_names
from tiebeam.report.diagnosis.class_style import class_entries, colours_of, commonest
from tiebeam.report.diagnosis.timeline import Cells, Clock, rows_by_group
from tiebeam.report.drawing.axes import (
    Array,
    label,
    legend,
    log_ticks,
    name_rows,
    prepared,
    share_ticks,
)
from tiebeam.report.drawing.colours import BLUE, GREY, INK, VERMILION
from tiebeam.report.drawing.grids import shaded_grid
from tiebeam.report.drawing.thinning import extremes, worst_first
from tiebeam.report.words import percent

MOST_GROUPS, MOST_CLASSES, MOST_SENSORS = 30, 16, 12
_STRIP_STEP = 0.125
_MOST_SHAPES = 2000  # cells times classes


def true_classes(diagnosis: Diagnosis, labels: Array | None) -> Array:
    """Each row's label as a position in the classes; -1 where it has none of them."""
    if labels is None:
        return np.full(len(diagnosis), -1)
    if len(labels) != len(diagnosis):
        raise DataError(
            f"There are {len(labels)} labels for {len(diagnosis)} rows. Give one for each row."
        )
    return diagnosis.ranking.find(np.asarray(labels))


def _rows_of(diagnosis: Diagnosis, groups: Sequence[object]) -> list[Array]:
    rows_by_name = dict(zip(*rows_by_group(diagnosis), strict=True))
    if missing := [group for group in groups if str(group) not in rows_by_name]:
        raise SettingsError(
            f"There is no group {list_names(missing)}. Choose from {list_names(rows_by_name)}."
        )
    return [rows_by_name[str(group)] for group in groups]


def plot_probabilities(
    diagnosis: Diagnosis,
    group: object = None,
    *,
    labels: Array | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Class probabilities over time, of one group or of all rows, under the verdicts.

    Where rows share a place, it shows their mean probabilities and their worst verdict.
    """
    rows = np.arange(len(diagnosis)) if group is None else _rows_of(diagnosis, [group])[0]
    ax, clock = prepared(ax, grid="none"), Clock.of(diagnosis)
    colours, truth = colours_of(diagnosis.ranking), true_classes(diagnosis, labels)
    cells = Cells.of(clock, rows, min(240, _MOST_SHAPES // len(colours)))
    strips = [("Verdict", diagnosis.verdicts, colours)]
    if diagnosis.states is not None:
        strips.append(("State", *_state_strip(diagnosis.states, colours)))
    if (truth[rows] >= 0).any():
        strips.append(("Label", truth, colours))
    if diagnosis.unfamiliar[rows].any():
        strips.append(("Unfamiliar", diagnosis.unfamiliar - 1, [INK]))
    heights = 1.03 + _STRIP_STEP * np.arange(1, len(strips) + 1)
    if len(cells.rows):
        tops = np.pad(cells.mean(diagnosis.ranked_probabilities).cumsum(axis=1), ((0, 0), (1, 0)))
        for n, colour in enumerate(colours):
            cells.fill(ax, tops[:, n], tops[:, n + 1], colour)
        for y, (_, codes, shades) in zip(heights, strips, strict=True):
            cells.strip(ax, cells.highest(codes), shades, y, 0.7 * _STRIP_STEP)
        ax.set_xlim(cells.left[0], cells.right[-1])
    ax.set_yticks([0, 0.5, 1, *heights], ["0", "0.5", "1", *(name for name, _, _ in strips)])
    ax.set_ylim(0, heights[-1] + _STRIP_STEP / 2)
    ax.annotate(
        "Probability", (0, 0.5), (-32, 0), ax.get_yaxis_transform(), "offset points",
        rotation=90, rotation_mode="anchor", ha="center",
    )  # fmt: skip
    ax.spines["left"].set_bounds(0, 1)
    ax.tick_params(axis="y", length=0)
    clock.label_axis(ax)
    counts = np.bincount(diagnosis.verdicts[rows] + 1, minlength=len(colours) + 1)[1:]
    legend(ax, class_entries(diagnosis.ranking, counts), "" if group is None else label(group, 48))
    return ax


def _state_strip(states: Array, colours: list[str]) -> tuple[Array, list[str]]:
    """Codes that rise with concern, and their colours: unknown is grey, and ungraded black."""
    special = [states == NO_HISTORY, states == 0, states == UNKNOWN, states == CHANGED]
    return np.select(special, [-1, 0, 1, 2], states + 2), [colours[0], GREY, INK, *colours[1:]]


def groups_by_concern(diagnosis: Diagnosis) -> list[str]:
    """The groups, worst first: by state, then by the mean class or the share that is damaged."""
    names, rows = rows_by_group(diagnosis)
    order, sizes = np.concatenate(rows), np.array([len(own) for own in rows])
    starts, verdicts = np.cumsum(sizes) - sizes, diagnosis.verdicts[order].clip(0)
    grades = verdicts if diagnosis.ranking.is_ordered else verdicts > 0
    concern = np.add.reduceat(grades, starts, dtype=int) / sizes / len(diagnosis.ranking)
    if diagnosis.states is not None:
        concern += np.maximum.reduceat(diagnosis.states[order].clip(0), starts)
    return [names[n] for n in worst_first(concern, len(names))]


def plot_verdicts(
    diagnosis: Diagnosis, groups: Sequence[object] = (), *, ax: Axes | None = None
) -> Axes:
    """Verdicts over time, one bar for each of `groups`; by default the worst 30."""
    groups = groups if len(groups) else groups_by_concern(diagnosis)[:MOST_GROUPS]
    ax, clock = prepared(ax, grid="none"), Clock.of(diagnosis)
    colours, entries = (
        colours_of(diagnosis.ranking),
        class_entries(diagnosis.ranking, diagnosis.counts),
    )
    for y, rows in enumerate(_rows_of(diagnosis, groups)):
        if len((cells := Cells.of(clock, rows, 100)).rows):
            cells.strip(ax, cells.highest(diagnosis.verdicts), colours, y, 0.74)
            cells.strip(ax, cells.highest(diagnosis.unfamiliar - 1), [INK], y + 0.37, 0.2)
    if diagnosis.unfamiliar.any():
        entries.append((Patch(color=INK), "unfamiliar"))
    ax.margins(x=0)
    name_rows(ax, groups)
    clock.label_axis(ax)
    legend(ax, entries)
    return ax


def plot_class_shares(
    diagnosis: Diagnosis,
    model: DiagnosisModel | None = None,
    *,
    labels: Array | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each class's share of the verdicts, beside the model's estimate and the labels' share."""
    ax, classes = prepared(ax, "Share of the rows", grid="x"), diagnosis.ranking
    shown, rows = (
        commonest(diagnosis.counts, MOST_CLASSES),
        np.arange(min(len(classes), MOST_CLASSES)),
    )
    colours = [colours_of(classes)[n] for n in shown]
    ax.barh(rows, diagnosis.counts[shown] / len(diagnosis), 0.62, color=colours)
    entries: list[tuple[Artist, object]] = [(Patch(color=GREY), "Verdicts")]
    if model is not None and (shares := model.account.shares) is not None:
        marks = ax.plot(shares[shown], rows, "D", mfc="white", mec=INK, ms=6, clip_on=False)
        entries.append((marks[0], "Estimate at fitting"))
    truth = true_classes(diagnosis, labels)
    if len(truth := truth[truth >= 0]):
        shares = np.bincount(truth, minlength=len(classes)) / len(truth)
        marks = ax.plot(shares[shown], rows, "o", mfc=INK, mec="white", ms=6, clip_on=False)
        entries.append((marks[0], "Labels"))
    ax.set_xlim(left=0)
    share_ticks(ax)
    name_rows(ax, [classes.names[n] for n in shown])
    legend(ax, entries)
    return ax


def explained_classes(diagnosis: Diagnosis) -> Array:
    """Up to eight classes whose verdicts some sensor drove."""
    explained = np.flatnonzero(diagnosis.sensor_influence.any(axis=1))
    return np.asarray(explained[commonest(diagnosis.counts[explained], 8)])


def plot_sensor_influence(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """The twelve strongest sensors' mean share in the push toward each verdict."""
    if not len(columns := explained_classes(diagnosis)):
        raise DataError("No sensor drove a verdict: no row is damaged, or none was explained.")
    shares = diagnosis.sensor_influence[columns].T
    rows = worst_first(shares.max(axis=1), MOST_SENSORS)
    ax = prepared(ax, "Verdict", grid="none")
    texts = [[percent(share) if share >= 0.01 else "" for share in row] for row in shares[rows]]
    sensors, classes = [diagnosis.sensors[n] for n in rows], diagnosis.ranking.names
    shaded_grid(ax, shares[rows] / shares.max(), texts, sensors, [classes[n] for n in columns])
    return ax


def plot_novelty(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """How unlike the fitted data each row is. Above 1, it is unfamiliar."""
    ax, rows = prepared(ax, "Row of the table", "Novelty"), np.arange(1, len(diagnosis) + 1)
    kept = extremes(rows, diagnosis.novelty)
    novelty = diagnosis.novelty[kept].clip(1e-2, 1e6)
    curve = ax.plot(rows[kept], novelty, color=BLUE, lw=0.6, marker="." * (len(rows) < 100))
    limit = ax.axhline(1, color=VERMILION, lw=1, ls="--")
    low, high = min(0.5, novelty.min() / 1.2), max(2, novelty.max() * 1.2)
    ax.set_ylim(low, high)
    ax.set_yscale("log")
    log_ticks(ax.yaxis, low, high)
    Clock(rows, "row").label_axis(ax)
    legend(ax, [(curve[0], "Each row"), (limit, "Unfamiliar above")])
    return ax
