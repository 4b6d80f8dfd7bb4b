"""What following a structure finds, before any of it is graded."""

from dataclasses import dataclass
from enum import Enum, auto

from tiebeam.diagnosis.arrays import Floats, Mask


class Cause(Enum):
    STEP = auto()  # of the structure
    TREND = auto()
    MEASURED_AGAIN = auto()  # the last step or trend, from more readings
    RETURN = auto()  # to where the readings were before any change
    ACCEPTED = auto()  # a step or a trend among the healthy rows themselves
    GAUGE_STEP = auto()
    GAUGE_DRIFT = auto()
    REPLACED = auto()  # this and the next two are declared in the log
    REPAIR = auto()
    SOUND = auto()


@dataclass(frozen=True, eq=False)
class Departure:
    cause: Cause
    time_s: float
    detected_s: float
    size: Floats  # (sensor,): NaN where it is unknown, or no part of this
    total: Floats  # (sensor,): the structure's whole change since it was last known to be healthy


@dataclass(frozen=True, eq=False)
class Check:
    """A test at a known time that found nothing: across a gap, or for a declared earthquake."""

    time_s: float
    is_declared: bool
    is_blind: bool  # most sensors have no readings on one side of it
    found: Mask  # (example,): the source's damage that it would have shown
