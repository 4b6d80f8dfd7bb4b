import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from structures import INPUTS, campaign, changed, recordings

import tiebeam


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sense")
    tiebeam.write_spectra(campaign(), folder / "history.csv")
    tiebeam.write_spectra(campaign(3, seed=1).select_channels(INPUTS), folder / "service.csv")
    tiebeam.VirtualSensor(["y", "z"], method="ridge").fit(campaign()).save(folder / "m.tiebeam")
    (folder / "spec.csv").write_text("frequency_hz,limit [g^2/Hz]\n1,1e6\n64,1e6\n")
    return folder


def test_fit_inspect_and_predict(cli, files, tmp_path):
    model, predicted = tmp_path / "m.tiebeam", tmp_path / "p.csv"
    fitted = cli("sense", "fit", files / "history.csv", "--outputs", "Y, z", "-o", model)
    assert fitted.code == 0
    assert "method auto" in fitted.out
    described = cli("inspect", model).out
    assert "Held-out RMS error" in described
    assert tiebeam.__version__ in described
    assert cli("sense", "predict", model, files / "service.csv", "-o", predicted).code == 0
    error_db = 10 * np.log10(
        pd.read_csv(predicted)["y [g^2/Hz]"] / campaign(3, seed=1).psd[..., 5].ravel()
    )
    assert np.sqrt(np.mean(error_db**2)) < 0.7


def test_predict_writes_every_readout(cli, files, tmp_path):
    tables = {name: tmp_path / f"{name}.csv" for name in ("levels", "peaks", "findings", "margins")}
    options = [part for name, path in tables.items() for part in (f"--{name}", path)]
    outcome = cli(
        *("sense", "predict", files / "m.tiebeam", files / "service.csv", "-o", tmp_path / "p.uff"),
        *("--spec", files / "spec.csv", "--dead", "b", *options),
    )
    assert outcome.code == 0
    assert "'b' has no signal" in outcome.err
    assert pd.read_csv(tables["findings"])["channel"].dropna().tolist() == ["b"] * 3
    assert len(pd.read_csv(tables["margins"])) == 6
    assert set(pd.read_csv(tables["levels"])["band"]) == {"overall", "octave", "third-octave"}
    assert pd.read_csv(tables["peaks"])["frequency_hz"].between(7, 62).all()
    assert tiebeam.read_spectra(tmp_path / "p.uff").psd.shape == (3, 64, 6)


def test_time_records_at_another_rate_give_spectra_and_a_time_history(cli, tmp_path):
    (new,) = recordings(1, seed=1, rate_hz=256.0)
    for record in recordings(5):
        tiebeam.write_recording(record, tmp_path / "past" / f"{record.name}.csv.gz")
    tiebeam.write_recording(new, tmp_path / "new.csv")
    model = tmp_path / "m.tiebeam"
    settings = ("--method", "transmissibility", "--resolution", 1, "--band", 1, 63)
    assert (
        cli("sense", "fit", tmp_path / "past", "--outputs", "y,z", "-o", model, *settings).code == 0
    )
    outputs = ("-o", tmp_path / "p.csv", "--time-history", tmp_path / "virtual")
    assert cli("sense", "predict", model, tmp_path / "new.csv", *outputs).code == 0
    assert pd.read_csv(tmp_path / "p.csv")["frequency_hz"].tolist() == list(range(1, 64))
    history = pd.read_csv(tmp_path / "virtual" / "new.csv")["y [g]"]
    assert np.corrcoef(history, new.samples[:, 5])[0, 1] > 0.9
    overwriting = cli("sense", "predict", model, tmp_path / "new.csv", *outputs[:3], tmp_path)
    assert (overwriting.code, len(pd.read_csv(tmp_path / "new.csv").columns)) == (2, 8)


def test_compare_and_place_write_json(cli, files, tmp_path):
    history, result = files / "history.csv", tmp_path / "result.json"
    methods = ("--methods", "ridge,linear,frf")
    outcome = cli("sense", "compare", history, "--outputs", "y", *methods, "--json", result)
    scores = json.loads(result.read_text())["methods"]
    assert scores["ridge"]["rms_db"] < scores["linear"]["rms_db"]
    assert f"{scores['ridge']['rms_db']:.3f}" in outcome.out
    assert "Left out: frf" in outcome.out
    outcome = cli("sense", "place", history, "--keep", 2, "--require", "e", "--json", result)
    sensors = json.loads(result.read_text())["sensors"]
    assert "e" in sensors
    assert f"Keep: {', '.join(sensors)}" in outcome.out


def test_fit_from_a_sister_takes_her_channels(cli, files, tmp_path):
    tiebeam.write_spectra(campaign(3, seed=4, stiffness=1.05), tmp_path / "few.csv")
    fit = (
        "sense",
        "fit",
        tmp_path / "few.csv",
        "--from",
        files / "m.tiebeam",
        "-o",
        tmp_path / "m",
    )
    assert "Sister" in cli(*fit).out
    assert [channel.name for channel in tiebeam.load(tmp_path / "m").model_.outputs] == ["y", "z"]
    assert cli(*fit, "--outputs", "a").code == 2


@pytest.mark.parametrize(
    ("spectra", "options", "words"),
    [
        (campaign(), ["--outputs", "w"], "no channel 'w'"),
        (campaign(), ["--outputs", "y", "--inputs", "a,y"], "'y' is listed"),
        (campaign(), ["--outputs", "y", "--resolution", "2"], "resolution can't change"),
        (campaign(2), ["--outputs", "y"], "too few records"),
        (changed(campaign(), "a", lambda psd: psd * np.nan), ["--outputs", "y"], "NaN"),
    ],
)
def test_a_mistake_gets_one_message_and_no_model(cli, tmp_path, spectra, options, words):
    tiebeam.write_spectra(spectra, tmp_path / "bad.csv")
    outcome = cli("sense", "fit", tmp_path / "bad.csv", *options, "-o", tmp_path / "m.tiebeam")
    (message,) = [line for line in outcome.err.splitlines() if line.startswith("error:")]
    assert (outcome.code, outcome.out) == (2, "")
    assert words in message
    assert "bad.csv" in message
    assert [path.name for path in tmp_path.iterdir()] == ["bad.csv"]


def test_a_late_failure_leaves_no_output(cli, files, tmp_path):
    outputs = ("-o", tmp_path / "p.csv", "--time-history", tmp_path / "virtual")
    outcome = cli("sense", "predict", files / "m.tiebeam", files / "service.csv", *outputs)
    assert (outcome.code, list(tmp_path.iterdir())) == (2, [])


def test_a_damaged_model_is_named(cli, files, tmp_path):
    (tmp_path / "cut.tiebeam").write_bytes((files / "m.tiebeam").read_bytes()[:5000])
    outcome = cli(
        "sense",
        "predict",
        tmp_path / "cut.tiebeam",
        files / "service.csv",
        "-o",
        tmp_path / "p.csv",
    )
    assert outcome.code == 2
    assert "cut.tiebeam is damaged" in outcome.err


def test_prediction_imports_no_heavy_library(files, tmp_path):
    arguments = [
        "sense",
        "predict",
        files / "m.tiebeam",
        files / "service.csv",
        "-o",
        tmp_path / "p.csv",
    ]
    script = (
        "import sys; from tiebeam.cli.main import run; assert run(sys.argv[1:]) == 0; "
        "print({'jax', 'sklearn', 'matplotlib', 'pint', 'scipy'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert done.stdout.splitlines()[-1] == "set()"


def test_a_name_with_a_comma_goes_in_quotes(cli, tmp_path):
    history, model = tmp_path / "h.csv", tmp_path / "m.tiebeam"
    tiebeam.write_spectra(replace(campaign(), channels=(*"abcde", "deck, north", "z")), history)
    options = ("--outputs", 'z, "deck, north"', "--method", "linear", "-o", model)
    assert cli("sense", "fit", history, *options).code == 0
    assert tiebeam.load(model).outputs == ["z", "deck, north"]
