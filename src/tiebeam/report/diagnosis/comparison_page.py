"""The page of `diagnose compare`."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tiebeam.report.diagnosis.conclusion import LIMITS, LOW_SCORE, frequent_mistakes
from tiebeam.report.diagnosis.model_figures import (
    MOST_CONFUSED,
    plot_confusion,
    plot_diagnosis_scores,
    plot_mistakes,
    plot_shares_by_method,
    ranked_results,
)
from tiebeam.report.page import Block, Chart, Facts, Page, Section, Table
from tiebeam.report.words import NO_VALUE, counted, fixed, listed, part_shown, percent

if TYPE_CHECKING:
    from tiebeam.diagnosis.compare import MethodComparison, MethodResult

_HEADING_BY_MEASURE = {
    "macro_f1": "Macro F1",
    "accuracy": "Accuracy [%]",
    "balanced_accuracy": "Balanced accuracy [%]",
    "false_alarms": "False alarms [%]",
    "missed_damage": "Missed damage [%]",
}
_TIE, _FEW_ROWS, _WIDE_DISAGREEMENT = 0.01, 10, 0.2


def diagnosis_comparison_page(comparison: "MethodComparison") -> Page:
    """The page of `compare_diagnosis`' result."""
    results, seeds = ranked_results(comparison), comparison.seeds
    task = (
        f"Source: {comparison.source}. Target: {comparison.target}. "
        f"Each method was fitted with {counted(len(seeds), 'seed')}."
    )
    if comparison.scored_rows:
        best, doubts = results[0], _scored_doubts(comparison, results)
        f1 = fixed(best.mean("macro_f1"))
        headline = f"The method {best.method} {'scores best, with' if results[1:] else 'has'}"
        headline += f" a macro F1 of {f1}"
        sentences = [
            f"It gives the right class in {percent(best.mean('accuracy'))} of the target's "
            f"{counted(comparison.scored_rows, 'labelled row')}, whose labels served for scoring "
            "alone."
        ]
        if runners := [f"{r.method} ({fixed(r.mean('macro_f1'))})" for r in results[1:4]]:
            sentences.append(f"Next by macro F1, where 1 is perfect: {listed(runners)}.")
        meanings = {
            "balanced_accuracy": "balanced accuracy",
            "false_alarms": "of healthy rows called damaged",
            "missed_damage": "of damaged rows called healthy",
        }
        key_figures = [(f1, f"macro F1 of {best.method}")] + [
            (percent(best.mean(measure)), meaning)
            for measure, meaning in meanings.items()
            if not math.isnan(best.mean(measure))
        ]
    else:
        headline = "The target has no labels, so the methods can't be ranked"
        sentences, key_figures = ["This page shows how far their verdicts agree."], []
        doubts = _unscored_doubts(comparison)
    return Page(
        subject="Damage diagnosis: methods compared",
        headline=headline,
        tone="caution" if doubts else "neutral",
        conclusion=[*sentences, task],
        key_figures=key_figures,
        doubts=doubts,
        limits=f"The order of the methods can differ on another structure. {LIMITS}",
        sections=[
            Section("Methods side by side", "", _side_by_side(comparison, results)),
            _confusions(comparison, results),
            Section("The classes", "", [Facts([("Classes", comparison.classes.describe())])]),
        ],
        seed=f"{seeds[0]} to {seeds[-1]}" if seeds[1:] else seeds[0],
    )


def _scored_doubts(comparison: "MethodComparison", results: list["MethodResult"]) -> list[str]:
    (best, *others), doubts = results, []
    if best.mean("macro_f1") < LOW_SCORE:
        doubts.append(f"No method reaches a macro F1 of {LOW_SCORE}.")
    if faults := frequent_mistakes(best.mean("false_alarms"), best.mean("missed_damage")):
        doubts.append(f"With {best.method}, {listed(faults)}.")
    if len(comparison.seeds) == 1:
        doubts.append("One seed doesn't show how much of a difference is chance.")

    def is_close(other: "MethodResult") -> bool:
        spreads = np.nan_to_num([best.spread("macro_f1"), other.spread("macro_f1")])
        return bool(best.mean("macro_f1") - other.mean("macro_f1") <= max(_TIE, spreads.sum()))

    if close := [other.method for other in others if is_close(other)]:
        doubts.append(f"The lead over {listed(close)} is so small that it may be chance.")
    assert best.confusion is not None
    rows = zip(comparison.classes.names, best.confusion.sum(axis=1), strict=True)
    if rare := [name for name, count in rows if count < _FEW_ROWS]:
        doubts.append(
            f"The target has fewer than {_FEW_ROWS} rows of {listed(rare)}, so the scores say "
            "little about finding those."
        )
    return doubts


def _unscored_doubts(comparison: "MethodComparison") -> list[str]:
    doubts = ["Methods that agree can all be wrong. Only labels on this structure can tell."]
    shares = np.array([result.predicted_shares for result in comparison.results])
    gaps = np.ptp(shares, axis=0)
    if gaps[widest := int(gaps.argmax())] > _WIDE_DISAGREEMENT:
        doubts.append(
            f"The methods disagree: they call from {percent(shares[:, widest].min())} to "
            f"{percent(shares[:, widest].max())} of the rows {comparison.classes.names[widest]}."
        )
    return doubts


def _cell(result: "MethodResult", measure: str) -> str:
    scale, decimals = (1, 3) if measure == "macro_f1" else (100, 1)
    mean, spread = (fixed(scale * f(measure), decimals) for f in (result.mean, result.spread))
    return mean if spread == NO_VALUE else f"{mean} ± {spread}"


def _side_by_side(comparison: "MethodComparison", results: list["MethodResult"]) -> list[Block]:
    blocks: list[Block] = []
    if comparison.scored_rows:
        has_healthy = comparison.classes.has_healthy
        scores = partial(plot_diagnosis_scores, comparison)
        meaning = "1 is perfect. Each class that the target has counts equally, however rare."
        blocks.append(Chart("Macro F1", scores, meaning, wide=not has_healthy))
        if has_healthy:
            meaning = "Healthy rows called damaged, and damaged rows called healthy."
            blocks.append(Chart("The two mistakes", partial(plot_mistakes, comparison), meaning))
    measures = _HEADING_BY_MEASURE if comparison.scored_rows else {}
    agreeing = ["Seeds agree"] if comparison.seeds[1:] else []
    rows = [
        (
            result.method,
            *(_cell(result, measure) for measure in measures),
            *(percent(result.seed_agreement) for _ in agreeing),
            fixed(result.fit_seconds, 1),
        )
        for result in results
    ]
    caption = "Mean ± standard deviation over the seeds. " if measures and agreeing else ""
    caption += "Seeds agree on a row if they all give it the same verdict." * bool(agreeing)
    headings = ["Method", *measures.values(), *agreeing, "Fit [s]"]
    shares = partial(plot_shares_by_method, comparison)
    return [
        *blocks,
        Chart("Shares of the verdicts", shares, wide=True, height_in=2.7),
        Table("All figures", headings, rows, caption, marked=[0] if measures else []),
    ]


def _confusions(comparison: "MethodComparison", results: list["MethodResult"]) -> Section:
    charts = [
        Chart(result.method, partial(plot_confusion, confusion, comparison.classes), height_in=2.7)
        for result in results
        if (confusion := result.confusion) is not None
    ]
    text = "Rows by label and verdict, as a mean over the seeds; darker is more of that label. "
    text += part_shown(MOST_CONFUSED, len(comparison.classes), "classes", "the most confused")
    return Section("Confusion matrices", text, charts)
