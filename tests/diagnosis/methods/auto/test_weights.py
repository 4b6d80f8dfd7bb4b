import numpy as np
import pytest

from tiebeam.diagnosis.methods.auto.weights import weigh, with_looks, with_votes

FIRST, SECOND = np.eye(2)[np.zeros(10, int)], np.eye(2)[np.ones(10, int)]


@pytest.mark.parametrize("copies", [1, 2, 9])
def test_a_solution_that_many_starts_found_counts_once(copies):
    probabilities = np.stack([FIRST] + [SECOND] * copies)
    weights = weigh(np.log([3] + [1] * copies), probabilities)
    assert weights[0] == pytest.approx(0.75, abs=0.001)


def test_a_poor_fit_of_the_same_solution_takes_nothing_from_a_good_one():
    probabilities = np.stack([FIRST, SECOND, SECOND, SECOND])
    weights = weigh(np.array([0.0, 0, -30, -30]), probabilities)
    assert weights[:2] == pytest.approx(0.5, abs=0.001)


def test_the_adversaries_choose_between_matches_but_not_between_shares():
    split = np.vstack([FIRST[:5], SECOND[:5]])
    probabilities = np.stack([split, split[::-1], FIRST])
    weights = with_votes(np.array([0.1, 0.2, 0.7]), probabilities, split, support=1)
    assert weights == pytest.approx([0.3, 0, 0.7], abs=0.06)


@pytest.mark.parametrize(("shift", "expected"), [(0, 0), (0.5, 0.25), (500, 0.5)])
def test_however_clear_the_looks_a_shift_leaves_the_evidence_its_say(shift, expected):
    looks, probabilities = np.array([0, -1e6]), np.stack([FIRST, SECOND])
    weights = with_looks(np.zeros(2), looks, np.ones(2), probabilities, support=1, shift=shift)
    assert weights[1] == pytest.approx(expected, abs=0.001)


def test_no_shift_excuses_a_bend_of_several_clusters_against_their_looks():
    probabilities = np.stack([FIRST, np.vstack([FIRST[:2], SECOND[:8]])])
    weights = with_looks(np.zeros(2), np.array([0, -1e6]), np.ones(2), probabilities, 1, shift=500)
    assert weights[1] == pytest.approx(0, abs=0.001)
