import numpy as np
import pytest
from structures import OUTPUTS, recordings, rewired

from tiebeam import DataError, TiebeamWarning, VirtualSensor


@pytest.fixture(scope="module")
def sensor():
    return VirtualSensor(OUTPUTS, method="transmissibility").fit(recordings(10, seconds=20))


@pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")
def test_sound_records_keep_their_phases(sensor):
    prediction = sensor.predict(recordings(30, seed=1, seconds=20))
    assert sum(finding.cause == "phase" for finding in prediction.findings) <= 1


@pytest.mark.parametrize("name", ["a", "d"])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (np.negative, "reversed"),
        (lambda x: np.roll(x, 1), "delayed"),
        (lambda x: np.roll(x, 9), "delayed"),
    ],
)
def test_a_sensor_out_of_phase_is_named_and_does_no_harm(sensor, name, change, words):
    service = [rewired(record, name, change) for record in recordings(6, seed=1, seconds=20)]
    with pytest.warns(TiebeamWarning):
        prediction = sensor.predict(service)
    messages = [finding.message for finding in prediction.findings if finding.cause == "phase"]
    assert len(messages) == 6
    assert all(m.startswith(f"'{name}'") and words in m and ";" not in m for m in messages)
    assert prediction.scores().rms_db < 0.6
    with pytest.raises(DataError, match="needs true phases"):
        sensor.predict_time_history(service[0])


def test_of_two_inputs_both_are_named():
    sensor = VirtualSensor("y", ["a", "b"], method="transmissibility").fit(
        recordings(6, seconds=20)
    )
    with pytest.warns(TiebeamWarning, match="'a' and 'b' are out of phase"):
        sensor.predict(rewired(recordings(1, seed=1, seconds=20)[0], "b", np.negative))
