"""One structure's readings against its baseline, for figures and for a closer look."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tiebeam.data.channel import Channel
from tiebeam.diagnosis.arrays import Floats
from tiebeam.diagnosis.inputs.times import TimeAxis
from tiebeam.diagnosis.results.events import Event

_FOLLOWED_CELLS = 16


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """Means of cells of time. Those before the table's first row are the baseline's."""

    group: Any
    axis: TimeAxis
    sensors: tuple[Channel, ...]
    baseline_s: tuple[float, float]
    times_s: Floats  # (cell,)
    levels: Floats  # (cell, sensor): without the conditions, from the baseline's median
    changes: Floats  # (cell, sensor): the structure's own change, as it was measured
    jitter: Floats  # (sensor,): the usual change from one cell to the next
    statistic: Floats  # (cell,): above 1, something has changed
    events: tuple[Event, ...]
    earthquakes: tuple[tuple[Any, str], ...]  # each declared one, and what its test found

    @property
    def expected(self) -> Floats:
        """(cell, sensor): where an unchanged structure would read, with its gauges' drift."""
        drifting = pd.DataFrame(self.levels - self.changes)
        recent = drifting.rolling(_FOLLOWED_CELLS, min_periods=1).median().shift()
        return np.asarray(recent.to_numpy())

    def to_frame(self) -> pd.DataFrame:
        """`time`, `statistic`, then each sensor's level and its expected value."""
        columns: dict[str, Any] = {
            "time": self.axis.times(self.times_s),
            "statistic": self.statistic,
        }
        for sensor, level, expected in zip(
            self.sensors, self.levels.T, self.expected.T, strict=True
        ):
            columns[sensor.heading] = level
            columns[Channel(f"{sensor.name}_expected", sensor.unit).heading] = expected
        return pd.DataFrame(columns)

    def __repr__(self) -> str:
        return f"<History: {len(self.sensors)} sensors, {len(self.events)} events>"
