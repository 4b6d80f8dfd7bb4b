"""One joint, against its inputs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiebeam.simulate.masonry.joint_law import JointLaw

NORMAL, SHEAR = 100e9, 43e9
TENSILE_PA, COHESION_PA, FRICTION, CRUSHING_PA = 0.1e6, 0.14e6, 0.7, 7e6
MODE_I, MODE_II, CRUSHING_ENERGY = 8.0, 40.0, 10e3
VALUES = (NORMAL, SHEAR, TENSILE_PA, COHESION_PA, FRICTION, MODE_I, MODE_II, CRUSHING_PA)
LAW = JointLaw(*(np.array([value]) for value in (*VALUES, CRUSHING_ENERGY)))


def follow(openings_m, slidings_m):
    """The normal stress, shear stress and lost bond along a path."""
    state, rows = LAW.intact(), []
    for opening_m, sliding_m in zip(*np.broadcast_arrays(openings_m, slidings_m), strict=True):
        normal, shear, state = LAW.respond(state, np.array([opening_m]), np.array([sliding_m]))
        rows.append((normal[0], shear[0], LAW.bond_lost(state)[0]))
    return np.transpose(rows)


def test_opening_gives_the_tensile_strength_and_fracture_energy():
    opening_m = np.r_[0, np.geomspace(TENSILE_PA / NORMAL, 2e-3, 500)]
    normal_pa, _, lost = follow(opening_m, 0)
    assert normal_pa.max() == pytest.approx(TENSILE_PA)
    # The tolerance is the trapezoidal rule's.
    assert np.trapezoid(normal_pa, opening_m) == pytest.approx(MODE_I, rel=1e-3)
    assert lost[[1, -1]] == pytest.approx([0, 1], abs=1e-9)


@pytest.mark.parametrize("pressure_pa", [0.0, 0.2e6, 0.6e6])
@pytest.mark.parametrize("sign", [1, -1])
def test_sliding_gives_coulombs_strength_friction_and_fracture_energy(pressure_pa, sign):
    friction_pa = FRICTION * pressure_pa
    sliding_m = np.r_[0, np.geomspace((COHESION_PA + friction_pa) / SHEAR, 6e-3, 500)]
    _, shear_pa, _ = follow(-pressure_pa / NORMAL, sign * sliding_m)
    shear_pa *= sign
    assert shear_pa.max() == pytest.approx(COHESION_PA + friction_pa)
    assert shear_pa[-1] == pytest.approx(friction_pa, abs=0.01)
    stored = friction_pa**2 / (2 * SHEAR)
    rubbed = friction_pa * (sliding_m[-1] - friction_pa / SHEAR)
    work = np.trapezoid(shear_pa, sliding_m)
    assert work - stored - rubbed == pytest.approx(MODE_II, rel=1e-3)


def test_crushing_gives_the_compressive_strength_and_crushing_energy():
    closing_m = np.r_[np.linspace(0, 2e-4, 400), np.linspace(2e-4, 1e-2, 400)]
    normal_pa, _, lost = follow(-closing_m, 0)
    peak = normal_pa.argmin()
    assert -normal_pa[peak] == pytest.approx(CRUSHING_PA, rel=1e-4)
    assert -normal_pa[-1] == pytest.approx(CRUSHING_PA / 7)
    softening = np.trapezoid(-normal_pa[peak:] - CRUSHING_PA / 7, closing_m[peak:])
    assert softening == pytest.approx(CRUSHING_ENERGY, rel=1e-3)
    assert lost[[peak, -1]] == pytest.approx([0, 1], abs=1e-6)


def test_crushing_is_permanent():
    normal_pa, _, _ = follow([-1e-3, -0.99e-3, -0.5e-3, -1e-3], 0)
    assert normal_pa[1] - normal_pa[0] == pytest.approx(NORMAL * 0.01e-3)
    assert normal_pa[2] >= 0  # the joint has come open, though it is still shorter than it was
    assert normal_pa[3] == pytest.approx(normal_pa[0])


def test_a_crack_closes_along_the_secant_bears_in_full_and_does_not_heal():
    normal_pa, _, lost = follow([1e-4, 0.5e-4, -1e-5, 0.5e-4, 1e-4], 0)
    cracked_pa = normal_pa[0]
    assert 0 < cracked_pa < TENSILE_PA / 2
    assert normal_pa[1:] == pytest.approx([cracked_pa / 2, -1e6, cracked_pa / 2, cracked_pa])
    assert lost == pytest.approx(lost[0])


def test_slip_unloads_elastically_and_reverses_at_the_friction_limit():
    _, shear_pa, _ = follow(-5e-6, [1e-2, 1e-2 - 2e-6, 0])
    friction_pa = FRICTION * NORMAL * 5e-6
    assert shear_pa == pytest.approx([friction_pa, friction_pa - SHEAR * 2e-6, -friction_pa])


def test_opening_costs_cohesion_and_slip_costs_tensile_strength():
    _, shear_pa, lost = follow([1e-4, 0, 0], [0, 0, COHESION_PA / SHEAR])
    assert shear_pa[-1] == pytest.approx((1 - lost[0]) * COHESION_PA, rel=0.02)
    normal_pa, _, lost = follow([0, 0, TENSILE_PA / NORMAL], [3e-4, 3e-4 - 1e-6, 3e-4 - 1e-6])
    assert 0.5 < lost[0] < 0.8
    assert normal_pa[-1] == pytest.approx((1 - lost[0]) * TENSILE_PA)


@pytest.mark.parametrize("direction", [(1e-4, 0), (-2e-6, 3e-4), (-1e-3, 0)])
def test_one_step_gives_what_many_do(direction):
    shares = np.linspace(0, 1, 50)
    opening_m = direction[0] * (np.ones(50) if direction[1] else shares)
    many = follow(opening_m, direction[1] * shares)[:, -1]
    assert follow([direction[0]], [direction[1]])[:, -1] == pytest.approx(many)


@given(st.lists(st.tuples(*[st.floats(-2e-4, 2e-4)] * 2), min_size=1, max_size=4))
def test_any_path_is_admissible_irreversible_and_gives_no_energy_back(corners):
    corners = np.array([(0, 0), *corners, (0, 0)])
    along = np.linspace(0, len(corners) - 1, 100 * len(corners))
    opening_m, sliding_m = (np.interp(along, range(len(corners)), axis) for axis in corners.T)
    normal_pa, shear_pa, lost = follow(opening_m, sliding_m)
    assert (normal_pa <= TENSILE_PA * (1 + 1e-9)).all()
    assert (np.abs(shear_pa) + FRICTION * normal_pa <= COHESION_PA * (1 + 1e-9)).all()
    assert (np.hypot(normal_pa, 3 * shear_pa) <= CRUSHING_PA * (1 + 1e-9)).all()
    assert (np.diff(lost) >= 0).all()
    assert np.trapezoid(normal_pa, opening_m) + np.trapezoid(shear_pa, sliding_m) >= -1e-3
