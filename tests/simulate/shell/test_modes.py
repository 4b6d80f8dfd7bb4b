import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiebeam.errors import SettingsError
from tiebeam.simulate.shell.description import CylindricalShell
from tiebeam.simulate.shell.modes import find_modes, solve_waves

E, NU, RHO = 210e9, 0.3, 7850.0


def plate_constant(shell):
    """sqrt(D / (ρ h)), in m²/s."""
    return shell.thickness_m * np.sqrt(E / (12 * (1 - NU**2) * RHO))


@pytest.mark.parametrize("n", [2, 3, 4, 8])
def test_a_very_long_shell_bends_like_a_ring(n):
    shell = CylindricalShell(length_m=1000.0)
    ring = n * (n**2 - 1) / np.sqrt(n**2 + 1) * plate_constant(shell) / shell.radius_m**2
    # The ring formula forbids stretching, which is worth about (n h / R)² / 12 at most.
    assert 2 * np.pi * solve_waves(shell, 1, n)[0][0] == pytest.approx(ring, rel=2e-4)


def test_a_very_long_shell_breathes_at_the_ring_frequency():
    shell = CylindricalShell(length_m=1000.0)
    frequency_hz, radial_share = solve_waves(shell, 1, 0)
    ring = np.sqrt(E / (RHO * (1 - NU**2))) / shell.radius_m
    assert 2 * np.pi * frequency_hz[radial_share.argmax()] == pytest.approx(ring, rel=1e-6)


@pytest.mark.parametrize("m", [1, 2, 3])
def test_a_slender_tube_bends_like_a_beam(m):
    shell = CylindricalShell(length_m=100.0)
    beam = (m * np.pi / shell.length_m) ** 2 * np.sqrt(E * shell.radius_m**2 / (2 * RHO))
    # Shear and rotary inertia lower a real tube by about 1.6 (m π R / L)², here under 0.1%.
    assert 2 * np.pi * solve_waves(shell, m, 1)[0][0] == pytest.approx(beam, rel=1e-3)


@pytest.mark.parametrize(("m", "half_waves_across"), [(1, 1), (1, 3), (4, 2)])
def test_a_shell_of_huge_radius_is_a_flat_plate(m, half_waves_across):
    shell, width_m = CylindricalShell(radius_m=5000.0), 0.5
    n = round(half_waves_across * np.pi * shell.radius_m / width_m)
    plate = np.pi**2 * (m**2 + (half_waves_across / width_m) ** 2) * plate_constant(shell)
    # Rounding n moves the width by up to 1 part in 60,000.
    assert 2 * np.pi * solve_waves(shell, m, n)[0][0] == pytest.approx(plate, rel=1e-4)


@given(m=st.integers(1, 25), n=st.integers(0, 25))
def test_all_three_branches_agree_with_flugges_equations(m, n):
    shell = CylindricalShell()
    x, k = m * np.pi * shell.radius_m / shell.length_m, (0.004 / 0.25) ** 2 / 12
    uv = -(1 + NU) / 2 * x * n
    uw = -NU * x - k * (x**3 - (1 - NU) / 2 * x * n**2)
    vw = n + k * (3 - NU) / 2 * x**2 * n
    flugge = [
        [x**2 + (1 - NU) / 2 * (1 + k) * n**2, uv, uw],
        [uv, n**2 + (1 - NU) / 2 * (1 + 3 * k) * x**2, vw],
        [uw, vw, 1 + k * ((x**2 + n**2) ** 2 - 2 * n**2 + 1)],
    ]
    expected = np.sqrt(np.linalg.eigvalsh(flugge) * E / (RHO * (1 - NU**2))) / shell.radius_m
    # Consistent thin-shell theories differ by a fraction of h / R = 1.6%.
    assert 2 * np.pi * solve_waves(shell, m, n)[0] == pytest.approx(expected, rel=3e-3)


@given(
    length_m=st.floats(0.3, 10),
    thickness_m=st.floats(0.002, 0.025),
    below_hz=st.floats(500, 10_000),
)
def test_no_mode_below_the_limit_is_missed(length_m, thickness_m, below_hz):
    shell = CylindricalShell(length_m=length_m, thickness_m=thickness_m)
    modes = find_modes(shell, below_hz)
    m, n = np.mgrid[
        1 : modes.half_waves.max(initial=0) + 6, : modes.order.max(initial=0) + 6
    ].reshape(2, -1)
    frequency_hz, radial_share = solve_waves(shell, m, n)
    expected = np.sort(frequency_hz[(frequency_hz < below_hz) & (radial_share > 1e-20)])
    assert modes.frequency_hz == pytest.approx(expected)


def test_a_shell_with_too_many_modes_is_refused():
    with pytest.raises(SettingsError, match="Lower max_frequency_hz"):
        find_modes(CylindricalShell(radius_m=30.0, length_m=100.0), 10_000.0)
