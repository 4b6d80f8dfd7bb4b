"""What `auto` gains from its adversaries, several sources, a few labels and frequencies."""

import numpy as np
import pandas as pd
import pytest
from cluster import dask_cluster  # noqa: F401
from diagnosis_tables import CLASSES, QUICK, SENSORS, accuracy, readings

from tiebeam import DamageClassifier, DataError, SettingsError, TiebeamWarning, workers

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")


def test_without_its_adversaries_auto_mistakes_later_damage_under_new_loads():
    # Only healthy rows have shown the loads, so a network may learn that loads mean health.
    def score(seed, weight):
        rng, labels = np.random.default_rng(seed), np.arange(600) % 3
        centres, loads = rng.normal(size=(2, 3, 12))
        centres *= 5 / np.linalg.norm(centres, axis=1, keepdims=True)
        source, healthy, later = (
            centres[own] + rng.normal(size=(600, 12)) + size * rng.normal(size=(600, 3)) @ loads
            for own, size in ((labels, 0), (0 * labels, 3), (labels, 3))
        )
        classifier = DamageClassifier(adversarial_weight=weight, members=2)
        return classifier.fit(source, labels, X_healthy=healthy).score(later, labels)

    assert np.mean([score(seed, None) - score(seed, 0) for seed in range(3)]) > 0.05


def test_a_source_with_shuffled_labels_or_other_sensors_does_no_harm(source, target):
    shuffled = source.assign(label=np.random.default_rng(0).permutation(source["label"]))
    reversed_ = source.set_axis([*SENSORS[::-1], "label"], axis=1)
    reversed_[SENSORS] = 3 * reversed_[SENSORS] - 100
    classifier = DamageClassifier(**QUICK).fit([shuffled, source, reversed_], X_target=target)
    assert accuracy(classifier, target) > 0.95
    assert classifier.model_.rows.training.held_out.accuracy > 0.85
    assert "X[1] 9" in classifier.describe() or "X[1] 100%" in classifier.describe()


def test_sources_and_structures_give_the_same_models_on_any_workers(
    source,
    target,
    dask_cluster,  # noqa: F811
):
    sources, other = [source, readings([60, 60, 60], seed=8)], readings([50, 20], seed=9)

    def probabilities():
        classifier = DamageClassifier(members=1, steps=100, random_state=0)
        each = classifier.fit_each(source, targets=[target, other])
        fits = [*each, classifier.fit(sources, X_target=target)]
        return [own.predict_proba(target) for own in fits]

    alone = probabilities()
    for choice in ({"jobs": 2}, {"scheduler": dask_cluster.address}):
        with workers(**choice):
            assert np.allclose(probabilities(), alone, atol=1e-4)


def test_a_match_that_can_only_be_guessed_is_unfamiliar_until_labels_settle_it():
    # Two clusters on either side of a line, which the target has turned by a right angle.
    rng, labels = np.random.default_rng(0), np.arange(400) % 4 + 1
    centres = np.array([[0, 0, 0], [-6, 0, 0], [6, 0, 0], [0, 2, 0], [0, -2, 0]])
    source, target = centres[labels] + 0.3 * rng.normal(size=(2, 400, 3))
    target = target[:, [0, 2, 1]]
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target)
    assert classifier.diagnose(target).unfamiliar.all()
    classifier.fit(source, labels, X_target=target, X_labelled=target[:12], y_labelled=labels[:12])
    assert classifier.diagnose(target).unfamiliar.mean() < 0.05
    assert classifier.score(target, labels) > 0.95


def test_sources_may_differ_in_their_classes_columns_and_spelling(target):
    first = readings([100, 100]).assign(extra=np.arange(200.0))
    second = readings([100, 0, 100], seed=5).replace({"healthy": "Healthy"})
    with pytest.warns(TiebeamWarning, match="Not every source has 'extra'"):
        classifier = DamageClassifier(classes=CLASSES, **QUICK).fit(
            [first, second], X_target=target
        )
    assert accuracy(classifier, target) > 0.9


def test_sources_as_arrays_take_a_list_of_labels(source, target):
    rows, labels = source[SENSORS].to_numpy(), source["label"].to_numpy()
    classifier = DamageClassifier("source-only", **QUICK)
    assert (
        classifier.fit([rows[::2], rows[1::2]], [labels[::2], labels[1::2]]).score(rows, labels)
        > 0.97
    )
    with pytest.raises(DataError, match="an entry for each"):
        classifier.fit([rows, rows], labels)
    with pytest.raises(DataError, match="share no sensor"):
        classifier.fit([source, source.rename(columns={name: f"{name}b" for name in SENSORS})])


def test_a_few_incomplete_rows_of_a_source_are_left_out(source):
    with pytest.warns(TiebeamWarning, match="'s2' is empty or NaN in data row 7.*1 in all"):
        classifier = DamageClassifier(**QUICK).fit(
            source.assign(s2=source["s2"].mask(source.index == 6))
        )
    assert classifier.model_.rows.training.source_rows == 299


def test_a_few_labels_put_right_what_no_reading_could_show(source):
    def swapped(counts, seed):
        table = readings(counts, seed)
        return table.assign(
            label=table["label"].replace({"cracked": "broken", "broken": "cracked"})
        )

    target, inspected = swapped([60, 60, 60], 1), swapped([5, 5, 5], 2)
    classifier = DamageClassifier(**QUICK)
    assert accuracy(classifier.fit(source, X_target=target), target) < 0.4
    assert accuracy(classifier.fit(source, X_target=target, X_labelled=inspected), target) > 0.9


@pytest.mark.parametrize("seed", [0, 6])
def test_a_few_labels_keep_two_close_classes_apart_on_an_unlike_structure(seed):
    rng, labels = np.random.default_rng(seed), np.arange(500) % 5 + 1
    centres, unlike = rng.normal(size=(2, 6, 6))
    unlike[5] = unlike[4] + 0.15 * rng.normal(size=6)
    source = centres[labels] + 0.2 * rng.normal(size=(500, 6))
    target = (unlike[labels] + 0.03 * rng.normal(size=(500, 6))) * 3 * np.exp(rng.normal(size=6))
    classifier = DamageClassifier(**QUICK).fit(
        source, labels, X_target=target[25:], X_labelled=target[:25], y_labelled=labels[:25]
    )
    assert classifier.score(target[25:], labels[25:]) > 0.95


def test_labelled_rows_need_labels_of_the_source(source, target):
    classifier = DamageClassifier(**QUICK)
    with pytest.raises(DataError, match="X_labelled has no labels"):
        classifier.fit(source, X_labelled=target[SENSORS])
    with pytest.raises(DataError, match="'split', which are not among"):
        classifier.fit(source, X_labelled=target[SENSORS][:2], y_labelled=["healthy", "split"])
    with pytest.raises(SettingsError, match="X_labelled"):
        classifier.fit(X_healthy=target, X_labelled=target)


def test_relative_changes_of_frequency_carry_over_to_an_unlike_structure():
    def modes(healthy_hz, counts, seed):
        labels = np.repeat([0, 1, 2], counts)
        drops = np.array([[0, 0, 0], [0.02, 0.005, 0], [0.02, 0.02, 0.03]])[labels]
        noise = 0.002 * np.random.default_rng(seed).normal(size=drops.shape)
        columns = [f"mode_{number} [Hz]" for number in (1, 2, 3)]
        return pd.DataFrame(healthy_hz * (1 - drops + noise), columns=columns).assign(label=labels)

    source, own_hz = modes(np.array([2, 6, 9]), [80, 80, 80], 0), np.array([11, 40, 52])
    classifier = DamageClassifier(**QUICK).fit(source, X_healthy=modes(own_hz, [20, 0, 0], 1))
    assert accuracy(classifier, modes(own_hz, [40, 40, 40], 2)) > 0.95


def test_the_length_of_a_healthy_record_hides_no_damage():
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    source, target, healthy = (
        rng.normal(size=(len(own), 4)) + own[:, None] for own in (labels, labels, np.zeros(8000))
    )
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target, X_healthy=healthy)
    # The classes are two deviations apart, so the best rule misses 16% at as many false alarms.
    assert np.mean(classifier.predict(target[labels == 1]) == 0) < 0.23


def test_a_rare_state_of_a_long_healthy_record_stays_healthy():
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    frost = np.r_[np.zeros(7900), np.full(300, 0.6)]  # most of the way toward the damage
    source, target, healthy = (
        rng.normal(size=(len(own), 8)) + 5 * own[:, None] for own in (labels, labels, frost)
    )
    classifier = DamageClassifier(**QUICK | {"steps": 2000})
    classifier.fit(source, labels, X_target=target, X_healthy=healthy[:8000])
    assert np.mean(classifier.predict(healthy[8000:]) == 0) > 0.9
