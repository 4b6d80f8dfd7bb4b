from dataclasses import replace

import numpy as np
import pytest
from brackets import INPUTS, OUTPUTS, RATE_HZ, WELCH, inputs_of, spectra

import tiebeam
from tiebeam import Specification, TiebeamWarning, margins
from tiebeam.sensing.results.measured import as_prediction
from tiebeam.spectral.welch import as_timed_spectra

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")


@pytest.fixture(scope="module")
def rough_peaks(arm):
    """The peak PSDs that the rough stretch would have, if it went on."""
    return spectra(arm.road(9, rough_s=(0, 40))).psd[0, :, 9:].max(axis=0)


def limit(peaks, db):
    return Specification([20, 700], [peaks * 10 ** (db / 10)] * 2, OUTPUTS)


@pytest.mark.parametrize("given", ["inputs", "all", "dead", "file", "reversed, in m/s2"])
def test_a_rough_stretch_decides_the_margin(sensor, road, rough_peaks, given, tmp_path):
    data = road if given == "all" else inputs_of(road)
    if given == "file":
        np.savez(tmp_path / "road", data=data.samples, fs=RATE_HZ, channels=INPUTS, units=["g"] * 9)
        data = tiebeam.read_spectra(tmp_path / "road.npz", welch=WELCH)
    if given.startswith("reversed"):
        channels = ("11:-X [m/s2]", *data.channels[1:])
        data = replace(data, samples=data.samples * [-9.80665, *[1] * 8], channels=channels)
    with pytest.warns(TiebeamWarning, match="Not stationary: 'road'"):
        prediction = sensor.predict(data, dead=INPUTS[:1] * (given == "dead"))
    assert (prediction.psd[0].max(axis=0) < rough_peaks / 10**0.5).all()  # the average would pass
    table = margins(prediction, limit(rough_peaks, -5))
    assert set(table["verdict"]) == {"exceeds"}
    assert table["margin_db"].to_numpy() == pytest.approx(-5, abs=1.5)  # 4 s scatter by 0.7 dB
    assert table["time_s"].between(20, 24).all()
    # The plain maximum over windows would be some 3 dB too high.
    assert (margins(prediction, limit(rough_peaks, 3))["margin_low_db"] > 0).all()


@pytest.mark.parametrize("resolution_hz", [5, 1])
@pytest.mark.parametrize("stretch_s", [(10.4, 10.65), (9.6, 10.4)])
def test_a_burst_keeps_its_level_wherever_it_falls(resolution_hz, stretch_s):
    time_s = np.arange(20 * RATE_HZ) / RATE_HZ
    gain = np.where((time_s >= stretch_s[0]) & (time_s < stretch_s[1]), 1, 0.4)
    noise = np.random.default_rng(0).normal(size=len(time_s)) * gain
    record = tiebeam.Recording(noise[:, None], RATE_HZ, ["a [g]"])
    found = as_timed_spectra(record, tiebeam.WelchSettings(resolution_hz, (20, 900)))
    level = 2 / RATE_HZ  # the PSD of the noise at full gain
    # One segment scatters by 0.5 dB. Windows that the user sets are kept to.
    for window_s, error_db in ((None, 0), (4, -5.5)):
        prediction = as_prediction(found, window_s)
        highest = prediction.psd[0] * prediction.highest(0).factor
        assert 10 * np.log10(highest.mean() / level) == pytest.approx(
            error_db, abs=1.5 if window_s else 1
        )


@pytest.mark.parametrize("start_s", [5.0, 5.03, 5.06])
def test_the_bounds_hold_a_shock_that_a_segment_dilutes(start_s):
    time_s = np.arange(10 * RATE_HZ) / RATE_HZ
    gain = np.where((time_s >= start_s) & (time_s < start_s + 0.03), 1, 0.1)
    noise = np.random.default_rng(0).normal(size=len(time_s)) * gain
    record = tiebeam.Recording(noise[:, None], RATE_HZ, ["a [g]"])
    found = as_timed_spectra(record, tiebeam.WelchSettings(5.0, (20, 900)))
    (row,) = margins(found, Specification([20, 900], [2 / RATE_HZ] * 2, ["a"])).itertuples()
    assert row.margin_db > 0 > row.margin_low_db > -8  # the shock's PSD is at the limit


def test_a_model_without_phases_follows_the_inputs(arm, road, rough_peaks):
    sensor = tiebeam.VirtualSensor(OUTPUTS, method="power-sum").fit(spectra(arm.lab()))
    prediction = sensor.predict(inputs_of(road))
    assert not prediction.courses["road"].has_history().any()
    # A tenth of the time is 15 dB rougher.
    rise = 10**1.5 / (0.9 + 10**0.5)
    assert np.median(prediction.highest(0).factor) == pytest.approx(rise, rel=0.15)


@pytest.mark.parametrize("before", [0, 12])
def test_a_passing_tone_keeps_its_height(arm, sensor, before):
    steady, loud = (arm.with_tone(arm.steady(0, 30), 150, np.eye(9)[2] * g) for g in (before, 20))
    is_on = (abs(steady.time_s - 11.5) < 1.5)[:, None]
    record = replace(steady, samples=np.where(is_on, loud.samples, steady.samples))
    prediction = sensor.predict(inputs_of(record))
    highest, line = prediction.psd[0] * prediction.highest(0).factor, 26
    assert highest[line] == pytest.approx(spectra(loud).psd[0, line, 9:], rel=0.3)


def test_a_stationary_record_keeps_its_margins(arm, sensor, rough_peaks):
    record = inputs_of(arm.steady())
    found = spectra(record)
    plain = tiebeam.Spectra(found.psd, found.frequency_hz, found.channels, cross=found.cross)
    timed, averaged = (margins(sensor.predict(d), limit(rough_peaks, 0)) for d in (record, plain))
    assert timed.filter(like="margin").equals(averaged.filter(like="margin"))
    assert (set(timed["stationary"]), set(averaged["stationary"])) == ({"yes"}, {"unknown"})


def test_spectra_without_their_samples_never_hide_a_rough_stretch(sensor, road, rough_peaks):
    prediction = sensor.predict(spectra(inputs_of(road)))
    assert set(margins(prediction, limit(rough_peaks, -5))["verdict"]) == {"uncertain"}
    assert tiebeam.fatigue(prediction, tiebeam.SnCurve(5, 1, 1))["damage_high"][0] == np.inf
    with pytest.raises(tiebeam.DataError, match="no upper bound"):
        tiebeam.equivalent_level(prediction, {"road": 1}, 1)
    with pytest.raises(tiebeam.DataError, match="averaged out"):
        tiebeam.envelope_level(prediction)


@pytest.mark.parametrize("name", ["out.csv", "out.uff", "out.npz", "out.mat", "out.parquet"])
def test_a_written_prediction_remembers_its_rough_stretch(
    arm, sensor, road, rough_peaks, tmp_path, name
):
    tiebeam.write_spectra(
        sensor.predict([inputs_of(road), inputs_of(arm.steady())]), tmp_path / name
    )
    stored = tiebeam.read_spectra(tmp_path / name).select_channels(OUTPUTS)
    table = margins(stored, limit(rough_peaks, -5)).query("record == 'road'")
    assert set(table["verdict"]) == {"uncertain"}
    assert (table["margin_low_db"] < -5).all()
    table = tiebeam.fatigue(stored, tiebeam.SnCurve(5, 1, 1), duration_s=1)
    assert list(np.isnan(table["damage"])) == [True, False]
    assert table["open_because"][0] == "rough stretch"


def test_a_table_of_spectra_remembers_it_too(road):
    assert set(spectra(road).to_frame()["group"]) == {"road (not stationary in 40 s)"}


def test_levels_against_time_are_those_of_the_true_output(sensor, road):
    prediction = sensor.predict(inputs_of(road), window_s=4)
    pieces = [replace(road, samples=part) for part in np.split(road.samples, 10)]
    truth = np.sqrt(5 * spectra(pieces).psd[..., 12].sum(axis=1))
    table = tiebeam.window_levels(prediction).query("channel == 'gauge'")
    assert list(table["from_s"]) == list(range(0, 40, 4))
    # A segment that straddles the stretch's edge lends a little to the window beside it.
    inner = ~table["from_s"].isin([16, 24]).to_numpy()
    assert table["rms"][inner].to_numpy() == pytest.approx(truth[inner], rel=0.05)
    psd = tiebeam.window_spectra(prediction).psd[..., 3]
    assert np.sqrt(5 * psd.sum(axis=1)) == pytest.approx(table["rms"].to_numpy(), rel=1e-4)


@pytest.mark.parametrize("window_s", [0.2, 0.33, 39.9, 1000])
def test_windows_of_any_length_keep_the_power(sensor, road, window_s):
    prediction = sensor.predict(inputs_of(road), window_s=window_s)
    table = tiebeam.window_levels(prediction).query("channel == 'gauge'")
    power = np.average(table["rms"] ** 2, weights=table["to_s"] - table["from_s"])
    assert power == pytest.approx(5 * prediction.psd[0, :, 3].sum(), rel=0.1)


def test_a_window_shorter_than_the_lines_allow_is_refused(sensor, road):
    with pytest.raises(tiebeam.SettingsError, match=r"0\.2 s or more"):
        sensor.predict(road, window_s=0.1)


def test_inputs_that_only_answer_to_the_models_names_are_followed(arm, road, rough_peaks):
    names = [f"deck{letter}" for letter in "abcdefghi"]
    history = spectra(arm.lab())
    history = replace(history, channels=(*(f"{n} [g^2/Hz]" for n in names), *history.channels[9:]))
    sensor = tiebeam.VirtualSensor(OUTPUTS, method="transmissibility").fit(history)
    record = replace(inputs_of(road), channels=tuple(f"{name} 12+Z [g]" for name in names))
    table = margins(sensor.predict(record), limit(rough_peaks, -5))
    assert set(table["verdict"]) == {"exceeds"}
