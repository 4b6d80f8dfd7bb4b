"""The headline claims on the shipped walls, with one seed and a small ensemble."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from tiebeam import DamageClassifier
from tiebeam.simulate.masonry.case_study.tables import load_case_study

PANEL, FACADE = map(load_case_study, ("panel", "facade"))
pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")


def fitted(target, method="auto"):
    return DamageClassifier(method, members=2).fit(PANEL, X_target=target)


def test_adaptation_beats_the_source_alone():
    plain, dann, auto = (
        f1_score(FACADE.labels, fitted(FACADE, method).predict(FACADE), average="macro")
        for method in ("source-only", "dann", "auto")
    )
    # The manual gives 0.60, 0.72 and 0.79, each with a deviation of about 0.02 between seeds.
    assert dann >= plain + 0.05
    assert auto >= max(0.75, plain + 0.1)


def test_a_healthy_facade_raises_few_alarms_and_later_severe_damage_does():
    healthy, severe = (FACADE.take_rows(FACADE.labels == c) for c in ("undamaged", "severe"))
    classifier = fitted(healthy)
    assert np.mean(classifier.predict(healthy) != "undamaged") <= 0.05
    assert np.mean(classifier.predict(severe) != "undamaged") >= 0.95
