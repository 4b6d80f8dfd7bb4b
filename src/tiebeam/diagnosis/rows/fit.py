"""Fitting the classifier of single rows. The target's labels are never read."""

from dataclasses import replace

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Mask, at_most, principal_axes
from tiebeam.diagnosis.faults.familiar_rows import NO_WEIGHT, FamiliarRows
from tiebeam.diagnosis.faults.new_states import NewStates, find_new_states
from tiebeam.diagnosis.faults.row_classifier import DamageExamples
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.inputs.condition_removal import remove_environment
from tiebeam.diagnosis.inputs.folds import assign_folds
from tiebeam.diagnosis.inputs.preparation import prepare, sample_by_class
from tiebeam.diagnosis.inputs.sources import Sources
from tiebeam.diagnosis.inputs.tables import Structure
from tiebeam.diagnosis.methods.plan import Plan, Problem
from tiebeam.diagnosis.methods.table import find_method
from tiebeam.diagnosis.networks.ensemble import Ensemble
from tiebeam.diagnosis.networks.training import Trained, train_ensemble
from tiebeam.diagnosis.results.account import FeatureMap, TrainingRecord
from tiebeam.diagnosis.results.scores import score
from tiebeam.diagnosis.rows.model import RowModel
from tiebeam.diagnosis.settings import Settings

_CURVE_POINTS, _MAP_ROWS, _TRIAL_ROWS = 100, 300, 400
_EXAMPLE_VALUES, _FEWEST_A_CLASS = 2000, 10


def fit_rows(
    sources: Sources, structure: Structure, settings: Settings, has_baseline: bool = False
) -> RowModel:
    """With a baseline the rows are changes, and the baseline says which of them are real."""
    method, source, classes = find_method(settings.method), sources.table, sources.classes
    # Training has its own stream, so that all methods start from the same networks.
    rng, training_rng = np.random.default_rng(settings.seed).spawn(2)
    data = prepare(source, sources.labels, structure, settings.environment, rng)
    labels, inspected = sources.labels[data.source_rows], data.labelled.labels
    groups = None if source.groups is None else source.groups[data.source_rows]
    present, origins = np.unique(sources.origins[data.source_rows], return_inverse=True)
    problem = Problem(
        data.source.values,
        labels,
        assign_folds(labels, groups, rng),
        origins,
        tuple(sources.names[origin] for origin in present),
        data.target.values,
        data.healthy.values,
        data.labelled.values,
        labels[:0] if inspected is None else classes.find(inspected),
        -data.centre / data.scale,
        classes,
        settings,
    )
    problem, effect = remove_environment(problem, data, rng)
    plan = method.plan(problem, rng)
    if (rows := plan.source_rows) is not None:
        problem, plan = problem.with_source_rows(rows), replace(plan, moved=plan.moved[rows])
    trained = train_ensemble(problem, plan, training_rng)
    counts = len(source), len(structure.target or ()), len(structure.healthy or ())
    record = _record(problem, plan, trained, counts, rng)
    verdicts = trained.ensemble.probabilities(problem.target).argmax(axis=1)
    looks_healthy = (verdicts == 0) & classes.has_healthy
    new_states = None if has_baseline else _new_states(problem, looks_healthy, rng)
    cautions = plan.account.cautions + _too_weak(record, classes)
    if new_states is not None:
        cautions += (_of_new_states(looks_healthy & new_states.contain(problem.target)),)
    return RowModel(
        classes=classes,
        sensors=data.sensors,
        environment=data.environment,
        left_out=data.left_out,
        account=replace(plan.account, cautions=cautions),
        training=record,
        check=data.check,
        centre=data.centre,
        scale=data.scale,
        effect=effect,
        familiar=_familiar(problem, plan, looks_healthy, rng),
        new_states=new_states,
        reference_row=_reference_row(problem, plan),
        ensemble=trained.ensemble,
        damage_examples=_damage_examples(problem, plan, trained.ensemble, rng),
    )


def _too_weak(record: TrainingRecord, classes: Classes) -> tuple[str, ...]:
    """A caution if the classes can't be told apart, as when the sensor that showed them is dead."""
    chance = 1 / len(classes)
    if record.held_out is None or record.held_out.balanced_accuracy > chance + 0.25 * (1 - chance):
        return ()
    return (
        "The working sensors hardly tell the source's own classes apart (balanced accuracy "
        f"{record.held_out.balanced_accuracy:.2f}, chance {chance:.2f}), so no verdict of this "
        "model can be trusted.",
    )


def _new_states(
    problem: Problem, looks_healthy: Mask, rng: np.random.Generator
) -> NewStates | None:
    """A fit can stretch the healthy class over them, but not the healthy record."""
    if not len(problem.healthy):
        return None
    scatter, origins = (own[problem.labels == 0] for own in (problem.source, problem.origins))
    for origin in np.unique(origins):
        scatter[origins == origin] -= scatter[origins == origin].mean(axis=0)
    rows, inspected = problem.target[looks_healthy], problem.labelled[problem.inspected == 0]
    return find_new_states(rows, problem.healthy, scatter, inspected, rng)


def _of_new_states(is_new: Mask) -> str:
    return (
        f"{is_new.sum():,} of the target's {len(is_new):,} rows look healthy, but are of a state "
        "that the known-healthy rows never showed. Such rows are marked unfamiliar. It may be "
        "damage of a kind that the source lacks, or a season, load or drift that they missed."
    )


def _familiar(
    problem: Problem, plan: Plan, looks_healthy: Mask, rng: np.random.Generator
) -> FamiliarRows:
    """A row that nothing explains may be damage of a new kind, however healthy it looks."""
    target = problem.all_target
    if plan.strays is not None:
        target = np.delete(target, plan.strays[looks_healthy[plan.strays]], axis=0)
    # Gaps are filled mostly after the target's own rows, so that a dead sensor on a healthy
    # structure doesn't borrow the source's damage.
    tables = [(plan.moved, 0.1), (target, 0.9)]
    if plan.moved is not problem.source:
        tables.append((problem.source, NO_WEIGHT))
    return FamiliarRows.fit([table for table in tables if len(table[0])], rng)


def _damage_examples(
    problem: Problem, plan: Plan, ensemble: Ensemble, rng: np.random.Generator
) -> DamageExamples:
    limit = max(_EXAMPLE_VALUES // problem.source.shape[1], _FEWEST_A_CLASS * len(problem.classes))
    rows = sample_by_class(problem.labels, min(limit, _TRIAL_ROWS), rng)
    is_found = ensemble.probabilities(plan.moved[rows]).argmax(axis=1) > 0
    rows = rows[is_found & (problem.labels[rows] > 0) & problem.classes.has_healthy]
    return DamageExamples(plan.moved[rows], problem.labels[rows])


def _reference_row(problem: Problem, plan: Plan) -> Floats:
    """The reading that verdicts are explained against: a healthy one, or else the mean."""
    if len(problem.healthy):
        rows = problem.healthy
    else:
        rows = plan.moved[problem.labels == 0] if problem.classes.has_healthy else plan.moved
    return np.asarray(rows.mean(axis=0))


def _record(
    problem: Problem,
    plan: Plan,
    trained: Trained,
    counts: tuple[int, int, int],
    rng: np.random.Generator,
) -> TrainingRecord:
    steps = problem.settings.steps
    windows = np.array_split(np.arange(steps), min(_CURVE_POINTS, steps))
    curves = np.stack([trained.curves[:, window].mean(axis=1) for window in windows], axis=1)
    labels, probabilities = problem.labels[trained.held_out_rows], trained.held_out_probabilities
    return TrainingRecord(
        *counts,
        curve_steps=np.array([window[-1] + 1 for window in windows]),
        label_loss=curves[..., 0],
        domain_loss=curves[..., 1],
        held_out=score(labels, probabilities, problem.classes) if len(labels) else None,
        feature_map=_feature_map(problem, plan, trained.ensemble, rng),
    )


def _feature_map(
    problem: Problem, plan: Plan, ensemble: Ensemble, rng: np.random.Generator
) -> FeatureMap:
    rows = at_most(_MAP_ROWS, len(problem.source), rng)
    target = problem.all_target
    target = target[at_most(_MAP_ROWS, len(target), rng)]
    learned = [
        ensemble.learned_features(ensemble.inputs(own)) for own in (plan.moved[rows], target)
    ]
    return FeatureMap(
        problem.labels[rows],
        ensemble.probabilities(target).argmax(axis=1),
        *_on_two_axes(problem.source[rows], target),
        *_on_two_axes(*learned),
    )


def _on_two_axes(source: Floats, target: Floats) -> tuple[Floats, Floats]:
    pooled = np.vstack([source, target])
    pooled -= pooled.mean(axis=0)
    points = pooled @ principal_axes(pooled)[1][:, :2]
    points = np.pad(points, [(0, 0), (0, 2 - points.shape[1])])
    return points[: len(source)], points[len(source) :]
