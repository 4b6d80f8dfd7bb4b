"""Adversarial adaptation that allows for classes the target lacks.

Adversarial networks propose classes for the target's rows. Each proposal starts a fit of the
source's mixture, and so do the rows' own looks, with free class shares. These rivals are weighed by
their evidence and the looks. The final networks train on the source as those fits move it,
against an adversary for each class that sees the class as often in the source as in the target.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, at_most, class_means, softmax
from tiebeam.diagnosis.methods.auto import reasons
from tiebeam.diagnosis.methods.auto.anchors import anchored
from tiebeam.diagnosis.methods.auto.chance import chance_of, doubt, unmatched
from tiebeam.diagnosis.methods.auto.condense import Axes
from tiebeam.diagnosis.methods.auto.factor import divided, find_factors
from tiebeam.diagnosis.methods.auto.rivals import Proposals, Rivals, find_rivals
from tiebeam.diagnosis.methods.auto.sampling import within_reach
from tiebeam.diagnosis.methods.baselines import rescaled
from tiebeam.diagnosis.methods.dann import ADVERSARIAL_WEIGHT
from tiebeam.diagnosis.methods.plan import Noise, Plan, Problem
from tiebeam.diagnosis.networks.training import Trained, train_ensemble
from tiebeam.diagnosis.results.account import Account
from tiebeam.diagnosis.results.scores import score
from tiebeam.parallel import run_tasks

_BOLDNESS = 3.0  # of the proposing adversaries: a wrong proposal only loses to its rivals
_UNADAPTED = 2  # networks
_SOURCE_TOLERANCE = 0.5  # nats a row
_ABSENCE_FALL = 3.0


class Auto:
    name: ClassVar[str] = "auto"
    needs_target: ClassVar[bool] = False
    needs_healthy: ClassVar[bool] = False

    def plan(self, problem: Problem, rng: np.random.Generator) -> Plan:
        if not len(problem.all_target):
            return Plan(Account("none", reasons=(reasons.NO_TARGET,)), problem.source)
        weight = problem.settings.adversarial_weight
        weight = ADVERSARIAL_WEIGHT if weight is None else weight
        healthy = problem.healthy[at_most(problem.healthy_worth, len(problem.healthy), rng)]
        given, problem = problem, replace(problem, healthy=healthy)
        as_read, own_rng = _solution(problem, weight, rng), rng.spawn(1)[0]
        factors, weights = find_factors(problem, as_read.axes, as_read.best.blindness, own_rng)
        solutions = [as_read, *(_solution(divided(problem, k), weight, rng) for k in factors[1:])]
        picks = own_rng.choice(len(factors), len(problem.source), p=weights)
        bent = np.stack([own.moved for own in solutions])[picks, np.arange(len(picks))]
        moved = bent + (factors[picks, None] - 1) * (bent - problem.zero)
        trust = weights @ [own.trust for own in solutions]
        classes, strayed, chance = _mean([own.opinion for own in solutions], weights)
        shares = classes[: len(problem.target) or None].mean(axis=0)
        # A source counts by its trust, whatever its length.
        worth = (trust / np.bincount(problem.origins))[problem.origins]
        rows = np.searchsorted(worth.cumsum(), (np.arange(len(moved)) + 0.5) / len(moved))
        noise = _noise(problem, bent, worth, shares)
        best = [own.best for own in solutions]
        found = reasons.Findings(best, factors, weights, trust, shares, chance)
        account, count = reasons.account(given, found, weight), len(problem.target)
        doubts, strays = doubt(chance, problem.is_untold), np.flatnonzero(strayed[:count] > 1 / 2)
        return Plan(account, moved, rows, noise, classes[:count], doubts, strays)


class _Opinion(NamedTuple):
    """Of the rows of `all_target`."""

    classes: Floats  # (row, class)
    strayed: Floats  # (row,): how surely no class explains it
    chance: float  # that the match of classes to its clusters is a guess


def _mean(opinions: Sequence[_Opinion], weights: Floats) -> _Opinion:
    classes, strayed, chance = (np.average(own, 0, weights) for own in zip(*opinions, strict=True))
    return _Opinion(classes, strayed, float(chance))


class _Solution(NamedTuple):
    """From all sources together."""

    axes: Axes
    moved: Floats  # (source row, feature)
    trust: Floats  # (source,)
    opinion: _Opinion
    best: Rivals  # of the most trusted source


def _solution(problem: Problem, weight: float, rng: np.random.Generator) -> _Solution:
    axes = Axes.fit(problem.source, problem.labels, problem.all_target[within_reach(problem)], rng)
    tasks = list(enumerate(rng.spawn(len(problem.source_names))))
    adapted = run_tasks(partial(_adapted, problem, axes, weight), tasks, "Adapting")
    found, parts, opinions, merits = zip(*adapted, strict=True)
    moved, trust = np.empty(problem.source.shape), softmax(np.array(merits))
    for origin, part in enumerate(parts):
        moved[problem.origins == origin] = part
    return _Solution(axes, moved, trust, _mean(opinions, trust), found[trust.argmax()])


def _adapted(
    problem: Problem, axes: Axes, weight: float, task: tuple[int, np.random.Generator]
) -> tuple[Rivals, Floats, _Opinion, float]:
    """From one source. With its rows as they are moved, and the log odds for it."""
    is_own, rng = problem.origins == task[0], task[1]
    # It borrows the classes that it lacks, or it would stretch its own over them.
    is_used = is_own | ~np.isin(problem.labels, problem.labels[is_own])
    own = anchored(problem.with_source_rows(is_used))
    rivals = find_rivals(own, axes, _proposals(own, weight, rng), rng)
    moved = (own.source + axes.features(rivals.moves(rng)))[is_own[is_used]]
    skill = 1 if is_own.all() else _skill(problem.with_source_rows(is_own), rng)
    chance = chance_of(rivals, axes.place(problem.source[is_used]), problem.is_untold)
    classes = unmatched(rivals, axes.place(problem.all_target), chance, problem.is_untold)
    merit = rivals.best_evidence / _SOURCE_TOLERANCE + 2 * np.log(skill)
    return rivals, moved, _Opinion(classes, rivals.strayed, chance), merit


def _skill(problem: Problem, rng: np.random.Generator) -> float:
    """From 0 to 1: how far above chance a network tells this source's own classes apart.

    Labels that mean nothing would otherwise explain a target as well as true ones.
    """
    halves = rng.permutation(len(problem.source)) % 2
    probe = replace(problem, folds=halves, settings=replace(problem.settings, members=1))
    found = train_ensemble(probe, Plan(Account("none"), problem.source), rng, "Checking a source")
    own = score(problem.labels[found.held_out_rows], found.held_out_probabilities, problem.classes)
    chance = 1 / max(len(np.unique(problem.labels)), 2)
    return max((own.balanced_accuracy - chance) / (1 - chance), 1e-3)


def _noise(problem: Problem, moved: Floats, worth: Floats, shares: Floats) -> Noise:
    """An offset is well known, and a bend less so.

    A class that the target lacks may turn up anywhere about as far off as the source puts it.
    Without drift, the classes that the target has would claim all of that space.
    """
    moves = moved - problem.source
    bend = np.sqrt(np.clip((worth @ moves**2 - (worth @ moves) ** 2).mean(), 0, 1))
    absence = np.exp(-_ABSENCE_FALL * shares * len(shares)) * problem.is_untold
    means = class_means(moved, problem.labels)
    gaps = ((means - shares @ means) ** 2 / (moved.var(axis=0) + 1e-9)).mean(axis=1)
    return Noise(bend + absence / 2, absence * np.sqrt(gaps))


def _proposals(problem: Problem, weight: float, rng: np.random.Generator) -> Proposals:
    """The adversaries take the target to have the source's mix of classes, which may be wrong."""

    def trained(source: Floats, weight: float, members: int, folds: Integers) -> Trained:
        steps = (problem.settings.steps + 1) // 2
        settings = replace(problem.settings, members=members, steps=steps)
        own, plan = replace(problem, folds=folds, settings=settings), Account("none", weight)
        return train_ensemble(own, Plan(plan, source), rng, "Proposing solutions")

    source, target = problem.source, problem.all_target
    # Held-out folds soften it where it has learned its few structures by heart.
    plain = trained(source, 0, _UNADAPTED, problem.folds)
    scaled, no_folds = rescaled(source, source, target), np.full(len(source), -1)
    bold = trained(scaled, _BOLDNESS * weight, problem.settings.members, no_folds).ensemble
    return Proposals(
        plain.ensemble.probabilities(target),
        [replace(bold, members=(own,)).probabilities(target) for own in bold.members],
        plain.held_out_rows,
        plain.held_out_probabilities,
    )
