import numpy as np
import pytest

from tiebeam.nn.lanes import Lanes, Lines, Weights, first_carry, train_chain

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
    shapes = [(4, FEATURES), (1, 4), (1, FEATURES)]
    prior = Weights(*(np.zeros((1, 1, *shape), "f4") for shape in shapes))
    records = np.ones((2, RECORDS), "f4")
    records[1, :4] = 0
    lanes = Lanes(records, *(np.full(2, value, "f4") for value in (DECAY, pull, 0.05)))
    lines = Lines(features, targets, np.ones((LINES, RECORDS), "f4"), np.full(LINES, steps, "i4"))
    return train_chain(first_carry(prior, 2), prior, lines, lanes, transfer=transfer, kept_lanes=2)[
        1
    ]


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
            assert np.asarray(trained.weights.linear[line, lane, 0]) == pytest.approx(
                expected, abs=2e-3
            )


def test_a_held_out_record_cannot_change_its_lane(problem):
    features, targets = problem
    spoilt = targets.copy()
    spoilt[..., :4] += 50
    clean, dirty = (np.asarray(train(features, t, 20).outputs) for t in (targets, spoilt))
    assert np.array_equal(clean[:, 1], dirty[:, 1])
    assert not np.allclose(clean[:, 0], dirty[:, 0])


def test_with_few_steps_only_weight_transfer_reaches_the_answer(problem):
    def last_error(transfer):
        return float(train(*problem, 8, transfer=transfer).squares[-1, 0, 1, 0])

    assert last_error(transfer=True) < 0.05  # noise 0.01, and the decay's shrinkage
    assert last_error(transfer=False) > 0.2
