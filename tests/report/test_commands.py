"""`--report` on the command line."""

import hashlib
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from report.samples import CHANNELS, CLASSES, Parsed, make_spectra, make_table

from tiebeam.data.channel import Channel
from tiebeam.diagnosis.schema import DIAGNOSIS_FILE
from tiebeam.io.write import write_spectra, write_table
from tiebeam.report import page as page_module
from tiebeam.sensing import predict as predicting
from tiebeam.sensing.schema import SENSOR_FILE

QUICK = ["--members", 2, "--steps", 200, "--seeds", 1, "--methods", "source-only"]
COMMANDS = {
    "sense predict": ["sensor.tiebeam", "it's new", "-o", "out.csv", "--dead=in1,in2"],
    "sense compare": [
        *("history.csv", "--outputs", "in1", "--methods", "linear,power-sum"),
        *("--band", 10, 150.5, "--json", "out.json", "--decimal", "point", "--jobs", 1),
    ],
    "sense place": [
        *("history.csv", "--keep", 1, "--folds", 2, "--json", "out.json"),
        *("--outputs", ",".join(CHANNELS[1:])),
    ],
    "diagnose predict": ["damage.tiebeam", "./-target.csv", "-o", "out.csv"],
    "diagnose compare": [
        *("--source", "source.csv", "--target", "./-target.csv", "--json", "out.json"),
        *("--classes", ",".join(CLASSES), *QUICK),
    ],
    "simulate wall": ["panel", "-o", "out.csv", "--runs", 1, "--seed", 4],
}
INPUTS = {
    "sense predict": ["sensor.tiebeam", "it's new/a.csv"],
    "sense compare": ["history.csv"],
    "sense place": ["history.csv"],
    "diagnose predict": ["damage.tiebeam", "-target.csv"],
    "diagnose compare": ["source.csv", "-target.csv"],
    "simulate wall": [],
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, sensor_model, damage_model):
    monkeypatch.chdir(tmp_path)
    # The figures have their own tests, and take most of a page's time.
    monkeypatch.setattr(page_module, "as_svg", lambda *_: "<svg></svg>")
    write_spectra(make_spectra(12, seed=0), "history.csv")
    write_spectra(make_spectra(2, seed=1), "it's new/a.csv")
    write_table(make_table(0).to_frame(), "source.csv")
    write_table(make_table(1).to_frame(), "-target.csv")
    SENSOR_FILE.save(sensor_model, "sensor.tiebeam")
    DIAGNOSIS_FILE.save(damage_model, "damage.tiebeam")


def run(cli, name, report="page.html"):
    return cli(*name.split(), *COMMANDS[name], "--report", report)


def read_page():
    return Parsed(Path("page.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_page_holds_what_is_needed_to_run_it_again(cli, name, tmp_path):
    outcome = run(cli, name)
    assert outcome.code == 0, outcome.err
    assert "page.html" in outcome.out
    page = read_page()
    for path in INPUTS[name]:
        content = Path(path).read_bytes()
        assert f"{path} {len(content):,} bytes {hashlib.sha256(content).hexdigest()}" in page.text
    assert tmp_path.name not in page.text + page.command
    assert "--jobs" not in page.text + page.command

    from tiebeam.cli.main import app

    def parsed(words):
        arguments = app.parse_args([str(word) for word in words], exit_on_error=False)[1]
        arguments.apply_defaults()
        return {key: value for key, value in arguments.arguments.items() if key != "workers"}

    typed = [*name.split(), *COMMANDS[name], "--report", "page.html"]
    assert parsed(shlex.split(page.command)[1:]) == parsed(typed)


@pytest.mark.parametrize("name", COMMANDS)
def test_no_output_stays_if_the_page_fails(cli, name, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(page_module.Page, "to_html", fail)
    outcome = run(cli, name)
    assert (outcome.code, "No space left" in outcome.err) == (2, True)
    assert not [path for path in Path().glob("*out*") if path.is_file()]


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize(
    ("report", "message"),
    [("source.csv", "doesn't end in .html"), ("source.csv/page.html", "can't be written")],
)
def test_a_bad_report_path_is_refused_before_any_work(cli, name, report, message):
    before = set(Path().iterdir())
    outcome = run(cli, name, report)
    assert (outcome.code, outcome.out) == (2, "")
    assert outcome.err.startswith("error:")
    assert message in outcome.err
    assert set(Path().iterdir()) == before


def test_a_name_with_a_comma_is_spelled_as_it_was_typed(cli):
    history = make_spectra(12, seed=0)
    channels = (Channel('deck, 2" left', "g^2/Hz"), *history.channels[1:])
    write_spectra(replace(history, channels=channels), "history.csv")
    names = '"deck, 2"" left",in2'
    options = ["--outputs", names, "--methods", "linear", "--report", "page.html"]
    assert cli("sense", "compare", "history.csv", *options).code == 0
    assert names in shlex.split(read_page().command)


def test_the_readers_warnings_reach_the_page(cli):
    Path("it's new/notes.docx").write_text("not data")
    assert "notes.docx" in run(cli, "sense predict").err
    assert "left out 'notes.docx'" in read_page().text


def test_an_input_that_changes_during_the_run_is_a_doubt(cli, monkeypatch):
    def predict_and_log(*arguments, predict=predicting.predict_spectra):
        write_spectra(make_spectra(3, seed=2), "it's new/a.csv")
        return predict(*arguments)

    monkeypatch.setattr(predicting, "predict_spectra", predict_and_log)
    run(cli, "sense predict")
    assert "changed during the run" in read_page().text


def test_prediction_loads_the_report_libraries_only_for_a_report():
    calls = [[*name.split(), *COMMANDS[name]] for name in ("sense predict", "diagnose predict")]
    script = f"""
import sys
from tiebeam.cli.main import run
assert [run(call) for call in {calls!r}] == [0, 0]
assert not {{"matplotlib", "jinja2"}} & set(sys.modules)
import tiebeam.report.pages
assert not {{"jax", "sklearn", "matplotlib.pyplot"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
