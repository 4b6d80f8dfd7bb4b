"""One pass of the compiled loop along the frequency lines, in blocks that bound memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import jax
import numpy as np

from tiebeam.nn.lanes import Lanes, Lines, Trained, Weights, first_carry, train_chain
from tiebeam.sensing.methods.line_features import FeatureView
from tiebeam.sensing.training.history import History
from tiebeam.spectral.arrays import Floats, Indices

# The first line has no neighbour to start from.
FIRST_LINE_STEPS = 300
# Whole vector registers, and one compiled loop for histories of nearly the same size.
_RECORD_MULTIPLE = 8
_VALUES_A_CALL = 12_000_000


def _pad_records(values: Floats) -> Floats:
    widths = [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % _RECORD_MULTIPLE)]
    return np.pad(values.astype(np.float32), widths)


@dataclass(frozen=True, eq=False)
class Sweep:
    history: History
    view: FeatureView
    output_scale_db: Floats  # (output,): a network's unit of output
    prior: Weights
    lanes: Lanes
    runs: Sequence[slice]  # the lines to visit, in rising order
    steps: int
    transfer: bool = True
    downward: bool = False
    kept_lanes: int = 0  # the first lanes, whose weights are returned

    def _blocks(self) -> list[list[slice]]:
        """The runs, regrouped into calls of bounded size. Most histories need only one."""
        records, outputs = self.history.output_db.shape[1:]
        values_a_line = records * (self.prior.hidden.shape[-1] + len(self.lanes.decay) * outputs)
        values_a_line += self.kept_lanes * sum(layer[0, 0].size for layer in self.prior)
        size = max(1, _VALUES_A_CALL // values_a_line)
        if sum(run.stop - run.start for run in self.runs) <= size:
            return [list(self.runs)]
        return [
            [slice(start, min(start + size, run.stop))]
            for run in self.runs
            for start in range(run.start, run.stop, size)
        ]

    def run(self) -> Iterator[tuple[Indices, Trained]]:
        """Yield each block's lines and results. Outputs are dB (line, lane, record, output)."""
        order = -1 if self.downward else 1
        blocks = self._blocks()[::order]
        size = max(sum(run.stop - run.start for run in block) for block in blocks)
        lanes = Lanes(_pad_records(self.lanes.records), *map(np.float32, self.lanes[1:]))
        carry = first_carry(Weights(*(layer[:1] for layer in self.prior)), len(lanes.decay))
        for block in blocks:
            numbers = np.r_[tuple(block)][::order]
            count = len(numbers)
            # A short block repeats its last line, without training, to keep the compiled shape.
            rows = np.minimum(np.arange(size), count - 1)
            steps = np.where(np.arange(size) < count, self.steps, 0).astype(np.int32)
            if block is blocks[0]:
                steps[0] = max(self.steps, FIRST_LINE_STEPS)
            features = np.concatenate([self.view.features(run) for run in block])[::order]
            features = np.pad(features, ((0, 0), (0, 0), (0, 1)), constant_values=1)
            level_db = np.concatenate([self.view.level_db(run) for run in block])[::order]
            targets = (self.history.output_db[numbers] - level_db) / self.output_scale_db
            # Centring spares float32 a large offset. Each lane's bias undoes it exactly.
            centre = targets.mean(axis=1, keepdims=True)
            lines = Lines(
                features=_pad_records(features.mT[rows]),
                targets=_pad_records((targets - centre).mT[rows]),
                usable=_pad_records(self.history.usable[numbers[rows]]),
                steps=steps,
            )
            prior = Weights(*(p if len(p) == 1 else p[numbers[rows]] for p in self.prior))
            carry, trained = train_chain(
                carry, prior, lines, lanes, transfer=self.transfer, kept_lanes=self.kept_lanes
            )
            outputs, weights, bias, squares = jax.tree.map(
                lambda a, n=count: np.asarray(a)[:n], trained
            )
            outputs = outputs.mT[:, :, : self.history.record_count] + centre[:, None]
            outputs_db = outputs * self.output_scale_db + level_db[:, None]
            yield (
                numbers,
                Trained(outputs_db, weights, bias + centre, squares * self.output_scale_db**2),
            )
