from dataclasses import replace

import numpy as np
import pytest
from structures import OUTPUTS, recordings

from tiebeam import DataError, SettingsError, TiebeamWarning, WelchSettings, estimate_spectra
from tiebeam.sensing.fit import fit_model
from tiebeam.sensing.predict import predict_spectra
from tiebeam.sensing.results.time_history import predict_time_history

WELCH = WelchSettings(1.0, (1, 64))


@pytest.fixture(scope="module")
def past():
    return estimate_spectra(recordings(correlation=2), WELCH, cross=True)


@pytest.fixture(scope="module")
def new():
    return recordings(6, seed=1, correlation=2)


@pytest.fixture(scope="module")
def phased(past):
    return fit_model(past, OUTPUTS)


def test_phases_beat_psds_under_correlated_loads(phased, new):
    spectra = estimate_spectra(new, WELCH, cross=True)
    with pytest.warns(TiebeamWarning, match="no cross-spectra"):
        from_psds = predict_spectra(phased, replace(spectra, cross=None)).scores()
    from_cross = predict_spectra(phased, spectra).scores()
    assert from_cross.rms_db < from_psds.rms_db / 2
    assert min(from_cross.band_coverage, from_psds.band_coverage) > 0.8


def test_a_dead_sensor_falls_back_to_psds(past, new):
    model = fit_model(past, OUTPUTS, method="transmissibility")
    prediction = predict_spectra(model, estimate_spectra(new, WELCH, cross=True), dead=["b"])
    assert prediction.scores().rms_db < 2
    assert prediction.scores().band_coverage > 0.8


def test_the_time_history_follows_the_measured_one(phased, new):
    predicted, measured = predict_time_history(phased, new[0]), new[0].samples[:, 5:]
    assert [channel.heading for channel in predicted.channels] == ["y [g]", "z [g]"]
    # Under 1% of the power lies below the band; a wrong sign of phase errs by about 100%.
    assert (np.std(predicted.samples - measured, axis=0) < 0.15 * measured.std(axis=0)).all()


def test_the_time_history_converts_units(phased, new):
    channels = tuple(f"{channel.name} [m/s2]" for channel in new[0].channels)
    metric = replace(new[0], samples=new[0].samples * 9.80665, channels=channels)
    expected = predict_time_history(phased, new[0]).samples
    assert predict_time_history(phased, metric).samples == pytest.approx(expected, abs=1e-6)


def test_the_time_history_refuses_a_dead_sensor(phased, new):
    dead = replace(new[0], samples=new[0].samples * (np.arange(7) != 2))
    with pytest.raises(DataError, match="failed sensor, 'c'"):
        predict_time_history(phased, dead)


def test_the_time_history_needs_phases(model, new):
    with pytest.raises(SettingsError, match="no phases"):
        predict_time_history(model, new[0])


def test_an_incoherent_output_is_not_passed_off_as_complete(new):
    def with_own_noise(record):
        noise = np.random.default_rng(len(record.name)).normal(size=len(record.samples))
        own = np.outer(noise * 2 * record.samples[:, 6].std(), np.arange(7) == 6)
        return replace(record, samples=record.samples + own)

    past = estimate_spectra([with_own_noise(record) for record in recordings()], WELCH, cross=True)
    with pytest.warns(TiebeamWarning, match="'z' holds only"):
        predict_time_history(fit_model(past, OUTPUTS, method="transmissibility"), new[0])
