import numpy as np
import pytest

from tiebeam.sensing.methods.blend import best_weights


def test_independent_members_are_weighted_by_inverse_variance():
    assert best_weights(np.diag([1.0, 2.0, 4.0])) == pytest.approx(
        np.array([4, 2, 1]) / 7, abs=1e-4
    )


def test_a_member_that_only_repeats_errors_more_loudly_gets_no_weight():
    assert best_weights(np.array([[1.0, 2.0], [2.0, 4.1]])) == pytest.approx([1, 0])
