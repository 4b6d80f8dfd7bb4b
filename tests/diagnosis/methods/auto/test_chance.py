"""A tidy match of clusters counts only if chance would not give one as good."""

import numpy as np
import pytest
from diagnosis_tables import QUICK

import tiebeam
from tiebeam import DamageClassifier
from tiebeam.diagnosis.methods.auto.chance import exchanges

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")


def diagnosed(seed, kinship, labelled=0):
    """Five tight clusters, whose places on the two structures correlate by `kinship`."""
    rng, labels = np.random.default_rng(seed), np.arange(400) % 5 + 1
    places, others = rng.normal(size=(2, 6, 10))
    moved = kinship * places + np.sqrt(1 - kinship**2) * others
    source, target = (own[labels] + 0.15 * rng.normal(size=(400, 10)) for own in (places, moved))
    given = {"X_labelled": target[:labelled], "y_labelled": labels[:labelled]} if labelled else {}
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target, **given)
    truth = classifier.predict_proba(target)[np.arange(400), labels - 1]
    return truth, classifier.diagnose(target).to_frame()["unfamiliar"]


@pytest.mark.parametrize("seed", range(3))
def test_clusters_that_have_nothing_to_do_with_the_source_get_no_sure_class(seed):
    truth, is_unfamiliar = diagnosed(seed, kinship=0)
    assert is_unfamiliar.all()
    assert np.mean(truth > 0.03) > 0.9


@pytest.mark.parametrize(("kinship", "labelled"), [(0.9, 0), (0, 25)])
def test_a_real_likeness_or_a_few_labels_make_the_match_sure(kinship, labelled):
    truth, is_unfamiliar = diagnosed(0, kinship, labelled)
    assert is_unfamiliar.mean() < 0.05
    assert np.median(truth) > 0.9


def unrelated(*labels):
    """Rows of the source for the first labels, and of an unrelated target for the others."""
    rng = np.random.default_rng(0)
    places = rng.normal(size=(2, 5, 10))
    return [
        places[min(table, 1), own] + 0.15 * rng.normal(size=(len(own), 10))
        for table, own in enumerate(labels)
    ]


@pytest.mark.parametrize("record", [20, 3000])
def test_healthy_rows_settle_health_and_not_which_damage_is_which(record, tmp_path):
    labels = np.arange(400) % 5
    source, target, healthy = unrelated(labels, labels, np.zeros(record, int))
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target, X_healthy=healthy)
    classifier.save(tmp_path / "model.tiebeam")
    found = tiebeam.load(tmp_path / "model.tiebeam").predict_proba(target)
    assert found[labels == 0, 0].mean() > 0.9
    assert found[labels > 0, 0].mean() < 0.05
    assert found[labels > 0, 1:].min() > 0.05


def test_labels_of_some_classes_vouch_for_no_others():
    labels, inspected = np.arange(400) % 5, np.arange(15) % 3
    source, target, labelled = unrelated(labels, labels, inspected)
    classifier = DamageClassifier(**QUICK)
    classifier.fit(source, labels, X_target=target, X_labelled=labelled, y_labelled=inspected)
    truth = classifier.predict_proba(target)[np.arange(400), labels]
    assert np.median(truth[labels < 3]) > 0.9
    assert truth[labels >= 3].min() > 0.05


@pytest.mark.parametrize("seed", range(20))
def test_exchanges_keep_all_probability_and_leave_told_classes_alone(seed):
    rng = np.random.default_rng(seed)
    is_untold = rng.random(rng.integers(2, 8)) < 0.5
    found = exchanges(rng.random(), is_untold)
    assert found.min() >= 0
    assert found.sum(axis=1) == pytest.approx(1)
    assert found[:, ~is_untold] == pytest.approx(np.eye(len(found))[:, ~is_untold])
