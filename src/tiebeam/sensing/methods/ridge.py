"""Ridge regression in decibels, with its statistics shared between neighbouring lines."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tiebeam.sensing.methods.base import Fit, Method, Predictor, own_fold
from tiebeam.sensing.methods.line_features import GROUPS, FeatureView, LineFeatures
from tiebeam.sensing.methods.tuning import descend
from tiebeam.sensing.training.history import History, InputSpectra
from tiebeam.spectral.along_lines import blocks, by_blocks, smooth, stretches, with_neighbours
from tiebeam.spectral.arrays import Floats, Indices

_WIDTHS = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
_PENALTIES = tuple(4.0**power for power in range(-5, 7))
# A line's mean comes from few records, so it may move this share toward its neighbours' means.
_SMOOTHINGS = (0.0, 0.25, 0.5, 0.75, 1.0)
_MEAN_WIDTH = 2.0
_TUNING_LINES = 256
_TUNING_VALUES = 4_000_000
_POOLED_VALUES = 36_000_000


@dataclass(frozen=True, eq=False)
class RidgePredictor(Predictor):
    features: LineFeatures
    coefficients: Floats  # (line, feature and then the intercept, output)

    def take_lines(self, lines: slice | Indices) -> Self:
        features = self.features.take_lines(lines)
        return replace(self, features=features, coefficients=self.coefficients[lines])

    def predict_db(self, readings: InputSpectra) -> Floats:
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
    roughness: Floats  # of `mean`: its departure from the neighbouring lines'
    moments: dict[float, Floats]  # by width: (line, split, feature, feature and output)

    @classmethod
    def gather(
        cls, history: History, view: FeatureView, lines: slice, widths: tuple[float, ...]
    ) -> "_Block":
        read, inner = with_neighbours(lines, max(*widths, _MEAN_WIDTH), history.line_count)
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
        uncentred = means.copy()
        uncentred[..., :count] += (view.recipe.mean[read] * view.recipe.scale)[:, None, None]
        roughness = uncentred[inner] - smooth(uncentred, _MEAN_WIDTH, inner)
        return cls(lines, features[inner], level_db[inner], means[inner], roughness, pooled)

    def solve(self, settings: "RidgeSettings", splits: slice) -> tuple[Floats, Floats]:
        """Coefficients (line, split, feature + 1, output) and predictions of every record."""
        penalties, moments = settings.penalties, self.moments[settings.width][:, splits]
        count = len(penalties)
        mean = self.mean[:, splits] - settings.values["smoothing"] * self.roughness[:, splits]
        slopes = np.linalg.solve(moments[..., :count] + np.diag(penalties), moments[..., count:])
        intercept = mean[..., count:] - mean[..., :count] @ slopes
        coefficients = np.concatenate([slopes, intercept], axis=2).astype(np.float32)
        predicted = self.features[:, None] @ coefficients[:, :, :-1] + coefficients[:, :, -1:]
        return coefficients, predicted + self.level_db[:, None]


@dataclass(frozen=True, eq=False)
class RidgeSettings:
    features: LineFeatures
    group: Indices  # (feature,): positions in `GROUPS`
    values: dict[str, float]  # the width, the smoothing of the mean, and each group's penalty

    @property
    def width(self) -> float:
        return self.values["width"]

    @property
    def penalties(self) -> Floats:
        """(feature,): small for the features that proved useful."""
        return np.array([self.values[name] for name in GROUPS])[self.group]

    def pooled_wider(self, history: History, ratio: float) -> "RidgeSettings":
        """With more lines behind each estimate, it needs less of a penalty."""
        width = min(max(self.width, 1) * ratio, _widest(history, self.features))
        penalties = {name: self.values[name] / max(ratio, 0.5) for name in GROUPS}
        return replace(self, values=self.values | penalties | {"width": width})

    def describe(self) -> str:
        named = ", ".join(
            f"{GROUPS[n]} {self.values[GROUPS[n]]:.3g}" for n in np.unique(self.group)
        )
        smoothed = f"{self.values['smoothing']:.0%}"
        return f"pooled over ±{self.width:g} lines, mean {smoothed} smoothed; penalties: {named}"

    def fit(self, history: History) -> Fit:
        view, count = self.features.of(history.readings.db), self.features.count
        coefficients = np.empty((history.line_count, count + 1, len(history.outputs)), "f4")
        held_out_db = np.empty_like(history.output_db)
        size = _values_a_line(history, self.features)
        # Short blocks would spend their time on the lines around them.
        for lines in blocks(history.line_count, size, least=int(3 * self.width)):
            block = _Block.gather(history, view, lines, (self.width,))
            by_split, predicted = block.solve(self, slice(None))
            coefficients[lines] = by_split[:, 0]
            held_out_db[lines] = own_fold(history, predicted[:, 1:])
        return Fit(
            RidgePredictor(self.features, coefficients), held_out_db, {"ridge": self.describe()}
        )


@dataclass(frozen=True)
class Ridge(Method):
    """The pooling and a penalty for each group of features are chosen on held-out folds."""

    neighbours: bool = True
    regime: bool = True
    removes_level: bool = True

    def fit(self, history: History, seed: int) -> Fit:
        return self.tune(history).fit(history)

    def tune(self, history: History, most_lines: int = _TUNING_LINES) -> RidgeSettings:
        features = LineFeatures.fit(history, **vars(self))
        view = features.of(history.readings.db)
        group = features.group_of_features(len(history.inputs))
        wanted = min(most_lines, max(16, _TUNING_VALUES // _values_a_line(history, features)))
        widths = tuple(width for width in _WIDTHS if width <= _widest(history, features))
        sample = [
            _Block.gather(history, view, lines, widths)
            for lines in stretches(history.line_count, wanted)
        ]

        def held_out_error(values: dict[str, float]) -> float:
            total = 0.0
            for block in sample:
                _, by_fold = block.solve(RidgeSettings(features, group, values), slice(1, None))
                total += history.squared_error(own_fold(history, by_fold), block.lines)
            return total

        ladders = {"width": widths} | {GROUPS[n]: _PENALTIES for n in np.unique(group)}
        ladders["smoothing"] = _SMOOTHINGS
        start = {"width": 2.0, "smoothing": 0.0} | dict.fromkeys(GROUPS, 1.0)
        return RidgeSettings(features, group, descend(held_out_error, ladders, start))


def _widest(history: History, features: LineFeatures) -> float:
    """The width at which a block and the lines around it, nine widths in all, fit in memory."""
    return float(np.clip(_POOLED_VALUES // (9 * _values_a_line(history, features)), 2, 64))


def _values_a_line(history: History, features: LineFeatures) -> int:
    longer_side = max(features.count + len(history.outputs), history.record_count)
    return len(history.splits) * features.count * longer_side
