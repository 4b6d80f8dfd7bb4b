"""Chains of networks for every fold, seed and trial setting, trained together on all cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from threading import Event

import joblib
import numpy as np

from tiebeam.nn.lanes import Lanes, Weights
from tiebeam.progress import task
from tiebeam.sensing.methods.base import Effort, own_fold
from tiebeam.sensing.methods.line_features import FeatureView
from tiebeam.sensing.methods.networks.sweep import FIRST_LINE_STEPS, Sweep
from tiebeam.sensing.training.history import History
from tiebeam.spectral.along_lines import stretches
from tiebeam.spectral.arrays import Flags, Floats

HIDDEN_UNITS = 16
_RATE = 0.05
_TUNING_LINES = 192
_TUNING_VALUES = 600_000
# Two rounds of three values each: a coarse one about the start, then a fine one about the best.
_START = (0.5, 10.0)
_ROUNDS = ((16.0, 32.0), (3.0, 3.2))


@dataclass(frozen=True, eq=False)
class Chains:
    history: History
    view: FeatureView
    output_scale_db: Floats
    steps: int
    transfer: bool
    both_directions: bool
    rng: np.random.Generator
    sister_layers: tuple[Floats, Floats, Floats] | None = None  # each (line, member, ...)

    def choose_penalties(self) -> tuple[float, float]:
        """The weight decay and the pull toward the neighbour with the least held-out error."""
        history, folds = self.history, self.history.splits[1:]
        affordable = _TUNING_VALUES // (history.record_count * self.view.recipe.count)
        runs = stretches(history.line_count, min(_TUNING_LINES, max(64, affordable)))
        decay, pull = _START
        with task("Choosing the networks' penalties", len(_ROUNDS)) as advance:
            for decay_ratio, pull_ratio in _ROUNDS:
                pulls = (pull / pull_ratio, pull, pull * pull_ratio) if self.transfer else (0.0,)
                trials = list(product((decay / decay_ratio, decay, decay * decay_ratio), pulls))
                records = np.tile(folds, (len(trials), 1))
                held_out_db, _ = self.run(records, np.repeat(trials, len(folds), 0), runs, 0)
                errors = [history.squared_error(db, np.r_[tuple(runs)]) for db in held_out_db]
                decay, pull = trials[int(np.argmin(errors))]
                advance()
        return decay, pull

    def train(self, decay: float, pull: float, seeds: int) -> tuple[Floats, list[Floats], Effort]:
        """Held-out predictions, the ensemble's layers and bias, and one chain's effort."""
        splits, line_count = self.history.splits, self.history.line_count
        records = np.concatenate([splits[:1].repeat(seeds, axis=0), splits[1:]])
        penalties = np.tile((decay, pull), (len(records), 1))
        with task(f"Training networks on {line_count} lines"):
            held_out_db, layers = self.run(records, penalties, [slice(0, line_count)], seeds)
        steps = np.full(line_count, self.steps)
        steps[0] = max(self.steps, FIRST_LINE_STEPS)
        start_db, end_db = np.sqrt(layers.pop()[:, 0].mean(axis=-1)).T
        return held_out_db[0], layers, Effort(steps, start_db, end_db)

    def prior(self, lane_count: int, downward: bool) -> Weights:
        """Where training starts: a sister's weights, or random units with no say in the output."""
        if self.sister_layers is not None:
            return Weights(*(layer[:, [-1 if downward else 0]] for layer in self.sister_layers))
        leading = (1, lane_count) if self.transfer else (self.history.line_count, 1)
        features, outputs = self.view.recipe.count + 1, len(self.output_scale_db)
        hidden = self.rng.standard_normal((*leading, HIDDEN_UNITS, features), np.float32)
        return Weights(
            hidden=hidden * np.float32(0.5 / np.sqrt(features)),
            readout=np.zeros((*leading, outputs, HIDDEN_UNITS), np.float32),
            linear=np.zeros((*leading, outputs, features), np.float32),
        )

    def run(
        self, records: Flags, penalties: Floats, runs: list[slice], kept: int
    ) -> tuple[Floats, list[Floats]]:
        """Train `kept` lanes on all records, followed by one lane a fold for each setting.

        Returns held-out decibels (setting, line, record, output) and, of the kept lanes, the three
        layers, the bias and the squared training errors.
        """
        history = self.history
        lanes = Lanes(records, penalties[:, 0], penalties[:, 1], np.full(len(records), _RATE))
        sweeps = [
            Sweep(
                history,
                self.view,
                self.output_scale_db,
                self.prior(len(records), downward),
                lanes,
                runs,
                self.steps,
                self.transfer,
                downward,
                kept,
            )
            for downward in (False, True)[: 1 + self.both_directions]
        ]
        visited = np.r_[tuple(runs)]
        folds = len(history.splits) - 1
        settings = (len(records) - kept) // folds
        held_out = np.empty(
            (len(sweeps), settings, len(visited), *history.output_db[0].shape), "f4"
        )
        outputs = len(self.output_scale_db)
        shapes = [*(layer.shape[2:] for layer in sweeps[0].prior), (outputs,), (2, outputs)]
        layers = [np.empty((len(visited), kept * len(sweeps), *shape), "f4") for shape in shapes]

        def collect(index: int, cancelled: Event) -> None:
            for lines, trained in sweeps[index].run():
                rows = np.searchsorted(visited, lines)
                for setting in range(settings):
                    by_fold = trained.outputs[:, kept + setting * folds :][:, :folds]
                    held_out[index, setting, rows] = own_fold(history, by_fold)
                for whole, part in zip(layers, (*trained.weights, *trained[2:]), strict=True):
                    whole[rows, index * kept : (index + 1) * kept] = part
                if cancelled.is_set():
                    return

        _side_by_side(collect, len(sweeps))
        return held_out.mean(axis=0), layers


def _side_by_side(work: Callable[[int, Event], None], count: int) -> None:
    """Run jobs on threads: a compiled loop this small uses one core, and releases the GIL."""
    # Worker processes learn their share of the cores from this variable.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    cores = int(limit) if limit.isdigit() else joblib.cpu_count()
    cancelled = Event()
    with ThreadPoolExecutor(max(1, min(count, cores))) as pool:
        try:
            list(pool.map(lambda index: work(index, cancelled), range(count)))
        finally:
            cancelled.set()
