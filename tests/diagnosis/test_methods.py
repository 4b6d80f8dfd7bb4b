from typing import get_args

import numpy as np
import pytest
from diagnosis_tables import QUICK, SENSORS, accuracy, readings

from tiebeam import DamageClassifier, FitError, SettingsError, TiebeamWarning
from tiebeam.cli.diagnose import MethodName
from tiebeam.diagnosis.classes import Classes
from tiebeam.diagnosis.methods.baselines import Coral
from tiebeam.diagnosis.methods.plan import Problem
from tiebeam.diagnosis.methods.table import METHODS
from tiebeam.diagnosis.settings import Settings
from tiebeam.simulate.masonry.case_study.tables import load_case_study

TOWARD_DAMAGE = np.array([3, 3, 2, 2, 3, 3, -2, 2])


def test_the_command_line_offers_every_method():
    assert set(get_args(MethodName)) == set(METHODS)


def test_dann_fails_when_its_adversary_is_switched_off():
    # A shortcut tells the classes apart in the source alone, so only adaptation drops it.
    def rows(seed, has_shortcut):
        rng = np.random.default_rng(seed)
        labels = np.arange(400) % 2
        shortcut = 8 * labels if has_shortcut else np.full(400, 8)
        return rng.normal(size=(400, 8)) + np.c_[3 * labels, shortcut, np.zeros((400, 6))], labels

    (source, labels), (target, truth) = rows(0, True), rows(1, False)

    def target_accuracy(weight):
        classifier = DamageClassifier("dann", adversarial_weight=weight, **QUICK)
        return classifier.fit(source, labels, X_target=target).score(target, truth)

    assert target_accuracy(1.0) > target_accuracy(0.0) + 0.15


@pytest.mark.parametrize("method", ["standardize", "healthy-align", "coral", "auto"])
def test_alignment_undoes_an_offset_and_a_gain(fit, method):
    target, healthy = (readings(n, seed=1, offset=9, gain=2) for n in ([80, 80, 80], [80]))
    assert accuracy(fit(target, "source-only"), target) < 0.6
    known = healthy if method == "healthy-align" else None
    assert accuracy(fit(target, method, known), target) > 0.93


def test_coral_gives_the_source_the_targets_covariance():
    rng = np.random.default_rng(0)
    source, target = (rng.normal(size=(4000, 3)) @ (np.eye(3) + k * np.tri(3)) for k in (0.1, -0.5))
    classes = Classes(np.arange(2), False, False)
    labels = np.arange(4000) % 2
    problem = Problem(source, labels, labels, target, target[:0], classes, Settings())
    # The ridge of 0.01 on each correlation matrix leaves about that much error.
    assert np.allclose(np.cov(Coral().plan(problem, rng).moved.T), np.cov(target.T), atol=0.02)


def test_auto_raises_no_alarm_where_the_others_invent_damage(fit):
    healthy = readings([200], seed=2, offset=0.7)
    assert accuracy(fit(healthy, "coral"), healthy) < 0.6
    classifier = fit(healthy)
    assert accuracy(classifier, healthy) >= 0.99
    assert classifier.model_.account.shares[0] > 0.97
    assert "next to none of 'broken', 'cracked'" in " ".join(classifier.model_.account.reasons)


def test_a_model_fitted_on_a_healthy_structure_finds_later_damage(fit):
    classifier = fit(readings([200], seed=2, offset=0.7))
    assert accuracy(classifier, readings([0, 50, 50], seed=3, offset=0.7)) > 0.9


@pytest.mark.parametrize("counts", [[180, 10, 10], [100, 100, 0], [10, 40, 150], [14, 13, 13]])
def test_auto_estimates_the_class_shares_under_a_shift(fit, counts):
    target = readings(counts, seed=4, offset=1.5, gain=1.2)
    classifier = fit(target)
    healthy, broken, cracked = classifier.model_.account.shares
    assert np.allclose([healthy, cracked, broken], np.array(counts) / sum(counts), atol=0.05)
    assert accuracy(classifier, target) > 0.94


def test_auto_does_not_explain_a_wholly_damaged_structure_away(fit):
    broken = readings([0, 0, 150], seed=5, offset=0.7)
    with pytest.warns(TiebeamWarning, match="--healthy"):
        assert accuracy(fit(broken), broken) > 0.97


def test_auto_does_not_take_a_tight_cluster_of_damage_for_a_moved_healthy_class():
    # Damage scatters widely from one simulated structure to the next, but not within one.
    rng = np.random.default_rng(0)
    labels = np.arange(600) % 2
    source = labels[:, None] * 2.0 + rng.normal(size=(600, 8)) * (0.2 + 0.8 * labels[:, None])
    target = 2.3 + 0.2 * rng.normal(size=(20, 8))
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target)
    with pytest.warns(TiebeamWarning, match="Few of the target's rows look healthy"):
        assert classifier.predict(target).all()


def test_auto_refuses_a_shift_that_would_heal_one_damaged_facade():
    facade = load_case_study("facade")
    is_serious = np.isin(facade.labels, ["moderate", "severe"])
    target = facade.take_rows(is_serious & (facade.groups == "facade000"))
    classifier = DamageClassifier(**QUICK).fit(load_case_study("panel"), X_target=target)
    with pytest.warns(TiebeamWarning, match="could hide damage"):
        assert (classifier.predict(target) != "undamaged").all()


def test_auto_sees_faint_damage_beside_widely_scattered_damage():
    def rows(seed, offset):
        rng, labels = np.random.default_rng(seed), np.resize([0, 0, 1, 2], 800)
        noise = rng.normal(size=(800, 8)) * np.array([0.1, 0.1, 1])[labels, None]
        return np.array([0, 0.15, 2])[labels, None] + noise + offset, labels

    target, truth = rows(1, np.resize([0.3, -0.3], 8))
    classifier = DamageClassifier(**QUICK).fit(*rows(0, 0), X_target=target)
    assert np.mean(classifier.predict(target)[truth == 1] == 1) > 0.8


def test_auto_says_when_it_cannot_tell_an_offset_from_damage(fit):
    target = readings([150], seed=5, offset=20)
    with pytest.warns(TiebeamWarning, match="all verdicts may be wrong"):
        fit(target).predict(target)


def test_auto_leaves_an_unshifted_target_alone(fit):
    account = fit(readings([150, 30, 20], seed=6)).model_.account
    assert (account.alignment, account.adversarial_weight) == ("none", 0)
    assert "nothing was aligned" in account.reasons[0]


def test_known_healthy_rows_settle_an_offset_that_looks_like_damage(fit):
    target = readings([150], seed=7, offset=TOWARD_DAMAGE)
    assert accuracy(fit(target), target) < 0.1  # nothing in the data could tell
    classifier = fit(target, healthy=readings([60], seed=8, offset=TOWARD_DAMAGE))
    assert accuracy(classifier, target) >= 0.98
    assert accuracy(classifier, readings([0, 50, 50], seed=9, offset=TOWARD_DAMAGE)) > 0.85


def test_auto_falls_back_where_its_mixture_cannot_see_the_classes():
    # The classes differ only in the spread of one of many features.
    rng = np.random.default_rng(0)
    labels = np.arange(3000) % 2
    rows = rng.normal(size=(3000, 30))
    rows[:, 0] = 0.1 * rows[:, 0] + labels * rng.choice([-1, 1], 3000)
    classifier = DamageClassifier(**QUICK).fit(rows[:2500], labels[:2500], X_target=rows[2500:])
    assert "Nothing was adapted" in classifier.model_.account.reasons[0]
    assert classifier.score(rows[2500:], labels[2500:]) > 0.95


@pytest.mark.parametrize("method", ["auto", "dann"])
def test_training_is_stable_on_5000_features(method):
    rng = np.random.default_rng(0)
    labels = np.arange(240) % 3
    rows = rng.normal(size=(240, 5000)) + 0.5 * rng.normal(size=(3, 5000))[labels]
    target = rows[120:] + 0.3 * rng.normal(size=5000)
    classifier = DamageClassifier(method, **QUICK | {"members": 1})
    classifier.fit(rows[:120], labels[:120], X_target=target)
    assert classifier.score(target, labels[120:]) > 0.95


def test_probabilities_match_how_often_they_come_true():
    def overlapping(seed, offset):
        table = readings([400, 400, 400], seed)
        table[SENSORS[1:7]] = np.random.default_rng(seed + 9).normal(offset, 1, (1200, 6))
        return table

    target = overlapping(1, 1.0)
    classifier = DamageClassifier(**QUICK).fit(overlapping(0, 0.0), X_target=target)
    right = accuracy(classifier, target)
    assert right < 0.88  # else confidence would be no test
    assert classifier.predict_proba(target).max(axis=1).mean() == pytest.approx(right, abs=0.05)


def test_a_diverged_fit_is_an_error(fit, target, monkeypatch):
    monkeypatch.setattr("tiebeam.diagnosis.training.ramp", lambda n: np.full(n, np.inf, "f4"))
    with pytest.raises(FitError, match="diverged"):
        fit(target, "dann")


@pytest.mark.parametrize(
    ("method", "message"),
    [("healthy-align", "--healthy"), ("dann", "--target"), ("magic", "Choose one of 'auto'")],
)
def test_a_method_without_what_it_needs_is_refused(fit, method, message):
    with pytest.raises(SettingsError, match=message):
        fit(None, method)
