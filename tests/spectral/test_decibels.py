import numpy as np
import pytest

from tiebeam.spectral.decibels import bridged_db


def test_a_zero_line_is_bridged_from_its_neighbours():
    db, silent = bridged_db(np.array([0, 10, 0, 1000.0]).reshape(1, 4, 1), [0])
    assert db.ravel() == pytest.approx([10, 10, 20, 30])
    assert silent.ravel().tolist() == [True, False, True, False]
