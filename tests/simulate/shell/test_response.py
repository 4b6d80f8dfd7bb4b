import numpy as np
import pytest

from tiebeam.simulate.shell.description import Force, Point, Pressure, ShellDescription
from tiebeam.simulate.shell.response import accelerance, summed_modes

E, NU, RHO, RADIUS_M, THICKNESS_M = 210e9, 0.3, 7850.0, 0.25, 0.004


def one_path(load, x_over_length, angle_deg, frequency_hz, band_hz=3200.0, **shell):
    description = ShellDescription(
        shell=shell,
        measurement={"max_frequency_hz": band_hz},
        points=[Point(name="a", x_over_length=x_over_length, angle_deg=angle_deg)],
        loads=[load],
    )
    return accelerance(description, summed_modes(description), np.atleast_1d(frequency_hz))[:, 0, 0]


def force(x_over_length, angle_deg):
    return Force(name="f", x_over_length=x_over_length, angle_deg=angle_deg)


def test_slow_pressure_shrinks_the_shell_as_the_hoop_formula_says():
    found = one_path(Pressure(name="s"), 0.5, 90.0, 0.01, band_hz=30_000.0)
    displacement_m = found[0] / -((2 * np.pi * 0.01) ** 2)
    # The sine series of a uniform load has 1 / m terms, and is cut near m = 90.
    assert displacement_m.real == pytest.approx(-(RADIUS_M**2) / (E * THICKNESS_M), rel=5e-3)


@pytest.mark.parametrize("angle_deg", [0.0, 60.0, 180.0])
def test_a_tube_resonates_with_a_beams_modal_mass_and_moves_as_a_whole(angle_deg):
    length_m, damping = 50.0, 0.002
    beam_hz = np.pi / (2 * length_m**2) * np.sqrt(E * RADIUS_M**2 / (2 * RHO))
    modal_mass_kg = RHO * 2 * np.pi * RADIUS_M * THICKNESS_M * length_m / 2
    lines_hz = beam_hz * np.linspace(0.995, 1.005, 201)
    found = one_path(
        force(0.5, 40.0), 0.25, 40 + angle_deg, lines_hz, 2.0, length_m=50.0, damping_ratio=damping
    )
    peak = 1j * np.sin(np.pi / 4) * np.cos(np.radians(angle_deg)) / (2 * damping * modal_mass_kg)
    # The lines miss the peak by up to 2.5e-5 of its frequency, a phase of 0.013.
    assert found[np.abs(found).argmax()] == pytest.approx(peak, rel=0.015)


def test_far_above_the_ring_frequency_the_shaker_feels_an_endless_plate():
    lines_hz = np.linspace(12_000.0, 20_000.0, 200)
    found = one_path(force(0.41, 0.0), 0.41, 0.0, lines_hz, band_hz=20_000.0)
    mobility = (found / (2j * np.pi * lines_hz)).real.mean()
    bending_stiffness = E * THICKNESS_M**3 / (12 * (1 - NU**2))
    # Curvature still adds 1% to 2% of modes there, and the band holds only about 500.
    assert mobility == pytest.approx(
        1 / (8 * np.sqrt(bending_stiffness * RHO * THICKNESS_M)), rel=0.04
    )


def test_swapping_shaker_and_sensor_changes_nothing():
    lines_hz = np.linspace(0, 3200, 50)
    there = one_path(force(0.3, 10.0), 0.8, 215.0, lines_hz)
    assert there == pytest.approx(one_path(force(0.8, 215.0), 0.3, 10.0, lines_hz))


def test_drift_moves_every_resonance_by_its_factor():
    description, lines_hz = ShellDescription(), np.linspace(100, 3000, 200)
    modes = summed_modes(description)
    drifted = accelerance(description, modes, 1.02 * lines_hz, drift=1.02)
    assert drifted[..., 1:] == pytest.approx(accelerance(description, modes, lines_hz)[..., 1:])


def test_many_more_modes_change_little():
    description, lines_hz = ShellDescription(), np.linspace(2, 3200, 400)
    used, many = (
        np.abs(accelerance(description, modes, lines_hz)) ** 2 @ [400.0, 4.0, 4.0]
        for modes in (summed_modes(description), summed_modes(description, cutoff_over_band=20))
    )
    error_db = 10 * np.log10(used / many)
    assert 0 < np.sqrt(np.mean(error_db**2)) < 0.05  # 40 averages scatter by 0.7 dB
