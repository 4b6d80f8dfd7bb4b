"""A tidy match of clusters counts only if chance would not give one as good."""

import numpy as np
import pytest
from diagnosis_tables import QUICK

from tiebeam import DamageClassifier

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


def test_a_long_healthy_record_lends_no_health_to_unmatched_clusters():
    rng, labels = np.random.default_rng(0), np.arange(400) % 5
    places = rng.normal(size=(2, 5, 10))
    source, target, healthy = (
        places[structure, own] + 0.15 * rng.normal(size=(len(own), 10))
        for structure, own in ((0, labels), (1, labels), (1, np.zeros(3000, int)))
    )
    classifier = DamageClassifier(**QUICK).fit(source, labels, X_target=target, X_healthy=healthy)
    assert classifier.predict_proba(target[labels > 0])[:, 0].mean() < 0.25
