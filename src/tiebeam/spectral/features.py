"""Vibration records as a table for damage diagnosis: modes and, on request, levels and peaks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tiebeam.data.channel import Channel, as_channels, as_named
from tiebeam.data.observations import Observations
from tiebeam.data.spectra import Spectra, WelchSettings
from tiebeam.errors import DataError, SettingsError, list_names, warn
from tiebeam.io.atomic import PathLike
from tiebeam.io.contents import Paths
from tiebeam.io.options import DEFAULT_READING, ReadOptions
from tiebeam.io.stream import RecordStream
from tiebeam.option_names import option
from tiebeam.spectral.feature_names import MOST_BANDS_PER_OCTAVE, MOST_PEAKS, Recipe
from tiebeam.spectral.levels_table import levels_table, standard_bands
from tiebeam.spectral.modes.history import ModeHistory, track_modes
from tiebeam.spectral.modes.of_records import RecordReader, as_paths, as_recordings
from tiebeam.spectral.modes.reference import ModeReference
from tiebeam.spectral.reading import read_spectra
from tiebeam.spectral.record_times import RowKeys
from tiebeam.spectral.welch import DEFAULT_WELCH, Data, estimate_spectra

_LIKE = "The model or table whose columns are to be made"


@dataclass(frozen=True, eq=False)
class Features:
    table: Observations
    history: ModeHistory | None
    spectra: Spectra | None  # behind any levels


@dataclass(frozen=True, kw_only=True)
class FeatureSettings:
    """The arguments of `extract_features`."""

    modes: int | None = None
    damping: bool = False
    reference: ModeReference | PathLike | None = None
    bands_per_octave: int | None = None
    peaks: int | None = None
    window_s: float | None = None
    like: Sequence[Channel | str] | None = None
    welch: WelchSettings = DEFAULT_WELCH
    options: ReadOptions = DEFAULT_READING

    def __post_init__(self) -> None:
        bands, peaks = self.bands_per_octave or 0, self.peaks or 0
        if not (0 <= bands <= MOST_BANDS_PER_OCTAVE and 0 <= peaks <= MOST_PEAKS):
            raise SettingsError(
                f"Ask for 0 to {MOST_BANDS_PER_OCTAVE} bands an octave and 0 to {MOST_PEAKS} "
                f"peaks, not {bands} and {peaks}."
            )
        if self.modes == 0 and (self.damping or self.reference is not None):
            raise SettingsError(
                f"Damping and a reference need modes. Leave out {option('modes', 0)}."
            )
        if self.welch.resolution_hz is not None and not self.has_levels and self.like is None:
            raise SettingsError(
                f"{option('resolution')} is for levels and peaks, while modes choose their own. "
                f"Leave it out, or add {option('bands-per-octave', 1)} for levels beside the modes."
            )

    @property
    def _asks_for_modes(self) -> bool:
        return bool(self.modes or self.damping or self.reference is not None)

    @property
    def has_levels(self) -> bool:
        if self.modes == 0 or (self.bands_per_octave, self.peaks) != (None, None):
            return True
        return self.welch.resolution_hz is not None and not self._asks_for_modes

    @property
    def has_modes(self) -> bool:
        if self.like is not None:
            return Recipe.of_columns(as_channels(self.like, _LIKE), _LIKE).modes > 0
        return self._asks_for_modes or not self.has_levels

    def extract(self, data: Data | Paths) -> Features:
        if self.like is None:
            return self._extract(data, None)
        wanted = as_channels(self.like, _LIKE)
        recipe = Recipe.of_columns(wanted, _LIKE)
        if not (recipe.modes or recipe.has_levels):
            raise _no_such_features(wanted)
        if recipe.modes and self.reference is None:
            warn(
                f"{_LIKE} names modes, but holds no shapes, so they are numbered anew from the "
                f"lowest up. For the same structure, give its {option('reference')}."
            )
        found = replace(
            self,
            modes=recipe.modes,
            damping=recipe.has_damping,
            bands_per_octave=None,
            like=None,
            peaks=recipe.peaks if recipe.has_levels else None,
        )._extract(data, recipe)
        table, names = found.table, [channel.name for channel in wanted]
        table = replace(table, channels=as_named(table.channels, names, table.source))
        column_by_key = {channel.key: column for column, channel in enumerate(table.channels)}
        columns = [column_by_key[channel.key] for channel in wanted if channel.key in column_by_key]
        if not columns:
            raise _no_such_features(wanted)
        # A model's conditions are not among its features, and it needs them too.
        conditions = found.history.temperatures if found.history else {}
        columns += [n for c in conditions if (n := column_by_key[c.key]) not in columns]
        channels = tuple(table.channels[column] for column in columns)
        return replace(
            found, table=replace(table, features=table.features[:, columns], channels=channels)
        )

    def _extract(self, data: Data | Paths, recipe: Recipe | None) -> Features:
        history = spectra = None
        tables = []
        if self.has_levels:
            spectra = self._spectra(data)
            per_octave = 1 if self.bands_per_octave is None else self.bands_per_octave
            bands = recipe.bands if recipe else standard_bands(spectra, per_octave)
            tables.append(levels_table(spectra, bands, self.peaks or 0))
        if self.has_modes:
            history = track_modes(
                data,
                self.modes,
                reference=self.reference,
                band_hz=self.welch.band_hz,
                window_s=self.window_s,
                options=self.options,
            )
            if history.is_coarse and not self.modes:
                raise DataError(
                    "These records are too short, or their spectra too coarse, to number the modes "
                    f"safely. Give longer ones or a {option('reference')}; or {option('peaks', 3)} "
                    f"for levels and peaks; or {option('modes', 3)} to take the modes as found."
                )
            keys = history.keys
        else:
            readings = RecordReader(self.options, self.window_s, None, False).read(data)
            keys = RowKeys.of([reading.row for reading in readings], self.window_s)
        tables = [table.take_rows(keys.order) for table in tables]
        tables += [history.to_observations(self.damping)] if history else []
        values = np.column_stack([table.features for table in tables[::-1]])
        channels = tuple(channel for table in tables[::-1] for channel in table.channels)
        table = Observations(values, channels, None, keys.groups, keys.times, tables[0].source)
        return Features(replace(table, numberings=tables[-1].numberings), history, spectra)

    def _spectra(self, data: Data | Paths) -> Spectra:
        if paths := as_paths(data):
            spectra = read_spectra(
                paths, welch=self.welch, cross=False, window_s=self.window_s, options=self.options
            )
            if spectra.welch:
                return spectra
        elif isinstance(data, Spectra):
            spectra = data
        else:
            records = as_recordings(data)
            if window_s := self.window_s:
                records = [w.load() for r in records for w in RecordStream.of(r).windows(window_s)]
            return estimate_spectra(records, self.welch, cross=False)
        if self.welch.resolution_hz is not None:
            raise SettingsError(
                f"{spectra.source} holds spectra, whose resolution can't change. "
                f"Leave out {option('resolution')}, or give time records."
            )
        return spectra.within_band(*self.welch.band_hz) if self.welch.band_hz else spectra


def extract_features(
    spectra: Data | Paths,
    *,
    modes: int | None = None,
    damping: bool = False,
    reference: ModeReference | PathLike | None = None,
    bands_per_octave: int | None = None,
    peaks: int | None = None,
    window_s: float | None = None,
    like: Sequence[Channel | str] | None = None,
    welch: WelchSettings = DEFAULT_WELCH,
    options: ReadOptions = DEFAULT_READING,
) -> Observations:
    """One row for each of the time records or spectra, which may also be files and folders.

    By default the columns are the frequencies of `track_modes`, which explains `modes`,
    `reference` and `window_s`. With `bands_per_octave`, `peaks` or a resolution in `welch` they
    are each channel's RMS, band levels in dB and any peaks in Hz, and modes come only where they
    are asked for too.

    `like` gives the columns to make, in place of the counts: a classifier's `feature_names_in_`,
    or a table's `channels`.
    """
    settings = FeatureSettings(
        modes=modes,
        damping=damping,
        reference=reference,
        bands_per_octave=bands_per_octave,
        peaks=peaks,
        window_s=window_s,
        like=like,
        welch=welch,
        options=options,
    )
    return settings.extract(spectra).table


def _no_such_features(wanted: Sequence[Channel]) -> DataError:
    return DataError(
        f"None of {list_names(channel.name for channel in wanted)} is a feature of these records' "
        f"channels. Check their names, or leave out {option('like')}."
    )
