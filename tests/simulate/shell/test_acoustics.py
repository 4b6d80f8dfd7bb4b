import numpy as np
import pytest
from scipy.special import h2vp, hankel2, jvp

from tiebeam.simulate.shell.acoustics import modal_forces, surface_harmonics
from tiebeam.simulate.shell.description import CylindricalShell, Pressure
from tiebeam.simulate.shell.modes import find_modes


def surface_pressure(size, angle):
    """The plane wave itself, plus the outgoing waves that cancel its radial velocity."""
    n = np.arange(int(size) + 25)
    scattered = -np.where(n, 2, 1) * 1j**n * jvp(n, size) / h2vp(n, size) * hankel2(n, size)
    return np.exp(1j * size * np.cos(angle)) + np.cos(np.outer(angle, n)) @ scattered


def summed(size, angle, orders=400):
    return (
        np.cos(np.outer(angle, np.arange(orders))) @ surface_harmonics(np.array([size]), orders)[0]
    )


@pytest.mark.parametrize("size", [0.01, 1.0, 12.0])
def test_harmonics_add_up_to_the_incident_and_scattered_waves(size):
    angle = np.linspace(0, np.pi, 7)
    assert summed(size, angle) == pytest.approx(surface_pressure(size, angle), abs=1e-9)


def test_at_zero_hertz_the_pressure_is_uniform():
    assert summed(0.0, [0.0, 1.0, np.pi]) == pytest.approx(1.0)


def test_short_waves_double_on_the_near_side_and_leave_a_shadow():
    near, far = np.abs(summed(200.0, [0.0, np.pi]))
    assert near == pytest.approx(2.0, rel=1e-3)  # a rigid wall, to order 1 / size²
    assert far < 0.1


@pytest.mark.parametrize("incidence_deg", [25.0, 90.0, 130.0])
def test_modal_forces_match_numerical_integration(incidence_deg):
    shell, frequency_hz = CylindricalShell(length_m=1.3), 900.0
    modes = find_modes(shell, 2500.0)
    k, incidence = 2 * np.pi * frequency_hz / 343.0, np.radians(incidence_deg)
    nodes, weights = np.polynomial.legendre.leggauss(80)
    x, angle = (nodes + 1) * shell.length_m / 2, np.linspace(0, 2 * np.pi, 128, endpoint=False)
    pressure = np.outer(
        np.exp(-1j * k * np.cos(incidence) * (x - shell.length_m / 2)),
        surface_pressure(k * np.sin(incidence) * shell.radius_m, angle),
    )
    area = weights[:, None] * shell.length_m / 2 * 2 * np.pi * shell.radius_m / len(angle)
    expected = [
        -np.sum(area * pressure * np.outer(np.sin(m * np.pi * x / 1.3), np.cos(n * angle)))
        for m, n in zip(modes.half_waves, modes.order, strict=True)
    ]
    wave = Pressure(name="sound", incidence_deg=incidence_deg)
    found = modal_forces(shell, wave, modes, np.array([frequency_hz]))[0]
    assert found == pytest.approx(expected, abs=1e-9)


def test_the_default_wave_excites_many_circumferential_orders():
    size = 2 * np.pi * 3000.0 / 343.0 * np.sin(np.radians(60)) * 0.25
    strength = np.abs(surface_harmonics(np.array([size]), 30)[0])
    assert (strength > strength.max() / 3).sum() >= 12
