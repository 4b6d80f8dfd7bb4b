"""A fitted diagnosis model. It runs on NumPy alone."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.observations import Observations
from tiebeam.diagnosis.account import Account, TrainingRecord
from tiebeam.diagnosis.arrays import Floats, Mask, blocks, softmax
from tiebeam.diagnosis.blind_spots import BLIND, Witnesses, with_doubt
from tiebeam.diagnosis.classes import Classes
from tiebeam.diagnosis.columns import scaled_readings, select
from tiebeam.diagnosis.ensemble import Ensemble, verdict_directions
from tiebeam.diagnosis.environment import EnvironmentEffect, without_error_codes
from tiebeam.diagnosis.familiar import FamiliarReadings
from tiebeam.diagnosis.faults import (
    DeadSensor,
    Fault,
    SensorCheck,
    describe_dead,
    enough_left,
    frozen_rows,
    list_dead,
    standing_still,
)
from tiebeam.diagnosis.judging import FLAGGED, Judging
from tiebeam.diagnosis.prediction import Diagnosis
from tiebeam.diagnosis.settings import Settings
from tiebeam.diagnosis.storage import pack, unpack
from tiebeam.errors import DataError, ModelFileError, list_names, warn
from tiebeam.io.archive import StoredModel, damage_reported, read_model, write_model
from tiebeam.io.atomic import PathLike
from tiebeam.version import __version__

KIND = "diagnose"
_DRIVERS = 3


@dataclass(frozen=True, eq=False, repr=False)
class DiagnosisModel:
    classes: Classes
    columns: tuple[Channel, ...]  # all that the source had
    sensors: tuple[Channel, ...]  # those that the model reads
    environment: tuple[Channel, ...]
    left_out: tuple[DeadSensor, ...]  # dead in the target when the model was fitted
    settings: Settings
    account: Account
    training: TrainingRecord
    check: SensorCheck
    centre: Floats  # (sensor,): the source's mean; the parts below work on scaled readings
    scale: Floats  # (sensor,): the source's deviation
    effect: EnvironmentEffect | None
    familiar: FamiliarReadings
    baseline: Floats  # (sensor,): the reading that verdicts are explained against
    ensemble: Ensemble
    expendable: Mask  # (sensor,): the others may outvote it
    witnesses: Witnesses
    package_version: str = __version__

    def predict(self, table: Observations, explain: bool = True) -> Diagnosis:
        """Diagnose each row by itself, once readings of failed sensors are set aside.

        Without `explain` it is faster, and names no driving sensors.
        """
        values, conditions = select(table, self.sensors), select(table, self.environment)
        if self.effect is not None:
            conditions = without_error_codes(conditions, self.effect.low, self.effect.high)
        faults = self.check.find(values)
        usable = enough_left(faults)
        condition_faults = np.where(np.isnan(conditions), Fault.MISSING, Fault.NONE).astype(np.int8)
        is_still, is_blind = standing_still(conditions), np.zeros(len(table), bool)
        probabilities = np.full((len(table), len(self.classes)), np.nan)
        novelty = np.full(len(table), FLAGGED)
        drivers = np.full((len(table), _DRIVERS), -1, np.int32)
        influence = np.zeros((len(self.classes), len(self.sensors)))
        positions = np.flatnonzero(usable)
        for block in blocks(len(positions), len(self.sensors)):
            rows = positions[block]
            scaled = scaled_readings(values[rows], faults[rows] != 0, self.centre, self.scale)
            stuck = self._judging.misleading(scaled, conditions[rows], is_still[rows])
            condition_faults[rows] = np.where(stuck, Fault.STUCK, condition_faults[rows])
            believed = np.where(stuck, np.nan, conditions[rows])
            readings, novelty[rows], chances, odd = self._judging.verdicts(scaled, believed)
            faults[rows] = np.where(odd, Fault.OUTVOTED, faults[rows])
            gaps = np.hstack([faults[rows], condition_faults[rows]]) != 0
            hidden = self._judging.hidden(gaps, chances)
            chances, is_blind[rows] = with_doubt(chances, hidden), hidden.max(axis=1) > BLIND
            probabilities[rows] = _softened(chances, novelty[rows])
            if explain:
                verdicts = probabilities[rows].argmax(axis=1)
                shares = self._sensor_shares(readings, verdicts, faults[rows] != 0)
                drivers[rows, : shares.shape[1]] = _strongest(shares)
                influence += np.eye(len(self.classes))[verdicts].T @ shares
        dead_sensors = self._report_faults(table, faults, condition_faults, usable)
        if is_blind.any():
            warn(
                f"{table.source}: {is_blind.sum()} rows look healthy, but the sensors that work "
                "would miss some class of damage. They are marked unfamiliar. Repair the others."
            )
        if frozen := frozen_rows(values):
            warn(f"{table.source}: {frozen} rows in a row are equal. Check that the logger runs.")
        for caution in self.account.cautions:
            warn(caution)
        # Such a reading may come from a crack through the sensor, so a person should look.
        is_wild = (faults == Fault.OUT_OF_RANGE) | (faults == Fault.OUTVOTED)
        novelty = np.maximum(novelty, FLAGGED * (is_wild.any(axis=1) | is_blind))
        return Diagnosis(
            classes=self.classes,
            probabilities=probabilities,
            novelty=novelty,
            sensors=tuple(sensor.name for sensor in self.sensors),
            drivers=drivers,
            sensor_influence=influence / np.maximum(influence.sum(axis=1, keepdims=True), 1e-12),
            dead=faults != Fault.NONE,
            dead_sensors=dead_sensors,
            groups=table.groups,
            times=table.times,
            source=table.source,
        )

    def _report_faults(
        self,
        table: Observations,
        faults: NDArray[np.int8],
        condition_faults: NDArray[np.int8],
        usable: Mask,
    ) -> tuple[DeadSensor, ...]:
        dead = list_dead(faults, self.sensors)
        if not usable.any():
            raise DataError(
                f"{table.source} has too few working sensors: {describe_dead(dead, len(table))}. "
                f"At least half of the model's {len(self.sensors)} are needed. Check the sensors "
                f"and the column names ({list_names(c.name for c in table.channels)})."
            )
        dead += list_dead(condition_faults, self.environment)
        if dead:
            warn(
                f"{table.source}: {describe_dead(dead, len(table))}. "
                "The diagnosis rests on the other sensors."
            )
        if not usable.all():
            warn(
                f"{table.source}: {(~usable).sum()} rows, the first being data row "
                f"{usable.argmin() + 1}, have too few working sensors and get no verdict."
            )
        return dead

    @property
    def _judging(self) -> Judging:
        return Judging(**{field.name: getattr(self, field.name) for field in fields(Judging)})

    def _sensor_shares(self, readings: Floats, verdicts: NDArray[np.intp], dead: Mask) -> Floats:
        """Each working sensor's share (row, sensor) in the push toward the row's verdict."""
        directions = verdict_directions(verdicts, len(self.classes), self.classes.has_healthy)
        rows, push = directions.any(axis=1), np.zeros(readings.shape)
        push[rows] = self.ensemble.contributions(readings[rows], self.baseline, directions[rows])
        push = np.maximum(push, 0) * ~dead
        return np.asarray(push / np.maximum(push.sum(axis=1, keepdims=True), 1e-12))

    def describe(self) -> list[tuple[str, str]]:
        """Labelled lines of text about the model."""
        training, account, settings = self.training, self.account, self.settings
        rows = f"{training.source_rows} source, {training.target_rows} target"
        facts = [
            ("Model", f"damage diagnosis, fitted by tiebeam {self.package_version}"),
            ("Method", f"{settings.method}, seed {settings.seed}"),
            ("Networks", f"{settings.members}, of {settings.steps} steps each"),
            ("Classes", self.classes.describe()),
            ("Sensors", list_names((sensor.heading for sensor in self.sensors), most=24)),
            (
                "Left out",
                describe_dead(self.left_out, training.target_rows or training.healthy_rows),
            ),
            ("Environment", list_names(channel.heading for channel in self.environment)),
            ("Rows", f"{rows}, {training.healthy_rows} known to be healthy"),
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

    def save(self, path: PathLike) -> None:
        write_model(StoredModel(KIND, *pack(self)), path)

    @classmethod
    def load(cls, path: PathLike) -> "DiagnosisModel":
        return cls.from_stored(read_model(path, KIND))

    @classmethod
    def from_stored(cls, stored: StoredModel) -> "DiagnosisModel":
        with damage_reported(stored.source):
            model = unpack(cls, stored.header, stored.arrays)
            # Parts that don't fit together fail here, not halfway through a diagnosis.
            conditions = np.full((1, len(model.environment)), np.nan)
            readings = scaled_readings(
                model.centre[None], np.array(False), model.centre, model.scale
            )
            probabilities = model.ensemble.probabilities(
                model._judging.complete(readings, conditions)[0]
            )
            model.check.find(model.centre[None])
            model.describe()
            shapes = (readings.shape[1], len(model.expendable), probabilities.shape[1])
        if (
            shapes != (len(model.sensors), len(model.sensors), len(model.classes))
            or np.isnan(probabilities).any()
        ):
            raise ModelFileError(f"{stored.source} is damaged. Copy it again, or fit it again.")
        return replace(model, package_version=stored.package_version)

    def __repr__(self) -> str:
        sizes = f"{len(self.sensors)} sensors, {len(self.classes)} classes"
        return f"<DiagnosisModel: {self.settings.method}, {sizes}>"


def _softened(probabilities: Floats, novelty: Floats) -> Floats:
    """A network is surest where it has seen least, so confidence falls with novelty past 1."""
    return softmax(np.log(probabilities + 1e-6) / np.sqrt(np.maximum(novelty, 1))[:, None])


def _strongest(shares: Floats) -> NDArray[np.intp]:
    top = np.argsort(-shares, axis=1)[:, :_DRIVERS]
    return np.where(np.take_along_axis(shares, top, axis=1) > 0, top, -1)


def _describe_adversary(account: Account) -> str:
    if not account.adversarial_weight:
        return "none"
    return f"weight {account.adversarial_weight:.2g}, conditioning: {account.conditioning}"
