"""What the history says a normal record looks like, and how far its own records strayed."""

from dataclasses import dataclass

import numpy as np

from tiebeam.sensing.checks.channel_model import ChannelModel, Given
from tiebeam.sensing.training.history import History
from tiebeam.spectral.along_lines import smooth
from tiebeam.spectral.arrays import Floats

_LEAST_OFFSET_DB = 2.5
_LEAST_MISFIT_RATIO = 1.3
_NOVELTY_LINES = 4.0
_LEAST_ROUGHNESS_DB = 0.01


@dataclass(frozen=True, eq=False)
class Evidence:
    """How well one record's inputs predict each other."""

    level_db: float  # above the history's mean
    distance: Floats  # (line,): squared Mahalanobis distance for each channel
    offset_db: Floats  # (known,): how far a channel reads above what the others imply
    scatter_db: Floats  # (known,): its typical departure from that offset
    certainty: Floats  # (known,): mean of 1/variance of that implied value
    blame: Floats  # (known,): how much of the squared distance goes when a channel does
    own_level_db: Floats  # (known,)
    roughness_db: float  # from line to line; it grows as a record gets shorter

    @classmethod
    def of(cls, given: Given, db: Floats) -> "Evidence":
        """`db` is (line, 1, input)."""
        level, deviation = given.deviations(db)
        score = given.channel_model.multiply(deviation, given.precision)[:, 0]
        certainty = given.channel_model.by_line(np.diagonal(given.precision, axis1=1, axis2=2))
        surprise = score / certainty
        offset = np.median(surprise, axis=0)
        bends = abs(np.diff(deviation, 2, axis=0))
        return cls(
            level_db=float(level[0]),
            distance=np.maximum((score * deviation[:, 0]).mean(axis=-1), 1e-6),
            offset_db=offset,
            scatter_db=abs(surprise - offset).mean(axis=0),
            certainty=certainty.mean(axis=0),
            blame=(score * surprise).mean(axis=0),
            own_level_db=deviation[:, 0].mean(axis=0) + level,
            roughness_db=float(np.median(bends)) if bends.size else 0.0,
        )

    @property
    def misfit(self) -> float:
        return float(np.sqrt(self.distance).mean())

    @property
    def most_to_blame(self) -> int:
        """One wrong sensor shifts what the others seem to read too, but explains the most."""
        if len(self.offset_db) == 2:
            # Each of two explains the other, so blame the one further from its past level.
            return int(abs(self.own_level_db).argmax())
        return int(self.blame.argmax())

    @property
    def nearby_distance(self) -> Floats:
        return smooth(self.distance, _NOVELTY_LINES)

    def novelty(self, typical_misfit: float) -> Floats:
        """(line,): near 1 for a familiar record. It weighs the line and the whole record alike."""
        nearby = smooth(np.sqrt(self.distance), _NOVELTY_LINES)
        novelty: Floats = np.sqrt(nearby * self.misfit) / typical_misfit
        return novelty


@dataclass(frozen=True, eq=False)
class NormalRange:
    """The channels' joint behaviour, and how far held-out past records strayed from it."""

    channel_model: ChannelModel  # inputs, then outputs
    level_range_db: tuple[float, float]
    typical_misfit: float
    misfit_limit: float
    roughest_db: float
    offset_limit_db: Floats  # (input,)
    typical_scatter_db: Floats  # (input,)
    certainty: Floats  # (input,), with every input alive

    @classmethod
    def fit(cls, history: History) -> tuple["NormalRange", Floats]:
        """The range, and the novelty (line, record) of each past record when held out."""
        from scipy.special import stdtrit

        db, inputs = history.readings.db, range(len(history.inputs))
        by_record: dict[int, Evidence] = {}
        for records in history.splits[1:]:
            given = ChannelModel.fit([db, history.output_db], history.usable, records).given(inputs)
            by_record |= {
                n: Evidence.of(given, db[:, [n]]) for n in np.flatnonzero(~records).tolist()
            }
        past = [by_record[n] for n in sorted(by_record)]
        channel_model = ChannelModel.fit([db, history.output_db], history.usable, history.splits[0])
        levels = np.median(
            db.mean(axis=-1) - channel_model.mean_db[:, inputs].mean(-1, keepdims=True), 0
        )
        # Student's t keeps false alarms rare however few the records; so does the past's maximum.
        rare, very_rare = stdtrit(history.group_count - 1, [0.995, 0.9995])
        misfits = np.log([evidence.misfit for evidence in past])
        typical = float(np.exp(np.median(misfits)))
        misfit_limit = np.exp(max(misfits.mean() + rare * misfits.std(ddof=1), misfits.max() + 0.1))
        offsets = abs(np.array([evidence.offset_db for evidence in past]))
        offset_limit = np.maximum(very_rare * np.sqrt((offsets**2).mean(0)), 1.2 * offsets.max(0))
        normal = cls(
            channel_model=channel_model,
            level_range_db=(float(levels.min()), float(levels.max())),
            typical_misfit=typical,
            misfit_limit=max(float(misfit_limit), _LEAST_MISFIT_RATIO * typical),
            roughest_db=max(_LEAST_ROUGHNESS_DB, *(evidence.roughness_db for evidence in past)),
            offset_limit_db=np.maximum(offset_limit, _LEAST_OFFSET_DB),
            typical_scatter_db=np.mean([evidence.scatter_db for evidence in past], axis=0) + 0.01,
            certainty=Evidence.of(channel_model.given(inputs), db[:, :1]).certainty,
        )
        return normal, np.stack([e.novelty(typical).astype("f4") for e in past], axis=1)
