"""How the default fit's time and memory grow. Each size runs in a process of its own."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from sensing_tasks import run_parts
from tables import print_table

import tiebeam

BASE = {"records": 15, "lines": 801, "inputs": 7, "outputs": 2}
LARGEST = {"records": 200, "lines": 8193, "inputs": 56, "outputs": 8}


def synthetic(records, lines, inputs, outputs):
    """Four uncorrelated loads through smooth random gains, with 0.5 dB of scatter."""
    rng = np.random.default_rng(0)
    channels = inputs + outputs
    periods, phases = rng.uniform(20, 80, (channels, 4)), rng.uniform(0, 7, (channels, 4))
    gains = 10 ** np.sin(np.arange(lines)[:, None, None] / periods + phases)
    psd = np.empty((records, lines, channels))
    for record in psd:
        record[:] = gains @ 10 ** rng.uniform(-1, 1, 4) * 10 ** rng.normal(0, 0.05, record.shape)
    return tiebeam.Spectra(psd, np.arange(1.0, lines + 1), tuple(f"c{n}" for n in range(channels)))


def measure(size):
    spectra = synthetic(**size)
    started = time.perf_counter()
    sensor = tiebeam.VirtualSensor([f"c{n}" for n in range(size["outputs"])]).fit(spectra)
    seconds = time.perf_counter() - started
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return seconds, peak_gb, sensor.model_.from_psds.error_db.mean()


def report(title, sizes):
    def rows():
        for size in sizes:
            with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
                seconds, peak_gb, error_db = pool.submit(measure, size).result()
            yield *size.values(), f"{seconds:.1f}", f"{peak_gb:.2f}", f"{error_db:.2f}"

    print_table(title, [*map(str.capitalize, BASE), "Seconds", "Peak GB", "Held-out dB"], rows())


if __name__ == "__main__":
    tenfold = [BASE | {name: 10 * count} for name, count in BASE.items()]
    run_parts(
        __doc__,
        {
            "tenfold": lambda _: report("Ten times each size", [BASE, *tenfold]),
            "largest": lambda _: report("The largest stated size, data included", [LARGEST]),
        },
    )
