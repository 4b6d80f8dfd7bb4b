"""A target whose sensors all read more, or less, than the source's."""

import re

import numpy as np
import pytest
from diagnosis_tables import QUICK

from tiebeam import DamageClassifier

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")


def strains(labels, rng, noise=0.5):
    """Each grade reads about twice as much as the last, in nearly the same pattern."""
    size = 2.0 ** labels[:, None] * rng.lognormal(0, 0.1, (len(labels), 1))
    return size * np.linspace(2, 4, 6) + noise * rng.normal(size=(len(labels), 6))


def fitted(counts, factor, noise=0.5):
    rng, labels, truth = np.random.default_rng(0), np.arange(600) % 4, np.repeat(range(4), counts)
    target = factor * strains(truth, rng, noise)
    classifier = DamageClassifier(**QUICK).fit(strains(labels, rng), labels, X_target=target)
    return classifier, target, truth


def reasons(classifier):
    return " ".join(classifier.model_.account.reasons + classifier.model_.account.cautions)


@pytest.mark.parametrize(
    ("counts", "factor"), [([0, 100, 100, 100], 0.5), ([150, 150, 0, 0], 2), ([0, 0, 300, 0], 0.5)]
)
def test_a_factor_on_all_readings_is_not_taken_for_another_grade(counts, factor):
    classifier, target, truth = fitted(counts, factor)
    assert classifier.score(target, truth) > 0.9
    said = re.search(r"may read about (\S+) times", reasons(classifier))
    assert float(said[1]) == pytest.approx(factor, rel=0.1)


def test_the_factor_carries_over_to_damage_that_comes_later():
    classifier, _, _ = fitted([200, 100, 0, 0], 0.5)
    later = np.repeat([2, 3], 100)
    assert classifier.score(0.5 * strains(later, np.random.default_rng(1)), later) > 0.9


@pytest.mark.parametrize(("counts", "noise"), [([0, 300], 1), ([300, 0], 0.25)])
def test_other_noise_that_looks_like_a_factor_leaves_both_grades_in_doubt(counts, noise):
    classifier, target, _ = fitted([*counts, 0, 0], 1, noise)
    assert classifier.predict_proba(target).mean(axis=0)[:2].min() > 0.15


@pytest.mark.parametrize("counts", [[300, 0, 0, 0], [0, 100, 100, 100], [150, 150, 0, 0]])
def test_no_factor_is_found_where_there_is_none(counts):
    classifier, target, truth = fitted(counts, 1)
    assert classifier.score(target, truth) > 0.97
    assert "may read" not in reasons(classifier)
