"""A fitted classifier of single rows. It runs on NumPy alone."""

from dataclasses import dataclass, fields

from tiebeam.data.channel import Channel
from tiebeam.diagnosis.arrays import Floats
from tiebeam.diagnosis.faults.failed_readings import (
    DeadSensor,
    SensorCheck,
    describe_dead,
)
from tiebeam.diagnosis.faults.familiar_rows import FamiliarRows
from tiebeam.diagnosis.faults.new_states import NewStates
from tiebeam.diagnosis.faults.row_classifier import DamageExamples, RowClassifier
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.inputs.conditions import EnvironmentEffect
from tiebeam.diagnosis.networks.ensemble import Ensemble
from tiebeam.diagnosis.results.account import Account, TrainingRecord
from tiebeam.diagnosis.settings import Settings
from tiebeam.errors import list_names


@dataclass(frozen=True, eq=False)
class RowModel:
    classes: Classes
    sensors: tuple[Channel, ...]  # those that the model reads
    environment: tuple[Channel, ...]
    left_out: tuple[DeadSensor, ...]  # dead in the target when the model was fitted
    account: Account
    training: TrainingRecord
    check: SensorCheck
    centre: Floats  # (sensor,): the source's mean; the parts below work on scaled readings
    scale: Floats  # (sensor,): the source's deviation
    effect: EnvironmentEffect | None
    familiar: FamiliarRows
    new_states: NewStates | None
    reference_row: Floats  # (sensor,): the reading that verdicts are explained against
    ensemble: Ensemble
    damage_examples: DamageExamples

    @property
    def row_classifier(self) -> RowClassifier:
        return RowClassifier(
            **{field.name: getattr(self, field.name) for field in fields(RowClassifier)}
        )

    def describe(self, settings: Settings) -> list[tuple[str, str]]:
        """Labelled lines of text about the model."""
        training, account = self.training, self.account
        rows = f"{training.source_rows} source, {training.target_rows} target"
        facts = [
            ("Method", f"{settings.method}, seed {settings.seed}"),
            ("Networks", f"{settings.members}, of {settings.steps} steps each"),
            ("Classes", self.classes.describe()),
            ("Sensors", list_names((sensor.heading for sensor in self.sensors), most=24)),
            (
                "Left out",
                describe_dead(self.left_out, training.target_rows or training.healthy_rows),
            ),
            ("Environment", list_names(channel.heading for channel in self.environment)),
            (
                "Rows",
                rows
                + f", {training.healthy_rows} known to be healthy" * bool(training.healthy_rows),
            ),
            (
                "Cost of a miss",
                f"{settings.miss_cost:g} in false alarms" * self.classes.has_healthy,
            ),
            ("Alignment", account.alignment),
            ("Adversary", _describe_adversary(account)),
        ]
        if account.shares is not None:
            pairs = zip(self.classes.names, account.shares, strict=True)
            facts.append(("Target shares", ", ".join(f"{n} {share:.0%}" for n, share in pairs)))
        if training.held_out is not None:
            accuracy = f"{training.held_out.balanced_accuracy:.2f}"
            facts.append(("Source check", f"balanced accuracy {accuracy} on held-out source rows"))
        facts += [("" if i else "Why", reason) for i, reason in enumerate(account.reasons)]
        facts += [("Caution", caution) for caution in account.cautions]
        return [(label, text) for label, text in facts if text]


def _describe_adversary(account: Account) -> str:
    if not account.adversarial_weight:
        return "none"
    return f"weight {account.adversarial_weight:.2g}, conditioning: {account.conditioning}"
