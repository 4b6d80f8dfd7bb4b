"""What a method is given, and what it hands to the training."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, Mask
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.results.account import Account
from tiebeam.diagnosis.settings import Settings

_KNOWN_SHARE, _FEWEST_HEALTHY = 0.25, 100  # of the other rows; and in rows


@dataclass(frozen=True, eq=False)
class Problem:
    """Complete rows (row, feature), all scaled by the source's mean and deviation."""

    source: Floats
    labels: Integers  # (source row,): positions in `classes`
    folds: Integers  # (source row,): the member that leaves the row out, or -1
    origins: Integers  # (source row,): positions in `source_names`
    source_names: tuple[str, ...]
    target: Floats  # may have no rows, as may the next two
    healthy: Floats  # target rows known to be healthy
    labelled: Floats  # target rows that an inspection has labelled
    inspected: Integers  # (labelled row,): their classes
    zero: Floats  # (feature,): where a reading of nothing lies
    classes: Classes
    settings: Settings

    @property
    def all_target(self) -> Floats:
        return np.vstack([self.target, self.healthy, self.labelled])

    @property
    def known_classes(self) -> Integers:
        """(row of `all_target`,): -1 where the class is unknown."""
        counts = len(self.target), len(self.healthy)
        return np.append(np.repeat([-1, 0], counts), self.inspected)

    @property
    def is_untold(self) -> Mask:
        """(class,): no known row has it."""
        return ~np.isin(np.arange(len(self.classes)), self.known_classes)

    @property
    def healthy_worth(self) -> int:
        """How many rows the healthy ones are worth. Years of them would hide a month's damage."""
        most = max(int(_KNOWN_SHARE * len(self.target)), _FEWEST_HEALTHY)
        return min(len(self.healthy), most) if len(self.target) else len(self.healthy)

    @cached_property
    def target_chances(self) -> Floats:
        """(row of `all_target`,): how often training draws each."""
        squares = ((self.healthy - self.healthy.sum(0) / max(len(self.healthy), 1)) ** 2).sum(1)
        # A rare state of the record, such as a frost, keeps more of its weight.
        rarity = np.maximum(squares * len(squares) / (squares.sum() + 1e-12), 1)
        healthy = np.minimum(rarity * self.healthy_worth / max(len(squares), 1), 1)
        # A few labelled rows would be lost among the others, so they are drawn more often.
        extra = _KNOWN_SHARE * (len(self.target) + healthy.sum() + len(self.labelled))
        labelled = np.full(len(self.labelled), 1 + extra / max(len(self.labelled), 1))
        chances = np.r_[np.ones(len(self.target)), healthy, labelled]
        return np.asarray(chances / chances.sum())

    def with_source_rows(self, rows: Integers | Mask) -> "Problem":
        parts = self.source[rows], self.labels[rows], self.folds[rows], self.origins[rows]
        return replace(self, source=parts[0], labels=parts[1], folds=parts[2], origins=parts[3])


class Noise(NamedTuple):
    """What training adds to the source's rows. Each is (class,)."""

    scatter: Floats  # in the class's own shape and deviations
    drift: Floats  # in any direction, in the features' deviations


@dataclass(frozen=True, eq=False)
class Plan:
    """The source as it would read on the target structure, and how to train on it.

    Prediction then needs nothing from other rows: the networks take the target's own readings.
    """

    account: Account
    moved: Floats  # (source row, feature)
    source_rows: Integers | None = None  # those to train on, if not all
    noise: Noise | None = None
    # (row of `target`, class): estimated probabilities. Each class then has its own adversary.
    target_classes: Floats | None = None
    doubt: Floats | None = None  # see `Ensemble`
    strays: Integers | None = None  # rows of `target` that no class explains


class Method(Protocol):
    name: ClassVar[str]
    needs_target: ClassVar[bool]
    needs_healthy: ClassVar[bool]

    def plan(self, problem: Problem, rng: np.random.Generator) -> Plan: ...
