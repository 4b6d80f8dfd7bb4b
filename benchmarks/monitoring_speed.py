"""Time and memory of whole commands on 64 hourly sensors, for one year and for ten."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from tables import print_table

import tiebeam
from tiebeam.simulate.masonry.case_study.tables import load_case_study

SENSORS = 64


def write_years(folder):
    facade = load_case_study("facade", "residual")
    run = facade.take_rows(facade.groups == "facade000")
    wide = replace(
        run,
        features=run.features[:, np.arange(SENSORS) % len(run.channels)],
        channels=tuple(f"s{n:02} [microstrain]" for n in range(SENSORS)),
    )
    table = tiebeam.simulate_building(wide, {"2031-09-15": "moderate"}, days=3653).to_frame()
    for years in (1, 10):
        tiebeam.write_table(table[: 8766 * years].drop(columns="label"), folder / f"{years}.csv")


def measure(folder, command):
    started = time.perf_counter()
    words = [sys.executable, "-m", "tiebeam", *command.split()]
    process = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return f"{time.perf_counter() - started:.1f}", f"{usage.ru_maxrss / 2**20:.2f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        # In a process of its own, because a child's peak memory starts from its parent's.
        if sys.argv[1:]:
            sys.exit(write_years(Path(sys.argv[1])))
        subprocess.run([sys.executable, __file__, name], check=True)
        commands = {
            "`diagnose fit`, a baseline of one year": "diagnose fit --healthy 1.csv -o 1.tiebeam",
            "`diagnose fit`, of ten years": "diagnose fit --healthy 10.csv -o 10.tiebeam",
            "`diagnose predict`, one year": "diagnose predict 1.tiebeam 1.csv -o out.csv",
            "`diagnose predict`, ten years": "diagnose predict 1.tiebeam 10.csv -o out.csv",
        }
        rows = ((work, *measure(name, command)) for work, command in commands.items())
        print_table(f"{SENSORS} hourly sensors", ["Work", "Seconds", "Peak GB"], rows)
