"""Conversion between compatible units. Here `g` is standard gravity, never the gram."""

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.errors import DataError


def convert(
    values: NDArray[np.float64], found: Channel, wanted: Channel, source: str
) -> NDArray[np.float64]:
    """Values of the channel `found`, in the unit of `wanted`. An unstated unit matches any."""
    if found.unit is None or wanted.unit is None or found.unit == wanted.unit:
        return values
    raise DataError(
        f"{source} gives '{found.name}' in {found.unit}, but {wanted.unit} is needed. "
        "Convert the channel, or correct its unit."
    )


def psd_unit(signal_unit: str | None) -> str | None:
    """The unit of a signal's PSD: `m/s2` gives `(m/s2)^2/Hz`."""
    if signal_unit is None:
        return None
    return f"{signal_unit}^2/Hz" if signal_unit.isalpha() else f"({signal_unit})^2/Hz"


def signal_unit(psd_unit: str | None) -> str | None:
    """The unit of the signal, and of its RMS, behind a PSD: `g^2/Hz` gives `g`."""
    if psd_unit is None:
        return None
    if psd_unit.endswith("^2/Hz"):
        return psd_unit.removesuffix("^2/Hz").removeprefix("(").removesuffix(")")
    return f"sqrt(({psd_unit})*Hz)"
