"""A fitted virtual sensor. It predicts with NumPy alone."""

from collections.abc import Mapping
from dataclasses import dataclass

from tiebeam.data.channel import Channel
from tiebeam.data.spectra import WelchSettings
from tiebeam.sensing.checks.normal_range import NormalRange
from tiebeam.sensing.checks.phases import Phases
from tiebeam.sensing.methods.base import Effort, Predictor
from tiebeam.sensing.results.bands import Bands
from tiebeam.spectral.arrays import Flags, Floats


@dataclass(frozen=True, eq=False)
class Validated:
    """A predictor, with what held-out records showed of it."""

    predictor: Predictor
    bands: Bands
    error_db: Floats  # (output,): RMS on held-out records of the history


@dataclass(frozen=True, eq=False, repr=False)
class SensorModel:
    method: str
    seed: int
    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    loads: tuple[str, ...]
    frequency_hz: Floats
    welch: WelchSettings | None  # set when the history was time records
    record_count: int
    group_count: int
    choices: Mapping[str, str]
    steps: int
    effort: Effort | None
    from_psds: Validated
    from_cross: Validated | None  # used where a record has cross-spectra and every sensor works
    normal: NormalRange
    phases: Phases | None  # with `from_cross`
    silent_outputs: Flags  # (line, output): zero throughout the history
    silent_inputs: Flags  # (line, input)
    fingerprints: Floats  # (record, value): they tell a past record from a new one

    def describe(self) -> list[tuple[str, str]]:
        lines = self.frequency_hz
        facts = [
            ("Model", f"virtual sensor, method {self.method}, seed {self.seed}"),
            ("Inputs", ", ".join(channel.heading for channel in self.inputs)),
            ("Outputs", ", ".join(channel.heading for channel in self.outputs)),
            ("Lines", f"{len(lines)}, from {lines[0]:.10g} to {lines[-1]:.10g} Hz"),
            ("History", f"{self.record_count} records in {self.group_count} groups"),
        ]
        if self.welch is not None:
            window = f"{self.welch.resolution_hz:.10g} Hz resolution, Hann window, half overlap"
            facts.append(("Welch", window))
        facts += [(name[0].upper() + name[1:], text) for name, text in self.choices.items()]
        if self.steps:
            facts.append(("Training steps", f"{self.steps:,}"))
        errors = {"Held-out RMS error": self.from_cross or self.from_psds}
        if self.from_cross is not None:
            errors["From PSDs alone"] = self.from_psds
        for label, validated in errors.items():
            pairs = zip(self.outputs, validated.error_db, strict=True)
            facts.append((label, ", ".join(f"{c.name} {error:.2f} dB" for c, error in pairs)))
        return facts

    def __repr__(self) -> str:
        return (
            f"<SensorModel '{self.method}': {len(self.inputs)} inputs, "
            f"{len(self.outputs)} outputs, {len(self.frequency_hz)} lines>"
        )
