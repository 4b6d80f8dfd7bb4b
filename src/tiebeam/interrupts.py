"""Stopping when told to, even where Python or a library swallows the `KeyboardInterrupt`.

That happens in a garbage-collection callback, such as JAX's, and under a bare `except`.
"""

import _thread
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_REPEAT_S = 0.05
_CLEAN_UP_S = 10.0  # after which a clean-up that hangs is interrupted too

_requested = threading.Event()


def raise_if_stopped() -> None:
    """Call it before a step that can't be taken back."""
    if _requested.is_set():
        raise KeyboardInterrupt


@contextmanager
def stopping_on(*signals: int) -> Iterator[None]:
    """After one of these signals, the block ends in `KeyboardInterrupt` whatever it does.

    Signals that are ignored, as under `nohup`, or that have someone else's handler, are left alone.
    """
    usual = (signal.SIG_DFL, signal.default_int_handler)
    previous = {number: signal.getsignal(number) for number in signals}
    previous = {number: handler for number, handler in previous.items() if handler in usual}
    if not previous or threading.current_thread() is not threading.main_thread():
        yield
        return
    stop, report_unraisable = _Stop(), sys.unraisablehook

    def keep_quiet(unraisable: Any) -> None:
        if not isinstance(unraisable.exc_value, KeyboardInterrupt):
            report_unraisable(unraisable)

    sys.unraisablehook = keep_quiet
    for number in previous:
        signal.signal(number, stop.handle)
    try:
        yield
    finally:
        stop.is_over = True
        stop.join()
        for number, handler in previous.items():
            signal.signal(number, handler)
        sys.unraisablehook = report_unraisable
        if _requested.is_set():
            _requested.clear()
            raise KeyboardInterrupt from None


class _Stop:
    """Raises in the main thread again and again, until it is seen to unwind."""

    def __init__(self) -> None:
        self.is_over = False
        self._repeater: threading.Thread | None = None
        self._deadline = 0.0

    def handle(self, number: int, _: object) -> None:
        _requested.set()
        if self.is_over:
            return
        if self._repeater is None:
            self._deadline = time.monotonic() + _CLEAN_UP_S
            self._repeater = threading.Thread(target=self._repeat, args=(number,), daemon=True)
            self._repeater.start()
        if not _is_unwinding() or time.monotonic() > self._deadline:
            raise KeyboardInterrupt

    def _repeat(self, number: signal.Signals) -> None:
        while not self.is_over:
            time.sleep(_REPEAT_S)
            _thread.interrupt_main(number)

    def join(self) -> None:
        if self._repeater is not None:
            self._repeater.join()


def _is_unwinding() -> bool:
    error = sys.exception()
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
