"""A specification: upper limits on PSDs, given as breakpoints."""

from dataclasses import dataclass

import numpy as np

from tiebeam.data.channel import Channel, as_channels, find_channels, name_key
from tiebeam.data.points import opposite
from tiebeam.data.units import convert, is_convertible, is_same_unit
from tiebeam.errors import DataError, list_names, warn
from tiebeam.io.atomic import PathLike
from tiebeam.io.options import DEFAULT_READING, ReadOptions
from tiebeam.spectral.arrays import Floats


@dataclass(frozen=True, eq=False)
class Specification:
    """Upper limits on PSDs, joined by straight lines on log-log axes.

    One column applies to every output of its unit, unless it bears an output's name. Several are
    matched to the outputs by name. A frequency given twice is a step.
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
        steps = np.diff(lines)
        if (steps > 0).any() and (steps < 0).any():
            raise DataError(
                f"{self.source} has its frequencies out of order, as when 1.000 is meant for "
                "1000. Check them, and sort the breakpoints by frequency."
            )
        order = slice(None, None, -1 if (steps <= 0).all() else 1)
        checked = {"frequency_hz": lines[order], "psd": psd[order], "channels": channels}
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def read(cls, path: PathLike, options: ReadOptions = DEFAULT_READING) -> "Specification":
        """Read a table of breakpoints and slopes, or the PSDs of one record in a universal file."""
        from tiebeam.sensing.results.specification_table import read_breakpoints

        return cls(*read_breakpoints(path, options), str(path))

    def limits(self, frequency_hz: Floats, outputs: tuple[Channel, ...]) -> Floats:
        """(line, output), in the outputs' units; NaN where the specification says nothing."""
        # A PSD has no sign, so a point that faces the other way is the same output.
        turned = {name_key(opposite(c.name) or c.name): c.name for c in outputs}
        own = {channel.key: channel.name for channel in outputs}
        names = [(turned | own).get(channel.key, channel.name) for channel in self.channels]
        if len(names) == 1 and names[0] not in own.values():
            column_by_output = dict.fromkeys(self._of_its_unit(outputs), 0)
        else:
            remedy = f"Name the columns of {self.source} after the outputs."
            positions = find_channels(outputs, names, "The prediction", remedy)
            column_by_output = {output: column for column, output in enumerate(positions)}
        limits = np.full((len(frequency_hz), len(outputs)), np.nan)
        for output, column in column_by_output.items():
            values = self.psd[:, column].astype(np.float64)
            values = convert(values, self.channels[column], outputs[output], self.source)
            limits[:, output] = self._at_lines(values, frequency_hz)
        return limits

    def _of_its_unit(self, outputs: tuple[Channel, ...]) -> list[int]:
        """The outputs that a lone column applies to."""
        units = dict.fromkeys(output.unit for output in outputs if output.unit)
        unit = self.channels[0].unit or next(iter(units), "")
        alike = [n for n, c in enumerate(outputs) if not c.unit or is_convertible(unit, c.unit)]
        if not self.channels[0].unit and not all(is_same_unit(unit, other) for other in units):
            warn(
                f"{self.source} states no unit, so the same numbers limit {list_names(units)}. If "
                "they are for one of those, say so in the heading, as in 'limit [g^2/Hz]'."
            )
            return list(range(len(outputs)))
        if not alike:
            raise DataError(
                f"{self.source} is in {unit}, which can't be converted to any output's unit: "
                f"{list_names(units)}. Correct the heading."
            )
        return alike

    def _at_lines(self, values: Floats, lines_hz: Floats) -> Floats:
        """A step on a line takes its lower side, and a notch between lines binds the nearest."""
        breaks_hz = self.frequency_hz
        held_hz = np.clip(lines_hz, breaks_hz[0], breaks_hz[-1])
        smooth = np.exp(np.interp(np.log(held_hz), np.log(breaks_hz), np.log(values)))
        limits = np.where(held_hz == lines_hz, smooth, np.nan)
        # Exactly, or rounding would make a notch of the first or last breakpoint.
        smooth[lines_hz < breaks_hz[0]], smooth[lines_hz > breaks_hz[-1]] = values[[0, -1]]
        for break_hz, value in zip(breaks_hz, values, strict=True):
            after = int(np.searchsorted(lines_hz, break_hz))
            nearest = int(abs(lines_hz - break_hz).argmin())
            is_notch = 0 < after < len(lines_hz) and value < smooth[after - 1 : after + 1].min()
            if is_notch or np.isclose(lines_hz[nearest], break_hz, rtol=1e-9, atol=0):
                limits[nearest] = np.fmin(limits[nearest], value)
        return limits
