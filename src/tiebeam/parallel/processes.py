"""Worker processes on this machine."""

import os
import signal
from collections.abc import Generator, Iterable
from concurrent.futures import BrokenExecutor
from pathlib import Path

import joblib
from joblib.parallel import LokyBackend

from tiebeam.errors import TiebeamError
from tiebeam.option_names import option
from tiebeam.parallel.outcome import Outcome
from tiebeam.parallel.pool import Call, share_machine, through_joblib


class Processes:
    """Fresh interpreters, never forks of this one: JAX deadlocks after a fork."""

    def __init__(self, jobs: int) -> None:
        cores: int = joblib.cpu_count()
        # More processes than cores would cost memory and gain nothing.
        self._jobs = cores if jobs == -1 else min(jobs, max(cores, 2))
        self._threads = max(1, cores // self._jobs)
        if (users_limit := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
            self._threads = max(1, min(self._threads, int(users_limit)))

    def width(self) -> int:
        return self._jobs

    def run(self, calls: Iterable[Call], in_order: bool) -> Generator[Outcome]:
        backend = LokyBackend(
            nesting_level=0,
            inner_max_num_threads=self._threads,
            initializer=_start_worker,
            # joblib keeps its processes for as long as these stay the same.
            initargs=(self._threads, Path.cwd()),
        )
        try:
            # Without max_nbytes=None, large arrays would arrive as read-only maps of files.
            yield from through_joblib(
                calls, in_order, backend=backend, n_jobs=self._jobs, max_nbytes=None
            )
        except BrokenExecutor as error:
            raise TiebeamError(
                "A worker process ended before its task did. The usual cause is that the system "
                f"ran out of memory and killed it. Run again with fewer {option('jobs')}."
            ) from error


def _start_worker(threads: int, folder: Path) -> None:
    os.chdir(folder)
    share_machine(threads)
    # Ctrl-C reaches every process of the terminal. The parent handles it and ends its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
