"""Time and memory of a wall run on one core, where the time goes, and how it grows.

    python benchmarks/wall_speed.py [--release CHECKOUT]

Times are CPU seconds, from the description to the readings, without the imports. With a checkout of
another version, its facade runs take turns with these.
"""

import argparse
import cProfile
import json
import os
import pstats
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from tables import print_table

from tiebeam.simulate.masonry.analysis import analyse_run
from tiebeam.simulate.masonry.mesh import build_mesh
from tiebeam.simulate.masonry.presets.files import preset

PARTS = {
    "Triangular solves": "elastic_m",
    "Joint law": "forces_n",
    "Sparse products": "_matmul_vector",
    "Factorisation": "repeated_solve",
    "Mesh": "build_mesh",
    "Element matrices and loads": "build_specimen",
}
_FACADE_RUN = """
import json, sys, time
from tiebeam.simulate.masonry.analysis import analyse_run
from tiebeam.simulate.masonry.mesh import build_mesh
from tiebeam.simulate.masonry.presets.files import preset
start, wall = time.process_time(), preset("facade")
run = analyse_run(wall, build_mesh(wall), 0, int(sys.argv[1]), True)
strains = [*run.under_load.microstrain.flat, *run.residual.microstrain.flat]
print(json.dumps([time.process_time() - start, strains]))
"""


def against_release(checkout, runs=4):
    """Seconds a facade run with residual readings takes there and here, each in a new process."""

    def run(index, **settings):
        command = [sys.executable, "-c", _FACADE_RUN, str(index)]
        return json.loads(subprocess.check_output(command, env=os.environ | settings))

    pairs = [(run(n, PYTHONPATH=str(checkout / "src")), run(n)) for n in range(runs)]
    there_s, here_s = np.mean([(there[0], here[0]) for there, here in pairs], axis=0)
    apart = max(np.abs(np.subtract(there[1], here[1])).max() for there, here in pairs)
    return [f"{there_s:.2f}", f"{here_s:.2f}", f"{there_s / here_s:.2f}", f"{apart:.2g}"]


def timed(wall, index, residual=False):
    start = time.process_time()
    mesh = build_mesh(wall)
    run = analyse_run(wall, mesh, 0, index, residual)
    return time.process_time() - start, run.iterations, mesh.unknown_count


def peak_memory_mb():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def preset_rows():
    for name, runs in (("panel", 10), ("facade", 4)):
        for reading, residual in (("under load", False), ("under load and residual", True)):
            results = [timed(preset(name), index, residual) for index in range(runs)]
            seconds, iterations, unknowns = np.transpose(results)
            times = f"{seconds.mean():.2f} ({seconds.min():.2f} to {seconds.max():.2f})"
            counts = (f"{unknowns[0]:,.0f}", f"{iterations.mean():,.0f}")
            yield [name, reading, runs, *counts, times, f"{peak_memory_mb():.0f}"]


def profile_rows():
    with cProfile.Profile(time.process_time) as profile:
        timed(preset("facade"), 0)
    stats = pstats.Stats(profile).get_stats_profile()
    shares = {part: stats.func_profiles[f].cumtime / stats.total_tt for part, f in PARTS.items()}
    shares["The rest"] = 1 - sum(shares.values())
    return [[part, f"{share:.0%}"] for part, share in shares.items()]


def print_growth():
    """Larger panels of the same bricks, pushed to the same drift in the same number of steps."""
    panel, rows = preset("panel"), []
    for scale in (1, 2, 3, 4, 6):
        side_m = scale * panel.length_m
        wall = panel.changed(
            length_m=side_m,
            height_m=side_m,
            monitored_region={"width_m": side_m, "height_m": side_m},
            loading={"displacement_m": scale * panel.loading.displacement_m, "stop_at_damage": 1},
        )
        rows.append((*timed(wall, 0), peak_memory_mb()))
    print_table(
        "Growth",
        ["Unknowns", "Iterations", "Seconds", "Peak memory so far (MB)"],
        [
            [f"{size:,}", f"{its:,}", f"{seconds:.2f}", f"{mb:.0f}"]
            for seconds, its, size, mb in rows
        ],
    )
    seconds, iterations, unknowns, _ = np.log(rows).T
    for name, values in (("A run's time", seconds), ("An iteration's time", seconds - iterations)):
        print(f"\n{name} grows as unknowns to the power {np.polyfit(unknowns, values, 1)[0]:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", type=Path)
    if release := parser.parse_args().release:
        headings = ["Release (s)", "Here (s)", "Times as fast", "Largest difference (microstrain)"]
        print_table("A facade run with residual readings", headings, [against_release(release)])
    headings = ["Preset", "Readings", "Runs", "Unknowns", "Iterations", "Seconds a run"]
    print_table("Presets", [*headings, "Peak memory so far (MB)"], preset_rows())
    print_table("Where a facade run's time goes", ["Part", "Share"], profile_rows())
    print_growth()


if __name__ == "__main__":
    main()
