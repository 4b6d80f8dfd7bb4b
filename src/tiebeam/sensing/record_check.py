"""Checking a new record against the history, and naming the likely cause when it differs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

import numpy as np

from tiebeam.sensing.arrays import Floats
from tiebeam.sensing.joint import Given
from tiebeam.sensing.monitor import Evidence, Monitor

_LEVEL_MARGIN_DB = 6.0
_LOST_SHAPE_RATIO = 2.5

Cause = Literal[
    "dead sensor",
    "rescaled sensor",
    "faulty sensor",
    "phase",
    "level",
    "changed structure",
    "unknown lines",
]
Sensors = tuple[int, ...]  # positions among the inputs, in rising order


@dataclass(frozen=True)
class Finding:
    """One way in which a record is unlike the history."""

    record: str
    cause: Cause
    message: str
    channel: str | None = None  # the input that the prediction did without

    @property
    def consequence(self) -> str:
        if self.cause == "unknown lines":
            return "Nothing is known there, so the band is open."
        if self.cause == "phase":
            return "It is predicted from its PSDs alone."
        without = "without that sensor and " if self.channel else ""
        return f"It is predicted {without}with a wider band."


@dataclass(frozen=True, eq=False)
class Verdict:
    alive: Sensors  # the inputs to use
    findings: list[Finding]
    novelty: Floats  # (line,)
    unexplained: Floats  # (line,): squared distance beyond what the history allows; mostly 0
    level_excess_db: float  # beyond the history's range, and at least 0
    roughness_db: tuple[float, float]  # of this record, and of the roughest past one


class Inspector:
    """Applies a monitor to records, reusing the algebra for each set of live sensors."""

    def __init__(self, monitor: Monitor, input_names: Sequence[str]) -> None:
        self.monitor = monitor
        self.names = input_names
        self.given: Callable[[Sensors], Given] = lru_cache(maxsize=8)(monitor.joint.given)

    def examine(self, record: str, db: Floats, alive: Sensors) -> Verdict:
        """Check `db` (line, 1, input), of which the channels in `alive` carry a signal."""
        monitor = self.monitor
        hear = cache(lambda sensors: Evidence.of(self.given(sensors), db))
        findings = [
            Finding(record, "dead sensor", f"'{name}' has no signal, or gaps: a dead sensor", name)
            for n, name in enumerate(self.names)
            if n not in alive
        ]
        witnesses = self._witnesses(hear, alive)
        for suspect in sorted(set(alive) - set(witnesses)):
            if finding := self._judge(record, hear, witnesses, suspect):
                findings.append(finding)
                alive = tuple(n for n in alive if n != suspect)

        evidence = hear(alive)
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
                "has changed, or the loads are of a new kind or mix"
            )
            findings.append(Finding(record, "changed structure", message))
        beyond = max(0, 1 - (monitor.misfit_limit / evidence.misfit) ** 2)
        novelty = evidence.novelty(monitor.typical_misfit)
        unexplained = beyond * evidence.nearby_distance
        roughness_db = (evidence.roughness_db, monitor.roughest_db)
        return Verdict(alive, findings, novelty, unexplained, excess_db, roughness_db)

    def _offset_excess(self, evidence: Evidence, sensors: Sensors) -> Floats:
        """Each sensor's offset over its limit, which loosens as other sensors are lost."""
        looseness = np.sqrt(self.monitor.certainty[list(sensors)] / evidence.certainty)
        limit_db = self.monitor.offset_limit_db[list(sensors)] * looseness
        excess: Floats = abs(evidence.offset_db) / limit_db
        return excess

    def _witnesses(self, hear: Callable[[Sensors], Evidence], sensors: Sensors) -> Sensors:
        """Set sensors aside, worst first, until the rest agree. Half of all must remain."""
        while 2 * (len(sensors) - 1) >= len(self.names):
            evidence = hear(sensors)
            offset = self._offset_excess(evidence, sensors).max() > 1
            if not offset and evidence.misfit <= self.monitor.misfit_limit:
                break
            worst = evidence.most_to_blame
            sensors = sensors[:worst] + sensors[worst + 1 :]
        return sensors

    def _judge(
        self, record: str, hear: Callable[[Sensors], Evidence], witnesses: Sensors, suspect: int
    ) -> Finding | None:
        """What is wrong with a sensor that was set aside, if the witnesses can show anything."""
        monitor, name = self.monitor, self.names[suspect]
        sensors = tuple(sorted((*witnesses, suspect)))
        evidence, position = hear(sensors), sensors.index(suspect)
        # Witnesses that are unusual themselves, as under a new mix of loads, prove less.
        doubt = max(1.0, hear(witnesses).misfit / monitor.typical_misfit)
        looseness = np.sqrt(monitor.certainty[suspect] / evidence.certainty[position])
        usual_db = monitor.typical_scatter_db[suspect] * looseness
        lost_shape = evidence.scatter_db[position] > _LOST_SHAPE_RATIO * doubt * usual_db
        is_offset = self._offset_excess(evidence, sensors)[position] > doubt
        offset_db = evidence.offset_db[position]
        reads = f"'{name}' reads {offset_db:+.1f} dB against the other inputs"
        if is_offset and not lost_shape:
            gain = 10 ** (offset_db / 20)
            message = f"{reads} at all frequencies: a rescaled sensor (gain × {gain:.3g})"
            return Finding(record, "rescaled sensor", message, name)
        if is_offset and offset_db < 0:
            message = f"{reads} and has lost its shape: a dead or detached sensor"
            return Finding(record, "dead sensor", message, name)
        agreed = len(witnesses) > 1 and hear(witnesses).misfit <= monitor.misfit_limit
        if is_offset or (lost_shape and agreed):
            message = f"'{name}' no longer follows the other inputs: a noisy or misplaced sensor"
            return Finding(record, "faulty sensor", message, name)
        return None
