import numpy as np
import pytest

from tiebeam import DataError, Recording, Spectra, WelchSettings, estimate_spectra, extract_features

LINES_HZ = np.arange(401) / 4


def tones(frequencies_hz, rate_hz=200):
    time_s = np.arange(60 * rate_hz) / rate_hz
    signal = sum(2 * np.sin(2 * np.pi * frequency * time_s) for frequency in frequencies_hz)
    signal += 1 + 0.01 * np.random.default_rng(0).normal(size=len(time_s))
    return estimate_spectra(Recording(signal[:, None], rate_hz, ("a [g]",)), WelchSettings(0.25))


def test_features_of_two_tones():
    row = extract_features(tones([30.6, 4.1]), peaks=2).to_frame().iloc[0]
    assert row["a_rms [g]"] == pytest.approx(2, rel=1e-3)  # two tones of power 2, without the mean
    assert row["a_band_3.91Hz [dB re 1 g]"] == pytest.approx(10 * np.log10(2), abs=0.02)
    assert row["a_band_15.6Hz [dB re 1 g]"] < -40
    # A parabola through a Hann peak is off by under 2% of a line.
    assert [row["a_peak_1 [Hz]"], row["a_peak_2 [Hz]"]] == pytest.approx([4.1, 30.6], abs=0.005)


@pytest.mark.parametrize("per_octave", [1, 3])
def test_white_noise_rises_with_the_bandwidth(per_octave):
    white = Spectra(np.ones((1, 401, 1)), LINES_HZ, ("a",))
    levels = extract_features(white, bands_per_octave=per_octave, peaks=0).features[0, 1:]
    np.testing.assert_allclose(np.diff(levels), 10 * np.log10(2) / per_octave, rtol=1e-9)
    assert len(levels) >= 5 * per_octave


def test_bands_keep_their_names_at_another_sample_rate():
    slow, fast = (extract_features(tones([5], rate)).channels for rate in (100, 256))
    assert set(slow) < set(fast)


def test_a_silent_channel_has_no_levels_or_peaks():
    features = extract_features(Spectra(np.zeros((1, 401, 1)), LINES_HZ, ("a",))).features[0]
    assert features[0] == 0
    assert np.isnan(features[1:]).all()
    with pytest.raises(DataError, match="too few for features"):
        extract_features(Spectra(np.ones((1, 2, 1)), [0, 1], ("a",)))
