"""What the `diagnose` commands print."""

import math
from typing import TYPE_CHECKING

from tiebeam.cli.console import note, say, say_table
from tiebeam.errors import list_names

if TYPE_CHECKING:
    from tiebeam.diagnosis.compare import MethodComparison, MethodResult
    from tiebeam.diagnosis.model import DiagnosisModel
    from tiebeam.diagnosis.results.diagnosis import Diagnosis

_MOST_LINES = 20
_HEADING_BY_MEASURE = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "balanced_accuracy": "Balanced accuracy",
    "false_alarms": "False alarms",
    "missed_damage": "Missed damage",
}


def say_diagnosis(diagnosis: "Diagnosis", model: "DiagnosisModel") -> None:
    from tiebeam.diagnosis.results import wording

    if diagnosis.histories:
        _say_events(diagnosis)
    else:
        _say_classes(diagnosis)
        _say_changes(diagnosis)
    for history in diagnosis.histories:
        for time, result in history.earthquakes:
            say(wording.earthquake_sentence(time, result))
    latest = wording.by_concern(diagnosis)
    for own in latest[:_MOST_LINES]:
        say(f"{wording.state_sentence(diagnosis, own)}.")
    if len(latest) > _MOST_LINES:
        say(f"--json writes the states of {len(latest) - _MOST_LINES} more.")
    if model.left_out:
        names = list_names(sensor.name for sensor in model.left_out)
        note(f"warning: the model doesn't read {names}: dead when it was fitted.")
    unfamiliar = int((diagnosis.unfamiliar & (diagnosis.verdicts >= 0)).sum())
    if unfamiliar and not diagnosis.histories:
        note(
            f"warning: {unfamiliar} of {len(diagnosis)} rows are unlike any state that the model "
            "knows, so their verdicts may be wrong. Check the sensors and the structure. To "
            "follow one structure over time, fit on --healthy rows that have times."
        )


def _say_classes(diagnosis: "Diagnosis") -> None:
    rows = [
        (name, _driving_sensors(diagnosis, position), count, f"{count / len(diagnosis):.1%}")
        for position, (name, count) in enumerate(
            zip(diagnosis.ranking.names, diagnosis.counts, strict=True)
        )
    ]
    say_table(("Class", "Driven by", "Rows", "Share"), rows, text_columns=2)


def _say_changes(diagnosis: "Diagnosis") -> None:
    from tiebeam.diagnosis.inputs.times import moment

    for change in diagnosis.changes[:_MOST_LINES]:
        who = "The structure" if change.group is None else change.group
        say(f"{who} went from {change.before} to {change.after} at time {moment(change.time)}.")
    if (more := len(diagnosis.changes) - _MOST_LINES) > 0:
        say(f"--events writes {more} more changes.")


def _say_events(diagnosis: "Diagnosis") -> None:
    from tiebeam.diagnosis.results import wording

    headings, rows = wording.event_rows(diagnosis, diagnosis.events[-_MOST_LINES:])
    if rows:
        say_table(headings, rows, text_columns=len(headings))
    if (earlier := len(diagnosis.events) - len(rows)) > 0:
        say(f"--events writes {earlier} earlier ones too.")


def _driving_sensors(diagnosis: "Diagnosis", position: int) -> str:
    shares = diagnosis.sensor_influence[position]
    strongest = (-shares).argsort()[:3]
    places = 0 if shares.max() >= 0.02 else 2
    return ", ".join(
        f"{diagnosis.sensors[s]} {shares[s]:.{places}%}" for s in strongest if shares[s] > 0
    )


def say_comparison(comparison: "MethodComparison") -> None:
    names, results = comparison.classes.names, comparison.results
    say(f"Classes: {comparison.classes.describe()}.")
    if not comparison.scored_rows:
        say(f"{comparison.target} has no labels to score on. These are the shares of the verdicts.")
        rows = [
            (r.method, *(f"{share:.1%}" for share in (*r.predicted_shares, r.seed_agreement)))
            for r in results
        ]
        say_table(("Method", *names, "Seeds agree on"), rows)
        return
    seeds = len(comparison.seeds)
    over = f", as mean ± deviation over {seeds} seeds" if seeds > 1 else ""
    say(f"Scores on {comparison.scored_rows} target rows{over}.")
    say_table(
        ("Method", *_HEADING_BY_MEASURE.values(), "Fit"),
        [
            (r.method, *(_cell(r, m) for m in _HEADING_BY_MEASURE), f"{r.fit_seconds:.1f} s")
            for r in results
        ],
    )
    for result in results:
        if (confusion := result.confusion) is not None:
            say()
            counts = ([f"{count:.0f}" for count in row] for row in confusion)
            say_table(
                (f"{result.method}: true \\ predicted", *names),
                [(name, *row) for name, row in zip(names, counts, strict=True)],
            )


def _cell(result: "MethodResult", measure: str) -> str:
    mean, spread = result.mean(measure), result.spread(measure)
    if math.isnan(mean):
        return "n/a"
    return f"{mean:.3f}" if math.isnan(spread) else f"{mean:.3f} ± {spread:.3f}"
