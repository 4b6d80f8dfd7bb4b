from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from diagnosis_tables import readings
from hypothesis import given
from hypothesis import strategies as st

from tiebeam.diagnosis.results.states import StateChange, follow_states


@given(st.integers(0, 10_000), st.integers(1, 9))
def test_the_path_is_the_best_of_all_that_never_heal(seed, length):
    probabilities = np.random.default_rng(seed).dirichlet([0.1] * 3, length)
    evidence = np.log(np.maximum(probabilities, 0.02))

    def worth(path):
        return evidence[np.arange(length), path].sum() - 4 * np.count_nonzero(np.diff(path))

    best = max(worth(list(path)) for path in combinations_with_replacement(range(3), length))
    states = follow_states(probabilities, None, np.arange(length))[0]
    assert (np.diff(states) >= 0).all()
    assert worth(states) == pytest.approx(best)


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
