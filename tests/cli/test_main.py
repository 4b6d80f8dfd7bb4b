import os
import subprocess
import sys

import pytest

import tiebeam
from tiebeam.cli.console import say, say_table


@pytest.mark.parametrize(
    "command",
    ["", "sense fit", "sense predict", "diagnose fit", "simulate wall", "spectra", "demo"],
)
def test_help_imports_no_heavy_library(command):
    script = (
        "import sys; from tiebeam.cli.main import run; assert run(sys.argv[1:]) == 0; "
        "print({'jax', 'sklearn', 'scipy', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    arguments = [sys.executable, "-c", script, *command.split(), "--help"]
    printed = subprocess.run(arguments, capture_output=True, text=True).stdout
    assert "Usage:" in printed
    assert printed.splitlines()[-1] == "set()"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["bogus"], "bogus"),
        (["sense", "fit", "x.csv", "-o", "m", "--outputs", "a", "--seed", "-1"], "--seed"),
        (["sense", "place", "x.csv"], "--keep"),
        (["inspect", "absent.csv"], "absent.csv"),
    ],
)
def test_a_usage_mistake_exits_with_2_and_one_message(cli, arguments, words):
    outcome = cli(*arguments)
    assert (outcome.code, outcome.out, outcome.err.count("error:")) == (2, "", 1)
    assert words in outcome.err


def test_names_stay_text_in_the_terminal(capsys):
    name = "[bold]:smile:\x1b[2J"
    say(name)
    say_table([name], [[name]])
    assert capsys.readouterr().out.count(r"[bold]:smile:\x1b[2J") == 3


def test_an_ascii_terminal_shows_other_letters_as_escapes(tmp_path):
    (tmp_path / "t.csv").write_text("label,应变\nok,1\nok,2\n", encoding="utf-8")
    command = [sys.executable, "-m", "tiebeam", "inspect", tmp_path / "t.csv"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (done.returncode, rb"\u5e94\u53d8" in done.stdout) == (0, True)


def test_every_public_name_resolves():
    assert [name for name in tiebeam.__all__ if not hasattr(tiebeam, name)] == []
    assert not hasattr(tiebeam, "absent")
