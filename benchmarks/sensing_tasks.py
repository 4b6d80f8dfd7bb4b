"""The sensing tasks that the benchmarks share."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import tiebeam
from tiebeam.cli.compile_cache import enable_compile_cache
from tiebeam.simulate.shell.description import ShellDescription

LOADS = ("pressure", "shaker1", "shaker2")
SHELL_OUTPUTS = ("p8", "p9")
PAINTER_OUTPUTS = ("ch06", "ch07", "ch08")
PAINTER_WELCH = tiebeam.WelchSettings(0.1953125, (0.5, 20))


@dataclass(frozen=True)
class Task:
    spectra: tiebeam.Spectra
    outputs: tuple[str, ...]
    loads: tuple[str, ...] = ()

    def compare(self, methods=None):
        return tiebeam.compare_sensing(
            self.spectra, self.outputs, loads=self.loads, methods=methods
        )

    def first(self, groups):
        names = sorted(set(self.spectra.groups))[:groups]
        kept = np.flatnonzero(np.isin(self.spectra.groups, names))
        return replace(self, spectra=self.spectra.take_records(kept))


def shell(runs=14, seed=0, **tables):
    """The built-in shell, with any tables of its description changed."""
    return tiebeam.simulate_shell(ShellDescription(**tables), runs=runs, seed=seed)


def shell_regimes(runs=80, seed=20):
    """A shell in three states: as built, 6% stiffer, and twice as damped."""
    states = ({}, {"youngs_modulus_pa": 222.6e9}, {"damping_ratio": 0.02})
    band = {"max_frequency_hz": 1600, "lines": 201}
    parts = [shell(runs, seed + n, shell=state, measurement=band) for n, state in enumerate(states)]
    psd = np.concatenate([part.psd for part in parts])
    return tiebeam.Spectra(psd, parts[0].frequency_hz, parts[0].channels)


def shell_from_records():
    description = ShellDescription(measurement={"max_frequency_hz": 1600, "lines": 401})
    records = list(tiebeam.simulate_shell_records(description, runs=14, seed=30))
    return tiebeam.estimate_spectra(records, tiebeam.WelchSettings(4.0, (0, 1600)), cross=True)


def steel_bridge(data):
    welch = tiebeam.WelchSettings(0.5, (0.5, 12))
    return Task(
        tiebeam.read_spectra(data / "steel-bridge", welch=welch), ("B6182", "B7030", "B7039")
    )


def main_tasks(data):
    """Functions that make each task, by name."""
    painter = data / "painter-street"
    return {
        "Painter Street, spectra": lambda: Task(
            tiebeam.read_spectra(painter / "spectra.csv"), PAINTER_OUTPUTS
        ),
        "Painter Street, time records": lambda: Task(
            tiebeam.read_spectra(painter / "records", welch=PAINTER_WELCH), PAINTER_OUTPUTS
        ),
        "Gearbox": lambda: Task(tiebeam.read_spectra(data / "gearbox" / "spectra.csv"), ("a3",)),
        "Shell, 14 records": lambda: Task(shell(), SHELL_OUTPUTS, LOADS),
    }


def further_tasks(data):
    main = main_tasks(data)
    painter, gearbox = main["Painter Street, spectra"], main["Gearbox"]
    coarse = {"lines": 401}
    return {
        "Painter Street, ch16 ch18 ch20": lambda: replace(
            painter(), outputs=("ch16", "ch18", "ch20")
        ),
        "Painter Street, 8 records": lambda: painter().first(8),
        "Painter Street, ch07 from ch17 alone": lambda: Task(
            painter().spectra.select_channels(["ch07", "ch17"]), ("ch07",)
        ),
        "Gearbox, a4": lambda: replace(gearbox(), outputs=("a4",)),
        "Gearbox, 6 runs": lambda: gearbox().first(6),
        "Shell, 6 records": lambda: Task(shell(6, 10, measurement=coarse), ("p3", "p4"), LOADS),
        "Shell, time records": lambda: Task(shell_from_records(), SHELL_OUTPUTS, LOADS),
        "Shell, 240 records in 3 regimes": lambda: Task(shell_regimes(), SHELL_OUTPUTS, LOADS),
    }


def design_tasks(data):
    """Other outputs and seeds than the scored tasks', on which to judge `auto`'s ingredients."""
    main = main_tasks(data)

    def painter():
        spectra = main["Painter Street, spectra"]().spectra
        others = [c.name for c in spectra.channels if c.name not in PAINTER_OUTPUTS]
        return Task(spectra.select_channels(others), ("ch09", "ch10", "ch11"))

    return {
        "Painter Street": painter,
        "Gearbox": lambda: replace(main["Gearbox"](), outputs=("a2",)),
        "Shell": lambda: Task(shell(14, 101, measurement={"lines": 401}), SHELL_OUTPUTS, LOADS),
        "Shell in 3 regimes": lambda: Task(shell_regimes(20, seed=110), SHELL_OUTPUTS, LOADS),
    }


def run_parts(description, parts):
    """Run the parts named on the command line, or all. Each takes the data folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--data", type=Path, required=True, help="the folder of measured data")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    enable_compile_cache()
    with tiebeam.workers(arguments.jobs):
        for name in arguments.parts or parts:
            parts[name](arguments.data)
