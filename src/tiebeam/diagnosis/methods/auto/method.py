"""Adversarial adaptation that allows for classes the target lacks.

It first explains the target as a moved source with free class shares (`survey`). The
networks then train on the moved source and on the target's estimated classes, against adversaries
that see each class as often in the source as in the target.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from tiebeam.diagnosis.arrays import Floats, class_means
from tiebeam.diagnosis.methods.auto import reasons
from tiebeam.diagnosis.methods.auto.explanations import Findings
from tiebeam.diagnosis.methods.auto.survey import ACCURACY_MARGIN, Survey, survey
from tiebeam.diagnosis.methods.plan import Plan, Problem
from tiebeam.diagnosis.networks.training import train_ensemble
from tiebeam.diagnosis.results.account import Account
from tiebeam.diagnosis.results.scores import score

_VERSIONS = 16
# These three scale with the size of the shift, up to one deviation of the source.
_ADVERSARIAL_WEIGHT, _NOISE, _NOISE_OF_AN_ABSENT_CLASS = 0.3, 0.3, 1.0
_AGREEMENT_FOR_CONDITIONING = 0.85
_LEANING = 1.6
_KNOWN_HEALTHY_ALARMS = 0.005
_GOOD_ENOUGH = 0.9  # a mixture this accurate leaves a network nothing important to add


class Auto:
    name: ClassVar[str] = "auto"
    needs_target: ClassVar[bool] = False
    needs_healthy: ClassVar[bool] = False

    def plan(self, problem: Problem, rng: np.random.Generator) -> Plan:
        if not len(problem.all_target):
            return Plan(Account("none", reasons=(reasons.NO_TARGET,)), problem.source)
        found = survey(problem, rng)
        if found.accuracy < _GOOD_ENOUGH:
            own, network = _accuracies_on_one_fold(problem, found, rng)
            if own < network - 1.5 * ACCURACY_MARGIN:
                account = Account("none", reasons=(reasons.poor_mixture(own, network),))
                return Plan(account, problem.source, known_healthy_alarms=_KNOWN_HEALTHY_ALARMS)
        target_classes = _estimated_classes(problem, found)
        verdicts = target_classes[: len(problem.target) or None].argmax(axis=1)
        shares = np.bincount(verdicts, minlength=len(problem.classes)) / len(verdicts)
        why = reasons.unshifted(problem, found.findings, shares)
        cautions = reasons.cautions(found.findings, shares)
        unmoved = Plan(
            Account(
                "none",
                reasons=why,
                shares=shares,
                cautions=cautions,
                is_adrift=found.findings.opinion.is_blind,
            ),
            problem.source,
            versions=found.source[None],
            projection=found.projection,
            target_classes=target_classes,
            known_healthy_alarms=_KNOWN_HEALTHY_ALARMS,
        )
        if found.findings.is_shifted:
            return _adapted(unmoved, problem, found, shares, rng)
        # A shift too small to prove would still skew the estimated classes.
        return replace(unmoved, target_classes=None) if found.findings.is_contested else unmoved


def _estimated_classes(problem: Problem, found: Survey) -> Floats:
    """Probabilities (target row, class), with a known bias of the fits corrected.

    On a mostly healthy target, the classes that overlap with the healthy one take over its fringe.
    So a row leans toward healthy, the more so the more its likely damage overlaps.
    """
    probabilities = found.findings.probabilities
    if not len(problem.target) or not problem.classes.has_healthy:
        return probabilities
    healthy, damaged = probabilities[:, 0], probabilities[:, 1:] + 1e-30
    share = healthy[: len(problem.target)].mean()
    overlap = found.held_out[problem.labels == 0, 1:].mean(axis=0) + 1e-6
    nearness = damaged @ overlap / (damaged.sum(axis=1) * overlap.max())
    leaning = max(1.0, share / (1.05 - share)) ** (_LEANING * nearness)
    leant = np.column_stack([healthy * leaning, damaged])
    return np.asarray(leant / leant.sum(axis=1, keepdims=True))


def _adapted(
    unmoved: Plan, problem: Problem, found: Survey, shares: Floats, rng: np.random.Generator
) -> Plan:
    findings = found.findings
    versions = _moved_versions(findings, found.source)
    squares = ((versions - found.source) ** 2).mean(axis=0)
    distance = float(shares @ class_means(squares, problem.labels).mean(axis=1)) ** 0.5
    size = min(1.0, distance)
    weight = problem.settings.adversarial_weight
    is_conditioned = findings.agreement >= _AGREEMENT_FOR_CONDITIONING
    account = Account(
        findings.explanations[0].kind.words,
        _ADVERSARIAL_WEIGHT * size * findings.agreement if weight is None else weight,
        "one adversary for each class" if is_conditioned else "class shares",
        reasons.shifted(problem, findings, shares, distance, is_conditioned),
        shares,
        unmoved.account.cautions,
        unmoved.account.is_adrift,
    )
    if found.projection is None:
        rows = np.arange(len(problem.source))
        moved = versions[rng.integers(_VERSIONS, size=len(rows)), rows]
    else:
        expected = findings.probabilities.mean(axis=0) @ class_means(problem.source, problem.labels)
        moved = problem.source + problem.all_target.mean(axis=0) - expected
    # Where the target shows nothing of a class, its place is a guess, so it is drawn wider.
    absence = np.exp(-5 * shares * len(shares))
    return replace(
        unmoved,
        account=account,
        moved=moved,
        versions=versions,
        noise=size * (_NOISE + _NOISE_OF_AN_ABSENT_CLASS * absence),
        is_conditioned=is_conditioned,
    )


def _moved_versions(findings: Findings, source: Floats) -> Floats:
    """The source moved by each fit, as often as its explanation's weight earns."""
    fits = [fit for explanation in findings.explanations for fit in explanation.fits]
    weights = [e.weight / len(e.fits) for e in findings.explanations for _ in e.fits]
    chosen = np.searchsorted(np.cumsum(weights), (np.arange(_VERSIONS) + 0.5) / _VERSIONS)
    return np.stack([fits[position].moved(source) for position in chosen])


def _accuracies_on_one_fold(
    problem: Problem, found: Survey, rng: np.random.Generator
) -> tuple[float, float]:
    """Of the best mixture and of one plain network, on the same held-out source rows."""
    is_held = problem.folds == problem.folds.max()
    probe = replace(
        problem, folds=np.where(is_held, 0, -1), settings=replace(problem.settings, members=1)
    )
    trained = train_ensemble(probe, Plan(Account("none"), problem.source), rng)
    own, network = (
        score(trained.held_out_labels, probabilities, problem.classes).balanced_accuracy
        for probabilities in (found.held_out[is_held], trained.held_out_probabilities)
    )
    return own, network
