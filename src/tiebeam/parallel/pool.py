"""What local processes and a cluster have in common."""

import os
import warnings
from collections.abc import Callable, Generator, Iterable
from typing import Any, Protocol

from tiebeam.parallel.outcome import Outcome

Call = Callable[[], Outcome]


class Pool(Protocol):
    def width(self) -> int:
        """How many tasks can run at once."""

    def run(self, calls: Iterable[Call], in_order: bool) -> Generator[Outcome]:
        """The outcome of each call, in order or as they finish."""


def through_joblib(calls: Iterable[Call], in_order: bool, **settings: Any) -> Generator[Outcome]:
    import joblib

    return_as = "generator" if in_order else "generator_unordered"
    # Tasks are long, so batches would only leave workers idle at the end.
    parallel = joblib.Parallel(return_as=return_as, batch_size=1, **settings)
    outcomes = parallel(joblib.delayed(call)() for call in calls)
    try:
        for outcome in outcomes:  # noqa: UP028 - `yield from` would close it before the filter is on
            yield outcome
    finally:
        # Stopping early is deliberate here, but joblib warns of it.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            outcomes.close()


def share_machine(threads: int) -> None:
    """Make JAX leave room for other workers. It reads these at its first computation."""
    # XLA sizes its CPU thread pool by this, and ignores OMP_NUM_THREADS.
    os.environ.setdefault("PJRT_NPROC", str(threads))
    # Otherwise the first worker claims three quarters of a GPU's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
