"""Sharing array work between this process's cores. NumPy and JAX release the GIL for it."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Event
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8  # each holds a block of data, and more would mostly wait for the GIL
_in_thread: ContextVar[bool] = ContextVar("in_thread", default=False)


@cache
def _machine() -> tuple[int, Any]:
    import joblib
    from threadpoolctl import ThreadpoolController

    return joblib.cpu_count(), ThreadpoolController()


def thread_count() -> int:
    # Worker processes learn their share of the cores from this variable.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    cores = int(limit) if limit.isdecimal() else _machine()[0]
    return 1 if _in_thread.get() else max(1, min(cores, _MOST_THREADS))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On small matrices, BLAS's own threads gain nothing, and spin on the cores that ours need."""
    with _machine()[1].limit(limits=1, user_api="blas"):
        yield


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], ended: Event | None = None
) -> list[Result]:
    """`function(item)` for each item, in order.

    An error or Ctrl-C waits for the items that have begun, so a long one should watch `ended`.
    """
    items = list(items)
    # Counting the cores imports joblib, which a single item can do without.
    if len(items) < 2 or (count := min(thread_count(), len(items))) < 2:
        return [function(item) for item in items]
    context = copy_context()
    context.run(_in_thread.set, True)
    with one_blas_thread(), ThreadPoolExecutor(count) as pool:
        try:
            return list(pool.map(lambda item: context.copy().run(function, item), items))
        finally:
            if ended is not None:
                ended.set()


@contextmanager
def meanwhile(work: Callable[[], object]) -> Iterator[None]:
    """Do `work` beside the block, and end with both."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        yield
        running.result()
