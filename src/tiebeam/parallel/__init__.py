"""Independent work, in this process, in local processes or on a Dask cluster."""

from tiebeam.parallel.tasks import run_tasks, workers

__all__ = ["run_tasks", "workers"]
