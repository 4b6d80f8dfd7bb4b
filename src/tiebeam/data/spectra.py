"""Power spectral densities of several records on one frequency grid."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.arrays import frozen
from tiebeam.data.channel import Channel, as_channels, as_named, find_channels, turned
from tiebeam.errors import DataError, SettingsError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class WelchSettings:
    """How spectra come from time records: Hann window, half overlap, mean removed.

    A field that is None is chosen from the records. `Spectra.welch` holds what was used.
    """

    resolution_hz: float | None = None
    band_hz: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.resolution_hz is not None and not 0 < self.resolution_hz < np.inf:
            raise SettingsError(f"The resolution must be above 0 Hz, not {self.resolution_hz}.")
        if self.band_hz is not None:
            band_hz = tuple(map(float, self.band_hz))
            if len(band_hz) != 2 or not 0 <= band_hz[0] <= band_hz[1] < np.inf:
                raise SettingsError(
                    f"The band must be a low and a high frequency from 0 Hz up, not {band_hz}."
                )
            object.__setattr__(self, "band_hz", band_hz)


def same_lines(first_hz: NDArray[np.float64], second_hz: NDArray[np.float64]) -> bool:
    """Whether two grids are one, but for the rounding of printed frequencies."""
    if len(first_hz) != len(second_hz):
        return False
    spacing_hz = np.gradient(first_hz) if len(first_hz) > 1 else 1e-3 * first_hz
    return bool((np.abs(first_hz - second_hz) <= 0.03 * spacing_hz).all())


def describe_lines(frequency_hz: NDArray[np.float64]) -> str:
    return f"{len(frequency_hz)} lines from {frequency_hz[0]:g} to {frequency_hz[-1]:g} Hz"


@dataclass(frozen=True, eq=False, repr=False)
class Spectra:
    """One-sided PSDs. NaN marks a value that was not measured."""

    psd: NDArray[np.float64]  # (record, frequency, channel)
    frequency_hz: NDArray[np.float64]  # strictly increasing
    channels: tuple[Channel, ...]  # units are those of the PSD
    records: tuple[str, ...] = ()  # numbered when not given
    groups: tuple[str, ...] = ()  # one a record; each record is its own group when not given
    # (record, frequency, channel i, channel j): mean of conj(X_i) X_j, as SciPy's csd(x_i, x_j)
    cross: NDArray[np.complex64] | None = None
    welch: WelchSettings | None = None  # set when the spectra were estimated from time records
    source: str = "The spectra"  # how messages name this data

    def __post_init__(self) -> None:
        psd = frozen(self.psd, np.float64, 3, f"{self.source}: psd (record, frequency, channel)")
        records = tuple(map(str, self.records)) or tuple(f"{n + 1}" for n in range(len(psd)))
        fields = {
            "psd": psd,
            "frequency_hz": frozen(self.frequency_hz, np.float64, 1, f"{self.source}: frequency"),
            "channels": as_channels(self.channels, self.source),
            "records": records,
            "groups": tuple(map(str, self.groups)) or records,
        }
        for name, value in fields.items():
            object.__setattr__(self, name, value)
        self._check_axes()
        self._check_values()

    def _check_axes(self) -> None:
        shape = (len(self.records), len(self.frequency_hz), len(self.channels))
        if self.psd.shape != shape or len(self.groups) != shape[0] or not self.psd.size:
            raise DataError(
                f"{self.source}: PSDs of shape {self.psd.shape} don't fit {shape[0]} records in "
                f"{len(self.groups)} group entries, {shape[1]} lines and {shape[2]} channels."
            )
        if self.cross is not None and self.cross.shape != (*shape, shape[2]):
            raise DataError(
                f"{self.source}: cross-spectra need the shape {(*shape, shape[2])}, "
                f"not {self.cross.shape}."
            )
        if len(set(self.records)) < len(self.records):
            name, _ = Counter(self.records).most_common(1)[0]
            raise DataError(f"{self.source} has two records named '{name}'. Rename one.")
        lines = self.frequency_hz
        if not (np.isfinite(lines).all() and lines[0] >= 0 and (np.diff(lines) > 0).all()):
            raise DataError(
                f"{self.source}: frequencies must start at 0 Hz or above and strictly increase."
            )

    def _check_values(self) -> None:
        if (wrong := (self.psd < 0) | np.isinf(self.psd)).any():
            position = np.unravel_index(wrong.argmax(), wrong.shape)
            raise DataError(
                f"{self.locate(*map(int, position))} is {self.psd[position]:g}. A PSD is finite "
                "and never negative: give linear values, not decibels."
            )

    def locate(self, record: int, line: int, channel: int) -> str:
        """Where a value stands, for a message."""
        return (
            f"{self.source}: channel '{self.channels[channel].name}' of record "
            f"'{self.records[record]}' at {self.frequency_hz[line]:g} Hz"
        )

    def take_records(self, positions: Sequence[int] | NDArray[np.intp]) -> "Spectra":
        rows = list(positions)
        return replace(
            self,
            psd=self.psd[rows],
            records=tuple(self.records[row] for row in rows),
            groups=tuple(self.groups[row] for row in rows),
            cross=None if self.cross is None else self.cross[rows],
        )

    def select_channels(self, names: Sequence[str]) -> "Spectra":
        columns = find_channels(self.channels, names, self.source, "Choose among those.")
        return replace(
            self,
            psd=self.psd[..., columns],
            channels=tuple(self.channels[column] for column in columns),
            cross=None if self.cross is None else self.cross[..., columns, :][..., columns],
        )

    def facing(self, names: Iterable[str]) -> "Spectra":
        """The spectra, with each channel that answers to one of the names under that name."""
        channels = as_named(self.channels, names := list(names), self.source)
        named = self if channels == self.channels else replace(self, channels=channels)
        return named.turned_to(names)

    def turned_to(self, names: Iterable[str]) -> "Spectra":
        """The spectra, with any of the named points that they hold in reverse turned round."""
        channels, signs = turned(self.channels, names, self.source)
        if (signs == 1).all():
            return self
        cross = None if self.cross is None else self.cross * np.outer(signs, signs)
        return replace(self, channels=channels, cross=cross)

    def within_band(self, low_hz: float, high_hz: float) -> "Spectra":
        inside = (self.frequency_hz >= low_hz) & (self.frequency_hz <= high_hz)
        if not inside.any():
            raise DataError(
                f"{self.source} has {describe_lines(self.frequency_hz)}, and none between "
                f"{low_hz:g} and {high_hz:g} Hz. Choose another band."
            )
        return self.take_lines(np.flatnonzero(inside))

    def take_lines(self, lines: slice | NDArray[np.intp]) -> "Spectra":
        lines_hz = self.frequency_hz[lines]
        return replace(
            self,
            psd=self.psd[:, lines],
            frequency_hz=lines_hz,
            cross=None if self.cross is None else self.cross[:, lines],
            welch=self.welch and replace(self.welch, band_hz=(lines_hz[0], lines_hz[-1])),
        )

    def as_stored(self) -> "Spectra":
        """As they go into a file. A kind that knows more of its records puts that in the groups."""
        to_spectra: Callable[[], Spectra] = getattr(self, "to_spectra", lambda: self)
        return to_spectra()

    def to_frame(self) -> "pd.DataFrame":
        """The spectra table: one row for each record and line."""
        import pandas as pd

        lines = len(self.frequency_hz)
        keys = {
            "record": np.repeat(self.records, lines),
            "group": np.repeat(self.as_stored().groups, lines),
            "frequency_hz": np.tile(self.frequency_hz, len(self.records)),
        }
        values = {c.heading: self.psd[..., n].ravel() for n, c in enumerate(self.channels)}
        return pd.DataFrame(keys | values)

    def __repr__(self) -> str:
        return (
            f"<Spectra: {len(self.records)} records in {len(set(self.groups))} groups, "
            f"{len(self.channels)} channels, {describe_lines(self.frequency_hz)}>"
        )
