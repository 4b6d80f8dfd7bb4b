"""Checking a new record against the relations, and naming the likely cause when it differs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tiebeam.sensing.checks.evidence import BEYOND_THE_PAST
from tiebeam.sensing.checks.failed_sensors import Fault, Faults, SensorCheck
from tiebeam.sensing.checks.findings import Finding, Sensors
from tiebeam.sensing.checks.relations import Relations
from tiebeam.spectral.arrays import Complexes, Floats

_LEVEL_MARGIN_DB = 6.0
_SILENT: Fault = ("dead sensor", "has no signal, or gaps: a dead sensor")
_MIRRORED: Fault = ("phase", "its cross-spectra are the complex conjugates of the history's")
_NARROW = (
    "near {:g} Hz the inputs miss each other by far more than elsewhere: a tone or a narrow band "
    "acts at a new place, or a resonance has moved"
)


@dataclass(frozen=True, eq=False)
class Verdict:
    alive: Sensors  # the inputs to use
    findings: list[Finding]
    phased: bool  # whether its cross-spectra can be used
    novelty: float  # of its load pattern: 0 for one of the history's, up to 1
    level_excess_db: float  # beyond the history's range, and at least 0
    keeps_the_phases: bool  # of the history, so that what was learned from those holds
    peaks: Floats  # (line,): each line's misfit over the limit that would flag the record
    mirrored: float  # from 0 to 1: whether its cross-spectra seem to follow the other convention


class Inspector(SensorCheck):
    def __init__(self, relations: Relations, names: Sequence[str], frequency_hz: Floats) -> None:
        super().__init__(relations)
        self.names, self.frequency_hz = names, frequency_hz

    def examine(self, record: str, db: Floats, cross: Complexes | None, alive: Sensors) -> Verdict:
        """Of the inputs, those in `alive` carry a signal."""
        relations, names = self.relations, self.names
        faults: Faults = {n: _SILENT for n in range(len(names)) if n not in alive}
        faults |= self.failed(db, cross, alive)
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
        novelty, mirrored, limits = self.novelty(db, alive), 0.0, relations.cross_limits
        doubt = self._doubt_of_loads(db, cross, alive, novelty > 0)
        if cross is not None and limits and (mirrored := self.filters(alive).mirrored(cross)) == 1:
            # The conjugate must fit well, too. Of two inputs, a reversed one looks much the same.
            misfit = self.filters(alive).evidence(cross.conj()).misfit
            if misfit**2 <= limits.typical_misfit * limits.misfit_limit:
                doubt = _MIRRORED if len(alive) > 2 else self._out_of_phase(alive)
        phased = cross is not None and not (doubt and doubt[0] == "phase")
        peaks = self._peaks(db, cross if phased else None, alive, novelty > 0)
        # The limit was set with every input alive, and is a guess if nothing was held out.
        is_narrow = peaks.max() > (1 if relations.level_limits else BEYOND_THE_PAST)
        if is_narrow and not faults and (not doubt or doubt[0] == "unchecked loads"):
            doubt = "changed structure", _NARROW.format(self.frequency_hz[peaks.argmax()])
        findings += [Finding(record, *doubt)] if doubt else []
        as_learned = phased and (relations.cross is None or not (doubt or novelty))
        return Verdict(alive, findings, phased, novelty, excess_db, as_learned, peaks, mirrored)

    def _out_of_phase(self, alive: Sensors) -> Fault:
        pair = " and ".join(f"'{self.names[n]}'" for n in alive)
        return "phase", (
            f"{pair if len(alive) == 2 else 'the inputs'} are out of phase: one is reversed or "
            "moved, they weren't sampled together, or their cross-spectra are conjugated"
        )

    def _peaks(self, db: Floats, cross: Complexes | None, alive: Sensors, is_new: bool) -> Floats:
        levels, phases = self.relations.level_limits, self.relations.cross_limits
        peaks: Floats = np.zeros(len(db))
        is_seen = False
        if cross is not None and phases and phases.peak_limit:
            peaks = self.filters(alive).evidence_with_tones(cross).peaks / phases.peak_limit
            is_seen = self.filters(alive).sees_the_loads
        # Levels speak only for a known pattern, and add nothing to phases that see every load.
        if levels and levels.peak_limit and not (is_new or is_seen):
            peaks = np.maximum(peaks, self.given(alive).evidence(db).peaks / levels.peak_limit)
        return peaks

    def _doubt_of_loads(
        self, db: Floats, cross: Complexes | None, alive: Sensors, is_new: bool
    ) -> Fault | None:
        """Why sound sensors may still mislead. A new mix of the past loads is no reason."""
        levels, phases = self.relations.level_limits, self.relations.cross_limits
        misfit = self.given(alive).evidence(db).misfit
        departs = levels is not None and misfit > levels.misfit_limit
        if cross is not None and phases is not None:
            filters = self.filters(alive)
            if (found := filters.evidence(cross).misfit) > phases.misfit_limit:
                if levels is not None and not (departs or is_new or filters.explain(cross)):
                    return self._out_of_phase(alive)
                return "changed structure", (
                    f"the inputs miss each other {found / phases.typical_misfit:.1f} times as far "
                    "as under any mix of the past loads, and no one sensor explains it: a load "
                    "acts at a new place, the base rocks, or the structure has changed"
                )
            if filters.sees_the_loads and (not is_new or filters.explain(cross)):
                return None
        if levels is not None and departs:
            return "changed structure", (
                f"the inputs depart {misfit / levels.typical_misfit:.1f} times as far from their "
                "past pattern as usual, and no one sensor explains it: the structure has changed, "
                "or the loads are of a new kind or mix"
            )
        if levels is None and not is_new:
            return "unchecked loads", (
                "the model has too few records to check its levels against, and it has no spare "
                "input with phases"
            )
        if is_new:
            blind = "PSDs alone" if cross is None or phases is None else "these inputs"
            return "unchecked loads", (
                f"its load pattern is none of the history's, and {blind} can't tell a harmless "
                "new mix from a load at a new place or a changed structure"
            )
        return None
