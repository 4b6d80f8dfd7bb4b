"""The pressure that a plane sound wave puts on a cylinder, and its force on each mode.

Time goes as exp(+i ω t). The cylinder scatters as if it were rigid and endless, which suits a
metal shell in air.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import hankel2

from tiebeam.simulate.shell.description import CylindricalShell, Pressure
from tiebeam.simulate.shell.modes import Modes


def surface_harmonics(size: NDArray[np.float64], orders: int) -> NDArray[np.complex128]:
    """(line, n): the terms of cos(n θ) in the surface pressure of a unit wave from θ = 0.

    `size` is the wavenumber across the axis times the radius. Incident and scattered waves add
    up to 2 ε iⁿ / (i π size H'), with H' the slope of the outgoing Hankel function of order n,
    and ε = 1 for n = 0 and 2 otherwise.
    """
    size = np.maximum(size, 1e-12)  # 0 Hz is the limit of uniform pressure
    harmonics = np.empty((orders, len(size)), dtype=np.complex128)
    # H overflows at high orders, so the recurrence carries 1 / H(n) and H(n + 1) / H(n).
    inverse = 1 / hankel2(0, size)
    ratio = hankel2(1, size) * inverse
    for n in range(orders):
        harmonics[n] = (
            (4 if n else 2) * 1j ** ((n - 1) % 4) * inverse / (np.pi * (n - size * ratio))
        )
        inverse = inverse / ratio
        ratio = 2 * (n + 1) / size - 1 / ratio
    return harmonics.T


def modal_forces(
    shell: CylindricalShell, wave: Pressure, modes: Modes, frequency_hz: NDArray[np.float64]
) -> NDArray[np.complex128]:
    """(line, mode): outward newtons for each pascal incident at the middle of the axis."""
    wavenumber = 2 * np.pi * frequency_hz / wave.sound_speed_m_s
    incidence = np.radians(wave.incidence_deg)
    around = surface_harmonics(
        wavenumber * np.sin(incidence) * shell.radius_m, int(modes.order.max()) + 1
    )
    around[:, 0] *= 2  # cos² averages to 1 for n = 0, and to a half otherwise
    # The mean of sin(m π x / L) exp(-i k (x - L / 2)) along the shell. It peaks at coincidence,
    # where the wave's trace has the mode's own wavelength.
    trace = (wavenumber * np.cos(incidence) * shell.length_m / np.pi)[:, None]
    m = np.arange(modes.half_waves.max() + 1)
    along = (np.sinc((m - trace) / 2) - (-1) ** m * np.sinc((m + trace) / 2)) * 1j ** ((m - 1) % 4)
    area_m2 = 2 * np.pi * shell.radius_m * shell.length_m
    forces: NDArray[np.complex128] = (-area_m2 / 4 * around).take(modes.order, axis=1)
    forces *= along.take(modes.half_waves, axis=1)
    return forces
