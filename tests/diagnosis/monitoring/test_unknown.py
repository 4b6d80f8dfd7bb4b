"""Where the data can't support a verdict, the state says so."""

import numpy as np
import pandas as pd
import pytest
from diagnosis_tables import CLASSES, QUICK
from monitored import DAMAGE, SENSORS, WARMTH, baseline_of, replaced, series, shifted, state, story

from tiebeam import DamageClassifier

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning", "error::RuntimeWarning")


@pytest.mark.parametrize(
    ("value", "columns"),
    [
        (np.nan, [*SENSORS, WARMTH]),
        (0.0, [*SENSORS, WARMTH]),
        (np.nan, SENSORS[:5]),
        (np.nan, [WARMTH]),
    ],
    ids=["empty", "frozen", "most sensors", "the thermometer"],
)
def test_a_dead_logger_gives_no_state(grader, healthy_series, value, columns):
    diagnosis = grader.diagnose(replaced(healthy_series, "2025-04-01", value, columns=columns))
    frame = diagnosis.to_frame()
    assert list(frame["state"] == "unknown") == list(frame["time"] >= "2025-04-01")
    assert story(diagnosis) == [("gap", "04-01", None)]
    assert "since 1 April 2025" in diagnosis.latest[0].reason
    assert not (frame["p_healthy"][frame["time"] >= "2025-04-01"] > 0.5).any()
    assert diagnosis.has_reached("unknown")
    assert not diagnosis.has_reached("changed")


def test_exports_that_stop_are_seen_against_the_date_of_the_check(grader, healthy_series):
    table = healthy_series[healthy_series["time"] < "2025-04-01"]
    states = [state(grader.diagnose(table, as_of=day)) for day in (None, "2025-04-02", "now")]
    assert states == ["healthy", "healthy", "unknown"]


def test_a_dead_logger_does_not_clear_an_alarm(grader, healthy_series):
    table = shifted(healthy_series, "2025-03-20", DAMAGE["broken"])
    diagnosis = grader.diagnose(replaced(table, "2025-04-01", np.nan))
    assert (state(diagnosis), bool(diagnosis.latest[0].reason)) == ("broken", True)


def test_a_few_odd_readings_at_the_end_are_not_yet_anything(grader, healthy_series):
    table = shifted(healthy_series, "2025-04-10", 4 * DAMAGE["broken"])
    diagnosis = grader.diagnose(table[table["time"] < "2025-04-10 03:00"])
    assert (state(diagnosis), diagnosis.events) == ("unknown", ())


def test_damage_during_an_outage_is_found_when_the_readings_resume(grader, healthy_series):
    quiet = replaced(healthy_series, "2025-04-01", np.nan, "2025-04-11", [*SENSORS, WARMTH])
    assert state(grader.diagnose(quiet)) == "healthy"
    shaken = grader.diagnose(shifted(quiet, "2025-04-05", DAMAGE["broken"]))
    assert story(shaken) == [("gap", "04-01", None), ("change", "04-11", "broken")]


def test_a_gap_in_which_drift_could_hide_damage_leaves_the_state_open(source):
    table = series(days=400, drift_a_year=20)
    classifier = DamageClassifier(classes=CLASSES, **QUICK).fit(
        source, X_healthy=baseline_of(table)
    )
    later = table[table["time"] > "2026-01-01"]
    assert state(classifier.diagnose(later)) == "unknown"
    log = pd.DataFrame({"time": ["2026-01-20"], "kind": ["sound"]})
    assert state(classifier.diagnose(later, log=log)) == "healthy"


def test_readings_that_all_turn_to_noise_show_nothing(grader, healthy_series):
    table = healthy_series.copy()
    late = table["time"] > "2025-04-01"
    table.loc[late, SENSORS] += np.random.default_rng(0).normal(0, 30, (late.sum(), 8))
    assert state(grader.diagnose(table)) != "healthy"


def test_zeroed_gauges_without_healthy_rows_say_nothing_of_damage(source, healthy_series):
    classifier = DamageClassifier(classes=CLASSES, **QUICK).fit(source, X_target=healthy_series)
    diagnosis = classifier.diagnose(healthy_series)
    assert set(diagnosis.to_frame()["state"]) == {"unknown"}
    assert diagnosis.unfamiliar.all()


def test_empty_rows_have_no_state_without_a_baseline_either(fitted, target):
    table = target[:60].assign(time=pd.date_range("2025-01-01", periods=60))
    diagnosis = fitted.diagnose(replaced(table, "2025-02-20", np.nan))
    assert list(diagnosis.to_frame()["state"]) == ["healthy"] * 50 + ["unknown"] * 10
    assert diagnosis.latest[0].reason == "no readings since 20 February 2025"
