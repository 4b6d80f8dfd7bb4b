"""Welch's estimate of PSDs and cross-spectra: Hann window, half overlap, means removed.

The values are those of `scipy.signal.welch` and `csd`. They are summed here from NumPy's FFT,
so that a long record can arrive in blocks and one transform serves every pair of channels.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.recording import Recording
from tiebeam.data.spectra import Spectra, WelchSettings
from tiebeam.data.units import psd_unit
from tiebeam.errors import DataError, SettingsError, check_type
from tiebeam.io.read import warn_all
from tiebeam.io.stream import BLOCK_VALUES, RecordStream
from tiebeam.option_names import option
from tiebeam.spectral.origins import Origin, join_with_origins, reopening, with_origins
from tiebeam.spectral.stationarity import LevelScan

DEFAULT_WELCH = WelchSettings()
MOST_CROSS_BYTES = 2**30
_SHORTEST_SEGMENT = 8
_LONGEST_SEGMENT = 2**24
_LONGEST_DEFAULT_SEGMENT = 2048
_DEFAULT_SEGMENTS_A_RECORD = 8  # which overlap to 15 averages
_ALIAS_FREE_SHARE = 0.8  # of the Nyquist frequency; above it, anti-alias filters cut in
_ON_LINE = 1e-6  # in lines: how far rounding may move a band's edge

Data = Spectra | Recording | Sequence[Recording]


@dataclass(frozen=True)
class ModelLines(WelchSettings):
    """Lines that the user can't choose. Slow records give as much of the band as they can."""

    @classmethod
    def of(cls, lines_hz: NDArray[Any]) -> "ModelLines":
        spacing = float(np.ptp(lines_hz) / max(1, len(lines_hz) - 1)) or None
        margin = (spacing or 0) / 4
        return cls(spacing, (max(0.0, float(lines_hz[0]) - margin), float(lines_hz[-1]) + margin))


def _or_change(welch: WelchSettings, how: str, setting: str) -> str:
    if isinstance(welch, ModelLines):
        return f"fit a model with {how} {setting}"
    return f"use {how} {option(setting)}"


def estimate_spectra(
    recordings: Recording | Iterable[Recording],
    welch: WelchSettings = DEFAULT_WELCH,
    cross: bool | None = None,
) -> Spectra:
    """One-sided PSDs of time records, on one grid whatever their sample rates.

    `cross` says whether to keep the cross-spectra too; None keeps them if they take under 1 GB.
    """
    recordings = list(recordings) if isinstance(recordings, Iterable) else [recordings]
    for recording in recordings:
        check_type(recording, Recording, "Read time records with tiebeam.read_recordings.")
    if not recordings:
        raise DataError("No time record was given. Give at least one.")
    if len({recording.name for recording in recordings}) == 1 < len(recordings):
        recordings = [replace(r, name=f"{r.name}{n + 1}") for n, r in enumerate(recordings)]
    streams = [RecordStream.of(recording) for recording in recordings]
    welch = complete_settings(welch, [(s.sample_rate_hz, s.least_samples) for s in streams])
    budget_bytes = cross_budget_bytes(cross) / len(streams)
    parts = [stream_spectra(stream, welch, budget_bytes) for stream in streams]
    warn_all(note for stream in streams for note in stream.notes)
    return join_with_origins(parts)


def as_spectra(data: Data, welch: WelchSettings = DEFAULT_WELCH) -> Spectra:
    if isinstance(data, Spectra):
        return data
    records = [data] if isinstance(data, Recording) else data
    if not isinstance(records, Sequence) or not all(isinstance(r, Recording) for r in records):
        raise DataError(
            f"Give Spectra or Recordings, not a {type(data).__name__}. "
            "Read files with tiebeam.read_spectra."
        )
    return estimate_spectra(records, welch)


def as_timed_spectra(data: Data, welch: WelchSettings = DEFAULT_WELCH) -> Spectra:
    """As `as_spectra`, but those of recordings keep hold of the samples."""
    spectra = as_spectra(data, welch)
    if isinstance(data, Spectra):
        return spectra
    records = [data] if isinstance(data, Recording) else data
    return reopening(spectra, [partial(RecordStream.of, record) for record in records])


def cross_budget_bytes(cross: bool | None) -> float:
    return {True: math.inf, False: 0, None: MOST_CROSS_BYTES}[cross]


def complete_settings(welch: WelchSettings, sizes: Sequence[tuple[float, int]]) -> WelchSettings:
    """Fill in what was left open, from the sample rate in Hz and the length of each record."""
    slowest_hz, fastest_hz = min(rate for rate, _ in sizes), max(rate for rate, _ in sizes)
    resolution_hz = welch.resolution_hz
    if resolution_hz is None:
        shortest = min(samples / rate for rate, samples in sizes) * slowest_hz
        power = math.floor(math.log2(max(shortest / _DEFAULT_SEGMENTS_A_RECORD, 1)) + 1e-9)
        resolution_hz = slowest_hz / min(max(2**power, _SHORTEST_SEGMENT), _LONGEST_DEFAULT_SEGMENT)
    # Near its Nyquist frequency, a slow record would show its filter where a fast one does not.
    share = 1 if fastest_hz < 1.001 * slowest_hz else _ALIAS_FREE_SHARE
    low_hz, high_hz = welch.band_hz or (0, share * slowest_hz / 2)
    usable_hz = _ALIAS_FREE_SHARE * slowest_hz / 2
    if (
        isinstance(welch, ModelLines)
        and low_hz < usable_hz
        and high_hz > (slowest_hz + resolution_hz) / 2
    ):
        high_hz = usable_hz
    return type(welch)(resolution_hz, (low_hz, high_hz))


class Segments:
    """The Fourier amplitudes of a record's segments, in batches of (channel, segment, line)."""

    def __init__(self, stream: RecordStream, welch: WelchSettings) -> None:
        welch = complete_settings(welch, [(stream.sample_rate_hz, stream.least_samples)])
        assert welch.resolution_hz is not None
        assert welch.band_hz is not None
        self._stream, self._welch, self.resolution_hz = stream, welch, welch.resolution_hz
        period = stream.sample_rate_hz / self.resolution_hz  # in samples, and not always whole
        self._length = length = _segment_length(period, stream, self.resolution_hz)
        lines = _line_numbers(welch, welch.band_hz, self.resolution_hz, stream)
        self._window = np.hanning(length + 1)[:-1]
        self._transform = _transform(length, period, lines)
        # Every line but 0 Hz and the Nyquist frequency also holds its negative twin's power.
        sides = np.where((lines == 0) | (np.abs(lines - period / 2) < _ON_LINE), 1, 2)
        self.to_psd = sides / (stream.sample_rate_hz * (self._window @ self._window))
        self.frequency_hz = np.asarray(lines * self.resolution_hz, dtype=np.float64)
        self.hop_s = (length - length // 2) / stream.sample_rate_hz
        self.sample_count = 0  # so far

    def __iter__(self) -> Iterator[NDArray[Any]]:
        counted = replace(self._stream, blocks=map(self._counted, self._stream.blocks))
        for segments in _segments(counted, self._length, self._welch):
            centred = segments - np.einsum("csn->cs", segments)[..., np.newaxis] / self._length
            centred *= self._window
            yield self._transform(centred)

    def _counted(self, block: NDArray[np.float64]) -> NDArray[np.float64]:
        self.sample_count += len(block)
        return block


def stream_spectra(
    stream: RecordStream, welch: WelchSettings, cross_bytes: float, tested: bool = True
) -> Spectra:
    """One record's spectra, with cross-spectra if they fit in `cross_bytes`.

    If `tested`, they know the record's duration, and whether it is stationary.
    """
    segments, channels = Segments(stream, welch), len(stream.channels)
    frequency_hz, lines = segments.frequency_hz, len(segments.frequency_hz)
    scan = LevelScan(frequency_hz, segments.hop_s, stream.sample_rate_hz / 2)
    power = np.zeros((channels, lines))
    keeps_cross = 8 * lines * channels**2 <= cross_bytes
    cross = np.zeros((lines, channels, channels), complex) if keeps_cross else None
    count = 0
    for amplitudes in segments:
        powers = amplitudes.real**2
        powers += amplitudes.imag**2
        power += powers.sum(axis=1)
        if tested:
            scan.add(amplitudes, powers)
        if cross is not None:
            by_line = np.ascontiguousarray(amplitudes.transpose(2, 0, 1))
            cross += by_line.conj() @ by_line.transpose(0, 2, 1)
        count += amplitudes.shape[1]
    scale = segments.to_psd / count
    spectra = Spectra(
        (power * scale).T[np.newaxis],
        frequency_hz,
        tuple(Channel(channel.name, psd_unit(channel.unit)) for channel in stream.channels),
        (stream.name,),
        (stream.group or stream.name,),
        None if cross is None else (cross * scale[:, None, None]).astype(np.complex64)[np.newaxis],
        WelchSettings(segments.resolution_hz, (frequency_hz[0], frequency_hz[-1])),
        stream.source,
    )
    unsteady = tuple(stream.channels[n].name for n in np.flatnonzero(scan.unsteady()))
    origin = Origin(segments.sample_count / stream.sample_rate_hz, stream.channels, unsteady)
    return with_origins(spectra, {stream.name: origin} if tested else {})


def _segment_length(period: float, stream: RecordStream, resolution_hz: float) -> int:
    if not _SHORTEST_SEGMENT - 0.5 < period <= _LONGEST_SEGMENT:
        rate_hz = stream.sample_rate_hz
        raise DataError(
            f"{stream.source} is sampled at {rate_hz:g} Hz, which can't give a resolution of "
            f"{resolution_hz:g} Hz. Choose one from {rate_hz / _LONGEST_SEGMENT:g} to "
            f"{rate_hz / _SHORTEST_SEGMENT:g} Hz, or record at another rate."
        )
    return round(period)


def _line_numbers(
    welch: WelchSettings, band_hz: tuple[float, float], resolution_hz: float, stream: RecordStream
) -> NDArray[np.int64]:
    nyquist_hz = stream.sample_rate_hz / 2
    first, last = (min(edge_hz, 2 * nyquist_hz) / resolution_hz for edge_hz in band_hz)
    first, last = math.ceil(first - _ON_LINE), math.floor(last + _ON_LINE)
    # A clock that runs a little slow still reaches the last line.
    if last * resolution_hz > nyquist_hz * (1 + 1e-4):
        raise DataError(
            f"{stream.source} is sampled at {stream.sample_rate_hz:g} Hz, so it ends at its "
            f"Nyquist frequency of {nyquist_hz:g} Hz, but the band goes up to {band_hz[1]:g} Hz. "
            f"Record faster, or {_or_change(welch, 'a lower', 'band')}."
        )
    if last < first:
        raise SettingsError(
            f"No line at a resolution of {resolution_hz:g} Hz lies between {band_hz[0]:g} and "
            f"{band_hz[1]:g} Hz. Either {_or_change(welch, 'a wider', 'band')}, or "
            f"{_or_change(welch, 'a finer', 'resolution')}."
        )
    return np.arange(first, last + 1)


def _transform(
    length: int, period: float, lines: NDArray[np.int64]
) -> Callable[[NDArray[np.float64]], NDArray[Any]]:
    """The Fourier transform of segments at exactly the grid's frequencies."""
    if abs(period - length) < _ON_LINE and lines[-1] <= length // 2:
        return lambda segments: np.fft.rfft(segments)[..., lines[0] : lines[-1] + 1]
    # The rate is no whole multiple of the resolution, so the FFT's lines would miss the grid.
    from scipy.signal import ZoomFFT

    return ZoomFFT(length, [lines[0], lines[-1] + 1], len(lines), fs=period)


def _segments(
    stream: RecordStream, length: int, welch: WelchSettings
) -> Iterator[NDArray[np.float64]]:
    """Batches of half-overlapping segments, as (channel, segment, sample)."""
    resolution_hz, coarser = welch.resolution_hz or 0, _or_change(welch, "a coarser", "resolution")
    hop = length - length // 2
    batch = max(1, BLOCK_VALUES // (2 * length * len(stream.channels)))
    waiting: list[NDArray[np.float64]] = []
    total = 0
    # A table's first block is large, and a copy of it whole would set the peak of memory.
    rows = batch * hop
    for block in (b[n : n + rows] for b in stream.checked_blocks() for n in range(0, len(b), rows)):
        waiting.append(block.T)
        total += len(block)
        if sum(part.shape[1] for part in waiting) >= length:
            samples = np.ascontiguousarray(np.concatenate(waiting, axis=1))
            segments = sliding_window_view(samples, length, axis=1)[:, ::hop]
            for start in range(0, segments.shape[1], batch):
                yield segments[:, start : start + batch]
            waiting = [samples[:, segments.shape[1] * hop :]]
    if total < length:
        raise DataError(
            f"{stream.source} lasts {total / stream.sample_rate_hz:g} s, but a resolution of "
            f"{resolution_hz:g} Hz needs at least {1 / resolution_hz:g} s. "
            f"Record for longer, or {coarser}."
        )
    if total < length + 2 * hop:
        stream.notes.append(
            f"{stream.source} is too short for three averages at {resolution_hz:g} Hz, so its "
            "PSDs scatter by 4 dB or more. Record for longer, or "
            f"{coarser}."
        )
