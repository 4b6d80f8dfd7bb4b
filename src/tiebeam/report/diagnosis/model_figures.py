"""What a diagnosis model saw while it learned, and methods side by side."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.model import DiagnosisModel
from tiebeam.diagnosis.results.account import TrainingRecord
from tiebeam.errors import DataError, SettingsError, list_names
from tiebeam.report.diagnosis.class_style import class_entries, colours_of, commonest
from tiebeam.report.drawing.axes import Array, legend, name_rows, prepared, share_ticks
from tiebeam.report.drawing.colours import BLUE, GREY, INK, ORANGE, SOFT
from tiebeam.report.drawing.grids import shaded_grid

if TYPE_CHECKING:
    from tiebeam.diagnosis.compare import MethodComparison, MethodResult

MOST_CONFUSED = 14
_CONFUSED_LOSS = 2 * np.log(2)


def training_of(model: DiagnosisModel) -> TrainingRecord:
    if model.rows is None:
        raise DataError("This model has no source, so no network was trained for it.")
    return model.rows.training


def plot_feature_map(
    model: DiagnosisModel, stage: Literal["before", "after"] = "after", *, ax: Axes | None = None
) -> Axes:
    """Rows of both structures on two principal axes: as read, or as the network sees them."""
    seen = training_of(model).feature_map
    if stage not in ("before", "after"):
        raise SettingsError(f"The stage is 'before' or 'after', not {stage!r}.")
    source = seen.source_before if stage == "before" else seen.source_after
    target = seen.target_before if stage == "before" else seen.target_after
    ax = prepared(ax, "First principal axis [no unit]", "Second principal axis", grid="none")
    for n, colour in enumerate(colours_of(model.classes)):
        own = source[seen.source_classes == n].T
        ax.plot(*own, "o", ms=4, mfc="none", mec=colour, mew=0.9, zorder=2)
        own = target[seen.target_classes == n].T
        ax.plot(*own, "^", ms=5, mfc=colour, mec=INK, mew=0.35, zorder=3)
    entries = class_entries(model.classes, np.bincount(seen.source_classes))
    entries.append((Line2D([], [], ls="", marker="o", mfc="none", mec=SOFT), "source"))
    if len(target):
        entries.append((Line2D([], [], ls="", marker="^", mfc=GREY, mec=INK, mew=0.4), "target"))
    legend(ax, entries)
    return ax


def plot_losses(model: DiagnosisModel, *, ax: Axes | None = None) -> Axes:
    """Label and domain loss in training: the networks' mean, and their range."""
    ax, training = prepared(ax, "Training step", "Cross-entropy [nats]"), training_of(model)
    losses = [("Label loss", training.label_loss, BLUE)]
    if has_target := bool(training.target_rows + training.healthy_rows):
        losses.append(("Domain loss", training.domain_loss, ORANGE))
    entries = []
    for name, loss, colour in losses:
        steps = training.curve_steps
        ax.fill_between(steps, loss.min(axis=0), loss.max(axis=0), color=colour, alpha=0.25, lw=0)
        entries.append((ax.plot(steps, loss.mean(axis=0), color=colour, lw=1.5)[0], name))
    if has_target:
        entries.append((ax.axhline(_CONFUSED_LOSS, color=INK, lw=0.8, ls=":"), "2 ln 2"))
    ax.set_xlim(0, training.curve_steps[-1])
    ax.set_ylim(0, 1.1 * ax.dataLim.y1)
    legend(ax, entries)
    return ax


def plot_confusion(confusion: Array, classes: Classes, *, ax: Axes | None = None) -> Axes:
    """Rows by (true class, verdict), shaded by their share of the true class.

    Of more than 14 classes, it shows those that are confused most.
    """
    mistakes = confusion - np.diag(np.diag(confusion))
    shown = commonest(mistakes.sum(axis=0) + mistakes.sum(axis=1), MOST_CONFUSED)
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1e-12)
    cells, names = np.ix_(shown, shown), [classes.names[n] for n in shown]
    texts = [[_count(value) for value in row] for row in confusion[cells]]
    ax = prepared(ax, "Verdict", "Label", grid="none")
    shaded_grid(ax, shares[cells], texts, names, names)
    return ax


def _count(rows: float) -> str:
    """A mean over seeds that is small is not rounded to none."""
    return "<1" if 0 < rows < 1 else f"{rows:,.0f}" if rows < 1e5 else f"{rows / 1e3:,.0f}k"


def ranked_results(comparison: "MethodComparison") -> list["MethodResult"]:
    """By macro F1, best first; in the given order where there are no labels."""
    return sorted(comparison.results, key=lambda result: -np.nan_to_num(result.mean("macro_f1")))


def _scored(comparison: "MethodComparison") -> list["MethodResult"]:
    if not comparison.scored_rows:
        raise DataError(f"{comparison.target} has no labels, so the methods have no scores.")
    return ranked_results(comparison)


def plot_diagnosis_scores(
    comparison: "MethodComparison", measure: str = "macro_f1", *, ax: Axes | None = None
) -> Axes:
    """Each method's mean of a measure, with a dot for each seed."""
    results = _scored(comparison)
    if measure not in (measures := [m for m in vars(results[0].scores[0]) if m != "confusion"]):
        raise SettingsError(f"There is no measure '{measure}'. Choose from {list_names(measures)}.")
    ax = prepared(ax, measure.replace("_", " ").capitalize().replace("f1", "F1"), grid="x")
    colours = [BLUE] + [GREY] * (len(results) - 1)
    bars = ax.barh(range(len(results)), [r.mean(measure) for r in results], 0.62, color=colours)
    for row, result in enumerate(results):
        values = [getattr(scores, measure) for scores in result.scores]
        dots = ax.plot(values, [row] * len(values), "o", mfc=INK, mec="white", ms=5, clip_on=False)
    ax.set_xlim(0, 1)
    name_rows(ax, [result.method for result in results])
    legend(ax, [(bars[0], "Mean"), (dots[0], "Each seed")])
    return ax


def plot_mistakes(comparison: "MethodComparison", *, ax: Axes | None = None) -> Axes:
    """Each method's false alarms and missed damage."""
    results, ax = _scored(comparison), prepared(ax, "Share of the rows at risk", grid="x")
    kinds = (("false_alarms", "False alarms", ORANGE), ("missed_damage", "Missed damage", INK))
    entries = []
    for offset, (measure, name, colour) in zip((-0.19, 0.19), kinds, strict=True):
        shares = [result.mean(measure) for result in results]
        bars = ax.barh(np.arange(len(results)) + offset, shares, 0.34, color=colour)
        ax.bar_label(bars, fmt="{:.1%}", padding=3, fontsize=8)
        entries.append((bars[0], name))
    ax.set_xlim(0, max(0.1, 1.18 * np.nan_to_num(ax.dataLim.x1)))
    share_ticks(ax)
    name_rows(ax, [result.method for result in results])
    legend(ax, entries)
    return ax


def plot_shares_by_method(comparison: "MethodComparison", *, ax: Axes | None = None) -> Axes:
    """How each method divides the target's rows among the classes, and how the labels do."""
    ax, results = (
        prepared(ax, "Share of the target's rows", grid="none"),
        ranked_results(comparison),
    )
    names, shares = [r.method for r in results], np.array([r.predicted_shares for r in results])
    if (confusion := results[0].confusion) is not None:
        names = ["(labels)", *names]
        shares = np.vstack([confusion.sum(axis=1) / confusion.sum(), shares])
    starts = shares.cumsum(axis=1) - shares
    for n, colour in enumerate(colours_of(comparison.classes)):
        ax.barh(range(len(names)), shares[:, n], 0.68, starts[:, n], color=colour)
    ax.set_xlim(0, 1)
    share_ticks(ax)
    name_rows(ax, names)
    legend(ax, class_entries(comparison.classes, shares.sum(axis=0)))
    return ax
