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
        (["panel", "--preview", "a.png"], "doesn't end in .html"),
        (["panel", "--preview", "a.html", "-o", "a.csv"], "simulates nothing"),
        (["tower", "--print-preset"], "no wall preset 'tower'"),
    ],
)
def test_mistakes_get_one_message_and_no_file(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    outcome = cli("simulate", "wall", *arguments)
    assert outcome.code == 2
    assert message in outcome.err
    assert names(tmp_path) == []


def test_a_preview_draws_the_wall_and_runs_nothing(cli, description, tmp_path, monkeypatch):
    monkeypatch.delattr("tiebeam.simulate.masonry.factors.splu")
    description.write_text(description.read_text() + "[tiltmeters]\npositions_m = [[0.5, 1.1]]")
    assert cli("simulate", "wall", description, "--preview", tmp_path / "a.html").code == 0
    assert names(tmp_path) == ["a.html", "mine.toml"]
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "<svg" in page
    assert "tilt_1" in page


def test_a_settlement_without_smart_bricks_gets_its_table_and_report(cli, tmp_path):
    path = tmp_path / "sinking.toml"
    path.write_text(
        """
        length_m = 1.04
        height_m = 0.39
        thickness_m = 0.25
        bond = "running"
        monitored_region = { x_m = 0, y_m = 0, width_m = 1.04, height_m = 0.39 }
        floors = [{ y_m = 0.39, dead_load_n_per_m = 90e3 }]
        loading = { action = "settlement", steps = 3 }
        settlement = { x_m = 0, width_m = 0.39, depth_m = 3e-4 }
        frequencies = { modes = 2 }
        """
    )
    outputs = ("-o", tmp_path / "a.csv", "--report", tmp_path / "a.html")
    outcome = cli("simulate", "wall", path, "--runs", 1, *outputs)
    assert outcome.code == 0
    assert "base shear" not in outcome.out
    columns = ["group", "time", "mode_1 [Hz]", "mode_2 [Hz]", "label"]
    assert list(pd.read_csv(tmp_path / "a.csv")) == columns
    assert "End of the settlement" in (tmp_path / "a.html").read_text(encoding="utf-8")
