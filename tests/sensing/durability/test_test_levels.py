from dataclasses import replace

import numpy as np
import pytest
from brackets import RATE_HZ, inputs_of
from in_time import counted, displacement, gaussian
from scipy import signal
from scipy.integrate import quad
from scipy.stats import nct

import tiebeam
from tiebeam import Recording, Specification, Spectra, envelope_level, response_spectra
from tiebeam.sensing.durability.breakpoints import between, enclose
from tiebeam.sensing.durability.envelopes import tolerance_factor
from tiebeam.sensing.durability.oscillators import Oscillators

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")
GRAVITY = 9.80665
LINES_HZ = np.arange(4.0, 2001, 4)


def flat(levels):
    psd = np.multiply.outer(levels, np.ones((len(LINES_HZ), 1)))
    return Spectra(psd, LINES_HZ, ["a [g^2/Hz]"])


@pytest.mark.parametrize("q", [10, 50])
def test_a_flat_psd_follows_miles(q):
    found = response_spectra(flat([0.04]), q, 4, duration_s=60)
    inner = (found.natural_hz > 40) & (found.natural_hz < 500)
    hz = found.natural_hz[inner]
    miles = np.sqrt(np.pi / 2 * hz * q * 0.04)
    assert found.vrs[0, 0, inner, 0] == pytest.approx(miles, rel=0.01)
    assert found.ers[0, 0, inner, 0] == pytest.approx(
        miles * np.sqrt(2 * np.log(60 * hz)), rel=0.01
    )
    z_m = GRAVITY * miles / (2 * np.pi * hz) ** 2
    assert found.fds[0, 0, inner, 0] / (60 * hz * 8 * z_m**4) == pytest.approx(1, rel=0.03)


def test_the_extreme_response_of_a_psd_bounds_the_peaks_in_time():
    found = response_spectra(flat([0.04]), duration_s=2)
    n = np.searchsorted(found.natural_hz, 100)
    (_, low, high), hz = found.ers[:, 0, n, 0], found.natural_hz[n]
    bases = gaussian([4, 2000], [0.04, 0.04], 4096, 200, seed=1)
    peaks = abs(displacement(bases, 4096, hz, 10)).reshape(100, -1).max(axis=1)
    peaks *= (2 * np.pi * hz) ** 2
    assert np.mean((low < peaks) & (peaks < high)) == pytest.approx(0.9, abs=0.1)


@pytest.mark.parametrize("order", [0, 2])
def test_a_lines_weight_is_its_integral(order):
    weight = Oscillators(np.array([21.0]), 30).moment_weights(np.r_[18.0], np.r_[22.0], order)
    truth = quad(lambda f: f**order / abs(1 - (f / 21) ** 2 + 1j * f / 21 / 30) ** 2, 18, 22)
    assert weight[0, 0] == pytest.approx(truth[0])


@pytest.mark.parametrize("shock", [0, 300])
def test_the_spectra_are_those_of_a_resonator_in_time(shock):
    base = gaussian([20, 200], [0.1, 0.1], 4000, 20, seed=0)
    base[40_000:40_040] += shock * np.sin(np.linspace(0, 2 * np.pi, 40))
    found = response_spectra(Recording(base[:, None], 4000, ["a [m/s2]"]), 10, 6)
    for n in np.searchsorted(found.natural_hz, [40, 90, 170]):
        z_m = displacement(base, 4000, hz := found.natural_hz[n], 10)
        peak = abs(z_m).max() * (2 * np.pi * hz) ** 2
        assert found.ers[0, 0, n, 0] == pytest.approx(peak, rel=0.12)  # the envelope is higher
        # A one-sided swing counts as if it were a whole cycle, which errs on the safe side.
        assert 0.8 < found.fds[0, 0, n, 0] / counted(z_m, 6) < (3 if shock else 1.6)


@pytest.mark.parametrize("is_timed", [True, False])
def test_the_lower_bounds_hold_for_a_broad_response(is_timed):
    base = gaussian([2, 20, 400], [10, 0.01, 0.01], 4000, 10, seed=0)
    record = Recording(base[:, None], 4000, ["a [m/s2]"])
    data = record if is_timed else tiebeam.estimate_spectra(record, tiebeam.WelchSettings(1.0))
    found = response_spectra(data, 10, 4, duration_s=10)
    for n in np.searchsorted(found.natural_hz, [60, 150, 300]):
        value, low, _ = found.fds[:, 0, n, 0] / counted(
            displacement(base, 4000, found.natural_hz[n], 10), 4
        )
        assert 0.1 < low < 1.02 < value  # the simulation errs by a percent or two


def test_nothing_derived_from_a_load_at_a_new_place_has_an_upper_bound(arm, sensor):
    records = [inputs_of(arm.steady()), inputs_of(arm.service("new place", 1)[0])]
    prediction, name = sensor.predict(records), records[1].name
    uppers = {
        "rms_high": tiebeam.rms_levels(prediction),
        "psd_high": tiebeam.peaks(prediction),
        "margin_low_db": tiebeam.margins(prediction, Specification([20, 700], [1, 1], ["21:+Z"])),
    } | dict.fromkeys(["vrs_high", "ers_high", "fds_high"], response_spectra(prediction).to_frame())
    for column, table in uppers.items():
        assert list(np.isinf(table[column])) == list(table["record"] == name)
    with pytest.raises(tiebeam.DataError, match=f"sure to enclose '{name}'"):
        envelope_level(prediction)
    with pytest.raises(tiebeam.DataError, match=f"'{name}' has no upper bound"):
        tiebeam.equivalent_level(prediction, {name: 10}, 1)


def test_a_resonator_at_the_end_of_the_band_feels_what_lies_beyond(arm, sensor):
    record = arm.steady(seconds=30)  # its spectrum goes on below the model's 20 Hz
    timed = sensor.predict(inputs_of(record))
    truth = counted(displacement(GRAVITY * record.samples[:, 11], RATE_HZ, 20, 10), 4)
    for prediction in (timed, replace(timed, courses={})):
        assert response_spectra(prediction, duration_s=30).fds[2, 0, 0, 2] > 0.9 * truth


def test_windows_stand_in_for_a_missing_time_history(sensor, road):
    prediction = sensor.predict(inputs_of(road))
    course = replace(prediction.courses["road"], filters=None)
    timed, summed = map(
        response_spectra, (prediction, replace(prediction, courses={"road": course}))
    )
    assert np.median(summed.fds[0] / timed.fds[0]) == pytest.approx(1, abs=0.15)
    assert np.median(summed.ers[0] / timed.ers[0]) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("count", [2, 5, 20])
def test_p95_50_is_above_95_percent_half_the_time(count):
    draws = np.random.default_rng(0).normal(size=(20_000, count))
    limits = draws.mean(axis=1) + tolerance_factor(count) * draws.std(axis=1, ddof=1)
    assert np.mean(limits > 1.645) == pytest.approx(0.5, abs=0.012)


def test_the_envelopes_of_three_records():
    level = envelope_level(flat([0.1, 1, 10]))
    factor = nct.ppf(0.5, 2, 1.644854 * 3**0.5) / 3**0.5
    assert level.curves["P95/50"] == pytest.approx(10**factor, rel=1e-4)
    assert level.required == pytest.approx(10**factor, rel=1e-4)
    assert envelope_level(flat([0.1, 1, 10]), "max").summary()["rms"][0] == pytest.approx(
        np.sqrt(10 * 1996), rel=0.01
    )


@pytest.mark.parametrize("seed", range(6))
def test_breakpoints_enclose_any_curve(seed):
    rng = np.random.default_rng(seed)
    lines_hz, count = LINES_HZ[: rng.choice([2, 9, 500])], int(rng.integers(2, 12))
    psd = np.exp(rng.normal(0, 0.4, len(lines_hz)).cumsum())
    breaks_hz, levels = enclose(lines_hz, psd, count)
    assert len(breaks_hz) <= count
    assert (between(lines_hz, breaks_hz, levels) >= psd * (1 - 1e-6)).all()


def test_breakpoints_are_found_again():
    psd = between(LINES_HZ, np.array([4, 80, 352, 2000]), np.array([0.002, 0.04, 0.04, 0.007]))
    level = envelope_level(Spectra(psd[None, :, None], LINES_HZ, ["a [g^2/Hz]"]), breakpoints=4)
    assert 0 <= level.summary()["rms_growth"][0] < 0.02


@pytest.mark.parametrize("name", ["level.csv", "level.uff", "level.npz", "level.mat"])
def test_a_written_level_is_a_specification_that_its_records_meet(
    arm, sensor, road, tmp_path, name
):
    prediction = sensor.predict([inputs_of(road), inputs_of(arm.steady())])
    level = envelope_level(prediction, "max")
    tiebeam.write_spectra(level, tmp_path / name)
    limits = Specification.read(tmp_path / name).limits(prediction.frequency_hz, level.channels)
    assert (limits >= prediction.high[0] * prediction.highest(0).factor).all()
    assert (limits >= prediction.high[1]).all()


def test_a_shorter_test_is_louder_by_the_power_law():
    long, short = (tiebeam.equivalent_level(flat([0.04]), {"1": 160}, hours) for hours in (160, 10))
    assert np.median(short.required / long.required) == pytest.approx(16 ** (2 / 4))
    assert np.median(long.required) == pytest.approx(0.04 * 10**0.05, rel=0.05)  # 0.5 dB in hand


def test_the_derived_test_does_the_service_damage_in_time(sensor, road):
    level = tiebeam.equivalent_level(sensor.predict(inputs_of(road)), {"road": 500}, 4, slope=5)
    service = signal.resample_poly(road.samples[:, 11], 4, 1)
    test = gaussian(*level.breakpoints[2], 4 * RATE_HZ, 40, seed=0)
    ratios = [
        4
        * counted(displacement(test, 4 * RATE_HZ, hz, 10), 5)
        / (500 * counted(displacement(service, 4 * RATE_HZ, hz, 10), 5))
        for hz in np.geomspace(20, 700, 12)
    ]
    assert min(ratios) > 1
    stated_db = level.summary()["overtest_db"][2]
    assert 4 * np.log10(np.median(ratios)) == pytest.approx(stated_db, abs=2)
