"""What each target row looks like before any adaptation, as a soft anchor for the fits."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from tiebeam.diagnosis.arrays import Floats
from tiebeam.diagnosis.methods.auto.mixture import ClassMixture
from tiebeam.diagnosis.methods.auto.registration import Sample

# The first opinion comes from the unmoved source, blurred by this variance and by the offset.
_BLUR = 0.1
_SHARE_POWER = 0.4
# Overruling it costs evidence, less so toward healthy, and less so the further off the target is.
_OPINION_WEIGHT, _LEAST_BELIEF, _LEAST_HEALTHY_BELIEF, _CREDIBLE_OFFSET = 0.5, 0.05, 0.1, 1.3
_FEW_HEALTHY, _TELLING_OFFSET = 0.2, 2.0


@dataclass(frozen=True, eq=False)
class FirstOpinion:
    sample: Sample
    is_blind: bool  # the target is so far from every class that its looks say nothing
    looks_damaged: bool  # few rows look healthy, and none is known to be


def first_opinion(
    mixture: ClassMixture, target: Floats, healthy: Floats, has_healthy: bool
) -> FirstOpinion:
    """The rows, each with a soft belief in the class that it has without adaptation.

    Without that belief, a supple fit explains a healthy structure a little better by stretching
    it over the damage classes.
    """
    means = (mixture.membership * mixture.weights[:, None]).T @ mixture.centres
    rows = np.vstack([target, healthy])
    seen = rows
    if len(healthy) and np.mean(mixture.classify_blurred(healthy, _BLUR).argmax(axis=1) == 0) < 0.8:
        seen = rows - healthy.mean(axis=0) + means[0]
    offset = _offset_past_shares(means, seen)
    blurred = mixture.classify_blurred(seen[: len(target)], _BLUR + offset**2)
    opinion = _at_own_shares(blurred, has_healthy)
    least = np.full(len(means), _LEAST_BELIEF)
    least[0] = _LEAST_HEALTHY_BELIEF if has_healthy else _LEAST_BELIEF
    credibility = 1 / (1 + (offset / _CREDIBLE_OFFSET) ** 4)
    belief = _OPINION_WEIGHT * credibility * np.log(least + (1 - least) * opinion)
    certain = np.tile(np.where(np.arange(len(means)) == 0, 0, -np.inf), (len(healthy), 1))
    sample = Sample(rows, np.vstack([belief, certain]), np.arange(len(rows)) >= len(target))
    if len(healthy) or not has_healthy:
        return FirstOpinion(sample, is_blind=False, looks_damaged=False)
    views = blurred, mixture.classify_blurred(target, _BLUR)
    are_few = any(np.mean(view.argmax(axis=1) == 0) < _FEW_HEALTHY for view in views)
    is_blind = offset > _TELLING_OFFSET
    return FirstOpinion(sample, is_blind, looks_damaged=are_few and not is_blind)


def _at_own_shares(probabilities: Floats, has_healthy: bool) -> Floats:
    """The share correction of Saerens et al. (2002), damped.

    Under a shift, the full correction lets one class swallow its neighbours. Only a healthy
    majority gets its odds in full, because most structures are healthy.
    """
    corrected = probabilities
    for _ in range(20 if len(probabilities) else 0):
        shares = corrected.mean(axis=0) + 0.02
        damped = shares**_SHARE_POWER
        if has_healthy:
            damped[0] *= max(1, shares[0] / shares[1:].sum())
        corrected = probabilities * damped
        corrected /= corrected.sum(axis=1, keepdims=True)
    return corrected


def _offset_past_shares(means: Floats, rows: Floats) -> float:
    """The RMS distance from the rows' mean to the nearest mix of the class means."""
    firmly = 30.0  # how strictly the shares sum to 1
    system = np.vstack([means.T, np.full(len(means), firmly)])
    return float(nnls(system, np.append(rows.mean(axis=0), firmly))[1] / rows.shape[1] ** 0.5)
