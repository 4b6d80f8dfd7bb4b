"""One structure without a baseline: its states and their changes, from its rows' own verdicts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.diagnosis.arrays import Floats, Integers, Mask
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.inputs.times import TimeAxis, moment
from tiebeam.diagnosis.results.events import Event
from tiebeam.diagnosis.results.states import UNKNOWN, LatestState, rising_states, run_starts

_MISSED_READINGS = 3


@dataclass(frozen=True, eq=False)
class Course:
    group: Any
    classes: Classes
    times: NDArray[Any]  # rising
    axis: TimeAxis | None

    def follow(
        self, probabilities: Floats, is_unfamiliar: Mask, no_state: str, now_s: float
    ) -> tuple[Integers, LatestState, tuple[Event, ...]]:
        """`no_state` says why the rows can give none, if so."""
        is_read = ~np.isnan(probabilities[:, 0])
        states = np.full(len(is_read), UNKNOWN) if no_state else rising_states(probabilities)
        events = tuple(
            Event(
                group=self.group,
                time=self.times[row],
                detected=self.times[min(row + 1, len(states) - 1)],
                kind="change",
                grade=self.classes.labels[states[row]],
            )
            for row in np.flatnonzero(np.diff(states, prepend=0) > 0).tolist()
        )
        states[(states == 0) & (is_unfamiliar | ~is_read)] = UNKNOWN
        last = int(np.flatnonzero(is_read)[-1]) if is_read.any() else -1
        state, since = int(states[-1]), self.times[run_starts(states)[-1]]
        reason = no_state
        if not reason and last < len(states) - 1:
            reason = f"no readings since {self._words(last + 1)}"
        elif not reason and self._is_stale(now_s):
            reason = f"no readings since {self._words(last)}"
            state, since = (UNKNOWN, self.times[last]) if state == 0 else (state, since)
        elif not reason and state == UNKNOWN:
            reason = "the last readings are unlike any state that the model knows"
        last_time = self.times[last] if last >= 0 else None
        return states, LatestState(self.group, state, since, last_time, reason), events

    def _words(self, row: int) -> str:
        if self.axis is None:
            return f"time {moment(self.times[row])}"
        return self.axis.words(self.axis.seconds(self.times[[row]])[0])

    def _is_stale(self, now_s: float) -> bool:
        if self.axis is None or now_s == -np.inf:
            return False
        times_s = self.axis.seconds(self.times)
        usual_s = np.median(np.diff(times_s)) if len(times_s) > 1 else 0
        return bool(now_s - times_s[-1] > _MISSED_READINGS * usual_s)
