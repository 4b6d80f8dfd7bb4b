"""A structure's modes over its records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.observations import Observations
from tiebeam.data.units import convert
from tiebeam.errors import SettingsError, warn
from tiebeam.io.atomic import PathLike
from tiebeam.io.contents import Paths
from tiebeam.io.options import DEFAULT_READING, ReadOptions
from tiebeam.option_names import option
from tiebeam.spectral.feature_names import DEFAULT_MODES, MOST_MODES, damping_name, mode_name
from tiebeam.spectral.modes.first_modes import first_reference
from tiebeam.spectral.modes.forcing import FORCED_ODDS
from tiebeam.spectral.modes.of_records import SEGMENTS, Reading, RecordReader
from tiebeam.spectral.modes.reference import ModeReference
from tiebeam.spectral.modes.tracking import step
from tiebeam.spectral.record_times import RowKeys
from tiebeam.spectral.welch import Data

_LOST_FOR = 5  # records in which a mode that is mostly there must not be missing by chance
_SHARP_FROM_LINE = 50  # here two modes 6% apart are three lines apart, and so two peaks


@dataclass(frozen=True, eq=False, repr=False)
class ModeHistory:
    """One row a record, in order of time where that is known. NaN marks a mode not found."""

    frequency_hz: NDArray[np.float64]  # (record, mode)
    damping: NDArray[np.float64]  # as a share of the critical
    records: tuple[str, ...]
    keys: RowKeys
    temperatures: dict[Channel, NDArray[np.float64]]
    others_hz: tuple[NDArray[np.float64], ...]  # each record's clear modes that have no column
    reference: ModeReference  # after the last record
    numbering_spacing_hz: float = 0.0  # of the lines, where these records gave the modes numbers

    @property
    def times(self) -> NDArray[Any] | None:
        return self.keys.times

    @property
    def names(self) -> list[str]:
        return [mode_name(n + 1) for n in range(self.frequency_hz.shape[1])]

    @property
    def is_coarse(self) -> bool:
        """Whether the modes were numbered on lines too far apart to show them all."""
        return bool((self.frequency_hz < _SHARP_FROM_LINE * self.numbering_spacing_hz).any())

    def to_observations(self, damping: bool = False) -> Observations:
        """The table for a diagnosis: frequencies, any damping in percent, and temperatures."""
        columns = {
            Channel(name, "Hz"): own
            for name, own in zip(self.names, self.frequency_hz.T, strict=True)
        }
        if damping:
            columns |= {
                Channel(damping_name(n), "%"): 100 * own for n, own in enumerate(self.damping.T, 1)
            }
        columns |= self.temperatures
        values = np.column_stack(list(columns.values()))
        table = Observations(
            values, tuple(columns), None, self.keys.groups, self.times, "The modes"
        )
        return replace(table, numberings=np.full(len(table), self.reference.numbering, object))

    def to_frame(self, damping: bool = False) -> pd.DataFrame:
        return self.to_observations(damping).to_frame()

    def summary(self) -> tuple[list[str], list[list[str]]]:
        """Headings, and a row of text for each mode."""
        rows = []
        for name, own_hz, damping in zip(
            self.names, self.frequency_hz.T, self.damping.T, strict=True
        ):
            own_hz, damping = own_hz[np.isfinite(own_hz)], damping[np.isfinite(damping)]
            ends = [f"{own_hz[n]:#.4g}" if len(own_hz) else "–" for n in (0, -1)]
            usual = f"{np.median(damping):.1%}" if len(damping) else "–"
            rows.append([name, *ends, usual, f"{len(own_hz)} of {len(self.records)}"])
        return ["Mode", "First [Hz]", "Last [Hz]", "Damping", "Found in"], rows

    def doubts(self) -> list[str]:
        """What a reader of the table should be told."""
        is_found, doubts = np.isfinite(self.frequency_hz), []
        if not self.reference.count:
            return [
                "No mode stands clear in these records, so the modes' columns are empty. Give "
                f"longer records, finer spectra or another {option('band')}; or, for a machine, "
                f"{option('bands-per-octave', 1)} for its levels."
            ]
        if self.is_coarse:
            lowest_hz = np.nanmin(self.frequency_hz)
            needed_s = SEGMENTS * _SHARP_FROM_LINE / lowest_hz
            doubts.append(
                f"Lines {self.numbering_spacing_hz:.2g} Hz apart are too coarse to count the modes "
                f"near {lowest_hz:.3g} Hz: a lower or a close one can go unseen, and then mode_1 "
                f"is another mode here than in other tables. Use a {option('reference')} from time "
                f"records or windows of {needed_s:.3g} s or more, or a "
                f"narrower {option('band')} if they are that long."
            )
        for name, found in zip(self.names, is_found.T, strict=True):
            missing = len(found) - 1 - np.flatnonzero(found).max(initial=-1)
            if not found.any():
                doubts.append(f"{name} was found in no record, so its column is empty.")
            elif missing >= _LOST_FOR and (1 - found[:-missing].mean()) ** missing < 0.01:
                doubts.append(
                    f"{name} was not found in the last {missing} records, from "
                    f"'{self.records[-missing]}' on. It is no longer excited, or sensors have "
                    "changed, or the structure has changed so much that the mode is another."
                )
        return doubts

    def __repr__(self) -> str:
        return f"<ModeHistory: {len(self.names)} modes in {len(self.records)} records>"


def track_modes(
    data: Data | Paths,
    modes: int | None = None,
    *,
    reference: ModeReference | PathLike | None = None,
    band_hz: tuple[float, float] | None = None,
    window_s: float | None = None,
    options: ReadOptions = DEFAULT_READING,
) -> ModeHistory:
    """Find one structure's modes in each record, and follow them by frequency and shape.

    Parameters
    ----------
    data
        Time records, spectra, or their files and folders. Time records show more than spectra.
    modes
        How many, from the lowest up. By default the reference's, or else up to three.
    reference
        An earlier result's `reference`, or its file. The modes then keep their numbers.
    band_hz
        The lowest and the highest frequency at which to look. By default the reference's.
    window_s
        Cut time records into windows of this length. Spectra are taken to be of such windows.
    """
    if modes is not None and not (isinstance(modes, Integral) and 1 <= modes <= MOST_MODES):
        raise SettingsError(f"Ask for 1 to {MOST_MODES} {option('modes')}, not {modes}.")
    if reference is not None and not isinstance(reference, ModeReference):
        reference = ModeReference.load(reference)
    if reference is not None and (modes or 0) > reference.count:
        raise SettingsError(
            f"The {option('reference')} has {reference.count} modes, not {modes}. Ask for no "
            "more, or make it again."
        )
    band_hz = band_hz or (reference.band_hz if reference else None)
    readings = RecordReader(options, window_s, band_hz).read(data)
    keys = RowKeys.of([reading.row for reading in readings], window_s)
    readings = [readings[n] for n in keys.order]
    records = [reading.modes for reading in readings if reading.modes]
    state = reference or first_reference(records, modes or DEFAULT_MODES)
    values = np.full((2, len(records), modes or state.count or 1), np.nan)
    others_hz = []
    for row, record in enumerate(records):
        state, found = step(state, record)
        found = found[: min(state.count, values.shape[2])]
        # A mode that a load drives moves at the load's frequency.
        found = np.where(np.append(record.forcing, 0)[found] < FORCED_ODDS, found, -1)
        columns = np.flatnonzero(found >= 0)
        values[:, row, columns] = np.array([record.frequency_hz, record.damping])[:, found[columns]]
        others_hz.append(
            record.frequency_hz[np.setdiff1d(np.flatnonzero(record.clarity >= 1), found)]
        )
    names = tuple(reading.row.name for reading in readings)
    state = replace(state, band_hz=band_hz)
    spacing_hz = 0.0 if reference else float(np.median([r.spacing_hz for r in records]))
    temperatures = _temperatures(readings)
    history = ModeHistory(
        values[0], values[1], names, keys, temperatures, tuple(others_hz), state, spacing_hz
    )
    for doubt in history.doubts():
        warn(doubt)
    return history


def _temperatures(readings: Sequence[Reading]) -> dict[Channel, NDArray[np.float64]]:
    first_by_key: dict[str, Channel] = {}
    columns: dict[Channel, NDArray[np.float64]] = {}
    for row, reading in enumerate(readings):
        for channel, mean in reading.temperatures.items():
            if (first := first_by_key.setdefault(channel.key, channel)) not in columns:
                columns[first] = np.full(len(readings), np.nan)
            columns[first][row] = convert(np.array([mean]), channel, first, reading.row.name)[0]
    return columns
