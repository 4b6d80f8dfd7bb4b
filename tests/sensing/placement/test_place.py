import numpy as np
import pytest
from structures import LOADS, OUTPUTS, POINTS, campaign

from tiebeam import (
    DataError,
    SettingsError,
    Spectra,
    TiebeamWarning,
    compare_sensing,
    place_sensors,
)
from tiebeam.sensing.fit import fit_model
from tiebeam.sensing.predict import predict_spectra


@pytest.fixture(scope="module")
def three_sources():
    """Three unrelated sources, each heard cleanly by an `s` point and noisily by two others."""
    rng = np.random.default_rng(0)
    sources = rng.normal(0, 5, (20, 24, 3))
    db = np.concatenate(
        [sources + rng.normal(0, noise, sources.shape) for noise in (1, 0.1, 1)], -1
    )
    names = [f"{kind}{n}" for kind in "rst" for n in range(3)]
    return Spectra(10 ** (db / 10), np.arange(1.0, 25), tuple(names))


def test_one_clean_sensor_is_kept_for_each_source(three_sources):
    placement = place_sensors(three_sources, 3)
    assert placement.sensors == ("s0", "s1", "s2")
    assert placement.choice.agreement == 1
    assert placement.choice.rms_db == pytest.approx(1, abs=0.1)  # the noise of the other points
    assert placement.curve[1].rms_db > 2.5  # with two sensors, one source goes unheard


def test_required_and_forbidden_points_are_respected(three_sources):
    sensors = place_sensors(three_sources, 3, required=["R0"], forbidden=["s1", "r1"]).sensors
    assert sensors == ("r0", "s2", "t1")


def test_named_outputs_alone_decide(three_sources):
    placement = place_sensors(three_sources, 1, outputs=["t2"])
    assert (placement.sensors, placement.predicted) == (("s2",), ("t2",))


def test_on_pure_noise_the_quoted_error_shows_no_skill():
    db = np.random.default_rng(1).normal(0, 3, (10, 8, 30))
    noise = Spectra(10 ** (db / 10), np.arange(1.0, 9), tuple(f"c{n}" for n in range(30)))
    assert place_sensors(noise, 2, outputs=["c0"]).choice.rms_db >= db[..., 0].std()


@pytest.mark.parametrize(
    "settings",
    [
        {"keep": 9},
        {"keep": 0},
        {"keep": 1, "required": ["s0", "s1"]},
        {"keep": 2, "required": ["s0"], "forbidden": ["s0"]},
    ],
)
def test_impossible_wishes_are_refused(three_sources, settings):
    with pytest.raises(SettingsError):
        place_sensors(three_sources, **settings)


def test_comparison_predicts_each_fold_from_the_others():
    spectra = campaign(seed=1, loads=True)  # no two of these share a load pattern
    methods = ["ridge", "frf", "transmissibility"]
    comparison = compare_sensing(spectra, OUTPUTS, loads=LOADS, methods=methods)
    assert list(comparison.to_frame().index) == ["ridge", "frf"]
    assert "time records" in comparison.skipped["transmissibility"]
    held = np.arange(15) % 5 == 2
    model = fit_model(
        spectra.take_records(np.flatnonzero(~held)), OUTPUTS, loads=LOADS, method="ridge"
    )
    expected = predict_spectra(model, spectra.take_records(np.flatnonzero(held))).psd
    assert np.array_equal(comparison.results["ridge"].psd[held], expected)


def test_comparison_needs_four_groups():
    with pytest.raises(DataError, match="too few records"):
        compare_sensing(campaign(3), OUTPUTS, methods=["ridge"])
    assert compare_sensing(campaign(4), OUTPUTS, methods=["ridge"]).folds == 4


def test_loads_are_never_offered_as_sensors():
    with pytest.warns(TiebeamWarning, match="'f1', 'f2' look like loads"):
        found = place_sensors(campaign(loads=True), 2)
    assert {*found.sensors, *found.predicted} == set(POINTS)
