"""Chains of networks for every fold and seed, trained together on all cores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from threading import Event, Lock

import numpy as np

from tiebeam.nn.lanes import Lanes, Trained, Weights
from tiebeam.parallel.threads import in_threads
from tiebeam.progress import task
from tiebeam.sensing.methods.base import Effort, own_fold
from tiebeam.sensing.methods.components import steady_directions
from tiebeam.sensing.methods.line_features import FeatureView
from tiebeam.sensing.methods.networks.sweep import (
    HIDDEN_UNITS,
    LINES_A_CALL,
    MOST_FEATURES,
    Block,
    Sweep,
    pad_records,
)
from tiebeam.sensing.methods.tuning import descend
from tiebeam.sensing.training.history import History
from tiebeam.spectral.along_lines import runs_of, stretches
from tiebeam.spectral.arrays import Floats

_RATE = 0.05
_FIRST_LINE_STEPS = 300
_TUNING_LINES = 128
_TUNING_VALUES = 600_000
# The best decay rises with the pull, so with transfer it is sought as a share of the pull.
_LADDERS = {
    "pull": tuple(4.0**power for power in range(-2, 6)),
    "share": tuple(0.1 * 4.0**power for power in range(-3, 4)),
}
_START = {"pull": 1.0, "share": 0.1}


@dataclass(frozen=True, eq=False)
class Chains:
    history: History
    view: FeatureView
    output_scale_db: Floats
    steps: int
    transfer: bool
    both_directions: bool
    seeds: int
    rng: np.random.Generator
    sister_layers: tuple[Floats, Floats, Floats] | None = None  # each (line, member, ...)

    def choose_penalties(self) -> tuple[float, float]:
        """The weight decay and the pull toward the neighbour with the least held-out error."""
        history = self.history
        affordable = _TUNING_VALUES // (history.record_count * self.view.recipe.count)
        # Without transfer, a line takes many steps, and needs no neighbours to settle in.
        wanted = min(_TUNING_LINES, max(64, affordable)) if self.transfer else 64
        runs = stretches(history.line_count, wanted, LINES_A_CALL)
        sample = {run.start: self._block(run) for run in runs}

        def penalties(settings: dict[str, float]) -> tuple[float, float]:
            return settings["share"] * settings["pull"], settings["pull"] * self.transfer

        def held_out_error(settings: dict[str, float]) -> float:
            held_out_db = self._run(runs, lambda run: sample[run.start], *penalties(settings))
            return history.squared_error(held_out_db, np.r_[tuple(runs)])

        ladders = _LADDERS if self.transfer else {"pull": _LADDERS["pull"]}
        with task("Choosing the networks' penalties"):
            return penalties(descend(held_out_error, ladders, _START))

    def train(self, decay: float, pull: float) -> tuple[Floats, list[Floats], Effort]:
        """Held-out predictions, the ensemble's layers and bias, and one chain's effort."""
        line_count, outputs = self.history.line_count, len(self.output_scale_db)
        members, features = self.seeds * len(self._priors), self.view.recipe.count + 1
        shapes = (HIDDEN_UNITS, features), (outputs, HIDDEN_UNITS), (outputs, features), (outputs,)
        layers = [np.empty((line_count, members, *shape), np.float32) for shape in shapes]
        errors_db = np.empty((2, line_count), np.float32)

        def keep(direction: int, block: Block, trained: Trained) -> None:
            first, readout = (layer[:, : self.seeds] for layer in trained.weights)
            first = first if block.basis is None else first @ block.basis.T
            bias = block.centre - self._lane_means(block, trained.errors)[:, : self.seeds, :, 0]
            parts = first[:, :, :HIDDEN_UNITS], readout, first[:, :, HIDDEN_UNITS:], bias
            for whole, part in zip(layers, parts, strict=True):
                whole[block.lines, direction * self.seeds : (direction + 1) * self.seeds] = part
            if direction == 0:
                errors = np.stack([trained.start_errors[:, :1], trained.errors[:, :1]])
                squares = self._lane_means(block, (errors - self._lane_means(block, errors)) ** 2)
                squares = squares[:, :, 0, :, 0] * self.output_scale_db**2
                errors_db[:, block.lines] = np.sqrt(squares.mean(axis=-1))

        with task(f"Training networks on {line_count} lines"):
            runs = list(runs_of(LINES_A_CALL, line_count))
            held_out_db = self._run(runs, self._block, decay, pull, keep)
        steps = np.full(line_count, self.steps)
        steps[0] = self._first_steps
        return held_out_db, layers, Effort(steps, *errors_db)

    @property
    def _first_steps(self) -> int:
        return max(self.steps, _FIRST_LINE_STEPS * self.transfer)

    @cached_property
    def _records(self) -> Floats:
        """(lane, padded record): a lane on all records for each seed, then one for each fold."""
        splits = self.history.splits
        return pad_records(np.concatenate([splits[:1].repeat(self.seeds, axis=0), splits[1:]]))

    @cached_property
    def _block(self) -> Callable[[slice], Block]:
        # A sister's weights reach every feature, so they can't be trained on in fewer.
        reduced = self.view.recipe.count > MOST_FEATURES and self.sister_layers is None
        steady = steady_directions(self.history, self.view) if reduced else None
        return partial(Block.of, self.history, self.view, self.output_scale_db, steady)

    @cached_property
    def _priors(self) -> list[Weights]:
        """Where each direction starts: a sister's weights, or random units with no say."""
        directions = (0, -1)[: 1 + self.both_directions]
        if self.sister_layers is not None:
            hidden, readout, linear = self.sister_layers
            layers = np.concatenate([hidden, linear], axis=2), readout
            return [Weights(*(layer[:, [member]] for layer in layers)) for member in directions]
        leading = (1, len(self._records)) if self.transfer else (self.history.line_count, 1)
        features, outputs = self.view.recipe.count + 1, len(self.output_scale_db)
        shape = len(directions), *leading, HIDDEN_UNITS + outputs, features
        first = self.rng.standard_normal(shape, np.float32) * np.float32(0.5 / np.sqrt(features))
        first[..., HIDDEN_UNITS:, :] = 0
        return [Weights(f, np.zeros((*leading, outputs, HIDDEN_UNITS), np.float32)) for f in first]

    def _lane_means(self, block: Block, values: Floats) -> Floats:
        """Of (..., line, lane, output, record), over the records that each lane learns from."""
        say = (self._records[: values.shape[-3]] * block.usable[:, None])[..., None]
        return np.asarray(values @ (say / say.sum(axis=2, keepdims=True)))

    def _run(
        self,
        runs: list[slice],
        block_of: Callable[[slice], Block],
        decay: float,
        pull: float,
        keep: Callable[[int, Block, Trained], None] | None = None,
    ) -> Floats:
        """Held-out decibels (line of the runs, record, output), as a mean over the directions."""
        history, priors, cancelled = self.history, self._priors, Event()
        lanes = Lanes(self._records, *np.array([decay, pull, _RATE, self.transfer], np.float32))
        visited = np.r_[tuple(runs)]
        misses, adding = np.zeros((len(visited), *history.output_db[0].shape), np.float32), Lock()

        def blocks(runs: list[slice]) -> Iterator[Block]:
            return (block_of(run) for run in runs if not cancelled.is_set())

        def follow(chain: tuple[int, list[slice]]) -> None:
            direction, runs = chain
            sweep = Sweep(priors[direction], lanes, self.steps, self._first_steps, bool(direction))
            for block, trained in sweep.run(blocks(runs[::-1] if direction else runs)):
                errors = trained.errors - self._lane_means(block, trained.errors)
                rows = np.searchsorted(visited, np.r_[block.lines])
                with adding:  # two terms give the same sum in either order
                    misses[rows] += own_fold(history, errors[:, self.seeds :].mT)
                if keep is not None:
                    keep(direction, block, trained)

        # Without transfer no line waits for another, so every block can have a core.
        pieces = [runs] if self.transfer else [[run] for run in runs]
        in_threads(follow, [(n, piece) for n in range(len(priors)) for piece in pieces], cancelled)
        misses *= self.output_scale_db / len(priors)
        for run in runs:
            misses[np.searchsorted(visited, np.r_[run])] += history.output_db[run]
        return misses
