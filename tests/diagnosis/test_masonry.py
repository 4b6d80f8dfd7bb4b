"""The headline claims on the independent masonry model, with one seed and a small ensemble."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from tiebeam import DamageClassifier, read_observations


@pytest.fixture(scope="module")
def walls(shared_data):
    folder = shared_data / "masonry-simulated"
    return [read_observations(folder / f"{name}.csv") for name in ("panel", "facade")]


def predicted(panel, target, method):
    classifier = DamageClassifier(method, members=2, random_state=0)
    return classifier.fit(panel, X_target=target).predict(target)


def test_adaptation_beats_the_source_alone(walls):
    plain, dann, auto = (
        f1_score(walls[1].labels, predicted(*walls, method), average="macro")
        for method in ("source-only", "dann", "auto")
    )
    assert dann >= max(0.75, plain + 0.1)
    assert auto >= 0.85


def test_a_healthy_facade_raises_few_alarms(walls):
    healthy = walls[1].take_rows(walls[1].labels == "undamaged")
    assert np.mean(predicted(walls[0], healthy, "auto") != "undamaged") <= 0.05
