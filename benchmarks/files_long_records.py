"""Memory and time of `tiebeam spectra` on 32 channels at 2 kHz, from CSV and from TDMS.

Usage: python benchmarks/files_long_records.py [--minutes 60] [--scratch FOLDER] [--against SRC]
An hour needs 2.2 GB of disk. Each run is a fresh process, measured by its own CPU time.
With the source folder of another version, the whole files are read by both in turn, three times.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from nptdms import ChannelObject, TdmsWriter
from tables import print_table

import tiebeam

RATE_HZ, CHANNELS = 2000, 32
NAMES = [f"ch{n + 1:02}" for n in range(CHANNELS)]
# Ten seconds of white noise with unit variance, repeated, so that the files are quick to make.
NOISE = np.random.default_rng(0).normal(size=(10 * RATE_HZ, CHANNELS)).round(5)
PLAIN_SCRIPT = """
import sys, scipy.signal
if sys.argv[1].endswith(".csv"):
    import pandas
    samples = pandas.read_csv(sys.argv[1]).to_numpy()[:, 1:].T
else:
    import nptdms
    samples = [channel[:] for channel in nptdms.TdmsFile.read(sys.argv[1])["run"].channels()]
psd = [scipy.signal.welch(channel, 2000, nperseg=2000)[1] for channel in samples]
"""
# A process inherits its parent's peak memory, so a small one stands between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""


def write_csv(path, repeats):
    cells = [",".join(f"{value:.5f}" for value in row) for row in NOISE]
    with path.open("w") as file:
        file.write(",".join(["time_s", *(f"{name} [g]" for name in NAMES)]) + "\n")
        for start in range(0, repeats * len(cells), len(cells)):
            file.writelines(f"{n / RATE_HZ:.4f},{row}\n" for n, row in enumerate(cells, start))


def write_tdms(path, repeats, segments=None):
    properties = {"wf_increment": 1 / RATE_HZ, "unit_string": "g"}
    segments = segments or repeats
    columns = [np.tile(column.astype(np.float32), repeats // segments) for column in NOISE.T]
    with TdmsWriter(path) as writer:
        for _ in range(segments):
            channels = zip(NAMES, columns, strict=True)
            writer.write_segment([ChannelObject("run", n, c, properties) for n, c in channels])


def measure(*arguments, source=None):
    """CPU seconds and peak megabytes of a Python process on one thread."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment |= {"PYTHONPATH": str(source)} if source else {}
    return tuple(map(float, subprocess.check_output(command, env=environment).split()))


def measure_tiebeam(path, source=None):
    output = path.with_name("spectra.csv")
    cost = measure("-m", "tiebeam", "spectra", path, "-o", output, "--resolution", 1, source=source)
    variance = tiebeam.read_spectra(output).psd[0].sum(axis=0)
    np.testing.assert_allclose(variance, NOISE.var(axis=0), rtol=0.02)  # Parseval
    return cost


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--scratch", type=Path)
    parser.add_argument("--against", type=Path)
    arguments = parser.parse_args()
    repeats = 10 * max(1, round(arguments.minutes * 0.6))
    writers = {
        "CSV": ("record.csv", write_csv),
        "TDMS, 10 s segments": ("record.tdms", write_tdms),
        "TDMS, one segment": ("record.tdms", lambda path, count: write_tdms(path, count, 1)),
    }

    def rows(folder):
        for form, (name, write) in writers.items():
            path = Path(folder) / name
            write(path, repeats // 10)
            short_s, short_mb = measure_tiebeam(path)
            plain_s, plain_mb = measure("-c", PLAIN_SCRIPT, path)
            write(path, repeats)
            sources = [None, arguments.against] * 3 if arguments.against else [None]
            costs = np.array([measure_tiebeam(path, source) for source in sources])
            long_s, long_mb = costs[::2].min(axis=0)
            other = "{:.1f} s, {:.0f} MB".format(*costs[1::2].min(axis=0)) if sources[1:] else ""
            yield (
                form,
                f"{path.stat().st_size / 1e9:.1f} GB",
                f"{long_s:.1f} s, {long_mb:.0f} MB",
                f"{short_s:.1f} s, {short_mb:.0f} MB",
                f"{long_s / short_s:.1f}",
                f"{plain_s:.1f} s, {plain_mb:.0f} MB",
                other,
            )
            path.unlink()

    headings = ["Format", "File", "Whole", "A tenth", "Time ratio", "A tenth, plain script"]
    headings.append("Whole, other version")
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        print_table(f"{repeats / 6:g} minutes of 32 channels at 2 kHz", headings, rows(folder))


if __name__ == "__main__":
    main()
