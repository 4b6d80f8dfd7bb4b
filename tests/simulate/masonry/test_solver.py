"""The nonlinear model, against statics and limit analysis."""

import numpy as np
import pytest

from tiebeam.errors import FitError
from tiebeam.simulate.masonry.histories import push_steps
from tiebeam.simulate.masonry.mesh import GROUND

DRY = {
    "tensile_strength_pa": 1.0,
    "cohesion_pa": 1.0,
    "tensile_fracture_energy_n_per_m": 1e-4,
    "shear_fracture_energy_n_per_m": 1e-4,
    "compressive_strength_pa": 100e6,
}


def reactions(mesh, specimen, state):
    """The ground's horizontal force, vertical force, and moment about the lower left corner."""
    movements_m = (specimen.movements @ state.displacements_m).reshape(2, -1)
    normal_pa, shear_pa, _ = specimen.law.respond(state.joints, *movements_m)
    areas_m2 = specimen.areas_m2 * np.repeat(mesh.before.parts == GROUND, 2)
    x_m = mesh.segments_m[:, :, 0].ravel()
    return -shear_pa @ areas_m2, -normal_pa @ areas_m2, -(normal_pa * x_m) @ areas_m2


@pytest.mark.parametrize("sign", [1, -1])
def test_reactions_balance_inertial_forces_on_a_cracked_wall(make_wall, stand, sign):
    length_m, height_m, floor_n_per_m = 1.3, 1.04, 100e3
    wall = make_wall(
        length_m,
        height_m,
        top={"condition": "free", "precompression_pa": 0},
        openings=[{"x_m": 0.52, "y_m": 0.26, "width_m": 0.26, "height_m": 0.39}],
        floors=[{"y_m": height_m, "dead_load_n_per_m": 80e3, "live_load_n_per_m": 20e3}],
        loading={"kind": "inertial"},
    )
    mesh, specimen, solver, standing = stand(wall, tolerance=1e-5)
    *_, state = push_steps(solver, standing, sign * 1e-4, 10)
    assert specimen.bond_lost(state.joints).max() > 0.5

    def integral(power):
        """Of weight times height to this power."""
        strip = 18e3 * 0.25 / (power + 1)
        solid = length_m * height_m ** (power + 1)
        opening = 0.26 * (0.65 ** (power + 1) - 0.26 ** (power + 1))
        return strip * (solid - opening) + floor_n_per_m * length_m * height_m**power

    slope = (1.2 - 0.3) / height_m
    full_shear_n = 0.3 * integral(0) + slope * integral(1)
    arm_m = (0.3 * integral(1) + slope * integral(2)) / full_shear_n
    assert specimen.loads.full_shear_n == pytest.approx(full_shear_n)
    moment_nm = integral(0) * length_m / 2 + state.shear_n * arm_m
    assert sign * state.shear_n > 0.2 * integral(0)
    assert reactions(mesh, specimen, state) == pytest.approx(
        (-state.shear_n, integral(0), moment_nm), rel=2e-4
    )


def test_reactions_balance_at_the_usual_tolerance(make_wall, stand):
    mesh, specimen, solver, standing = stand(make_wall())
    weight_n = (0.6e6 + 18e3 * 0.78) * 0.78 * 0.25
    for state in push_steps(solver, standing, 1e-4, 15):
        horizontal_n, vertical_n, _ = reactions(mesh, specimen, state)
        assert (horizontal_n, vertical_n) == pytest.approx((-state.shear_n, weight_n), rel=3e-3)


@pytest.mark.parametrize("friction", [0.2, 0.4])
def test_a_squat_dry_wall_slides_at_coulombs_limit(make_wall, stand, friction):
    wall = make_wall(1.56, 0.195, joints=DRY | {"friction": friction})
    _, _, solver, standing = stand(wall, tolerance=1e-4)
    *_, state = push_steps(solver, standing, 1e-4, 10)
    # The top joint is the weakest: it carries no weight of masonry. The tolerance is the solver's.
    assert state.shear_n == pytest.approx(friction * 0.6e6 * 1.56 * 0.25, rel=2e-3)


@pytest.mark.parametrize(
    ("condition", "offset_m", "arm_m"),
    [("cantilever", 0.0, 1.56), ("cantilever", 0.3, 1.86), ("not-rotating", 0.0, 0.78)],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_slender_dry_wall_rocks_about_its_toe(make_wall, stand, condition, offset_m, arm_m, sign):
    top = {"condition": condition, "load_offset_m": offset_m, "precompression_pa": 0.2e6}
    bricks = {"height_m": 0.26, "unit_weight_n_per_m3": 1.0}
    wall = make_wall(0.52, 1.56, top=top, joints=DRY, bricks=bricks, bond="running")
    _, _, solver, standing = stand(wall)
    peak_n = max(sign * state.shear_n for state in push_steps(solver, standing, sign * 1e-3, 15))
    limit_n = 0.2e6 * 0.52 * 0.25 * 0.52 / (2 * arm_m)
    assert 0.96 * limit_n < peak_n < 1.005 * limit_n  # the toe's width can only cost strength


def test_a_weak_brick_splits_and_a_strong_one_does_not(make_wall, stand):
    split = []
    for strength_pa in (0.2e6, 20e6):
        bricks = {"tensile_strength_pa": strength_pa, "fracture_energy_n_per_m": 20}
        wall = make_wall(bricks=bricks | {"split_planes": "middle"})
        mesh, specimen, solver, standing = stand(wall)
        *_, state = push_steps(solver, standing, 1e-4, 12)
        split.append(specimen.bond_lost(state.joints)[~mesh.is_mortar].max())
    assert split[0] > 0.5
    assert split[1] == 0


def test_unloading_keeps_the_damage_and_reloading_returns_to_the_curve(make_wall, stand):
    _, specimen, solver, standing = stand(make_wall())
    *_, pushed = push_steps(solver, standing, 5e-5, 14)
    released = solver.load(pushed, pushed.gravity_n, 0.0)
    assert (specimen.bond_lost(released.joints) >= specimen.bond_lost(pushed.joints)).all()
    reach_m, left_m = (solver.displacement_m(s.displacements_m) for s in (pushed, released))
    assert 0.02 * reach_m < left_m < 0.8 * reach_m
    *_, reloaded = push_steps(solver, released, (reach_m - left_m) / 5, 5)
    assert reloaded.shear_n == pytest.approx(pushed.shear_n, rel=0.02)


def test_unloading_in_one_step_reads_as_in_many(make_wall, stand):
    _, specimen, solver, standing = stand(make_wall())
    *_, pushed = push_steps(solver, standing, 1e-4, 12)
    gradual = pushed
    for shear_n in np.linspace(pushed.shear_n, 0, 17)[1:]:
        gradual = solver.load(gradual, pushed.gravity_n, shear_n)
    sudden = solver.load(pushed, pushed.gravity_n, 0.0)
    before, slow, fast = (
        1e6 * specimen.strains @ s.displacements_m for s in (standing, gradual, sudden)
    )
    assert np.abs(slow - before).max() > 5
    assert fast == pytest.approx(slow, abs=2)  # the default sensor noise


def test_a_step_that_does_not_converge_is_cut(make_wall, stand):
    wall = make_wall(bricks={"tensile_strength_pa": 1.5e6, "fracture_energy_n_per_m": 60})
    _, _, patient, standing = stand(wall)
    *_, expected = push_steps(patient, standing, 1e-4, 10)
    _, _, uncut, _ = stand(wall, most_iterations=40, most_cuts=0)
    with pytest.raises(FitError, match="did not converge"):
        uncut.push(standing, 1e-3)
    _, _, hasty, _ = stand(wall, most_iterations=40, most_cuts=6)
    reached = hasty.push(standing, 1e-3)
    moved_m = reached.displacements_m - standing.displacements_m
    assert hasty.displacement_m(moved_m) == pytest.approx(1e-3)
    assert reached.shear_n == pytest.approx(expected.shear_n, rel=0.02)


def test_a_load_past_the_strength_has_no_equilibrium(make_wall, stand):
    _, _, solver, standing = stand(make_wall())
    with pytest.raises(FitError, match="collapsed"):
        solver.load(standing, standing.gravity_n, 200e3)
