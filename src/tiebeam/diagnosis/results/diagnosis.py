"""The diagnosis of a table's rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.diagnosis.arrays import Floats, Integers, Mask
from tiebeam.diagnosis.faults.failed_readings import DeadSensor
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.results.states import StateChange, follow_states


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """One row for each row of the table, in its order."""

    ranking: Classes  # the healthy class first; class axes and positions below follow it
    ranked_probabilities: Floats  # (row, class); NaN in a row with too few working sensors
    novelty: Floats  # (row,): above 1, the row is unlike the source and the fitted target
    sensors: tuple[str, ...]
    drivers: NDArray[np.int32]  # (row, 3): sensors behind the verdict, strongest first, or -1
    sensor_influence: Floats  # (class, sensor): mean share in the verdicts of that class
    dead: Mask  # (row, sensor): readings that were set aside
    dead_sensors: tuple[DeadSensor, ...]
    groups: NDArray[Any] | None
    times: NDArray[Any] | None
    source: str  # how messages name the table

    def __len__(self) -> int:
        return len(self.ranked_probabilities)

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, sorted as the classifier's are."""
        return self.ranking.labels[self.ranking.sorting]

    @property
    def probabilities(self) -> Floats:
        """(row, class) in the order of `classes_`, as from `predict_proba`."""
        return self.ranked_probabilities[:, self.ranking.sorting]

    @cached_property
    def verdicts(self) -> Integers:
        """Each row's likeliest class, as a position in `ranking`; -1 where there is none."""
        return np.where(
            np.isnan(self.ranked_probabilities[:, 0]), -1, self.ranked_probabilities.argmax(axis=1)
        )

    @property
    def predicted(self) -> NDArray[Any]:
        """Each row's likeliest label; None where there is none."""
        return _take(self.ranking.labels, self.verdicts)

    @property
    def unfamiliar(self) -> Mask:
        return self.novelty > 1

    @property
    def counts(self) -> Integers:
        """Rows in each class."""
        return np.bincount(self.verdicts + 1, minlength=len(self.ranking) + 1)[1:]

    @property
    def states(self) -> Integers | None:
        """Each row's class in the light of its group's whole history, as in `verdicts`.

        None without ordered classes, or without times that can be put in order.
        """
        return None if self._history is None else self._history[0]

    @property
    def changes(self) -> tuple[StateChange, ...]:
        """When each group's state changed."""
        if self._history is None or self.times is None:
            return ()
        states, _, changes = self._history
        return tuple(
            StateChange(
                None if self.groups is None else self.groups[row],
                self.times[row],
                *self.ranking.labels[states[[previous, row]]],
            )
            for previous, row in changes
        )

    @property
    def latest_states(self) -> pd.DataFrame:
        """One row for each structure that has a history: `group`, `state` and `state_since`."""
        frame = self.to_frame()
        if "state" not in frame:
            return pd.DataFrame(columns=["group", "time", "state", "state_since"])
        frame = frame.dropna(subset="state").sort_values("time", kind="stable")
        last = frame.assign(group=frame.get("group")).drop_duplicates("group", keep="last")
        return last.sort_index()[["group", "time", "state", "state_since"]].reset_index(drop=True)

    @cached_property
    def _history(self) -> tuple[Integers, Integers, list[tuple[int, int]]] | None:
        if self.times is None or not self.ranking.is_ordered:
            return None
        if pd.api.types.infer_dtype(self.times) in ("string", "mixed", "mixed-integer"):
            return None
        return follow_states(self.ranked_probabilities, self.groups, self.times)

    def to_frame(self) -> pd.DataFrame:
        """`group`, `time`, `predicted`, `p_CLASS`, `unfamiliar`, then the further columns."""
        keys = {"group": self.groups, "time": self.times}
        columns: dict[str, Any] = {name: key for name, key in keys.items() if key is not None}
        columns["predicted"] = self.predicted
        for name, probabilities in zip(
            self.ranking.names, self.ranked_probabilities.T, strict=True
        ):
            columns[f"p_{name}"] = probabilities
        columns["unfamiliar"] = self.unfamiliar
        if self._history is not None and self.times is not None:
            columns["state"] = _take(self.ranking.labels, self._history[0])
            columns["state_since"] = _take(self.times, self._history[1])
        columns["drivers"] = self._lists(self.drivers, lambda row: row[row >= 0])
        columns["dead_sensors"] = self._lists(self.dead, np.flatnonzero)
        return pd.DataFrame(columns)

    def _lists(self, table: NDArray[Any], positions: Any) -> NDArray[np.object_]:
        """A list of sensor names for each row. Equal rows share one string."""
        rows = np.ascontiguousarray(table).view(f"V{table.shape[1] * table.itemsize}").ravel()
        _, first, alike = np.unique(rows, return_index=True, return_inverse=True)
        texts = [", ".join(self.sensors[s] for s in positions(table[row])) for row in first]
        return np.array([text or "none" for text in texts], dtype=object)[alike]

    def __repr__(self) -> str:
        counts = ", ".join(f"{n} {c}" for n, c in zip(self.counts, self.ranking.names, strict=True))
        return f"<Diagnosis: {counts}; {self.unfamiliar.sum()} unfamiliar>"


def _take(values: NDArray[Any], positions: Integers) -> NDArray[Any]:
    if (positions >= 0).all():
        return values[positions]
    return np.append(np.fromiter(values, dtype=object), np.array([None]))[positions]
