"""What happened to a structure, and when it became known."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

import pandas as pd

Kind = Literal["change", "trend", "sensor", "gap"]


@dataclass(frozen=True, kw_only=True)
class Event:
    group: Any = None
    time: Any  # when it began
    detected: Any  # the last reading that the finding needed
    kind: Kind
    sensors: tuple[str, ...] = ()  # those that show it, the strongest first
    size: float | None = None  # the first sensor's change
    unit: str | None = None
    grade: Any = None  # the state from then on
    grade_low: Any = None  # with the next, the range of plausible classes
    grade_high: Any = None
    until: Any = None  # the end of a gap that has ended
    note: str = ""


def events_frame(events: Sequence[Event]) -> pd.DataFrame:
    rows = [vars(event) | {"sensors": ", ".join(event.sensors)} for event in events]
    frame = pd.DataFrame(rows, columns=[field.name for field in fields(Event)], dtype=object)
    typed = ["time", "detected", "until", "size"]
    return frame.assign(**{name: frame[name].infer_objects() for name in typed})
