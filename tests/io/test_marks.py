"""Marks of failure, beside shocks, steps and tones, which are none."""

import re
from ast import literal_eval
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from tiebeam import (
    DataError,
    ReadOptions,
    Recording,
    TiebeamWarning,
    read_observations,
    read_recordings,
    read_spectra,
    write_recording,
)
from tiebeam.io.tables.from_frame import observations_from_frame

pytestmark = pytest.mark.filterwarnings("error")
NOISE = np.random.default_rng(0).normal(size=400)
STRAIN = (-108 + 3 * NOISE).round(1)
MARKS = [7999, 9999, 32767, -32768, -999.9, 2**31 - 1, -(2**31), 3276.7, 8888, 1e6, 9.9e37, np.inf]


@pytest.fixture
def observed(tmp_path):
    def read(values, missing=()):
        pd.DataFrame({"a": values}).to_csv(tmp_path / "a.csv", index=False)
        return read_observations(tmp_path / "a.csv", ReadOptions(missing=missing)).features[:, 0]

    return read


def changed(values, rows, new):
    values = values.copy()
    values[rows] = new
    return values


@pytest.mark.parametrize("rows", [[0], [50], [7, 8, 9, 300]])
@pytest.mark.parametrize("mark", MARKS)
def test_a_mark_among_observations_is_a_gap(observed, mark, rows):
    with pytest.warns(TiebeamWarning, match=f"row {rows[0] + 2}, column 'a' is out of range"):
        found = observed(changed(STRAIN, rows, mark))
    np.testing.assert_array_equal(found, changed(STRAIN, rows, np.nan))


@pytest.mark.parametrize(
    ("rows", "marks"),
    [
        ([3, 4, 90], [9999, -9999, 7999]),
        (slice(40, None), 7999),
        (slice(None), 7999),
        ([-1], -999.9),
    ],
)
def test_several_marks_and_a_sensor_that_stays_dead(observed, rows, marks):
    with pytest.warns(TiebeamWarning, match="out of range"):
        found = observed(changed(STRAIN, rows, marks))
    np.testing.assert_array_equal(found, changed(STRAIN, rows, np.nan))


@pytest.mark.parametrize(
    "values",
    [
        changed(STRAIN, slice(200, None), STRAIN[200:] + 5000),
        changed(STRAIN, slice(398, None), STRAIN[398:] + 5000),
        changed(STRAIN, [-1], 5012.3),
        changed(STRAIN, slice(395, None), 5012),
        changed((12 + 3 * NOISE).round(), [50], 437),
        changed(abs(NOISE) * 1e-3, [50], 0.4371),
        changed(500 + NOISE, [0, 70, 71], 0),
        changed(np.arange(400) % 3.0, [50, 90], 100),
        changed(990 + 5 * NOISE, [50], 999.9),
    ],
    ids=[
        "step",
        "new step",
        "last",
        "coarse step",
        "spike",
        "storm",
        "off",
        "settings",
        "pressure",
    ],
)
def test_what_structures_do_is_no_mark(observed, values):
    np.testing.assert_array_equal(observed(values), values)


@pytest.mark.parametrize("suffix", [".csv", ".uff"])
@pytest.mark.parametrize("mark", [9999, -32768, 9.99969])
def test_a_mark_in_a_record_is_refused(tmp_path, suffix, mark):
    record = Recording(changed(0.01 * NOISE, [300], mark)[:, None], 100, ["a"])
    write_recording(record, tmp_path / f"a{suffix}")
    with pytest.raises(DataError, match=r"(row 302|sample 301).* is out of range"):
        read_recordings(tmp_path / f"a{suffix}")


@pytest.mark.parametrize(
    "shock",
    [
        [20, 512.37, 14],
        [700, 1000, 700],
        [1000, -1000],
        [1000, 300],
        [987, -600, 350, -200, 100, -40, 10],
    ],
)
def test_a_shock_is_no_mark(tmp_path, shock):
    values = changed(0.01 * NOISE, slice(200, 200 + len(shock)), shock)
    write_recording(Recording(values[:, None], 100, ["a"]), tmp_path / "a.csv")
    np.testing.assert_array_equal(read_recordings(tmp_path / "a.csv")[0].samples[:, 0], values)


def test_a_spike_in_a_sine_of_few_values_is_refused(tmp_path):
    values = changed(np.sin(np.arange(640) * np.pi / 4).round(6), [70], 4321.5)
    write_recording(Recording(values[:, None], 64, ["a"]), tmp_path / "a.csv")
    with pytest.raises(DataError, match=r"row 72.* is out of range"):
        read_recordings(tmp_path / "a.csv")


@pytest.mark.parametrize("period", [4, 8, 16, 20, 64])
@pytest.mark.parametrize("amplitude", [1, 9.81, 1000])
def test_a_sine_whose_zeros_are_rounding_errors(tmp_path, period, amplitude):
    values = [float(f"{x:.5g}") for x in amplitude * np.sin(np.arange(256) * 2 * np.pi / period)]
    write_recording(Recording(np.c_[values], 64, ["a"]), tmp_path / "a.csv")
    assert read_recordings(tmp_path / "a.csv")[0].samples[:, 0].tolist() == values


def test_a_tone_is_no_mark(tmp_path):
    psd = changed(1e-6 * NOISE**2, [100], 250)
    pd.DataFrame({"f": np.arange(400), "a": psd}).to_csv(tmp_path / "a.csv", index=False)
    assert read_spectra(tmp_path / "a.csv").psd.max() == 250


@pytest.mark.parametrize(
    ("rows", "marks"),
    [([50], -99), ([50], -99.9), ([50, 90], [8888, 7777]), ([5, 50, 90], -273.15)],
)
def test_marks_that_are_near_or_that_no_list_holds(observed, rows, marks):
    with pytest.warns(TiebeamWarning, match="out of range"):
        found = observed(changed(STRAIN + 120, rows, marks).round(2))
    np.testing.assert_allclose(found, changed(STRAIN + 120, rows, np.nan))


@pytest.mark.parametrize(("row", "value"), [(50, 500), (50, -273.15), (-1, 5000)])
def test_a_value_that_may_be_either_is_refused_with_both_ways_through(observed, row, value):
    values = changed((STRAIN + 120).round(1), [row, 7], [value, -999.9])
    with pytest.raises(DataError, match="may be a logger's mark or a true reading") as refusal:
        observed(values)
    as_mark, as_reading = map(literal_eval, re.findall(r"missing=(\[.*?\])", str(refusal.value)))
    with pytest.warns(TiebeamWarning, match="-999.9"):
        np.testing.assert_array_equal(observed(values, as_mark), changed(values, [row, 7], np.nan))
    np.testing.assert_array_equal(observed(values, as_reading), changed(values, [7], np.nan))


@pytest.mark.parametrize("seed", range(20))
def test_a_true_spike_is_never_emptied(observed, seed):
    generator = np.random.default_rng(seed)
    values = changed(12 + 3 * generator.normal(size=200), [50], 10 ** generator.uniform(2, 4))
    with suppress(DataError):
        np.testing.assert_array_equal(observed(values.round(seed % 3)), values.round(seed % 3))


CRACK = changed((0.2 + 0.01 * NOISE).round(2), [398, 399], 350)
HOURS = np.arange(400)


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [*CRACK, *CRACK[:50]], "group": ["A"] * 400 + ["B"] * 50},
        {"a": CRACK[::-1], "time": HOURS[::-1]},
        {"a": np.roll(CRACK, 9), "label": np.roll(CRACK > 1, 9).astype(int)},
        {"a": changed(STRAIN, [50], 400.3), "b": changed(STRAIN, [50], -720.6)},
        {"a": changed(abs(NOISE) * 1e-4, [50], 0.4312)},
        {"a": changed(3 + 0.1 * NOISE, [50], 150.238411)},
        {"a": [0, 2999] * 9, "b": [1999] * 18},
    ],
    ids=["a group's last", "newest first", "a rare class", "quake", "peak", "kurtosis", "settings"],
)
def test_damage_and_events_are_kept(tmp_path, columns):
    (frame := pd.DataFrame(columns)).to_csv(tmp_path / "a.csv", index=False)
    found = read_observations(tmp_path / "a.csv").features
    np.testing.assert_allclose(found, frame.filter(["a", "b"]))


def test_a_blow_of_one_sample_is_told_by_its_response(tmp_path):
    ringing = np.r_[np.zeros(200), 5 * 0.7 ** np.arange(200) * np.cos(np.arange(200))]
    samples = np.c_[changed(0.05 * NOISE, [200], 512.37), 0.01 * NOISE + ringing]
    write_recording(Recording(samples, 100, ["force", "deck"]), tmp_path / "a.csv")
    np.testing.assert_array_equal(read_recordings(tmp_path / "a.csv")[0].samples, samples)


def test_a_dataframe_gets_remedies_that_apply_to_it():
    _, [note] = observations_from_frame(pd.DataFrame({"a": changed(STRAIN, [5], 7999)}), "X")
    assert "`tiebeam.Observations` in place of the DataFrame" in note
    with pytest.raises(DataError, match="in place of the DataFrame"):
        observations_from_frame(pd.DataFrame({"a": changed(STRAIN, [5], 5000)}), "X")
    with pytest.raises(DataError, match="Delete such rows"):
        observations_from_frame(pd.DataFrame({"group": ["w", "w", "Mean"], "a": [1, 3, 2]}), "X")
