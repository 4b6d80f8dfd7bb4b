"""A folder of a logger's exports."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiebeam import TiebeamWarning, read_observations

pytestmark = pytest.mark.filterwarnings("error")


def log(seed=0):
    values = np.random.default_rng(seed).normal(0, 30, (40, 2)).round(2)
    times = pd.date_range("2025-01-01", periods=40, freq="h")
    return pd.DataFrame({"time": times, "a": values[:, 0], "b": values[:, 1]})


def read(folder, *tables):
    for number, table in enumerate(tables):
        table.to_csv(folder / f"{number}.csv", index=False)
    return read_observations(folder).to_frame()


@given(st.lists(st.tuples(st.integers(0, 39), st.integers(1, 40)), min_size=1, max_size=4))
def test_exports_that_overlap_in_any_way_give_each_reading_once(tmp_path_factory, spans):
    exports = [log()[start : start + length] for start, length in spans]
    found = read(tmp_path_factory.mktemp("exports"), *exports)
    expected = pd.concat(exports).drop_duplicates().reset_index(drop=True)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def test_exports_may_round_differently_and_lack_a_column(tmp_path):
    with pytest.warns(TiebeamWarning, match=r"0\.csv': no column 'b'"):
        found = read(tmp_path, log()[:30].drop(columns="b"), log()[20:].round({"a": 1}))
    assert list(found) == ["time", "a", "b"]
    assert found["b"].isna().tolist() == [True] * 20 + [False] * 20


def test_an_hour_that_comes_twice_in_every_export_is_kept_twice(tmp_path):
    table = log()
    table.loc[21, "time"] = table["time"][20]
    assert len(read(tmp_path, table[:30], table[10:])) == 40


def test_a_corrected_reading_does_not_split_the_structure(tmp_path):
    corrected = log().assign(a=lambda table: table["a"].mask(table.index == 25, 500))
    with pytest.warns(TiebeamWarning, match="in 1 of 10 shared rows"):
        found = read(tmp_path, log()[:30], corrected[20:])
    assert (len(found), "group" in found) == (41, False)


def test_a_clash_at_the_seam_does_not_split_the_structure(tmp_path):
    with pytest.warns(TiebeamWarning, match="Both readings are kept"):
        assert "group" not in read(tmp_path, log(0)[:21], log(1)[20:])


def test_files_that_disagree_about_the_same_hours_are_different_structures(tmp_path):
    with pytest.warns(TiebeamWarning, match="each file is taken as a structure"):
        assert read(tmp_path, log(0), log(1))["group"].nunique() == 2
