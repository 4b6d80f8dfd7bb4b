"""What a task sends back from a worker: its value or its error, and its warnings."""

import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from tiebeam.errors import TiebeamError, TiebeamWarning
from tiebeam.option_names import naming_options

Caught = dict[tuple[str, type[Warning]], None]  # an ordered set of (message, category)

_caught: ContextVar[Caught | None] = ContextVar("caught", default=None)


@dataclass(frozen=True)
class Outcome:
    value: Any
    error: Exception | None
    caught: Caught

    def unwrap(self) -> Any:
        """Warn, then return or raise, as if the task had run here."""
        for message, category in self.caught:
            warnings.warn(message, category, stacklevel=2)
        if self.error is not None:
            raise self.error
        return self.value


def in_worker() -> bool:
    return _caught.get() is not None


def attempt(function: Callable[[Any], Any], item: object, on_command_line: bool) -> Outcome:
    """Run one task in a worker.

    An error travels as a value, so that it reaches the caller in its turn, after the results of
    the items before it.
    """
    caught: Caught = {}
    token = _caught.set(caught)
    try:
        with _catcher.catching(), naming_options(on_command_line):
            return Outcome(function(item), None, caught)
    except Exception as error:
        if not isinstance(error, TiebeamError):
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return Outcome(None, error, caught)
    finally:
        _caught.reset(token)


class _Catcher:
    """One `catch_warnings` for all the threads of a Dask worker: it is global to a process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tasks = 0
        self._undo = ExitStack()

    @contextmanager
    def catching(self) -> Iterator[None]:
        with self._lock:
            if not self._tasks:
                self._install()
            self._tasks += 1
        try:
            yield
        finally:
            with self._lock:
                self._tasks -= 1
                if not self._tasks:
                    self._undo.close()

    def _install(self) -> None:
        self._undo.enter_context(warnings.catch_warnings(action="always", category=TiebeamWarning))
        show = warnings.showwarning

        def keep(message: Warning | str, category: type[Warning], *args: Any, **kw: Any) -> None:
            if (caught := _caught.get()) is None:
                show(message, category, *args, **kw)
            else:
                caught[str(message), category] = None

        warnings.showwarning = keep


_catcher = _Catcher()
