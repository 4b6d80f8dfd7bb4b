import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.diagnosis.inputs.folds import assign_folds
from tiebeam.diagnosis.results.scores import score

ORDERED = Classes(np.array(["none", "slight", "severe"]), has_healthy=True, is_ordered=True)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1))
def test_scores_agree_with_scikit_learn(pairs):
    truth, verdicts = np.array(pairs).T
    found = score(truth, np.eye(3)[verdicts], ORDERED)
    present = np.unique(truth)
    assert found.accuracy == pytest.approx(metrics.accuracy_score(truth, verdicts))
    assert found.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(truth, verdicts)
    )
    assert found.macro_f1 == pytest.approx(
        metrics.f1_score(truth, verdicts, labels=present, average="macro")
    )
    assert np.array_equal(
        found.confusion, metrics.confusion_matrix(truth, verdicts, labels=[0, 1, 2])
    )


def test_alarms_misses_and_calibration_by_hand():
    truth, verdicts = np.array([[0, 0, 0, 0, 1, 1, 2, 2, 2], [0, 0, 0, 2, 0, 1, 0, 1, 2]])
    found = score(truth, 0.1 + 0.7 * np.eye(3)[verdicts], ORDERED)
    assert found.false_alarms == pytest.approx(1 / 4)
    assert found.missed_damage == pytest.approx(2 / 5)
    assert found.missed_serious_damage == pytest.approx(1 / 3)
    assert found.calibration_error == pytest.approx(0.8 - 5 / 9)
    assert np.isnan(score(truth[:4], np.eye(3)[verdicts[:4]], ORDERED).missed_damage)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 7)), max_size=60))
def test_no_fold_splits_a_group_or_takes_a_class_away(pairs):
    labels, groups = np.array([(0, 0), (1, 1), (2, 2), *pairs]).T
    folds = assign_folds(labels, groups, np.random.default_rng(0))
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert all(set(labels[folds != fold]) == {0, 1, 2} for fold in range(5))
