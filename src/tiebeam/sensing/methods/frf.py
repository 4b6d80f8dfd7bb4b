"""Load recovery: estimate `|H|^2` from measured loads, and invert it in service."""

from dataclasses import dataclass

import numpy as np

from tiebeam.option_names import option
from tiebeam.sensing.methods.closed_form import ClosedForm, LinePredictor
from tiebeam.sensing.training.history import History, InputSpectra
from tiebeam.spectral.arrays import Flags, Floats
from tiebeam.spectral.decibels import to_db, to_psd

_SWEEPS = 40


def _nonnegative_mix(design: Floats, weights: Floats | float = 1.0) -> Floats:
    """The `x >= 0` that brings `design @ x` nearest to all ones, for a stack of designs.

    Rows were divided by their targets, so errors are relative, as the scatter of a PSD is.
    """
    size = np.sqrt((design**2).sum(axis=-2, keepdims=True)) + 1e-300
    design = design / size
    gram = (design * weights).mT @ design + 1e-9 * np.eye(design.shape[-1])
    target = (design * weights).sum(axis=-2)
    # The generalised inverse is the answer wherever it is positive; descent mends the rest.
    mix = np.maximum(np.linalg.solve(gram, target[..., None])[..., 0], 0)
    gram, target, mix = (
        np.ascontiguousarray(np.moveaxis(gram, (-2, -1), (0, 1))),
        np.ascontiguousarray(np.moveaxis(target, -1, 0)),
        np.ascontiguousarray(np.moveaxis(mix, -1, 0)),
    )
    for _ in range(_SWEEPS):
        for load, row in enumerate(gram):
            change = (target[load] - (row * mix).sum(axis=0)) / row[load]
            mix[load] = np.maximum(mix[load] + change, 0)
    solution: Floats = np.moveaxis(mix, 0, -1) / size[..., 0, :]
    return solution


@dataclass(frozen=True, eq=False)
class FrfPredictor(LinePredictor):
    to_inputs: Floats  # (line, input, load): |H|^2
    to_outputs: Floats  # (line, output, load)

    def predict_lines(self, readings: InputSpectra) -> Floats:
        loads = _nonnegative_mix(self.to_inputs[:, None] / to_psd(readings.db)[..., None])
        return to_db(loads @ self.to_outputs.mT)


class Frf(ClosedForm):
    def lacks(self, history: History) -> str | None:
        return f"load channels, named with {option('loads')}" if history.load_db is None else None

    def solve(self, history: History, lines: slice, records: Flags) -> FrfPredictor:
        assert history.load_db is not None
        loads = to_psd(history.load_db[lines][:, None, records])
        usable = history.usable[lines][:, None, records, None]
        return FrfPredictor(
            *(
                _nonnegative_mix(loads / to_psd(db[lines][:, records]).mT[..., None], usable)
                for db in (history.readings.db, history.output_db)
            )
        )
