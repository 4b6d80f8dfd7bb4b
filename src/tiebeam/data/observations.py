"""Readings of a structure, one row each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.arrays import frozen
from tiebeam.data.channel import Channel, as_channels
from tiebeam.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

_ROW_FIELDS = ("labels", "groups", "times", "numberings")
NUMBERING = "numbering"


@dataclass(frozen=True, eq=False, repr=False)
class Observations:
    """Features by row. NaN marks a value that was not measured."""

    features: NDArray[np.float64]  # (row, channel)
    channels: tuple[Channel, ...]
    labels: NDArray[Any] | None = None  # any type; None in an object array marks an unlabelled row
    groups: NDArray[Any] | None = None  # rows of one group depend on each other
    times: NDArray[Any] | None = None  # numbers or datetime64
    source: str = "The observations"  # how messages name this data
    time_unit: str | None = None  # where the times are numbers and their unit is known
    numberings: NDArray[Any] | None = None  # rows of one name have the same mode in each column

    def __post_init__(self) -> None:
        features = frozen(self.features, np.float64, 2, f"{self.source}: features (row, channel)")
        object.__setattr__(self, "features", features)
        object.__setattr__(self, "channels", as_channels(self.channels, self.source))
        if features.shape[1] != len(self.channels) or not features.size:
            raise DataError(
                f"{self.source} has {len(features)} rows, {features.shape[1]} feature columns and "
                f"{len(self.channels)} names for them. It needs a row, and a name for each column."
            )
        if (infinite := np.isinf(features)).any():
            row, column = np.unravel_index(infinite.argmax(), infinite.shape)
            raise DataError(
                f"{self.source}: '{self.channels[column].name}' is infinite in data row {row + 1}. "
                "Correct the value, or leave it empty if the sensor failed."
            )
        for name in _ROW_FIELDS:
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, frozen(values, None, 1, f"{self.source}: {name}"))
                if len(values) != len(features):
                    raise DataError(
                        f"{self.source} has {len(features)} rows but {len(values)} {name}."
                    )

    def __len__(self) -> int:
        return len(self.features)

    def take_rows(
        self, rows: Sequence[int] | NDArray[np.intp] | NDArray[np.bool_]
    ) -> "Observations":
        index = np.asarray(rows)
        present = (name for name in _ROW_FIELDS if getattr(self, name) is not None)
        columns = {name: getattr(self, name)[index] for name in present}
        return replace(self, features=self.features[index], **columns)

    def to_frame(self) -> "pd.DataFrame":
        """The observations table: `group`, `time`, the features, `numbering` and `label`."""
        import pandas as pd

        frame = pd.DataFrame(self.features, columns=[c.heading for c in self.channels])
        keys = {"group": self.groups, Channel("time", self.time_unit).heading: self.times}
        before = pd.DataFrame({name: value for name, value in keys.items() if value is not None})
        marks = {NUMBERING: self.numberings, "label": self.labels}
        after = pd.DataFrame({name: value for name, value in marks.items() if value is not None})
        return pd.concat([before, frame, after], axis=1)

    def __repr__(self) -> str:
        labelled = "unlabelled" if self.labels is None else "labelled"
        return f"<Observations: {len(self)} rows, {len(self.channels)} features, {labelled}>"
