"""Bonds, meshes and the damage measure, against geometry."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiebeam.simulate.masonry.layout import lay_bricks
from tiebeam.simulate.masonry.mesh import build_mesh
from tiebeam.simulate.masonry.presets.files import preset
from tiebeam.simulate.masonry.specimen import damage_weights


@pytest.mark.parametrize(
    ("bond", "even", "odd"),
    [
        ("gothic", [4, 2, 4, 2], [1, 2, 4, 2, 3]),
        ("running", [4, 4, 4], [2, 4, 4, 2]),
        ("english", [4, 4, 4], [1, 2, 2, 2, 2, 2, 1]),
    ],
)
def test_bonds_in_quarter_bricks(make_wall, bond, even, odd):
    bricks_m = lay_bricks(make_wall(bond=bond)).bricks_m
    for course, quarters in enumerate([even, odd, even]):
        row_m = bricks_m[np.isclose(bricks_m[:, 1], 0.065 * course)]
        assert (row_m[:, 2] - row_m[:, 0]) / 0.065 == pytest.approx(quarters)


def test_the_facade_contains_the_panel():
    panel, facade = preset("panel"), preset("facade")
    small, large = build_mesh(panel), build_mesh(facade)
    region_m = np.array(facade.monitored_region.bounds_m)
    corner_m = np.tile(region_m[:2], 2)
    assert region_m - corner_m == pytest.approx([0, 0, panel.length_m, panel.height_m])
    assert panel.monitored_region.bounds_m == pytest.approx(region_m - corner_m)

    bricks_m = large.layout.bricks_m
    centres_m = (bricks_m[:, :2] + bricks_m[:, 2:]) / 2
    inside = ((region_m[:2] < centres_m) & (centres_m < region_m[2:])).all(axis=1)
    assert bricks_m[inside] - corner_m == pytest.approx(small.layout.bricks_m)
    sensors_m = small.layout.bricks_m[small.layout.sensor_bricks]
    assert bricks_m[large.layout.sensor_bricks] - corner_m == pytest.approx(sensors_m)
    for key in ("thickness_m", "bond", "bricks", "joints", "smart_bricks", "thresholds"):
        assert getattr(panel, key) == getattr(facade, key)

    # One rule: the same joints carry the same weight in the damage measure.
    in_panel, in_facade = damage_weights(panel, small), damage_weights(facade, large)
    counted_m = large.segments_m[in_facade > 1e-12] - region_m[:2]
    assert counted_m == pytest.approx(small.segments_m[in_panel > 1e-12])
    assert in_facade[in_facade > 1e-12] == pytest.approx(in_panel[in_panel > 1e-12])


def test_a_joint_on_the_regions_edge_counts_half(make_wall):
    wall = make_wall(0.52, 0.26, bond="running", bricks={"split_planes": "middle"})
    mesh = build_mesh(wall)
    weights = damage_weights(wall, mesh)
    total_m = 4 * 0.52 + 6 * 0.065  # three whole beds and two halves; six head joints
    for level_m, share in ((0.0, 0.5), (0.13, 1.0), (0.26, 0.5)):
        at_level = mesh.is_bed & np.isclose(mesh.segments_m[:, 0, 1], level_m)
        assert weights[at_level].sum() == pytest.approx(share * 0.52 / total_m)
    assert not weights[~mesh.is_mortar].any()


@given(
    bond=st.sampled_from(["gothic", "running", "english"]),
    length_m=st.floats(1.2, 1.6),
    x_m=st.floats(0.3, 0.6),
    width_m=st.floats(0.05, 0.4),
    refinement=st.integers(1, 2),
)
def test_any_wall_is_filled_once_and_jointed_all_round(bond, length_m, x_m, width_m, refinement):
    wall = preset("panel").changed(
        bond=bond,
        length_m=length_m,
        mesh_refinement=refinement,
        openings=[{"x_m": x_m, "y_m": 0.26, "width_m": width_m, "height_m": 0.39}],
        lintels=[{"x_m": x_m - 0.1, "y_m": 0.65, "width_m": width_m + 0.2, "height_m": 0.13}],
        ring_beams=[{"y_m": 1.04, "height_m": 0.13}],
        smart_bricks={"positions_m": [(0.03, 0.03)]},
    )
    mesh = build_mesh(wall)
    sizes_m = mesh.elements_m[:, 2:] - mesh.elements_m[:, :2]
    assert sizes_m.prod(axis=1).sum() == pytest.approx(length_m * 1.17 - width_m * 0.39)
    # Each part's outline is free or jointed. The joints at the ground and beam have one side.
    parts_m = np.vstack([mesh.layout.bricks_m, mesh.layout.members_m])
    outlines_m = 2 * (parts_m[:, 2:] - parts_m[:, :2]).sum()
    free_m = 2 * 1.17 + 2 * (width_m + 0.39)
    jointed_m = 2 * mesh.segment_lengths_m[mesh.is_mortar].sum() - 2 * length_m
    assert jointed_m + free_m == pytest.approx(outlines_m, abs=1e-4)


@pytest.mark.parametrize("bond", ["running", "english"])
def test_the_presets_sensors_survive_a_change_of_bond(bond):
    assert len(lay_bricks(preset("panel").changed(bond=bond)).sensor_bricks) == 12
