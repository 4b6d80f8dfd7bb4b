import math
from dataclasses import replace

import numpy as np
import pytest
from brackets import OUTPUTS, Bracket, inputs_of, spectra
from in_time import counted, gaussian
from scipy import signal

import tiebeam
from tiebeam import DataError, Mission, Recording, SettingsError, SnCurve, Spectra, fatigue
from tiebeam.sensing.durability.cycles import cycle_sums

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")
LINES_HZ = np.arange(1.0, 301)


def narrow_band(rms=(50.0,), channels=("sg [microstrain^2/Hz]",)):
    psd = np.outer(np.square(rms), LINES_HZ == 200)[..., None].repeat(len(channels), 2)
    return Spectra(psd, LINES_HZ, channels, tuple("abc"[: len(rms)]))


def test_a_sine_lasts_the_cycles_of_its_amplitude():
    # Five samples a cycle miss each peak by 5%, and the damage by a quarter.
    sine = Recording(300 * np.sin(np.arange(20_000) * 2 * np.pi / 5)[:, None], 500, ["sg [MPa]"])
    (row,) = fatigue(sine, SnCurve(6, 150, 2e6)).itertuples()
    assert row.method == "rainflow"
    assert row.damage == pytest.approx(4000 / (2e6 / 2**6), rel=0.01)
    assert row.life_h == pytest.approx(2e6 / 2**6 / 100 / 3600, rel=0.01)


@pytest.mark.parametrize("slope", [3, 5.5, 8])
def test_a_narrow_band_has_the_closed_form(slope):
    (row,) = fatigue(narrow_band(), SnCurve(slope, 400, 1e6), duration_s=60).itertuples()
    rayleigh = 200 * 60 * (2**0.5 * 50 / 400) ** slope * math.gamma(1 + slope / 2) / 1e6
    assert row.damage == pytest.approx(rayleigh, rel=0.01)
    assert row.damage_low < rayleigh / math.gamma(1 + slope / 2)  # it may as well be a tone


def test_a_broad_spectrum_agrees_with_a_count():
    breaks = [10, 40, 50, 60, 200], [1, 3, 60, 3, 1]
    psd = np.exp(np.interp(np.log(LINES_HZ), *np.log(breaks), -99, -99))
    given = Spectra(psd[None, :, None], LINES_HZ, ["s [MPa^2/Hz]"])
    (row,) = fatigue(given, SnCurve(5, 1, 1), duration_s=100).itertuples()
    truth = counted(gaussian(*breaks, 4000, 100, seed=0), 5)
    assert row.damage == pytest.approx(truth, rel=0.2)
    assert row.damage_low < truth < row.damage_high


@pytest.mark.parametrize("seed", range(3))
def test_counting_in_blocks_loses_no_cycle(seed):
    walk = np.random.default_rng(seed).normal(size=100_000).cumsum()
    sums = cycle_sums(np.array_split(walk[:, None], 7), 1, 4)
    assert sums[1, 0] == pytest.approx(counted(walk, 4))


@pytest.mark.parametrize("kind", ["steady", "road", "sine_on_random"])
def test_predicted_damage_is_that_of_the_true_strain(arm, sensor, kind):
    record = getattr(arm, kind)(1)
    prediction = sensor.predict(inputs_of(record))
    for slope in (4, 8):
        (row,) = fatigue(prediction, SnCurve(slope, 1, 1)).itertuples()
        truth = counted(signal.resample(record.samples[:, -1], 4 * len(record.samples)), slope)
        assert (row.channel, row.method) == ("gauge", "rainflow")
        assert row.damage == pytest.approx(truth, rel=0.15)
        assert row.damage_low < truth < row.damage_high


def test_without_a_time_history_the_windows_are_summed(sensor, road):
    prediction = sensor.predict(inputs_of(road))
    course = replace(prediction.courses["road"], filters=None)
    (row,) = fatigue(replace(prediction, courses={"road": course}), SnCurve(4, 1, 1)).itertuples()
    assert row.method == "Tovo-Benasciutti"
    assert 1 / 1.3 < row.damage / counted(road.samples[:, -1], 4) < 1.3


def test_a_resonance_above_the_lines_is_counted_too():
    arm = Bracket(17)  # its gauge has 7% of its power above 700 Hz
    sensor = tiebeam.VirtualSensor(OUTPUTS, method="transmissibility").fit(spectra(arm.lab()))
    record = arm.steady()
    with pytest.warns(tiebeam.TiebeamWarning, match="above the model's 700 Hz"):
        (row,) = fatigue(sensor.predict(inputs_of(record)), SnCurve(8, 1, 1)).itertuples()
    truth = counted(signal.resample(record.samples[:, -1], 4 * len(record.samples)), 8)
    assert row.damage == pytest.approx(truth, rel=0.15)  # the lines alone hold 0.6 of it
    assert row.damage_low < truth < row.damage_high


def test_a_load_slower_than_the_lines_still_counts():
    def run(seed, slow):
        load = np.random.default_rng(seed).normal(size=6000) + slow
        noise = np.random.default_rng(seed + 9).normal(0, 0.01, (6000, 3))
        return Recording(np.outer(load, [1, 2, 3]) + noise, 100, [f"{c} [MPa]" for c in "abc"])

    sensor = tiebeam.VirtualSensor("c").fit(run(0, 0), welch=tiebeam.WelchSettings(1, (2, 50)))
    truck = run(1, 40 * np.exp(-(((np.arange(6000) - 3000) / 400) ** 2)))
    with pytest.warns(tiebeam.TiebeamWarning, match="quasi-static"):
        (row,) = fatigue(sensor.predict(truck), SnCurve(5, 1, 1)).itertuples()
    assert row.damage == pytest.approx(counted(truck.samples[:, 2], 5), rel=0.2)


@pytest.mark.parametrize(("cycles", "verdict"), [(1e3, "exceeds"), (1e12, "within")])
def test_a_mission_sums_the_hours(cycles, verdict):
    table = fatigue(narrow_band((50, 100, 900)), SnCurve(4, 100, cycles), mission={"A": 32, "b": 1})
    # 32 hours at half the amplitude do the damage of two.
    an_hour = 200 * 3600 * 2**2 * 2 / cycles
    total = table.iloc[-1]
    assert (total["record"], total["verdict"]) == ("mission", verdict)
    assert total["damage"] == pytest.approx(3 * an_hour, rel=0.01)
    assert total["life_h"] == pytest.approx(33 / total["damage"])


def test_outputs_in_several_units_need_the_curves():
    units = ("g", "Pa", "MPa", "ksi", "ue", "strain")
    given = narrow_band(channels=[f"c{n} [{unit}^2/Hz]" for n, unit in enumerate(units)])
    with pytest.raises(SettingsError, match="could be in any of 'Pa', 'MPa'"):
        fatigue(given, SnCurve(2, 100, 1e6), duration_s=1)
    # At a slope of 2, a narrow band's mean square amplitude is twice its power.
    alike = 200 * 2 * 50**2 / 100**2 / 1e6
    for unit, scales in (("N/mm2", [1e-6, 1, 6.894757]), ("µm/m", [1, 1e6])):
        table = fatigue(given, SnCurve(2, 100, 1e6, unit), duration_s=1)
        assert list(table["damage"] / np.square(scales)) == pytest.approx(
            [alike] * len(scales), 0.01
        )
        assert list(table["sn_amplitude"] * scales) == pytest.approx([100] * len(scales))
    with pytest.raises(SettingsError, match="Young's modulus"):
        fatigue(narrow_band(), SnCurve(2, 100, 1e6, "MPa"), duration_s=1)


@pytest.mark.parametrize(
    "text",
    [
        "record,hours\nroad,10\nidle,2.5\nroad,5\n",
        "Life plan\n\nRemark;Duration [h];Record\nx;15;road\n\n;2,5;idle\n",
        "Record\tHours\nROAD.csv\t15\nidle \t2.5\n",
    ],
)
def test_a_mission_is_read_as_people_type_it(tmp_path, text):
    (tmp_path / "m.csv").write_text(text)
    assert list(Mission.read(tmp_path / "m.csv").hours_of(("idle", "road"))) == [2.5, 15]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("record,minutes\na,1", "named hours"),
        ("record,hours [min]\na,1", "named hours"),
        ("record,hours\na,-1\na,3", "from 0 up"),
        ("record,hours\na,1\nb,", "no hours"),
        ("record,hours\na,0", "no hours"),
        ("record,hours\na,1\nb,many", "many"),
        ("record,hours\nz,1", "names the record 'z'"),
    ],
)
def test_a_bad_mission_is_refused(tmp_path, text, message):
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(DataError, match=message):
        Mission.read(tmp_path / "m.csv").hours_of(("a", "b"))


def test_what_fatigue_lacks_is_named():
    with pytest.raises(SettingsError, match="duration_s"):
        fatigue(narrow_band(), SnCurve(5, 1, 1))
    with pytest.raises(DataError, match="strain or a stress"):
        fatigue(narrow_band(channels=["a [g^2/Hz]"]), SnCurve(5, 1, 1), duration_s=1)
    with pytest.raises(SettingsError, match="Basquin"):
        SnCurve(-0.12, 1, 1)


@pytest.mark.parametrize("given", ["samples", "wider spectra", "narrower spectra"])
def test_a_resonance_below_the_lines_is_never_within(arm, sensor, given):
    record = arm.steady()
    data = inputs_of(record) if given == "samples" else spectra(inputs_of(record))
    if given == "narrower spectra":
        data = data.within_band(300, 700)
    else:
        history = spectra(arm.lab()).within_band(300, 700)
        sensor = tiebeam.VirtualSensor(OUTPUTS, method="transmissibility").fit(history)
    with pytest.warns(tiebeam.TiebeamWarning, match="A resonance there"):
        table = fatigue(sensor.predict(data), SnCurve(5, 1e4, 1e9), mission={record.name: 1})
    assert table["damage"][0] < counted(record.samples[:, -1] / 1e4, 5) / 1e9 / 2
    assert (table["damage_high"][0], table["verdict"][1]) == (np.inf, "uncertain")


@pytest.mark.parametrize("narrow", ["model", "spectra"])
def test_spectra_allow_for_motion_above_the_lines(arm, sensor, narrow):
    record = arm.steady()
    data = spectra(inputs_of(record))
    if narrow == "spectra":
        data = data.within_band(20, 100)
    else:
        history = spectra(arm.lab()).within_band(20, 100)
        sensor = tiebeam.VirtualSensor(OUTPUTS, method="transmissibility").fit(history)
    (row,) = fatigue(sensor.predict(data), SnCurve(6, 1, 1)).itertuples()
    assert 2 * row.damage < counted(record.samples[:, -1], 6) < row.damage_high


@pytest.mark.parametrize("seed", range(12))
def test_spectra_that_end_short_of_a_resonance_never_understate_its_damage(seed):
    rng, lines_hz = np.random.default_rng(seed), np.arange(2.0, 2000, 2)
    weak_hz = rng.uniform(150, 300)
    strong_hz = weak_hz * (rng.uniform(2, 4) if seed % 2 else 1 / rng.uniform(2, 8))
    modes = [1 / (1 - (lines_hz / hz) ** 2 + 0.05j * lines_hz / hz) for hz in (weak_hz, strong_hz)]
    psd = abs(modes[0]) ** 2 + 9 * abs(modes[1]) ** 2
    whole = Spectra(psd[None, :, None], lines_hz, ["s [MPa^2/Hz]"])
    valley_hz = np.sqrt(weak_hz * strong_hz)
    cut = whole.within_band(*((0, valley_hz) if seed % 2 else (valley_hz, 2000)))
    truth, found = (fatigue(s, SnCurve(6, 1, 1), duration_s=600).iloc[0] for s in (whole, cut))
    assert np.isfinite(truth["damage_high"])
    assert found["damage"] < truth["damage"] < found["damage_high"]


def test_data_that_reach_further_rule_out_a_hidden_resonance(arm, sensor):
    record = inputs_of(arm.steady())
    wide = tiebeam.estimate_spectra(record, tiebeam.WelchSettings(5.0), cross=True)
    reasons = [
        fatigue(sensor.predict(data), SnCurve(4, 1, 1))["open_because"][0]
        for data in (wide.within_band(20, 700), wide, record)
    ]
    assert reasons == ["below the lines", "above the lines", None]


@pytest.mark.parametrize("deviations", [1.5, 3.5])
def test_clipped_inputs_leave_no_upper_bound(arm, sensor, road, deviations):
    record = inputs_of(road)
    limits = deviations * record.samples.std(axis=0)
    prediction = sensor.predict(replace(record, samples=np.clip(record.samples, -limits, limits)))
    with pytest.warns(tiebeam.TiebeamWarning, match="Clipping"):
        (row,) = fatigue(prediction, SnCurve(6, 1, 1)).itertuples()
    assert row.open_because == "clipped"
    assert row.damage_low < counted(road.samples[:, -1], 6) < row.damage_high
    limit = tiebeam.Specification([20, 700], [1e6, 1e6], ["limit [g^2/Hz]"])
    assert set(tiebeam.margins(prediction, limit)["margin_low_db"]) == {-np.inf}
    with pytest.raises(DataError, match="Clipping"):
        tiebeam.envelope_level(prediction)


@pytest.mark.parametrize("seed", range(4))
def test_of_measured_channels_only_the_clipped_one_is_open(seed):
    rng, turns = np.random.default_rng(seed), 2 * np.pi * np.arange(6000)
    noise, step = rng.normal(size=6000), 2.0 ** -rng.integers(1, 9)
    sine, slow = np.sin(turns / (4 + seed)), np.sin(turns / rng.uniform(500, 3000))
    columns = [(noise / step).round(), sine, (8 * slow / step).round(), np.minimum(noise, 2.5)]
    record = Recording(np.transpose(columns), 100, [f"{name} [MPa]" for name in "abcd"])
    table = fatigue(record, SnCurve(4, 1, 1))
    assert list(np.isinf(table["damage_high"])) == [False, False, False, True]


def test_an_unfamiliar_record_has_no_upper_bound_but_a_dead_sensor_leaves_one(arm, sensor):
    pushed, steady = inputs_of(arm.service("new place", 1)[0]), inputs_of(arm.steady())
    dead = replace(steady, samples=steady.samples * (np.arange(9) > 0))
    table = fatigue(sensor.predict([pushed, dead]), SnCurve(6, 1, 1))
    assert list(table["familiar"]) == ["no", "no"]
    assert list(np.isinf(table["damage_high"])) == [True, False]


def test_without_a_time_history_a_short_burst_is_not_diluted(arm, sensor):
    record = arm.road(3, 20, (10.3, 10.6), 20)
    prediction = sensor.predict(inputs_of(record))
    course = replace(prediction.courses["road"], filters=None)
    (row,) = fatigue(replace(prediction, courses={"road": course}), SnCurve(6, 1, 1)).itertuples()
    truth = counted(record.samples[:, -1], 6)
    assert truth / 3 < row.damage < 3 * truth  # one window's average gives a tenth
    assert row.damage_low < truth < row.damage_high


def test_spectra_that_were_changed_are_not_mistaken_for_their_samples(road, tmp_path):
    np.savez(
        tmp_path / "r", data=road.samples[:, -1:], fs=road.sample_rate_hz, channels=["s [MPa]"]
    )
    read, curve = tiebeam.read_spectra(tmp_path / "r.npz"), SnCurve(6, 1, 1)
    scaled = fatigue(replace(read, psd=1.2 * read.psd), curve)
    assert scaled["damage"][0] == pytest.approx(1.2**3 * fatigue(read, curve)["damage"][0])
    (row,) = fatigue(replace(read, channels=("top [MPa^2/Hz]",)), curve).itertuples()
    assert (row.stationary, row.damage_high) == ("no", np.inf)
    (tmp_path / "r.npz").unlink()
    with pytest.raises(DataError, match="changed or gone"):
        fatigue(read, curve)
