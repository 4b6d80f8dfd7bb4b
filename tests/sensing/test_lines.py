import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from tiebeam.sensing.blend import best_weights
from tiebeam.sensing.decibels import bridged_db
from tiebeam.sensing.lines import blocks, smooth, stretches, with_neighbours
from tiebeam.sensing.methods.tuning import descend


def test_smoothing_matches_scipy_away_from_the_ends():
    values = np.random.default_rng(0).normal(size=(200, 2))
    expected = gaussian_filter1d(values, 4, axis=0, truncate=3)
    assert smooth(values, 4)[12:-12] == pytest.approx(expected[12:-12])


@given(st.integers(1, 200), st.sampled_from([0, 0.5, 2, 32]), st.data())
def test_smoothing_a_block_equals_that_block_of_the_whole(count, width, data):
    start = data.draw(st.integers(0, count - 1))
    lines = slice(start, data.draw(st.integers(start + 1, count)))
    values = np.random.default_rng(count).normal(size=count)
    read, inner = with_neighbours(lines, width, count)
    assert smooth(values[read], width, inner) == pytest.approx(smooth(values, width)[lines])


@given(st.integers(1, 5000), st.integers(1, 10**7), st.integers(16, 300))
def test_blocks_cover_each_line_once_and_stretches_never_overlap(count, size, wanted):
    assert np.array_equal(np.r_[tuple(blocks(count, size))], np.arange(count))
    sampled = np.r_[tuple(stretches(count, wanted))]
    assert (np.diff(sampled) > 0).all()
    assert 0 <= sampled[0] <= sampled[-1] < count


def test_a_zero_line_is_bridged_from_its_neighbours():
    db, silent = bridged_db(np.array([0, 10, 0, 1000.0]).reshape(1, 4, 1), [0])
    assert db.ravel() == pytest.approx([10, 10, 20, 30])
    assert silent.ravel().tolist() == [True, False, True, False]


def test_independent_members_are_weighted_by_inverse_variance():
    assert best_weights(np.diag([1.0, 2.0, 4.0])) == pytest.approx(
        np.array([4, 2, 1]) / 7, abs=1e-4
    )


def test_a_member_that_only_repeats_errors_more_loudly_gets_no_weight():
    assert best_weights(np.array([[1.0, 2.0], [2.0, 4.1]])) == pytest.approx([1, 0])


def test_descent_finds_the_bottom_of_a_bowl():
    ladders = {"x": range(10), "y": range(10)}
    best = descend(lambda s: 1 + (s["x"] - 7) ** 2 + (s["y"] - 2) ** 2, ladders, {"x": 0, "y": 9})
    assert best == {"x": 7, "y": 2}
