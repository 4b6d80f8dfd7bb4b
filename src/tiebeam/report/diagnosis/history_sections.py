"""The parts of a diagnosis page that follow a structure from its baseline."""

from functools import partial

import numpy as np

from tiebeam.diagnosis.baseline.series import YEAR_S
from tiebeam.diagnosis.inputs.times import in_words
from tiebeam.diagnosis.model import DiagnosisModel
from tiebeam.diagnosis.monitoring.model import duration
from tiebeam.diagnosis.results import wording
from tiebeam.diagnosis.results.diagnosis import Diagnosis
from tiebeam.diagnosis.results.history import History
from tiebeam.diagnosis.results.states import CHANGED, UNKNOWN
from tiebeam.report.diagnosis.conclusion import Conclusion
from tiebeam.report.diagnosis.history_figures import plot_sensor, plot_statistic, sensors_by_concern
from tiebeam.report.page import Block, Chart, Section, Table, Tone
from tiebeam.report.words import listed, part_shown

LIMITS = (
    "A diagnosis guides an inspection and doesn't replace one. It sees only changes since the "
    "baseline that these sensors feel: not older damage, nor any that grows as slowly as they "
    "drift."
)
_MOST_STRUCTURES, _MOST_SENSORS, _MOST_EVENTS, _MOST_SENTENCES = 3, 12, 40, 6


def conclude_from_baseline(diagnosis: Diagnosis) -> Conclusion:
    worst, *others = wording.by_concern(diagnosis)
    tone: Tone = "neutral" if worst.code == 0 else "caution" if worst.code == UNKNOWN else "alarm"
    sentences = [f"{wording.state_sentence(diagnosis, own)}." for own in others[:_MOST_SENTENCES]]
    changes = [
        e for e in diagnosis.events if e.kind in ("change", "trend") and e.group == worst.group
    ]
    if changes and worst.code not in (0, UNKNOWN):
        last = changes[-1]
        how = "A trend began" if last.kind == "trend" else "The readings changed"
        sentences.append(
            f"{how} on {in_words(last.time)}, most of all in {listed(last.sensors[:3])}, and this "
            f"was known by {in_words(last.detected)}."
        )
        if worst.code == CHANGED:
            sentences.append("The change is unlike any damage in the source, so it has no grade.")
        elif last.grade_low != last.grade_high:
            sentences.append(
                f"The plausible grades run from {last.grade_low} to {last.grade_high}."
            )
    elif worst.code == 0:
        sentences.append("Any damage that is older than the baseline counts as part of it.")
    for history in diagnosis.histories:
        sentences += [
            wording.earthquake_sentence(time, result)
            for time, result in history.earthquakes[-_MOST_SENTENCES:]
        ]
    return Conclusion(wording.state_sentence(diagnosis, worst), tone, sentences)


def key_figures(diagnosis: Diagnosis) -> list[tuple[str, str]]:
    kinds = [event.kind for event in diagnosis.events]
    return [
        (f"{kinds.count('change') + kinds.count('trend'):,}", "changes and trends"),
        (f"{kinds.count('sensor'):,}", "steps of one sensor alone"),
        (f"{kinds.count('gap'):,}", "gaps in the readings"),
    ]


def history_doubts(diagnosis: Diagnosis, model: DiagnosisModel) -> list[str]:
    doubts = list(model.cautions)
    if lone := [e for e in diagnosis.events if e.kind == "sensor" and e.size is not None]:
        doubts.append(
            f"{listed(dict.fromkeys(event.sensors[0] for event in lone))} moved alone, which is "
            "taken for the gauge's doing. A crack right at a gauge would look the same."
        )
    if diagnosis.is_graded and (diagnosis.unfamiliar & (np.asarray(diagnosis.states) > 0)).any():
        doubts.append(
            "A change is unlike those that the grades were learned on, so its grade is rough."
        )
    spans_s = [history.baseline_s[1] - history.baseline_s[0] for history in diagnosis.histories]
    if min(spans_s, default=YEAR_S) < 0.9 * YEAR_S:
        doubts.append(
            f"The baseline spans only {duration(min(spans_s))}. Weather that it never saw, such as "
            "frost or a heat wave, can read as a change. Fit again once you have a healthy year."
        )
    if not model.environment:
        doubts.append("No condition, such as temperature, is removed, so the limits are wider.")
    return doubts


def history_sections(diagnosis: Diagnosis) -> list[Section]:
    by_group = {history.group: history for history in diagnosis.histories}
    order = [own.group for own in wording.by_concern(diagnosis) if own.group in by_group]
    shown = [by_group[group] for group in order[:_MOST_STRUCTURES]]
    blocks: list[Block] = [
        Chart(
            _titled("Change statistic", own, len(order)),
            partial(plot_statistic, diagnosis, own.group),
            wide=True,
        )
        for own in shown
    ]
    text = (
        "At each time, the mean of the latest readings is compared with that of those before, over "
        "windows from hours to months. Above the limit, something has changed. The statistic then "
        "starts again from the new level. "
    ) + part_shown(len(shown), len(order), "structures", "the worst first")
    return [
        Section("Changes over time", text, blocks + events_table(diagnosis)),
        _sensors(diagnosis, shown[0], len(order)),
    ]


def events_table(diagnosis: Diagnosis) -> list[Block]:
    ranked = sorted(diagnosis.events, key=lambda event: event.grade is not None)
    kept = {id(event) for event in ranked[-_MOST_EVENTS:]}
    events = [event for event in diagnosis.events if id(event) in kept]
    headings, rows = wording.event_rows(diagnosis, events)
    caption = part_shown(
        len(rows), len(diagnosis.events), "events", "changes first, then the latest"
    )
    caption += "The size is the first sensor's change."
    marked = [n for n, event in enumerate(events) if event.grade is not None]
    return [Table("Events", headings, rows, caption, len(headings), marked=marked)] if rows else []


def _sensors(diagnosis: Diagnosis, history: History, structures: int) -> Section:
    shown = sensors_by_concern(history)[:_MOST_SENSORS].tolist()
    text = (
        "Each sensor with the effects of the conditions and the calendar removed. The expected "
        "value follows a gauge's own drift and steps, but no change of the structure: the distance "
        "between the curves is that change. "
    ) + part_shown(len(shown), len(history.sensors), "sensors", "the most changed first")
    charts = [
        Chart(
            history.sensors[n].name,
            partial(plot_sensor, diagnosis, n, history.group),
            height_in=2.2,
        )
        for n in shown
    ]
    return Section(_titled("The sensors", history, structures), text, charts)


def _titled(title: str, history: History, structures: int) -> str:
    return title if structures == 1 else f"{title} of {history.group}"
