import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tiebeam.nn import lanes as module
from tiebeam.nn.lanes import Carry, Lanes, Lines, Weights, train_chain

LINES, RECORDS, FEATURES = 12, 16, 3
DECAY = 2.0


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(LINES, FEATURES, RECORDS)).astype("f4")
    targets = np.array([[0.8, -0.5, 0.3]], "f4") @ features + 1.5
    return features, (targets + rng.normal(0, 0.1, targets.shape)).astype("f4")


def train(features, targets, steps, *, transfer=True, pull=0.0):
    """Two lanes, of which the second leaves out four records. Zero tanh units stay zero."""
    prior = Weights(*(np.zeros((LINES, 2, *shape), "f4") for shape in [(5, FEATURES), (1, 4)]))
    records = np.ones((2, RECORDS), "f4")
    records[1, :4] = 0
    lanes = Lanes(records, *np.float32([DECAY, pull, 0.05, transfer]))
    usable, steps = np.ones((LINES, RECORDS), "f4"), np.full(LINES, steps, "i4")
    lines = Lines(features, targets, usable, steps, prior)
    return train_chain(Carry.before_any_line(prior), lines, lanes)[1]


def ridge(features, targets, pull=0.0, neighbour=0.0):
    x, y = (a.T - a.T.mean(axis=0) for a in (features, targets))
    matrix = x.T @ x + (DECAY + pull) * np.eye(FEATURES)
    return np.linalg.solve(matrix, x.T @ y[:, 0] + pull * neighbour)


@pytest.mark.parametrize("pull", [0.0, 30.0])
def test_each_lane_converges_to_the_closed_form_on_its_own_records(problem, pull):
    features, targets = problem
    trained = train(features, targets, 400, pull=pull)
    for lane, first in enumerate((0, 4)):
        expected = np.zeros(FEATURES)
        for line in range(LINES):
            expected = ridge(features[line, :, first:], targets[line, :, first:], pull, expected)
            # Adam's last steps are 0.05/400 long.
            assert np.asarray(trained.weights.first[line, lane, -1]) == pytest.approx(
                expected, abs=2e-3
            )


def test_a_held_out_record_cannot_change_its_lane(problem):
    features, targets = problem
    spoilt = targets.copy()
    spoilt[..., :4] += 50
    clean, dirty = (np.asarray(train(features, t, 20).weights.first) for t in (targets, spoilt))
    assert np.array_equal(clean[:, 1], dirty[:, 1])
    assert not np.allclose(clean[:, 0], dirty[:, 0])


def test_with_few_steps_only_weight_transfer_reaches_the_answer(problem):
    def last_error(transfer):
        return float(train(*problem, 8, transfer=transfer).errors[-1, 0].var())

    assert last_error(transfer=True) < 0.05  # noise 0.01, and the decay's shrinkage
    assert last_error(transfer=False) > 0.2


@pytest.mark.parametrize("outputs", [1, 6])
def test_the_gradient_is_that_of_automatic_differentiation(outputs):
    rng = np.random.default_rng(1)
    shapes = (2, 4 + outputs, FEATURES), (2, outputs, 4), (FEATURES, RECORDS), (outputs, RECORDS)
    first, readout, features, targets = (rng.normal(size=shape).astype("f4") for shape in shapes)
    say = rng.random((2, 1, RECORDS), "f4")

    def loss(first, readout):
        errors = readout @ jnp.tanh(first[:, :4] @ features) + first[:, 4:] @ features - targets
        errors -= (errors * say).sum(axis=-1, keepdims=True) / say.sum(axis=-1, keepdims=True)
        return (say * errors**2).sum() / 2

    line = Lines(features, targets, None, None, None)
    _, found = jax.jit(module._errors_and_gradient)(Weights(first, readout), line, say)
    for own, expected in zip(found, jax.jit(jax.grad(loss, (0, 1)))(first, readout), strict=True):
        assert np.asarray(own) == pytest.approx(np.asarray(expected), abs=1e-3)
