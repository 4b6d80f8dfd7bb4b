"""The ways in which a record can be unlike the history."""

from dataclasses import dataclass
from typing import Literal

Cause = Literal[
    "dead sensor",
    "rescaled sensor",
    "faulty sensor",
    "phase",
    "level",
    "changed structure",
    "unknown lines",
]
Sensors = tuple[int, ...]  # positions among the inputs, in rising order


@dataclass(frozen=True)
class Finding:
    """One way in which a record is unlike the history."""

    record: str
    cause: Cause
    message: str
    channel: str | None = None  # the input that the prediction did without

    @property
    def consequence(self) -> str:
        if self.cause == "unknown lines":
            return "Nothing is known there, so the band is open."
        if self.cause == "phase":
            return "It is predicted from its PSDs alone."
        without = "without that sensor and " if self.channel else ""
        return f"It is predicted {without}with a wider band."
