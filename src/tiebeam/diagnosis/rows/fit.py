"""Fitting the classifier of single rows. The target's labels are never read."""

from dataclasses import replace

import numpy as np

from tiebeam.data.observations import Observations
from tiebeam.diagnosis.arrays import Floats, Integers, Mask, at_most, principal_axes
from tiebeam.diagnosis.faults.familiar_rows import FamiliarRows
from tiebeam.diagnosis.faults.hidden_damage import DamageExamples
from tiebeam.diagnosis.faults.loose_sensors import expendable_sensors
from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.inputs.condition_removal import remove_environment
from tiebeam.diagnosis.inputs.folds import assign_folds
from tiebeam.diagnosis.inputs.preparation import prepare, sample_by_class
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
    source: Observations,
    target: Observations | None,
    healthy: Observations | None,
    classes: Classes,
    settings: Settings,
) -> RowModel:
    """`healthy` holds readings of the target structure that are known to be healthy."""
    method = find_method(settings.method)
    assert source.labels is not None
    # Training has its own stream, so that all methods start from the same networks.
    rng, training_rng = np.random.default_rng(settings.seed).spawn(2)
    labels = classes.find(source.labels)
    data = prepare(source, labels, target, healthy, settings.environment, rng)
    labels = labels[data.source_rows]
    groups = None if source.groups is None else source.groups[data.source_rows]
    problem = Problem(
        data.source.values,
        labels,
        assign_folds(labels, groups, rng),
        data.target.values,
        data.healthy.values,
        classes,
        settings,
    )
    problem, effect = remove_environment(problem, data, rng)
    plan = method.plan(problem, rng)
    trained = train_ensemble(problem, plan, training_rng)
    counts = len(source), len(target or ()), len(healthy or ())
    record = _record(problem, plan, trained, counts, rng)
    account = replace(plan.account, cautions=plan.account.cautions + _too_weak(record, classes))
    familiar = _familiar(problem, plan, rng)
    return RowModel(
        classes=classes,
        sensors=data.sensors,
        environment=data.environment,
        left_out=data.left_out,
        account=account,
        training=record,
        check=data.check,
        centre=data.centre,
        scale=data.scale,
        effect=effect,
        familiar=familiar,
        reference_row=_reference_row(problem, plan),
        ensemble=trained.ensemble,
        expendable=_expendable(problem, plan, familiar, trained.ensemble, rng),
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


def _familiar(problem: Problem, plan: Plan, rng: np.random.Generator) -> FamiliarRows:
    # Gaps are filled mostly after the target's own rows, so that a dead sensor on a healthy
    # structure doesn't borrow the source's damage.
    tables = [(plan.moved, 0.1), (problem.all_target, 0.9)]
    if plan.moved is not problem.source:
        tables.append((problem.source, 1e-6))
    return FamiliarRows.fit([table for table in tables if len(table[0])], rng)


def _expendable(
    problem: Problem,
    plan: Plan,
    familiar: FamiliarRows,
    ensemble: Ensemble,
    rng: np.random.Generator,
) -> Mask:
    if not problem.classes.has_healthy:
        return np.zeros(problem.source.shape[1], bool)

    def judge(gappy: Floats, _: Integers) -> tuple[Mask, Floats]:
        filled, novelty = familiar.complete(gappy)
        return ensemble.probabilities(filled).argmax(axis=1) == 0, novelty

    rows = sample_by_class(problem.labels, _TRIAL_ROWS, rng)
    return expendable_sensors(plan.moved[rows], problem.labels[rows], judge)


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
    labels, probabilities = trained.held_out_labels, trained.held_out_probabilities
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
    moved = plan.moved if plan.versions is None else plan.versions[0]
    learned = [ensemble.learned_features(ensemble.scale(moved[rows]))]
    learned.append(ensemble.learned_features(ensemble.inputs(target)))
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
