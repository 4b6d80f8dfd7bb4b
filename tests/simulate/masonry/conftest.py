import pytest

from tiebeam.simulate.masonry.analysis import make_solver
from tiebeam.simulate.masonry.mesh import build_mesh
from tiebeam.simulate.masonry.solver import Convergence
from tiebeam.simulate.masonry.specimen import build_specimen
from tiebeam.simulate.masonry.wall import Wall


@pytest.fixture
def make_wall():
    """A plain precompressed wall of the default materials, with no scatter."""

    def make(length_m=0.78, height_m=0.78, **changes):
        plain = Wall(
            length_m=length_m,
            height_m=height_m,
            thickness_m=0.25,
            bond="gothic",
            top={"condition": "not-rotating", "precompression_pa": 0.6e6},
            loading={
                "kind": "top-displacement",
                "displacement_m": 0.002,
                "steps": 20,
                "small_events": 2,
            },
            monitored_region={"x_m": 0, "y_m": 0, "width_m": length_m, "height_m": height_m},
            smart_bricks={"positions_m": [(0.03, 0.03), (0.3, 0.16)]},
        )
        return plain.changed(**changes)

    return make


@pytest.fixture
def stand():
    """A wall's mesh, specimen and solver, and its equilibrium under gravity."""

    def settle(wall, **convergence):
        mesh = build_mesh(wall)
        specimen = build_specimen(wall, mesh)
        solver = make_solver(wall, specimen, Convergence(**convergence))
        standing = solver.load(solver.unloaded(), specimen.loads.gravity_n(1.0), 0.0)
        return mesh, specimen, solver, standing

    return settle
