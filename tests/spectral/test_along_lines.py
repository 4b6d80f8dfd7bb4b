import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from tiebeam.spectral.along_lines import blocks, smooth, stretches, with_neighbours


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
