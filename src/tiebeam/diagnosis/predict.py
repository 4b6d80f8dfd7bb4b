"""From a model and new rows to a diagnosis."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tiebeam.data.observations import Observations
from tiebeam.diagnosis.arrays import Floats, Integers
from tiebeam.diagnosis.baseline.model import changes_from
from tiebeam.diagnosis.baseline.series import DAY_S, Series
from tiebeam.diagnosis.faults.failed_readings import DeadSensor, Fault, describe_dead, list_dead
from tiebeam.diagnosis.faults.frozen import frozen_in, repeated_in
from tiebeam.diagnosis.inputs.columns import (
    check_same_bands,
    columns_by_key,
    select,
    warn_of_unused,
)
from tiebeam.diagnosis.inputs.log import Log
from tiebeam.diagnosis.inputs.numbering import numberings_of
from tiebeam.diagnosis.inputs.structures import structures_of
from tiebeam.diagnosis.inputs.times import TimeAxis
from tiebeam.diagnosis.model import DiagnosisModel
from tiebeam.diagnosis.monitoring.follow import Follower
from tiebeam.diagnosis.monitoring.survey import continues
from tiebeam.diagnosis.results.decisions import weighed
from tiebeam.diagnosis.results.diagnosis import Diagnosis
from tiebeam.diagnosis.results.events import Event
from tiebeam.diagnosis.results.history import History
from tiebeam.diagnosis.results.states import NO_HISTORY, UNKNOWN, LatestState, run_starts
from tiebeam.diagnosis.results.verdicts import Verdicts
from tiebeam.diagnosis.rows.classify import classify, try_rows
from tiebeam.diagnosis.rows.course import Course
from tiebeam.diagnosis.rows.model import RowModel
from tiebeam.errors import DataError, SettingsError, list_names, warn
from tiebeam.option_names import option

_ADRIFT = "the readings are too unlike the source's to tell a shift from damage"
_EXPORT_DELAY_S = DAY_S  # the newest export is always a little old


def diagnose_table(
    model: DiagnosisModel,
    table: Observations,
    log: Log | None = None,
    as_of: object = None,
    explain: bool = True,
) -> Diagnosis:
    """Follow each structure that has a baseline, and classify any other row by itself.

    `as_of` is the time that the latest states are for, if not the last row's. Without `explain`
    it is faster, and names no driving sensors.
    """
    check_same_bands(table, model.columns)
    numberings_of([table], model.numberings)
    table = table if model.gauges is None else model.gauges.as_strain(table)
    warn_of_unused([table], model.columns + model.environment)
    work = _Work(model, table, log, as_of)
    structures = work.structures()
    alone = np.ones(len(table), bool)
    reasons = [work.follow(group, rows, len(structures), alone) for group, rows in structures]
    work.classify(np.flatnonzero(alone), explain)
    for (group, rows), reason in zip(structures, reasons, strict=True):
        if reason is not None:
            work.follow_without_baseline(group, rows, reason)
    work.add_absent([group for group, _ in structures])
    found = work.verdicts
    dead_sensors = _report_faults(model, table, found, has_states=bool(structures))
    for caution in model.cautions:
        warn(caution)
    return Diagnosis(
        ranking=model.classes,
        is_graded=model.rows is not None,
        ranked_probabilities=found.probabilities,
        miss_cost=work.miss_cost if alone.all() else np.where(alone, work.miss_cost, 1),
        novelty=found.novelty,
        sensors=tuple(sensor.name for sensor in model.sensors),
        drivers=found.drivers,
        sensor_influence=found.influence / np.maximum(found.influence.sum(1, keepdims=True), 1e-12),
        dead=found.faults[:, : len(model.sensors)] != Fault.NONE,
        dead_sensors=dead_sensors,
        groups=table.groups,
        times=table.times,
        source=table.source,
        states=work.states if structures else None,
        state_starts=work.state_starts,
        latest=tuple(work.latest),
        events=tuple(work.events),
        histories=tuple(work.histories),
    )


@dataclass(eq=False)
class _Work:
    """A diagnosis, as its structures are gone through."""

    model: DiagnosisModel
    table: Observations
    log: Log | None
    as_of: object
    latest: list[LatestState] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    histories: list[History] = field(default_factory=list)

    def __post_init__(self) -> None:
        model, table = self.model, self.table
        self.values, self.conditions = (
            select(table, model.sensors),
            select(table, model.environment),
        )
        self.verdicts = Verdicts.none(
            len(table), len(model.classes), len(model.sensors), len(model.environment)
        )
        self.states, self.state_starts = np.full((2, len(table)), NO_HISTORY)
        self.axis = TimeAxis.of(table)
        self.miss_cost = model.settings.miss_cost if model.classes.has_healthy else 1
        if self.axis is None and (self.as_of is not None or model.rows is None):
            need = "A model without a source" if model.rows is None else option("as-of")
            raise DataError(
                f"{need} needs times, and {table.source} has none. Add a column 'time' of dates, "
                "or of numbers with a unit, as in 'time [h]'."
            )
        if self.log is not None and model.monitor is None:
            raise SettingsError(
                f"{option('log')} needs a model with a baseline. Fit one on {option('healthy')} "
                "rows that have times."
            )
        self.now_s = -np.inf
        if self.axis is not None:
            self.times_s = self.axis.seconds(table.times)
            if self.as_of is not None:
                self.now_s = self.axis.parse(self.as_of, option("as-of")) - _EXPORT_DELAY_S
                if self.now_s + 2 * _EXPORT_DELAY_S < (last_s := np.nanmax(self.times_s)):
                    raise DataError(
                        f"{table.source} goes on to {self.axis.words(last_s)}, past "
                        f"{option('as-of')}. Check the logger's clock, or leave out the later rows."
                    )

    def structures(self) -> list[tuple[Any, Integers]]:
        """None, without ordered classes and times that can be put in order."""
        times = self.table.times
        if times is None or not self.model.classes.is_ordered:
            return []
        if pd.api.types.infer_dtype(times) in ("string", "mixed", "mixed-integer"):
            return []
        structures = structures_of(self.table.groups, times)
        if self.log is not None:
            self.log.check_groups([group for group, _ in structures])
        return structures

    def follow(self, group: Any, rows: Integers, count: int, alone: np.ndarray) -> str | None:
        """Follow a structure from its baseline, and clear its rows in `alone`.

        Otherwise it returns why its state is unknown, or "" if its rows can give one.
        """
        monitor, axis = self.model.monitor, self.axis
        if monitor is None:
            return _ADRIFT if self.model.account.is_adrift else ""
        if axis is None or axis.is_dated != monitor.is_dated:
            wanted = "dates" if monitor.is_dated else "numbers with a unit"
            return f"its times are not {wanted}, as the baseline's are"
        if (baseline := monitor.baseline_of(group, count)) is None:
            return "it has no baseline among the healthy rows"
        is_early = self.times_s[rows] < baseline.grid.origin_s
        if is_early.all():
            return "its rows come before the baseline"
        if is_early.any():
            warn(
                f"{self.table.source}: {is_early.sum()} rows come before the baseline, and get no "
                f"state. The first is of {axis.words(self.times_s[rows[0]])}. If they are new, "
                "set the logger's clock."
            )
        own = rows[~is_early]
        series = Series(self.times_s[own], self.values[own], self.conditions[own])
        if not continues(baseline, series):
            return "its rows differ from the healthy rows of the same times"
        entries = (
            []
            if self.log is None
            else self.log.entries(
                group, monitor.sensors, monitor.conditions, axis, baseline.grid.cell_s
            )
        )
        follower = Follower(monitor, self.model.rows, self.model.classes, axis)
        verdicts, states, latest, history = follower.follow(
            baseline, series, group, entries, self.now_s
        )
        self.verdicts.put(own, verdicts)
        alone[own] = False
        self._keep(
            rows, np.append(np.full(is_early.sum(), UNKNOWN), states), latest, history.events
        )
        self.histories.append(history)
        return None

    def add_absent(self, groups: list[Any]) -> None:
        """A structure whose logger has sent nothing must not drop out of the nightly check."""
        if (monitor := self.model.monitor) is None or not groups:
            return
        present = [monitor.baseline_of(group, len(groups)) for group in groups]
        self.latest += [
            LatestState(baseline.group, UNKNOWN, None, None, "the data have no rows of it")
            for baseline in monitor.baselines
            if baseline.group is not None and baseline not in present
        ]

    def classify(self, rows: Integers, explain: bool) -> None:
        model = self.model
        if not len(rows) or model.rows is None:
            return
        table, values, conditions = self.table, self.values, self.conditions
        if len(rows) < len(table):
            table, values, conditions = table.take_rows(rows), values[rows], conditions[rows]
        frozen = np.hstack([frozen_in(table, values), frozen_in(table, conditions)])
        if explain and table.times is None:
            _warn_of_repeats(model.rows, table, values, conditions)
        if model.monitor is not None:
            values = changes_from(model.monitor.baselines, table.groups, values, conditions)
            conditions, frozen = conditions[:, :0], frozen[:, : values.shape[1]]
        self.verdicts.put(rows, classify(model.rows, values, conditions, frozen, explain))

    def follow_without_baseline(self, group: Any, rows: Integers, reason: str) -> None:
        assert self.table.times is not None
        if reason and self.model.monitor is not None:
            subject = self.table.source if group is None else f"{self.table.source}: '{group}'"
            warn(f"{subject} gets no state, because {reason}.")
        course = Course(group, self.model.classes, self.table.times[rows], self.axis)
        found = self.verdicts
        self._keep(
            rows,
            *course.follow(
                weighed(found.probabilities[rows], self.miss_cost),
                found.novelty[rows] > 1,
                reason,
                self.now_s,
            ),
        )

    def _keep(
        self, rows: Integers, states: Integers, latest: LatestState, events: tuple[Event, ...]
    ) -> None:
        self.states[rows], self.state_starts[rows] = states, rows[run_starts(states)]
        self.latest.append(latest)
        self.events += events


def _warn_of_repeats(
    model: RowModel, table: Observations, values: Floats, conditions: Floats
) -> None:
    is_stuck = model.check.find(values, repeated_in(table, values)) == Fault.STUCK
    is_stuck = np.hstack([is_stuck, repeated_in(table, conditions)[:, : len(model.environment)]])
    pairs = zip(
        model.sensors + model.environment, np.count_nonzero(is_stuck, axis=0).tolist(), strict=True
    )
    if stuck := [channel.name for channel, own in pairs if own]:
        warn(
            f"{table.source}: {list_names(stuck)} may be stuck, as one value keeps recurring. Rows "
            "without times are each judged by themselves, so if it is, add a 'time' column or "
            "leave the sensor out."
        )


def _report_faults(
    model: DiagnosisModel, table: Observations, found: Verdicts, has_states: bool
) -> tuple[DeadSensor, ...]:
    """A row without any verdict is an outage, and no fault of each of its sensors."""
    usable, columns = ~np.isnan(found.probabilities[:, 0]), model.sensors + model.environment
    is_absent = 2 * len(columns_by_key(table, model.sensors)) < len(model.sensors)
    if is_absent or not (usable.any() or has_states):
        missing = np.where(np.isnan(select(table, columns)), Fault.MISSING, found.faults)
        dead = describe_dead(list_dead(missing.astype(np.int8), columns), len(table))
        raise DataError(
            f"{table.source} has too few working sensors: {dead}. At least half of the model's "
            f"{len(model.sensors)} are needed. Check the sensors and the column names "
            f"({list_names(c.name for c in table.channels)})."
        )
    dead_sensors = list_dead(found.faults[usable], columns)
    if dead_sensors:
        warn(
            f"{table.source}: {describe_dead(dead_sensors, int(usable.sum()))}. "
            "The diagnosis rests on the other sensors."
        )
    if (unread := ~usable & found.faults.any(axis=1)).any():
        warn(
            f"{table.source}: {unread.sum()} rows, the first being data row {unread.argmax() + 1}, "
            "have too few working sensors and get no verdict."
        )
    if found.is_blind.any():
        warn(
            f"{table.source}: {found.is_blind.sum()} rows look healthy, but the sensors that work "
            "would miss some class of damage. They are marked unfamiliar. Repair the others."
        )
    return dead_sensors


def try_out(model: DiagnosisModel) -> None:
    """Parts that don't fit together fail here, not halfway through a diagnosis."""
    model.describe()
    if model.rows is not None:
        try_rows(model.rows)
    for baseline in model.monitor.baselines if model.monitor else ():
        baseline.cells(baseline.healthy.take(slice(8)))
