"""Slips on the command line that must not cost a file."""

from dataclasses import replace
from pathlib import Path

import pytest
from structures import OUTPUTS, campaign, recordings

import tiebeam


@pytest.fixture(autouse=True)
def records(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for record in recordings(4, seconds=4):
        tiebeam.write_recording(record, f"g/{record.name}.csv")
    tiebeam.VirtualSensor(OUTPUTS, method="linear").fit(campaign()).save("m.tiebeam")
    return sorted(map(str, Path("g").iterdir()))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("detour", ["out/../g", "g/a/b/../..", "link", "out/../link"])
@pytest.mark.parametrize("command", ["spectra", "features", "convert"])
def test_no_spelling_of_a_path_replaces_an_input(cli, records, command, detour):
    Path("link").symlink_to("g")
    before = contents()
    for data in (records[0], "g"):
        assert cli(command, data, "-o", f"{detour}/{Path(records[0]).name}").code == 2
    assert contents() == before


def test_a_write_protected_file_is_safe_by_any_path(cli, records):
    Path("kept.csv").write_text("mine")
    Path("kept.csv").chmod(0o444)
    assert cli("spectra", records[0], "-o", "out/../kept.csv").code == 2
    assert Path("kept.csv").read_text() == "mine"


@pytest.mark.parametrize(
    "command",
    [
        "sense fit --outputs y -o",
        "sense predict m.tiebeam -o",
        "sense predict m.tiebeam -o p.csv --levels",
        "sense compare --outputs y --json",
        "spectra -o",
        "features --output",
        "convert -o",
    ],
)
def test_a_name_forgotten_before_a_wildcard_costs_no_record(cli, records, command):
    before, outcome = contents(), cli(*command.split(), *records)
    assert (outcome.code, "wildcard" in outcome.err) == (2, True)
    assert contents() == before


def test_the_remedy_for_a_wildcard_works(cli, records):
    for _ in range(2):
        assert cli("spectra", *records, "-o", "all.csv").code == 0


@pytest.mark.parametrize("name", ["notes.csv", "photos.zip", "README"])
def test_a_model_replaces_only_a_model(cli, name):
    Path(name).write_text("PK\x03\x04 mine")
    before = contents()
    for command in ("sense fit g --outputs y", "diagnose fit --source g --target g"):
        outcome = cli(*command.split(), "-o", name)
        assert (outcome.code, "is not a model" in outcome.err) == (2, True)
    with pytest.raises(tiebeam.SettingsError, match="is not a model"):
        tiebeam.load("m.tiebeam").save(name)
    assert contents() == before


def test_a_model_under_any_name_a_damaged_one_and_an_empty_file_are_replaced():
    sensor = tiebeam.load("m.tiebeam")
    Path("cut.tiebeam").write_bytes(b"PK")
    Path("empty").touch()
    for name in ("cut.tiebeam", "empty", "empty"):
        sensor.save(name)
        assert tiebeam.load(name).outputs == list(OUTPUTS)


def test_only_a_model_replaces_a_model(cli):
    before = contents()
    assert cli("sense", "compare", "g", "--outputs", "y", "--json", "m.tiebeam").code == 2
    assert contents() == before


def test_outputs_differ_in_more_than_letter_case(cli):
    outcome = cli("sense", "predict", "m.tiebeam", "g", "-o", "out.csv", "--levels", "OUT.csv")
    assert (outcome.code, "letter case" in outcome.err) == (2, True)


def test_records_whose_names_differ_in_case_get_a_file_each(cli):
    sensor = tiebeam.VirtualSensor(OUTPUTS, method="transmissibility").fit(recordings(4))
    sensor.save("timed.tiebeam")
    for folder, name, record in zip("ab", ("Run1", "run1"), recordings(2, seed=1), strict=True):
        tiebeam.write_recording(replace(record, name=name), f"{folder}/{name}.csv")
    command = "sense predict timed.tiebeam a b -o p.csv --time-history out"
    assert cli(*command.split()).code == 0
    assert len({path.name.lower() for path in Path("out").iterdir()}) == 2
