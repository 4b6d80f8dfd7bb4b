import errno
import io
import json
import os

import numpy as np
import openpyxl
import pandas as pd
import pytest
import pyuff
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tiebeam import (
    Channel,
    Observations,
    ReadOptions,
    Recording,
    SettingsError,
    Spectra,
    read_observations,
    read_recordings,
    read_spectra,
    write_recording,
    write_spectra,
    write_table,
)
from tiebeam.data.channel import name_key
from tiebeam.io.atomic import atomic_output
from tiebeam.io.outputs import check_outputs
from tiebeam.io.record_paths import record_path
from tiebeam.io.write import write_json

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")
AWKWARD = [
    "=1+1",
    "'=1+1",
    "@sum",
    "-x",
    "+Z",
    "007",
    "NA",
    'a "b"',
    "a,b",
    "a;b",
    "桥 é",
    "1e5",
    "#1",
]
NAMES = st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=2, unique_by=name_key)
# Workbooks are written with 16 digits, and dataset 58 with 12.
TOLERANCE = {".csv": 0, ".csv.gz": 0, ".tsv": 0, ".parquet": 0, ".xlsx": 1e-15, ".uff": 1e-11}


@pytest.mark.parametrize("suffix", TOLERANCE)
@settings(max_examples=15)
@given(psd=arrays(float, (2, 3, 2), elements=st.floats(1e-30, 1e30)), names=NAMES, records=NAMES)
def test_spectra_come_back_as_written(tmp_path_factory, suffix, psd, names, records):
    channels = (Channel(names[0], "(m/s2)^2/Hz"), Channel(names[1]))
    written = Spectra(psd, np.arange(3, 6) * 0.1953125, channels, records, records[::-1])
    path = tmp_path_factory.mktemp("out") / f"s{suffix}"
    write_spectra(written, path)
    found = read_spectra(path)
    assert (found.channels, found.records, found.groups) == (
        channels,
        written.records,
        written.groups,
    )
    np.testing.assert_allclose(found.psd, psd, rtol=TOLERANCE[suffix])
    np.testing.assert_array_equal(found.frequency_hz, written.frequency_hz)


@pytest.mark.parametrize("suffix", TOLERANCE)
@settings(max_examples=5)
@given(
    samples=arrays(float, (9, 1), elements=st.floats(-1e9, 1e9, width=32)),
    rate=st.sampled_from([3, 2048, 44100]),
)
def test_recordings_come_back_as_written(tmp_path_factory, suffix, samples, rate):
    path = tmp_path_factory.mktemp("out") / f"run{suffix}"
    write_recording(Recording(samples, rate, ("a [g]",), "run"), path)
    [found] = read_recordings(path, ReadOptions(missing="nothing"))  # any number may be drawn
    assert (found.name, found.sample_rate_hz, found.channels) == ("run", rate, (Channel("a", "g"),))
    np.testing.assert_allclose(found.samples, samples, rtol=TOLERANCE[suffix])


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_observations_come_back_as_written(tmp_path, suffix):
    times = np.array(["2024-01-01T10:00:00", "2024-01-02"], dtype="datetime64[s]")
    labels = np.array(["=cracked", None], dtype=object)
    written = Observations([[1.5], [np.nan]], ("a",), labels, np.array(["007", "-x"]), times)
    write_table(written.to_frame(), tmp_path / f"o{suffix}")
    found = read_observations(tmp_path / f"o{suffix}")
    for field in ("features", "labels", "groups", "times"):
        np.testing.assert_array_equal(getattr(found, field), getattr(written, field))


@pytest.mark.parametrize("lines_hz", [[1.0, 2.0, 3.0], [1.0, 2.0, 8.0]])
def test_pyuff_reads_our_predictions(tmp_path, lines_hz):
    psd = np.random.default_rng(0).random((2, 3, 3))
    names = ["a [g^2/Hz]", "a_low [g^2/Hz]", "a_high [g^2/Hz]"]
    write_spectra(Spectra(psd, lines_hz, names), tmp_path / "p.uff")
    sets = pyuff.UFF(str(tmp_path / "p.uff")).read_sets()
    assert [(s["id1"], s["func_type"], s["binary"]) for s in sets[:2]] == [
        ("a", 9, 0),
        ("a_low", 9, 0),
    ]
    np.testing.assert_allclose([s["data"] for s in sets], np.hstack(psd).T, rtol=1e-11)
    assert sets[0]["x"].tolist() == lines_hz


def test_formulas_stay_text(tmp_path):
    frame = pd.DataFrame({"=A1": ["=1+1", "-1", " @x"], "n": [-1.5, 2, 3]})
    write_table(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'=A1,n\n'=1+1,-1.5\n-1,2.0\n' @x,3.0\n"
    write_table(frame, tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells[:2]] == [("=A1", "s"), ("=1+1", "s")]


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".tsv", "\t")])
@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    numbers=arrays(np.float64, 6),
    words=st.lists(st.text('ab ,"\né', min_size=1).map("x{}".format), min_size=6, max_size=6),
)
def test_text_tables_hold_what_pandas_writes(tmp_path_factory, suffix, separator, numbers, words):
    times = pd.to_datetime([0, 1.5, None, 3, 4, 86400], unit="s")
    frame = pd.DataFrame({"a,b": numbers, "text": words, "n": range(6), "time": times}).assign(
        flag=numbers > 0,
        single=np.float32(0.1),
        zoned=times.floor("s").tz_localize("UTC"),
        mixed=[None, 7, 2.5, "x", True, np.nan],
    )
    path = tmp_path_factory.mktemp("text") / f"table{suffix}"
    for columns in (frame.columns, ["a,b"]):
        write_table(frame[columns], path)
        found, expected = (
            pd.read_csv(own, sep=separator, float_precision="round_trip", dtype={"mixed": str})
            for own in (path, io.StringIO(frame[columns].to_csv(sep=separator, index=False)))
        )
        pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_an_array_may_be_named_as_its_unit(tmp_path):
    samples = np.random.default_rng(0).normal(size=(99, 2))
    np.savez(tmp_path / "r.npz", data=samples, names=["ksi", "b"], units=["ksi", "g"], fs=100.0)
    assert [own.unit for own in read_recordings(tmp_path / "r.npz")[0].channels] == ["ksi", "g"]


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(SettingsError, match=r"End its name in \.csv"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.uff")


def test_json_is_strict(tmp_path):
    write_json(
        {np.int64(1): np.array([np.nan, 2]), "b": (np.float32(0.5), np.True_)}, tmp_path / "j"
    )
    assert json.loads((tmp_path / "j").read_text()) == {"1": [None, 2], "b": [0.5, True]}


@settings(max_examples=25)
@given(
    st.lists(st.text() | st.sampled_from(["..", "../x", "/x", "a/b", "a_b", "CON"]), unique=True)
)
def test_record_paths_stay_in_the_folder_and_apart(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("records")
    for name in names:
        record_path(folder, name, ".csv").touch(exist_ok=False)
    assert len([path for path in folder.iterdir() if not path.name.startswith(".")]) == len(names)
    assert record_path(folder, "run 1.5", ".csv") == folder / "run 1.5.csv"


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_a_failed_write_leaves_the_old_file_alone(tmp_path, failure):
    def write():
        with atomic_output(tmp_path / "t.csv") as partial:
            partial.write_text("half")
            raise failure

    (tmp_path / "t.csv").write_text("old")
    with pytest.raises(type(failure)):
        write()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("t.csv", "old")]


def test_a_replaced_file_keeps_its_rights_and_links(tmp_path):
    (tmp_path / "t.csv").touch(0o600)
    (tmp_path / "latest.csv").symlink_to("t.csv")
    write_table(pd.DataFrame({"a": [1]}), tmp_path / "latest.csv")
    assert (tmp_path / "t.csv").read_text() == "a\n1\n"
    assert (tmp_path / "t.csv").stat().st_mode & 0o777 == 0o600


def test_no_name_of_an_input_can_be_an_output(tmp_path):
    source = tmp_path / "records" / "run.csv"
    source.parent.mkdir()
    source.touch()
    (tmp_path / "hard.csv").hardlink_to(source)
    (tmp_path / "soft.csv").symlink_to(source)
    for output in (source, tmp_path / "hard.csv", tmp_path / "soft.csv"):
        for given_input in (source, source.parent):
            with pytest.raises(SettingsError, match="already an input"):
                check_outputs([output], [given_input])
    check_outputs([source.parent / "model.tiebeam"], [source.parent])


def test_outputs_that_cannot_be_written_are_refused_early(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "raw.csv").touch(0o444)
    for outputs, message in [
        ([tmp_path], "is a folder"),
        ([tmp_path / "pipe"], "a device or a pipe"),
        ([tmp_path / "pipe" / "t.csv"], "can't be written"),
        ([tmp_path / "raw.csv"], "write-protected"),
        ([tmp_path / "t.csv"] * 2, "already"),
    ]:
        with pytest.raises(SettingsError, match=message):
            check_outputs(outputs, [])
