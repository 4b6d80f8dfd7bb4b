"""States and events in plain words, for the terminal and the report alike."""

import re
from collections.abc import Sequence

import numpy as np

from tiebeam.diagnosis.inputs.times import in_words, moment
from tiebeam.diagnosis.results.diagnosis import Diagnosis
from tiebeam.diagnosis.results.events import Event
from tiebeam.diagnosis.results.states import CHANGED, UNKNOWN, LatestState, state_labels


def by_concern(diagnosis: Diagnosis) -> list[LatestState]:
    """The worst class first, then changes without a grade, then unknown states."""
    rank = {CHANGED: 0.7, UNKNOWN: 0.3}
    return sorted(diagnosis.latest, key=lambda latest: -rank.get(latest.code, latest.code))


def state_sentence(diagnosis: Diagnosis, latest: LatestState) -> str:
    """Without a full stop, so that it can be a headline."""
    of = "" if latest.group is None or len(diagnosis.latest) == 1 else f" of {latest.group}"
    if latest.code == UNKNOWN:
        return f"The state{of} is unknown: {latest.reason}"
    if latest.code == 0:
        has_baseline = any(history.group == latest.group for history in diagnosis.histories)
        found = f"No change{of} from the baseline" if has_baseline else f"No damage{of} found"
        sentence = f"{found}, up to {in_words(latest.last_reading)}"
        return f"{sentence}; but {latest.reason}" if latest.reason else sentence
    label = state_labels(diagnosis.ranking, np.array([latest.code]))[0]
    # A bare number would read as a count.
    word = label if any(map(str.isalpha, str(label))) else f"class {label}"
    sentence = f"The latest state{of} is {word}, since {in_words(latest.since)}"
    return f"{sentence}; {latest.reason}" if latest.reason else sentence


def earthquake_sentence(time: object, result: str) -> str:
    return f"The declared earthquake of {in_words(time)}: {result}."


def event_rows(
    diagnosis: Diagnosis, events: Sequence[Event]
) -> tuple[list[str], list[tuple[object, ...]]]:
    """Headings and rows for a short table. One structure needs no column for its group."""
    skip = int(len(diagnosis.latest) == 1)
    rows = [
        (
            event.group,
            re.sub(r"(?<=\d\d:\d\d):00", "", moment(event.time), count=1),
            event.kind,
            _sensor_words(event, len(diagnosis.sensors)),
            _size_words(event),
            "; ".join(filter(None, (_grade_words(event), _note_words(event)))),
        )[skip:]
        for event in events
    ]
    return ["Group", "Time", "Kind", "Sensors", "Size", "Finding"][skip:], rows


def _grade_words(event: Event) -> str:
    if event.grade is None:
        return ""
    is_sure = event.grade_low is None or event.grade_low == event.grade_high
    return f"{event.grade}" + ("" if is_sure else f" ({event.grade_low} to {event.grade_high})")


def _size_words(event: Event) -> str:
    return "" if event.size is None else f"{event.size:+.3g} {event.unit or ''}".strip()


def _sensor_words(event: Event, sensor_count: int, most: int = 3) -> str:
    if len(event.sensors) == sensor_count > 1 and event.size is None:
        return "all"
    more = len(event.sensors) - most
    return ", ".join(event.sensors[:most]) + (f" and {more} more" if more > 0 else "")


def _note_words(event: Event) -> str:
    return event.note if event.until is None else f"{event.note}, until {in_words(event.until)}"
