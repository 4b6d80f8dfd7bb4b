"""The `tiebeam` command: its tree of commands, and how errors reach the user."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

from cyclopts import App, CycloptsError, Parameter

from tiebeam.cli.compile_cache import mend_compile_cache
from tiebeam.cli.console import note
from tiebeam.cli.wildcards import refuse_swallowed_data
from tiebeam.errors import TiebeamError, TiebeamWarning
from tiebeam.interrupts import stopping_on
from tiebeam.option_names import naming_options
from tiebeam.progress import show_progress
from tiebeam.version import __version__

USER_MISTAKE = 2
INTERRUPTED = 130
_OBJECTS_A_COLLECTION = 20_000
# Each unwinds as Ctrl-C does, so that partial outputs are removed.
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")

app = App(
    name="tiebeam",
    help="Transfer learning on structures: virtual vibration sensors and damage diagnosis.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
simulate = App(name="simulate", help="Make training data from a model of a structure.")
simulate.command("tiebeam.cli.simulate_shell:shell", help="Vibration of a cylindrical shell.")
simulate.command("tiebeam.cli.simulate_wall:wall", help="Strains and damage of a masonry wall.")

app.command("tiebeam.cli.demo:demo", help="Run the jobs on simulated data.")
app.command("tiebeam.cli.files:inspect", help="Describe a data or model file.")
app.command("tiebeam.cli.files:convert", help="Write any readable file as a table.")
app.command("tiebeam.cli.files:spectra", help="Estimate PSDs from time records.")
app.command("tiebeam.cli.features:features", help="Track modes in records, as a table.")
app.command("tiebeam.cli.sense:app", name="sense", help="Predict spectra where there is no sensor.")
app.command("tiebeam.cli.diagnose:app", name="diagnose", help="Find and grade damage.")
app.command(simulate)


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit code."""
    with warnings.catch_warnings(), show_progress(), naming_options(as_on_command_line=True):
        warnings.simplefilter("default", TiebeamWarning)
        warnings.showwarning = _show_warning
        try:
            refuse_swallowed_data(arguments)
            return int(app(arguments, exit_on_error=False, print_error=False) or 0)
        except (TiebeamError, CycloptsError) as error:
            note(f"error: {error}")
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            note(f"error: {where}{error.strerror or error}. Check the path, rights and free space.")
        except MemoryError:
            note("error: out of memory. Use fewer records, channels or lines, or fewer --jobs.")
        return USER_MISTAKE


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    if not mend_compile_cache(str(message)):
        note(f"warning: {message}")


class _Leave:
    """An interrupted compilation goes on in a thread, and crashes if Python is torn down."""

    is_interrupted = False

    def __call__(self) -> None:
        if self.is_interrupted:
            with suppress(OSError):  # the terminal may be gone
                sys.stdout.flush()
            os._exit(INTERRUPTED)


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal can't show must not cost the user the result.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make many objects and no garbage. Searching them costs half a second in a fit.
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    atexit.register(gc.freeze)
    # Registered before any library's handler, so that it runs after them all.
    atexit.register(leave := _Leave())
    try:
        with stopping_on(*(number for number in signal.Signals if number.name in _STOP_SIGNALS)):
            return run(sys.argv[1:])
    except KeyboardInterrupt:
        leave.is_interrupted = True
        return INTERRUPTED
