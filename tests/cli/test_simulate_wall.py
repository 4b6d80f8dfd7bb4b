import pandas as pd
import pytest

from tiebeam.io.read import read_observations


@pytest.fixture
def description(cli, tmp_path):
    """The panel preset as a user would copy it, with fewer steps."""
    path = tmp_path / "mine.toml"
    text = cli("simulate", "wall", "panel", "--print-preset").out
    path.write_text(text.replace("steps = 50", "steps = 20"))
    return path


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_printed_preset_gives_a_table_with_the_loads_apart(cli, description, tmp_path):
    outcome = cli("simulate", "wall", description, "-o", tmp_path / "a.csv", "--runs", 2)
    assert outcome.code == 0
    assert names(tmp_path) == ["a-mechanics.csv", "a.csv", "mine.toml"]
    table = read_observations(tmp_path / "a.csv")
    assert [channel.unit for channel in table.channels] == ["microstrain"] * 12
    assert set(table.labels) == {"undamaged", "slight", "moderate", "severe"}
    mechanics = pd.read_csv(tmp_path / "a-mechanics.csv")
    assert len(mechanics) == len(table)
    assert f"{mechanics['base_shear [N]'].abs().max() / 1e3:.1f} kN" in outcome.out


def test_both_readings_come_from_one_campaign(cli, description, tmp_path):
    common = ("simulate", "wall", description, "--runs", 1, "--reading")
    assert cli(*common, "both", "-o", tmp_path / "a.csv.gz").code == 0
    assert cli(*common, "residual", "-o", tmp_path / "b.csv").code == 0
    assert pd.read_csv(tmp_path / "a-residual.csv.gz").equals(pd.read_csv(tmp_path / "b.csv"))
    assert pd.read_csv(tmp_path / "a-mechanics.csv.gz")["base_shear [N]"].any()
    assert not pd.read_csv(tmp_path / "a-residual-mechanics.csv.gz")["base_shear [N]"].any()


def test_kept_runs_are_extended_and_then_removed(cli, description, tmp_path):
    common = ("simulate", "wall", description, "-o", tmp_path / "a.csv", "--runs")
    cli(*common, 1, "--keep-runs")
    assert "2 (1 resumed)" in cli(*common, 2).out
    assert not (tmp_path / "a.csv.runs").exists()


def test_inertial_loading_reports_its_load_factor(cli, description, tmp_path):
    description.write_text(description.read_text().replace('"top-displacement"', '"inertial"'))
    outcome = cli("simulate", "wall", description, "-o", tmp_path / "a.csv", "--runs", 1)
    factor = pd.read_csv(tmp_path / "a-mechanics.csv")["load_factor"].max()
    assert f"{factor:.2f} of the profile from 0.3 g to 1.2 g" in outcome.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["panel"], "-o TABLE.csv"),
        (["pannel", "-o", "a.csv"], "or a preset: 'panel', 'facade'"),
        (["panel", "-o", "a.html"], "End its name in"),
        (["panel", "-o", "a.csv", "--runs", "0"], "Choose from 1 to"),
        (["panel", "-o", "a.csv", "--print-preset"], "Drop -o"),
        (["tower", "--print-preset"], "no wall preset 'tower'"),
    ],
)
def test_mistakes_get_one_message_and_no_file(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    outcome = cli("simulate", "wall", *arguments)
    assert outcome.code == 2
    assert message in outcome.err
    assert names(tmp_path) == []
