"""States of a fitted target that its healthy record never showed."""

import numpy as np
import pandas as pd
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
    scatter, inspected = healthy_rows(200, target.shape[1], rng), inspected or []
    states = find_new_states(target, record, scatter, target[inspected], rng)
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


@pytest.mark.parametrize("record", [5, 10, 500])
@pytest.mark.parametrize("width", [1, 6, 60, 600])
def test_noise_and_a_small_drift_are_no_state(width, record):
    rng = np.random.default_rng([width, record])
    target = healthy_rows(600, width, rng) + np.eye(width)[0] * (record > 10)
    assert not flagged(target, healthy_rows(record, width, rng), rng).any()


@pytest.mark.parametrize("factor", [1.5, 2, 3])
@pytest.mark.parametrize("width", [4, 20])
def test_more_noise_than_the_records_is_no_state(width, factor):
    rng = np.random.default_rng(width)
    target = factor * healthy_rows(400, width, rng)
    assert not flagged(target, healthy_rows(100, width, rng), rng).any()


def test_states_on_opposite_sides_do_not_hide_each_other():
    rng = np.random.default_rng(0)
    target = healthy_rows(400, 6, rng)
    target[:80, 0] += np.resize([-7, 7], 80)
    assert flagged(target, healthy_rows(100, 6, rng), rng)[:80].all()


def test_an_inspected_row_vouches_for_nothing_far_beyond_itself():
    rng = np.random.default_rng(0)
    target = healthy_rows(300, 6, rng)
    target[:100, 0] += 6
    target[-1] = 3 * np.eye(6)[0]
    assert flagged(target, healthy_rows(100, 6, rng), rng, inspected=[-1])[:100].mean() > 0.9


def test_a_rare_state_of_the_record_or_an_inspected_row_vouches_for_its_like():
    rng = np.random.default_rng(0)
    target, record = healthy_rows(300, 6, rng), healthy_rows(5000, 6, rng)
    target[:100, 0] += 8
    assert flagged(target, record, rng)[:100].all()
    assert not flagged(target, record, rng, inspected=[0]).any()
    record[:30, 0] += 8
    assert not flagged(target, record, rng).any()


def tables():
    """A source, its labels, a record, and two targets whose first 100 rows are of a new state."""
    rng, labels = np.random.default_rng(0), np.arange(600) % 3
    source = rng.normal(size=(600, 6)) + 6 * np.eye(6)[labels] * (labels[:, None] > 0)
    record, target, later = rng.normal(size=(3, 200, 6))
    target[:100, 0] += 5
    later[:100, 0] += 5
    return source, labels, record, target, later


@pytest.fixture(scope="module", params=["auto", "source-only"])
def stored(request, tmp_path_factory):
    source, labels, record, target, _ = tables()
    classifier, path = DamageClassifier(request.param, **QUICK), tmp_path_factory.mktemp("model")
    classifier.fit(source, labels, X_target=target, X_healthy=record).save(path / "a.tiebeam")
    return tiebeam.load(path / "a.tiebeam")


def test_later_rows_of_a_new_state_are_not_surely_healthy(stored):
    with pytest.warns(TiebeamWarning, match="state that the known-healthy rows never showed"):
        found = stored.diagnose(tables()[-1]).to_frame()
    assert found["unfamiliar"][:100].mean() > 0.9
    assert found["p_0"][:100].median() < 0.7
    assert found["unfamiliar"][100:].mean() < 0.05
    assert found["p_0"][100:].median() > 0.9


def test_known_damage_beside_a_new_state_keeps_its_class(stored):
    damaged = tables()[-1][:100] + 7 * np.eye(6)[1]
    assert np.median(stored.predict_proba(damaged)[:, 1]) > 0.8


def test_a_gap_hides_a_new_state_only_in_the_sensor_that_shows_it(stored):
    def unfamiliar(sensor):
        return stored.diagnose(np.where(np.eye(6)[sensor], np.nan, tables()[-1])).unfamiliar

    assert unfamiliar(0)[:100].mean() > 0.9
    assert unfamiliar(5)[100:].mean() < 0.05


def test_an_offset_between_sources_hides_no_state():
    source, labels, record, target, _ = tables()
    sources, classifier = (
        [source, source - 9 * np.eye(6)[0]],
        DamageClassifier("source-only", **QUICK),
    )
    classifier.fit(sources, [labels, labels], X_target=target, X_healthy=record)
    assert classifier.diagnose(target).unfamiliar[:100].mean() > 0.9


def test_a_structure_with_a_baseline_gets_no_caution_that_holds_only_for_single_rows():
    source, labels, record, target, _ = (pd.DataFrame(own).add_prefix("s") for own in tables())
    record = record.assign(time=pd.date_range("2020", periods=200))
    classifier = DamageClassifier("healthy-align", classes=[0, 1, 2], **QUICK)
    classifier.fit(source, labels["s0"], X_target=target, X_healthy=record)
    assert classifier.model_.monitor is not None
    assert "never showed" not in classifier.describe()
