"""What `auto` chose and why, in plain words."""

from tiebeam.diagnosis.arrays import Floats
from tiebeam.diagnosis.methods.auto.condense import MOST_PLAIN_FEATURES
from tiebeam.diagnosis.methods.auto.explanations import Findings
from tiebeam.diagnosis.methods.plan import Problem
from tiebeam.errors import list_names

NO_TARGET = "No readings of a target were given, so the networks learned from the source alone."
_REMEDY = "If you have readings known to be healthy, give them to a new fit."
FAR_FROM_SOURCE = (
    "The target reads far from every class of the source, so an offset can't be told from damage, "
    f"and all verdicts may be wrong. Check the units. {_REMEDY}"
)
HEALING_REFUSED = (
    "The target looks damaged. A shift of a healthier structure would explain it too, but was set "
    f"aside, as it could hide damage. {_REMEDY}"
)
FEW_HEALTHY = (
    "Few of the target's rows look healthy, so little anchors the shift. Damage may be worse than "
    f"its class says, and a row called healthy may be damaged. {_REMEDY}"
)
_ABSENT, _DOMINANT, _DOUBTFUL = 0.02, 0.9, 0.85
_FEW_HEALTHY = 1 / 3  # as estimated, so it includes any damage that the shift has explained away


def poor_mixture(own: float, network: float) -> str:
    return (
        "Nothing was adapted. The shift is estimated with a simple model of the source's classes, "
        f"which scores {own:.2f} on held-out source rows where a network scores {network:.2f}. "
        "Adapting by it could do harm, so treat the verdicts with care if the structures differ."
    )


def cautions(findings: Findings, shares: Floats) -> tuple[str, ...]:
    """What the user must hear with every diagnosis."""
    if findings.opinion.is_blind:
        return (FAR_FROM_SOURCE,)
    if findings.refused_healing:
        return (HEALING_REFUSED,)
    return (FEW_HEALTHY,) if findings.opinion.looks_damaged and shares[0] < _FEW_HEALTHY else ()


def unshifted(problem: Problem, findings: Findings, shares: Floats) -> tuple[str, ...]:
    first = (
        "The target reads like the source with other class shares: no shift explains it clearly "
        "better. Adapting could only add error, so nothing was aligned and the adversary is off."
    )
    if findings.refused_healing:
        first = "No safe shift explains the target, so nothing was aligned."
    return (first, *_on_the_data(problem, shares))


def shifted(
    problem: Problem, findings: Findings, shares: Floats, distance: float, is_conditioned: bool
) -> tuple[str, ...]:
    sentences = [
        "Class shares alone don't explain the target's readings. The best explanation is "
        f"{findings.explanations[0].kind.words}, so the source's rows were moved by "
        f"{distance:.2f} deviations on average."
    ]
    agreement = f"The plausible explanations agree on {findings.agreement:.0%} of the rows"
    if is_conditioned:
        sentences.append(f"{agreement}, so each class is matched by an adversary of its own.")
    else:
        sentences.append(
            f"{agreement} only. So the verdicts are less sure, and one weaker adversary matches "
            "the structures as wholes, at the estimated class shares."
        )
    is_doubtful = shares.max() > _DOMINANT or findings.agreement < _DOUBTFUL
    if is_doubtful and problem.classes.has_healthy and not len(problem.healthy):
        sentences.append(
            "An offset between the structures can look like a change of class. Readings that are "
            "known to be healthy would tell the two apart."
        )
    return (*sentences, *_on_the_data(problem, shares))


def _on_the_data(problem: Problem, shares: Floats) -> list[str]:
    sentences = []
    if len(absent := problem.classes.labels[shares < _ABSENT]):
        sentences.append(
            f"The target shows next to none of {list_names(absent)}. Its rows are not pulled "
            "toward those classes, which the model can still find in later readings."
        )
    if (width := problem.source.shape[1]) > MOST_PLAIN_FEATURES:
        sentences.append(
            f"The {width} features were condensed to those directions that separate the classes "
            "or vary most, because an adversary on so many learns mostly noise."
        )
    if len(problem.healthy):
        sentences.append(
            f"The {len(problem.healthy)} rows known to be healthy fix where the healthy class "
            "lies, and the alarm threshold is set so that hardly any of them raises an alarm."
        )
    return sentences
