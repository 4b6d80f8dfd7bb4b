"""Ridge regression in decibels, with its statistics shared between neighbouring lines."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tiebeam.sensing.arrays import Floats, Indices
from tiebeam.sensing.history import History, Readings
from tiebeam.sensing.line_features import GROUPS, FeatureView, LineFeatures
from tiebeam.sensing.lines import blocks, by_blocks, smooth, stretches, with_neighbours
from tiebeam.sensing.methods.base import Fit, Method, Predictor, own_fold
from tiebeam.sensing.methods.tuning import descend

_WIDTHS = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
_PENALTIES = tuple(4.0**power for power in range(-5, 7))
_TUNING_LINES = 256
_TUNING_VALUES = 4_000_000


@dataclass(frozen=True, eq=False)
class RidgePredictor(Predictor):
    features: LineFeatures
    coefficients: Floats  # (line, feature and then the intercept, output)
    penalties: Floats  # (feature,): small for the features that proved useful

    def take_lines(self, lines: slice | Indices) -> Self:
        features = self.features.take_lines(lines)
        return replace(self, features=features, coefficients=self.coefficients[lines])

    def predict_db(self, readings: Readings) -> Floats:
        view = self.features.of(readings.db)

        def predict(lines: slice) -> Floats:
            slopes, intercept = self.coefficients[lines, :-1], self.coefficients[lines, -1:]
            return view.features(lines) @ slopes + intercept + view.level_db(lines)

        return by_blocks(predict, len(readings.db), readings.db.shape[1] * self.features.count)


@dataclass(frozen=True, eq=False)
class _Block:
    """Statistics of some lines under each split, ready to be solved for any penalty."""

    lines: slice
    features: Floats  # (line, record, feature)
    level_db: Floats  # (line, record, 1)
    mean: Floats  # (line, split, 1, feature and output)
    moments: dict[float, Floats]  # by width: (line, split, feature, feature and output)

    @classmethod
    def gather(
        cls, history: History, view: FeatureView, lines: slice, widths: tuple[float, ...]
    ) -> "_Block":
        read, inner = with_neighbours(lines, max(widths), history.line_count)
        features, level_db = view.features(read), view.level_db(read)
        values = np.concatenate([features, history.output_db[read] - level_db], axis=-1)
        count = features.shape[-1]
        means = np.empty((len(values), len(history.splits), 1, values.shape[-1]))
        moments = np.empty((len(values), len(history.splits), count, values.shape[-1]))
        for split, records in enumerate(history.splits):
            weights = history.usable[read][:, records, None].astype(np.float64)
            learned = values[:, records]
            means[:, split] = weights.mT @ learned / weights.sum(axis=1, keepdims=True)
            centred = (learned - means[:, split]) * np.sqrt(weights)
            moments[:, split] = centred[..., :count].mT @ centred
        pooled = {width: smooth(moments, width, inner).copy() for width in widths}
        return cls(lines, features[inner], level_db[inner], means[inner], pooled)

    def solve(self, width: float, penalties: Floats, splits: slice) -> tuple[Floats, Floats]:
        """Coefficients (line, split, feature + 1, output) and predictions of every record."""
        count, moments, mean = len(penalties), self.moments[width][:, splits], self.mean[:, splits]
        slopes = np.linalg.solve(moments[..., :count] + np.diag(penalties), moments[..., count:])
        intercept = mean[..., count:] - mean[..., :count] @ slopes
        coefficients = np.concatenate([slopes, intercept], axis=2).astype(np.float32)
        predicted = self.features[:, None] @ coefficients[:, :, :-1] + coefficients[:, :, -1:]
        return coefficients, predicted + self.level_db[:, None]


@dataclass(frozen=True)
class Ridge(Method):
    """The pooling width and a penalty for each group of features are chosen on held-out folds."""

    neighbours: bool = True
    regime: bool = True
    removes_level: bool = True

    def fit(self, history: History, seed: int) -> Fit:
        features = LineFeatures.fit(history, **vars(self))
        view = features.of(history.readings.db)
        group = features.group_of_features(len(history.inputs))
        size = features.count * max(features.count + len(history.outputs), history.record_count)

        def penalties_of(settings: dict[str, float]) -> Floats:
            return np.array([settings[name] for name in GROUPS])[group]

        wanted = min(_TUNING_LINES, max(16, _TUNING_VALUES // (size * len(history.splits))))
        sample = [
            _Block.gather(history, view, lines, _WIDTHS)
            for lines in stretches(history.line_count, wanted)
        ]

        def held_out_error(settings: dict[str, float]) -> float:
            total = 0.0
            for block in sample:
                _, by_fold = block.solve(settings["width"], penalties_of(settings), slice(1, None))
                total += history.squared_error(own_fold(history, by_fold), block.lines)
            return total

        ladders = {"width": _WIDTHS} | {GROUPS[n]: _PENALTIES for n in np.unique(group)}
        settings = descend(held_out_error, ladders, {"width": 2.0} | dict.fromkeys(GROUPS, 1.0))
        sample.clear()
        width, penalties = settings["width"], penalties_of(settings)

        coefficients = np.empty(
            (history.line_count, features.count + 1, len(history.outputs)), "f4"
        )
        held_out_db = np.empty_like(history.output_db)
        for lines in blocks(history.line_count, size * len(history.splits)):
            block = _Block.gather(history, view, lines, (width,))
            by_split, predicted = block.solve(width, penalties, slice(None))
            coefficients[lines], held_out_db[lines] = (
                by_split[:, 0],
                own_fold(history, predicted[:, 1:]),
            )
        chosen = ", ".join(f"{name} {settings[name]:.3g}" for name in ladders if name != "width")
        return Fit(
            RidgePredictor(features, coefficients, penalties),
            held_out_db,
            {"ridge": f"pooled over ±{width:g} lines; penalties: {chosen}"},
        )
