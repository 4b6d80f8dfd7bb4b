"""The page of `sense compare`."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tiebeam.report.drawing.axes import Array, rows_height_in
from tiebeam.report.drawing.thinning import worst_first
from tiebeam.report.page import Block, Chart, Facts, Page, Section, Table
from tiebeam.report.sensing import accuracy
from tiebeam.report.sensing.frequency_axis import log_axis_suits
from tiebeam.report.sensing.method_figures import (
    chain_efforts,
    plot_errors_by_method,
    plot_sensing_scores,
    plot_training_errors,
    plot_training_steps,
    ranked_methods,
)
from tiebeam.report.sensing.spectrum_figures import plot_error, plot_held_out_spectrum
from tiebeam.report.words import NO_VALUE, counted, fixed, listed, part_shown, percent
from tiebeam.sensing.results.scores import rms

if TYPE_CHECKING:
    from tiebeam.sensing.compare import SensingComparison

_TIE_RATIO = 1.03
_MOST_ROWS = 12


def sensing_comparison_page(comparison: "SensingComparison") -> Page:
    """The page of `compare_sensing`'s result."""
    best, *others = ranked_methods(comparison)
    scores, lines = comparison.results[best].scores, comparison.frequency_hz
    outputs, inputs = ([c.name for c in role] for role in (comparison.outputs, comparison.inputs))
    errors_db = {
        name: accuracy.spectrum_errors_db(comparison.results[name].psd, comparison.measured)
        for name in (best, *others)
    }
    conclusion = [
        f"{listed(outputs)} {'was' if len(outputs) == 1 else 'were'} predicted from "
        f"{counted(len(inputs), 'input')} in {counted(len(comparison.records), 'record')}, each "
        "record by a model that never saw its group.",
        f"An error of {fixed(scores.rms_db)} dB is {accuracy.as_factor(scores.rms_db)}.",
    ]
    if others:
        runners = (f"{n} ({fixed(comparison.results[n].scores.rms_db)} dB)" for n in others[:3])
        conclusion.append(f"Next after {best}: {listed(runners)}.")
    conclusion += _transfer_sentences(comparison)
    doubts = _doubts(comparison, best, others)
    facts = [
        ("Inputs", listed(inputs, 40)),
        ("Outputs", listed(outputs, 40)),
        ("Lines", f"{len(lines):,}, from {lines[0]:g} to {lines[-1]:g} Hz"),
        ("Records", f"{len(comparison.records):,}, held out in {comparison.folds} folds"),
        ("Distinct load patterns", f"{comparison.patterns:,}"),
    ]
    verb = "has the least error" if others else "has an error of"
    return Page(
        subject="Virtual sensing: methods compared",
        headline=f"The method {best} {verb}{':' * bool(others)} {fixed(scores.rms_db)} dB RMS",
        tone="caution" if accuracy.score_doubts(scores) else "neutral",
        conclusion=conclusion,
        key_figures=[
            *accuracy.score_figures(scores),
            (f"{fixed(scores.level_error_db)} dB", "RMS error of the overall level"),
        ],
        doubts=doubts,
        limits=f"These scores hold for records like the ones compared. {accuracy.LIMITS}",
        sections=[
            _side_by_side(comparison, errors_db),
            _best_method(comparison, best, errors_db[best]),
            _effort(comparison),
            Section("The data", "", [Facts(facts)]),
        ],
        seed=comparison.seed,
    )


def _transfer_sentences(comparison: "SensingComparison") -> list[str]:
    chained, apart = (comparison.results.get(name) for name in ("transfer", "independent"))
    if chained is None or apart is None:
        return []
    return [
        f"With weights carried from line to line, the networks reach "
        f"{fixed(chained.scores.rms_db)} dB in {chained.steps:,} training steps; without, "
        f"{fixed(apart.scores.rms_db)} dB in {apart.steps:,}."
    ]


def _doubts(comparison: "SensingComparison", best: str, others: list[str]) -> list[str]:
    scores = comparison.results[best].scores
    doubts = accuracy.score_doubts(scores)
    if len(comparison.records) < accuracy.FEW_GROUPS:
        doubts.append(f"With only {len(comparison.records)} records, the ranking may be chance.")
    limit_db = _TIE_RATIO * scores.rms_db
    if close := [name for name in others if comparison.results[name].scores.rms_db <= limit_db]:
        doubts.append(
            f"The error of {listed(close)} is within 3% of the best, so other records could "
            "change the order."
        )
    return doubts


def _side_by_side(comparison: "SensingComparison", errors_db: dict[str, Array]) -> Section:
    results = [(name, comparison.results[name]) for name in errors_db]
    skipped = (
        f" Left out: {name}, which needs {lack}." for name, lack in comparison.skipped.items()
    )
    table = Table(
        "Scores on held-out records",
        ["Method", "RMS [dB]", "In ±3 dB", "Level [dB]", "In band", "Steps", "Fit [s]"],
        [
            (
                name,
                fixed(result.scores.rms_db),
                percent(result.scores.within_3_db),
                fixed(result.scores.level_error_db),
                percent(result.scores.band_coverage),
                f"{result.steps:,}" if result.steps else NO_VALUE,
                fixed(result.seconds, 1),
            )
            for name, result in results
        ],
        "Level is the error of the overall RMS. In band should be near 90%. Steps are those of one "
        "model; the time includes tuning and compiling." + "".join(skipped),
        marked=[0],
    )
    height_in = max(3.1, rows_height_in(len(results)))
    blocks: list[Block] = [
        Chart("Overall", partial(plot_sensing_scores, comparison), height_in=height_in),
        Chart("By frequency", partial(plot_errors_by_method, comparison), height_in=height_in),
        table,
    ]
    if len(comparison.outputs) > 1:
        by_output = np.array([rms(errors, axis=0) for errors in errors_db.values()]).T
        rows = [
            (comparison.outputs[n].name, *map(fixed, by_output[n]))
            for n in worst_first(by_output[:, 0], _MOST_ROWS)
        ]
        caption = part_shown(len(rows), len(by_output), "outputs", "the worst first")
        blocks.append(Table("RMS error of each output [dB]", ["Output", *errors_db], rows, caption))
    text = "The error is predicted over measured PSD, in decibels; 3 dB is a factor of two."
    return Section("Methods side by side", text, blocks)


def _best_method(comparison: "SensingComparison", best: str, errors_db: Array) -> Section:
    order = worst_first(errors_db.ravel(), int((errors_db >= 0).sum()))
    charts, log = [], log_axis_suits(comparison.frequency_hz, comparison.measured)
    for what, position in (("A typical spectrum", len(order) // 2), ("The worst spectrum", 0)):
        record, channel = map(int, np.unravel_index(order[position], errors_db.shape))
        title = (
            f"{what}: {comparison.outputs[channel].name} in {comparison.records[record]}, "
            f"{fixed(errors_db[record, channel])} dB RMS"
        )
        draw = partial(plot_held_out_spectrum, comparison, record, channel, log_frequency=log)
        charts.append(Chart(title, draw, wide=True))
    errors = accuracy.error_charts(partial(plot_error, comparison), comparison.outputs, errors_db)
    text = "Two held-out spectra, then the error of each output against frequency. "
    text += part_shown(len(errors), len(comparison.outputs), "outputs", "the worst first")
    return Section(f"A closer look at {best}", text, charts + errors)


def _effort(comparison: "SensingComparison") -> Section:
    text = (
        "Each frequency line has its own small network. With transfer, it starts from its "
        "neighbour's trained weights; an independent one starts afresh."
    )
    charts = [
        Chart(
            "Error before and after training a line",
            partial(plot_training_errors, comparison),
            "The gap from start to end is what the line had to learn. These are errors on the "
            "training records of one fold: a lower end can mean overfitting.",
        ),
        Chart("Steps spent on each line", partial(plot_training_steps, comparison)),
    ]
    return Section("Training effort", text, charts if chain_efforts(comparison) else [])
