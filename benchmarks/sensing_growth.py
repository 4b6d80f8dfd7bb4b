"""How the time and memory of whole processes grow, at ten times each size."""

import tempfile
from pathlib import Path

import numpy as np
from tables import print_table
from timing import alone, run_python

import tiebeam

BASE = {"records": 15, "lines": 801, "inputs": 7, "outputs": 2}
WINDOWS, RATE_HZ = 300, 1024


def write_records(folder):
    """A model of nine channels under three loads, and a short and a long record of its inputs."""
    rng, names = np.random.default_rng(0), tuple(f"c{n}" for n in range(9))
    mix = rng.normal(size=(3, len(names)))

    def record(seconds, name):
        loads = rng.normal(size=(seconds * RATE_HZ, 3)) * rng.uniform(0.3, 3, 3)
        samples = loads @ mix + rng.normal(0, 0.02, (len(loads), len(names)))
        return tiebeam.Recording(samples, RATE_HZ, names, name)

    history = [record(30, f"run{n}") for n in range(8)]
    spectra = tiebeam.estimate_spectra(history, tiebeam.WelchSettings(4.0, (4, 400)), cross=True)
    tiebeam.VirtualSensor(names[-2:], method="transmissibility").fit(spectra).save(folder / "m")
    for seconds in (WINDOWS, 10 * WINDOWS):
        tiebeam.write_recording(record(seconds, "service"), folder / f"{seconds}.csv")


def rows(folder):
    def row(name, cost, base):
        ratios = (f"{cost[n] / base[n]:.1f}×" for n in range(3))
        return name, f"{cost.seconds:.1f}", f"{cost.peak_gb:.2f}", *ratios

    def fit(size):
        return run_python(["-m", "synthetic_spectra", *size.values()], folder)

    def predict(windows):
        command = f"-m tiebeam sense predict m {windows}.csv -o p.csv --window 1"
        return run_python(command.split(), folder)

    base = fit(BASE)
    yield row("Fit: " + ", ".join(f"{count} {name}" for name, count in BASE.items()), base, base)
    for name, count in BASE.items():
        yield row(f"Ten times the {name}", fit(BASE | {name: 10 * count}), base)
    alone(write_records, folder)
    base = predict(WINDOWS)
    yield row(f"`sense predict`: {WINDOWS} windows", base, base)
    yield row("Ten times the windows", predict(10 * WINDOWS), base)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        headings = ["Work", "Seconds", "Peak GB", "Time", "CPU time", "Memory"]
        print_table("Growth of sensing", headings, rows(Path(name)))
