"""What the command line can do, Python can, and a wrong argument gets a message."""

import numpy as np
import pandas as pd
import pytest
from diagnosis_tables import CLASSES, QUICK, SENSORS, readings
from structures import OUTPUTS, campaign, recordings

import tiebeam
from tiebeam import DamageClassifier, DataError, VirtualSensor

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")
SOURCE, TARGET = readings([60, 60, 60]), readings([30, 20, 20], seed=1, offset=1)


@pytest.fixture(scope="module")
def sensor():
    return VirtualSensor(OUTPUTS, method="ridge").fit(campaign())


@pytest.fixture(scope="module")
def classifier():
    return DamageClassifier(classes=CLASSES, **QUICK).fit(SOURCE, X_target=TARGET)


def test_probabilities_have_one_order(classifier):
    diagnosis = classifier.diagnose(TARGET)
    assert np.array_equal(diagnosis.probabilities, classifier.predict_proba(TARGET))
    assert list(diagnosis.classes_) == list(classifier.classes_) == sorted(CLASSES) != CLASSES
    by_name = diagnosis.to_frame()[[f"p_{label}" for label in classifier.classes_]]
    assert np.array_equal(diagnosis.probabilities, by_name)


def test_both_estimators_describe_and_score_and_share_a_seed(sensor, classifier):
    assert VirtualSensor().random_state == DamageClassifier().random_state == 0
    assert "method ridge" in sensor.describe()
    assert "Method: auto" in classifier.describe()
    service = campaign(3, seed=1)
    errors_db = 10 * np.log10(sensor.predict(service).psd / service.psd[..., -2:])
    assert sensor.score(service) == pytest.approx(-np.sqrt(np.mean(errors_db**2)))
    wrong = TARGET.assign(label=np.where(TARGET.index < 10, "broken", None))
    assert classifier.score(wrong) == 0
    right = np.mean(classifier.predict(TARGET) == TARGET["label"])
    assert classifier.score(TARGET) == classifier.score(TARGET[SENSORS], TARGET["label"]) == right


def test_a_score_needs_the_truth(sensor, classifier):
    with pytest.raises(DataError, match="none of 'y', 'z'"):
        sensor.score(campaign(1).select_channels(list("abcde")))
    with pytest.raises(DataError, match="no labels"):
        classifier.score(TARGET[SENSORS])


def test_many_targets_get_a_model_each_and_a_bad_one_its_error(classifier):
    unfitted = DamageClassifier(classes=CLASSES, **QUICK)
    good, few, narrow = unfitted.fit_each(SOURCE, targets=[TARGET, TARGET[:2], np.ones((9, 2))])
    assert np.array_equal(good.predict_proba(TARGET), classifier.predict_proba(TARGET))
    assert isinstance(few, DataError)
    assert isinstance(narrow, DataError)


def test_a_comparison_takes_frames_a_seed_and_conditions():
    warmth = np.random.default_rng(0).uniform(-20, 20, len(TARGET))
    target = TARGET.assign(**{s: TARGET[s] + 0.4 * warmth for s in SENSORS}, temperature=warmth)
    plain, corrected = (
        tiebeam.compare_diagnosis(
            SOURCE,
            target,
            target[:30],
            methods="source-only",
            seeds=1,
            seed=7,
            members=2,
            steps=600,
            **more,
        )
        for more in ({}, {"environment": "temperature"})
    )
    assert corrected.seeds == (7,)
    assert corrected["source-only"].mean("accuracy") > plain["source-only"].mean("accuracy") + 0.1


@pytest.mark.parametrize("suffix", [".csv", ".uff"])
def test_a_prediction_is_written_as_spectra(sensor, tmp_path, suffix):
    prediction = sensor.predict(campaign(2))
    tiebeam.write_spectra(prediction, tmp_path / f"p{suffix}")
    found = tiebeam.read_spectra(tmp_path / f"p{suffix}").select_channels(OUTPUTS)
    assert found.psd == pytest.approx(prediction.psd, rel=1e-4)


def test_a_result_is_written_as_a_table(classifier, tmp_path):
    tiebeam.write_table(classifier.diagnose(TARGET), tmp_path / "d.csv")
    assert list(pd.read_csv(tmp_path / "d.csv")["predicted"]) == list(classifier.predict(TARGET))


@pytest.mark.parametrize(
    "call",
    [
        lambda path, _: tiebeam.write_spectra(TARGET, path),
        lambda path, _: tiebeam.write_recording(recordings(2, seconds=1), path),
        lambda path, _: tiebeam.write_table(np.ones((2, 2)), path),
        lambda *_: tiebeam.rms_levels(campaign()),
        lambda *_: tiebeam.peaks(campaign()),
        lambda _, sensor: tiebeam.margins(sensor.predict(campaign(1)), "limit.csv"),
        lambda _, sensor: sensor.predict_time_history(campaign()),
        lambda *_: tiebeam.estimate_spectra(campaign()),
        lambda *_: tiebeam.extract_features(TARGET),
        lambda *_: tiebeam.compare_sensing(TARGET, "s1"),
        lambda *_: tiebeam.compare_diagnosis("panel.csv", "facade.csv"),
        lambda *_: tiebeam.compare_diagnosis(np.ones((9, 2)), np.ones((9, 2))),
    ],
)
def test_an_argument_of_another_type_gets_a_message(call, sensor, tmp_path):
    with pytest.raises(DataError):
        call(tmp_path / "out.csv", sensor)
