from dataclasses import replace

import numpy as np
import pytest
from structures import OUTPUTS, campaign, changed, recordings, rewired

from tiebeam import DataError, TiebeamWarning, compare_sensing, estimate_spectra
from tiebeam.data.join import join_spectra
from tiebeam.sensing.checks.past_records import screened
from tiebeam.sensing.fit import fit_model
from tiebeam.sensing.predict import predict_spectra

EVERYONE = range(7)


def spoilt(spectra, name, change, records):
    is_spoilt = np.isin(range(len(spectra.records)), records)[:, None]
    return changed(spectra, name, lambda psd: np.where(is_spoilt, change(psd), psd))


@pytest.mark.parametrize("name", ["b", "y"])
@pytest.mark.parametrize("change", [lambda psd: psd * 96, lambda psd: psd / 4, lambda _: 1e-6])
@pytest.mark.parametrize("records", [[4], [4, 12]])
def test_a_past_record_with_a_failed_sensor_is_left_out(name, change, records):
    with pytest.warns(TiebeamWarning, match=f"left out of the history, because '{name}' reads"):
        kept, faults = screened(spoilt(campaign(), name, change, records), EVERYONE)
    assert list(faults) == [f"run0-{n:02}" for n in records]
    assert len(kept.records) == 15 - len(records)


@pytest.mark.parametrize("count", [3, 6, 10, 40])
def test_sound_histories_lose_nothing(count):
    assert not any(screened(campaign(count, seed), EVERYONE)[1] for seed in range(10))


def test_a_failed_past_record_neither_biases_the_model_nor_blinds_its_check(service):
    with pytest.warns(TiebeamWarning, match="run0-04"):
        model = fit_model(spoilt(campaign(), "b", lambda p: p * 96, [4]), OUTPUTS, method="ridge")
    assert "run0-04" in dict(model.describe())["Left out"]
    assert predict_spectra(model, service).scores().rms_db < 0.6
    assert len(predict_spectra(model, changed(service, "b", lambda p: p * 10)).unfamiliar) == 40


def test_many_records_that_differ_alike_are_a_regime():
    with pytest.warns(TiebeamWarning, match="taken for a regime"):
        kept, _ = screened(spoilt(campaign(30), "b", lambda p: p * 96, range(5)), EVERYONE)
    assert len(kept.records) == 30


def test_a_past_record_with_a_reversed_sensor_is_left_out():
    records = recordings(8, seconds=20)
    records[2] = rewired(records[2], "y", np.negative)
    with pytest.warns(TiebeamWarning, match="'y' is out of phase"):
        assert list(screened(estimate_spectra(records), EVERYONE)[1]) == ["take0-02"]


def test_copies_of_records_do_not_flatter_the_error():
    once = campaign(6)
    names = tuple(f"copy-{n}" for n in (3, 4, 5, 0, 1, 2))
    printed = np.vectorize(lambda value: float(f"{value:.3e}"))(once.psd)
    twice = join_spectra([once, replace(once, psd=printed, records=names, groups=names)])
    with pytest.warns(TiebeamWarning, match="copy-3 = run0-00"):
        doubled = fit_model(twice, OUTPUTS, method="power-sum")
    honest = fit_model(once, OUTPUTS, method="power-sum")
    assert doubled.group_count == 6
    assert doubled.from_psds.error_db == pytest.approx(honest.from_psds.error_db, rel=0.1)
    with pytest.warns(TiebeamWarning, match="same data under two names"):
        compared = compare_sensing(twice, OUTPUTS, methods="power-sum")
    assert compared.results["power-sum"].scores.rms_db > 0.95 * honest.from_psds.error_db.mean()


def test_a_sister_refuses_her_own_records(model):
    with pytest.raises(DataError, match="was fitted on 'run0-00'"):
        fit_model(campaign().take_records(range(4)), sister=model)


@pytest.mark.parametrize(
    ("count", "names", "records"),
    [(5, "y", [2]), (12, "yz", [7]), (12, "y", [1, 2, 3]), (4, "a", [0])],
)
def test_dead_channels_are_found_however_few_or_many(count, names, records):
    spectra = campaign(count)
    for name in names:
        spectra = spoilt(spectra, name, lambda _: 1e-9, records)
    with pytest.warns(TiebeamWarning, match="has no shape"):
        assert list(screened(spectra, EVERYONE)[1]) == [f"run0-{n:02}" for n in records]


def test_a_wrong_unit_is_found_among_five_records():
    with pytest.warns(TiebeamWarning, match="'c' reads"):
        faults = screened(spoilt(campaign(5), "c", lambda psd: psd * 1e4, [1]), EVERYONE)[1]
    assert list(faults) == ["run0-01"]
