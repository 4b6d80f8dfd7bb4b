"""The elastic model, against exact solutions."""

import numpy as np
import pytest

from tiebeam.simulate.masonry.mesh import BEAM_NODES, FIXED, GROUND, build_mesh
from tiebeam.simulate.masonry.specimen import build_specimen

MODULUS_PA, POISSON, THICKNESS_M = 8e9, 0.15, 0.25
WEIGHTLESS = {"unit_weight_n_per_m3": 1e-9}


@pytest.mark.parametrize("bond", ["gothic", "running", "english"])
@pytest.mark.parametrize("refinement", [1, 3])
def test_patch_a_linear_field_has_its_exact_strain_energy_and_opens_no_joint(
    make_wall, bond, refinement
):
    # The odd length cuts bricks, so that elements differ in size and nodes don't line up.
    wall = make_wall(
        0.83, 0.26, bond=bond, mesh_refinement=refinement, top={"condition": "cantilever"}
    )
    mesh = build_mesh(wall)
    specimen = build_specimen(wall, mesh)
    gradient = np.array([[2e-4, 3e-4], [-1e-4, -5e-4]])
    corners_m = mesh.elements_m[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    displacements_m = np.zeros(mesh.unknown_count)
    displacements_m[mesh.node_unknowns[mesh.element_nodes]] = corners_m @ gradient.T

    (xx, xy), (yx, yy) = gradient
    normal = MODULUS_PA / (1 - POISSON**2) * (xx**2 + 2 * POISSON * xx * yy + yy**2)
    density = (normal + MODULUS_PA / (2 * (1 + POISSON)) * (xy + yx) ** 2) / 2
    forces_n = specimen.body_stiffness @ displacements_m
    assert displacements_m @ forces_n / 2 == pytest.approx(density * 0.83 * 0.26 * THICKNESS_M)
    assert specimen.strains @ displacements_m == pytest.approx(yy)

    inner_nodes = np.bincount(mesh.element_nodes.ravel()) == 4
    assert inner_nodes.any() == (refinement > 1)
    assert forces_n[mesh.node_unknowns[inner_nodes]] == pytest.approx(0, abs=1e-6)
    within = (mesh.before.parts >= 0) & (mesh.after.parts >= 0)
    movements_m = (specimen.movements @ displacements_m).reshape(2, -1, 2)
    assert movements_m[:, within] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("bond", ["gothic", "running", "english"])
def test_patch_uniform_pressure_gives_uniform_stress(make_wall, stand, bond):
    # Without Poisson's effect the ground does not disturb the uniform state.
    wall = make_wall(0.83, 0.39, bond=bond, bricks=WEIGHTLESS | {"poisson_ratio": 0})
    mesh, specimen, _, state = stand(wall)
    movements_m = (specimen.movements @ state.displacements_m).reshape(2, -1)
    normal_pa, shear_pa, _ = specimen.law.respond(state.joints, *movements_m)
    assert normal_pa == pytest.approx(np.repeat(-0.6e6 * mesh.is_bed, 2), abs=0.01)
    assert shear_pa == pytest.approx(0, abs=0.01)
    assert specimen.strains @ state.displacements_m == pytest.approx(-0.6e6 / MODULUS_PA)
    settlement_m = -state.displacements_m[mesh.node_unknowns[BEAM_NODES[0], 1]]
    assert settlement_m == pytest.approx(0.6e6 * (0.39 / MODULUS_PA + 7 / 100e9))  # 7 bed joints
    assert (mesh.node_unknowns[mesh.before.nodes[mesh.before.parts == GROUND]] == FIXED).all()


@pytest.mark.parametrize(("condition", "divisor"), [("cantilever", 3), ("not-rotating", 12)])
@pytest.mark.parametrize(("normal", "shear"), [(1e14, 1e14), (100e9, 43e9)])
def test_a_slender_pier_has_the_stiffness_of_timoshenkos_beam(
    make_wall, stand, condition, divisor, normal, shear
):
    length_m, height_m, course_m = 0.52, 3.9, 0.065
    joints = {"normal_stiffness_pa_per_m": normal, "shear_stiffness_pa_per_m": shear}
    _, _, solver, _ = stand(
        make_wall(length_m, height_m, top={"condition": condition}, joints=joints)
    )
    # Bricks and bed joints are springs in series.
    modulus_pa = 1 / (1 / MODULUS_PA + 1 / (normal * course_m))
    shear_modulus_pa = 1 / (2 * (1 + POISSON) / MODULUS_PA + 1 / (shear * course_m))
    area_m2 = length_m * THICKNESS_M
    bending = height_m**3 / (divisor * modulus_pa * area_m2 * length_m**2 / 12)
    shearing = 1.2 * height_m / (shear_modulus_pa * area_m2)
    # Beam theory leaves out the head joints, and the extra bed joint at the ends of 60 courses.
    tolerance = 0.01 if normal > 1e12 else 0.06
    assert solver.flexibility_m_per_n == pytest.approx(bending + shearing, rel=tolerance)
