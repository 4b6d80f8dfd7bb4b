import numpy as np
import pandas as pd
import pytest
from diagnosis_tables import QUICK, SENSORS

import tiebeam
from tiebeam import DamageClassifier, DataError, TiebeamWarning


def test_names_like_those_made_up_for_arrays_still_match_by_name(source, target):
    names = [f"x{n}" for n in range(8)][::-1]
    known, new = (table[SENSORS].set_axis(names, axis=1) for table in (source, target))
    classifier = DamageClassifier(**QUICK).fit(known, source["label"])
    assert np.array_equal(classifier.predict_proba(new), classifier.predict_proba(new[names[::-1]]))


def test_an_array_source_takes_the_names_of_its_target(source, target):
    classifier = DamageClassifier(**QUICK)
    classifier.fit(source[SENSORS].to_numpy(), source["label"], X_target=target)
    assert np.array_equal(classifier.predict(target), classifier.predict(target[SENSORS[::-1]]))


@pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")
def test_a_frame_is_read_as_its_file_is(fitted, target, tmp_path):
    days = pd.date_range("2024-01-01", periods=len(target)).astype(str)
    target.assign(time=days).to_csv(path := tmp_path / "t.csv")
    frame, file = pd.read_csv(path), tiebeam.read_observations(path)
    pd.testing.assert_frame_equal(*(fitted.diagnose(table).to_frame() for table in (frame, file)))
    assert list(DamageClassifier(**QUICK).fit(frame).feature_names_in_) == SENSORS


def test_text_among_numbers_does_not_cost_a_sensor_in_silence(source):
    spoilt = source.astype(object)
    spoilt.iloc[3, 0] = "ERR"
    with pytest.raises(DataError, match="row 4, column 's1' holds 'ERR'"):
        DamageClassifier(**QUICK).fit(spoilt)


def test_a_logger_mark_in_a_file_is_a_gap(fitted, target, tmp_path):
    target.assign(s3=target["s3"].mask(target.index == 5, -9999)).to_csv(tmp_path / "t.csv")
    with pytest.warns(TiebeamWarning):
        dead = fitted.diagnose(tiebeam.read_observations(tmp_path / "t.csv")).dead
    assert np.argwhere(dead).tolist() == [[5, 2]]


def test_an_empty_row_among_bare_readings_is_named(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n2,3\n,\n4,5\n")
    with pytest.warns(TiebeamWarning, match="left out the empty row 4"):
        tiebeam.read_observations(tmp_path / "t.csv")
