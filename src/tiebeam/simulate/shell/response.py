"""Frequency responses from each load to each point, by modal summation."""

import numpy as np
from numpy.typing import NDArray

from tiebeam.simulate.shell.acoustics import modal_forces
from tiebeam.simulate.shell.description import Force, Pressure, ShellDescription
from tiebeam.simulate.shell.modes import Modes, bending_wavenumber, find_modes

_CUTOFF_OVER_BAND = 3.0
_FEWEST_MODES = 500  # a band below the first resonances still needs the static shape
_BLOCK_LINES = 128  # keeps a (line, mode) block small


def summed_modes(
    description: ShellDescription, cutoff_over_band: float = _CUTOFF_OVER_BAND
) -> Modes:
    """The modes that enter the sum."""
    shell = description.shell
    # A plate of this area has area k² / 4π modes below the wavenumber k, and twins count once.
    modes_per_hz = shell.radius_m * shell.length_m * bending_wavenumber(shell, 1.0) ** 2 / 4
    band_hz = description.measurement.max_frequency_hz
    return find_modes(shell, max(cutoff_over_band * band_hz, _FEWEST_MODES / modes_per_hz))


def accelerance(
    description: ShellDescription,
    modes: Modes,
    frequency_hz: NDArray[np.float64],
    drift: float = 1.0,
) -> NDArray[np.complex128]:
    """(line, point, load): outward m/s² for each N or Pa. `drift` scales natural frequencies."""
    shell, loads = description.shell, description.loads
    weights = [_modal_weights(description, modes, load) for load in loads]
    natural_hz = drift * modes.frequency_hz
    response = np.empty((len(frequency_hz), len(description.points), len(loads)), np.complex128)
    for start in range(0, len(frequency_hz), _BLOCK_LINES):
        lines = slice(start, start + _BLOCK_LINES)
        # Each mode gives f² / (f² - fₙ² - 2 i ζ fₙ f). Working in place saves much of the time.
        gain = np.empty((len(frequency_hz[lines]), len(modes)), np.complex128)
        np.subtract.outer(frequency_hz[lines] ** 2, natural_hz**2, out=gain.real)
        np.multiply.outer(frequency_hz[lines], -2 * shell.damping_ratio * natural_hz, out=gain.imag)
        np.reciprocal(gain, out=gain)
        for column, load in enumerate(loads):
            driven = gain
            if isinstance(load, Pressure):
                driven = modal_forces(shell, load, modes, frequency_hz[lines])
                driven *= gain
            response[lines, :, column] = driven @ weights[column]
    response *= frequency_hz[:, None, None] ** 2
    return response


def _modal_weights(
    description: ShellDescription, modes: Modes, load: Force | Pressure
) -> NDArray[np.complex128]:
    """(mode, point): the factors of each term that don't depend on frequency, in 1/kg."""
    weights = [
        modes.radial_shapes(point.x_over_length, point.angle_deg - load.angle_deg)
        for point in description.points
    ]
    drive = modes.radial_shapes(load.x_over_length, 0.0) if isinstance(load, Force) else 1.0
    return (np.array(weights) * drive / modes.radial_mass_kg).T.astype(np.complex128)
