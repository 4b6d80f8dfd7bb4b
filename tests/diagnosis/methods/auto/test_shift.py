import numpy as np
import pytest

from tiebeam.diagnosis.arrays import class_means
from tiebeam.diagnosis.methods.auto.condense import Axes
from tiebeam.diagnosis.methods.auto.mixture import ClassMixture
from tiebeam.diagnosis.methods.auto.registration import Sample
from tiebeam.diagnosis.methods.auto.search import register
from tiebeam.diagnosis.methods.auto.starts import Starts, with_rematches


def held_to(*classes, bend=0.1):
    no = np.zeros(len(classes), bool)
    return Starts(np.stack(classes), np.full(len(no), bend), no, np.ones((len(no), 2)), no)


def test_registration_recovers_a_known_gain_offset_and_shares():
    rng = np.random.default_rng(0)
    centres, gain, offset = 1.5 * np.eye(3), np.array([1.3, 0.8, 1.0]), np.array([0.3, -0.2, 0.4])
    labels, truth = np.arange(3000) % 3, np.repeat([0, 1], [700, 300])
    source, target = (centres[y] + 0.3 * rng.normal(size=(len(y), 3)) for y in (labels, truth))
    sample = Sample(target * gain + offset, np.full(1000, -1))
    right, swapped = np.eye(3)[truth], np.eye(3)[1 - truth]
    starts = held_to(right, swapped)
    mixture = ClassMixture.fit(source, labels, 3, 1, rng)
    fit, scores = register(mixture, sample, np.ones(1000), starts)
    assert np.allclose(fit.shares[0], [0.7, 0.3, 0], atol=0.02)
    assert scores.evidence[0] >= scores.evidence[1] - 1e-3
    errors = abs(
        class_means(fit.moved(source, np.zeros(3000, int)), labels) - centres * gain - offset
    )
    assert errors[:2].max() < 0.1
    assert errors[2].max() < 0.5  # the absent class's place is a guess


@pytest.mark.parametrize("first_bend", [0.08, 0.45])
@pytest.mark.parametrize(("stray", "low", "high"), [(0, 0, 0.11), (0.3, 0.15, 0.6)])
def test_registration_learns_how_far_the_classes_move_apart(first_bend, stray, low, high):
    rng, labels = np.random.default_rng(0), np.arange(1200) % 6
    centres = rng.normal(size=(6, 8))
    source, target = centres[labels] + 0.1 * rng.normal(size=(2, 1200, 8))
    target += 0.5 + stray * rng.normal(size=(6, 8))[labels]
    starts = held_to(np.eye(6)[labels], bend=first_bend)
    mixture = ClassMixture.fit(source, labels, 6, 1, rng)
    fit, *_ = register(mixture, Sample(target, np.full(1200, -1)), np.full(1200, 0.1), starts)
    assert low < fit.bends[0] < high


def test_registration_finds_no_gain_where_there_is_none():
    rng, labels = np.random.default_rng(0), np.arange(1200) % 3
    source, target = 0.8 * labels[:, None] + 0.3 * rng.normal(size=(2, 1200, 2))
    mixture, sample = ClassMixture.fit(source, labels, 3, 1, rng), Sample(target, np.full(1200, -1))
    fit, _ = register(mixture, sample, np.full(1200, 0.1), held_to(np.eye(3)[labels]))
    assert np.allclose(fit.gains, 1, atol=0.05)


@pytest.mark.parametrize("error", [-1, 1])
def test_a_fit_that_is_one_grade_off_leads_to_the_true_grades(error):
    rng, labels = np.random.default_rng(0), np.arange(800) % 4
    truth = np.repeat(range(4), [15, 30, 75, 180][::-error])
    source, target = (
        own[:, None] + 0.3 * rng.normal(size=(len(own), 4)) for own in (labels, truth)
    )
    mixture, worth = ClassMixture.fit(source, labels, 4, 1, rng), np.full(300, 0.3)
    sample = Sample(target + error, np.full(300, -1))
    starts = held_to(np.eye(4)[np.clip(truth + error, 0, 3)])
    trial, _ = register(mixture, sample, worth, starts)
    fit, scores = register(mixture, sample, worth, with_rematches(starts, trial, 0, sample))
    accuracies = (fit.classify(sample)[0].argmax(axis=2) == truth).mean(axis=1)
    assert accuracies[0] < 0.2
    assert accuracies[scores.evidence.argmax()] > 0.98


def test_a_wide_tables_axes_keep_what_only_the_target_shows():
    rng = np.random.default_rng(0)
    source, target = rng.normal(size=(2, 400, 300))
    gap = np.append(np.full(30, 1.5), np.zeros(270))
    target[:200] += gap
    axes = Axes.fit(source, np.arange(400) % 2, target, rng)
    assert axes.features(axes.of(gap[None], rng))[0] @ gap / (gap @ gap) == pytest.approx(
        1, abs=0.05
    )
