"""Learning the environment's effect on each structure, and taking it out before a fit."""

from dataclasses import replace

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers
from tiebeam.diagnosis.inputs.conditions import EnvironmentEffect, without_error_codes
from tiebeam.diagnosis.inputs.preparation import Prepared
from tiebeam.diagnosis.methods.auto.anchors import anchored
from tiebeam.diagnosis.methods.auto.condense import Axes
from tiebeam.diagnosis.methods.auto.rivals import find_rivals
from tiebeam.diagnosis.methods.plan import Problem
from tiebeam.errors import DataError, list_names
from tiebeam.option_names import option

_ROWS_A_CONDITION = 10


def remove_environment(
    problem: Problem, data: Prepared, rng: np.random.Generator
) -> tuple[Problem, EnvironmentEffect | None]:
    """The problem at one set of conditions, and the effect to remove from new readings.

    Each structure gets its own effect, as they needn't feel the weather alike. Rows of the
    target whose conditions are unknown take no part in the fit.
    """
    if not data.environment:
        return problem, None
    conditions = np.vstack([own.conditions for own in (data.target, data.healthy, data.labelled)])
    if (is_complete := ~np.isnan(conditions).any(axis=1)).any():
        usual = np.quantile(conditions[is_complete], [0.2, 0.8], axis=0)
        conditions = without_error_codes(conditions, *usual)
    is_complete, effect = ~np.isnan(conditions).any(axis=1), None
    enough = _ROWS_A_CONDITION * len(data.environment)
    if is_complete.sum() < enough and (len(conditions) or len(problem.source) < enough):
        raise DataError(
            f"Only {is_complete.sum()} rows have values of "
            f"{list_names(c.name for c in data.environment)}, and learning their effect takes "
            f"{enough}. Give more rows, or leave out {option('environment')}."
        )
    learned_on = conditions[is_complete] if len(conditions) else data.source.conditions
    if (is_constant := np.ptp(learned_on, axis=0) == 0).any():
        raise DataError(
            f"'{data.environment[is_constant.argmax()].name}' never changes, so its effect can't "
            f"be learned. Check that sensor, or leave it out of {option('environment')}."
        )
    reference = _mean(conditions[is_complete])
    if (is_given := ~np.isnan(data.source.conditions)).any():
        means = np.nansum(data.source.conditions, axis=0) / np.maximum(is_given.sum(axis=0), 1)
        reference = np.where(is_given.any(axis=0), means, reference)
        own = np.where(is_given, data.source.conditions, reference)
        effect = _learn(problem, problem.source, own, problem.labels, reference)
        problem = replace(problem, source=problem.source - effect.on(own))
    if not len(conditions):
        return problem, effect
    sizes = len(problem.target), len(problem.healthy), len(problem.labelled)
    kinds = np.repeat(np.arange(3), sizes)[is_complete]
    inspected = problem.known_classes[is_complete][kinds == 2]
    is_known, rows, conditions = (
        kinds == 1,
        problem.all_target[is_complete],
        conditions[is_complete],
    )

    def without(effect: EnvironmentEffect) -> Problem:
        corrected = rows - effect.on(conditions)
        target, healthy, labelled = (corrected[kinds == kind] for kind in range(3))
        return replace(
            problem, target=target, healthy=healthy, labelled=labelled, inspected=inspected
        )

    # The first weeks seldom see a whole year's weather, so rows that prove healthy join them.
    first = is_known if is_known.sum() >= enough else np.ones_like(is_known)
    effect = _learn(problem, rows[first], conditions[first], np.zeros(first.sum(), int), reference)
    for _ in range(2):
        rest = anchored(without(effect))
        axes = Axes.fit(rest.source, rest.labels, rest.all_target, rng)
        rivals = find_rivals(rest, axes, None, rng)
        verdicts = rivals.classes.argmax(axis=1)
        effect = _learn(problem, rows, conditions, verdicts, reference)
    return without(effect), effect


def _mean(rows: Floats) -> Floats:
    return np.asarray(rows.sum(axis=0) / max(len(rows), 1))


def _learn(
    problem: Problem, rows: Floats, conditions: Floats, labels: Integers, reference: Floats
) -> EnvironmentEffect:
    """On the healthy rows if there are enough, and else within each class."""
    used = (labels == 0) & problem.classes.has_healthy
    if used.sum() < 2 * _ROWS_A_CONDITION * len(reference):
        used[:] = True
    return EnvironmentEffect.fit(rows[used], conditions[used], labels[used], reference)
