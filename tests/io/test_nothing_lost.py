"""Rows, columns, units and groups that a reader could lose or mistake without a word."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tiebeam import (
    Channel,
    DataError,
    ReadOptions,
    Recording,
    Spectra,
    TiebeamWarning,
    read_observations,
    read_recordings,
    read_spectra,
    write_recording,
    write_spectra,
)
from tiebeam.io.contents import DataFile
from tiebeam.io.write import write_recordings

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("top", "cell"),
    [
        ("a,b,label\n-,-,ok", "-"),
        ("a,b,time\nNone,None,2024-03-01", "None"),
        ("a,b\n(1.5),(3.5)", r"\(1\.5\)"),
        ("a,b\nERR,OVF", "ERR"),
        ("a,b\n1.2 mm,3 mm", r"1\.2 mm"),
    ],
)
def test_a_faulty_first_reading_is_neither_units_nor_names(text_file, top, cell):
    rest = {"label": ",ok", "time": ",2024-03-02", "b": ""}[top.split("\n")[0].split(",")[-1]]
    with pytest.raises(DataError, match=f"row 2(, column 'a')? holds '{cell}"):
        read_observations(text_file(f"{top}\n1,2{rest}\n3,4{rest}\n"))


def test_a_row_of_units_with_dashes(text_file):
    spectra = read_spectra(text_file("Frequency,a [g^2/Hz],b\nkHz,-,-\n1,2,3\n2,4,5\n"))
    assert spectra.channels == (Channel("a", "g^2/Hz"), Channel("b"))
    assert spectra.frequency_hz.tolist() == [1000, 2000]
    assert len(read_observations(text_file("a,b,label\n-,-,-\n1,2,ok\n"))) == 1


@pytest.mark.parametrize(("units", "clash"), [("s,m/s2", "m/s2.*says g"), ("ms,g", "ms.*says s")])
def test_a_heading_and_the_row_of_units_must_agree(text_file, units, clash):
    with pytest.raises(DataError, match=f"row 2 gives .* in {clash}"):
        read_recordings(text_file(f"time_s,a [g]\n{units}\n0,1\n0.1,2\n"))
    assert read_recordings(text_file("time_s,a [g]\nsec,G\n0,1\n0.1,2\n"))[0].sample_rate_hz == 10


def test_an_index_in_brackets_is_no_unit(text_file):
    table = read_observations(text_file("acc[0],acc[1] [g],ratio [1]\n1,2,3\n"))
    assert table.channels == (Channel("acc[0]"), Channel("acc[1]", "g"), Channel("ratio", "1"))


@pytest.mark.parametrize(
    "header",
    [
        "f,Amplitude",
        "f,FFT_deck",
        "f,deck phase",
        "f,deck (g pk-pk)",
        "f,deck / g",
        "f,deck in m/s2",
        "f,deck dB re 1e-6",
        "Y unit: g rms\nFrequency,deck",
        "Frequency,deck\nHz,Mag",
    ],
)
def test_an_analysers_other_functions_are_no_psds(text_file, header):
    with pytest.raises(DataError, match=r"not the (name|unit) of a PSD"):
        read_spectra(text_file(f"{header}\n1,60\n2,62\n"))


@pytest.mark.parametrize(
    ("header", "heading"),
    [
        ("f,PSD amplitude", "PSD amplitude"),
        ("f,Amplitude [g^2/Hz]", "Amplitude [g^2/Hz]"),
        ("f,magnet_g", "magnet_g"),
        ("Y unit: g²/Hz\nFrequency,deck", "deck [g²/Hz]"),
        ("Unit: Hz\nFrequency,deck", "deck"),
    ],
)
def test_psds_under_similar_names_are_read(text_file, header, heading):
    assert read_spectra(text_file(f"{header}\n1,60\n2,62\n")).channels[0].heading == heading


def test_the_psd_of_a_signal_named_amplitude_comes_back(tmp_path):
    write_spectra(Spectra([[[1.0], [2.0]]], [1, 2], ["Amplitude"]), tmp_path / "s.csv")
    assert read_spectra(tmp_path / "s.csv").psd.ravel().tolist() == [1, 2]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("3/13/2024,2:30:00 PM,1\n3/14/2024,9:30:00 AM,2", ["03-13 14:30", "03-14 09:30"]),
        ("2024-03-13,2:30 pm,1\n2024-03-14,9:30 am,2", ["03-13 14:30", "03-14 09:30"]),
        ("2024-03-13,,1\n2024-03-14,,2", ["03-13", "03-14"]),
    ],
)
def test_the_date_beside_a_time_is_kept(text_file, rows, expected):
    times = read_observations(text_file(f"Date,Time,a\n{rows}\n")).times
    assert list(times) == [pd.Timestamp(f"2024-{text}") for text in expected]


def test_numbers_beside_a_date_must_run_on(text_file):
    with pytest.raises(DataError, match="times that begin again with each date"):
        read_observations(text_file("date,time,a\n2024-03-01,10,1\n2024-03-02,9,2\n"))
    with pytest.warns(TiebeamWarning, match="left out 'date'"):
        table = read_observations(text_file("date,time,a\n2024-03-02,33,1\n2024-03-01,10,2\n"))
    assert table.times.tolist() == [33, 10]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [("2024-03-01T10:00+01:00", "2024-03-01T11:00", "zone"), ("1 sec", "soon", "duration")],
)
def test_a_time_unlike_the_others_is_refused(text_file, first, second, message):
    with pytest.raises(DataError, match=f"row 3, column 'time' holds '{second}'.*{message}"):
        read_observations(text_file(f"time,a\n{first},1\n{second},2\n"))


def test_joined_files_share_one_unit_of_time_and_one_spelling_of_a_group(text_file):
    hours = text_file("group,time [h],a\nWall1,1,5\n", "hours.csv")
    seconds = text_file("group,time_s,a\nwall1,1800,6\n", "seconds.csv")
    frame = read_observations([hours, seconds]).to_frame()
    assert frame["time [h]"].tolist() == pytest.approx([1, 0.5])
    assert frame["group"].tolist() == ["Wall1", "Wall1"]


def test_no_unit_is_guessed_among_files_that_differ(text_file):
    headings = {"mm.csv": "a [mm]", "m.csv": "a [m]", "bare.csv": "a"}
    paths = [text_file(f"{heading}\n1\n", name) for name, heading in headings.items()]
    with pytest.raises(DataError, match=r"bare\.csv gives no unit for 'a'.* in mm and in m\."):
        read_observations(paths)
    assert read_observations(paths[1:]).features.tolist() == [[1], [1]]


def test_an_empty_row_in_a_record_without_times_is_named(text_file):
    options = ReadOptions(sample_rate=10)
    with pytest.warns(TiebeamWarning, match="left out the empty row 4"):
        read_recordings(text_file("a\n1\n2\n\n3\n"), options)
    assert len(read_recordings(text_file("a\n1\n\n2\n\n3\n"), options)[0].samples) == 3


@pytest.mark.parametrize("suffix", [".csv", ".uff"])
@pytest.mark.parametrize("count", [1, 2])
def test_time_records_keep_their_group(text_file, tmp_path, suffix, count):
    rows = [f"r{n},storm,{step / 10},{step % 3}\n" for n in range(count) for step in range(4)]
    records = read_recordings(text_file("record,group,time_s,a\n" + "".join(rows)))
    write_recordings(records, tmp_path / f"out{suffix}")
    found = read_recordings(tmp_path / f"out{suffix}")
    assert [(r.name, r.group) for r in found] == [("r0", "storm"), ("r1", "storm")][:count]


def test_a_channel_never_takes_the_place_of_a_key_column(tmp_path):
    with pytest.raises(DataError, match="channel named 'group'"):
        write_spectra(Spectra(np.ones((1, 2, 1)), [1, 2], ["group"]), tmp_path / "s.csv")
    with pytest.raises(DataError, match="channel named 'time_s'"):
        write_recording(Recording(np.ones((2, 1)), 10, ["time_s"]), tmp_path / "r.csv")


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(0, 30, 10, name="time_ms"), pd.to_timedelta([0, 10, 20], "ms")]
)
def test_a_parquet_index_of_times_is_read(tmp_path, index):
    pd.DataFrame({"a": [1.0, 2.0, 5.0]}, index=index).to_parquet(tmp_path / "r.parquet")
    assert read_recordings(tmp_path / "r.parquet")[0].sample_rate_hz == 100


def test_formulas_without_a_saved_value_are_named(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["a", "b"], [1, 2], [3, "=A3*2"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    with pytest.warns(TiebeamWarning, match="formulas without a saved value, such as in B3"):
        read_observations(tmp_path / "a.xlsx")


def test_a_named_row_without_readings_is_no_remark(text_file):
    with pytest.warns(TiebeamWarning, match="left out 'name'"):
        assert len(read_observations(text_file("name,a\nNorth wall,1\nSouth wall,\n"))) == 2


@pytest.mark.parametrize(("unit", "kind"), [("sec", "records"), ("min", "observations")])
def test_the_unit_of_time_tells_a_record_from_observations(text_file, unit, kind):
    path = text_file(f"Time ({unit}),a\n0,1\n0.5,2\n")
    assert DataFile.open(path, ReadOptions()).kind == kind
