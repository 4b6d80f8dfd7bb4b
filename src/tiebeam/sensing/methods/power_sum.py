"""Each output's PSD as a weighted sum of the inputs' PSDs, fitted to relative errors.

This is the exact form for a linear structure under uncorrelated loads. Unlike `linear`, it lets
quiet records count as much as loud ones, and it is regularised.
"""

from dataclasses import dataclass

import numpy as np

from tiebeam.sensing.methods.closed_form import LinePredictor, Pooled
from tiebeam.sensing.methods.knots import Knots
from tiebeam.sensing.training.history import History, InputSpectra
from tiebeam.spectral.arrays import Flags, Floats
from tiebeam.spectral.decibels import to_db, to_psd

# Cancelling terms may not take a sum further than 10 dB below its smallest term.
_FLOOR = 0.1


def _sum_db(powers: Floats, weights: Floats) -> Floats:
    return to_db(np.maximum(powers @ weights, _FLOOR * powers.min(axis=-1, keepdims=True)))


@dataclass(frozen=True, eq=False)
class PowerSumPredictor(LinePredictor):
    typical_input_db: Floats  # (line, 1, input)
    typical_output_db: Floats  # (line, 1, output)
    weights: Floats  # (line, input, output), between PSDs relative to their typical values

    def predict_lines(self, readings: InputSpectra) -> Floats:
        powers = to_psd(readings.db - self.typical_input_db)
        return _sum_db(powers, self.weights) + self.typical_output_db


@dataclass(frozen=True)
class PowerSum(Pooled):
    name = "power-sum"

    def values_a_line(self, history: History) -> int:
        records, inputs = history.record_count, len(history.inputs)
        return 4 * inputs * max(records, inputs * len(history.outputs) // max(1, int(self.width)))

    def solve(self, history: History, lines: slice, records: Flags) -> PowerSumPredictor:
        knots = Knots.around(lines, self.width, history.line_count)
        read, inner = knots.read, knots.inner
        shares = history.shares(read, records)
        known_db, wanted_db = (
            db[read].compress(records, axis=1) for db in (history.readings.db, history.output_db)
        )
        typical_input_db = shares @ known_db
        known_db = known_db - typical_input_db
        known, wanted = to_psd(known_db), to_psd(wanted_db - shares @ wanted_db)
        # Dividing by the measured value alone would let each dip in it dominate the fit.
        size = wanted * known.mean(axis=-1, keepdims=True)
        say = knots.binned(history.usable[read][:, records, None] / size).mT
        rows, count = knots.binned(known), known.shape[-1]
        sums = np.empty((*say.shape[:2], count, count))
        for output, roots in enumerate(np.sqrt(say).swapaxes(0, 1)):
            weighted = rows * roots[..., None]
            np.matmul(weighted.mT, weighted, out=sums[:, output])
        gram, moment = knots.pooled(sums), knots.pooled((say * knots.binned(wanted).mT) @ rows)
        # The penalty draws the weights toward a plain mean of the inputs.
        weights = np.linalg.solve(
            gram + self.penalty * np.eye(count), moment[..., None] + self.penalty / count
        )
        weights = knots.at_lines(weights[..., 0].mT).astype(np.float32)
        typical_output_db = shares[inner] @ (wanted_db[inner] - _sum_db(known[inner], weights))
        return PowerSumPredictor(typical_input_db[inner], typical_output_db, weights)
