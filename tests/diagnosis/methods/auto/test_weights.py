import numpy as np
import pytest

from tiebeam.diagnosis.methods.auto.weights import Scores, weigh

FIRST, SECOND = np.eye(2)[np.zeros(10, int)], np.eye(2)[np.ones(10, int)]


def weights_of(probabilities, likelihood=0, looks=0, shift=0, offset_cost=0, bend=0):
    none = np.zeros(len(probabilities))
    scores = Scores(none + likelihood, none + offset_cost, none, none + bend, none + offset_cost)
    return weigh(scores, 1, none, none + looks, probabilities, 1, shift, explained=1)


@pytest.mark.parametrize("copies", [1, 2, 9])
def test_a_solution_that_many_starts_found_counts_once(copies):
    probabilities = np.stack([FIRST] + [SECOND] * copies)
    weights = weights_of(probabilities, np.log([3] + [1] * copies))
    assert weights[0] == pytest.approx(0.75, abs=0.001)


def test_a_poor_fit_of_the_same_solution_takes_nothing_from_a_good_one():
    probabilities = np.stack([FIRST, SECOND, SECOND, SECOND])
    weights = weights_of(probabilities, [0, 0, -30, -30])
    assert weights[:2] == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize(("shift", "expected"), [(0, 0), (0.5, 0.25), (500, 0.5)])
def test_however_clear_the_looks_a_shift_leaves_the_evidence_its_say(shift, expected):
    weights = weights_of(np.stack([FIRST, SECOND]), looks=[0, -1e6], shift=shift, bend=1)
    assert weights[1] == pytest.approx(expected, abs=0.001)


def test_a_large_offset_that_shows_no_move_counts_only_if_it_parts_rows_that_look_alike():
    def weight(rival):
        return weights_of(np.stack([FIRST, rival]), [0, 3], [0, -1e6], offset_cost=[0, 20])[1]

    assert weight(SECOND) < 0.001
    assert 0.1 < weight(np.vstack([FIRST[:1], SECOND[1:]])) < 0.5


def test_no_shift_excuses_a_bend_of_several_clusters_against_their_looks():
    probabilities = np.stack([FIRST, np.vstack([FIRST[:2], SECOND[:8]])])
    weights = weights_of(probabilities, looks=[0, -1e6], shift=500, bend=1)
    assert weights[1] == pytest.approx(0, abs=0.001)
