"""Files as instruments, loggers and other programs write them."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io

from tiebeam import (
    Channel,
    DataError,
    ReadOptions,
    TiebeamWarning,
    read_observations,
    read_recordings,
    read_spectra,
)
from tiebeam.data.join import join_observations
from tiebeam.io.contents import DataFile

pytestmark = pytest.mark.filterwarnings("error")
SIGNAL = np.random.default_rng(0).normal(size=40).round(4)
TIME_S = np.arange(len(SIGNAL)) / 100


def rows(form):
    pairs = enumerate(zip(TIME_S, SIGNAL, strict=True))
    return "".join(form.format(n=n, t=t, x=x, ms=10 * n) + "\n" for n, (t, x) in pairs)


def labview(x_columns, headings, row):
    return (
        f"LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nX_Columns\t{x_columns}\n"
        "Date\t2024/03/01\nTime\t10:15:02.1234\n***End_of_Header***\t\n\t\nChannels\t1\t\n"
        "Samples\t40\t\nY_Unit_Label\tg\t\nX_Dimension\tTime\t\nDelta_X\t0.010000\t\n"
        f"***End_of_Header***\t\t\n{headings}\tComment\n{rows(row)}"
    )


LABVIEW = labview("One", "X_Value\tdeck", "{t:.6f}\t{x:.6f}")
RECORDS = {
    "LabVIEW": LABVIEW,
    "LabVIEW in German": LABVIEW.replace(".", ","),
    "French": "Temps (s);deck (g)\n" + rows("{t};{x}").replace(".", ","),
    "Chinese": "时间(秒),deck(g)\n" + rows("{t},{x}"),
    "MATLAB timetable": "Time,deck [g]\n" + rows("{t} sec,{x}"),
    "pandas Timedelta": "time,deck [g]\n" + rows("0 days 00:00:0{t:.6f},{x}"),
    "comma in seconds": "time;deck [g]\n" + rows("2024-03-01 10:15:0{t:.3f};{x}").replace(".", ","),
    "units above names": "s,g\ntime,deck\n" + rows("{t},{x}"),
    "units among details": "Y unit,g\nAverages,1\ntime_s,deck\n" + rows("{t},{x}"),
    "section title": "[Data],\ntime_s,deck [g]\n" + rows("{t},{x}"),
}


@pytest.mark.parametrize("form", RECORDS)
def test_each_export_gives_the_same_record(text_file, form):
    [record] = read_recordings(text_file(RECORDS[form], "a.lvm" if "Lab" in form else "a.csv"))
    assert (record.sample_rate_hz, record.channels) == (100, (Channel("deck", "g"),))
    assert record.samples[:, 0].tolist() == SIGNAL.tolist()


def test_labview_with_a_comment_or_without_an_axis(text_file):
    commented = LABVIEW.replace(f"{SIGNAL[0]:.6f}\n", f"{SIGNAL[0]:.6f}\tfirst try\n")
    with pytest.warns(TiebeamWarning, match="left out 'Comment'"):
        assert read_recordings(text_file(commented))[0].samples[:, 0].tolist() == SIGNAL.tolist()
    path = text_file(labview("No", "X_Value\tdeck", "\t{x}"))
    [record] = read_recordings(path, ReadOptions(sample_rate=100))
    assert record.samples.T.tolist() == [SIGNAL.tolist()]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("timestamp", "17000000{n:02}"), ("Sample No", "{n}"), ("Time - Plot 1", "{t}")],
)
def test_a_clock_or_a_counter_is_no_channel(text_file, heading, cell):
    path = text_file(f"{heading},time_s,deck\n" + rows(cell + ",{t},{x}"))
    with pytest.warns(TiebeamWarning, match="left out"):
        assert read_recordings(path)[0].channels == (Channel("deck"),)


@pytest.mark.parametrize("heading", ["id", "Elapsed Time (s)", "序号"])
def test_a_clock_or_a_counter_is_no_feature(text_file, heading):
    path = text_file(f"{heading},timestamp,deck\n" + rows("{n},2024-03-01 10:{n:02},{x}"))
    with pytest.warns(TiebeamWarning, match="left out"):
        assert read_observations(path).channels == (Channel("deck"),)


def test_an_axis_before_each_channel(text_file):
    text = "X [Hz],a,X [Hz],b\n0.5,1,0.5,2\n1,3,1,4\n"
    assert read_spectra(text_file(text)).psd.tolist() == [[[1, 2], [3, 4]]]
    with pytest.raises(DataError, match=r"row 3.* differs between columns 1 and 3"):
        read_spectra(text_file(text.replace("1,4", "2,4")))


def test_times_without_a_unit_that_are_not_seconds(text_file):
    with pytest.raises(DataError, match="1700000000000, which is no time in seconds"):
        read_recordings(text_file("time,a\n" + rows("1700000000{ms:03},{x}")))
    with pytest.raises(DataError, match=r"as seconds it gives 0\.1 Hz"):
        read_recordings(text_file("time,a\n" + rows("{ms},{x}")))


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("deck (g),Strain(1),top (left)", ["deck [g]", "Strain(1)", "top (left)"]),
        ("acc (N),acc (E),deck (g)", ["acc (N)", "acc (E)", "deck [g]"]),
        ("acc (x) (m/s2),a (V),a (deg)", ["acc (x) [m/s2]", "a (V) [V]", "a (deg) [deg]"]),
        ("Deck,,Pier\nA1,A2,A3", ["A1", "A2", "A3"]),
        ("s1,s2,s3\ndigits,digits,digits", ["s1 [digits]", "s2 [digits]", "s3 [digits]"]),
    ],
)
def test_names_and_units_are_told_apart(text_file, header, expected):
    table = read_observations(text_file(f"{header}\n1.5,2,3\n"))
    assert [channel.heading for channel in table.channels] == expected


@pytest.mark.parametrize(
    "header",
    [
        "f,a (V),a (deg)",
        "f,Level dBA,b",
        "f,a,b_db",
        "Y unit,dB,dB\nf,a,b",
        "Hz,g,g\nFrequency,a,b",
    ],
)
def test_levels_and_amplitudes_are_never_taken_for_psds(text_file, header):
    with pytest.raises(DataError, match="not the unit of a PSD"):
        read_spectra(text_file(f"{header}\n1,60,61\n2,62,63\n"))


@pytest.mark.parametrize("mark", ["-9999", "-6999", "9.9e37"])
def test_a_loggers_mark_is_not_a_reading(text_file, mark):
    with pytest.warns(TiebeamWarning, match="row 3, column 'a' is out of range"):
        found = read_observations(text_file(f"a\n-105.5\n{mark}\n-98\n"))
    assert np.array_equal(found.features[:, 0], [-105.5, np.nan, -98], equal_nan=True)
    with pytest.raises(DataError, match="row 3, column 'a' is out of range"):
        read_recordings(text_file(f"time_s,a\n0,-105.5\n1,{mark}\n2,-98\n"))


def test_a_reading_may_equal_a_mark(text_file):
    assert read_observations(text_file("a\n-200\n-999\n-870\n")).features[1, 0] == -999


def test_a_point_that_may_mark_thousands(text_file):
    path = text_file("a;b\n950;1\n1.250;2\n")
    with pytest.raises(DataError, match=r"'1\.250', where the point may mark"):
        read_observations(path)
    assert read_observations(path, ReadOptions(decimal="point")).features[1, 0] == 1.25


def test_the_first_decimal_comma_may_come_late(text_file):
    table = read_observations(text_file("a;b\n" + "0;0\n" * 300 + "0,5;1\n"))
    assert table.features[-1].tolist() == [0.5, 1]


@pytest.mark.parametrize(
    "text",
    [
        "Datum;Uhrzeit;a\n31.05.2024;09:05:00;1\n01.06.2024;09:05:00;2",
        "Date;Heure;a\n31/05/2024;09:05;1\n01/06/2024;09:05;2",
        "Time,a\n31-May-2024 09:05:00,1\n01-Jun-2024 09:05:00,2",
        "时间,a\n2024年5月31日 9:05,1\n2024年6月1日 9:05,2",
    ],
)
def test_dates_in_other_locales(text_file, text):
    times = read_observations(text_file(text)).times
    assert list(times) == list(pd.to_datetime(["2024-05-31 09:05", "2024-06-01 09:05"]))


@pytest.mark.parametrize(
    "header",
    [
        [["group", "label", "s1 [mm]", "s2 [mm]"], []],
        [["group", "label", "s1", "s2"], [None, None, "mm", "mm"]],
        [["group", "label", "Crack width"], [None, None, "s1 [mm]", "s2 [mm]"]],
    ],
)
def test_cells_merged_down_hold_for_each_row(tmp_path, header):
    workbook = openpyxl.Workbook()
    for row in [*header, ["w1", "ok", 1, 2], [], [None, None, 3, 4], ["w2", None, 5, 6]]:
        workbook.active.append(row)
    for cells in ("A1:A2", "B1:B2", "A3:A5", "B3:B5"):
        workbook.active.merge_cells(cells)
    workbook.save(tmp_path / "a.xlsx")
    table = read_observations(tmp_path / "a.xlsx")
    assert table.channels == (Channel("s1", "mm"), Channel("s2", "mm"))
    assert table.features.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert (list(table.groups), list(table.labels)) == (["w1", "w1", "w2"], ["ok", "ok", None])


def read_matlab(tmp_path, **variables):
    scipy.io.savemat(tmp_path / "a.mat", variables)
    return read_recordings(tmp_path / "a.mat")[0]


def test_matlab_times_are_no_channel_and_agree_with_the_rate(tmp_path):
    with pytest.warns(TiebeamWarning, match="left out 'data_1'"):
        record = read_matlab(tmp_path, data=np.c_[TIME_S, SIGNAL], Fs=100)
    assert record.samples.T.tolist() == [SIGNAL.tolist()]
    assert read_matlab(tmp_path, x=SIGNAL, Ts=0.01).sample_rate_hz == 100
    with pytest.raises(DataError, match=r"rate of 100 Hz, but 'time' gives 0\.1 Hz"):
        read_matlab(tmp_path, x=SIGNAL, t=1000 * TIME_S, fs=100)
    with pytest.raises(DataError, match=r"50 Hz in 'dt', but one of 100 Hz in 'fs'"):
        read_matlab(tmp_path, x=SIGNAL, dt=0.02, fs=100)


def test_matlab_units_follow_the_names_and_not_the_order_in_the_file(tmp_path):
    vectors = {"a": SIGNAL, "b": -SIGNAL, "fs": 100, "units": np.array(["g", "N"], dtype=object)}
    record = read_matlab(tmp_path, **vectors, channels=np.array(["b", "a"], dtype=object))
    assert record.channels == (Channel("b", "g"), Channel("a", "N"))
    assert record.samples[:, 1].tolist() == SIGNAL.tolist()
    with pytest.raises(DataError, match="not which vector has which"):
        read_matlab(tmp_path, **vectors)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("01-Dec-24", "02-Dec-24", ["2024-12-01", "2024-12-02"]),
        ("Dec-24", "Jan-25", ["2024-12-01", "2025-01-01"]),
        ("2024-03", "2024-04", ["2024-03-01", "2024-04-01"]),
        ("Fri Mar  1 10:00:00 2024", "1st March 2024", None),
        ("March 1st 2024", "March 2nd 2024", ["2024-03-01", "2024-03-02"]),
        ("1/30/2024 23:00", "1/31/2024", ["2024-01-30 23:00", "2024-01-31"]),
        ("31.01.2024 24:00", "01.02.2024 1:00", ["2024-02-01", "2024-02-01 01:00"]),
        ("20240301T100000", "20240301T110000", ["2024-03-01 10:00", "2024-03-01 11:00"]),
        (
            "2024-10-27 02:30 UTC",
            "2024-10-27 03:00 GMT-0:30",
            ["2024-10-27T02:30Z", "2024-10-27T03:30Z"],
        ),
        ("2024-10-27 02:30 CEST", "2024-10-27 02:30 CET", None),
        ("2024/3/1 下午 2:30", "2024/3/1 下午 3:30", None),
        ("2024-03-01 2:30 p.m.", "2024-03-01 3:30 p.m.", None),
        ("01DEC2024", "02DEC2024", ["2024-12-01", "2024-12-02"]),
        ("24-Dec-01", "24-Dec-02", None),
        ("01-Dez-24", "02-Dez-24", None),
    ],
)
def test_a_date_is_read_or_refused_and_never_left_as_text(text_file, first, second, expected):
    path = text_file(f"time,a\n{first},1\n{second},2\n")
    if expected is None:
        with pytest.raises(DataError, match="date_format"):
            read_observations(path)
    else:
        assert list(read_observations(path).times) == list(map(pd.Timestamp, expected))


def test_durations_have_their_own_unit(text_file):
    path = text_file("time [ms],a\n" + rows("0 days 00:00:0{t:.6f},{x}"))
    assert read_recordings(path)[0].sample_rate_hz == 100
    assert read_observations(path).time_unit == "s"


def test_an_oscilloscope_numbers_its_channels(text_file):
    [record] = read_recordings(text_file("x-axis,1,2\nsecond,Volt,Volt\n" + rows("{t},{x},{n}")))
    assert record.channels == (Channel("1", "Volt"), Channel("2", "Volt"))


def test_a_row_of_readings_is_never_the_header(text_file):
    text = "run,year,1,2,3\n100,2024,4-0,,\n101,2024,4-1,,\n105,2024,5-1,5-2,5-3\n106,2024,,,\n"
    with pytest.warns(TiebeamWarning, match="left out '1', '2', '3'"):
        assert read_observations(text_file(text)).features[:, 0].tolist() == [100, 101, 105, 106]


def test_headings_of_unused_inputs_but_not_a_name_split_in_two(text_file):
    with pytest.warns(TiebeamWarning, match="left out 'WL 2', 'WL 3'"):
        [record] = read_recordings(text_file("t,WL 1[nm],WL 2[nm],WL 3[nm],\n" + rows("{t},{x}")))
    assert record.channels == (Channel("WL 1", "nm"),)
    with pytest.raises(DataError, match="has 3 cells, but the header has 4"):
        read_recordings(text_file("t,deck, left,pier\n" + rows("{t},{x},{x}")))


@pytest.mark.parametrize("remark", ["# end of export", "End of data", "# one, two, three"])
def test_a_remark_below_the_table(text_file, remark):
    with pytest.warns(TiebeamWarning, match="left out the remark"):
        [record] = read_recordings(text_file("time_s,a\n" + rows("{t},{x}") + remark))
    assert record.samples[:, 0].tolist() == SIGNAL.tolist()


def test_thousands_of_columns_in_full_precision(text_file):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 7000))).add_prefix("s")
    found = read_observations(text_file(frame.to_csv(index=False)))
    np.testing.assert_array_equal(found.features, frame)


def test_tiny_numbers_in_fixed_notation(text_file):
    spectra = read_spectra(text_file("f,a\n1,0.0000000000000000987654\n2,0.00000000000000000033\n"))
    assert spectra.psd.ravel().tolist() == [9.87654e-17, 3.3e-19]


def toa5(names, units, *readings):
    head = f'"TOA5","P"\nTIMESTAMP,RECORD,{names}\nTS,RN,{units}\n,,Smp,Smp\n'
    return head + "".join(f'"2024-03-01 1{n}:00:00",{n},{r}\n' for n, r in enumerate(readings))


def test_a_loggers_frequency_infinity_and_bridge_output(text_file):
    wire = text_file(toa5("Freq,S", "Hz,microstrain", "2301,-100", '2302,"INF"'), "wire.dat")
    assert DataFile.open(wire, ReadOptions()).kind == "observations"
    with pytest.warns(TiebeamWarning, match="out of range|RECORD"):
        np.testing.assert_array_equal(read_observations(wire).features[1], [2302, np.nan])
    bridge = text_file(toa5("Freq,S", "Hz,mV/V", "2301,0.05", "2302,0.06"), "bridge.dat")
    wire = text_file("Freq,S [microstrain]\n2301,-100\n")
    with pytest.raises(DataError, match="mV/V, which can't be converted to the microstrain"):
        join_observations(
            [read_observations(wire), DataFile.open(bridge, ReadOptions()).observations()]
        )


def test_a_unit_does_not_depend_on_other_channels(text_file):
    table = read_observations(text_file("load (N),acc (E),gauge (um\\m),air (C)\n1,2,3,4\n"))
    assert [channel.name for channel in table.channels] == ["load", "acc (E)", "gauge", "air"]
    with pytest.raises(DataError, match="in V AC, which is not the unit of a PSD"):
        read_spectra(text_file("Freq (Hz),pickup (V AC)\n10,0.5\n20,0.1\n"))


def test_three_digits_after_every_comma_between_semicolons(text_file):
    path = text_file("f1;f2\n2,301;17,100\n2,310;17,095\n")
    with pytest.raises(DataError, match="decimals or thousands"):
        read_observations(path)
    for decimal, first in (("comma", 2.301), ("point", 2301)):
        assert read_observations(path, ReadOptions(decimal=decimal)).features[0, 0] == first


@pytest.mark.filterwarnings("ignore:.*left out the empty row")
def test_the_row_of_names_may_come_again(text_file):
    found = read_observations(text_file("Rig\na,b\n1,2\na,b\n3,4\n"))
    assert found.features.tolist() == [[1, 2], [3, 4]]


def test_files_joined_with_their_headers(text_file):
    head = '"TOA5","a"\n"TIMESTAMP","S"\n"TS","mm"\n"","Avg"\n'
    found = read_observations(text_file(f"{head}2024-03-01,1\n\ufeff{head}2024-03-02,2\n"))
    assert (found.channels[0].heading, found.features.tolist()) == ("S [mm]", [[1], [2]])
    with pytest.raises(DataError, match="holds 'b', not a number"):
        read_observations(text_file("a,b\n1,2\nb,a\n3,4\n"))


def test_groups_that_take_turns_are_no_summaries(text_file):
    assert len(read_observations(text_file("group,a\nMax,1\nEva,2\nMax,3\nEva,4\n"))) == 4


@pytest.mark.parametrize(
    ("text", "rate_hz"),
    [
        ("Time unit: ms\ntime,a\n0,1\n0.5,2\n1,1\n", 2000),
        ("X unit,ms\n\nTime,a\n0,1\n0.5,2\n1,1\n", 2000),
        ("time [h],a\n0,1\n1,2\n2,1\n", 1 / 3600),
        ("time,a\n2024-03-01,1\n2024-03-02,2\n2024-03-03,1\n", 1 / 86_400),
    ],
)
def test_a_rate_that_the_file_leaves_in_no_doubt(text_file, text, rate_hz):
    assert read_recordings(text_file(text))[0].sample_rate_hz == pytest.approx(rate_hz)


@pytest.mark.parametrize("rate", [{"dt": 15.625, "dt_unit": "ms"}, {"fs": 0.064, "fsUnits": "kHz"}])
def test_variables_that_state_the_units_of_others(tmp_path, rate):
    np.savez(tmp_path / "a.npz", x=[1.0, 2, 1], x_unit="g", y=[2.0, 1, 2], **rate)
    [record] = read_recordings(tmp_path / "a.npz")
    assert record.sample_rate_hz == pytest.approx(64)
    assert [channel.heading for channel in record.channels] == ["x [g]", "y"]
