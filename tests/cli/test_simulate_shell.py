import shlex

import numpy as np
import pandas as pd
import pytest
from cluster import dask_cluster  # noqa: F401

from tiebeam.io import write
from tiebeam.io.read import read_recordings
from tiebeam.simulate.shell.campaign import simulate_shell, simulate_shell_records
from tiebeam.simulate.shell.description import ShellDescription
from tiebeam.spectral.reading import read_spectra

SMALL = "[measurement]\nmax_frequency_hz = 800\nlines = 51\naverages = 8\n"


@pytest.fixture
def shell(cli, tmp_path, monkeypatch):
    """The command on a small description, in a folder that holds nothing else."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.toml").write_text(SMALL)
    return lambda *arguments: cli("simulate", "shell", "small.toml", *arguments)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_built_in_shell_needs_no_description(cli, tmp_path):
    assert cli("simulate", "shell", "-o", tmp_path / "s.csv", "--runs", 1).code == 0
    assert pd.read_csv(tmp_path / "s.csv").shape == (1601, 15)


@pytest.mark.parametrize("name", ["s.csv", "new/s.csv.gz"])
def test_the_table_reads_back_as_the_librarys_spectra(shell, name):
    assert shell("-o", name, "--runs", 3, "--seed", 7).code == 0
    found, made = (
        read_spectra(name),
        simulate_shell(ShellDescription.from_toml(SMALL), runs=3, seed=7),
    )
    assert (found.channels, found.records) == (made.channels, made.records)
    np.testing.assert_allclose(found.psd, made.psd, rtol=1e-12)


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "uff"])
def test_time_records_read_back_as_the_librarys(shell, tmp_path, suffix):
    assert shell("-o", "out", "--time-records", "--record-format", suffix, "--runs", 2).code == 0
    assert names(tmp_path / "out") == [f"seed0-run001.{suffix}", f"seed0-run002.{suffix}"]
    made = simulate_shell_records(ShellDescription.from_toml(SMALL), runs=2)
    for found, record in zip(read_recordings("out"), made, strict=True):
        assert (found.name, found.channels) == (record.name, record.channels)
        assert found.sample_rate_hz == pytest.approx(2048, rel=1e-5)
        np.testing.assert_allclose(found.samples, record.samples, rtol=1e-5)


def test_the_output_says_how_to_keep_the_loads_from_becoming_inputs(shell):
    command = shlex.split(shell("-o", "my shell.csv", "--runs", 1).out.splitlines()[-1])
    assert command[:6] == ["tiebeam", "sense", "fit", "my shell.csv", "--outputs", "p8,p9"]
    assert command[6:8] == ["--loads", "pressure,shaker1,shaker2"]


def test_the_loads_can_be_left_out(shell):
    outcome = shell("-o", "s.csv", "--runs", 1, "--no-loads")
    assert [c.name for c in read_spectra("s.csv").channels] == [f"p{n}" for n in range(1, 10)]
    assert "--loads" not in outcome.out


def test_the_printed_preset_describes_the_default(cli):
    outcome = cli("simulate", "shell", "--print-preset")
    assert ShellDescription.from_toml(outcome.out) == ShellDescription()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "-o SPECTRA.csv"),
        ("-o s.png", "which format"),
        ("-o small.toml", "already an input"),
        ("-o .", "is a folder"),
        ("-o s.csv --runs 0", "number of runs"),
        ("-o s.csv --runs 1000000", "100,000"),
        ("-o s.csv --jobs 0", "--jobs is 0"),
        ("-o s.csv --print-preset", "takes no file"),
        ("-o s.csv --record-format uff", "Add --time-records"),
        ("-o s.csv --time-records", "Name a folder"),
        ("-o small.toml --time-records", "Name a folder"),
        ("-o . --time-records", "already holds files"),
        ("-o out --time-records --runs 0", "number of runs"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(shell, tmp_path, arguments, message):
    outcome = shell(*arguments.split())
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert names(tmp_path) == ["small.toml"]
    assert (tmp_path / "small.toml").read_text() == SMALL


def test_a_wrong_or_missing_description_is_named(shell, tmp_path):
    (tmp_path / "small.toml").write_text("[shell]\nradius = 1")
    assert "small.toml: shell.radius: unknown key" in shell("-o", "s.csv").err
    (tmp_path / "small.toml").unlink()
    assert "small.toml: No such file" in shell("-o", "s.csv").err


def test_a_failure_midway_leaves_no_records(shell, tmp_path, monkeypatch):
    def fill_the_disk(record, path, write_recording=write.write_recording):
        if record.name.endswith("3"):
            raise OSError(28, "No space left on device")
        write_recording(record, path)

    monkeypatch.setattr(write, "write_recording", fill_the_disk)
    assert shell("-o", "out", "--time-records", "--runs", 4).code == 2
    assert names(tmp_path) == ["small.toml"]


def test_processes_and_a_cluster_write_the_same_table(shell, dask_cluster):  # noqa: F811
    assert shell("-o", "here.csv", "--runs", 4).code == 0
    for place in (("--jobs", 2), ("--scheduler", dask_cluster.address)):
        outcome = shell("-o", "there.csv", "--runs", 4, *place)
        assert (outcome.code, outcome.err) == (0, "Simulating the shell...\n")
        tables = map(pd.read_csv, ("here.csv", "there.csv"))
        pd.testing.assert_frame_equal(*tables, rtol=1e-10, atol=0)
