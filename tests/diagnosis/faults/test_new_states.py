"""States of a fitted target that its healthy record never showed."""

import numpy as np
import pytest
from diagnosis_tables import QUICK

import tiebeam
from tiebeam import DamageClassifier, TiebeamWarning
from tiebeam.diagnosis.faults.new_states import find_new_states

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")


def healthy_rows(count, width, rng):
    """A load moves all sensors but the first."""
    return rng.normal(size=(count, width)) + 4 * rng.normal(size=(count, 1)) * (
        np.arange(width) > 0
    )


def flagged(target, record, rng, inspected=None):
    source, inspected = healthy_rows(200, target.shape[1], rng) + 7, inspected or []
    states = find_new_states(target, record, source, target[inspected], rng)
    return states.contain(target) if states else np.zeros(len(target), bool)


@pytest.mark.parametrize("count", [40, 150, 300])
@pytest.mark.parametrize("width", [2, 6, 60])
def test_rows_five_deviations_out_on_one_side_are_a_state(width, count):
    rng = np.random.default_rng([width, count])
    target, record = healthy_rows(300, width, rng), healthy_rows(100, width, rng)
    target[:count, 0] += 5
    found = flagged(target, record, rng)
    assert found[:count].mean() > 0.9
    assert found[count:].sum() <= 0.04 * (300 - count)


@pytest.mark.parametrize("record", [1, 2, 10, 500])
@pytest.mark.parametrize("width", [1, 6, 60, 600])
def test_noise_and_a_small_drift_are_no_state(width, record):
    rng = np.random.default_rng([width, record])
    target = healthy_rows(600, width, rng) + np.eye(width)[0] * (record > 10)
    assert not flagged(target, healthy_rows(record, width, rng), rng).any()


def test_a_rare_state_of_the_record_or_an_inspected_row_vouches_for_its_like():
    rng = np.random.default_rng(0)
    target, record = healthy_rows(300, 6, rng), healthy_rows(5000, 6, rng)
    target[:100, 0] += 8
    assert flagged(target, record, rng)[:100].all()
    assert not flagged(target, record, rng, inspected=[0]).any()
    record[:30, 0] += 8
    assert not flagged(target, record, rng).any()


@pytest.mark.parametrize("method", ["auto", "source-only"])
def test_rows_of_a_new_state_are_not_surely_healthy_in_a_stored_model(method, tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(600) % 3
    source = rng.normal(size=(600, 6)) + 6 * np.eye(6)[labels] * (labels[:, None] > 0)
    record, target, later = rng.normal(size=(3, 200, 6))
    target[:100, 0] += 5
    later[:100, 0] += 5
    classifier = DamageClassifier(method, **QUICK)
    classifier.fit(source, labels, X_target=target, X_healthy=record)
    classifier.save(tmp_path / "model.tiebeam")
    with pytest.warns(TiebeamWarning, match="state that the known-healthy rows never showed"):
        found = tiebeam.load(tmp_path / "model.tiebeam").diagnose(later).to_frame()
    assert found["unfamiliar"][:100].mean() > 0.9
    assert found["p_0"][:100].median() < 0.7
    assert found["unfamiliar"][100:].mean() < 0.05
    assert found["p_0"][100:].median() > 0.9
