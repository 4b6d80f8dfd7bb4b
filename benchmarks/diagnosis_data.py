"""What the diagnosis benchmarks share: their tasks, and one way to fit and score."""

import argparse
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from tiebeam import DamageClassifier, TiebeamWarning, read_observations
from tiebeam.cli.compile_cache import enable_compile_cache
from tiebeam.data.observations import Observations
from tiebeam.diagnosis.predict import diagnose_table
from tiebeam.diagnosis.results.decisions import plausible
from tiebeam.diagnosis.results.scores import score
from tiebeam.simulate.masonry.campaign import read_wall, simulate_wall
from tiebeam.simulate.masonry.case_study.tables import load_case_study

DAMAGE_CLASSES = ("undamaged", "slight", "moderate", "severe")
WALL_TASKS = ("independent", "under-load", "residual")


@dataclass(frozen=True)
class Task:
    name: str
    source: Observations
    target: Observations
    classes: tuple | None = None


def parser(description: str, seeds: int) -> argparse.ArgumentParser:
    enable_compile_cache()
    warnings.simplefilter("ignore", TiebeamWarning)
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--data", type=Path, help="folder of the outside data sets")
    arguments.add_argument("--seeds", type=int, default=seeds)
    return arguments


def wall_task(name: str, data: Path | None) -> Task | None:
    """Panel to facade: from the independent model in `data`, or from tiebeam's own simulator."""
    if name == "independent":
        if data is None:
            return None
        tables = [data / "masonry-simulated" / f"{wall}.csv" for wall in ("panel", "facade")]
        return Task("Independent model", *map(read_observations, tables), DAMAGE_CLASSES)
    if name == "unseen":
        return Task("Unseen walls", _unseen("panel", 60), _unseen("facade", 20), DAMAGE_CLASSES)
    tables = (load_case_study(wall, name) for wall in ("panel", "facade"))
    return Task(f"tiebeam's walls, {name.replace('-', ' ')}", *tables, DAMAGE_CLASSES)


def _unseen(preset: str, runs: int) -> Observations:
    """Another bond, noisier sensors and new specimens. Never judge a design by these."""
    sensors = {"gauge_factor_scatter": 0.05, "noise_microstrain": 4.0}
    wall = read_wall(preset).changed(bond="running", smart_bricks=sensors)
    return simulate_wall(wall, runs, seed=11000).observations()


def anonymous(table: Observations, seed: int) -> Observations:
    """The rows in random order, without their groups and times."""
    order = np.random.default_rng(seed).permutation(len(table))
    return replace(table.take_rows(order), groups=None, times=None)


def fit(task, target, method, seed, healthy=None, labelled=None, **settings):
    """The task's source may be a list of several."""
    classifier = DamageClassifier(method, classes=task.classes, random_state=seed, **settings)
    unlabelled = replace(anonymous(target, seed), labels=None)
    classifier.fit(task.source, X_target=unlabelled, X_healthy=healthy, X_labelled=labelled)
    return classifier.model_


def scores(model, table: Observations):
    """With `held`, the share of rows whose plausible classes hold the truth, and their `size`."""
    found = diagnose_table(model, replace(table, times=None), explain=False)
    truth = model.classes.find(table.labels)
    own = score(truth, found.ranked_probabilities, model.classes, found.verdicts)
    chosen = plausible(found.ranked_probabilities, found.verdicts)
    held, size = chosen[np.arange(len(truth)), truth].mean(), chosen.sum(axis=1).mean()
    return SimpleNamespace(**vars(own), held=held, size=size)


def split_off_healthy(target: Observations) -> tuple[Observations, Observations]:
    """The other groups' rows, and the undamaged rows of the first 30% of the groups."""
    groups = np.unique(target.groups)
    is_early = np.isin(target.groups, groups[: round(0.3 * len(groups))])
    is_healthy = target.labels == DAMAGE_CLASSES[0]
    return target.take_rows(~is_early), target.take_rows(is_early & is_healthy)
