"""The margin of predicted PSDs against a specification given as breakpoints."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tiebeam.data.channel import Channel, as_channels, find_channels
from tiebeam.data.units import convert
from tiebeam.errors import DataError, list_names, warn
from tiebeam.io.atomic import PathLike
from tiebeam.io.options import DEFAULT_READING, ReadOptions
from tiebeam.sensing.arrays import Floats
from tiebeam.sensing.decibels import to_db
from tiebeam.sensing.prediction import Prediction
from tiebeam.sensing.readout import bounds_db

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Specification:
    """Upper limits on PSDs, joined by straight lines on log-log axes.

    One column applies to every output, unless it bears an output's name. Several are matched to
    the outputs by name. A frequency given twice is a step.
    """

    frequency_hz: Floats  # (breakpoint,)
    psd: Floats  # (breakpoint, column)
    channels: tuple[Channel, ...] = (Channel("limit"),)
    source: str = "The specification"

    def __post_init__(self) -> None:
        lines = np.asarray(self.frequency_hz, np.float64)
        psd = np.asarray(self.psd, np.float64)
        psd = psd[:, None] if psd.ndim == 1 else psd
        channels = as_channels(self.channels, self.source)
        if lines.size < 2 or psd.shape != (lines.size, len(channels)) or not channels:
            raise DataError(
                f"{self.source} needs two or more breakpoints, each a frequency and a PSD for "
                "every column."
            )
        if not all((np.isfinite(values) & (values > 0)).all() for values in (lines, psd)):
            raise DataError(
                f"{self.source} has an empty, zero or negative value. Give frequencies above "
                "0 Hz, and PSDs in linear units, not decibels."
            )
        order = np.argsort(lines, kind="stable")
        checked = {"frequency_hz": lines[order], "psd": psd[order], "channels": channels}
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def read(cls, path: PathLike, options: ReadOptions = DEFAULT_READING) -> "Specification":
        """Read a table of a frequency column and one or more PSD columns."""
        from tiebeam.io.read import read_table

        table = read_table(path, options)
        columns = {Channel.parse(str(heading)): cells for heading, cells in table.items()}
        if text := [c.name for c, cells in columns.items() if cells.dtype.kind not in "fiu"]:
            raise DataError(
                f"{path} has text in {list_names(text)}. Keep frequency and PSDs alone."
            )
        axes = [channel for channel in columns if re.match(r"freq|f$|hz$", channel.key)]
        if len(axes) != 1:
            raise DataError(f"{path} needs one frequency column. Name it frequency_hz.")
        lines = columns.pop(axes[0]).to_numpy(np.float64)
        lines = convert(lines, axes[0], Channel(axes[0].name, "Hz"), str(path))
        return cls(lines, np.transpose(list(columns.values())), tuple(columns), str(path))

    def limits(self, frequency_hz: Floats, outputs: tuple[Channel, ...]) -> Floats:
        """(line, output), in the outputs' units; NaN where the specification says nothing."""
        if len(self.channels) == 1 and self.channels[0].key not in {c.key for c in outputs}:
            column_by_output = dict.fromkeys(range(len(outputs)), 0)
        else:
            names = (channel.name for channel in self.channels)
            remedy = f"Name the columns of {self.source} after the outputs."
            positions = find_channels(outputs, names, "The prediction", remedy)
            column_by_output = {output: column for column, output in enumerate(positions)}
        inside = (frequency_hz >= self.frequency_hz[0]) & (frequency_hz <= self.frequency_hz[-1])
        limits = np.full((len(frequency_hz), len(outputs)), np.nan)
        for output, column in column_by_output.items():
            values = self.psd[:, column].astype(np.float64)
            values = convert(values, self.channels[column], outputs[output], self.source)
            logs = np.interp(
                np.log(frequency_hz[inside]), np.log(self.frequency_hz), np.log(values)
            )
            limits[inside, output] = np.exp(logs)
        return limits


def margins(prediction: Prediction, specification: Specification) -> "pd.DataFrame":
    """The least headroom under the limit, for each record and output. Negative is an excess.

    The verdict is `within` or `exceeds` only where the 90% bounds agree, and an unfamiliar record
    is never called `within`.
    """
    import pandas as pd

    lines = prediction.frequency_hz
    limits = specification.limits(lines, prediction.channels)
    covered = f"the prediction covers {lines[0]:g} to {lines[-1]:g} Hz"
    first, last = specification.frequency_hz[[0, -1]]
    asked = f"{specification.source} runs from {first:g} to {last:g} Hz"
    if np.isnan(limits).all():
        raise DataError(f"{asked}, but {covered}. Check the frequency unit.")
    step_hz = np.diff(lines).max(initial=0)
    if first < lines[0] - step_hz or last > lines[-1] + step_hz:
        warn(f"{asked}, but {covered}. The margins say nothing about the rest.")
    rows = []
    for record, name in enumerate(prediction.records):
        scenarios_db = to_db(prediction.scenarios(record))
        for n in np.flatnonzero(~np.isnan(limits).all(axis=0)):
            inside = ~np.isnan(limits[:, n])
            limit_db = to_db(limits[inside, n])
            headroom_db = limit_db - to_db(prediction.psd[record, inside, n])
            least_db = (limit_db - scenarios_db[:, inside, n]).min(axis=1)
            low, high = bounds_db(
                headroom_db.min(), least_db, prediction.bands[record].scenario_factor
            )
            safe = low > 0 and name not in prediction.unfamiliar
            verdict = "within" if safe else "exceeds" if high < 0 else "uncertain"
            figures = (lines[inside][headroom_db.argmin()], headroom_db.min(), low, high)
            rows.append((name, prediction.channels[n].name, *map(float, figures), verdict))
    figures_named = ["frequency_hz", "margin_db", "margin_low_db", "margin_high_db"]
    return pd.DataFrame(rows, columns=["record", "channel", *figures_named, "verdict"])
