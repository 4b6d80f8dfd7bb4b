import numpy as np
import pytest

from tiebeam.sensing.results.scores import Scores


def test_scores_follow_their_definitions():
    measured = np.array([1, 1, 1, 1, 0.0]).reshape(1, 5, 1)
    predicted = np.array([1, 10, 0, 1e9, 5.0]).reshape(1, 5, 1)
    scores = Scores.of(predicted, predicted / 20, predicted, measured, np.arange(5.0))
    assert scores.rms_db == pytest.approx(np.sqrt((0 + 10**2 + 40**2 + 40**2) / 4))
    assert (scores.within_3_db, scores.band_coverage) == (0.25, 0.5)
