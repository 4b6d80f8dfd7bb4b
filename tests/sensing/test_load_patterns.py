import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tiebeam.sensing.training.load_patterns import find_patterns, sketch


@given(st.lists(st.integers(0, 3), min_size=2, max_size=10), st.integers(0, 99))
def test_repeats_at_any_level_and_slope_share_a_pattern(truth, seed):
    rng = np.random.default_rng(seed)
    shapes_db = rng.normal(0, 12, (1, 4, 6)) + rng.normal(0, 8, (50, 4, 6))
    levels_db = rng.normal(0, 10, (50, len(truth), 1))
    db = shapes_db[:, truth] + levels_db + rng.normal(0, 0.4, (50, len(truth), 6))
    found = find_patterns(sketch(db), np.arange(len(truth)))
    assert np.array_equal(found[:, None] == found, np.equal.outer(truth, truth))


def test_a_group_is_never_split():
    db = np.random.default_rng(0).normal(0, 10, (50, 6, 4))
    assert find_patterns(sketch(db), np.array([0, 1, 0, 2, 1, 3])).tolist() == [0, 1, 0, 2, 1, 3]
