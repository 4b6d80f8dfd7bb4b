"""The shipped tables are what the simulator makes today."""

import numpy as np
import pytest

from tiebeam.simulate.masonry.analysis import analyse_run
from tiebeam.simulate.masonry.case_study.tables import RUNS, SEED, load_case_study
from tiebeam.simulate.masonry.mesh import build_mesh
from tiebeam.simulate.masonry.presets.files import preset
from tiebeam.simulate.masonry.wall import CLASSES

READINGS = ("under-load", "residual")
STALE = "The shipped tables are stale. Run: python benchmarks/wall_case_study.py --write"


@pytest.mark.parametrize(("structure", "index"), [("panel", 0), ("panel", 59), ("facade", 0)])
def test_the_tables_are_current(structure, index):
    wall = preset(structure)
    run = analyse_run(wall, build_mesh(wall), SEED, index, residual=True)
    for kind in READINGS:
        table, fresh = load_case_study(structure, kind), run.readings(kind)
        shipped = table.take_rows(table.groups == run.name)
        assert shipped.times.tolist() == fresh.times.tolist(), STALE
        assert shipped.labels.tolist() == [CLASSES[grade] for grade in fresh.grades], STALE
        # The tables are rounded to 0.1 microstrain. Other CPUs differ far below that.
        assert np.abs(shipped.features - fresh.microstrain).max() < 0.15, STALE


@pytest.mark.parametrize("structure", RUNS)
@pytest.mark.parametrize("kind", READINGS)
def test_both_presets_give_the_same_columns_and_all_classes_within_two_runs(structure, kind):
    table = load_case_study(structure, kind)
    groups = np.unique(table.groups)
    assert len(groups) == RUNS[structure]
    assert set(table.labels[np.isin(table.groups, groups[:2])]) == set(CLASSES)
    assert table.channels == load_case_study("panel").channels
