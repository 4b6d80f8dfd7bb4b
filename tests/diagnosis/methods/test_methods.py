from typing import get_args

import numpy as np
import pytest
from diagnosis_tables import QUICK, SENSORS, accuracy, readings

from tiebeam import DamageClassifier, FitError, SettingsError
from tiebeam.cli.diagnose import MethodName
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.methods.baselines import Coral
from tiebeam.diagnosis.methods.plan import Problem
from tiebeam.diagnosis.methods.table import METHODS
from tiebeam.diagnosis.settings import Settings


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
    tables = target, target[:0], target[:0], labels[:0], np.zeros(3)
    problem = Problem(source, labels, labels, 0 * labels, ("one",), *tables, classes, Settings())
    # The ridge of 0.01 on each correlation matrix leaves about that much error.
    assert np.allclose(np.cov(Coral().plan(problem, rng).moved.T), np.cov(target.T), atol=0.02)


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
    monkeypatch.setattr(
        "tiebeam.diagnosis.networks.training.ramp", lambda n: np.full(n, np.inf, "f4")
    )
    with pytest.raises(FitError, match="diverged"):
        fit(target, "dann")


@pytest.mark.parametrize(
    ("method", "message"),
    [("healthy-align", "X_healthy"), ("dann", "X_target"), ("magic", "Choose one of 'auto'")],
)
def test_a_method_without_what_it_needs_is_refused(fit, method, message):
    with pytest.raises(SettingsError, match=message):
        fit(None, method)
