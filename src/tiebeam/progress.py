"""Progress of long work. It is silent unless the caller asks for bars with `show_progress`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_console: ContextVar[Console | None] = ContextVar("console", default=None)
_bars: ContextVar[Progress | None] = ContextVar("bars", default=None)


@contextmanager
def show_progress(console: Console | None = None) -> Iterator[None]:
    """Show progress on standard error for the work done inside the block."""
    token = _console.set(console or Console(stderr=True))
    try:
        yield
    finally:
        _console.reset(token)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Yield `advance(amount=1)`. Without a total, the bar pulses and shows the time taken."""
    console = _console.get()
    if console is None:
        yield lambda amount=1: None
    elif not (console.is_terminal or console.is_jupyter):
        # A log can't redraw a bar, so it gets one line for each outermost task.
        console.print(f"{description}...", markup=False, emoji=False, highlight=False)
        token = _console.set(None)
        try:
            yield lambda amount=1: None
        finally:
            _console.reset(token)
    else:
        with _shared_bars(console) as bars:
            bar = bars.add_task(description, total=total)
            try:
                yield partial(bars.advance, bar)
            finally:
                bars.remove_task(bar)


@contextmanager
def _shared_bars(console: Console) -> Iterator[Progress]:
    if (running := _bars.get()) is not None:
        yield running
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bars:
        token = _bars.set(bars)
        try:
            yield bars
        finally:
            _bars.reset(token)
