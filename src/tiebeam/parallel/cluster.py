"""Workers of a Dask cluster.

joblib's threads hand tasks to the scheduler and wait for them. joblib's own Dask backend won't
do: it keeps large arguments on one worker, where they die with it, and it waits for ever on a
task that the scheduler has given up.
"""

import asyncio
import pickle
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pkgutil import resolve_name
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import dask.config
import distributed
from distributed.comm.core import connect as open_connection

from tiebeam.errors import SettingsError, TiebeamError
from tiebeam.parallel.outcome import Outcome
from tiebeam.parallel.pool import Call, share_machine, through_joblib
from tiebeam.version import __version__

CONNECT_S = 4.0
FIRST_WORKER_S = 5.0
REPLACEMENT_WORKER_S = 60.0
_POLL_S = 1.0
_MOST_TASKS_IN_FLIGHT = 1024


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    """Yield the cluster behind a scheduler, once it is known to be able to work."""
    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already runs a loop
            thread.submit(asyncio.run, _greet(address)).result()
        client = distributed.Client(  # type: ignore[no-untyped-call]
            address, timeout=CONNECT_S, set_as_default=False
        )
    except Exception as error:  # another program on that port can cause almost any error
        raise SettingsError(
            f"No Dask scheduler answered at {address} ({str(error) or 'timed out'}). Give the "
            "address that `dask scheduler` prints, tcp://HOST:PORT, not that of its dashboard."
        ) from error
    # Tasks carry their data on purpose, so that the scheduler can send them out again.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        cluster = Cluster(client, address)
        cluster.check()
        yield cluster


async def _greet(address: str) -> None:
    """A client would wait without end on a port that accepts a connection and says nothing."""
    arguments = distributed.Security().get_connection_args("client")  # type: ignore[no-untyped-call]
    async with asyncio.timeout(CONNECT_S):
        connection = await open_connection(address, **arguments)  # type: ignore[no-untyped-call]
        await connection.close()


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address

    def check(self) -> None:
        """Refuse a cluster without workers, or whose code would give other results."""
        with self._explaining_failures():
            self._wait_for_worker(FIRST_WORKER_S)
            found = self._client.run(resolve_name, "tiebeam:__version__", on_error="return")
        for worker, version in found.items():
            # Any other error is from a worker that is going away, which costs nothing.
            if isinstance(version, str | ImportError) and version != __version__:
                has = f"tiebeam {version}" if isinstance(version, str) else "no tiebeam"
                raise SettingsError(
                    f"The Dask worker {worker} has {has}, and this machine has {__version__}. "
                    "Install the same version on the scheduler and on every worker."
                )

    def width(self) -> int:
        with self._explaining_failures():
            return self._wait_for_worker(REPLACEMENT_WORKER_S)

    def run(self, calls: Iterable[Call], in_order: bool) -> Generator[Outcome]:
        abandoned = threading.Event()
        remote = (partial(self._run_remotely, call, abandoned) for call in calls)
        # A second task for each worker thread hides the time that data spend on the network.
        in_flight = min(2 * self.width(), _MOST_TASKS_IN_FLIGHT)
        try:
            yield from through_joblib(remote, in_order, backend="threading", n_jobs=in_flight)
        finally:
            abandoned.set()

    def _run_remotely(self, call: Call, abandoned: threading.Event) -> Outcome:
        # As bytes, the task's modules needn't be imported by the scheduler.
        pickled = cloudpickle.dumps(call)
        finished = threading.Event()
        with self._explaining_failures():
            future = self._client.submit(_tiebeam_task, pickled, pure=False)
            try:
                future.add_done_callback(lambda _: finished.set())
                while not finished.wait(_POLL_S):
                    if abandoned.is_set():
                        raise CancelledError
                    self._wait_for_worker(REPLACEMENT_WORKER_S)
                outcome: Outcome = future.result()
            finally:
                future.release()
        return outcome

    def _wait_for_worker(self, patience_s: float) -> int:
        """The number of worker threads, once there is one."""
        deadline = time.monotonic() + patience_s
        while self._client.status == "running":
            if threads := sum(self._client.nthreads().values()):
                return int(threads)
            if time.monotonic() > deadline:
                raise SettingsError(
                    f"The Dask scheduler at {self._address} has had no workers for "
                    f"{patience_s:g} s. Start some with `dask worker {self._address}`."
                )
            time.sleep(_POLL_S / 4)
        raise ConnectionError

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except TiebeamError:
            raise
        except distributed.KilledWorker as error:
            raise TiebeamError(
                f"Every Dask worker that tried one of the tasks died, so {self._address} gave it "
                "up. The usual cause is too little memory: raise the workers' memory limit."
            ) from error
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise TiebeamError(
                    f"The Dask cluster at {self._address} could not run a task ({error!r}). Check "
                    "that its scheduler and workers have the same packages as this machine."
                ) from error
            raise TiebeamError(
                f"The connection to the Dask scheduler at {self._address} ended before the work "
                "did. Check that it still runs, and run again."
            ) from error


def _tiebeam_task(pickled: bytes) -> Outcome:
    share_machine(distributed.get_worker().state.nthreads)
    outcome: Outcome = pickle.loads(pickled)()
    return outcome
