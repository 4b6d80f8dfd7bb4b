"""Training the ensemble on a method's plan."""

from dataclasses import dataclass, replace

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, Mask, softmax
from tiebeam.diagnosis.methods.plan import Plan, Problem
from tiebeam.diagnosis.networks.ensemble import Ensemble
from tiebeam.errors import FitError
from tiebeam.nn.adversarial import Examples, new_networks, ramp, train
from tiebeam.nn.network import Layer, outputs
from tiebeam.progress import task

HALF_BATCH = 32  # rows of each structure in a step
# Tables are padded to a few sizes, so that one compiled loop serves most fits.
_SMALLEST_TABLE, _NARROW = 8192, 32
_HEALTHY_MARGIN, _LARGEST_HEALTHY_BIAS = 0.5, 2.5
_TEMPERATURES = np.geomspace(1, 8, 25)


@dataclass(frozen=True, eq=False)
class Trained:
    ensemble: Ensemble
    curves: Floats  # (member, step, 2): label and domain loss
    held_out_labels: Integers
    held_out_probabilities: Floats  # (held-out source row, class)


def train_ensemble(problem: Problem, plan: Plan, rng: np.random.Generator) -> Trained:
    """Train each member without its fold of the source, and calibrate on those folds."""
    versions = plan.moved[None] if plan.versions is None else plan.versions
    ensemble = _untrained(versions, plan)
    # Without a target the adversary idles on source rows, which keeps the compiled shapes.
    target = problem.all_target
    target = ensemble.inputs(target) if len(target) else ensemble.scale(versions[0, :1])
    members, curves, logits, held_out = [], [], [], []
    with task("Training networks", problem.settings.members) as advance:
        for member in range(problem.settings.members):
            is_held = problem.folds == member
            draw = _Draw(problem, plan, versions, ensemble, rng)
            layers, curve = _train_member(draw, ~is_held, target)
            members.append(layers)
            curves.append(curve)
            held_out.append(np.flatnonzero(is_held))
            logits.append(outputs(layers, draw.inputs(held_out[-1])))
            advance()
    labels, all_logits = problem.labels[np.concatenate(held_out)], np.vstack(logits)
    temperature = _best_temperature(all_logits, labels)
    ensemble = replace(ensemble, members=tuple(members), temperature=temperature)
    if plan.known_healthy_alarms is not None and len(problem.healthy):
        bias = _healthy_bias(ensemble.probabilities(problem.healthy), plan.known_healthy_alarms)
        ensemble = replace(ensemble, healthy_bias=bias)
    return Trained(ensemble, np.array(curves), labels, softmax(all_logits / temperature))


def _untrained(versions: Floats, plan: Plan) -> Ensemble:
    pooled = versions.reshape(-1, versions.shape[2])
    deviation = pooled.std(axis=0)
    scale = np.where(deviation > 1e-9, deviation, 1)
    return Ensemble(plan.projection, pooled.mean(axis=0), scale, members=())


@dataclass(frozen=True, eq=False)
class _Draw:
    """Random source inputs, as the plan describes them."""

    problem: Problem
    plan: Plan
    versions: Floats
    scaling: Ensemble
    rng: np.random.Generator

    def inputs(self, rows: Integers) -> Floats:
        version = self.rng.integers(len(self.versions), size=len(rows))
        inputs = self.scaling.scale(self.versions[version, rows])
        if self.plan.noise is None:
            return inputs
        deviation = self.plan.noise[self.problem.labels[rows], None]
        return inputs + deviation * self.rng.standard_normal(inputs.shape)


def _train_member(draw: _Draw, is_used: Mask, target: Floats) -> tuple[tuple[Layer, ...], Floats]:
    problem, rng, steps = draw.problem, draw.rng, draw.problem.settings.steps
    width, classes = target.shape[1], len(problem.classes)
    size = 1 << (len(problem.source) + len(target) - 1).bit_length()
    size = max(size, _SMALLEST_TABLE) if width <= _NARROW else size
    rows = np.resize(rng.permutation(np.flatnonzero(is_used)), size - len(target))
    labels = problem.labels[rows]
    # Adam moves every weight about as far, so a wide layer's sums would swing with its width.
    damping = min(1.0, (_NARROW / width) ** 0.5)
    tables = np.vstack([draw.inputs(rows), target]) * damping, *_weights(draw.plan, labels, size)
    # A simulation's mix of classes is an accident, so each class is drawn equally often.
    chances = 1 / (np.bincount(labels)[labels] * classes)
    batches = np.hstack(
        [
            rng.choice(len(rows), (steps, HALF_BATCH), p=chances),
            rng.integers(len(rows), size, (steps, HALF_BATCH)),
        ]
    )
    networks, curve = train(
        new_networks(width, classes, rng),
        Examples(*(table.astype(np.float32) for table in tables)),
        batches.astype(np.int32),
        np.float32(draw.plan.account.adversarial_weight) * ramp(steps),
    )
    layers = [(np.array(w), np.array(b)) for w, b in networks.extractor + networks.classifier]
    if not all(np.isfinite(part).all() for part in (curve, *(w for w, _ in layers))):
        raise FitError(
            "Training diverged, so there is no model. Use a lower adversarial weight, "
            "or the method 'auto'."
        )
    layers[0] = (layers[0][0] * np.float32(damping), layers[0][1])
    return tuple(layers), np.array(curve, dtype=np.float64)


def _weights(plan: Plan, labels: Integers, size: int) -> tuple[Floats, Floats]:
    """Label and domain weights (row, class) for the source's rows and then the target's."""
    classes = labels.max() + 1
    source = np.eye(classes)[labels]
    label_weights, domain_weights = np.zeros((2, size, classes))
    label_weights[: len(labels)] = source
    if plan.target_classes is None:
        domain_weights[:, 0] = 1
    else:
        # The adversary sees each class as often in the source as in the target.
        # So a class that the target lacks pulls on nothing.
        shares = plan.target_classes.mean(axis=0)
        domain_weights = np.vstack([source * shares * classes, plan.target_classes])
        if not plan.is_conditioned:
            domain_weights = np.outer(domain_weights.sum(axis=1), np.eye(classes)[0])
        label_weights[len(labels) :] = plan.target_classes
    return label_weights, domain_weights


def _best_temperature(logits: Floats, labels: Integers) -> float:
    """The softening that fits held-out rows best. A shift never earns more confidence."""
    if not len(labels):
        return 1.0
    weights = 1 / np.bincount(labels)[labels]
    rows = np.arange(len(labels))
    fits = [weights @ np.log(softmax(logits / t)[rows, labels] + 1e-9) for t in _TEMPERATURES]
    return float(_TEMPERATURES[np.argmax(fits)])


def _healthy_bias(probabilities: Floats, alarms: float) -> float:
    """The log-odds to add to the healthy class so that few known-healthy rows raise an alarm.

    The margin is there because the networks trained on these rows. The cap keeps a few damaged
    rows in that file from blinding the model.
    """
    logs = np.log(probabilities + 1e-9)
    needed = np.quantile(logs[:, 1:].max(axis=1) - logs[:, 0], 1 - alarms)
    return float(np.clip(needed + _HEALTHY_MARGIN, 0, _LARGEST_HEALTHY_BIAS))
