"""The options of `sense predict` for fatigue, response spectra and test levels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tiebeam.errors import SettingsError

if TYPE_CHECKING:
    import pandas as pd

    from tiebeam.sensing.durability.envelopes import DerivedLevel
    from tiebeam.sensing.durability.fatigue import SnCurve
    from tiebeam.sensing.durability.mission import Mission
    from tiebeam.sensing.durability.response_spectra import ResponseSpectra
    from tiebeam.sensing.model import SensorModel
    from tiebeam.sensing.results.prediction import Prediction


@dataclass(frozen=True)
class Answers:
    fatigue: "pd.DataFrame | None" = None
    response: "ResponseSpectra | None" = None
    level: "DerivedLevel | None" = None


def check_needs(parameters: set[str]) -> None:
    """Refuse an option that would do nothing. `parameters` are those that were given."""
    given = {f"--{name.replace('_', '-')}" for name in parameters}
    needs = [
        ("--margins", ["--spec"]),
        ("--fatigue", ["--sn-curve"]),
        ("--sn-unit", ["--sn-curve"]),
        ("--test-hours", ["--test-level"]),
        ("--test-hours", ["--mission"]),
        ("--envelope", ["--test-level"]),
        ("--breakpoints", ["--test-level"]),
        ("--mission", ["--sn-curve", "--response-spectra", "--test-hours"]),
        ("--duration", ["--sn-curve", "--response-spectra"]),
        ("--q", ["--response-spectra", "--test-hours"]),
        ("--slope", ["--response-spectra", "--test-hours"]),
        ("--fail-on", ["--spec", "--sn-curve"]),
        ("--fail-on", ["--spec", "--mission"]),
    ]
    for name, others in needs:
        if name in given and given.isdisjoint(others):
            raise SettingsError(f"{name} needs {' or '.join(others)}. Add it, or leave out {name}.")
    if given >= {"--envelope", "--test-hours"}:
        raise SettingsError("A test level comes from --envelope or from --test-hours. Give one.")


@dataclass(frozen=True)
class Questions:
    """None stands for an option that was left out."""

    sn_curve: "SnCurve | None"
    mission: "Mission | None"
    duration_s: float | None
    wants_response: bool
    q: float | None
    slope: float | None
    wants_level: bool
    envelope: str | None
    test_hours: float | None
    breakpoints: int | None

    def check(self, model: "SensorModel") -> None:
        """Find a mistake before a long record is read."""
        from tiebeam.sensing.durability import breakpoints, envelopes, fatigue, oscillators
        from tiebeam.sensing.durability.mission import check_positive
        from tiebeam.sensing.durability.response_spectra import accelerations

        if self.sn_curve is not None:
            fatigue.curve_amplitudes(model.outputs, self.sn_curve)
        if self.wants_response or self.test_hours is not None:
            accelerations(model.outputs)
        if self.q is not None:
            oscillators.check_q(self.q)
        if self.slope is not None:
            fatigue.check_slope(self.slope)
        if self.breakpoints is not None:
            breakpoints.check_breakpoints(self.breakpoints)
        if self.envelope is not None:
            envelopes.envelope_names(self.envelope)
        if self.test_hours is not None:
            check_positive(self.test_hours, "--test-hours")

    def answer(self, prediction: "Prediction") -> Answers:
        from tiebeam.sensing.durability.breakpoints import USUAL_BREAKPOINTS
        from tiebeam.sensing.durability.envelopes import envelope_level
        from tiebeam.sensing.durability.equivalent_test import level_for_damage
        from tiebeam.sensing.durability.fatigue import fatigue
        from tiebeam.sensing.durability.response_spectra import (
            USUAL_Q,
            USUAL_SLOPE,
            response_spectra,
        )

        mission = self.mission
        table, response, level = None, None, None
        if self.sn_curve is not None:
            table = fatigue(prediction, self.sn_curve, mission=mission, duration_s=self.duration_s)
        if self.wants_response or self.test_hours is not None:
            slope = self.slope or (self.sn_curve.slope if self.sn_curve else USUAL_SLOPE)
            response = response_spectra(
                prediction, self.q or USUAL_Q, slope, mission=mission, duration_s=self.duration_s
            )
        breakpoints = self.breakpoints or USUAL_BREAKPOINTS
        if response is not None and self.test_hours is not None:
            level = level_for_damage(response, self.test_hours, breakpoints)
        elif self.wants_level:
            level = envelope_level(prediction, self.envelope or "both", breakpoints=breakpoints)
        return Answers(table, response, level)
