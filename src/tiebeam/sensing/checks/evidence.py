"""How well one record's sensors predict each other, and how far sound records stray."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tiebeam.sensing.checks.findings import Sensors
from tiebeam.spectral.arrays import Floats

RISK = 0.01  # of flagging a sound record like the history's, for each test
_LEAST_OFFSET_DB = 2.5  # a smaller error of gain costs less than doing without the sensor
BEYOND_THE_PAST = 1.2  # measured records have heavier tails than Student's t
LEAST_PEAK = 3.0  # a sharp resonance that shifts with level stands out less
LOST_SHAPE = 2.5  # times the usual scatter


@dataclass(frozen=True, eq=False)
class Evidence:
    """The same figures come from PSDs and from cross-spectra. Arrays are (sensor,)."""

    misfit: float  # of all sensors together, in the history's standard deviations
    peaks: Floats  # (line,): how many times each line's misfit stands out from the rest
    offset_db: Floats  # how far a sensor reads above what the others imply
    scatter: Floats  # its departures from line to line
    certainty: Floats  # 1/variance of the implied value
    blame: Floats  # how much of the misfit goes when the sensor does


@dataclass(frozen=True)
class Suspect:
    offset_db: float
    is_offset: bool
    lost_shape: bool


@dataclass(frozen=True, eq=False)
class Limits:
    """From held-out records of the history. Arrays are (input,)."""

    typical_misfit: float
    misfit_limit: float
    offset_limit_db: Floats
    typical_scatter: Floats
    certainty: Floats  # with every input alive
    peak_limit: float | None  # None in a model from tiebeam 0.1

    @classmethod
    def of(cls, past: Sequence[Evidence], groups: int, risk: float, least_misfit: float) -> Self:
        """Student's t keeps the risk however few the groups. No past record is near a limit."""
        from scipy.special import stdtrit

        misfits, peaks = np.log([(e.misfit, e.peaks.max()) for e in past]).T
        offsets = abs(np.array([evidence.offset_db for evidence in past]))
        rare, rare_in_any = -stdtrit(groups - 1, np.array([1, 1 / offsets.shape[1]]) * risk / 2)

        def limit(logs: Floats) -> float:
            beyond = logs.max() + np.log(BEYOND_THE_PAST) / 2
            return float(np.exp(max(logs.mean() + rare * logs.std(ddof=1), beyond)))

        offset_limit = np.maximum(
            rare_in_any * np.sqrt((offsets**2).mean(0)), BEYOND_THE_PAST * offsets.max(0)
        )
        typical = float(np.exp(np.median(misfits)))
        return cls(
            typical_misfit=typical,
            misfit_limit=max(limit(misfits), least_misfit * typical),
            offset_limit_db=np.maximum(offset_limit, _LEAST_OFFSET_DB),
            typical_scatter=np.mean([evidence.scatter for evidence in past], axis=0) + 0.01,
            certainty=past[0].certainty,
            peak_limit=max(limit(peaks), LEAST_PEAK),
        )

    @classmethod
    def assumed(cls, count: int, least_misfit: float) -> Self:
        """Where nothing could be held out: records stray as far as the history says."""
        ones = np.ones(count)
        return cls(1.0, least_misfit, ones * _LEAST_OFFSET_DB, ones, ones, LEAST_PEAK)

    def _excess(self, evidence: Evidence, sensors: Sensors) -> tuple[Floats, Floats]:
        """Each sensor's offset and scatter over their limits, which loosen as others are lost."""
        looseness = np.sqrt(self.certainty[list(sensors)] / evidence.certainty)
        offset = abs(evidence.offset_db) / self.offset_limit_db[list(sensors)]
        scatter = evidence.scatter / (LOST_SHAPE * self.typical_scatter[list(sensors)])
        return offset / looseness, scatter / looseness

    def suspects(
        self, evidence_of: Callable[[Sensors], Evidence], alive: Sensors
    ) -> dict[int, Suspect]:
        """The few sensors that alone break the relations, while all the others keep them.

        Other loads or a changed structure show in the rest too, and then no sensor is to blame.
        """

        def agree(sensors: Sensors) -> bool:
            evidence = evidence_of(sensors)
            offset = self._excess(evidence, sensors)[0].max()
            return bool(evidence.misfit <= self.misfit_limit and offset <= 1)

        rest = alive
        while not agree(rest):
            if 2 * (len(rest) - 1) < len(self.certainty):
                return {}
            worst = rest[evidence_of(rest).blame.argmax()]
            rest = tuple(n for n in rest if n != worst)
        # Sensors that are unusual themselves prove less against another.
        doubt = max(1.0, evidence_of(rest).misfit / self.typical_misfit)
        found = {}
        for suspect in sorted(set(alive) - set(rest)):
            sensors = tuple(sorted((*rest, suspect)))
            evidence, n = evidence_of(sensors), sensors.index(suspect)
            is_offset, lost_shape = (bool(x[n] > doubt) for x in self._excess(evidence, sensors))
            if is_offset or lost_shape:
                found[suspect] = Suspect(float(evidence.offset_db[n]), is_offset, lost_shape)
        cleared = tuple(n for n in alive if n not in found)
        return found if evidence_of(cleared).misfit <= self.misfit_limit else {}
