import numpy as np
import pytest

from tiebeam.diagnosis.methods.auto.weights import weigh

FIRST, SECOND = np.eye(2)[np.zeros(10, int)], np.eye(2)[np.ones(10, int)]


def by_evidence(log_odds, probabilities):
    return weigh(log_odds, 0 * log_odds, 0 * log_odds, probabilities, support=1, shift=0)


@pytest.mark.parametrize("copies", [1, 2, 9])
def test_a_solution_that_many_starts_found_counts_once(copies):
    probabilities = np.stack([FIRST] + [SECOND] * copies)
    weights = by_evidence(np.log([3] + [1] * copies), probabilities)
    assert weights[0] == pytest.approx(0.75, abs=0.001)


def test_a_poor_fit_of_the_same_solution_takes_nothing_from_a_good_one():
    probabilities = np.stack([FIRST, SECOND, SECOND, SECOND])
    weights = by_evidence(np.array([0.0, 0, -30, -30]), probabilities)
    assert weights[:2] == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize(("shift", "expected"), [(0, 0), (0.5, 0.25), (500, 0.5)])
def test_however_clear_the_looks_a_shift_leaves_the_evidence_its_say(shift, expected):
    looks, probabilities = np.array([0, -1e6]), np.stack([FIRST, SECOND])
    weights = weigh(np.zeros(2), looks, np.ones(2), probabilities, support=1, shift=shift)
    assert weights[1] == pytest.approx(expected, abs=0.001)


def test_no_shift_excuses_a_bend_of_several_clusters_against_their_looks():
    probabilities = np.stack([FIRST, np.vstack([FIRST[:2], SECOND[:8]])])
    weights = weigh(np.zeros(2), np.array([0, -1e6]), np.ones(2), probabilities, 1, shift=500)
    assert weights[1] == pytest.approx(0, abs=0.001)
