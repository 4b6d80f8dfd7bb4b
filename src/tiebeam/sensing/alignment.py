"""Bringing new spectra onto a model's frequency lines, channels and units."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiebeam.data.channel import Channel
from tiebeam.data.spectra import Spectra
from tiebeam.data.units import convert
from tiebeam.errors import DataError, list_names, warn
from tiebeam.sensing.model import SensorModel
from tiebeam.spectral.arrays import Floats
from tiebeam.spectral.line_widths import line_widths_hz
from tiebeam.spectral.regrid import on_lines
from tiebeam.spectral.welch import ModelLines


def welch_settings(model: SensorModel) -> ModelLines:
    """Settings that put time records on the model's lines."""
    if model.welch is not None:
        return ModelLines(model.welch.resolution_hz, model.welch.band_hz)
    return ModelLines.of(model.frequency_hz)


def describe_grid(lines: Floats) -> str:
    spacing = np.median(line_widths_hz(lines))
    return f"{len(lines)} lines from {lines[0]:g} to {lines[-1]:g} Hz, {spacing:g} Hz apart"


def on_model_lines(spectra: Spectra, model: SensorModel) -> tuple[Spectra, slice]:
    """The spectra on those of the model's lines that they cover, and which those are."""
    wanted, found = model.frequency_hz, spectra.frequency_hz
    if (moved := on_lines(spectra, wanted)) is None:
        raise DataError(
            f"{spectra.source} has {describe_grid(found)}, but the model has "
            f"{describe_grid(wanted)}. Give the time records instead, or spectra on the model's "
            "lines or finer ones."
        )
    used = wanted[moved[1]]
    spacing, own_spacing = (np.median(line_widths_hz(lines)) for lines in (used, found))
    if len(used) < len(wanted):
        warn(
            f"{spectra.source} covers only {used[0]:g} to {used[-1]:g} Hz of the model's "
            f"{wanted[0]:g} to {wanted[-1]:g} Hz. The prediction, and its overall levels, leave "
            "out the rest."
        )
    elif found[0] < used[0] - spacing / 2 or found[-1] > used[-1] + spacing / 2:
        warn(
            f"{spectra.source} covers {found[0]:g} to {found[-1]:g} Hz. Only the model's band, "
            f"{wanted[0]:g} to {wanted[-1]:g} Hz, is used."
        )
    if own_spacing < 0.9 * spacing:
        warn(
            f"{spectra.source} has lines {own_spacing:g} Hz apart. They are averaged onto the "
            f"model's, {spacing:g} Hz apart, which keeps their power and lowers sharp peaks."
        )
    if spectra.welch is not None and model.welch is None and model.record_count:
        warn(
            "The model was fitted on a spectra table, so its window is unknown. The time records "
            "were estimated with a Hann window and half overlap."
        )
    return moved


def on_model_channels(spectra: Spectra, wanted: Sequence[Channel]) -> Spectra:
    """The spectra, with each channel that is among `wanted` under that name, sign and unit."""
    spectra = spectra.facing(channel.name for channel in wanted)
    by_key = {channel.key: channel for channel in wanted}
    channels = tuple(by_key.get(channel.key, channel) for channel in spectra.channels)
    pairs = list(zip(spectra.channels, channels, strict=True))
    if bare := [new.heading for old, new in pairs if new.unit and not old.unit]:
        warn(
            f"{spectra.source} has channels without a unit. They are taken for {list_names(bare)}."
        )
    if stated := [old.heading for old, new in pairs if old.unit and not new.unit]:
        warn(
            f"The model has channels without a unit. They are taken to match {list_names(stated)} "
            f"of {spectra.source}."
        )
    factors = np.concatenate([convert(np.ones(1), old, new, spectra.source) for old, new in pairs])
    if (factors == 1).all():
        return replace(spectra, channels=channels)
    cross = spectra.cross
    if cross is not None:
        cross = (cross * np.sqrt(np.outer(factors, factors))).astype(cross.dtype)
    return replace(spectra, psd=spectra.psd * factors, channels=channels, cross=cross)
