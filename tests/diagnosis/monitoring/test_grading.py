"""Changes from the baseline as classes of the source."""

import numpy as np
import pandas as pd
import pytest
from diagnosis_tables import CLASSES, QUICK, SENSORS, readings
from monitored import DAMAGE, baseline_of, series, shifted, state, story

import tiebeam
from tiebeam import DamageClassifier, DataError, SettingsError, TiebeamWarning
from tiebeam.simulate.masonry.case_study.tables import load_case_study
from tiebeam.simulate.masonry.wall import CLASSES as WALL_CLASSES

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning", "error::RuntimeWarning")


def fit(source, table, target=None, method="auto", **settings):
    classifier = DamageClassifier(method, classes=CLASSES, **QUICK | settings)
    return classifier.fit(source, X_target=target, X_healthy=baseline_of(table))


@pytest.mark.parametrize("damage", CLASSES[1:])
def test_a_change_gets_its_class_whatever_the_gauges_zero(grader, healthy_series, damage):
    table = shifted(healthy_series, "2025-04-10", DAMAGE[damage])
    diagnosis = grader.diagnose(table)
    (event,) = diagnosis.events
    assert (event.grade, state(diagnosis)) == (damage, damage)
    assert (
        CLASSES.index(event.grade_low) <= CLASSES.index(damage) <= CLASSES.index(event.grade_high)
    )
    truth = np.where(table["time"] < "2025-04-10", "healthy", damage)
    assert grader.score(table, truth) > 0.999  # single rows are mistaken far more often


def test_a_second_earthquake_raises_the_grade_and_nothing_lowers_it(grader, healthy_series):
    more = DAMAGE["broken"] - DAMAGE["cracked"]
    table = shifted(shifted(healthy_series, "2025-03-20", DAMAGE["cracked"]), "2025-04-10", more)
    diagnosis = grader.diagnose(shifted(table, "2025-05-10", -more))
    assert [event.grade for event in diagnosis.events if event.grade] == [
        "cracked",
        "broken",
        "broken",
    ]
    assert [[c.before, c.after] for c in diagnosis.changes] == [CLASSES[:2], CLASSES[1:]]


@pytest.mark.parametrize(
    "change", [-3 * DAMAGE["broken"], 20 * DAMAGE["broken"], np.resize([9, -9], 8)], ids=str
)
def test_a_change_unlike_the_sources_has_no_grade_and_is_never_healthy(
    grader, healthy_series, change
):
    diagnosis = grader.diagnose(shifted(healthy_series, "2025-04-10", change))
    assert story(diagnosis) == [("change", "04-10", "changed")]
    assert (diagnosis.predicted[-1] != "healthy", diagnosis.unfamiliar[-1]) == (True, True)
    assert diagnosis.has_reached("broken")


def test_a_gauge_that_the_earthquake_broke_does_not_cost_the_grade(grader, healthy_series):
    table = shifted(healthy_series, "2025-04-10", DAMAGE["broken"] + 60 * np.eye(8)[0])
    assert state(grader.diagnose(table)) == "broken"


def test_a_sensor_that_alone_shows_damage_in_the_source_is_believed(healthy_series):
    source = readings([150]).assign(label=["healthy"] * 100 + ["cracked"] * 50)
    source.loc[100:, "s5"] += 15
    classifier = DamageClassifier(**QUICK).fit(source, X_healthy=baseline_of(healthy_series))
    found = (shifted(healthy_series, "2025-04-10", 15, columns=[name]) for name in ("s5", "s6"))
    assert [state(classifier.diagnose(table)) for table in found] == ["cracked", "healthy"]


def test_unlabelled_runs_carry_the_grades_to_a_structure_that_strains_more(source, healthy_series):
    def run(number):
        table = readings([40, 15, 15], seed=number, offset=3 * number)
        table[SENSORS] += 3 * np.array([DAMAGE[label] for label in table["label"]])
        return table.drop(columns="label").assign(group=number, time=range(70))

    table = shifted(healthy_series, "2025-04-10", 4 * DAMAGE["cracked"])
    adapted = fit(source, table, pd.concat(map(run, range(6))))
    assert adapted.model_.account.adversarial_weight > 0
    assert [state(own.diagnose(table)) for own in (fit(source, table), adapted)] == [
        "changed",
        "cracked",
    ]


@pytest.mark.parametrize("method", ["auto", "dann", "source-only"])
def test_fitting_again_on_the_damaged_rows_keeps_the_grade(source, healthy_series, method):
    table = shifted(healthy_series, "2025-04-10", DAMAGE["cracked"])
    again = fit(source, table, table[table["time"] > "2025-04-10"], method)
    assert state(again.diagnose(table)) == "cracked"


def test_a_gap_that_could_hide_only_the_mildest_class_is_said(source):
    table = series(drift_a_year=60)
    classifier, reasons = fit(source, table), set()
    for days in (0, 1, 2, 3, 5, 8, 12):
        is_off = table["time"].between("2025-04-01", pd.Timestamp(2025, 4, 1 + days))
        latest = classifier.diagnose(table[~is_off]).latest_states
        reasons.add((latest["state"][0], latest["reason"][0].partition("could hide ")[2]))
    assert {("healthy", ""), ("healthy", "damage of the class 'cracked'")} <= reasons
    assert all(state == "unknown" for state, hidden in reasons if "broken" in hidden)


def test_rows_without_times_are_measured_from_the_baselines_end(grader, healthy_series):
    rows = shifted(healthy_series, "2025-03-03", DAMAGE["broken"])[1416:1512].drop(columns="time")
    assert np.mean(grader.predict(rows) == np.repeat(["healthy", "broken"], 48)) > 0.6


def test_a_saved_baseline_gives_the_same_diagnosis(grader, watcher, healthy_series, tmp_path):
    table = shifted(healthy_series, "2025-04-10", DAMAGE["broken"])
    for classifier in (grader, watcher):
        classifier.save(tmp_path / "m.tiebeam")
        loaded = tiebeam.load(tmp_path / "m.tiebeam")
        assert loaded.diagnose(table).to_frame().equals(classifier.diagnose(table).to_frame())
        assert (loaded.describe(), loaded.get_params()) == (
            classifier.describe(),
            classifier.get_params(),
        )


def test_a_column_that_goes_unused_is_named(source, healthy_series):
    with pytest.warns(TiebeamWarning, match="'tilt' not used"):
        fit(source, healthy_series.assign(tilt=1.5))


def in_ohms(table, heading):
    """With a gauge factor of 200, and a resistance of its own for each brick."""
    ohms = 1e6 * np.linspace(0.8, 1.2, 8) * (1 + 200e-6 * table[SENSORS])
    return table.assign(**ohms).rename(columns={name: heading.format(name) for name in SENSORS})


@pytest.mark.parametrize("heading", ["{} [ohm]", "{} [Ω]", "{}"])
def test_resistances_become_strains(source, healthy_series, heading):
    source = source.rename(columns={name: f"{name} [microstrain]" for name in SENSORS})
    table = in_ohms(shifted(healthy_series, "2025-04-10", DAMAGE["broken"]), heading)
    (event,) = fit(source, table, gauge_factor=200).diagnose(table).events
    assert (event.grade, event.unit) == ("broken", "microstrain")
    assert abs(event.size) == pytest.approx(3, abs=1)
    with pytest.raises((DataError, SettingsError), match="gauge_factor"):
        fit(source, table)
    with pytest.raises((DataError, SettingsError), match="gauge_factor"):
        DamageClassifier(**QUICK).fit(source, X_target=table)


def test_a_shipped_facade_is_graded_by_the_other_runs():
    facades = load_case_study("facade", "residual")
    run, source = (
        facades.take_rows((facades.groups == "facade003") == own) for own in (True, False)
    )
    earthquakes = {"2025-05-10 04:00": "slight", "2025-06-20": "severe"}
    year = tiebeam.simulate_building(run, earthquakes, days=200)
    classifier = DamageClassifier(classes=WALL_CLASSES, **QUICK)
    classifier.fit(source, X_healthy=year.take_rows(np.arange(90 * 24)))
    assert story(classifier.diagnose(year)) == [
        ("change", "05-10", "slight"),
        ("change", "06-20", "severe"),
    ]


def test_an_inspections_labels_grade_the_structures_own_changes(source, healthy_series):
    table = shifted(healthy_series, "2025-04-10", DAMAGE["cracked"])
    inspected = table[table["time"] >= "2025-04-12"][:60:6].assign(label="broken")
    # The source says otherwise, and a short training leaves the two at even odds.
    classifier = DamageClassifier(classes=CLASSES)
    classifier.fit(source, X_healthy=baseline_of(table), X_labelled=inspected)
    assert [event.grade for event in classifier.diagnose(table).events][-1] == "broken"


def test_a_new_brick_may_have_any_resistance(source, healthy_series):
    source = source.rename(columns={name: f"{name} [microstrain]" for name in SENSORS})
    table = in_ohms(shifted(healthy_series, "2025-05-01", DAMAGE["broken"]), "{} [ohm]")
    table.loc[table["time"] >= "2025-03-20", f"{SENSORS[1]} [ohm]"] *= 2.5
    events = fit(source, table, gauge_factor=200).diagnose(table).events
    assert [(event.kind, event.grade) for event in events] == [
        ("sensor", None),
        ("change", "broken"),
    ]
