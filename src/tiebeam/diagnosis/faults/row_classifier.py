"""From scaled readings with gaps to probabilities, with doubts about the sensors weighed in."""

from dataclasses import dataclass

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, Mask
from tiebeam.diagnosis.faults.familiar_rows import FamiliarRows
from tiebeam.diagnosis.faults.hidden_damage import DamageExamples
from tiebeam.diagnosis.faults.loose_sensors import outvoted
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.inputs.conditions import EnvironmentEffect
from tiebeam.diagnosis.networks.ensemble import Ensemble
from tiebeam.diagnosis.results.verdicts import UNFAMILIAR

_WEATHER_FIRST = 0.1  # in novelty
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class RowClassifier:
    """The parts of a model that judge a row."""

    classes: Classes
    effect: EnvironmentEffect | None
    familiar: FamiliarRows
    ensemble: Ensemble
    expendable: Mask
    damage_examples: DamageExamples

    def misleading(self, scaled: Floats, conditions: Floats, is_still: Mask) -> Mask:
        """The conditions that stand still, in rows that are damaged with them and else healthy."""
        rows, found = np.flatnonzero(is_still.any(axis=1)), np.zeros(is_still.shape, bool)
        if len(rows) and self.classes.has_healthy:
            doubted = np.where(is_still[rows], np.nan, conditions[rows])
            was, becomes = (
                self._looks_healthy(scaled[rows], c) for c in (conditions[rows], doubted)
            )
            # A steady climate stands still too, so other weather must explain nearly every alarm.
            if (becomes & ~was).sum() >= _NEARLY_ALL * (~was).sum():
                found[rows] = is_still[rows] & (becomes & ~was)[:, None]
        return found

    def _looks_healthy(self, scaled: Floats, conditions: Floats) -> Mask:
        readings, _ = self.complete(scaled, conditions)
        return np.asarray(self.ensemble.probabilities(readings).argmax(axis=1) == 0)

    def hidden(self, gaps: Mask, probabilities: Floats) -> Floats:
        """(row, class): what a healthy verdict may hide. `gaps` has sensors, then conditions."""
        hidden = np.zeros(probabilities.shape)
        trial, width = self.damage_examples.rows, len(self.expendable)
        usual = np.empty(0) if self.effect is None else self.effect.reference

        def looks_healthy(gap: Mask) -> Mask:
            conditions = np.tile(np.where(gap[width:], np.nan, usual), (len(trial), 1))
            return self._looks_healthy(np.where(gap[:width], np.nan, trial), conditions)

        rows = gaps.any(axis=1) & (probabilities.argmax(axis=1) == 0)
        if len(trial) and rows.any():
            hidden[rows] = self.damage_examples.hidden(gaps[rows], len(self.classes), looks_healthy)
        return hidden

    def verdicts(self, scaled: Floats, conditions: Floats) -> tuple[Floats, Floats, Floats, Mask]:
        """Complete readings, their novelty and probabilities, and the readings outvoted."""
        readings, novelty = self.complete(scaled, conditions)
        probabilities = self.ensemble.probabilities(readings)

        def judge(gappy: Floats, rows: Integers) -> tuple[Mask, Floats]:
            filled, novelty = self.complete(gappy, conditions[rows])
            is_healthy, near = np.zeros(len(rows), bool), novelty < 1
            is_healthy[near] = self.ensemble.probabilities(filled[near]).argmax(axis=1) == 0
            return is_healthy, novelty

        suspects = np.flatnonzero((novelty > 1) & (probabilities.argmax(axis=1) > 0))
        odd = outvoted(scaled, suspects, self.expendable, judge)
        if len(rows := np.flatnonzero(odd.any(axis=1))):
            gappy = np.where(odd, np.nan, scaled)[rows]
            readings = readings.copy()
            readings[rows], novelty[rows] = self.complete(gappy, conditions[rows])
            probabilities[rows] = self.ensemble.probabilities(readings[rows])
        return readings, novelty, probabilities, odd

    def complete(self, scaled: Floats, conditions: Floats) -> tuple[Floats, Floats]:
        """Readings without the environment's effect and without gaps, and their novelty."""
        if self.effect is None:
            return self.familiar.complete(scaled)
        is_unknown = np.isnan(conditions)
        if len(rows := np.flatnonzero(is_unknown.any(axis=1))):
            # Take the conditions under which the readings look most familiar.
            guesses = np.where(is_unknown[rows], self.effect.examples[:, None], conditions[rows])
            fits = [self._implausibility(scaled[rows] - self.effect.on(g)) for g in guesses]
            conditions[rows] = guesses[np.argmin(fits, axis=0), np.arange(len(rows))]
        readings, novelty = self.familiar.complete(scaled - self.effect.on(conditions))
        return readings, np.maximum(novelty, UNFAMILIAR * self.effect.is_far_outside(conditions))

    def _implausibility(self, scaled: Floats) -> Floats:
        """Novelty, and a little more for damage: weather is the commoner cause."""
        readings, novelty = self.familiar.complete(scaled)
        is_damaged = self.ensemble.probabilities(readings).argmax(axis=1) > 0
        return np.asarray(novelty + _WEATHER_FIRST * (is_damaged & self.classes.has_healthy))
