from dataclasses import replace

import numpy as np
import pytest
from structures import LINES_HZ, OUTPUTS, campaign, changed

from tiebeam import Specification, margins, rms_levels
from tiebeam.sensing.fit import fit_model
from tiebeam.sensing.predict import predict_spectra

HIGH = LINES_HZ > 40


def cut_off(spectra):
    return replace(spectra, psd=spectra.psd * ~HIGH[:, None])


def one_cut_off(name):
    return lambda spectra: changed(spectra, name, lambda psd: psd * ~HIGH)


def predicted(change_history=None, change_service=None):
    past, new = campaign(), campaign(8, seed=1)
    model = fit_model(change_history(past) if change_history else past, OUTPUTS, method="ridge")
    prediction = predict_spectra(model, change_service(new) if change_service else new)
    return replace(prediction, measured=new.psd[..., 5:])


@pytest.mark.parametrize(
    "changes",
    [(cut_off, None), (None, cut_off), (one_cut_off("y"), None)],
    ids=["history", "service", "output"],
)
def test_what_was_never_measured_is_not_vouched_for(changes):
    prediction = predicted(*changes)
    assert (prediction.measured[:, HIGH, 0] < prediction.high[:, HIGH, 0]).all()
    assert not prediction.low[:, HIGH, 0].any()
    assert not prediction.unknown[:, ~HIGH].any()
    truth = np.sqrt(prediction.measured[..., 0].sum(axis=1))
    assert (rms_levels(prediction, "overall").query("channel == 'y'")["rms_high"] > truth).all()
    broken = prediction.measured[:, HIGH, 0].max(axis=1).min() / 2
    table = margins(
        replace(prediction, measured=None), Specification([42, 64], [broken, broken], ("y",))
    )
    assert set(table["verdict"]) == {"uncertain"}


def test_a_new_pattern_of_zeros_is_a_finding():
    messages = [f.message for f in predicted(None, cut_off).findings if f.cause == "unknown lines"]
    assert len(messages) == 8
    assert "24 lines from 41 to 64 Hz" in messages[0]


def test_an_input_that_falls_silent_over_part_of_the_band_is_done_without():
    prediction = predicted(None, one_cut_off("b"))
    assert sum(finding.channel == "b" for finding in prediction.findings) == 8
    assert prediction.scores().rms_db < 0.8


@pytest.mark.parametrize("in_service_too", [True, False])
def test_an_input_that_always_had_a_narrow_band_is_not_dead(in_service_too):
    def narrow(spectra):
        return changed(spectra, "b", lambda psd: psd * (LINES_HZ < 20))

    prediction = predicted(narrow, narrow if in_service_too else None)
    assert not any(finding.channel for finding in prediction.findings)
    assert prediction.scores().rms_db < 0.8
