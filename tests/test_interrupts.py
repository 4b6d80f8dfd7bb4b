"""A stop signal ends the work and leaves old outputs as they were, wherever it lands."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

# A command that does `work` while its output is partial.
PROGRAM = """
import gc, os, signal, sys, time
from tiebeam.cli.main import app, main
from tiebeam.io.atomic import atomic_output

def stop(*_):
    signal.raise_signal(signal.{name})

def in_a_callback():
    gc.callbacks.append(stop)
    gc.collect()
    gc.callbacks.remove(stop)

def under_a_bare_except():
    try:
        stop()
    except BaseException:
        pass

def as_another_error():
    try:
        stop()
    except BaseException:
        raise OSError("a library's own error") from None

@app.command
def write():
    with atomic_output("model") as partial:
        partial.write_text("new")
{work}

signal.signal(signal.SIGINT, signal.default_int_handler)  # the test runner may ignore these
signal.signal(signal.SIGHUP, signal.SIG_DFL)
{setup}
sys.argv[1:] = ["write"]
sys.exit(main())
"""


def run(folder, name, work, setup=""):
    (folder / "model").write_text("old")
    program = PROGRAM.format(name=name, work=textwrap.indent(work, " " * 8), setup=setup)
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=folder, capture_output=True, text=True, timeout=100
    )
    return done, {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize(
    "work", ["stop", "in_a_callback", "under_a_bare_except", "as_another_error"]
)
def test_a_signal_is_never_lost(tmp_path, name, work):
    done, files = run(tmp_path, name, f"{work}()")
    assert (done.returncode, files) == (130, {"model": "old"})
    assert "Traceback" not in done.stderr


def test_work_that_swallowed_a_signal_does_not_run_on(tmp_path):
    done, files = run(tmp_path, "SIGINT", "in_a_callback()\nwhile True: time.sleep(0.01)")
    assert (done.returncode, files) == (130, {"model": "old"})


def test_a_clean_up_is_left_to_finish(tmp_path):
    work = "try: stop()\nfinally: stop(); time.sleep(0.3); print('tidied')"
    assert run(tmp_path, "SIGHUP", work)[0].stdout == "tidied\n"


def test_nohup_is_respected(tmp_path):
    done, files = run(tmp_path, "SIGHUP", "stop()", "signal.signal(signal.SIGHUP, signal.SIG_IGN)")
    assert (done.returncode, files) == (0, {"model": "new"})


def test_a_fit_in_python_stops_too_and_leaves_the_handler_as_it_was(monkeypatch):
    from structures import OUTPUTS, campaign

    from tiebeam import VirtualSensor
    from tiebeam.sensing import estimator

    def swallowing(*arguments, fit=estimator.fit_model, **options):
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return fit(*arguments, **options)

    monkeypatch.setattr(estimator, "fit_model", swallowing)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        VirtualSensor(OUTPUTS, method="linear").fit(campaign())
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler
