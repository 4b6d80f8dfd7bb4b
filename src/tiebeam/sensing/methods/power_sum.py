"""Each output's PSD as a weighted sum of the inputs' PSDs, fitted to relative errors.

This is the exact form for a linear structure under uncorrelated loads. Unlike `linear`, it lets
quiet records count as much as loud ones, and it is regularised.
"""

from dataclasses import dataclass

import numpy as np

from tiebeam.sensing.methods.closed_form import LinePredictor, Pooled
from tiebeam.sensing.training.history import History, InputSpectra
from tiebeam.spectral.along_lines import smooth, with_neighbours
from tiebeam.spectral.arrays import Flags, Floats
from tiebeam.spectral.decibels import to_db, to_psd

# Cancelling terms may not take a sum further than 10 dB below its smallest term.
_FLOOR = 0.1


def _sum_db(relative_db: Floats, weights: Floats) -> Floats:
    powers = to_psd(relative_db)
    return to_db(np.maximum(powers @ weights, _FLOOR * powers.min(axis=-1, keepdims=True)))


@dataclass(frozen=True, eq=False)
class PowerSumPredictor(LinePredictor):
    typical_input_db: Floats  # (line, 1, input)
    typical_output_db: Floats  # (line, 1, output)
    weights: Floats  # (line, input, output), between PSDs relative to their typical values

    def predict_lines(self, readings: InputSpectra) -> Floats:
        return _sum_db(readings.db - self.typical_input_db, self.weights) + self.typical_output_db


@dataclass(frozen=True)
class PowerSum(Pooled):
    name = "power-sum"

    def solve(self, history: History, lines: slice, records: Flags) -> PowerSumPredictor:
        read, inner = with_neighbours(lines, self.width, history.line_count)
        shares = history.shares(read, records)
        known_db, wanted_db = (
            db[read][:, records] for db in (history.readings.db, history.output_db)
        )
        typical_input_db = shares @ known_db
        known_db = known_db - typical_input_db
        known, wanted = to_psd(known_db), to_psd(wanted_db - shares @ wanted_db)
        # Dividing by the measured value alone would let each dip in it dominate the fit.
        size = wanted * known.mean(axis=-1, keepdims=True)
        weighted = (
            known.mT[:, None] * (history.usable[read][:, records, None] / size).mT[:, :, None]
        )
        gram = smooth(weighted @ known[:, None], self.width, inner)
        moment = smooth(weighted @ wanted.mT[..., None], self.width, inner)
        count = known.shape[-1]
        # The penalty draws the weights toward a plain mean of the inputs.
        weights = np.linalg.solve(
            gram + self.penalty * np.eye(count), moment + self.penalty / count
        )
        weights = weights[..., 0].mT.astype(np.float32)
        typical_output_db = shares[inner] @ (wanted_db[inner] - _sum_db(known_db[inner], weights))
        return PowerSumPredictor(typical_input_db[inner], typical_output_db, weights)
