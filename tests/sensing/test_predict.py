from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from structures import INPUTS, OUTPUTS, campaign, changed, recordings

from tiebeam import DataError, TiebeamWarning, WelchSettings, estimate_spectra, rms_levels
from tiebeam.sensing.fit import fit_model
from tiebeam.sensing.predict import predict_spectra


def width_db(prediction):
    return np.mean(10 * np.log10(prediction.high / prediction.low))


def test_the_band_covers_nine_in_ten_and_familiar_records_pass(model, service):
    prediction = predict_spectra(model, service)
    assert 0.85 < prediction.scores().band_coverage < 0.95
    assert len(prediction.unfamiliar) <= 5  # 2 in 16 have a load mix beyond the 15 past ones
    assert ((prediction.low <= prediction.psd) & (prediction.psd <= prediction.high)).all()


def test_the_quoted_error_is_what_new_records_show(model, service):
    measured = predict_spectra(model, service).scores().rms_db
    assert model.from_psds.error_db.mean() == pytest.approx(measured, rel=0.2)


@given(st.floats(-60, 60))
def test_a_louder_load_raises_the_prediction_as_much(model, gain_db):
    quiet = campaign(3, seed=1)
    loud = replace(quiet, psd=quiet.psd * 10 ** (gain_db / 10))
    rise_db = 10 * np.log10(predict_spectra(model, loud).psd / predict_spectra(model, quiet).psd)
    assert np.quantile(abs(rise_db - gain_db), 0.99) < 1


def test_a_record_is_predicted_alike_alone_and_in_company(model, service):
    together = predict_spectra(
        model, changed(service, "a", lambda p: p * (np.arange(40) > 0)[:, None])
    )
    alone = predict_spectra(model, service.take_records([7]))
    assert alone.high[0] == pytest.approx(together.high[7], rel=1e-4)


def test_measured_outputs_play_no_part(model, service):
    known = predict_spectra(model, service.select_channels(INPUTS[::-1]))
    assert np.array_equal(known.psd, predict_spectra(model, service).psd)
    assert known.scores() is None


def test_units_are_converted(model, service):
    channels = tuple(f"{channel.name.upper()} [(m/s2)^2/Hz]" for channel in service.channels)
    metric = replace(service, psd=service.psd * 9.80665**2, channels=channels)
    assert predict_spectra(model, metric).psd == pytest.approx(
        predict_spectra(model, service).psd, rel=1e-4
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda psd: psd * 0, "dead sensor"),
        (lambda psd: psd * np.nan, "dead sensor"),
        (lambda psd: psd * 0 + 1e-6, "dead sensor"),
        (lambda psd: psd * 9.81**2, "rescaled sensor"),
        (lambda psd: psd / 10, "rescaled sensor"),
    ],
)
@pytest.mark.parametrize("name", ["a", "d"])
def test_a_failed_sensor_is_named_and_done_without(model, service, name, change, cause):
    healthy, faulty = (predict_spectra(model, s) for s in (service, changed(service, name, change)))
    assert sum((f.cause, f.channel) == (cause, name) for f in faulty.findings) >= 36
    assert len(faulty.unfamiliar) == 40  # the rest have loads too unusual to judge a sensor by
    assert faulty.scores().rms_db < 2 * healthy.scores().rms_db
    assert faulty.scores().band_coverage > 0.85
    assert width_db(faulty) > width_db(healthy)


def test_two_failed_sensors_do_not_hide_each_other(model, service):
    spoilt = changed(changed(service, "a", lambda psd: psd / 100), "c", lambda psd: psd * 96)
    prediction = predict_spectra(model, spoilt)
    assert prediction.findings_frame()["channel"].value_counts().to_dict() == {"a": 40, "c": 40}
    assert prediction.scores().rms_db < 0.8


def test_a_missing_input_needs_to_be_declared_dead(model, service):
    without = service.select_channels(INPUTS[1:])
    with pytest.raises(DataError, match=r"no channel 'a'.*`dead`"):
        predict_spectra(model, without)
    zeroed = predict_spectra(model, changed(service, "a", lambda psd: psd * 0))
    assert np.array_equal(predict_spectra(model, without, dead=["A"]).psd, zeroed.psd)


def test_too_few_sensors_are_refused(model, service):
    with pytest.raises(DataError, match="more than half"):
        predict_spectra(model, service, dead=["a", "b", "c"])


def test_a_gap_in_a_spectrum_is_refused(model, service):
    gap = np.where(np.arange(64) == 9, np.nan, 1)
    with pytest.raises(DataError, match=r"'b' of record 'run1-00' at 10 Hz is empty"):
        predict_spectra(model, changed(service, "b", lambda psd: psd * gap))


def test_a_level_far_outside_the_history_is_named(model, service):
    loud = predict_spectra(model, replace(service, psd=service.psd * 1e4))
    assert sum(finding.cause == "level" for finding in loud.findings) == 40
    assert width_db(loud) > width_db(predict_spectra(model, service))


def test_a_changed_structure_is_named_and_its_band_still_holds(model):
    prediction = predict_spectra(model, campaign(20, seed=2, stiffness=0.8))
    assert sum(finding.cause == "changed structure" for finding in prediction.findings) == 20
    assert prediction.scores().rms_db > 2
    assert prediction.scores().band_coverage > 0.75


@pytest.mark.parametrize(
    "lines_hz",
    [np.arange(1.0, 65) * 2, np.arange(1.0, 65) + 0.5, np.arange(100.0, 164)],
)
def test_another_grid_is_refused(model, service, lines_hz):
    with pytest.raises(DataError, match="but the model has 64 lines from 1 to 64 Hz"):
        predict_spectra(model, replace(service, frequency_hz=lines_hz))


def test_finer_lines_are_averaged_onto_the_models(model, service):
    fine_hz = np.arange(1, 5 * 64 + 5) / 5 + 0.4
    psd = np.repeat(np.pad(service.psd, ((0, 0), (0, 1), (0, 0)), "edge"), 5, axis=1)[
        :, : len(fine_hz)
    ]
    psd *= np.resize([0.2, 0.6, 3, 1, 0.2], len(fine_hz))[:, None]  # their mean is 1
    with pytest.warns(TiebeamWarning):
        found = predict_spectra(model, replace(service, psd=psd, frequency_hz=fine_hz))
    assert found.psd == pytest.approx(predict_spectra(model, service).psd, rel=1e-3)


def test_the_part_of_the_band_that_the_data_cover_is_predicted(model, service):
    with pytest.warns(TiebeamWarning, match="only 12 to 40 Hz"):
        part = predict_spectra(model, service.within_band(12, 40))
    whole = predict_spectra(model, service)
    errors_db = 10 * np.log10(whole.psd / whole.measured)[:, 11:40]
    assert list(part.frequency_hz) == list(range(12, 41))
    assert part.scores().rms_db < 1.1 * np.sqrt(np.mean(errors_db**2))
    assert part.scores().band_coverage > 0.85
    assert not any(finding.channel for finding in part.findings)


def test_an_assumed_unit_is_named(model, service):
    with pytest.warns(TiebeamWarning, match=r"'a \[g\^2/Hz\]'"):
        predict_spectra(model, replace(service, channels=("a", *service.channels[1:])))


def test_bounds_on_the_overall_level_allow_for_a_dead_input(service):
    # With three inputs and two loads, the lost one's error is the same at many lines.
    model = fit_model(campaign(), OUTPUTS, ["a", "b", "c"], method="ridge")
    prediction = predict_spectra(model, service, dead=["b"])
    levels, truth = (
        rms_levels(prediction, "overall"),
        np.sqrt(prediction.measured.sum(axis=1)).ravel(),
    )
    assert ((levels["rms_low"] <= truth) & (truth <= levels["rms_high"])).mean() >= 0.85


def test_a_wider_band_is_cut_aloud(service):
    narrow = fit_model(campaign().within_band(10, 40), OUTPUTS, method="ridge")
    with pytest.warns(TiebeamWarning, match="10 to 40 Hz"):
        prediction = predict_spectra(narrow, service)
    assert np.array_equal(prediction.psd, predict_spectra(narrow, service.within_band(10, 40)).psd)


def test_a_negative_linear_prediction_becomes_zero_under_an_open_band(service):
    linear = fit_model(campaign(6, scatter_db=1), OUTPUTS, method="linear")
    with pytest.warns(TiebeamWarning, match="no positive PSD"):
        prediction = predict_spectra(linear, service)
    failed = prediction.psd == 0
    assert (prediction.measured[failed] < prediction.high[failed]).mean() > 0.9


def test_a_sister_model_and_three_records_beat_either_alone(model):
    few, new = (campaign(n, seed, stiffness=1.12) for n, seed in ((3, 5), (20, 6)))
    adapted = fit_model(few, sister=model)
    errors = [
        predict_spectra(m, new).scores().rms_db
        for m in (adapted, model, fit_model(few, OUTPUTS, method="ridge"))
    ]
    assert errors[0] < 0.8 * min(errors[1:])
    shift = float(adapted.choices["sister"].split()[2].rstrip("%")) / 100
    assert shift == pytest.approx(np.sqrt(1.12) - 1, abs=0.015)  # lines are 3% apart at mid-band


def test_a_tone_that_the_history_never_had_keeps_its_height():
    # With this much scatter, a model gains by smoothing over neighbouring lines.
    model = fit_model(campaign(scatter_db=2), OUTPUTS, method="ridge")
    plain, gain = campaign(8, seed=1, scatter_db=2), np.where(np.arange(64) == 27, 1000, 1)
    tonal = predict_spectra(model, replace(plain, psd=plain.psd * gain[:, None]))
    rise_db = 10 * np.log10(tonal.psd / predict_spectra(model, plain).psd)[:, 27]
    assert rise_db.mean() == pytest.approx(30, abs=1)


@pytest.mark.parametrize("seconds", [80, 20, 6])
def test_a_short_record_gets_the_wider_band_that_it_needs(seconds):
    def spectra(**settings):
        return estimate_spectra(recordings(12, **settings), WelchSettings(1.0), cross=False)

    model = fit_model(spectra(seconds=80), OUTPUTS, method="ridge")
    assert (
        0.85
        < predict_spectra(model, spectra(seed=1, seconds=seconds)).scores().band_coverage
        < 0.97
    )


@pytest.mark.parametrize("name", ["a", "b", "c"])
def test_among_three_inputs_the_rescaled_one_is_blamed(service, name):
    model = fit_model(campaign(), OUTPUTS, ["a", "b", "c"], method="power-sum")
    prediction = predict_spectra(model, changed(service, name, lambda psd: psd * 96))
    blamed = [finding.channel for finding in prediction.findings if finding.channel]
    assert blamed == [name] * len(blamed)
    # Under an unusual mix of loads, two sensors can't convict the third. The record is flagged.
    assert len(blamed) >= 32
    assert len(prediction.unfamiliar) == 40
