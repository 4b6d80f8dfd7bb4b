"""What a method is given, and what it hands to the training."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.results.account import Account
from tiebeam.diagnosis.settings import Settings


@dataclass(frozen=True, eq=False)
class Problem:
    """Complete rows (row, feature), all scaled by the source's mean and deviation."""

    source: Floats
    labels: Integers  # (source row,): positions in `classes`
    folds: Integers  # (source row,): the member that leaves the row out, or -1
    target: Floats  # may have no rows
    healthy: Floats  # target rows known to be healthy; may have no rows
    classes: Classes
    settings: Settings

    @property
    def all_target(self) -> Floats:
        return np.vstack([self.target, self.healthy])


@dataclass(frozen=True, eq=False)
class Plan:
    """The source as it would read on the target structure, and how to train on it.

    Prediction then needs nothing from other rows: the networks take the target's own readings.
    """

    account: Account
    moved: Floats  # (source row, feature)
    # The networks' source inputs (version, source row, input), if not `moved` itself. Training
    # draws from all versions, which differ where the shift is in doubt.
    versions: Floats | None = None
    projection: Floats | None = None  # (feature, input)
    noise: Floats | None = None  # (class,): deviation added to the source's inputs
    target_classes: Floats | None = None  # (row of all_target, class): estimated probabilities
    is_conditioned: bool = False  # with target_classes: an adversary for each class, or one
    known_healthy_alarms: float | None = None  # the share of known-healthy rows that may alarm


class Method(Protocol):
    name: ClassVar[str]
    needs_target: ClassVar[bool]
    needs_healthy: ClassVar[bool]

    def plan(self, problem: Problem, rng: np.random.Generator) -> Plan: ...
