import warnings

import numpy as np
import pytest
from diagnosis_tables import CLASSES, QUICK, SENSORS, accuracy, readings

from tiebeam import DamageClassifier, TiebeamWarning
from tiebeam.diagnosis.methods.auto import reasons
from tiebeam.simulate.masonry.case_study.tables import load_case_study

TOWARD_DAMAGE = np.array([3, 3, 2, 2, 3, 3, -2, 2])


def test_auto_raises_no_alarm_where_the_others_invent_damage(fit):
    healthy = readings([200], seed=2, offset=0.7)
    assert accuracy(fit(healthy, "coral"), healthy) < 0.6
    classifier = fit(healthy)
    assert accuracy(classifier, healthy) >= 0.99
    assert classifier.model_.account.shares[0] > 0.8  # the offset might lie along the damage


def test_a_model_fitted_on_a_healthy_structure_finds_later_damage(fit):
    classifier = fit(readings([200], seed=2, offset=0.7))
    assert accuracy(classifier, readings([0, 50, 50], seed=3, offset=0.7)) > 0.9


def test_later_damage_is_found_though_it_also_moves_sensors_that_the_sources_did_not():
    # Healthy rows follow a load. Damage unloads the first sensor, and moves the others at random.
    def rows(labels, seed, elsewhere):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(600, 1)) + 0.2 * rng.normal(size=(600, 8))
        values[:, 0] = np.where(labels, 0.1 * values[:, 0], values[:, 0] - 3)
        values[:, 1:] += labels[:, None] * elsewhere * rng.normal(size=(600, 7))
        return values

    labels, classifier = np.arange(600) % 2, DamageClassifier(**QUICK | {"steps": 3000})
    classifier.fit(rows(labels, 0, 0.1), labels, X_target=rows(0 * labels, 9, 0))
    assert classifier.predict(rows(np.ones(600), 5, elsewhere=4)).mean() > 0.985


@pytest.mark.parametrize("seed", range(1, 5))
def test_damage_far_beyond_the_sources_worst_leaves_the_other_classes_apart(seed):
    rng, labels = np.random.default_rng(seed), np.arange(600) % 3
    centres, truth = rng.normal(size=(3, 10)), np.repeat([0, 1, 2], [100, 50, 50])
    centres *= [[0], [4.5], [4.5]] / np.linalg.norm(centres, axis=1, keepdims=True)
    source = centres[labels] + rng.normal(size=(600, 10))
    target = (centres * [[1], [1], [10]])[truth] + rng.normal(size=(200, 10))
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target)
    assert classifier.score(target, truth) > 0.95


@pytest.mark.parametrize("is_told", [True, False])
@pytest.mark.parametrize("counts", [[50, 50, 50, 50], [140, 20, 20, 20]])
def test_a_gain_that_carries_the_worst_grades_beyond_the_source_is_found(counts, is_told):
    rng, labels, truth = np.random.default_rng(1), np.arange(400) % 4, np.repeat(range(4), counts)
    source, target, healthy = (
        3 * own[:, None] + rng.normal(size=(len(own), 8)) for own in (labels, truth, np.zeros(100))
    )
    classifier = DamageClassifier(**QUICK)
    classifier.fit(source, labels, X_target=2 * target, X_healthy=2 * healthy if is_told else None)
    assert classifier.score(2 * target, truth) > 0.9


def test_later_damage_is_found_though_load_moves_the_sensors_far_more():
    def loaded(counts, seed):
        table = readings(counts, seed)
        load = 20 * np.random.default_rng([1, seed]).normal(size=(len(table), 1))
        table[SENSORS] += load * np.resize([1, -1], 8)
        return table

    classifier = DamageClassifier(**QUICK | {"steps": 2000})
    classifier.fit(loaded([200, 200, 200], 0), X_target=loaded([200], 1))
    assert np.mean(classifier.predict(loaded([0, 100, 100], 2)) == "healthy") < 0.05


@pytest.mark.parametrize("gain", [0.3, 0.1])
def test_a_healthy_target_that_is_quieter_than_the_source_is_not_stretched_over_damage(fit, gain):
    target = readings([200], seed=1, gain=gain)
    assert accuracy(fit(target), target) > 0.95


@pytest.mark.parametrize("counts", [[100, 100, 0], [10, 40, 150], [14, 13, 13]])
def test_auto_finds_the_class_shares_under_a_shift(fit, counts):
    target = readings(counts, seed=4, offset=1.5, gain=1.2)
    classifier = fit(target)
    found = [np.mean(classifier.predict(target) == label) for label in CLASSES]
    assert np.allclose(found, np.array(counts) / sum(counts), atol=0.05)
    assert accuracy(classifier, target) > 0.94


def test_auto_tells_healthy_rows_with_an_offset_from_the_few_damaged_ones(fit):
    # The healthy rows are offset halfway to the worst class.
    target = readings([180, 10, 10], seed=4, offset=1.5, gain=1.2)
    predicted = fit(target).predict(target)
    assert np.mean(predicted[:180] == "healthy") > 0.95
    assert (predicted[180:] != "healthy").all()


def healthy_probability(way, seed):
    """Of a target that lies part of the way between two classes of one shape."""
    rng, labels, damage = np.random.default_rng(seed), np.arange(600) % 2, np.array([3, 3, 0, 0])
    source = labels[:, None] * damage + 0.5 * rng.normal(size=(600, 4))
    target = way * damage + 0.5 * rng.normal(size=(200, 4))
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target)
    return np.median(classifier.predict_proba(target)[:, 0])


@pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")
def test_where_rivals_disagree_the_probabilities_show_it():
    # Halfway, either class is as likely by symmetry, and a finite source tilts that by chance.
    halfway = [healthy_probability(0.5, seed) for seed in range(5)]
    assert 0.05 < min(halfway) <= max(halfway) < 0.95
    assert 0.3 < np.mean(halfway) < 0.7
    assert min(healthy_probability(0.2, seed) for seed in range(5)) > 0.9
    assert max(healthy_probability(0.8, seed) for seed in range(5)) < 0.1


@pytest.mark.parametrize("seed", range(3))
def test_an_offset_onto_the_next_class_is_seen_through_by_the_shape_of_the_rows(seed):
    # Each class is a straight stretch of a path that turns, so only healthy rows vary like these.
    rng, turns = np.random.default_rng(seed), 3 * np.eye(8)[:3]

    def rows(stage):
        path = np.clip(stage[:, None] - np.arange(3), 0, 1) @ turns
        return path + 0.4 * rng.normal(size=path.shape)

    stage = np.linspace(0, 3, 900, endpoint=False)
    source, target = rows(stage), rows(np.linspace(0, 1, 300)) + (turns[0] + turns[1]) / 2
    target += np.append(np.zeros(3), rng.normal(size=5))
    classifier = DamageClassifier(**QUICK).fit(source, stage.astype(int), X_target=target)
    assert np.mean(classifier.predict(target) == 0) > 0.85


@pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")
@pytest.mark.parametrize(("truth", "other"), [(0, 1), (2, 0)])
def test_an_offset_that_shows_may_also_have_carried_the_rows_onto_another_class(truth, other):
    rng, labels, places = np.random.default_rng(0), np.arange(600) % 3, 4 * np.eye(10)[:3]
    source = places[labels] + 0.6 * rng.normal(size=(600, 10))
    shown = np.append(np.zeros(3), np.resize([0.7, -0.7], 7))
    target = places[other] + shown + 0.6 * rng.normal(size=(300, 10))
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target)
    assert classifier.predict_proba(target)[:, truth].mean() > 0.05


@pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")
@pytest.mark.parametrize("seed", range(4))
def test_gauges_with_zero_errors_do_not_make_a_healthy_facade_surely_damaged(seed):
    panel, facade = load_case_study("panel"), load_case_study("facade")
    healthy = facade.take_rows(facade.labels == "undamaged").features
    healthy = healthy + panel.features.std(axis=0) * np.random.default_rng(seed).normal(size=12)
    classifier = DamageClassifier(**QUICK).fit(panel.features, panel.labels, X_target=healthy)
    plausible = classifier.diagnose(healthy).to_frame()["plausible"]
    assert plausible.str.contains("undamaged").mean() > 0.9


def test_an_offset_along_gradual_damage_does_not_split_a_healthy_target():
    # The classes are stretches of one curve, and the offset is a third of the first one's length.
    def rows(stage, seed):
        path = np.column_stack([3 * stage, 2 * np.sin(1.5 * stage), np.zeros((len(stage), 6))])
        return path + 0.4 * np.random.default_rng(seed).normal(size=path.shape)

    stage = np.linspace(0, 3, 600, endpoint=False)
    target = rows(np.linspace(0, 1, 300), 1) + np.array([1.2, 0.5, 1, -1, 1, 0, -1, 1])
    classifier = DamageClassifier(**QUICK).fit(rows(stage, 0), stage.astype(int), X_target=target)
    assert np.mean(classifier.predict(target) == 0) > 0.88


def test_auto_does_not_explain_a_wholly_damaged_structure_away(fit):
    broken = readings([0, 0, 150], seed=5, offset=0.7)
    with pytest.warns(TiebeamWarning):
        assert accuracy(fit(broken), broken) > 0.97


def test_auto_does_not_take_a_tight_cluster_of_damage_for_a_moved_healthy_class():
    # Damage scatters widely from one simulated structure to the next, but not within one.
    rng = np.random.default_rng(0)
    labels = np.arange(600) % 2
    source = labels[:, None] * 2.0 + rng.normal(size=(600, 8)) * (0.2 + 0.8 * labels[:, None])
    target = 2.3 + 0.2 * rng.normal(size=(20, 8))
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target)
    with pytest.warns(TiebeamWarning):
        assert classifier.predict(target).all()
    assert classifier.model_.account.cautions == (reasons.FEW_HEALTHY,)


def test_auto_refuses_a_shift_that_would_heal_one_damaged_facade():
    facade = load_case_study("facade")
    is_serious = np.isin(facade.labels, ["moderate", "severe"])
    target = facade.take_rows(is_serious & (facade.groups == "facade000"))
    classifier = DamageClassifier(**QUICK).fit(load_case_study("panel"), X_target=target)
    with pytest.warns(TiebeamWarning):
        assert (classifier.predict(target) != "undamaged").all()
    assert classifier.model_.account.cautions == (reasons.FEW_HEALTHY, reasons.IN_DISPUTE)


def test_auto_does_not_give_a_few_stray_rows_to_the_commonest_class():
    # Damage is shifted in a quiet sensor, so those rows lie off every centre of a rigid shift.
    def rows(counts, seed, shift):
        table = readings(counts, seed)
        quiet = 0.02 * np.random.default_rng(seed).normal(size=len(table))
        return table.assign(twin=table["s7"] + quiet + shift * (table["label"] != "healthy"))

    target = rows([290, 0, 8], 1, shift=3)
    classifier = DamageClassifier(**QUICK).fit(rows([100, 100, 100], 0, shift=0), X_target=target)
    assert (classifier.predict(target)[290:] != "healthy").all()


def test_auto_finds_a_few_damaged_rows_that_the_source_hardly_resembles():
    # Healthy rows follow a load, over a wide range. Damage unloads the first sensor.
    def rows(labels, seed, elsewhere):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(len(labels), 1)) + 0.2 * rng.normal(size=(len(labels), 8))
        values[:, 0] = np.where(labels, 0.1 * values[:, 0], values[:, 0] - 3)
        return values + labels[:, None] * np.append(0, elsewhere * rng.normal(size=7))

    labels, truth = np.arange(600) % 2, (np.arange(300) < 12).astype(int)
    target = rows(truth, 3, elsewhere=2.5)
    found = DamageClassifier(**QUICK).fit(rows(labels, 0, 0.3), labels, X_target=target)
    with warnings.catch_warnings(action="ignore", category=TiebeamWarning):
        assert np.mean(found.predict(target) == truth) > 0.97
        assert found.predict(target[:12]).all()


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
    classifier = fit(target)
    with pytest.warns(TiebeamWarning):
        classifier.predict(target)
    assert classifier.model_.account.cautions == (reasons.FAR_FROM_SOURCE,)


@pytest.mark.parametrize(("healthy", "is_said"), [(50, True), (60, True), (80, False)])
def test_auto_says_when_under_a_third_of_the_rows_look_healthy(fit, healthy, is_said):
    account = fit(readings([healthy, 60, 140 - healthy], seed=6, offset=0.7)).model_.account
    assert (reasons.FEW_HEALTHY in account.cautions) == is_said


def test_an_explicit_adversarial_weight_counts_on_an_unshifted_target_too(fit):
    target = readings([150, 30, 20], seed=6)
    weak, strong = (fit(target, adversarial_weight=weight) for weight in (0, 2))
    assert strong.model_.account.adversarial_weight == 2
    assert not np.allclose(weak.predict_proba(target), strong.predict_proba(target), atol=0.01)
    assert accuracy(strong, target) > 0.97


def test_known_healthy_rows_settle_an_offset_that_looks_like_damage(fit):
    target = readings([150], seed=7, offset=TOWARD_DAMAGE)
    assert accuracy(fit(target), target) < 0.1  # nothing in the data could tell
    classifier = fit(target, healthy=readings([60], seed=8, offset=TOWARD_DAMAGE))
    assert accuracy(classifier, target) >= 0.98
    assert accuracy(classifier, readings([0, 50, 50], seed=9, offset=TOWARD_DAMAGE)) > 0.85


def test_auto_does_no_harm_where_its_mixture_cannot_see_the_classes():
    # The classes differ only in the spread of one of many features.
    rng = np.random.default_rng(0)
    labels = np.arange(3000) % 2
    rows = rng.normal(size=(3000, 30))
    rows[:, 0] = 0.1 * rows[:, 0] + labels * rng.choice([-1, 1], 3000)
    auto, unadapted = (
        DamageClassifier(method, members=2)
        .fit(rows[:2500], labels[:2500], X_target=rows[2500:])
        .score(rows[2500:], labels[2500:])
        for method in ("auto", "source-only")
    )
    assert auto > 0.95
    assert auto > unadapted - 0.03 > 0.85
