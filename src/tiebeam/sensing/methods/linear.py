"""Multiple linear regression on the PSDs themselves, line by line."""

from dataclasses import dataclass

import numpy as np

from tiebeam.sensing.methods.closed_form import ClosedForm, LinePredictor
from tiebeam.sensing.training.history import History, InputSpectra
from tiebeam.spectral.arrays import Flags, Floats
from tiebeam.spectral.decibels import to_db, to_psd


@dataclass(frozen=True, eq=False)
class LinearPredictor(LinePredictor):
    slopes: Floats  # (line, input, output)
    intercept: Floats  # (line, 1, output)

    def predict_lines(self, readings: InputSpectra) -> Floats:
        return to_db(to_psd(readings.db) @ self.slopes + self.intercept)


class Linear(ClosedForm):
    """Ordinary least squares with an intercept; the least norm where records are too few."""

    def solve(self, history: History, lines: slice, records: Flags) -> LinearPredictor:
        known = to_psd(history.readings.db[lines][:, records])
        wanted = to_psd(history.output_db[lines][:, records])
        shares = history.shares(lines, records).astype(np.float64)
        known_mean, wanted_mean = shares @ known, shares @ wanted
        design = (known - known_mean) / known_mean * np.sqrt(shares.mT)
        targets = (wanted - wanted_mean) * np.sqrt(shares.mT)
        # Inputs are float32 decibels, so directions weaker than this are rounding error.
        slopes = np.linalg.pinv(design, rtol=1e-6) @ targets / known_mean.mT
        return LinearPredictor(slopes, wanted_mean - known_mean @ slopes)
