"""Training the ensemble on a method's plan."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebeam.diagnosis.arrays import Floats, Integers, Mask, at_most, softmax
from tiebeam.diagnosis.methods.plan import Plan, Problem
from tiebeam.diagnosis.networks.ensemble import Ensemble
from tiebeam.errors import FitError
from tiebeam.nn.adversarial import Examples, Networks, new_networks, ramp, train
from tiebeam.nn.network import Layer, outputs
from tiebeam.parallel.threads import in_threads, thread_count
from tiebeam.progress import task

HALF_BATCH = 32  # rows of each structure in a step
# Tables are padded to a few sizes, so that one compiled loop serves most fits.
_SMALLEST_TABLE, _NARROW = 8192, 32
_SCATTER_ROWS = 300
_TEMPERATURES = np.geomspace(1, 8, 25)


@dataclass(frozen=True, eq=False)
class Trained:
    ensemble: Ensemble
    curves: Floats  # (member, step, 2): label and domain loss
    held_out_rows: Integers  # of the source
    held_out_probabilities: Floats  # (held-out source row, class)


def train_ensemble(
    problem: Problem, plan: Plan, rng: np.random.Generator, title: str = "Training networks"
) -> Trained:
    """Train each member without its fold of the source, and calibrate on those folds."""
    deviation = plan.moved.std(axis=0)
    ensemble = Ensemble(None, plan.moved.mean(axis=0), np.where(deviation > 1e-9, deviation, 1), ())
    # Without a target the adversary idles on source rows, which keeps the compiled shapes.
    target = ensemble.inputs(problem.all_target if len(problem.all_target) else plan.moved[:1])
    draw = _Draw(problem, plan, ensemble.inputs(plan.moved), rng)
    count, members, curves = problem.settings.members, [], []
    with task(title, count) as advance:
        # Lessons are drawn in order, whatever the threads, and only as many as are held at once.
        for first in range(0, count, thread_count()):
            folds = range(first, min(first + thread_count(), count))
            lessons = [_lesson(draw, problem.folds != fold, target) for fold in folds]
            for layers, curve in in_threads(_train_member, lessons):
                members.append(layers)
                curves.append(curve)
                advance()
    held_out = [np.flatnonzero(problem.folds == fold) for fold in range(count)]
    logits = [outputs(own, draw.inputs(rows)) for own, rows in zip(members, held_out, strict=True)]
    all_rows, all_logits = np.concatenate(held_out), np.vstack(logits)
    temperature = _best_temperature(all_logits, problem.labels[all_rows])
    ensemble = replace(ensemble, members=tuple(members), temperature=temperature, doubt=plan.doubt)
    return Trained(ensemble, np.array(curves), all_rows, softmax(all_logits / temperature))


@dataclass(frozen=True, eq=False)
class _Draw:
    """Random source inputs, as the plan describes them."""

    problem: Problem
    plan: Plan
    source: Floats  # (source row, input)
    rng: np.random.Generator

    def inputs(self, rows: Integers) -> Floats:
        inputs = self.source[rows]
        if self.plan.noise is None:
            return inputs
        labels = self.problem.labels[rows]
        for label, scatter in self.scatters.items():
            mixes = self.rng.standard_normal(((labels == label).sum(), len(scatter)))
            inputs[labels == label] += self.plan.noise.scatter[label] * mixes @ scatter
        # Most rows drift little, or damage that shows in quiet directions would be swamped.
        sizes = self.plan.noise.drift[labels] * self.rng.random(len(rows)) ** 2
        return inputs + sizes[:, None] * self.rng.standard_normal(inputs.shape)

    @cached_property
    def scatters(self) -> dict[int, Floats]:
        """A root of each class's covariance."""
        roots = {}
        for label in np.unique(self.problem.labels).tolist():
            own = self.source[self.problem.labels == label]
            residuals = own[at_most(_SCATTER_ROWS, len(own), self.rng)] - own.mean(axis=0)
            roots[label] = np.linalg.qr(residuals, mode="r") / np.sqrt(len(residuals))
        return roots


class _Lesson(NamedTuple):
    """The arguments of `train`, and the factor that its inputs were multiplied by."""

    networks: Networks
    examples: Examples
    batches: NDArray[np.int32]
    strengths: NDArray[np.float32]
    damping: float


def _lesson(draw: _Draw, is_used: Mask, target: Floats) -> _Lesson:
    problem, rng, steps = draw.problem, draw.rng, draw.problem.settings.steps
    width, classes = target.shape[1], len(problem.classes)
    size = 1 << (len(problem.source) + len(target) - 1).bit_length()
    size = max(size, _SMALLEST_TABLE) if width <= _NARROW else size
    rows = np.resize(rng.permutation(np.flatnonzero(is_used)), size - len(target))
    labels = problem.labels[rows]
    # Adam moves every weight about as far, so a wide layer's sums would swing with its width.
    damping = min(1.0, (_NARROW / width) ** 0.5)
    tables = (
        np.vstack([draw.inputs(rows), target]) * damping,
        *_weights(problem, draw.plan, labels, size),
    )
    # A simulation's mix of classes is an accident, so each class is drawn equally often.
    chances = 1 / (np.bincount(labels)[labels] * len(np.unique(labels)))
    seen = None if problem.is_untold.all() else problem.target_chances
    batches = np.hstack(
        [
            rng.choice(len(rows), (steps, HALF_BATCH), p=chances),
            len(rows) + rng.choice(len(target), (steps, HALF_BATCH), p=seen),
        ]
    )
    return _Lesson(
        new_networks(width, classes, rng),
        Examples(*(table.astype(np.float32) for table in tables)),
        batches.astype(np.int32),
        np.float32(draw.plan.account.adversarial_weight) * ramp(steps),
        damping,
    )


def _train_member(lesson: _Lesson) -> tuple[tuple[Layer, ...], Floats]:
    networks, curve = train(*lesson[:-1])
    layers = [(np.array(w), np.array(b)) for w, b in networks.extractor + networks.classifier]
    if not all(np.isfinite(part).all() for part in (curve, *(w for w, _ in layers))):
        raise FitError(
            "Training diverged, so there is no model. Use a lower adversarial weight, "
            "or the method 'auto'."
        )
    layers[0] = (layers[0][0] * np.float32(lesson.damping), layers[0][1])
    return tuple(layers), np.array(curve, dtype=np.float64)


def _weights(problem: Problem, plan: Plan, labels: Integers, size: int) -> tuple[Floats, Floats]:
    """Label and domain weights (row, class) for the source's rows and then the target's."""
    identity = np.eye(len(problem.classes))
    label_weights, domain_weights = np.zeros((2, size, len(identity)))
    label_weights[: len(labels)] = identity[labels]
    if plan.target_classes is None:
        domain_weights[:, 0] = 1
    else:
        known = identity[problem.known_classes[len(problem.target) :]]
        classes = np.vstack([plan.target_classes, known])
        # The adversary sees each class as often in the source as in the target.
        # So a class that the target lacks pulls on nothing.
        evened = problem.target_chances @ classes * len(np.unique(labels))
        domain_weights = np.vstack([identity[labels] * evened, classes])
        label_weights[len(labels) :] = classes
    label_weights[size - len(problem.labelled) :] = identity[problem.inspected]
    return label_weights, domain_weights


def _best_temperature(logits: Floats, labels: Integers) -> float:
    """The softening that fits held-out rows best. A shift never earns more confidence."""
    if not len(labels):
        return 1.0
    weights = 1 / np.bincount(labels)[labels]
    rows = np.arange(len(labels))
    fits = [weights @ np.log(softmax(logits / t)[rows, labels] + 1e-9) for t in _TEMPERATURES]
    return float(_TEMPERATURES[np.argmax(fits)])
