import numpy as np
import pytest
import scipy.signal

from tiebeam import (
    DataError,
    Recording,
    SettingsError,
    TiebeamWarning,
    WelchSettings,
    estimate_spectra,
)
from tiebeam.io import stream
from tiebeam.spectral import welch


def noise(rate_hz, seconds, name="record"):
    samples = np.random.default_rng(0).normal(size=(round(rate_hz * seconds), 2))
    samples[1:, 1] += samples[:-1, 0] + 5
    return Recording(samples, rate_hz, ("a [g]", "b [m/s2]"), name)


@pytest.mark.parametrize("length", [64, 125])
@pytest.mark.parametrize("block_values", [34, 1000, 2**21])
def test_equals_scipy_in_blocks_of_any_size(monkeypatch, length, block_values):
    monkeypatch.setattr(stream, "BLOCK_VALUES", block_values)
    monkeypatch.setattr(welch, "BLOCK_VALUES", block_values)
    record = noise(100, 10.07)
    spectra = estimate_spectra(record, WelchSettings(100 / length))
    lines_hz, psd = scipy.signal.welch(record.samples, 100, nperseg=length, axis=0)
    _, cross = scipy.signal.csd(*record.samples.T, 100, nperseg=length)
    np.testing.assert_allclose(spectra.frequency_hz, lines_hz, rtol=1e-14)
    np.testing.assert_allclose(spectra.psd[0], psd, rtol=1e-10)
    np.testing.assert_allclose(spectra.cross[0, :, 0, 1], cross, rtol=1e-6)  # single precision
    assert [channel.unit for channel in spectra.channels] == ["g^2/Hz", "(m/s2)^2/Hz"]


@pytest.mark.parametrize(
    ("rates_hz", "step_hz"), [((48_000, 44_100), 46.875), ((1024, 1000), 1 / 0.3)]
)
def test_one_signal_has_one_spectrum_at_any_rate(rates_hz, step_hz):
    records = []
    for rate_hz in rates_hz:
        time_s = np.arange(round(40 * rate_hz / step_hz)) / rate_hz
        tone = 3 * np.sin(2 * np.pi * 100 * step_hz * time_s)
        records.append(Recording(tone[:, None], rate_hz, ("a",), str(rate_hz)))
    spectra = estimate_spectra(records, WelchSettings(step_hz, (90 * step_hz, 110 * step_hz)))
    # A tone on a line has its power over the Hann window's bandwidth of 1.5 lines, and a quarter
    # of that on each neighbour. Rounding the window to whole samples costs under 0.2%.
    expected = 4.5 / (1.5 * step_hz) * np.array([0.25, 1, 0.25])
    np.testing.assert_allclose(spectra.psd[:, 9:12, 0], [expected] * 2, rtol=2e-3)


def test_the_settings_used_give_the_same_grid_at_another_rate():
    first = estimate_spectra([noise(100, 60, "x"), noise(256, 30, "y")])
    assert (
        first.welch.resolution_hz == 100 / 256
    )  # 30 s hold 8 such segments, but not of twice that
    assert 39.6 < first.frequency_hz[-1] <= 40  # clear of the slower record's filter
    again = estimate_spectra(noise(441, 20), first.welch)
    np.testing.assert_array_equal(again.frequency_hz, first.frequency_hz)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        (WelchSettings(1, (0, 60)), DataError, "Nyquist frequency of 50 Hz"),
        (WelchSettings(1, (70, 1e300)), DataError, "Nyquist"),
        (WelchSettings(0.05), DataError, "lasts 10 s, but .* needs at least 20 s"),
        (WelchSettings(30), DataError, "can't give a resolution of 30 Hz"),
        (WelchSettings(1e-12), DataError, "can't give a resolution"),
        (WelchSettings(1, (2.2, 2.8)), SettingsError, "No line"),
    ],
)
def test_impossible_settings_name_their_cause(settings, error, message):
    with pytest.raises(error, match=message):
        estimate_spectra(noise(100, 10), settings)


def test_too_few_averages_are_a_warning():
    with pytest.warns(TiebeamWarning, match="too short for three averages"):
        estimate_spectra(noise(100, 10), WelchSettings(0.125))


def test_an_empty_channel_stays_empty_and_a_hole_is_refused():
    samples = noise(100, 10).samples.copy()
    samples[500:, 1] = np.nan
    with pytest.raises(DataError, match="'b' has no value at sample 501"):
        estimate_spectra(Recording(samples, 100, ("a", "b")))
    samples[:, 1] = np.nan
    with pytest.warns(TiebeamWarning, match="no values in 'b'"):
        psd = estimate_spectra(Recording(samples, 100, ("a", "b"))).psd
    assert np.isfinite(psd[..., 0]).all()
    assert np.isnan(psd[..., 1]).all()


def test_cross_spectra_are_kept_when_asked_or_small(monkeypatch):
    assert estimate_spectra(noise(100, 10), cross=False).cross is None
    monkeypatch.setattr(welch, "MOST_CROSS_BYTES", 100)
    assert estimate_spectra(noise(100, 10)).cross is None
    assert estimate_spectra(noise(100, 10), cross=True).cross is not None
