"""Choosing where independent work runs, and running it."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from importlib.util import find_spec
from numbers import Integral
from typing import Any, TypeVar

from tiebeam.errors import SettingsError
from tiebeam.option_names import on_command_line, option
from tiebeam.parallel.outcome import attempt, in_worker
from tiebeam.parallel.pool import Call, Pool
from tiebeam.progress import task

Item = TypeVar("Item")
Result = TypeVar("Result")

_BACKLOG_A_WORKER = 8
_pool: ContextVar[Pool | None] = ContextVar("pool", default=None)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Send the independent work inside the block to `jobs` processes or to a Dask scheduler.

    `jobs=-1` means one process a core, and `jobs=1` this process. With neither argument, or
    inside a worker, nothing changes.
    """
    _check_choice(jobs, scheduler)
    with ExitStack() as stack:
        if scheduler is not None and not in_worker():
            from tiebeam.parallel.cluster import connect

            stack.callback(_pool.reset, _pool.set(stack.enter_context(connect(scheduler.strip()))))
        elif jobs is not None and not in_worker():
            from tiebeam.parallel.processes import Processes

            processes = Processes(int(jobs))
            stack.callback(_pool.reset, _pool.set(processes if processes.width() > 1 else None))
        yield


def run_tasks(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    description: str,
    *,
    in_order: bool = True,
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order, as results arrive.

    Warnings and errors arrive as they would from a plain loop. The function and its items must be
    picklable, and must not rely on the workers sharing this machine's files. A single item runs
    in this process, where its own tasks can use the workers. With `in_order=False`, no result
    waits for an earlier item's, which suits a caller that saves each one.
    """
    # A generator shares its caller's context, so an open task would leak there between results.
    context = copy_context()
    results = _with_progress(function, items, description, in_order)
    try:
        for remaining in reversed(range(len(items))):
            result = context.run(next, results)
            if not remaining:
                context.run(next, results, None)  # ends the bar, even if nobody asks again
            yield result
    finally:
        context.run(results.close)


def _check_choice(jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None and scheduler is not None:
        raise SettingsError(
            f"{option('jobs')} works on this machine and {option('scheduler')} on a cluster. Give "
            "one of them."
        )
    if jobs is not None and not (isinstance(jobs, Integral) and (jobs >= 1 or jobs == -1)):
        raise SettingsError(
            f"{option('jobs')} is {jobs!r}. Give a number of processes, 1 or more, or -1 for one "
            "a core."
        )
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise SettingsError(
            f"{option('scheduler')} is {scheduler!r}. Give an address: tcp://HOST:PORT."
        )
    if scheduler is not None and find_spec("distributed") is None:
        raise SettingsError(
            f"{option('scheduler')} needs Dask, which is not installed. In tiebeam's folder, run: "
            'pip install ".[dask]"'
        )


def _with_progress(
    function: Callable[[Item], Result], items: Sequence[Item], description: str, in_order: bool
) -> Generator[Result]:
    pool, several = _pool.get(), len(items) > 1
    results = (
        _in_pool(pool, function, items, in_order)
        if pool and several
        else (function(x) for x in items)
    )
    with task(description, len(items) if several else None) as advance, closing(results):
        for result in results:
            advance()
            yield result


def _in_pool(
    pool: Pool, function: Callable[[Any], Any], items: Sequence[Any], in_order: bool
) -> Generator[Any]:
    sent = received = 0
    is_command = on_command_line()  # here, because joblib asks for the calls from its own thread

    def calls(backlog: int) -> Iterator[Call]:
        # Workers pause when they are far ahead of the caller, so results can't fill the memory.
        nonlocal sent
        while sent < min(len(items), received + backlog):
            sent += 1
            yield partial(attempt, function, items[sent - 1], is_command)

    while received < len(items):
        with closing(pool.run(calls(_BACKLOG_A_WORKER * pool.width()), in_order)) as outcomes:
            for outcome in outcomes:
                received += 1
                yield outcome.unwrap()
