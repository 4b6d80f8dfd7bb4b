"""Speed and memory of damage diagnosis, as ratios to peers in the same run."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from diagnosis_data import DAMAGE_CLASSES, wall_task
from diagnosis_peers import HAS_SKADA, scaled, skada_network
from sensing_tasks import run_parts
from tables import print_table
from timing import best_seconds

import tiebeam
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.settings import Settings

MILLION = 10**6
# Runs a command as `python -m tiebeam` does, then says whether it imported JAX.
WATCHED = "import atexit, runpy, sys; atexit.register(lambda: print('jax' in sys.modules)); "
WATCHED += "runpy.run_module('tiebeam', run_name='__main__')"


def arrays(data):
    task = wall_task("independent", data)
    source, target = scaled(task.source.features, task.target.features)
    return source, Classes.of(task.source).find(task.source.labels), target


@cache
def skada_seconds_a_step(data):
    """Without its imports and its first steps."""
    skada_network(*arrays(data), seed=0, steps=1)
    started = time.perf_counter()
    _, steps = skada_network(*arrays(data), seed=0)
    return (time.perf_counter() - started) / steps


def training(data):
    from tiebeam.diagnosis.networks.training import HALF_BATCH
    from tiebeam.nn.adversarial import Examples, new_networks, ramp, train

    source, labels, target = arrays(data)
    rng, steps, rows = np.random.default_rng(0), Settings.steps, np.vstack([source, target])
    label_weights, domain_weights = np.zeros((2, len(rows), labels.max() + 1), np.float32)
    label_weights[np.arange(len(source)), labels] = domain_weights[:, 0] = 1
    examples = Examples(rows.astype(np.float32), label_weights, domain_weights)
    halves = (0, len(source)), (len(source), len(rows))
    batches = np.hstack([rng.integers(*half, (steps, HALF_BATCH), np.int32) for half in halves])
    networks = new_networks(source.shape[1], labels.max() + 1, rng)
    own = best_seconds(lambda: np.asarray(train(networks, examples, batches, ramp(steps))[1]), 8)
    seconds = {"tiebeam, once compiled": own / steps}
    if HAS_SKADA:
        seconds["skada"] = skada_seconds_a_step(data)
    slowest = max(seconds.values())
    print_table(
        f"DANN training, {2 * HALF_BATCH} rows a step",
        ["Trainer", "Rows a second", "Ratio"],
        [(n, f"{2 * HALF_BATCH / s:,.0f}", f"{slowest / s:.0f}×") for n, s in seconds.items()],
    )


def whole_commands(data):
    panel, facade = (data.resolve() / "masonry-simulated" / f"{n}.csv" for n in ("panel", "facade"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "one.csv").write_text("".join(facade.read_text().splitlines(True)[:2]))
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(folder / "compiled")}

        def python(*arguments):
            command = [sys.executable, *arguments]
            return lambda: subprocess.run(
                command, cwd=folder, env=environment, check=True, capture_output=True, text=True
            )

        def compiled():
            return len(list((folder / "compiled").glob("*-cache")))

        tables = "--source", panel, "--target", facade
        fit = python("-m", "tiebeam", "diagnose", "fit", *tables, "-o", "m")
        cold, first = best_seconds(fit, 1), compiled()
        warm, second = best_seconds(fit, 2), compiled() - first
        predict = "diagnose", "predict", "m", "one.csv", "-o", "p.csv"
        pandas = best_seconds(python("-c", "import pandas"), 7)
        predicting = best_seconds(python("-m", "tiebeam", *predict), 7)
        has_jax = python("-c", WATCHED, *predict)().stdout.split()[-1] == "True"
    peer = skada_seconds_a_step(data) * Settings.steps if HAS_SKADA else np.nan
    ratio = f"{predicting / pandas:.2f}× as long, {'with' if has_jax else 'without'} JAX"
    rows = [
        (f"skada DANN, {Settings.steps} steps, without start-up", f"{peer:.1f}", "", ""),
        ("diagnose fit, first run", f"{cold:.1f}", f"{peer / cold:.1f}× faster", first),
        ("diagnose fit, later runs", f"{warm:.1f}", f"{peer / warm:.1f}× faster", second),
        ("import pandas", f"{pandas:.2f}", "", ""),
        ("diagnose predict, one row", f"{predicting:.2f}", ratio, ""),
    ]
    print_table("Whole processes", ["Work", "Seconds", "Ratio", "Loops compiled"], rows)


def enlarged(table, rows):
    """Rows drawn again and again, each with 1 microstrain of fresh noise."""
    rng = np.random.default_rng(0)
    drawn = table.take_rows(rng.integers(len(table), size=rows))
    noisy = drawn.features + rng.normal(size=drawn.features.shape)
    return replace(drawn, features=noisy.round(2), times=np.arange(rows))


def measure_fit(data, source_rows, target_rows):
    task = wall_task("independent", data)
    source, target = enlarged(task.source, source_rows), enlarged(task.target, target_rows)
    classifier = tiebeam.DamageClassifier(classes=DAMAGE_CLASSES, random_state=0)
    seconds = best_seconds(lambda: classifier.fit(source, X_target=target), 2)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def write_target(data, rows, path):
    table = enlarged(wall_task("independent", data).target, rows)
    tiebeam.write_table(table.to_frame(), path)


def measure_command(*arguments):
    command = [sys.executable, "-m", "tiebeam", "diagnose", *arguments]
    seconds = best_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 1)
    return seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss


def alone(work, *arguments):
    """In a new process, so that the peak memory is this work's own."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def growth(data):
    def row(name, work, *arguments):
        seconds, peak_kib = alone(work, *arguments)
        return name, f"{seconds:.1f}", f"{peak_kib * 1024 / 1e9:.2f}"

    def rows(folder):
        for size in ((3000, 1000), (30_000, 1000), (3000, 10_000)):
            yield row(
                "Fit, {:,} source and {:,} target rows".format(*size), measure_fit, data, *size
            )
        source = "--source", data / "masonry-simulated" / "panel.csv"
        table, model, output = (folder / name for name in ("rows.csv", "m", "p.csv"))
        for count in (MILLION // 10, MILLION):
            alone(write_target, data, count, table)
            fit = "fit", *source, "--target", table, "--classes", ",".join(DAMAGE_CLASSES)
            yield row(f"diagnose fit, {count:,} rows", measure_command, *fit, "-o", model)
            predict = "predict", model, table, "-o", output
            yield row(f"diagnose predict, {count:,} rows", measure_command, *predict)

    with tempfile.TemporaryDirectory() as name:
        print_table("Growth, with 12 sensors", ["Work", "Seconds", "Peak GB"], rows(Path(name)))


if __name__ == "__main__":
    run_parts(__doc__, {"training": training, "commands": whole_commands, "growth": growth})
