"""A tidy match of clusters counts only if chance would not give one as good."""

from dataclasses import replace

import numpy as np
import pytest
from diagnosis_tables import QUICK

import tiebeam
from tiebeam import DamageClassifier

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")


def diagnosed(seed, likeness, labelled=0):
    """Five tight clusters, whose places on the two structures correlate by `likeness`."""
    rng, labels = np.random.default_rng(seed), np.arange(400) % 5 + 1
    places, others = rng.normal(size=(2, 6, 10))
    moved = likeness * places + np.sqrt(1 - likeness**2) * others
    source, target = (own[labels] + 0.15 * rng.normal(size=(400, 10)) for own in (places, moved))
    given = {"X_labelled": target[:labelled], "y_labelled": labels[:labelled]} if labelled else {}
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target, **given)
    truth = classifier.predict_proba(target)[np.arange(400), labels - 1]
    return truth, classifier.diagnose(target).to_frame()["unfamiliar"]


@pytest.mark.parametrize("seed", range(3))
def test_clusters_that_have_nothing_to_do_with_the_source_get_no_sure_class(seed):
    truth, is_unfamiliar = diagnosed(seed, likeness=0)
    assert is_unfamiliar.all()
    assert np.mean(truth > 0.03) > 0.9


@pytest.mark.parametrize(("likeness", "labelled"), [(0.9, 0), (0, 25)])
def test_a_real_likeness_or_a_few_labels_make_the_match_sure(likeness, labelled):
    truth, is_unfamiliar = diagnosed(0, likeness, labelled)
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


@pytest.mark.parametrize("told", [3, 4])
def test_labels_of_some_classes_vouch_for_no_others(told):
    labels, inspected = np.arange(400) % 5, np.arange(5 * told) % told
    source, target, labelled = unrelated(labels, labels, inspected)
    classifier = DamageClassifier(**QUICK)
    classifier.fit(source, labels, X_target=target, X_labelled=labelled, y_labelled=inspected)
    truth = classifier.predict_proba(target)[np.arange(400), labels]
    assert np.median(truth[labels < told]) > 0.9
    assert truth[labels >= told].min() > 0.05


def test_doubt_about_which_damage_it_is_changes_no_verdict():
    labels = np.arange(400) % 5
    source, target, healthy = unrelated(labels, labels, np.zeros(100, int))
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target, X_healthy=healthy)
    ensemble, rows = (
        classifier.model_.rows.ensemble,
        np.random.default_rng(0).normal(size=(999, 10)),
    )
    found, sure = (own.probabilities(rows) for own in (ensemble, replace(ensemble, doubt=None)))
    assert (found.max(axis=1) < sure.max(axis=1) / 2).any()
    assert (found.argmax(axis=1) == sure.argmax(axis=1)).all()
