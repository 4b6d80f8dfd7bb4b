"""Checking a record against the relations, and naming the likely cause when it breaks them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from tiebeam.sensing.checks.evidence import LOST_SHAPE, Suspect
from tiebeam.sensing.checks.findings import Cause, Finding, Sensors
from tiebeam.sensing.checks.relations import Relations
from tiebeam.sensing.loads.pooled_cross import Filters
from tiebeam.spectral.along_lines import smooth
from tiebeam.spectral.arrays import Complexes, Floats
from tiebeam.spectral.decibels import to_db

_LEVEL_MARGIN_DB = 6.0
_DEAD_DB, _SHAPELESS = -15.0, 0.4
_NEARLY_ALL, _LEAST_MISS = 0.1, 0.03
Faults = dict[int, tuple[Cause, str]]  # by sensor: the cause, and what was seen


def dead_sensors(db: Floats, usual_db: Floats, sensors: Sensors) -> Faults:
    """Those far too low and without their resonances, which no load brings about."""
    own, usual = (values[:, list(sensors)] for values in (db, usual_db))
    offsets_db = np.median(own - usual, axis=0)
    offsets_db -= np.quantile(offsets_db, 0.5, method="higher")
    shape_db, usual_shape_db = (smooth(values, 2.0).std(axis=0) for values in (own, usual))
    is_dead = (offsets_db < _DEAD_DB) & (shape_db < _SHAPELESS * usual_shape_db)
    return {
        sensors[n]: ("dead sensor", f"{_reads(offsets_db[n])} and has no shape: a dead sensor")
        for n in np.flatnonzero(is_dead)
    }


def _reads(offset_db: float) -> str:
    return f"reads {offset_db:+.1f} dB against the other channels"


def _fault_of(suspect: Suspect) -> tuple[Cause, str]:
    reads = _reads(suspect.offset_db)
    if suspect.is_offset and not suspect.lost_shape:
        gain = 10 ** (suspect.offset_db / 20)
        return (
            "rescaled sensor",
            f"{reads} at all frequencies: a rescaled sensor (gain × {gain:.3g})",
        )
    if suspect.is_offset and suspect.offset_db < 0:
        return "dead sensor", f"{reads} and has lost its shape: a dead or detached sensor"
    return "faulty sensor", "no longer follows the other channels: a noisy or misplaced sensor"


@dataclass(frozen=True, eq=False)
class Verdict:
    alive: Sensors  # the inputs to use
    findings: list[Finding]
    phased: bool  # whether its cross-spectra can be used
    novelty: float  # of its load pattern: 0 for one of the history's, up to 1
    level_excess_db: float  # beyond the history's range, and at least 0
    keeps_the_phases: bool  # of the history, so that what was learned from them holds


class Inspector:
    """Applies the relations to records, reusing the algebra for each set of live sensors."""

    def __init__(self, relations: Relations, names: Sequence[str]) -> None:
        self.relations, self.names = relations, names
        self.given = lru_cache(maxsize=8)(relations.channel_model.given)
        self.filters = lru_cache(maxsize=4)(self._filters)

    def _filters(self, sensors: Sensors) -> Filters:
        assert self.relations.cross is not None
        return self.relations.cross.given(sensors)

    def failed_sensors(self, db: Floats, cross: Complexes | None, alive: Sensors) -> Faults:
        """`db` is (line, 1, input), and `cross` is (line, input, input)."""
        relations = self.relations
        faults = dead_sensors(db[:, 0], relations.channel_model.mean_db, alive)
        alive = tuple(n for n in alive if n not in faults)
        by_level = {}
        if relations.level_limits is not None:
            levels_of = cache(lambda sensors: self.given(sensors).evidence(db))
            by_level = relations.level_limits.suspects(levels_of, alive)
        if cross is None or relations.cross_limits is None:
            return faults | self._faults_in_levels(db, alive, by_level)
        phases_of = cache(lambda sensors: self.filters(sensors).evidence(cross))
        by_phase = relations.cross_limits.suspects(phases_of, alive)
        rest = tuple(n for n in alive if n not in by_phase)
        found = {n: fault for n in by_phase if (fault := self._fault_in_phases(cross, rest, n))}
        if not self.filters(alive).has_spare_inputs:
            # Any change of one input's power may then come from a load.
            found = {n: fault for n, fault in found.items() if fault[0] == "phase"}
        if (
            len(found) == len(by_phase) > 0
            and len(rest) > 1
            and (not self._novelty(db, rest) or self.filters(rest).explain(cross))
        ):
            faults |= found
        # A new mix of loads can shift a PSD too, but the other sensors then imply that shift.
        shown_db = dict(zip(alive, phases_of(alive).offset_db, strict=True))
        by_level = {
            n: s for n, s in by_level.items() if s.is_offset and shown_db[n] / s.offset_db > 0.5
        }
        rest = tuple(n for n in alive if n not in faults and n not in by_level)
        if by_level and phases_of(rest).misfit <= relations.cross_limits.misfit_limit:
            return self._faults_in_levels(db, alive, by_level) | faults
        return faults

    def _faults_in_levels(self, db: Floats, alive: Sensors, suspects: dict[int, Suspect]) -> Faults:
        """Other loads move one PSD against the rest too. Then a mix of past loads fits them all."""
        patterns, rest = self.relations.patterns, tuple(n for n in alive if n not in suspects)
        if suspects and patterns is not None and self._novelty(db, rest):
            of_all, of_rest = (
                patterns.estimate(db[:, 0], sensors, len(self.names)).deviation_db.mean()
                for sensors in (alive, rest)
            )
            if of_all < LOST_SHAPE * of_rest:
                return {}
        return {n: _fault_of(suspect) for n, suspect in suspects.items()}

    def _novelty(self, db: Floats, sensors: Sensors) -> float:
        patterns = self.relations.patterns
        return 0.0 if patterns is None else patterns.novelty(db[:, 0], sensors)

    def _fault_in_phases(
        self, cross: Complexes, rest: Sensors, suspect: int
    ) -> tuple[Cause, str] | None:
        """A failed sensor is wrong at nearly every line. A new load leaves the resonances right."""
        sensors = tuple(sorted((*rest, suspect)))
        gain, coherence = self.filters(sensors).gains(cross, suspect)
        missed = abs(gain - 1) ** 2 + abs(gain) ** 2 * (1 / coherence - 1)
        if np.quantile(missed, _NEARLY_ALL) < _LEAST_MISS:
            return None
        lower_db, offset_db, upper_db = np.quantile(
            to_db(abs(gain) ** 2 / coherence), [0.25, 0.5, 0.75]
        )
        if np.median(coherence) < 0.5:
            return _fault_of(Suspect(offset_db, offset_db < _DEAD_DB, lost_shape=True))
        if (turn := np.median(np.cos(np.angle(gain)))) > 0.9:
            is_gain = upper_db - lower_db < abs(offset_db) / 2
            return _fault_of(Suspect(offset_db, True, lost_shape=False)) if is_gain else None
        how = "reversed" if turn < -0.9 else "delayed, turned or moved"
        return "phase", f"is out of phase: a sensor that is {how}"

    def examine(self, record: str, db: Floats, cross: Complexes | None, alive: Sensors) -> Verdict:
        """Of the inputs, those in `alive` carry a signal."""
        relations, names = self.relations, self.names
        faults: Faults = {
            n: ("dead sensor", "has no signal, or gaps: a dead sensor")
            for n in range(len(names))
            if n not in alive
        }
        faults |= self.failed_sensors(db, cross, alive)
        alive = tuple(n for n in alive if n not in faults)
        findings = [
            Finding(record, cause, f"'{names[n]}' {seen}", names[n])
            for n, (cause, seen) in faults.items()
        ]
        level_db = float(self.given(alive).deviations(db)[0][0])
        lowest, highest = relations.level_range_db or (level_db, level_db)
        if (excess_db := max(level_db - highest, lowest - level_db, 0)) > _LEVEL_MARGIN_DB:
            side = "above the loudest" if level_db > highest else "below the quietest"
            message = (
                f"the level is {excess_db:.0f} dB {side} past record; check the units, and that "
                "the structure is still linear"
            )
            findings.append(Finding(record, "level", message))
        novelty = self._novelty(db, alive)
        doubt = self._doubt_of_loads(db, cross, alive, novelty > 0)
        findings += [Finding(record, *doubt)] if doubt else []
        phased = cross is not None and not (doubt and doubt[0] == "phase")
        return Verdict(
            alive,
            findings,
            phased,
            novelty,
            excess_db,
            phased and (relations.cross is None or not (doubt or novelty)),
        )

    def _doubt_of_loads(
        self, db: Floats, cross: Complexes | None, alive: Sensors, is_new: bool
    ) -> tuple[Cause, str] | None:
        """Why sound sensors may still mislead. A new mix of the past loads is no reason."""
        levels, phases = self.relations.level_limits, self.relations.cross_limits
        misfit = self.given(alive).evidence(db).misfit
        departs = levels is not None and misfit > levels.misfit_limit
        if cross is not None and phases is not None:
            filters = self.filters(alive)
            if (found := filters.evidence(cross).misfit) > phases.misfit_limit:
                if filters.evidence(cross.conj()).misfit <= min(phases.misfit_limit, found / 2):
                    return "phase", "its cross-spectra are the complex conjugates of the history's"
                if levels is not None and not departs and not is_new:
                    pair = " and ".join(f"'{self.names[n]}'" for n in alive)
                    return "phase", (
                        f"{pair if len(alive) == 2 else 'the inputs'} are out of phase: one is "
                        "reversed or moved, or they weren't sampled together"
                    )
                return "changed structure", (
                    f"the inputs miss each other {found / phases.typical_misfit:.1f} times as far "
                    "as under any mix of the past loads, and no one sensor explains it: a load "
                    "acts at a new place, or the structure has changed"
                )
            if filters.has_spare_inputs and (not is_new or filters.explain(cross)):
                return None
        if levels is not None and departs:
            return "changed structure", (
                f"the inputs depart {misfit / levels.typical_misfit:.1f} times as far from their "
                "past pattern as usual, and no one sensor explains it: the structure has changed, "
                "or the loads are of a new kind or mix"
            )
        if is_new:
            blind = "PSDs alone" if cross is None or phases is None else "these inputs"
            return "unchecked loads", (
                f"its load pattern is none of the history's, and {blind} can't tell a harmless "
                "new mix from a load at a new place or a changed structure"
            )
        return None
