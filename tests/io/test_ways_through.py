"""Each refusal's remedy, taken from its message and run as it is printed."""

import re
import shlex
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
from instrument_files import SINE, lvm, lvm_segment, save_tdms, waveform

import tiebeam
from tiebeam import ReadOptions
from tiebeam.diagnosis.inputs.log import Log

OPTION = re.compile(r"--[a-z-]+ (?:'[^']*'|[^\s']+)")


def rows(header, times, values=None):
    values = np.resize(SINE, len(times)) if values is None else values
    return "\n".join([header, *(f"{t},{x}" for t, x in zip(times, values, strict=True))]) + "\n"


def with_cell(cell):
    values = list(np.random.default_rng(0).normal(0, 0.01, 400).round(5))
    return rows("time_s,a [g]", np.arange(400) / 100, [*values[:300], cell, *values[301:]])


TICKS = np.arange(400)
LOST = rows("time_s,a", [f"{n / 100:.2f}" for n in TICKS if n % 10 != 9])
SUMMARY = "group,a\nw1,10\nw1,12\nw2,11\nAverage,11\nMax,12\nMin,10\n"
GAP = [{"deck": (SINE, waveform(after_s=start_s))} for start_s in (0, 60)]
# The file, the cause, which of the message's options to give, and what `inspect` then says.
CASES = {
    "thousands": ("a\tb\n1.234\t998\n987\t1.003\n", "decimals or thousands", 1, "987 1234"),
    "decimals": ("a\tb\n1,234 \t2\n12,500\t3\n", "decimals or thousands", 1, "1.234 12.5"),
    "thousands between commas": ("a,b\n1.050,1\n987,2\n", "or thousands", 1, "987 1050"),
    "thousands between semicolons": ("a;b\n1,050;1\n-87;2\n", "or thousands", 0, "-87 1050"),
    "a total without a caption": ("a,b\n1,2\n3,4\n5,7\n\n9,13\n", "summary", 0, "Rows: 3 "),
    "a total without a time": ("time,a\n1,1\n2,2\n3,6\n,9\n", "summary", 0, "Rows: 3 "),
    "a mean in Spanish": (
        "group,a\nw1,1\nw1,2\nw2,3\nw2,5\nPromedio,2.75\nMáximo,5\n",
        "summary",
        0,
        "Rows: 4 ",
    ),
    "extremes in Polish": (
        "próbka,a,b\nP1,1.5,20\nP2,2.25,31\nP3,3.5,27\nP4,1.75,24\nNajwiększa,3.5,31\nNajmniejsza,1.5,20\n",
        "summary",
        0,
        "Rows: 4 ",
    ),
    "a deviation in French": (
        "group;a\nnord;1,5\nnord;2,5\nsud;3,5\nsud;6,5\nMax;6,5\nMin;1,5\nÉcart-type;2,16\n",
        "summary",
        0,
        "Rows: 4 ",
    ),
    "all with thousands": ("a;b\n1,234;2,345\n1,250;2,100\n", "or thousands", 0, "1234 1250"),
    "a mean below each group": (
        "group,a\nA,1.1\nA,2.5\nA,4.2\nŚrednia,2.6\nB,7.1\nB,9.5\nB,13.4\nŚrednia,10\n",
        "summary",
        0,
        "Rows: 6 .*Groups: 2",
    ),
    "a caption, no header": ("Date:,2024-03-01\n5,2.5\n3,4\n", "no header", 0, "channel_1 4 "),
    "a title over whole numbers": (rows("Start", TICKS, TICKS % 7), "no header", 0, "400 at 1 Hz"),
    "parts of a day": (rows("time,a", TICKS / 864e3), "no unit", 0, "400 at 864000 Hz"),
    "thousands beside decimals": ("a;b\n0,5;1.234\n1,5;987\n", "thousands", 0, "987 1234"),
    "year first": ("time,a\n24-12-01,1\n25-01-08,2\n", "order of day", 1, "2024-12-01 .* 2025"),
    "day first": ("time,a\n01/02/2024 10:00,1\n", "order of day", 0, "2024-02-01 10:00"),
    "month first": ("time,a\n01/02/2024 2:00 PM,1\n", "order of day", 1, "2024-01-02 14:00"),
    "Excel's days": (
        rows("timestamp,a", [f"{45359.4 + n / 8.64e6:.10f}" for n in TICKS]),
        "holds 45359.4",
        0,
        "400 at 100 Hz",
    ),
    "Excel's hours": (rows("time,a", 45359 + TICKS / 24), "45359", 0, "2024-03-08 00:00:00 to"),
    "MATLAB's days": (rows("time,a", 739_000 + TICKS / 24), "739000", 0, "2023-04-24 00:00:00"),
    "seconds of the day": (rows("time,a", 45359 + TICKS / 100), "45359", 1, "at 100 Hz"),
    "rounded times": (LOST, "allow both", 0, "360 at 90 Hz"),
    "lost samples": (LOST, "allow both", 1, r"399 at 100 Hz.*filled 0.39 s \(9.8%\)"),
    "800 Hz": (rows("time_s,a", [f"{n / 800:.3f}" for n in TICKS]), "allow both", 0, "at 800 Hz"),
    "whole seconds": (rows("time_s,a", TICKS // 125), "repeats the time", 0, "400 at 125 Hz"),
    "one lost": (rows("time_s,a", np.delete(TICKS, 40) / 100), "jumps", 0, "400 at 100 Hz"),
    "one twice": (rows("time_s,a", np.sort([*TICKS, 40]) / 100), "repeats", 0, "400 at 100 Hz"),
    "overlap": (rows("time_s,a", np.r_[:200, 190:400] / 100), "same time", 0, "400 at 100 Hz"),
    "a high rate": (rows("time_s,a", TICKS / 8.64e6), "rarely", 0, "400 at 8640000 Hz"),
    "a mark": (with_cell(9999), "row 302, column 'a' is out of range", 0, r"a g \S+ 0.009\d+ "),
    "no mark": (with_cell(9999), "out of range", 1, " 9999"),
    "a hole": (with_cell(""), "no value at sample 301", 0, "400 at 100 Hz"),
    "a mark in a PSD": ("f,a\n1,0.1\n2,9999\n3,0.2\n", "out of range", 0, "─ a 1 "),
    "text": ("a,b\n1,2\n3,ERR\n5,6\n", "holds 'ERR'", 0, "b 4 2 6 1"),
    "summaries": (SUMMARY, "summary", 0, "Rows: 3 .*Groups: 2"),
    "no summaries": (SUMMARY, "summary", 1, "Rows: 6"),
    "two headers": ("deck,pier\nleft,right\n1,2\n", "which row", 0, "deck 1 .*pier 2"),
    "the later header": ("deck,pier\nleft,right\n1,2\n", "which row", 1, "left 1 .*right 2"),
    "details below": ("time_s,a\nID x,ID y\n0,1\n0.1,2\n", "holds 'ID x", 0, "2 at 10 Hz"),
    "no header": (rows("", TICKS / 64)[1:], "no header", 0, "400 at 64 Hz.*channel_1"),
    "no header or time": ("5 2\n3 4\n4 1\n", "no header", 0, "channel_1 4 .*channel_2"),
    "days among observations": ("time,a\n45359,1\n45360,2\n", "45359", 0, "2024-03-08 .*03-09"),
    "no header, in German": (
        "Rig 3, run 2\n0,0;1,5\n0,1;2,5\n0,2;2\n",
        "no header",
        0,
        "3 at 10 Hz",
    ),
    "no header, whole numbers": ("5,2\n3,4\n4,1\n", "no header", 0, "channel_1 4 .*channel_2"),
    "a total in spectra": ("record,f,a\nr,1,2\nr,2,2\nTotal,3,4\n", "summary", 0, "2 lines"),
    "no header, with dates": ("2024-03-01,1\n2024-03-02,2\n", "no header", 0, "Time: 2024-03-01"),
    "a record's mean": ("time_s,a\n0,1\n0.1,2\nMean,1.5\nStd,0.5\n", "summary", 0, "2 at 10 Hz"),
    "an amplitude?": ("f,Amplitude\n1,4\n2,4\n", "not the name of a PSD", 0, r"g\^2/Hz"),
    "rates.lvm": (
        lvm(lvm_segment({"a": SINE}), lvm_segment({"a": SINE}, X0=60)),
        "jumps in time",
        0,
        "rates-1.*128 at 64 Hz.*rates-2.*128 at 64 Hz",
    ),
    "gap.tdms": (lambda p: save_tdms(p, *GAP), "jumps", 0, "gap-1.*128 at 64.*gap-2.*128 at 64"),
    "wide.npy": (lambda p: np.save(p, np.eye(3, 20)), "rows or the columns", 0, "Rows: 3 "),
    "tall.npy": (lambda p: np.save(p, np.eye(3, 20)), "rows or the columns", 1, "Rows: 20 "),
    "axis.npy": (lambda p: np.save(p, np.c_[TICKS[:128] / 64, SINE]), "no header", 0, "at 64 Hz"),
    "clash.mat": (
        lambda p: scipy.io.savemat(p, {"x": SINE, "t": TICKS[:128], "fs": 64}),
        "states a rate of 64",
        0,
        "128 at 64 Hz",
    ),
}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name):
    content = CASES[name][0]
    path = Path(name if "." in name else "table.csv")
    content(path) if callable(content) else path.write_text(content)
    return path


def said(outcome):
    assert outcome.code == 0, outcome.err
    return " ".join(f"{outcome.out} {outcome.err}".split()) + " "


@pytest.mark.parametrize("name", CASES)
def test_the_remedy_works_as_printed(cli, name):
    _, cause, choice, expected = CASES[name]
    refusal = cli("inspect", path := save(name))
    assert (refusal.code, cause in refusal.err) == (2, True), refusal.err
    remedy = [o for o in OPTION.findall(refusal.err) if not o.startswith("--channels")]
    found = said(cli("inspect", path, *shlex.split(remedy[choice])))
    assert re.search(expected, found), found


@pytest.mark.parametrize(("start", "step"), [(0, 10), (1_700_000_000_000, 10)])
def test_times_without_a_unit(cli, start, step):
    Path("a.csv").write_text(rows("time,a", start + step * TICKS))
    [remedy] = [o for o in OPTION.findall(cli("spectra", "a.csv", "-o", "s.csv").err) if "ms" in o]
    assert "to 50 Hz" in said(cli("spectra", "a.csv", "-o", "s.csv", *shlex.split(remedy)))


@pytest.mark.parametrize("name", ["thousands", "no header", "summaries", "one lost"])
def test_the_remedy_in_python(name):
    read = tiebeam.read_recordings if name == "one lost" else tiebeam.read_observations
    with pytest.raises(tiebeam.DataError) as refusal:
        read(save(name))
    options = eval(re.findall(r"`(ReadOptions\(.*?\))`", str(refusal.value))[0])
    with pytest.warns(tiebeam.TiebeamWarning) if name == "one lost" else nullcontext():
        assert len(read(save(name), options))


@pytest.mark.parametrize("suffix", [".tdms", ".lvm", "x.lvm"])
def test_labviews_unset_rate_is_asked_for(cli, suffix):
    counted = lvm_segment({"deck": SINE}, TICKS, Delta_X="1.000000")
    Path("ax.lvm").write_text(lvm(counted, x_columns="One"))
    save_tdms("a.tdms", {"deck": (SINE, waveform(1))})
    Path("a.lvm").write_text(lvm(lvm_segment({"deck": SINE}, Delta_X="1.000000")))
    assert "--sample-rate" in cli("inspect", f"a{suffix}").err
    assert "128 at 64 Hz" in said(cli("inspect", f"a{suffix}", "--sample-rate", 64))


def test_columns_have_units_and_may_be_skipped(cli):
    Path("a.txt").write_text("Rig 3, second try\n\n0 7 1.5\n10 7 2.5\n20 7 2\n")
    found = said(cli("inspect", "a.txt", "--header-row", 0, "--columns", "time [ms],_,deck [g]"))
    assert re.search("3 at 100 Hz.*Channels: 1.*deck g 2 ", found)
    assert "has 3 columns" in cli("inspect", "a.txt", "--header-row", 0, "--columns", "a,b").err


def test_a_table_keeps_its_own_names_unless_its_header_is_named_too(cli):
    Path("a.csv").write_text("a,b\n1,2\n")
    kept = cli("inspect", "a.csv", "--columns", "x,y")
    assert " a 1 " in said(kept)
    replace = shlex.split(OPTION.findall(kept.err)[0])
    assert " x 1 " in said(cli("inspect", "a.csv", "--columns", "x,y", *replace))


def test_a_header_row_may_lie_deep_and_spares_files_of_another_layout(cli):
    Path("deep.csv").write_text("Gain,2\n" * 300 + "a,b\n1,2\n")
    Path("plain.csv").write_text("a,b\n" + "3,4\n" * 400)
    assert "401 observations of 2" in said(cli("convert", ".", "--header-row", 301, "-o", "a.tsv"))


def test_one_column_without_a_header_may_have_decimal_commas(cli):
    Path("a.txt").write_text("0,5\n1,5\n")
    assert " deck 1 0.5 1.5 " in said(cli("inspect", "a.txt", "--columns", "deck"))


@pytest.mark.parametrize("rule", ["X*_DE_time=drive [g]", "names.csv"])
def test_numbered_variables_match_once_renamed(cli, rule):
    Path("runs").mkdir()
    Path("names.csv").write_text("old;new\nX011_DE_time;drive [g]\nx012_de_time;drive [g]\n")
    for number in (11, 12):
        scipy.io.savemat(f"runs/{number}.mat", {f"X0{number}_DE_time": SINE, "RPM": 1797})
    said(
        cli("features", "runs", "--sample-rate", 64, "--rename", rule, "--peaks", 0, "-o", "f.csv")
    )
    assert pd.read_csv("f.csv")["drive_rms [g]"].tolist() == pytest.approx([0.707] * 2, rel=0.01)


def test_the_file_of_names_is_never_replaced(cli):
    Path("a.csv").write_text("a,b\n1,2\n")
    Path("names.csv").write_text("a,x\n")
    assert cli("convert", "a.csv", "--rename", "names.csv", "-o", "names.csv").code == 2
    assert Path("names.csv").read_text() == "a,x\n"
    assert "OLD=NEW" in cli("inspect", "a.csv", "--rename", "absent.csv").err


@pytest.mark.parametrize("suffix", [".csv", ".uff"])
def test_channels_are_chosen_after_renaming_in_records_and_spectra(suffix):
    record = tiebeam.Recording(np.c_[SINE, SINE, SINE], 64, ["ai0 [g]", "ai1 [g]", "spare"])
    tiebeam.write_recording(record, f"r{suffix}")
    tiebeam.write_spectra(tiebeam.estimate_spectra(record), f"s{suffix}")
    options = ReadOptions(rename={"ai*": "deck*"}, channels="deck*")
    for name in "rs":
        found = tiebeam.read_spectra(f"{name}{suffix}", options=options)
        assert [channel.heading for channel in found.channels] == [
            f"deck{n} [g^2/Hz]" for n in (0, 1)
        ]


def test_channels_that_are_not_kept_may_be_faulty(cli):
    Path("a.csv").write_text("time_s,a,b,b,\n0,1,x,2,7\n0.1,2,3,4,\n")
    assert "Channels: 1" in said(cli("inspect", "a.csv", "--channels", "a"))
    assert "none of the channels 'c'" in cli("inspect", "a.csv", "--channels", "c").err


def test_named_marks_need_not_stand_out(cli):
    Path("a.csv").write_text("a,b\n-,-1\n1,-0.5\n2,0\n")
    assert "a 1.5 1 2 1 b -0.25 -0.5 0 1" in said(cli("inspect", "a.csv", "--missing", "-1,-"))


def test_a_specification_ignores_the_options_for_the_datas_layout():
    Path("spec.csv").write_text("frequency_hz,limit\n20,0.01\n2000,0.04\n")
    options = ReadOptions(header_row=3, columns=["time_s", "a"], channels=["a"])
    assert tiebeam.Specification.read("spec.csv", options).frequency_hz.tolist() == [20, 2000]


def test_frfs_take_the_new_names_and_a_log_keeps_its_columns():
    np.savez("h.npz", frf=[[1j, 2], [3j, 4]], frequency_hz=[1, 2], channels=["ai0", "ai1"])
    options = ReadOptions(rename="ai1=deck", channels="deck")
    frfs = tiebeam.read_frfs("h.npz", options)
    assert (frfs.channels[0].name, frfs.values.ravel().tolist()) == ("deck", [2, 4])
    Path("log.csv").write_text("time,kind\n2025-03-15,earthquake\n")
    assert len(Log.read("log.csv", options).rows) == 1
