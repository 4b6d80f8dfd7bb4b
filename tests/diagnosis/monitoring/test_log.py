"""What the owner declares."""

import numpy as np
import pandas as pd
import pytest
from monitored import DAMAGE, WARMTH, shifted, state, story

from tiebeam import DataError, SettingsError

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning", "error::RuntimeWarning")


def log(*rows):
    return pd.DataFrame(rows, columns=["time", "kind", "sensors", "until"][: len(rows[0])])


@pytest.mark.parametrize(
    ("columns", "named"), [(["s2", "s5"], "s2, S5"), ([WARMTH], "air"), (["s1", "s2", "s3"], "")]
)
def test_gauges_replaced_together_are_no_change_once_declared(
    watcher, healthy_series, columns, named
):
    table = shifted(healthy_series, "2025-03-20 14:00", 20, columns=columns)
    assert state(watcher.diagnose(table)) == "changed"
    later = shifted(table, "2025-04-20", 3 * DAMAGE["broken"])
    diagnosis = watcher.diagnose(later, log=log(("2025-03-20", "replaced", named)))
    assert story(diagnosis) == [("sensor", "03-20", None), ("change", "04-20", "changed")]


def test_a_repair_heals_and_later_damage_is_graded_from_it(grader, healthy_series):
    table = shifted(healthy_series, "2025-03-10", DAMAGE["broken"])
    for day in ("2025-04-02", "2025-04-06"):  # the works move the gauges
        table = shifted(table, day, np.arange(8.0))
    table = shifted(table, "2025-05-10", 2 * DAMAGE["cracked"])
    diagnosis = grader.diagnose(table, log=log(("2025-04-01", "repair", "", "2025-04-08")))
    assert [event.grade for event in diagnosis.events] == ["broken", "healthy", "cracked"]


def test_a_repair_after_the_last_reading_holds_at_once(grader, healthy_series):
    table = shifted(healthy_series, "2025-03-10", DAMAGE["broken"])
    assert state(grader.diagnose(table, log=log(("2025-05-30", "repair")))) == "healthy"


def test_a_declared_earthquake_is_tested_and_the_result_told(grader, healthy_series):
    days = "2025-03-10", "2025-04-10", "2025-08-01"
    table = shifted(healthy_series, "2025-04-10 15:00", DAMAGE["cracked"])
    diagnosis = grader.diagnose(table, log=log(*((day, "earthquake") for day in days)))
    results = [test["result"] for test in diagnosis.to_dict()["earthquakes"]]
    assert results == ["no change found", "a change", "not tested"]
    assert story(diagnosis) == [("change", "04-10", "cracked")]


def test_a_known_time_shows_a_smaller_change(watcher, healthy_series):
    table, when = healthy_series[healthy_series["time"] < "2025-04-13 06:00"], "2025-04-10 12:00"
    tables = [shifted(table, when, size * DAMAGE["broken"]) for size in np.arange(0.2, 0.5, 0.02)]
    unaided, aided = (
        sum(state(watcher.diagnose(table, log=own)) == "changed" for table in tables)
        for own in (None, log((when, "earthquake")))
    )
    assert 0 < unaided < aided < len(tables)


@pytest.mark.parametrize(
    "text",
    [
        "time,kind,sensors\n2025-03-20,replaced,s2\n",
        "time,kind,gauge,\n2025-03-20,replaced,s2,\n",
        "Site log\n\nDate;Event;Sensor;Note\n20.03.2025;Gauge replaced;S2;by the north door\n\n",
    ],
)
def test_a_log_is_read_as_people_type_it(watcher, healthy_series, tmp_path, text):
    (tmp_path / "log.csv").write_text(text)
    (event,) = watcher.diagnose(healthy_series, log=tmp_path / "log.csv").events
    assert (event.time, event.sensors) == (pd.Timestamp("2025-03-20"), ("s2",))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (log(("2025-03-20", "flood")), "row 1 has the kind 'flood'"),
        (log(("2025-03-20", "replaced", "s99")), "no channel 's99'"),
        (log((17, "repair")), "no time like the data's"),
        (log(("2025-03-20", "repair", "", "2025-03-01")), "ends before it begins"),
        (log(("2025-03-20T10:00+09:00", "repair")), "lack a time zone"),
        (log(("2025-03-20", "repair")).assign(building="south"), "the column 'building'"),
        (pd.DataFrame({"when": ["2025-03-20"]}), "needs the columns"),
    ],
)
def test_a_bad_log_is_refused(watcher, healthy_series, table, message):
    with pytest.raises(DataError, match=message):
        watcher.diagnose(healthy_series, log=table)


def test_a_log_needs_a_baseline(fitted, target):
    with pytest.raises(SettingsError, match="needs a model with a baseline"):
        fitted.diagnose(target, log=log(("2025-03-20", "repair")))


def test_a_replacement_does_not_erase_the_earthquake_before_it(grader, healthy_series):
    table = shifted(healthy_series, "2025-04-10 12:00", 2 * DAMAGE["broken"])
    table = shifted(table, "2025-04-11 10:00", np.arange(8.0) * 9)
    diagnosis = grader.diagnose(table, log=log(("2025-04-11", "replaced")))
    assert [event.kind for event in diagnosis.events if event.grade] == ["change"]
    assert diagnosis.has_reached("broken")


@pytest.mark.parametrize(
    "entry", [("2026-05-01", "sound"), ("2025-05-20", "repair", "", "2025-09-30")]
)
def test_what_is_not_yet_so_clears_nothing(grader, healthy_series, entry):
    table = shifted(healthy_series, "2025-03-10", DAMAGE["broken"])
    assert state(grader.diagnose(table, log=log(entry))) == "broken"


@pytest.mark.parametrize(
    "entries",
    [
        [("2025-05-31 02:00", "earthquake")],
        [("2025-04-10", "replaced"), ("2025-04-10 09:00", "earthquake")],
    ],
    ids=["no readings since", "no gauge from before"],
)
def test_an_earthquake_that_cannot_be_tested_leaves_the_state_unknown(
    watcher, healthy_series, entries
):
    diagnosis = watcher.diagnose(healthy_series, log=log(*entries))
    assert (state(diagnosis), diagnosis.to_dict()["earthquakes"][0]["result"]) == (
        "unknown",
        "not tested",
    )


def test_a_log_may_be_empty(watcher, healthy_series, tmp_path):
    (tmp_path / "log.csv").write_text("time,kind,sensors\n")
    assert state(watcher.diagnose(healthy_series, log=tmp_path / "log.csv")) == "unchanged"
