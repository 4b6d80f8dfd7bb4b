import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from brackets import INPUTS, RATE_HZ, inputs_of, spectra
from cluster import dask_cluster  # noqa: F401
from in_time import counted

import tiebeam
from tiebeam.sensing.alignment import welch_settings
from tiebeam.sensing.in_time import course
from tiebeam.sensing.in_time.ahead import follow_ahead

PREDICT = ("sense", "predict", "arm.tiebeam", "road.npz", "-o", "out.csv")


@pytest.fixture
def folder(tmp_path, monkeypatch, sensor, road):
    monkeypatch.chdir(tmp_path)
    sensor.save("arm.tiebeam")
    samples = road.samples[16 * RATE_HZ : 28 * RATE_HZ]
    np.savez("road", data=samples[:, :9], fs=RATE_HZ, channels=INPUTS, units=["g"] * 9)
    (tmp_path / "mission.csv").write_text("record,hours\nroad,100\n")
    for name, level in (("low", 1e-6), ("high", 1e6)):
        (tmp_path / f"{name}.csv").write_text(f"frequency_hz,limit [g^2/Hz]\n20-2000,{level}\n")
    return samples


def test_from_a_road_to_a_life_and_a_test_level(cli, folder, tmp_path):
    options = (
        "--fatigue f.csv --sn-curve 5 1 1e6 --mission mission.csv --response-spectra r.csv "
        "--test-level level.csv --test-hours 10 --window 2 --report page.html --fail-on exceeds"
    )
    outcome = cli(*PREDICT, *options.split())
    assert outcome.code == 3, outcome.err
    assert "Not stationary: 'road'" in outcome.err
    damage = pd.read_csv("f.csv").set_index("record")["damage"]
    assert damage["road"] == pytest.approx(counted(folder[:, -1], 5) / 1e6, rel=0.3)
    assert damage["mission"] == pytest.approx(damage["road"] * 100 * 3600 / 12)
    assert set(pd.read_csv("r.csv")["slope"]) == {5}
    assert len(tiebeam.read_spectra("out-windows.csv").records) == 6
    assert len(pd.read_csv("out-rms.csv")) == 6 * 4
    assert len(tiebeam.Specification.read("level.csv").channels) == 3
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "The fatigue life at gauge" in page.split("<h1")[1].split("</h1>")[0]
    assert "5.0 1.0 1000000.0" in page
    for title in ("RMS against time", "Fatigue damage spectrum", "Test level of", "Highest window"):
        assert title in page


def test_results_from_spectra_say_what_they_assume(cli, folder, tmp_path, arm):
    tiebeam.write_spectra(spectra(inputs_of(arm.steady())), "plain.npz")
    options = (
        "sense predict arm.tiebeam plain.npz -o out.csv --spec high.csv --margins m.csv "
        "--duration 9 --fatigue f.csv --sn-curve 5 1 1e6 --response-spectra r.csv "
        "--report page.html"
    )
    outcome, words = cli(*options.split()), "steady Gaussian vibration"
    assert words in " ".join(outcome.out.split())
    assert words in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert [set(pd.read_csv(f"{name}.csv")["assumes"]) for name in "mfr"] == [{words}] * 3


@pytest.mark.parametrize(
    ("spec", "verdict", "code"),
    [
        ("low", "exceeds", 3),
        ("low", "uncertain", 3),
        ("high", "exceeds", 0),
        ("high", "Partly-Checked", 3),
        ("high", "broken", 2),
    ],
)
def test_fail_on(cli, folder, tmp_path, spec, verdict, code):
    assert cli(*PREDICT, "--spec", f"{spec}.csv", "--fail-on", verdict).code == code
    assert (tmp_path / "out.csv").exists() == (code != 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--fatigue f.csv", "needs --sn-curve"),
        ("--fail-on exceeds", "needs --spec"),
        ("--test-level l.csv --test-hours 2", "needs --mission"),
        ("--test-level l.csv --envelope mean", "no envelope"),
        ("--test-level l.csv --envelope p95/50", "two or more records"),
        ("--test-level l.csv --breakpoints 0", "2 to 50"),
        ("--response-spectra r.csv --q 0", "Q must"),
        ("--sn-curve 5 0 1e6", "amplitude"),
        ("--sn-curve 5 40 1e6 --sn-unit MPa", "can't be converted to 'microstrain'"),
        ("--window 0", "--window"),
        ("--sn-curve 5 1 1 --mission mission.csv --fatigue mission.csv", "mission.csv"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(cli, folder, tmp_path, options, message):
    outcome = cli(*PREDICT, *options.split())
    assert outcome.code == 2
    assert message in outcome.err
    assert not (tmp_path / "out.csv").exists()


def test_a_plain_prediction_imports_nothing_heavy(folder):
    script = f"""
import sys
from tiebeam.cli.main import run
assert run({[*PREDICT, "--spec", "low.csv"]}) == 0
heavy = "jax FLife rainflow matplotlib sklearn scipy.signal scipy.stats".split()
assert not set(heavy) & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")
@pytest.mark.parametrize("name", ["psd.csv", "psd.uff", "psd.npz", "psd.mat", "psd.xlsx"])
def test_written_spectra_remember_a_rough_stretch(cli, folder, tmp_path, name):
    np.savez("calm", data=folder[: 4 * RATE_HZ, :9], fs=RATE_HZ, channels=INPUTS, units=["g"] * 9)
    grid = ("--resolution", "5", "--band", "20", "700")
    outcome = cli("spectra", "calm.npz", "road.npz", "-o", name, *grid)
    assert "Not stationary: 'road'." in outcome.err
    assert cli("convert", name, "-o", "copy.csv").code == 0
    stored = tiebeam.read_spectra("copy.csv")
    assert stored.groups == ("calm", "road")
    prediction = tiebeam.load("arm.tiebeam").predict(stored)
    assert prediction.non_stationary == ("road",)
    peaks = prediction.high.max(axis=(0, 1))
    limit = tiebeam.Specification([20, 700], [1.5 * peaks] * 2, prediction.channels)
    table = tiebeam.margins(prediction, limit).query("record == 'road'")
    assert (table["margin_db"] > 0).all()
    assert (table["margin_low_db"] < 0).all()
    life = tiebeam.fatigue(prediction, tiebeam.SnCurve(5, 1e6, 1e9), mission={"road": 1})
    assert life["damage_high"].iloc[-1] == np.inf


def test_a_life_without_a_lower_bound_is_called_unknown(cli, folder, tmp_path):
    assert cli("spectra", "road.npz", "-o", "psd.npz", "--cross", "--resolution", "5").code == 0
    options = "-o out.csv --sn-curve 5 1 1e9 --sn-unit strain --mission mission.csv --report p.html"
    outcome = cli(*PREDICT[:3], "psd.npz", *options.split(), "--fail-on", "uncertain")
    assert outcome.code == 3
    assert "of 1e+06 microstrain" in outcome.out
    assert "Damage unknown" in outcome.out
    assert "The fatigue life at gauge is unknown" in (tmp_path / "p.html").read_text("utf-8")


def test_processes_and_a_cluster_follow_the_same_windows(cli, folder, dask_cluster):  # noqa: F811
    np.savez("lane", data=folder[::-1, :9], fs=RATE_HZ, channels=INPUTS, units=["g"] * 9)
    options = "--window 2 --fatigue f.csv --sn-curve 5 1 1e6"
    command = *PREDICT[:4], "lane.npz", *PREDICT[4:], *options.split()

    def tables(*place):
        outcome = cli(*command, *place)
        assert outcome.code == 0, outcome.err
        return [pd.read_csv(name) for name in ("out-windows.csv", "out-rms.csv", "f.csv")]

    here = tables()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(course, "WindowSums", None)  # so that only a worker can sum a window
        for place in (("--jobs", 2), ("--scheduler", dask_cluster.address)):
            for own, theirs in zip(here, tables(*place), strict=True):
                pd.testing.assert_frame_equal(own, theirs, rtol=1e-5, atol=0)


@pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")
def test_a_record_that_the_workers_cannot_see_is_followed_here(sensor, folder, tmp_path):
    np.savez("lane", data=folder[::-1, :9], fs=RATE_HZ, channels=INPUTS, units=["g"] * 9)
    welch = welch_settings(sensor.model_)
    courses = sensor.predict(tiebeam.read_spectra(["road.npz", "lane.npz"], welch=welch)).courses
    (tmp_path / "lane.npz").rename("hidden")
    follow_ahead(courses.values())
    (tmp_path / "hidden").rename("lane.npz")
    (tmp_path / "road.npz").unlink()
    assert [len(own.followed.predicted.segments) for own in courses.values()] == [12, 12]
