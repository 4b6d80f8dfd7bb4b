"""Bringing new spectra onto a model's frequency lines, channels and units."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiebeam.data.channel import Channel
from tiebeam.data.spectra import Spectra, WelchSettings
from tiebeam.data.units import convert
from tiebeam.errors import DataError, warn
from tiebeam.sensing.model import SensorModel
from tiebeam.spectral.arrays import Floats
from tiebeam.spectral.line_widths import line_widths_hz

# Frequencies are rounded in files; this share of the line spacing still counts as the same line.
_SAME_LINE = 0.05


def welch_settings(model: SensorModel) -> WelchSettings:
    """Settings that put time records on the model's lines."""
    if model.welch is not None:
        return model.welch
    lines = model.frequency_hz
    spacing = float(np.ptp(lines) / max(1, len(lines) - 1)) or None
    margin = (spacing or 0) / 2
    return WelchSettings(spacing, (max(0.0, float(lines[0]) - margin), float(lines[-1]) + margin))


def _describe_grid(lines: Floats) -> str:
    spacing = np.median(line_widths_hz(lines))
    return f"{len(lines)} lines from {lines[0]:g} to {lines[-1]:g} Hz, {spacing:g} Hz apart"


def on_model_lines(spectra: Spectra, model: SensorModel) -> Spectra:
    """The spectra at the model's lines. A wider band is cut; any other grid is refused."""
    wanted, found = model.frequency_hz, spectra.frequency_hz
    start = int(abs(found - wanted[0]).argmin())
    lines = slice(start, start + len(wanted))
    tolerance = _SAME_LINE * line_widths_hz(wanted)
    if len(found[lines]) < len(wanted) or (abs(found[lines] - wanted) > tolerance).any():
        raise DataError(
            f"{spectra.source} has {_describe_grid(found)}, but the model has "
            f"{_describe_grid(wanted)}. Give the time records instead, or estimate the spectra "
            "again on the model's lines."
        )
    if len(found) > len(wanted):
        warn(
            f"{spectra.source} covers {found[0]:g} to {found[-1]:g} Hz. Only the model's band, "
            f"{wanted[0]:g} to {wanted[-1]:g} Hz, is used."
        )
    if spectra.welch is not None and model.welch is None:
        warn(
            "The model was fitted on a spectra table, so its window is unknown. The time records "
            "were estimated with a Hann window and half overlap."
        )
    cross = None if spectra.cross is None else spectra.cross[:, lines]
    return replace(
        spectra, psd=spectra.psd[:, lines], frequency_hz=wanted.astype(np.float64), cross=cross
    )


def in_units_of(spectra: Spectra, wanted: Sequence[Channel]) -> Spectra:
    """The spectra, with each channel that is among `wanted` under that name and unit."""
    by_key = {channel.key: channel for channel in wanted}
    channels = tuple(by_key.get(channel.key, channel) for channel in spectra.channels)
    pairs = zip(spectra.channels, channels, strict=True)
    factors = np.concatenate([convert(np.ones(1), old, new, spectra.source) for old, new in pairs])
    if (factors == 1).all():
        return replace(spectra, channels=channels)
    cross = spectra.cross
    if cross is not None:
        cross = (cross * np.sqrt(np.outer(factors, factors))).astype(cross.dtype)
    return replace(spectra, psd=spectra.psd * factors, channels=channels, cross=cross)
