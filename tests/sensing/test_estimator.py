from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from structures import LOADS, OUTPUTS, campaign, changed, recordings

import tiebeam
from tiebeam import VirtualSensor
from tiebeam.sensing.methods.table import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")
STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_model_predicts_identically(method, service, tmp_path):
    sensor = VirtualSensor(OUTPUTS, loads=LOADS, method=method)
    history = campaign(loads=True)
    if method == "transmissibility":
        sensor.set_params(loads=())
        history, service = recordings(5), recordings(2, seed=1)
    sensor.fit(history).save(tmp_path / "m.tiebeam")
    loaded = tiebeam.load(tmp_path / "m.tiebeam")
    assert loaded.predict(service).to_frame().equals(sensor.predict(service).to_frame())
    assert loaded.describe() == sensor.describe()


def test_the_seed_alone_decides_the_model(tmp_path):
    def stored(seed):
        VirtualSensor(OUTPUTS, random_state=seed).fit(campaign()).save(tmp_path / "m.tiebeam")
        with np.load(tmp_path / "m.tiebeam") as archive:
            return b"".join(archive[name].tobytes() for name in archive if name.startswith("model"))

    assert stored(0) == stored(0) != stored(1)


def test_a_model_of_format_1_still_predicts_what_it_did():
    """The file was fitted by `auto` on `recordings(5)`, from 8 to 60 Hz."""
    prediction = tiebeam.load(STORED / "format-1.tiebeam").predict(recordings(2, seed=1))
    expected = tiebeam.read_spectra(STORED / "format-1-predicted.csv")
    assert prediction.psd == pytest.approx(expected.psd[..., ::3], rel=1e-3)
    # The band adds its parts in another order than it did.
    assert prediction.to_spectra().psd == pytest.approx(expected.psd, rel=0.02)


def test_it_follows_scikit_learn_conventions():
    sensor = clone(VirtualSensor("y", ["a", "b"], method="ridge"))
    with pytest.raises(NotFittedError):
        sensor.predict(campaign())
    frame = sensor.fit(campaign()).predict(campaign(2)).to_frame()
    assert list(frame) == [
        "record",
        "frequency_hz",
        "y [g^2/Hz]",
        "y_low [g^2/Hz]",
        "y_high [g^2/Hz]",
    ]


def test_an_unfamiliar_record_raises_a_warning():
    sensor = VirtualSensor(OUTPUTS, method="ridge").fit(campaign())
    with pytest.warns(tiebeam.TiebeamWarning, match="'c' has no signal"):
        sensor.predict(changed(campaign(1), "c", lambda psd: psd * 0))


def test_a_bare_array_is_refused():
    with pytest.raises(tiebeam.DataError, match="read_spectra"):
        VirtualSensor(OUTPUTS).fit(np.ones((5, 64, 7)))


@pytest.mark.parametrize(
    "outputs", [np.array(OUTPUTS), pd.Index(OUTPUTS), campaign().channels[5:], ["y [g^2/Hz]", "Z"]]
)
@pytest.mark.parametrize("seed", [np.int64(3), np.random.RandomState(0), None])
def test_names_and_seeds_come_in_any_usual_type(outputs, seed, tmp_path):
    sensor = VirtualSensor(outputs, np.array(["a", "b"]), method="linear", random_state=seed)
    sensor.fit(campaign()).save(tmp_path / "m.tiebeam")
    assert tiebeam.load(tmp_path / "m.tiebeam").outputs == ["y", "z"]


@pytest.mark.parametrize("seed", [-1, 0.5, "one"])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(tiebeam.SettingsError, match="whole number"):
        VirtualSensor(OUTPUTS, random_state=seed).fit(campaign())


def test_an_output_may_not_be_named_like_a_band():
    spectra = replace(campaign(), channels=(*"abcde", "y", "Y_low"))
    with pytest.raises(tiebeam.SettingsError, match="another output's band"):
        VirtualSensor(["y", "y_low"]).fit(spectra)
