from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import nnls
from sklearn.linear_model import LinearRegression
from structures import INPUTS, LOADS, OUTPUTS, campaign, changed

from tiebeam import DataError, FitError, SettingsError, TiebeamWarning
from tiebeam.sensing.fit import fit_model
from tiebeam.sensing.methods import ridge
from tiebeam.sensing.methods.frf import _nonnegative_mix
from tiebeam.sensing.methods.networks import chain
from tiebeam.sensing.methods.networks.method import Networks
from tiebeam.sensing.methods.table import METHODS
from tiebeam.sensing.predict import predict_spectra
from tiebeam.sensing.training.folds import assign_folds
from tiebeam.sensing.training.history import History
from tiebeam.sensing.training.roles import Roles
from tiebeam.spectral import along_lines

FROM_PSDS = [name for name in METHODS if name != "transmissibility"]
pytestmark = pytest.mark.filterwarnings("ignore:The method 'linear' gives no positive")


def history_of(spectra):
    loads = LOADS if len(spectra.channels) > 7 else ()
    return History.of(spectra, Roles.assign(spectra, OUTPUTS, loads=loads))


def error_db(model, spectra):
    return predict_spectra(model, spectra).scores().rms_db


@pytest.mark.parametrize("method", ["linear", "frf", "power-sum"])
def test_linear_forms_are_exact_without_scatter(method):
    model = fit_model(campaign(scatter_db=0, loads=True), OUTPUTS, loads=LOADS, method=method)
    assert error_db(model, campaign(5, seed=1, scatter_db=0)) < 0.05


def test_linear_equals_scikit_learn():
    past, new = campaign(), campaign(4, seed=1)
    predicted = predict_spectra(fit_model(past, OUTPUTS, method="linear"), new).psd[:, 20]
    regression = LinearRegression().fit(past.psd[:, 20, :5], past.psd[:, 20, 5:])
    assert predicted == pytest.approx(
        np.maximum(regression.predict(new.psd[:, 20, :5]), 0), rel=1e-3
    )


def test_load_recovery_equals_scipy_nnls():
    designs = np.random.default_rng(0).lognormal(size=(30, 6, 3))
    expected = [nnls(design, np.ones(6))[0] for design in designs]
    assert (np.array(expected) == 0).any()
    assert _nonnegative_mix(designs) == pytest.approx(np.array(expected), abs=2e-3)


@pytest.mark.parametrize("method", [name for name in FROM_PSDS if name != "linear"])
def test_methods_approach_the_scatter_of_the_data(method, service):
    model = fit_model(campaign(loads=True), OUTPUTS, loads=LOADS, method=method)
    # The outputs' own scatter is 0.3 dB; following the mean input level alone errs by over 1.5 dB.
    assert 0.3 < error_db(model, service) < 0.75


def test_auto_is_as_good_as_its_members(model, service):
    members = [fit_model(campaign(), OUTPUTS, method=name) for name in ("ridge", "power-sum")]
    assert error_db(model, service) < 1.03 * min(error_db(member, service) for member in members)


def test_switching_weight_transfer_off_loses_accuracy():
    history = history_of(campaign())

    def held_out_error(transfer):
        return history.rms_error_db(Networks(transfer, steps=3).fit(history, 0).held_out_db).mean()

    assert held_out_error(transfer=True) < 0.8 * held_out_error(transfer=False)


def test_transfer_takes_a_tenth_of_the_steps_and_starts_each_line_near_its_answer():
    history = history_of(campaign())
    chained, alone = (METHODS[name].fit(history, 0) for name in ("transfer", "independent"))
    assert chained.effort.steps[1:].sum() < alone.effort.steps[1:].sum() / 10
    assert np.median(chained.effort.start_db) < np.median(alone.effort.start_db) / 2


@pytest.mark.parametrize("method", FROM_PSDS)
def test_held_out_values_never_see_their_own_outputs(method):
    spectra = campaign(loads=True)
    shift = 10 ** (0.5 * (assign_folds(spectra.groups) == 0))[:, None]
    held = history_of(spectra).fold == 0
    fits = [
        METHODS[method].fit(history_of(s), 0)
        for s in (spectra, changed(spectra, "y", lambda p: p * shift))
    ]
    moved_db = np.median(fits[1].held_out_db[:, held, 0] - fits[0].held_out_db[:, held, 0])
    # The fold's outputs rose by 5 dB. Only the choice of settings may notice.
    assert abs(moved_db) < 0.3


@pytest.mark.parametrize("method", ["auto", "independent", "linear"])
def test_blocks_of_lines_give_the_same_model_as_one_pass(method, service, monkeypatch):
    whole = predict_spectra(fit_model(campaign(), OUTPUTS, method=method), service)
    monkeypatch.setattr(along_lines, "_VALUES_A_BLOCK", 1)
    monkeypatch.setattr(ridge, "_CACHED_VALUES", 1)
    monkeypatch.setattr(chain, "runs_of", lambda _, lines: along_lines.runs_of(13, lines))
    pieces = predict_spectra(fit_model(campaign(), OUTPUTS, method=method), service)
    assert pieces.psd == pytest.approx(whole.psd, rel=5e-3)
    assert pieces.high == pytest.approx(whole.high, rel=5e-3)


@pytest.mark.parametrize("method", FROM_PSDS)
def test_a_zero_line_is_ordinary(method, service):
    def with_zero_line(spectra):
        return replace(spectra, psd=spectra.psd * (np.arange(64) > 0)[:, None])

    model = fit_model(with_zero_line(campaign(loads=True)), OUTPUTS, loads=LOADS, method=method)
    prediction = predict_spectra(model, with_zero_line(service))
    assert not prediction.high[:, 0].any()
    assert np.isfinite(prediction.high).all()
    assert len(prediction.unfamiliar) <= 5  # 2 in 16 have a load mix beyond the 15 past ones
    assert method == "linear" or prediction.scores().rms_db < 0.75


def test_zeros_in_one_record_do_not_teach_the_model(service):
    cut_off = np.ones((15, 64))
    cut_off[3, 40:] = 0
    model = fit_model(changed(campaign(), "y", lambda psd: psd * cut_off), OUTPUTS)
    assert error_db(model, service) < 0.6


def test_three_records_and_one_input_suffice(service):
    model = fit_model(campaign(3), OUTPUTS, ["a"], method="ridge")
    assert 1 < error_db(model, service) < 6


def test_folds_follow_sorted_group_names():
    assert assign_folds(["g", "a", "f", "b", "a", "c", "d", "e"]).tolist() == [
        1,
        0,
        0,
        1,
        0,
        2,
        3,
        4,
    ]


def test_a_diverged_fit_is_an_error(monkeypatch):
    monkeypatch.setattr("tiebeam.sensing.methods.networks.chain._RATE", 1e30)
    with pytest.raises(FitError, match="diverged"), np.errstate(all="ignore"):
        fit_model(campaign(), OUTPUTS, method="transfer")


def test_loads_left_among_the_inputs_are_pointed_out():
    with pytest.warns(TiebeamWarning, match=r"loads=\['f1', 'f2'\]"):
        Roles.assign(campaign(loads=True), OUTPUTS)


@pytest.mark.parametrize(
    ("spectra", "settings", "error", "words"),
    [
        (campaign(), {"outputs": ["w"]}, DataError, "no channel 'w'"),
        (campaign(), {"inputs": [*INPUTS, "Y"]}, SettingsError, "'y' is listed in `outputs`"),
        (campaign(), {"outputs": [*INPUTS, *OUTPUTS]}, SettingsError, "no channel left"),
        (campaign(), {"method": "magic"}, SettingsError, "no method 'magic'"),
        (campaign(), {"method": "frf"}, DataError, "`loads`"),
        (campaign(), {"method": "transmissibility"}, DataError, "time records"),
        (campaign(2), {}, DataError, "too few records"),
        (replace(campaign(), groups=("one",) * 15), {}, DataError, "too few records"),
        (changed(campaign(), "b", lambda psd: psd * np.nan), {}, DataError, "'b'.*NaN"),
        (changed(campaign(), "b", lambda psd: psd * 0), {}, DataError, "'b' is zero throughout"),
    ],
)
def test_unusable_histories_are_refused(spectra, settings, error, words):
    with pytest.raises(error, match=words):
        fit_model(spectra, **{"outputs": OUTPUTS} | settings)


def test_threads_give_the_same_model_as_one_core(service, monkeypatch):
    monkeypatch.setattr(ridge, "_CACHED_VALUES", 1)
    found = []
    for cores in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        found.append(predict_spectra(fit_model(campaign(), OUTPUTS), service))
    assert np.array_equal(found[0].psd, found[1].psd)
    assert np.array_equal(found[0].high, found[1].high)
