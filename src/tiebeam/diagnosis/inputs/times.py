"""A table's times as seconds, and back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.observations import Observations
from tiebeam.data.units import convert
from tiebeam.diagnosis.arrays import Floats
from tiebeam.errors import DataError


@dataclass(frozen=True)
class TimeAxis:
    """Dates, or numbers with a unit of time."""

    unit_s: float | None  # None for dates
    zone: Any = None

    @classmethod
    def of(cls, table: Observations) -> "TimeAxis | None":
        """None where the times are absent, text, or numbers without a unit."""
        if (
            table.times is None
            or not (times := pd.Index(table.times).infer_objects()).notna().any()
        ):
            return None
        if isinstance(times, pd.DatetimeIndex):
            return cls(None, times.tz)
        if times.dtype.kind not in "iuf" or table.time_unit is None:
            return None
        own, second = Channel("time", table.time_unit), Channel("time", "s")
        return cls(float(convert(np.ones(1), own, second, table.source)[0]))

    @property
    def is_dated(self) -> bool:
        return self.unit_s is None

    def seconds(self, times: NDArray[Any] | None) -> Floats:
        """NaN for a row without a time. A date without a zone is taken as it stands."""
        if self.unit_s is not None:
            return np.asarray(times, np.float64) * self.unit_s
        moments = pd.to_datetime(pd.Index(np.asarray(times)), utc=True)
        return np.asarray((moments - pd.Timestamp(0, tz="UTC")).total_seconds(), np.float64)

    def times(self, seconds: Floats) -> "pd.Index[Any]":
        if self.unit_s is not None:
            return pd.Index(seconds / self.unit_s)
        moments = pd.to_datetime(np.round(seconds * 1000).astype(np.int64), unit="ms")
        return moments if self.zone is None else moments.tz_localize("UTC").tz_convert(self.zone)

    def words(self, seconds: float) -> str:
        """Such as "1 July 2025, 14:30", or "time 12"."""
        return in_words(self.time(seconds))

    def time(self, seconds: float) -> Any:
        return self.times(np.array([seconds]))[0]

    def parse(self, time: object, what: str) -> float:
        """The seconds of one time that the user gave: a date, "now", or a number."""
        try:
            if self.unit_s is not None:
                return float(str(time)) * self.unit_s
            moment = pd.Timestamp.now(self.zone) if time == "now" else pd.Timestamp(_iso(time))
            return float(self.seconds(np.array([moment]))[0])
        except (ValueError, TypeError):
            wanted = (
                "a date such as 2025-07-01, or now" if self.is_dated else "a number, as they are"
            )
            raise DataError(
                f"{what} is {time!r}, unlike the data's times. Give {wanted}."
            ) from None


def _iso(time: Any) -> Any:
    """Text must have the year first: 01/07/2025 could be either of two days."""
    return pd.to_datetime(time, format="ISO8601") if isinstance(time, str) else time


def moment(time: object) -> str:
    """A row's time, for people to read."""
    if isinstance(time, np.datetime64 | pd.Timestamp):
        return str(pd.Timestamp(time).round("s")).removesuffix(" 00:00:00")
    return f"{time:.12g}" if isinstance(time, float) else str(time)


def in_words(time: Any) -> str:
    if not isinstance(time, np.datetime64 | pd.Timestamp):
        return f"time {moment(time)}"
    date = pd.Timestamp(time)
    clock = f", {date:%H:%M:%S}".removesuffix(":00").removesuffix(", 00:00")
    zone = "" if date.tz is None else f" {date.tzname()}"
    return f"{date.day} {date.month_name()} {date.year}{clock}{zone}"
