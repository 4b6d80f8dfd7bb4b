"""What `auto` chose and why, in plain words."""

from collections.abc import Sequence
from typing import NamedTuple

from tiebeam.diagnosis.arrays import Floats
from tiebeam.diagnosis.methods.auto.rivals import Rivals
from tiebeam.diagnosis.methods.plan import Problem
from tiebeam.diagnosis.results.account import Account
from tiebeam.errors import list_names

NO_TARGET = "No readings of a target were given, so the networks learned from the source alone."
FAR_FROM_SOURCE = (
    "The target reads far from every class of the source, so a shift can't be told from a change "
    "of class, and all verdicts may be wrong. Check the units. If you have readings known to be "
    "healthy, or a few with labels, give them to a new fit."
)
FEW_HEALTHY = (
    "Under a third of the target's rows look healthy, so little anchors the shift. Damage may be "
    "worse than its class says, and a row called healthy may be damaged. If you have readings "
    "known to be healthy, give them to a new fit."
)
ODD_SHAPES = (
    "The source's classes have shapes that the method can't follow, such as rings within each "
    "other. It adapts badly to them, so any shift of the readings may mislead the verdicts. Use "
    "features that grow with the damage, such as amplitudes."
)
BY_CHANCE = (
    "The target's clusters are arranged no more like the source's classes than chance would have "
    "it, so whole classes may be exchanged. Check that the sensors correspond. If you have a few "
    "readings with labels, give them to a new fit."
)
IN_DISPUTE = (
    "Rival solutions disagree on many rows, so go by their plausible classes. An offset along the "
    "damage, or damage beyond the source's worst, can do this. If you have readings known to be "
    "healthy, or a few with labels, give them to a new fit."
)
_BENT, _FAR = 0.15, 2.0  # deviations of the source
_ABSENT, _DOUBT = 0.02, 1 / 3


class Findings(NamedTuple):
    rivals: Sequence[Rivals]  # at each factor. The first is of the target as it reads
    factors: Floats
    factor_weights: Floats
    trust: Floats  # (source,)
    shares: Floats  # (class,)
    chance: float


def account(problem: Problem, found: Findings, weight: float) -> Account:
    rivals, factors, factor_weights, trust, shares, chance = found
    best = rivals[int(factor_weights.argmax())]
    verdicts = best.probabilities.argmax(axis=2)
    agreement = best.weights @ (verdicts == best.classes.argmax(axis=1)).mean(axis=1)
    is_bent = best.weights @ best.fits[-1].bends > _BENT
    alignment = "offsets, gains and a bend" if is_bent else "offsets and gains"
    sentences = [
        f"Of {len(best.weights)} rival solutions, the evidence favours {alignment}. By weight they "
        f"agree on {agreement:.0%} of the rows, and the others' probabilities show the doubt."
    ]
    of_factors = {
        _of_factor(factor, own): own > _DOUBT
        for factor, own in zip(factors[1:], factor_weights[1:], strict=True)
    }
    sentences += [sentence for sentence, is_likely in of_factors.items() if not is_likely]
    if len(trust) > 1:
        pairs = zip(problem.source_names, trust, strict=True)
        weights = ", ".join(f"{name} {own:.0%}" for name, own in pairs)
        sentences.append(f"The sources count by how well each explains the target: {weights}.")
    if len(absent := problem.classes.labels[shares < _ABSENT]):
        sentences.append(
            f"The target shows next to none of {list_names(absent)}. Its rows are not pulled "
            "toward those classes, which the model can still find in later readings."
        )
    if known := len(problem.healthy) + len(problem.labelled):
        sentences.append(f"The {known} rows whose class was given fix where those classes lie.")
    is_far, is_guess = rivals[0].gap > _FAR and not known, chance > _DOUBT
    has_few = problem.classes.has_healthy and shares[0] < 1 / 3 and problem.is_untold[0]
    cautions = {
        FAR_FROM_SOURCE: is_far,
        FEW_HEALTHY: has_few and not is_far,
        BY_CHANCE: is_guess,
        IN_DISPUTE: agreement < 1 - _DOUBT and not (is_far or is_guess),
        ODD_SHAPES: best.blindness > 1 / 2,
        **of_factors,
    }
    return Account(
        alignment,
        weight,
        "one adversary for each class",
        tuple(sentences),
        shares,
        tuple(caution for caution, applies in cautions.items() if applies),
        is_far or (is_guess and not known),
    )


def _of_factor(factor: float, weight: float) -> str:
    digits = 1 if factor > 1 else 2
    return (
        f"The target may read about {factor:.{digits}f} times as much as the source on all "
        f"sensors. The solutions for that have {weight:.0%} of the weight. Check the units and "
        "gauge factors."
    )
