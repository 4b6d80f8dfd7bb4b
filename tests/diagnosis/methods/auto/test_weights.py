import numpy as np
import pytest

from tiebeam.diagnosis.methods.auto.weights import Grounds, weigh

FIRST, SECOND = np.eye(2)[np.zeros(10, int)], np.eye(2)[np.ones(10, int)]


def weighed(*probabilities, evidence=0, explained=0, prior=0, likeness=0, shift=500):
    """The last rival, with a new state, agrees with the first."""
    parts = (np.zeros(len(probabilities)) + own for own in (evidence, prior, likeness, 1))
    evidence, *others = parts
    found = Grounds(evidence, explained, *(np.append(own, own[0]) for own in others), shift)
    return weigh(found, np.stack([*probabilities, probabilities[0]]), support=1)


@pytest.mark.parametrize("copies", [1, 2, 9])
def test_a_solution_that_many_starts_found_counts_once(copies):
    weights = weighed(FIRST, *[SECOND] * copies, evidence=np.log([3] + [1] * copies))
    assert weights[0] == pytest.approx(0.75, abs=0.001)


def test_a_poor_fit_of_the_same_solution_takes_nothing_from_a_good_one():
    weights = weighed(FIRST, SECOND, SECOND, SECOND, evidence=[0, 0, -30, -30])
    assert weights[:2] == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize(("shift", "expected"), [(0, 0), (0.5, 0.25), (500, 0.5)])
def test_however_clear_the_looks_a_shift_leaves_the_evidence_its_say(shift, expected):
    weights = weighed(FIRST, SECOND, likeness=[0, -1e6], shift=shift)
    assert weights[1] == pytest.approx(expected, abs=0.001)


def test_no_shift_excuses_a_bend_of_several_clusters_against_their_looks():
    weights = weighed(FIRST, np.vstack([FIRST[:2], SECOND[:8]]), likeness=[0, -1e6])
    assert weights[1] == pytest.approx(0, abs=0.001)


@pytest.mark.parametrize(
    ("explained", "prior", "expected"), [(0.9, 0, 1), (0, 0, 0), (0.9, -30, 0)]
)
def test_however_clear_the_evidence_rows_on_the_unmoved_source_keep_their_looks_unless_told(
    explained, prior, expected
):
    given = {"evidence": [-1e9, 0], "likeness": [0, -9], "prior": [prior, 0]}
    weights = weighed(FIRST, SECOND, **given, explained=explained, shift=0)
    assert weights[-1] == pytest.approx(expected, abs=0.001)
