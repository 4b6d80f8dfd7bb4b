"""The frame shared by methods that solve each line directly."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from tiebeam.parallel.threads import in_threads
from tiebeam.sensing.methods.base import Fit, Method, Predictor
from tiebeam.sensing.methods.tuning import descend
from tiebeam.sensing.training.history import History, InputSpectra
from tiebeam.spectral.along_lines import blocks, by_blocks, stretches
from tiebeam.spectral.arrays import Flags, Floats, Indices

_LADDERS = {
    "width": (0.0, 0.5, 1.0, 2.0, 4.0, 8.0),
    "penalty": tuple(4.0**power for power in range(-7, 4)),
}
_TUNING_LINES = 256
_TUNING_VALUES = 4_000_000


class LinePredictor(Predictor):
    """A predictor whose fields are all arrays with the line first."""

    @abstractmethod
    def predict_lines(self, readings: InputSpectra) -> Floats: ...

    def take_lines(self, lines: slice | Indices) -> Self:
        return type(self)(**{name: values[lines] for name, values in vars(self).items()})

    def predict_db(self, readings: InputSpectra) -> Floats:
        def predict(lines: slice) -> Floats:
            return self.take_lines(lines).predict_lines(readings.take(lines))

        _, records, inputs = readings.db.shape
        return by_blocks(predict, len(readings.db), records * inputs**2)


class ClosedForm(Method):
    @abstractmethod
    def solve(self, history: History, lines: slice, records: Flags) -> LinePredictor:
        """Fit some lines on some records."""

    def values_a_line(self, history: History) -> int:
        """Array elements that solving takes."""
        inputs = len(history.inputs)
        return inputs * max(inputs, len(history.outputs)) * max(history.record_count, inputs)

    def held_out_db(self, history: History, lines: slice) -> Floats:
        predicted = np.empty_like(history.output_db[lines])
        for records in history.splits[1:]:
            fitted = self.solve(history, lines, records)
            predicted[:, ~records] = fitted.predict_lines(history.readings.take(lines, ~records))
        return predicted

    def fit(self, history: History, seed: int) -> Fit:
        held_out_db = np.empty_like(history.output_db)

        def fit_lines(lines: slice) -> LinePredictor:
            held_out_db[lines] = self.held_out_db(history, lines)
            return self.solve(history, lines, history.splits[0])

        parts = in_threads(fit_lines, blocks(history.line_count, self.values_a_line(history)))
        whole = {name: np.concatenate([vars(p)[name] for p in parts]) for name in vars(parts[0])}
        return Fit(type(parts[0])(**whole), held_out_db)


@dataclass(frozen=True)
class Pooled(ClosedForm):
    """A closed form whose pooling of lines and penalty are chosen on held-out folds."""

    name: ClassVar[str]
    width: float = 1.0  # lines
    penalty: float = 4.0**-2

    def fit(self, history: History, seed: int) -> Fit:
        affordable = _TUNING_VALUES // ClosedForm.values_a_line(self, history)
        runs = stretches(history.line_count, min(_TUNING_LINES, max(16, affordable)))

        def held_out_error(settings: dict[str, float]) -> float:
            trial = replace(self, **settings)
            held_out_db = in_threads(lambda lines: trial.held_out_db(history, lines), runs)
            return history.squared_error(np.concatenate(held_out_db), np.r_[tuple(runs)])

        best = replace(self, **descend(held_out_error, _LADDERS, vars(self)))
        chosen = f"pooled over ±{best.width:g} lines; penalty {best.penalty:.2g}"
        return replace(ClosedForm.fit(best, history, seed), choices={self.name: chosen})
