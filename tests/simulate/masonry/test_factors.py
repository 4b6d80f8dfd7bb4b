"""The solver's shortcuts against the plain ways to the same numbers."""

import numpy as np
import pytest
from scipy.sparse.linalg import spsolve

from tiebeam.simulate.masonry.factors import BlockSolve
from tiebeam.simulate.masonry.mesh import build_mesh
from tiebeam.simulate.masonry.presets.files import preset
from tiebeam.simulate.masonry.relief import Relief
from tiebeam.simulate.masonry.specimen import build_specimen


@pytest.mark.parametrize(
    "changes",
    [{}, {"bond": "running", "top": {"condition": "cantilever"}}, {"mesh_refinement": 2}],
)
def test_blocks_solve_as_a_plain_factorisation_does(changes):
    wall = preset("panel").changed(**changes)
    stiffness = build_specimen(wall, build_mesh(wall)).stiffness()
    solve = BlockSolve(stiffness)
    for forces_n in np.random.default_rng(0).normal(size=(2, stiffness.shape[0])):
        error_m = solve(forces_n) - (true_m := spsolve(stiffness.tocsc(), forces_n))
        assert error_m @ stiffness @ error_m < 1e-10 * (true_m @ forces_n)


def test_joints_that_are_not_watched_shed_no_force():
    wall, random = preset("panel"), np.random.default_rng(0)
    specimen = build_specimen(wall, build_mesh(wall), random)
    law, areas_m2 = specimen.law, specimen.areas_m2
    springs = np.array([law.normal_stiffness_pa_per_m, law.shear_stiffness_pa_per_m])

    def move_m():
        """Stresses from far below every strength to far above."""
        return (
            random.normal(size=springs.shape) * 10 ** random.uniform(3, 7, len(areas_m2)) / springs
        )

    state = law.respond(law.intact(), *move_m())[2]
    relief = Relief(law, state, areas_m2)
    for moved_m in (0.01 * move_m(), move_m(), move_m()):
        shed_n = (springs * moved_m - law.respond(state, *moved_m)[:2]) * areas_m2
        np.testing.assert_allclose(relief.forces_n(moved_m.ravel()), shed_n.ravel(), atol=1e-6)
