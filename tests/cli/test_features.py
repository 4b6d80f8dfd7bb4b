from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ambient import tower
from cluster import dask_cluster  # noqa: F401

import tiebeam

TRUE_HZ = tower().frequency_hz
MODES = ["mode_1 [Hz]", "mode_2 [Hz]", "mode_3 [Hz]"]


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, seed=0, factor=1.0, seconds=200, **more):
    record = tower().softened(factor).record(np.random.default_rng(seed), seconds, 25, **more)
    tiebeam.write_recording(record, f"{name}.csv")
    return record


def table(cli, *arguments):
    result = cli("features", *arguments, "-o", "f.csv")
    assert result.code == 0, result.err
    return pd.read_csv("f.csv")


def test_by_default_dated_modes_whatever_the_excitation(cli):
    save("in/b_2025-03-01_1400")
    save("in/a_2025-03-02_1400", strengths=5, noise=0.25)
    found = table(cli, "in", "--report", "r.html")
    assert list(found) == ["time", *MODES, "numbering"]
    assert list(found["time"]) == ["2025-03-01 14:00:00", "2025-03-02 14:00:00"]
    np.testing.assert_allclose(found[MODES], [TRUE_HZ] * 2, rtol=0.01)
    np.testing.assert_allclose(found[MODES].iloc[0], found[MODES].iloc[1], rtol=1e-5)
    assert "3 modes tracked over 2 records" in Path("r.html").read_text()
    np.testing.assert_allclose(tiebeam.extract_features("in").features, found[MODES])


def test_later_files_keep_their_numbers(cli):
    save("first")
    save("later", 1, factor=0.85, strengths=np.array([0, 1, 1]))
    table(cli, "first.csv", "--save-reference", "r.json")
    found = table(cli, "later.csv", "--reference", "r.json", "--save-reference", "r.json")
    np.testing.assert_allclose(found[MODES].iloc[0], [np.nan, *0.85 * TRUE_HZ[1:]], rtol=0.01)
    assert '"frequency_hz": 7.2' in Path("r.json").read_text()


def test_windows_damping_and_a_thermometer(cli):
    record = save("2025-03-01", seconds=400)
    samples = np.column_stack([record.samples, record.time_s / 100])
    warm = replace(record, samples=samples, channels=(*record.channels, "air [degC]"))
    tiebeam.write_recording(warm, "2025-03-01.csv")
    arguments = ("2025-03-01.csv", "--window", 200, "--modes", 1, "--damping", "--group", "tower")
    found = table(cli, *arguments)
    assert list(found)[:-1] == ["group", "time", "mode_1 [Hz]", "damping_1 [%]", "air [degC]"]
    assert list(found["time"]) == ["2025-03-01 00:00:00", "2025-03-01 00:03:20"]
    assert list(found["air [degC]"]) == pytest.approx([1, 3], rel=0.001)
    assert list(found["damping_1 [%]"]) == pytest.approx([1.2, 1.2], rel=0.5)


def test_workers_and_a_cluster_find_the_same_modes(cli, dask_cluster):  # noqa: F811
    for day in (1, 2, 3):
        save(f"in/2025-03-0{day}", day, seconds=150)
    for records in (("in",), ("in/2025-03-01.csv", "--window", 75)):  # by file, and by window
        alone = table(cli, *records, "--damping")
        assert alone[MODES].notna().any().all()
        for workers in (("--jobs", 2), ("--scheduler", dask_cluster.address)):
            shared = table(cli, *records, "--damping", *workers)
            pd.testing.assert_frame_equal(shared, alone, rtol=1e-7)


def test_times_from_unix_seconds_and_across_a_gap(cli):
    signal, time_s = np.random.default_rng(0).normal(size=400), np.arange(400) / 20
    pd.DataFrame({"time_s": 1740837600 + time_s, "a": signal}).to_csv("u.csv", index=False)
    assert list(table(cli, "u.csv", "--peaks", 0)["time"]) == ["2025-03-01 14:00:00+00:00"]
    broken = pd.DataFrame({"time_s": time_s + 50 * (time_s >= 10), "a": signal})
    broken.to_csv("2025-03-01_1400.csv", index=False)
    found = table(cli, "2025-03-01_1400.csv", "--peaks", 0, "--resample", 20)
    assert list(found["time"]) == ["2025-03-01 14:00:00", "2025-03-01 14:01:00"]


def test_levels_follow_their_rows_and_a_table_is_its_own_recipe(cli):
    save("in/b_2025-03-01")
    save("in/a_2025-03-02", strengths=5, noise=0.25)
    first = table(cli, "in", "--modes", 2, "--peaks", 1)
    assert first["a1_rms [m/s2]"][1] == pytest.approx(5 * first["a1_rms [m/s2]"][0])
    Path("f.csv").rename("first.csv")
    with_levels_alone = table(cli, "in", "--peaks", 1)
    pd.testing.assert_frame_equal(with_levels_alone, first.drop(columns=[*MODES[:2], "numbering"]))
    assert "numbered anew" in cli("features", "in", "--like", "first.csv", "-o", "f.csv").err
    pd.testing.assert_frame_equal(pd.read_csv("f.csv"), first)


def test_numbers_that_may_not_hold_in_another_table_are_doubted(cli):
    save("a")

    def doubts(*options):
        said = " ".join(cli("features", "a.csv", "-o", "f.csv", *options).err.split())
        return "these records alone" in said, "too coarse to count" in said

    assert doubts("--window", 40, "--modes", 3) == (True, True)
    assert doubts("--save-reference", "r.json") == (False, False)
    assert doubts("--window", 40, "--reference", "r.json") == (False, False)


@pytest.mark.filterwarnings("ignore:Lines .* too coarse")
def test_coarse_spectra_get_no_numbers_unasked():
    spectra = tiebeam.estimate_spectra(save("a"), tiebeam.WelchSettings(0.125))
    with pytest.raises(tiebeam.DataError, match="peaks=3"):
        tiebeam.extract_features(spectra)


def test_a_resolution_asks_for_levels(cli):
    save("a", seconds=60)
    options = ("a.csv", "--window", 30, "--resolution", 0.25, "--band", 0.5, 10)
    found = table(cli, *options)
    pd.testing.assert_frame_equal(found, table(cli, *options, "--bands-per-octave", 1))


def test_records_without_a_mode_still_give_tables_that_join(cli):
    noise = np.random.default_rng(0).normal(size=(6000, 2))
    for label in ("healthy", "cracked"):
        tiebeam.write_recording(tiebeam.Recording(noise, 100, ("a", "b")), f"{label}/{label}.csv")
        options = ("--window", 30, "--band", 0.5, 20, "--report", "r.html")
        result = cli("features", label, "--label", label, *options, "-o", f"{label}.csv")
        assert (result.code, "No mode stands clear" in result.err) == (0, True)
    assert cli("convert", "healthy.csv", "cracked.csv", "-o", "source.csv").code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--modes", -1), "1 to 30"),
        (("--modes", 2, "--resolution", 0.1), "modes choose their own"),
        (("--modes", 0, "--damping"), "need modes"),
        (("--peaks", 3, "--report", "r.html"), "are for modes"),
        (("--save-reference", "r.csv"), ".json"),
        (("--save-reference", "a.csv"), "already an input"),
        (("--reference", "a.csv"), "no reference of modes"),
        (("--reference", "absent.json"), "absent.json"),
        (("--window", 1), "too few to show a mode"),
        (("--band", 40, 60), "Nyquist"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(cli, options, message):
    save("a", seconds=10)
    result = cli("features", "a.csv", "-o", "f.csv", *options)
    assert (result.code, message in result.err) == (2, True), result.err
    assert [path.name for path in Path().iterdir()] == ["a.csv"]
