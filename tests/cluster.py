"""A real Dask scheduler and its workers, as processes that listen on loopback alone.

from cluster import dask_cluster  # noqa: F401

def test_on_a_cluster(cli, dask_cluster):  # noqa: F811
    cli("simulate", "shell", "-o", table, "--scheduler", dask_cluster.address)
"""

import json
import os
import subprocess
import sys
import time

import pytest

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_START_S = 120
_SHARED = pytest.StashKey()


class DaskCluster:
    """Its processes have their own working folder, as they would on other machines."""

    def __init__(self, folder):
        self.folder = folder
        self.address = None
        self.scheduler = None
        self.workers = []

    def start_scheduler(self):
        contact = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(contact))
        self._wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]

    def restore_workers(self, count=2, threads=1):
        """Start workers until the scheduler has this many."""
        from distributed import Client

        self.workers = [worker for worker in self.workers if worker.poll() is None]
        # Without a nanny, the process is the worker itself, and stays dead once killed.
        options = ("--no-nanny", "--nthreads", str(threads), "--memory-limit", "0")
        for _ in range(count - len(self.workers)):
            self.workers.append(self._start("worker", self.address, *options))
        with Client(self.address, set_as_default=False) as client:
            self._wait_until(lambda: len(client.nthreads()) == count)

    def kill(self, process_id):
        """End one of this cluster's own processes at once, as a crash would."""
        (process,) = (p for p in (self.scheduler, *self.workers) if p.pid == process_id)
        process.kill()
        process.wait()

    def stop(self):
        for process in filter(None, (*self.workers, self.scheduler)):
            process.kill()
            process.wait()

    def _start(self, *arguments):
        settings = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        settings["DASK_TEMPORARY_DIRECTORY"] = str(self.folder)
        settings["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *_LOOPBACK],
                cwd=self.folder,
                env=os.environ | settings,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _wait_until(self, ready):
        deadline = time.monotonic() + _START_S
        while not ready():
            ended = any(p.poll() is not None for p in (self.scheduler, *self.workers))
            if ended or time.monotonic() > deadline:
                pytest.fail(f"Dask did not start:\n{(self.folder / 'log').read_text()}")
            time.sleep(0.1)


@pytest.fixture
def dask_cluster(request, tmp_path_factory):
    """The test run's one cluster, with two workers even if an earlier test killed some."""
    pytest.importorskip("distributed")
    # A session-scoped fixture would start again for each module that imports it.
    if (cluster := request.config.stash.get(_SHARED, None)) is None:
        cluster = DaskCluster(tmp_path_factory.mktemp("cluster"))
        request.config.add_cleanup(cluster.stop)
        cluster.start_scheduler()
        request.config.stash[_SHARED] = cluster
    cluster.restore_workers()
    return cluster


@pytest.fixture
def own_cluster(tmp_path_factory):
    """A scheduler without workers, for one test to break."""
    pytest.importorskip("distributed")
    cluster = DaskCluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start_scheduler()
        yield cluster
    finally:
        cluster.stop()
