"""Classes that are no round clusters, and targets that repeat themselves."""

from dataclasses import replace

import numpy as np
import pytest
from diagnosis_tables import QUICK

from tiebeam import DamageClassifier, TiebeamWarning
from tiebeam.simulate.masonry.case_study.tables import load_case_study

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")


def crack_widths(stages, rng):
    """Two meters. Each grade opens four times as far as the last, to either side."""
    size = 4**stages * rng.choice([-1, 1], len(stages))
    return size[:, None] * [0.8, -0.6] + 0.5 * rng.normal(size=(len(stages), 2))


def band_energies(stages, rng):
    level = 0.3 * rng.normal(size=(len(stages), 1))
    slopes = np.array([1.1, 0.6, -0.3, 0.2, 0.9, 0.4])
    return np.exp(stages[:, None] * slopes + level + 0.2 * rng.normal(size=(len(stages), 6)))


def event_counts(stages, rng):
    return rng.poisson(0.4 * np.linspace(2, 4, 6) ** stages[:, None]).astype(float)


def under_loads(stages, rng):
    """Thirty loads move sixty sensors far more than the damage does."""
    loads = rng.normal(size=(len(stages), 30)) @ rng.normal(size=(30, 60))
    damage = 0.4 * np.floor(stages)[:, None] * rng.normal(size=60)
    return loads + damage + 0.15 * rng.normal(size=loads.shape)


def orbits(stages, rng):
    phases = rng.uniform(0, 2 * np.pi, (len(stages), 1))
    rows = (1 + stages[:, None]) * np.cos(phases + np.arange(4))
    return rows + 0.05 * rng.normal(size=rows.shape)


def accuracy_of(method, family, counts, gain=1.0, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.append(np.arange(800) % 4, np.repeat(range(4), counts))
    rows = family(labels + rng.uniform(0.1, 0.9, len(labels)), rng)
    rows[800:] *= gain
    classifier = DamageClassifier(method, **QUICK | {"steps": 2000})
    classifier.fit(rows[:800], labels[:800], X_target=rows[800:])
    return classifier.score(rows[800:], labels[800:])


@pytest.mark.parametrize("counts", [[80, 80, 80, 80], [290, 10, 10, 10]])
@pytest.mark.parametrize("family", [band_energies, event_counts, under_loads])
def test_auto_stays_near_no_adaptation_where_there_is_no_shift(family, counts):
    auto, plain = (accuracy_of(own, family, counts) for own in ("auto", "source-only"))
    assert auto > plain - 0.05


@pytest.mark.parametrize("counts", [[80, 80, 80, 80], [290, 10, 10, 10]])
def test_auto_grades_classes_that_lie_within_each_other(counts):
    assert np.mean([accuracy_of("auto", crack_widths, counts, seed=n) for n in range(8)]) > 0.9


@pytest.mark.parametrize("counts", [[290, 10, 10, 10], [15, 30, 75, 180]])
def test_rings_that_the_mixtures_cannot_follow_are_left_to_the_network(counts):
    with pytest.warns(TiebeamWarning, match="shapes that the method can't follow"):
        assert accuracy_of("auto", orbits, counts) > 0.97


def test_rings_are_still_adapted_to_a_real_gain():
    auto, plain = (accuracy_of(own, orbits, [60] * 4, gain=1.4) for own in ("auto", "source-only"))
    assert auto > plain + 0.2


def test_noise_that_blurs_rings_into_each_other_leaves_the_true_ring_plausible():
    rng, counts = np.random.default_rng(0), [10, 20, 60, 150]
    labels = np.append(np.arange(800) % 4, np.repeat(range(4), counts))
    rows = orbits(labels + rng.uniform(0.1, 0.9, len(labels)), rng)[:, :2]
    target = rows[800:] + 0.7 * rng.normal(size=(240, 2))
    classifier = DamageClassifier(**QUICK | {"steps": 2000})
    found = classifier.fit(rows[:800], labels[:800], X_target=target).predict_proba(target)
    assert np.mean(found[np.arange(240), labels[800:]] > 0.03) > 0.97


def test_a_healthy_building_that_is_read_again_and_again_raises_no_alarm():
    panel, facade = map(load_case_study, ("panel", "facade"))
    rng, alarms = np.random.default_rng(0), []
    for run in np.unique(facade.groups)[:4]:
        states = np.flatnonzero((facade.groups == run) & (facade.labels == "undamaged"))
        rows = facade.take_rows(rng.choice(states, 500))
        noisy = rows.features + 0.5 * rng.normal(size=rows.features.shape)
        target = replace(rows, features=noisy, labels=None, groups=None, times=None)
        classifier = DamageClassifier(**QUICK).fit(panel, X_target=target)
        alarms.append(np.mean(classifier.predict(target) != "undamaged"))
    assert np.mean(alarms) < 0.1


def test_a_wholly_moderate_facade_is_not_stretched_over_the_healthy_class():
    panel, facade = (load_case_study(wall, "residual") for wall in ("panel", "facade"))
    rows = facade.take_rows(facade.labels == "moderate")
    target = replace(rows, labels=None, groups=None, times=None)
    classes, missed = ["undamaged", "slight", "moderate", "severe"], []
    for seed in range(2):
        classifier = DamageClassifier(classes=classes, random_state=seed)
        missed.append(classifier.fit(panel, X_target=target).predict(target) == "undamaged")
    assert np.mean(missed) < 0.04


def test_classes_that_the_target_holds_far_more_tightly_are_still_matched():
    rng, labels = np.random.default_rng(0), np.arange(400) % 5 + 1
    centres = rng.normal(size=(6, 6))
    source = centres[labels] + 0.15 * rng.normal(size=(400, 6))
    target = (centres + 0.5 * rng.normal(size=(6, 6)))[labels] + 0.01 * rng.normal(size=(400, 6))
    target = target * np.exp(0.5 * rng.normal(size=6)) + rng.normal(size=6)
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target)
    assert classifier.score(target, labels) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_a_quiet_target_that_an_offset_lays_on_a_damage_class_may_still_be_healthy(seed):
    rng, labels = np.random.default_rng(seed), np.arange(300) % 3
    centres, truth = (
        np.vstack([np.zeros(6), 4 * np.eye(6)[:2]]),
        np.repeat([0, 1, 2], [100, 10, 10]),
    )
    source = centres[labels] + rng.normal(size=(300, 6))
    target = centres[truth] + 0.8 * centres[1] + 0.3 * rng.normal(size=(120, 6))
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target)
    assert np.median(classifier.predict_proba(target[:100])[:, 0]) > 0.05
