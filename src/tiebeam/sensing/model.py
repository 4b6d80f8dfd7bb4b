"""A fitted virtual sensor. It predicts with NumPy alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tiebeam.data.channel import Channel
from tiebeam.data.spectra import WelchSettings
from tiebeam.sensing.checks.findings import Sensors
from tiebeam.sensing.checks.relations import Relations
from tiebeam.sensing.methods.base import Effort, Predictor
from tiebeam.sensing.results.bands import Bands
from tiebeam.spectral.arrays import Flags, Floats

_FEW_INPUTS = 3  # from PSDs: no more than the directions in which a base can shake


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
    pattern_count: int | None  # distinct patterns of loads; None in a model from tiebeam 0.1
    choices: Mapping[str, str]
    steps: int
    effort: Effort | None
    from_psds: Validated | None  # None if too few records were measured to learn from
    from_cross: Validated | None  # used where a record has cross-spectra and every sensor works
    relations: Relations
    blends_by_record: bool  # whether a new load pattern moves the prediction, or only its band
    new_pattern_error_db: Floats | None  # (output,): with each load pattern held out in turn
    silent_outputs: Flags  # (line, output): zero throughout the history
    silent_inputs: Flags  # (line, input)
    fingerprints: Floats  # (record, value): they tell a past record from a new one

    @property
    def uses_cross(self) -> bool:
        return self.from_cross is not None or self.relations.cross is not None

    @property
    def too_few_inputs(self) -> bool:
        return self.are_too_few(tuple(range(len(self.inputs))))

    def are_too_few(self, sensors: Sensors) -> bool:
        """Whether these inputs can miss a load."""
        cross = self.relations.cross
        if cross is None:
            return len(sensors) <= _FEW_INPUTS
        return not cross.given(sensors).sees_the_loads

    @property
    def blind_spots(self) -> list[str]:
        """Reasons to doubt even a record in which the check finds nothing."""
        if not self.too_few_inputs:
            return []
        return [
            "The inputs are too few, or too alike, to feel every load. A load at a new place, or "
            "a changed structure, can pass for a familiar record."
        ]

    def for_checks_on(self, lines: slice) -> "SensorModel":
        """The model with all but its predictors cut to these lines. Those need the whole band."""
        if len(self.frequency_hz[lines]) == len(self.frequency_hz):
            return self
        from_psds, from_cross = (
            v and replace(v, bands=v.bands.take_lines(lines))
            for v in (self.from_psds, self.from_cross)
        )
        return replace(
            self,
            frequency_hz=self.frequency_hz[lines],
            from_psds=from_psds,
            from_cross=from_cross,
            relations=self.relations.take_lines(lines),
            silent_outputs=self.silent_outputs[lines],
            silent_inputs=self.silent_inputs[lines],
        )

    def _history_in_words(self) -> str:
        counts = (self.record_count, "record"), (self.group_count, "group")
        records, groups = (f"{count} {noun}{'s' * (count != 1)}" for count, noun in counts)
        if self.pattern_count is None:
            return f"{records} in {groups}"
        patterns = f"{self.pattern_count} distinct load pattern{'s' * (self.pattern_count != 1)}"
        return f"{records} in {groups}, with {patterns}" if self.record_count else "none"

    def describe(self) -> list[tuple[str, str]]:
        lines = self.frequency_hz
        facts = [
            ("Model", f"virtual sensor, method {self.method}, seed {self.seed}"),
            ("Inputs", ", ".join(channel.heading for channel in self.inputs)),
            ("Outputs", ", ".join(channel.heading for channel in self.outputs)),
            ("Lines", f"{len(lines)}, from {lines[0]:.10g} to {lines[-1]:.10g} Hz"),
            ("History", self._history_in_words()),
        ]
        if self.welch is not None:
            window = f"{self.welch.resolution_hz:.10g} Hz resolution, Hann window, half overlap"
            facts.append(("Welch", window))
        facts += [(name[0].upper() + name[1:], text) for name, text in self.choices.items()]
        if self.steps:
            facts.append(("Training steps", f"{self.steps:,}"))
        best = self.from_cross or self.from_psds
        second = self.from_psds if self.from_cross else None
        errors = {
            "Held-out RMS error": best.error_db if best else None,
            "From PSDs alone": second.error_db if second else None,
            "With its load pattern held out": self.new_pattern_error_db,
        }
        for label, errors_db in errors.items():
            if errors_db is not None:
                pairs = zip(self.outputs, errors_db, strict=True)
                facts.append((label, ", ".join(f"{c.name} {error:.2f} dB" for c, error in pairs)))
        if best is None:
            facts.append(
                ("Band", "from predicting each input from the others; nothing was held out")
            )
        facts += [("Doubt", doubt) for doubt in self.blind_spots]
        if self.relations.patterns is None:
            phases = ", and a check of the sensors' phases" * self.uses_cross
            facts.append(("A new fit would add", f"predictions under new mixes of loads{phases}"))
        return facts

    def __repr__(self) -> str:
        return (
            f"<SensorModel '{self.method}': {len(self.inputs)} inputs, "
            f"{len(self.outputs)} outputs, {len(self.frequency_hz)} lines>"
        )
