"""Checking a new record against the history, and naming the likely cause when it differs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from tiebeam.sensing.checks.channel_model import Given
from tiebeam.sensing.checks.findings import Finding, Sensors
from tiebeam.sensing.checks.normal_range import Evidence, NormalRange
from tiebeam.spectral.arrays import Floats

_LEVEL_MARGIN_DB = 6.0
_LOST_SHAPE_RATIO = 2.5


@dataclass(frozen=True, eq=False)
class Verdict:
    alive: Sensors  # the inputs to use
    findings: list[Finding]
    novelty: Floats  # (line,)
    unexplained: Floats  # (line,): squared distance beyond what the history allows; mostly 0
    level_excess_db: float  # beyond the history's range, and at least 0
    roughness_db: tuple[float, float]  # of this record, and of the roughest past one


class Inspector:
    """Applies a `NormalRange` to records, reusing the algebra for each set of live sensors."""

    def __init__(self, normal: NormalRange, input_names: Sequence[str]) -> None:
        self.normal = normal
        self.names = input_names
        self.given: Callable[[Sensors], Given] = lru_cache(maxsize=8)(normal.channel_model.given)

    def examine(self, record: str, db: Floats, alive: Sensors) -> Verdict:
        """Check `db` (line, 1, input), of which the channels in `alive` carry a signal."""
        normal = self.normal
        evidence_of = cache(lambda sensors: Evidence.of(self.given(sensors), db))
        findings = [
            Finding(record, "dead sensor", f"'{name}' has no signal, or gaps: a dead sensor", name)
            for n, name in enumerate(self.names)
            if n not in alive
        ]
        agreeing = self._agreeing_sensors(evidence_of, alive)
        for suspect in sorted(set(alive) - set(agreeing)):
            if finding := self._fault_of(record, evidence_of, agreeing, suspect):
                findings.append(finding)
                alive = tuple(n for n in alive if n != suspect)

        evidence = evidence_of(alive)
        lowest, highest = normal.level_range_db
        excess_db = max(evidence.level_db - highest, lowest - evidence.level_db, 0)
        if excess_db > _LEVEL_MARGIN_DB:
            side = "above the loudest" if evidence.level_db > highest else "below the quietest"
            message = (
                f"the level is {excess_db:.0f} dB {side} past record; check the units, and that "
                "the structure is still linear"
            )
            findings.append(Finding(record, "level", message))
        if evidence.misfit > normal.misfit_limit:
            message = (
                f"the inputs depart {evidence.misfit / normal.typical_misfit:.1f} times as far "
                "from their past pattern as usual, and no one sensor explains it: the structure "
                "has changed, or the loads are of a new kind or mix"
            )
            findings.append(Finding(record, "changed structure", message))
        beyond = max(0, 1 - (normal.misfit_limit / evidence.misfit) ** 2)
        novelty = evidence.novelty(normal.typical_misfit)
        unexplained = beyond * evidence.nearby_distance
        roughness_db = (evidence.roughness_db, normal.roughest_db)
        return Verdict(alive, findings, novelty, unexplained, excess_db, roughness_db)

    def _offset_excess(self, evidence: Evidence, sensors: Sensors) -> Floats:
        """Each sensor's offset over its limit, which loosens as other sensors are lost."""
        looseness = np.sqrt(self.normal.certainty[list(sensors)] / evidence.certainty)
        limit_db = self.normal.offset_limit_db[list(sensors)] * looseness
        excess: Floats = abs(evidence.offset_db) / limit_db
        return excess

    def _agreeing_sensors(
        self, evidence_of: Callable[[Sensors], Evidence], sensors: Sensors
    ) -> Sensors:
        """Set sensors aside, worst first, until the rest agree. Half of all must remain."""
        while 2 * (len(sensors) - 1) >= len(self.names):
            evidence = evidence_of(sensors)
            offset = self._offset_excess(evidence, sensors).max() > 1
            if not offset and evidence.misfit <= self.normal.misfit_limit:
                break
            worst = evidence.most_to_blame
            sensors = sensors[:worst] + sensors[worst + 1 :]
        return sensors

    def _fault_of(
        self,
        record: str,
        evidence_of: Callable[[Sensors], Evidence],
        agreeing: Sensors,
        suspect: int,
    ) -> Finding | None:
        """What is wrong with a sensor that was set aside, if the others can show anything."""
        normal, name = self.normal, self.names[suspect]
        sensors = tuple(sorted((*agreeing, suspect)))
        evidence, position = evidence_of(sensors), sensors.index(suspect)
        # Other sensors that are unusual themselves, as under a new mix of loads, prove less.
        doubt = max(1.0, evidence_of(agreeing).misfit / normal.typical_misfit)
        looseness = np.sqrt(normal.certainty[suspect] / evidence.certainty[position])
        usual_db = normal.typical_scatter_db[suspect] * looseness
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
        agreed = len(agreeing) > 1 and evidence_of(agreeing).misfit <= normal.misfit_limit
        if is_offset or (lost_shape and agreed):
            message = f"'{name}' no longer follows the other inputs: a noisy or misplaced sensor"
            return Finding(record, "faulty sensor", message, name)
        return None
