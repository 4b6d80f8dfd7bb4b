"""What a line's model sees of a record.

The mean input level is taken out of inputs and outputs alike, so a load 10 dB louder gives a
prediction 10 dB louder. The level returns as a feature, held within the history's range.

So does the level's roughness. A model learns to smooth over the scatter between lines, and would
otherwise smooth away a tone that the history never had.
"""

from dataclasses import dataclass, replace

import numpy as np

from tiebeam.sensing.training.history import History
from tiebeam.spectral.along_lines import blocks, smooth
from tiebeam.spectral.arrays import Floats, Indices

NEAR_LINES, FAR_LINES = 2.0, 8.0
_OUTLINE_BANDS = 16
_MOST_LANDMARKS = 256
_MOST_REGIMES = 16
_LEAST_SPREAD_DB = 0.1
_TONE_DB = 3.0

GROUPS = ("inputs", "level", "neighbours", "regime")


def _outline(db: Floats) -> Floats:
    """(record, value): each record's band levels, relative to its overall level."""
    bands = np.array_split(db, min(_OUTLINE_BANDS, len(db)))
    levels = np.concatenate([band.mean(axis=0, dtype=np.float64) for band in bands], axis=-1)
    outline: Floats = levels - levels.mean(axis=1, keepdims=True)
    return outline


def _level_and_roughness(db: Floats) -> Floats:
    """(line, record, 3): the level, and the two steps from it to its nearer and wider means."""
    level = db.mean(axis=-1)
    near, far = (smooth(level, width) for width in (NEAR_LINES, FAR_LINES))
    return np.stack([level, near - level, far - near], axis=-1)


def _mean_square_gaps(rows: Floats, others: Floats) -> Floats:
    squares = (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * rows @ others.T
    gaps: Floats = np.maximum(squares, 0) / rows.shape[1]
    return gaps


@dataclass(frozen=True, eq=False)
class Regimes:
    """Where a whole record stands among past ones: kernel principal components of its outline.

    They tell a line about the operating state, and fade to zero for a record unlike any other.
    """

    landmarks: Floats  # (landmark, value)
    typical_gap: float
    axes: Floats  # (landmark, regime)

    @classmethod
    def fit(cls, db: Floats) -> "Regimes":
        outlines = _outline(db)
        chosen = np.linspace(0, len(outlines) - 1, min(len(outlines), _MOST_LANDMARKS))
        landmarks = outlines[chosen.astype(int)]
        gaps = _mean_square_gaps(landmarks, landmarks)
        typical_gap = max(float(np.median(gaps)), _LEAST_SPREAD_DB**2)
        similarity = np.exp(-0.5 * gaps / typical_gap)
        similarity -= similarity.mean(axis=0)
        similarity -= similarity.mean(axis=1, keepdims=True)
        variances, axes = np.linalg.eigh(similarity)
        # A fixed count, padded with zeros, lets histories of different sizes share compiled code.
        kept = np.flatnonzero(variances > 1e-6)[::-1][:_MOST_REGIMES]
        padded = np.zeros((len(landmarks), _MOST_REGIMES))
        padded[:, : len(kept)] = axes[:, kept] / np.sqrt(variances[kept])
        return cls(landmarks, typical_gap, padded)

    def locate(self, db: Floats) -> Floats:
        """(record, regime)."""
        gaps = _mean_square_gaps(_outline(db), self.landmarks)
        return (np.exp(-0.5 * gaps / self.typical_gap) @ self.axes).astype(np.float32)


@dataclass(frozen=True, eq=False)
class LineFeatures:
    """Centred features of each line, in the groups of `GROUPS`."""

    mean: Floats  # (line, feature)
    scale: Floats  # (feature,)
    level_range_db: Floats  # (line, 2, 3): least and most of the level and its roughness
    regimes: Regimes | None
    neighbours: bool
    removes_level: bool

    @classmethod
    def fit(
        cls, history: History, *, neighbours: bool, regime: bool, removes_level: bool
    ) -> "LineFeatures":
        db = history.readings.db
        level = _level_and_roughness(db)
        raw = cls(
            mean=np.zeros((len(db), 1), np.float32),
            scale=np.ones(1, np.float32),
            level_range_db=np.stack([level.min(axis=1), level.max(axis=1)], axis=1),
            regimes=Regimes.fit(db) if regime else None,
            neighbours=neighbours,
            removes_level=removes_level,
        )
        view, means, variances = raw.of(db), [], []
        for lines in blocks(len(db), 4 * db[0].size):
            values = view.features(lines)
            means.append(values.mean(axis=1))
            variances.append(values.var(axis=1))
        group = raw.group_of_features(db.shape[-1])
        variance = np.concatenate(variances).mean(axis=0)
        # Decibels share one scale, so a channel that hardly varies isn't blown up into noise.
        in_db = (group == GROUPS.index("inputs")) | (group == GROUPS.index("neighbours"))
        scale = np.where(in_db, variance[in_db].mean(), variance)
        scale = np.maximum(scale, _LEAST_SPREAD_DB**2)
        scale[group == GROUPS.index("regime")] = 0.1
        return replace(raw, mean=np.concatenate(means), scale=scale.astype(np.float32) ** -0.5)

    @property
    def count(self) -> int:
        return len(self.scale)

    def group_of_features(self, input_count: int) -> Indices:
        regimes = 0 if self.regimes is None else _MOST_REGIMES
        sizes = (input_count, 1, 2 * input_count * self.neighbours, regimes)
        return np.repeat(np.arange(len(GROUPS)), sizes)

    def take_lines(self, lines: slice | Indices) -> "LineFeatures":
        return replace(self, mean=self.mean[lines], level_range_db=self.level_range_db[lines])

    def of(self, db: Floats) -> "FeatureView":
        regime = None if self.regimes is None else self.regimes.locate(db)
        level = _level_and_roughness(db)
        familiar = np.clip(level, self.level_range_db[:, :1], self.level_range_db[:, 1:])
        # Far outside the history's range, none of the roughness is taken for scatter.
        usual = self.level_range_db.mean(axis=1, keepdims=True)
        scatter = (familiar - usual) / (1 + ((level - familiar) / _TONE_DB) ** 2)
        return FeatureView(self, db, familiar[..., :1], (level - usual - scatter)[..., 1:], regime)


@dataclass(frozen=True, eq=False)
class FeatureView:
    """The features of some records, made a block of lines at a time to bound memory."""

    recipe: LineFeatures
    db: Floats
    familiar_level_db: Floats  # (line, record, 1)
    excess_roughness_db: Floats  # (line, record, 2)
    regime: Floats | None

    def level_db(self, lines: slice) -> Floats:
        """(line, record, 1): what the model's output is added to."""
        level: Floats = self.db[lines].mean(axis=-1, keepdims=True) * self.recipe.removes_level
        return level

    def features(self, lines: slice) -> Floats:
        """(line, record, feature)."""
        own, level = self.db[lines], self.level_db(lines)
        parts = [own - level, self.familiar_level_db[lines] * self.recipe.removes_level]
        if self.recipe.neighbours:
            near, far = (smooth(self.db, width, lines) for width in (NEAR_LINES, FAR_LINES))
            excess = self.excess_roughness_db[lines]
            parts += [near - own - excess[..., :1], far - near - excess[..., 1:]]
        if self.regime is not None:
            parts.append(np.broadcast_to(self.regime, (len(own), *self.regime.shape)))
        values = np.concatenate(parts, axis=-1)
        values -= self.recipe.mean[lines, None]
        values *= self.recipe.scale
        return values
