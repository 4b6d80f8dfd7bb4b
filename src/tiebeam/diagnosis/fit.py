"""Fitting a diagnosis model. The target's labels are never read."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tiebeam.data.channel import Channel
from tiebeam.data.observations import Observations
from tiebeam.diagnosis.baseline.fit import TooLittleError
from tiebeam.diagnosis.baseline.model import Baseline, changes_from
from tiebeam.diagnosis.inputs.changes import source_changes, target_changes
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.inputs.columns import (
    check_same_bands,
    check_same_scale,
    only,
    select,
    warn_of_unused,
)
from tiebeam.diagnosis.inputs.numbering import numberings_of
from tiebeam.diagnosis.inputs.preparation import varying_sensors
from tiebeam.diagnosis.inputs.resistance import Gauges
from tiebeam.diagnosis.inputs.sources import Sources
from tiebeam.diagnosis.inputs.tables import Structure
from tiebeam.diagnosis.inputs.times import TimeAxis
from tiebeam.diagnosis.methods.table import check_request, find_method
from tiebeam.diagnosis.model import DiagnosisModel
from tiebeam.diagnosis.monitoring.fit import HealthyPast, fit_baselines, fit_monitor
from tiebeam.diagnosis.monitoring.known_damage import shows_damage_alone
from tiebeam.diagnosis.rows.model import RowModel
from tiebeam.diagnosis.settings import Settings
from tiebeam.errors import DataError, SettingsError, list_names, warn
from tiebeam.option_names import option


def fit_model(sources: Sources | None, structure: Structure, settings: Settings) -> DiagnosisModel:
    """Learn the sources' classes for use on the structure.

    If its healthy rows have times, they become its baseline, and classes are learned as changes.
    """
    known = numberings_of([sources.table] if sources else [], is_source=True)
    numberings = numberings_of([structure.healthy, structure.labelled, structure.target], known)
    return replace(_fit(sources, structure, settings), numberings=numberings)


def _fit(sources: Sources | None, structure: Structure, settings: Settings) -> DiagnosisModel:
    if sources is None:
        return _without_source(structure, settings)
    structure = structure._replace(labelled=_inspected(structure.labelled, sources.classes))
    given = next(filter(None, structure), None)
    check_request(find_method(settings.method), sources.classes, given, structure.healthy)
    at_rest = sources.table.features[sources.labels == 0].mean(axis=0)
    gauges = Gauges.fit(settings.gauge_factor, sources.table, at_rest, structure[:2])
    if gauges is not None:
        structure = Structure(*(table and gauges.as_strain(table) for table in structure))
    for table in filter(None, structure):
        check_same_bands(table, sources.table.channels)
    healthy = structure.healthy
    sources = sources if healthy is None else sources.in_proportion_to(healthy)
    source = sources.table
    no_baseline = ""
    if healthy is not None:
        try:
            return _with_baseline(sources, structure, healthy, settings, gauges)
        except TooLittleError as error:
            no_baseline = str(error)
            if TimeAxis.of(healthy) is not None:
                warn(f"{healthy.source} gives no baseline: {error}. Each row is judged by itself.")
    from tiebeam.diagnosis.rows.fit import fit_rows  # JAX, which a baseline alone can do without

    for table in filter(None, structure):
        check_same_scale(table, source, also_with_units=True)
    rows = fit_rows(sources, structure, settings)
    warn_of_unused(structure, source.channels + rows.environment)
    return DiagnosisModel(source.channels, settings, rows, None, gauges, no_baseline)


def _inspected(table: Observations | None, classes: Classes) -> Observations | None:
    """Its rows that have a label."""
    if table is None:
        return None
    if table.labels is None or (is_blank := pd.isna(table.labels)).all():
        raise DataError(
            f"{table.source} has no labels. Give its classes in a column named 'label'."
        )
    if len(unknown := pd.unique(table.labels[(classes.find(table.labels) < 0) & ~is_blank])):
        raise DataError(
            f"{table.source} has the labels {list_names(unknown)}, which are not among the "
            f"source's {list_names(classes.labels)}. Use the same labels in both."
        )
    return table.take_rows(~is_blank)


def _without_source(structure: Structure, settings: Settings) -> DiagnosisModel:
    target, healthy, labelled = structure
    if healthy is None:
        raise SettingsError(
            f"There is nothing to learn from. Give a labelled {option('source')}, "
            f"{option('healthy')} rows with times, or both."
        )
    if labelled is not None:
        raise SettingsError(f"{option('labelled')} needs a labelled {option('source')}. Give one.")
    if target is not None:
        warn(f"{target.source} is not used: without a source, there are no classes to carry over.")
    gauges = Gauges.fit(settings.gauge_factor, None, None, (None, healthy))
    try:
        past = HealthyPast.of(
            gauges.as_strain(healthy) if gauges else healthy, None, settings.environment
        )
        baselines = fit_baselines(past, settings.false_alarms_a_year)
    except TooLittleError as error:
        raise DataError(f"{healthy.source} gives no baseline: {error}.") from None
    monitor = fit_monitor(past, baselines, None, np.zeros(len(past.sensors), bool), settings.seed)
    return DiagnosisModel(healthy.channels, settings, None, monitor, gauges)


def _with_baseline(
    sources: Sources,
    structure: Structure,
    healthy: Observations,
    settings: Settings,
    gauges: Gauges | None,
) -> DiagnosisModel:
    source, classes = sources.table, sources.classes
    if not classes.is_ordered:
        raise TooLittleError(f"the classes have no order. List them with {option('classes')}")
    named = tuple(c for c in healthy.channels if c.key in _keys(settings.environment))
    past = HealthyPast.of(healthy, varying_sensors(source, named), settings.environment)
    check_same_scale(healthy, source, also_with_units=False)
    baselines = fit_baselines(past, settings.false_alarms_a_year)
    rows, changes = _fit_grades(sources, structure, past, baselines, settings)
    if rows.sensors != past.sensors:  # the target lacks some
        past = replace(past, sensors=rows.sensors)
        baselines = fit_baselines(past, settings.false_alarms_a_year)
    alone = shows_damage_alone(select(changes, past.sensors), sources.labels)
    warn_of_unused(structure, source.channels + past.conditions)
    monitor = fit_monitor(past, baselines, rows, alone, settings.seed)
    return DiagnosisModel(source.channels, settings, rows, monitor, gauges)


def _fit_grades(
    sources: Sources,
    structure: Structure,
    past: HealthyPast,
    baselines: tuple[Baseline, ...],
    settings: Settings,
) -> tuple[RowModel, Observations]:
    """The classifier of changes, and the source's own changes."""
    from tiebeam.diagnosis.rows.fit import fit_rows

    target, _, labelled = structure
    changes = source_changes(
        only(sources.table, past.sensors), sources.labels == 0, sources.origins
    )
    method, plain = find_method(settings.method), replace(settings, environment=())
    # A structure's own series has one state at a time, and no spread of classes to align.
    is_own = target is None or _is_own_series(target, past, baselines)
    others = None if is_own or target is None else target_changes(only(target, past.sensors))
    quiet = None
    if labelled is not None:
        values, conditions = (select(labelled, own) for own in (past.sensors, past.conditions))
        levels = changes_from(baselines, labelled.groups, values, conditions)
        labelled = replace(labelled, features=levels, channels=past.sensors, times=None)
    if labelled or method.needs_healthy or (method.needs_target and others is None):
        parts = [b.changes_of(b.healthy.values + b.centre, b.healthy.conditions) for b in baselines]
        quiet = Observations(np.vstack(parts), past.sensors, source=past.table.source)
    as_changes = replace(sources, table=changes), Structure(others, quiet, labelled)
    rows = fit_rows(*as_changes, plain, has_baseline=True)
    reasons: tuple[str, ...] = (
        "The classes are learned as changes from each run's own healthy rows.",
    )
    if is_own and target is not None:
        reasons += ("The target is the baseline's own structure, so it gave nothing to adapt to.",)
    own = rows.account.reasons if others or quiet else ()
    return replace(rows, account=replace(rows.account, reasons=reasons + own)), changes


def _is_own_series(
    target: Observations, past: HealthyPast, baselines: tuple[Baseline, ...]
) -> bool:
    axis = TimeAxis.of(target)
    if axis is None or axis.is_dated != past.axis.is_dated:
        return False
    groups = {None} if target.groups is None else {*map(str, target.groups)}
    return len(groups) == 1 or groups <= {baseline.group for baseline in baselines}


def _keys(names: tuple[str, ...]) -> set[str]:
    return {Channel.parse(name).key for name in names}
