"""A diagnosis in plain words, and what speaks against it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiebeam.diagnosis.faults.failed_readings import describe_dead
from tiebeam.diagnosis.inputs.times import moment
from tiebeam.diagnosis.model import DiagnosisModel
from tiebeam.diagnosis.results.diagnosis import Diagnosis
from tiebeam.diagnosis.results.scores import Scores
from tiebeam.diagnosis.results.states import UNKNOWN
from tiebeam.diagnosis.results.wording import by_concern, state_sentence
from tiebeam.report.diagnosis.timeline import Clock
from tiebeam.report.drawing.axes import Array
from tiebeam.report.drawing.thinning import worst_first
from tiebeam.report.page import Tone
from tiebeam.report.words import counted, listed, percent, shortened

LIMITS = (
    "A diagnosis guides an inspection and doesn't replace one. It knows only the classes that the "
    "source had, and only damage that these sensors feel."
)
LOW_SCORE = 0.75
_UNSURE_BELOW, _MANY_UNSURE, _MANY_MISTAKES = 0.6, 0.25, 0.1


@dataclass(frozen=True)
class Conclusion:
    headline: str
    tone: Tone
    sentences: list[str]


def _class_word(label: object) -> str:
    """A bare number would read as a count."""
    text = shortened(label, 40)
    return text if any(map(str.isalpha, text)) else f"class {text}"


def _group_codes(diagnosis: Diagnosis) -> Array:
    groups = diagnosis.groups
    return np.zeros(len(diagnosis), int) if groups is None else pd.factorize(groups)[0]


def conclude(diagnosis: Diagnosis) -> Conclusion:
    classes, counts, rows = diagnosis.ranking, diagnosis.counts, len(diagnosis)
    names = [_class_word(name) for name in classes.names]
    present = [n for n in worst_first(counts.astype(float), len(counts)) if counts[n]]
    parts = (
        f"{names[n]} in {counts[n]:,}" for n in (present if len(present) > 6 else sorted(present))
    )
    sentences = [f"Of {counted(rows, 'row')} of readings, the verdict is {listed(parts)}."]
    damaged = int(counts[1:].sum())
    tone: Tone = "alarm" if damaged and classes.has_healthy else "neutral"
    latest = np.array([own.code for own in diagnosis.latest]) if diagnosis.latest else None
    if latest is not None and latest.max() <= 0 and UNKNOWN in latest:
        headline = state_sentence(diagnosis, by_concern(diagnosis)[0])
        return Conclusion(headline, "caution", sentences + _change_sentences(diagnosis))
    if not classes.has_healthy:
        share = percent(counts[present[0]] / rows)
        headline = f"The commonest verdict is {names[present[0]]}, in {share} of the rows"
    elif not damaged:
        headline = f"No damage found in {counted(counts[0], 'row')}"
    elif latest is None:
        worst = max(present) if classes.is_ordered else next(n for n in present if n)
        headline = (
            f"Damage found in {damaged:,} of {counted(rows, 'row')}, "
            f"{'at worst' if classes.is_ordered else 'most often'} {names[worst]}"
        )
    elif not latest.any():
        tone = "caution"
        headline = f"The state stays {names[0]}, but damage shows in {counted(damaged, 'row')}"
    else:
        headline = _state_headline(latest, names) + _late_warning(diagnosis, latest, names)
    sentences += (
        _unknown_sentences(diagnosis) + _change_sentences(diagnosis) + _driver_sentences(diagnosis)
    )
    if 2 * (unfamiliar := diagnosis.unfamiliar.sum()) >= rows:
        sentences.insert(0, f"Taken at face value: {headline[0].lower()}{headline[1:]}.")
        headline = f"No reliable verdict: {percent(unfamiliar / rows)} of the rows are unfamiliar"
        return Conclusion(headline, "alarm", sentences)
    if unfamiliar and tone != "alarm":
        headline += f"; {counted(unfamiliar, 'row is', 'rows are')} unfamiliar"
        tone = "caution"
    return Conclusion(headline, tone, sentences)


def _state_headline(latest: Array, names: list[str]) -> str:
    headline, worst = f"The latest state is {names[latest.max()]}", (latest == latest.max()).sum()
    if len(latest) == 1:
        return headline
    if worst == len(latest):
        return f"{headline} in each of the {worst:,} groups"
    return f"{headline} in {worst:,} of {len(latest):,} groups"


def _late_warning(diagnosis: Diagnosis, latest: Array, names: list[str]) -> str:
    """A state lags its readings, so it must not hide a last reading that is as bad or worse."""
    verdicts = diagnosis.verdicts[_late_rows(diagnosis)]
    if not len(verdicts) or (worst := verdicts.max()) < latest.max():
        return ""
    if worst == latest.max():
        return f", and perhaps in {(verdicts == worst).sum():,} more"
    return f", but {'the' if len(latest) == 1 else 'a'} last reading is {names[worst]}"


def _unknown_sentences(diagnosis: Diagnosis) -> list[str]:
    doubted = [own for own in by_concern(diagnosis) if own.reason]
    return [f"{state_sentence(diagnosis, own)}." for own in doubted[:3]]


def _change_sentences(diagnosis: Diagnosis) -> list[str]:
    if not (changes := diagnosis.changes):
        return []
    positions = diagnosis.ranking.find(np.fromiter((c.after for c in changes), dtype=object))
    worst = [
        c for c, position in zip(changes, positions, strict=True) if position == positions.max()
    ]
    first = min(worst, key=lambda change: change.time)
    where = "" if first.group is None else f", in group {first.group}"
    when = f"{'on' if Clock.of(diagnosis).kind == 'date' else 'at time'} {moment(first.time)}"
    return [f"The first change to {_class_word(first.after)} came {when}{where}."]


def _driver_sentences(diagnosis: Diagnosis) -> list[str]:
    weights = diagnosis.counts * (
        np.arange(len(diagnosis.ranking)) >= diagnosis.ranking.has_healthy
    )
    shares = weights @ diagnosis.sensor_influence
    if not (strongest := [diagnosis.sensors[n] for n in worst_first(shares, 3) if shares[n] > 0]):
        return []
    verdicts = "verdicts of damage" if diagnosis.ranking.has_healthy else "verdicts"
    return [f"Among the sensors, {listed(strongest)} weighed most in the {verdicts}."]


def doubts_about(diagnosis: Diagnosis, model: DiagnosisModel, scores: Scores | None) -> list[str]:
    rows, doubts = len(diagnosis), []
    if unfamiliar := int(diagnosis.unfamiliar.sum()):
        doubts.append(
            f"{unfamiliar:,} of {counted(rows, 'row')} {'is' if unfamiliar == 1 else 'are'} unlike "
            "any state that the model knows. Damage of an unknown kind would look so, and so "
            "would a faulty sensor."
        )
    if late := _late_alarms(diagnosis):
        doubts.append(
            f"The last reading is worse than the state{late}. One row is too little to change a "
            "state: take further readings."
        )
    if diagnosis.dead_sensors:
        dead = describe_dead(diagnosis.dead_sensors, rows)
        doubts.append(f"{diagnosis.source}: {dead}. The diagnosis rests on the other sensors.")
    if blank := int((diagnosis.verdicts < 0).sum()):
        doubts.append(f"Too few sensors work for a verdict in {counted(blank, 'row')}.")
    if (
        unsure := np.mean(diagnosis.ranked_probabilities.max(axis=1) < _UNSURE_BELOW)
    ) > _MANY_UNSURE:
        doubts.append(f"In {percent(unsure)} of the rows, no class has a probability of 60%.")
    return doubts + label_doubts(scores) + model_doubts(model)


def label_doubts(scores: Scores | None) -> list[str]:
    if scores is None:
        return ["No row has a known label, so the accuracy on this structure is unknown."]
    faults = frequent_mistakes(scores.false_alarms, scores.missed_damage)
    if scores.balanced_accuracy < LOW_SCORE:
        faults.append(f"the balanced accuracy is only {percent(scores.balanced_accuracy)}")
    return [f"Against the table's own labels, {listed(faults)}."] if faults else []


def frequent_mistakes(false_alarms: float, missed_damage: float) -> list[str]:
    kinds = ((missed_damage, "damaged", "healthy"), (false_alarms, "healthy", "damaged"))
    return [
        f"{percent(share)} of the {truth} rows are called {verdict}"
        for share, truth, verdict in kinds
        if share > _MANY_MISTAKES
    ]


def _late_rows(diagnosis: Diagnosis) -> Array:
    """The last row of each group in which its verdict is worse than its state."""
    if (states := diagnosis.states) is None:
        return np.array([], int)
    rows = np.flatnonzero(states >= 0)
    rows = rows[np.argsort(Clock.of(diagnosis).position[rows], kind="stable")]
    last = pd.Series(rows).groupby(_group_codes(diagnosis)[rows]).last().to_numpy()
    return np.asarray(last[diagnosis.verdicts[last] > states[last]])


def _late_alarms(diagnosis: Diagnosis) -> str:
    """Where the last reading is worse than the state, as the end of a sentence."""
    if not len(late := _late_rows(diagnosis)):
        return ""
    if diagnosis.groups is None:
        return f": it is {_class_word(diagnosis.predicted[late[0]])}"
    return f" in group{'s' * (len(late) > 1)} {listed(diagnosis.groups[late], 4)}"


def model_doubts(model: DiagnosisModel) -> list[str]:
    if model.rows is None:
        return []
    doubts, training, method = [], model.rows.training, model.settings.method
    if model.left_out:
        names = listed(sensor.name for sensor in model.left_out)
        doubts.append(f"The model doesn't read {names}: dead when it was fitted.")
    if training.held_out is not None and training.held_out.balanced_accuracy < LOW_SCORE:
        doubts.append(
            "Even on held-out rows of the source, the balanced accuracy is only "
            f"{percent(training.held_out.balanced_accuracy)}: these sensors tell the classes "
            "apart poorly."
        )
    if method == "source-only" or not training.target_rows + training.healthy_rows:
        doubts.append("The classes were not adapted to this structure.")
    elif method in ("dann", "standardize", "coral"):
        doubts.append(
            f"The method {method} assumes that the target has the source's mix of classes. "
            "It invents damage on a structure that is healthier."
        )
    return doubts
