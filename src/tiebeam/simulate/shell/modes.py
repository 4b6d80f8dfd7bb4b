"""Modes of a simply supported cylindrical shell by Sanders' theory.

With k = m π / L, and u, v, w along the axis, round the circumference and outward, the shapes

    u = U cos(k x) cos(n θ),   v = V sin(k x) sin(n θ),   w = W sin(k x) cos(n θ)

meet the end conditions exactly, so each (m, n) is a 3 × 3 eigenproblem. For n > 0, each shape
has a twin of the same frequency, turned by a quarter of a wave.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiebeam.errors import SettingsError
from tiebeam.simulate.shell.description import CylindricalShell

MAX_WAVE_PAIRS = 40_000


@dataclass(frozen=True, eq=False, repr=False)
class Modes:
    """Modes that move radially, by rising frequency. One entry stands for both twins."""

    frequency_hz: NDArray[np.float64]
    half_waves: NDArray[np.int64]  # m, along the axis
    order: NDArray[np.int64]  # n, full waves round the circumference
    radial_mass_kg: NDArray[np.float64]  # modal mass of the shape scaled to W = 1

    def __len__(self) -> int:
        return len(self.frequency_hz)

    def __repr__(self) -> str:
        return f"<Modes: {len(self)} from {self.frequency_hz[0]:.4g} Hz>"

    def radial_shapes(
        self, x_over_length: float, angle_from_crest_deg: float
    ) -> NDArray[np.float64]:
        """w of each mode, turned so that a crest lies the given angle away.

        That one shape carries the response of both twins to a load symmetric about the crest.
        """
        along = np.sin(np.pi * self.half_waves * x_over_length)
        return np.asarray(along * np.cos(self.order * np.radians(angle_from_crest_deg)))


def bending_wavenumber(shell: CylindricalShell, frequency_hz: float) -> float:
    """Of a flat plate of the shell's wall, in rad/m."""
    return float(np.sqrt(2 * np.pi * frequency_hz * 12**0.5 / (shell.thickness_m * _speed(shell))))


def solve_waves(
    shell: CylindricalShell, half_waves: ArrayLike, order: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The three frequencies (Hz, rising) of each (m, n), and the share W² of each unit shape."""
    k, n = np.broadcast_arrays(np.pi * np.asarray(half_waves) / shell.length_m, np.asarray(order))
    k = k * shell.radius_m  # lengths are in radii from here on
    zero, one = np.zeros(k.shape), np.ones(k.shape)
    # Rows: axial, hoop and shear strain, then the matching curvatures. Columns: U, V, W.
    stretching = [[-k, zero, zero], [zero, n, one], [-n, k, zero]]
    bending = [[zero, zero, k**2], [zero, n, n**2], [n / 2, 3 * k / 2, 2 * k * n]]
    nu = shell.poisson_ratio
    root_of_law = np.linalg.cholesky([[1, nu, 0], [nu, 1, 0], [0, 0, (1 - nu) / 2]]).T
    slenderness = shell.thickness_m / (shell.radius_m * 12**0.5)
    root_of_stiffness = np.concatenate(
        [
            weight * root_of_law @ np.moveaxis(np.array(rows), (0, 1), (-2, -1))
            for weight, rows in ((1.0, stretching), (slenderness, bending))
        ],
        axis=-2,
    )
    # The stiffness itself would round away the low frequencies of a very thin or long shell.
    _, roots, shapes = np.linalg.svd(root_of_stiffness, full_matrices=False)
    ring_hz = _speed(shell) / (2 * np.pi * shell.radius_m)
    return ring_hz * roots[..., ::-1], shapes[..., ::-1, 2] ** 2


def find_modes(shell: CylindricalShell, below_hz: float) -> Modes:
    """Every mode below a frequency, except those of pure torsion, which nothing here excites."""
    shear_speed = _speed(shell) * np.sqrt((1 - shell.poisson_ratio) / 2)
    # No wave in a shell is much shorter than the shortest in a flat plate.
    wavenumber = 1.1 * max(bending_wavenumber(shell, below_hz), 2 * np.pi * below_hz / shear_speed)
    most_half_waves = int(wavenumber * shell.length_m / np.pi) + 1
    orders = int(wavenumber * shell.radius_m) + 3
    if most_half_waves * orders > MAX_WAVE_PAIRS:
        raise SettingsError(
            f"This shell needs about {most_half_waves * orders:,} wave shapes, and the limit is "
            f"{MAX_WAVE_PAIRS:,}. Lower max_frequency_hz, or make the shell smaller or thicker."
        )
    m, n = np.mgrid[1 : most_half_waves + 1, :orders].reshape(2, -1)
    frequency_hz, radial_share = solve_waves(shell, m, n)
    pair, branch = np.nonzero((frequency_hz < below_hz) & (radial_share > 1e-20))
    rising = np.argsort(frequency_hz[pair, branch], kind="stable")
    pair, branch = pair[rising], branch[rising]
    mass_kg = shell.density_kg_m3 * shell.thickness_m * 2 * np.pi * shell.radius_m * shell.length_m
    mean_square = np.where(n[pair] == 0, 1 / 2, 1 / 4)
    return Modes(
        frequency_hz=frequency_hz[pair, branch],
        half_waves=m[pair],
        order=n[pair],
        radial_mass_kg=mass_kg * mean_square / radial_share[pair, branch],
    )


def _speed(shell: CylindricalShell) -> float:
    """Of longitudinal waves in the wall, in m/s."""
    stiffness_pa = shell.youngs_modulus_pa / (1 - shell.poisson_ratio**2)
    return float(np.sqrt(stiffness_pa / shell.density_kg_m3))
