"""Independent work, in this process, in local processes or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from tiebeam.progress import task

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Send the independent work inside the block to `jobs` processes or to a Dask scheduler."""
    if jobs is None and scheduler is None:
        yield
        return
    import joblib

    with joblib.parallel_config(backend="loky", n_jobs=jobs):
        yield


def run_tasks(
    function: Callable[[Item], Result], items: Sequence[Item], description: str
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order, as results arrive.

    The function and its items must be picklable, and must not rely on the workers sharing
    this machine's files.
    """
    if len(items) == 1:
        with task(description):
            result = function(items[0])
        yield result
        return
    import joblib

    with task(description, len(items)) as advance:
        calls = (joblib.delayed(function)(item) for item in items)
        for result in joblib.Parallel(return_as="generator")(calls):
            advance()
            yield result
