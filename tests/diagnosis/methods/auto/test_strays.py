"""Rows of a fitted target that no class explains."""

import numpy as np
import pytest
from diagnosis_tables import QUICK

from tiebeam import DamageClassifier
from tiebeam.diagnosis.methods.auto.strays import guesses
from tiebeam.diagnosis.results.decisions import plausible

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")


@pytest.mark.parametrize("count", [20, 100])
def test_a_state_far_beyond_the_healthy_record_is_not_surely_healthy(count):
    rng, labels = np.random.default_rng(0), np.arange(400) % 5
    places = rng.normal(size=(5, 10))
    source = places[labels] + 0.3 * rng.normal(size=(400, 10))
    healthy, target = (places[0] + 0.3 * rng.normal(size=(rows, 10)) for rows in (1000, 400))
    # Damage of a new kind, on the side of the healthy class that faces away from the others.
    away = places[0] - places[1:].mean(axis=0)
    target[:count] += 4 * away / np.linalg.norm(away)
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target, X_healthy=healthy)
    found = classifier.diagnose(target).to_frame()
    assert found["unfamiliar"][:count].all()
    assert found["unfamiliar"][count:].mean() < 0.01
    assert (found["predicted"][count:] == 0).all()


def test_a_few_rows_that_no_class_explains_get_no_sure_class():
    rng, labels = np.random.default_rng(0), np.arange(400) % 5
    places = rng.normal(size=(5, 10))
    source, target = (places[own] + 0.3 * rng.normal(size=(400, 10)) for own in (labels, labels))
    away = places[0] - places[1:].mean(axis=0)
    target[:50:5] += 5 * away / np.linalg.norm(away)
    classifier = DamageClassifier(**QUICK | {"steps": 3000}).fit(source, labels, X_target=target)
    assert classifier.predict_proba(target[:50:5]).max() < 0.9
    is_unfamiliar = classifier.diagnose(target).unfamiliar
    assert is_unfamiliar[:50:5].all()
    assert is_unfamiliar.sum() < 15


def beyond_the_worst(grades, stage, count):
    """A fit on rows of these grades, and on `count` rows of a further stage, which come last."""
    rng, labels = np.random.default_rng(0), np.arange(800) % 4
    truth, damage = np.resize(grades, 300), rng.normal(size=10)
    source, target = (
        own[:, None] * damage + 0.4 * rng.normal(size=(len(own), 10))
        for own in (labels, np.append(truth, np.full(count, stage)))
    )
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target)
    return classifier.predict_proba(target), np.append(truth, np.full(count, 3))


@pytest.mark.parametrize("grades", [[3], [2, 3], [0, 1, 2, 3]])
@pytest.mark.parametrize(("stage", "count"), [(7, 15), (7, 80), (10, 15)])
def test_rows_far_beyond_the_worst_grade_are_of_that_grade_and_lower_no_others(
    grades, stage, count
):
    probabilities, truth = beyond_the_worst(grades, stage, count)
    assert (probabilities[300:].argmax(axis=1) == 3).all()
    assert (probabilities.argmax(axis=1) == truth).mean() > 0.95


@pytest.mark.parametrize("grades", [[3], [2, 3], [0, 1, 2, 3]])
def test_many_rows_that_might_be_the_next_grade_leave_the_others_true_grade_likely(grades):
    probabilities, truth = beyond_the_worst(grades, 4.5, 80)
    assert (probabilities[np.arange(len(truth)), truth] > 0.1).mean() > 0.9


@pytest.mark.parametrize("offset", [-1, 1])
@pytest.mark.parametrize("counts", [[75, 75, 75, 75], [45, 255]])
def test_an_offset_of_one_grade_is_not_taken_for_a_new_state(counts, offset):
    rng, labels = np.random.default_rng(0), np.arange(800) % len(counts)
    truth, damage = np.repeat(range(len(counts)), counts), 5 / np.sqrt(8) * rng.choice([-1, 1], 8)
    source, target = (
        stages[:, None] * damage + 1.4 ** own[:, None] * rng.normal(size=(len(own), 8))
        for own, stages in ((labels, labels), (truth, truth + offset))
    )
    assert DamageClassifier(**QUICK).fit(source, labels, X_target=target).score(target, truth) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_an_offset_of_one_grade_that_only_a_few_rows_show_leaves_the_truth_plausible(seed):
    rng, labels = np.random.default_rng(seed), np.arange(800) % 4
    truth, damage = (
        np.repeat(range(4), [12, 38, 90, 160]),
        5 / np.sqrt(12) * rng.choice([-1, 1], 12),
    )
    source, target = (
        stages[:, None] * damage + rng.normal(size=(len(stages), 12))
        for stages in (labels, truth - 1)
    )
    found = DamageClassifier(members=2).fit(source, labels, X_target=target).predict_proba(target)
    assert plausible(found, found.argmax(axis=1))[np.arange(300), truth].mean() > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_load_along_the_damage_is_no_sign_of_an_offset_of_one_grade(seed):
    rng, labels = np.random.default_rng(seed), np.arange(800) % 4
    damage = 5 / np.sqrt(12) * rng.choice([-1, 1], 12)
    source, target = (
        stages[:, None] * damage + rng.normal(size=(len(stages), 12))
        for stages in (labels, 0.3 * rng.normal(size=300))
    )
    found = DamageClassifier(members=2).fit(source, labels, X_target=target).predict_proba(target)
    assert found[:, 0].mean() > 0.85


def test_a_stray_is_of_the_class_that_is_not_found_unless_it_looks_far_more_like_another():
    looks, shares = np.array([[0.1, 0.8, 0.1], [0, 0.999, 0.001]]), np.array([[0.5, 0.49, 0.01]])
    (found,) = guesses(looks, shares)
    assert found.argmax(axis=1).tolist() == [2, 1]
    assert found.min() > 0.1
    assert found.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_rows_on_the_way_to_a_damage_class_are_not_surely_healthy(seed):
    rng, labels = np.random.default_rng(seed), np.arange(400) % 5
    places = rng.normal(size=(5, 20))
    source, target = (places[own] + 0.3 * rng.normal(size=(400, 20)) for own in (labels, 0))
    target[:20] += 0.45 * (places[1] - places[0])
    found = DamageClassifier(members=2).fit(source, labels, X_target=target).predict_proba(target)
    assert np.median(found[:20, 0]) < 0.8
    assert np.median(found[20:, 0]) > 0.95
