"""Checking a new record against the history, and naming the likely cause when it differs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from tiebeam.sensing.arrays import Floats
from tiebeam.sensing.history import History
from tiebeam.sensing.joint import Given, Joint
from tiebeam.sensing.lines import smooth

_LEAST_OFFSET_DB = 2.0
_LEAST_MISFIT_RATIO = 1.3
_LEVEL_MARGIN_DB = 6.0
_LOST_SHAPE_RATIO = 2.5
_NOVELTY_LINES = 4.0

Cause = Literal["dead sensor", "rescaled sensor", "faulty sensor", "level", "changed structure"]


@dataclass(frozen=True)
class Finding:
    """One way in which a record is unlike the history."""

    record: str
    cause: Cause
    message: str
    channel: str | None = None  # the input that the prediction did without


@dataclass(frozen=True, eq=False)
class _Evidence:
    """How well one record's inputs predict each other."""

    level_db: float  # above the history's mean
    distance: Floats  # (line,): squared Mahalanobis distance for each channel
    offset_db: Floats  # (known,): how far a channel reads above what the others imply
    scatter_db: Floats  # (known,): its typical departure from that offset
    certainty: Floats  # (known,): mean of 1/variance of that implied value
    own_level_db: Floats  # (known,)

    @classmethod
    def of(cls, given: Given, db: Floats) -> "_Evidence":
        """`db` is (line, 1, input)."""
        level, deviation = given.deviations(db)
        score = given.joint.multiply(deviation, given.precision)[:, 0]
        certainty = given.joint.by_line(np.diagonal(given.precision, axis1=1, axis2=2))
        surprise = score / certainty
        offset = np.median(surprise, axis=0)
        return cls(
            level_db=float(level[0]),
            distance=np.maximum((score * deviation[:, 0]).mean(axis=-1), 1e-6),
            offset_db=offset,
            scatter_db=abs(surprise - offset).mean(axis=0),
            certainty=certainty.mean(axis=0),
            own_level_db=deviation[:, 0].mean(axis=0) + level,
        )

    @property
    def misfit(self) -> float:
        return float(np.sqrt(self.distance).mean())

    def novelty(self, typical_misfit: float) -> Floats:
        """(line,): near 1 for a familiar record. It weighs the line and the whole record alike."""
        nearby = smooth(np.sqrt(self.distance), _NOVELTY_LINES)
        novelty: Floats = np.sqrt(nearby * self.misfit) / typical_misfit
        return novelty


@dataclass(frozen=True, eq=False)
class Verdict:
    alive: tuple[int, ...]  # the inputs to use
    findings: list[Finding]
    novelty: Floats  # (line,)
    unexplained: Floats  # (line,): squared distance beyond what the history allows; mostly 0
    level_excess_db: float  # beyond the history's range, and at least 0


@dataclass(frozen=True, eq=False)
class Monitor:
    """The channels' joint behaviour, and how far held-out past records strayed from it."""

    joint: Joint  # inputs, then outputs
    level_range_db: tuple[float, float]
    typical_misfit: float
    misfit_limit: float
    offset_limit_db: Floats  # (input,)
    typical_scatter_db: Floats  # (input,)
    certainty: Floats  # (input,), with every input alive

    @classmethod
    def fit(cls, history: History) -> tuple["Monitor", Floats]:
        """The monitor, and the novelty (line, record) of each past record when held out."""
        from scipy.special import stdtrit

        db, inputs = history.readings.db, range(len(history.inputs))
        by_record: dict[int, _Evidence] = {}
        for records in history.splits[1:]:
            given = Joint.fit([db, history.output_db], history.usable, records).given(inputs)
            by_record |= {
                n: _Evidence.of(given, db[:, [n]]) for n in np.flatnonzero(~records).tolist()
            }
        past = [by_record[n] for n in sorted(by_record)]
        joint = Joint.fit([db, history.output_db], history.usable, history.splits[0])
        levels = np.median(db.mean(axis=-1) - joint.mean_db[:, inputs].mean(-1, keepdims=True), 0)
        # Student's t keeps false alarms rare however few the records; so does the past's maximum.
        rare, very_rare = stdtrit(history.group_count - 1, [0.995, 0.9995])
        misfits = np.log([evidence.misfit for evidence in past])
        typical = float(np.exp(np.median(misfits)))
        misfit_limit = np.exp(max(misfits.mean() + rare * misfits.std(ddof=1), misfits.max() + 0.1))
        offsets = abs(np.array([evidence.offset_db for evidence in past]))
        offset_limit = np.maximum(very_rare * np.sqrt((offsets**2).mean(0)), 1.2 * offsets.max(0))
        monitor = cls(
            joint=joint,
            level_range_db=(float(levels.min()), float(levels.max())),
            typical_misfit=typical,
            misfit_limit=max(float(misfit_limit), _LEAST_MISFIT_RATIO * typical),
            offset_limit_db=np.maximum(offset_limit, _LEAST_OFFSET_DB),
            typical_scatter_db=np.mean([evidence.scatter_db for evidence in past], axis=0) + 0.01,
            certainty=_Evidence.of(joint.given(inputs), db[:, :1]).certainty,
        )
        return monitor, np.stack([e.novelty(typical).astype("f4") for e in past], axis=1)


class Inspector:
    """Applies a monitor to records, reusing the algebra for each set of live sensors."""

    def __init__(self, monitor: Monitor, input_names: Sequence[str]) -> None:
        self.monitor = monitor
        self.names = input_names
        self.given: Callable[[tuple[int, ...]], Given] = cache(monitor.joint.given)

    def examine(self, record: str, db: Floats, alive: tuple[int, ...]) -> Verdict:
        """Check `db` (line, 1, input), of which the channels in `alive` carry a signal."""
        monitor = self.monitor
        findings = [
            Finding(record, "dead sensor", f"'{name}' has no signal: the sensor is dead", name)
            for n, name in enumerate(self.names)
            if n not in alive
        ]
        evidence = _Evidence.of(self.given(alive), db)
        # A majority must agree before it can outvote a sensor.
        while 2 * (len(alive) - 1) >= len(self.names):
            if (suspect := self._suspect(evidence, db, alive)) is None:
                break
            findings.append(self._describe(record, evidence, alive, suspect))
            alive = alive[:suspect] + alive[suspect + 1 :]
            evidence = _Evidence.of(self.given(alive), db)

        lowest, highest = monitor.level_range_db
        excess_db = max(evidence.level_db - highest, lowest - evidence.level_db, 0)
        if excess_db > _LEVEL_MARGIN_DB:
            side = "above the loudest" if evidence.level_db > highest else "below the quietest"
            message = (
                f"the level is {excess_db:.0f} dB {side} past record; check the units, and that "
                "the structure is still linear"
            )
            findings.append(Finding(record, "level", message))
        if evidence.misfit > monitor.misfit_limit:
            message = (
                f"the inputs depart {evidence.misfit / monitor.typical_misfit:.1f} times as far "
                "from their past pattern as usual, and no one sensor explains it: the structure "
                "has changed, or a new kind of load acts on it"
            )
            findings.append(Finding(record, "changed structure", message))
        novelty = evidence.novelty(monitor.typical_misfit)
        beyond = max(0, 1 - (monitor.misfit_limit / evidence.misfit) ** 2)
        unexplained = beyond * smooth(evidence.distance, _NOVELTY_LINES)
        return Verdict(alive, findings, novelty, unexplained, excess_db)

    def _suspect(self, evidence: _Evidence, db: Floats, alive: tuple[int, ...]) -> int | None:
        """The position in `alive` of the sensor most likely to be wrong, if any is."""
        monitor, chosen = self.monitor, list(alive)
        looseness = np.sqrt(monitor.certainty[chosen] / evidence.certainty)
        offset = abs(evidence.offset_db) > monitor.offset_limit_db[chosen] * looseness
        if offset.any():
            # One wrong sensor shifts what the others seem to read too, but explains the most.
            # Of two sensors, each explains the other: blame the one further from its past level.
            explained = evidence.offset_db**2 * evidence.certainty
            return int(
                np.argmax(offset * (abs(evidence.own_level_db) if len(alive) == 2 else explained))
            )
        if evidence.misfit > monitor.misfit_limit and len(alive) > 2:
            worst = int(np.argmax(evidence.scatter_db**2 * evidence.certainty))
            rest = _Evidence.of(self.given(alive[:worst] + alive[worst + 1 :]), db)
            if self._lost_shape(evidence, alive, worst) and rest.misfit <= monitor.misfit_limit:
                return worst
        return None

    def _lost_shape(self, evidence: _Evidence, alive: tuple[int, ...], position: int) -> bool:
        usual_db = self.monitor.typical_scatter_db[alive[position]]
        return bool(evidence.scatter_db[position] > _LOST_SHAPE_RATIO * usual_db)

    def _describe(
        self, record: str, evidence: _Evidence, alive: tuple[int, ...], position: int
    ) -> Finding:
        name, offset_db = self.names[alive[position]], evidence.offset_db[position]
        reads = f"'{name}' reads {offset_db:+.1f} dB against the other inputs"
        if not self._lost_shape(evidence, alive, position):
            factor = 10 ** (offset_db / 20)
            message = f"{reads} at all frequencies: a rescaled sensor (gain × {factor:.3g})"
            return Finding(record, "rescaled sensor", message, name)
        if offset_db < -self.monitor.offset_limit_db[alive[position]]:
            message = f"{reads} and has lost its shape: a dead or detached sensor"
            return Finding(record, "dead sensor", message, name)
        message = f"'{name}' no longer follows the other inputs: a noisy or misplaced sensor"
        return Finding(record, "faulty sensor", message, name)
