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
    "unchecked loads",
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
        if self.channel:
            return "It is predicted without that sensor and with a wider band."
        return {
            "unknown lines": "Nothing is known there, so the band is open.",
            "phase": "It is predicted from its PSDs alone.",
            "level": "It is predicted as if the structure were linear.",
        }.get(self.cause, "Its band allows only for what the inputs feel, and may be too narrow.")
