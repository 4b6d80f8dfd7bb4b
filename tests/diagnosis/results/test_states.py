from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from diagnosis_tables import readings
from hypothesis import given
from hypothesis import strategies as st

from tiebeam.diagnosis.results.states import StateChange, rising_states


@given(st.integers(0, 10_000), st.integers(1, 9))
def test_two_classes_get_the_best_of_all_paths_that_never_heal(seed, length):
    probabilities = np.random.default_rng(seed).dirichlet([0.1] * 2, length)
    evidence = np.log(np.clip(probabilities, 0.02, 0.98))

    def worth(path):
        return evidence[np.arange(length), path].sum() - 4 * np.count_nonzero(np.diff(path))

    best = max(worth(list(path)) for path in combinations_with_replacement(range(2), length))
    assert worth(rising_states(probabilities)) == pytest.approx(best)


@given(st.integers(0, 10_000))
def test_a_state_never_heals(seed):
    assert (np.diff(rising_states(np.random.default_rng(seed).dirichlet([0.1] * 4, 30))) >= 0).all()


def test_a_probability_that_is_split_between_two_damages_is_damage():
    probabilities = np.array([[0.98, 0.01, 0.01]] * 20 + [[0.36, 0.33, 0.31]] * 20)
    assert list(rising_states(probabilities)) == [0] * 20 + [1] * 20


def test_each_structure_gets_its_own_history_whatever_the_order_of_the_rows(fitted):
    days = pd.date_range("2024-01-01", periods=30).to_numpy()
    quake = readings([20, 0, 10], seed=1, offset=1.5).assign(group="tower", time=days)
    calm = readings([29, 1], seed=2, offset=1.5).assign(group="hall", time=np.roll(days, 9))
    table = pd.concat([quake, calm]).sample(frac=1, random_state=0)
    diagnosis = fitted.diagnose(table)
    assert diagnosis.changes == (StateChange("tower", days[20], "healthy", "broken"),)
    frame = diagnosis.to_frame()
    hall = frame[frame["group"] == "hall"]
    assert "cracked" in set(hall["predicted"])
    assert set(hall["state"]) == {"healthy"}
    assert set(frame["state_since"][frame["state"] == "broken"]) == {pd.Timestamp(days[20])}


def test_there_is_no_state_without_an_order_of_classes_and_of_times(fit, fitted, target):
    assert "state" not in fit(None).diagnose(target.assign(time=range(150))).to_frame()
    assert "state" not in fitted.diagnose(target.assign(time="Monday")).to_frame()


def test_a_row_without_a_time_has_no_state(fitted, target):
    frame = fitted.diagnose(target.assign(time=[np.nan, *range(149)])).to_frame()
    assert list(frame["state"].isna()) == [True] + [False] * 149
