"""The diagnosis of a table's rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.diagnosis.arrays import Floats, Integers, Mask, distinct_rows
from tiebeam.diagnosis.faults.failed_readings import DeadSensor
from tiebeam.diagnosis.inputs.classes import MOST_CLASSES, Classes
from tiebeam.diagnosis.inputs.structures import structures_of
from tiebeam.diagnosis.results.decisions import decide, plausible
from tiebeam.diagnosis.results.events import Event, events_frame
from tiebeam.diagnosis.results.history import History
from tiebeam.diagnosis.results.states import (
    CHANGED,
    UNKNOWN,
    LatestState,
    StateChange,
    find_state,
    state_labels,
)
from tiebeam.errors import DataError, SettingsError
from tiebeam.option_names import option


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """One row for each row of the table, in its order."""

    ranking: Classes  # the healthy class first; class axes and positions below follow it
    is_graded: bool  # False without a source: a row is then unchanged or changed, and no more
    ranked_probabilities: Floats  # (row, class); NaN in a row with too few working sensors
    miss_cost: Floats | float  # by row where some follow a baseline, whose limits decide instead
    novelty: Floats  # (row,): above 1, the row is unlike any state that the model knows
    sensors: tuple[str, ...]
    drivers: NDArray[np.int32]  # (row, 3): sensors behind the verdict, strongest first, or -1
    sensor_influence: Floats  # (class, sensor): mean share in the verdicts of that class
    dead: Mask  # (row, sensor): readings that were set aside
    dead_sensors: tuple[DeadSensor, ...]
    groups: NDArray[Any] | None
    times: NDArray[Any] | None
    source: str  # how messages name the table
    states: Integers | None  # (row,), as `results.states` has them; None without times or an order
    state_starts: Integers  # (row,): the row in which its state began, or -1
    latest: tuple[LatestState, ...]  # one for each structure
    events: tuple[Event, ...]
    histories: tuple[History, ...]  # of the structures that have a baseline

    def __len__(self) -> int:
        return len(self.ranked_probabilities)

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, sorted as the classifier's are."""
        return self.ranking.labels[self.ranking.sorting]

    @property
    def probabilities(self) -> Floats:
        """(row, class) in the order of `classes_`, as from `predict_proba`."""
        if not self.is_graded:
            raise SettingsError("A model without a source has no probabilities. Use its states.")
        return self.ranked_probabilities[:, self.ranking.sorting]

    @cached_property
    def verdicts(self) -> Integers:
        """Each row's class of the least expected cost, as a position in `ranking`, or -1."""
        return decide(self.ranked_probabilities, self.miss_cost)

    @property
    def plausible(self) -> Mask:
        """(row, class) in the order of `classes_`: the classes that a row may well have."""
        return plausible(self.ranked_probabilities, self.verdicts)[:, self.ranking.sorting]

    @property
    def predicted(self) -> NDArray[Any]:
        """Each row's verdict as a label; None where there is none."""
        return _take(self.ranking.labels, self.verdicts)

    @property
    def unfamiliar(self) -> Mask:
        return self.novelty > 1

    @property
    def counts(self) -> Integers:
        """Rows in each class."""
        return np.bincount(self.verdicts + 1, minlength=len(self.ranking) + 1)[1:]

    @cached_property
    def changes(self) -> tuple[StateChange, ...]:
        """When each group's state changed, apart from stretches in which it was unknown."""
        if self.states is None or self.times is None:
            return ()
        changes = []
        for group, rows in structures_of(self.groups, self.times):
            rows = rows[self.states[rows] != UNKNOWN]
            labels = state_labels(self.ranking, self.states[rows])
            changes += [
                StateChange(group, self.times[rows[n + 1]], labels[n], labels[n + 1])
                for n in np.flatnonzero(np.diff(self.states[rows]))
            ]
        return tuple(changes)

    @property
    def latest_states(self) -> pd.DataFrame:
        """A row for each structure: `group`, `state`, `state_since`, `last_reading`, `reason`."""
        columns = ["group", "state", "state_since", "last_reading", "reason"]
        return pd.DataFrame(self._latest_rows(), columns=columns)

    def _latest_rows(self) -> list[dict[str, Any]]:
        labels = state_labels(self.ranking, np.array([own.code for own in self.latest], int))
        return [
            {
                "group": own.group,
                "state": label,
                "state_since": own.since,
                "last_reading": own.last_reading,
                "reason": own.reason,
            }
            for own, label in zip(self.latest, labels, strict=True)
        ]

    def has_reached(self, *states: object) -> bool:
        """Whether some structure's latest state is one of these, or a worse class.

        "changed" stands for any change. A change that has no grade could be of any class.
        """
        wanted = np.array([find_state(self.ranking, state) for state in states])
        if self.states is None:
            raise DataError(
                f"{self.source} gives no state, which takes a 'time' column and classes in order. "
                f"Add the times, or fit with {option('classes')}."
            )
        mildest = np.where(wanted == CHANGED, 1, wanted)[wanted != UNKNOWN].min(
            initial=MOST_CLASSES
        )
        return any(
            UNKNOWN in wanted
            if code == UNKNOWN
            else code >= mildest or (code == CHANGED and mildest < MOST_CLASSES)
            for code in (own.code for own in self.latest)
        )

    def events_frame(self) -> pd.DataFrame:
        """One row for each change, trend, step of one sensor and gap."""
        return events_frame(self.events)

    def to_dict(self) -> dict[str, Any]:
        """Each structure's latest state, the events, and the tests for declared earthquakes."""
        return {
            "structures": self._latest_rows(),
            "events": [vars(event) for event in self.events],
            "earthquakes": [
                {"group": history.group, "time": time, "result": result}
                for history in self.histories
                for time, result in history.earthquakes
            ],
        }

    def to_frame(self) -> pd.DataFrame:
        """`group`, `time`, `predicted`, `p_CLASS`, `unfamiliar`, then the further columns."""
        return self.as_objects().infer_objects()

    def as_objects(self) -> pd.DataFrame:
        """The same table with its text as Python objects, which is quicker to make and to write."""
        keys = {"group": self.groups, "time": self.times}
        columns: dict[str, Any] = {name: key for name, key in keys.items() if key is not None}
        columns["predicted"] = self.predicted
        if self.is_graded:
            names = (f"p_{name}" for name in self.ranking.names)
            columns |= dict(zip(names, self.ranked_probabilities.T, strict=True))
        columns["unfamiliar"] = self.unfamiliar
        if self.states is not None and self.times is not None:
            columns["state"] = state_labels(self.ranking, self.states)
            columns["state_since"] = _take(self.times, self.state_starts)
        columns["drivers"] = _lists(self.sensors, self.drivers, lambda row: row[row >= 0])
        columns["dead_sensors"] = _lists(self.sensors, self.dead, np.flatnonzero)
        if self.is_graded:
            chosen = plausible(self.ranked_probabilities, self.verdicts)
            columns["plausible"] = _lists(self.ranking.names, chosen, np.flatnonzero)
        return pd.DataFrame(
            {
                name: pd.Series(own, dtype=object if own.dtype.kind in "OU" else None)
                for name, own in columns.items()
            },
            copy=False,
        )

    def __repr__(self) -> str:
        counts = ", ".join(f"{n} {c}" for n, c in zip(self.counts, self.ranking.names, strict=True))
        return f"<Diagnosis: {counts}; {self.unfamiliar.sum()} unfamiliar>"


def _lists(names: tuple[str, ...], table: NDArray[Any], positions: Any) -> NDArray[np.object_]:
    """A list of names for each row. Equal rows share one string."""
    first, alike = distinct_rows(table)
    texts = [", ".join(names[n] for n in positions(table[row])) for row in first]
    return np.array([text or "none" for text in texts], dtype=object)[alike]


def _take(values: NDArray[Any], positions: Integers) -> NDArray[Any]:
    if (positions >= 0).all():
        return values[positions]
    return np.append(np.fromiter(values, dtype=object), np.array([None]))[positions]
