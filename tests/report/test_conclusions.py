"""What a page says first. A confident wrong headline is the worst fault that it can have."""

from dataclasses import replace

import numpy as np
import pytest
from report.samples import CLASSES, RECORDS, SCRIPT, with_states

from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.report import pages
from tiebeam.sensing.results.specification import Specification


def said(page):
    return " ".join([page.headline, *page.conclusion, *page.doubts])


def flat_limit(level, top_hz=190):
    return Specification([10, top_hz], [level, level])


@pytest.fixture
def familiar(prediction):
    return replace(prediction, findings=())


def test_the_opening_names_the_unfamiliar_record_and_its_cause(prediction, sensor_model):
    page = pages.prediction_page(prediction, sensor_model)
    assert page.headline.endswith("1 record is unfamiliar")
    assert page.tone == "caution"
    assert RECORDS[1] in page.doubts[0]
    assert "'in1' has no signal" in page.doubts[0]


def test_the_highest_level_is_found(familiar, sensor_model):
    psd = np.ones(familiar.psd.shape)
    psd[0, :, 1] = 2
    page = pages.prediction_page(replace(familiar, psd=psd), sensor_model)
    assert page.headline == f"The highest predicted level is 19.7 g RMS at {SCRIPT}"  # √(2 × 195)
    assert f"at {SCRIPT} in record {RECORDS[0]}" in said(page)


def test_the_headline_gives_the_verdict_on_a_specification(prediction, familiar, sensor_model):
    def headline(result, limit):
        return pages.prediction_page(replace(result, measured=None), sensor_model, limit).headline

    assert "is exceeded in 4 of 4" in headline(familiar, flat_limit(1))
    assert headline(familiar, flat_limit(1e6)).endswith("is met in 4 of 4 predicted spectra")
    assert "may be exceeded in 2 of 4" in headline(prediction, flat_limit(1e6))
    assert "the part of it that they cover" in headline(familiar, flat_limit(1e6, top_hz=2000))


def test_a_measured_excess_decides_the_headline(familiar, sensor_model):
    loud = replace(familiar, measured=np.full_like(familiar.psd, 1e7))
    assert pages.prediction_page(loud, sensor_model, flat_limit(1e6)).tone == "alarm"


def test_a_band_that_misses_is_a_doubt(familiar, sensor_model):
    assert not pages.prediction_page(replace(familiar, measured=familiar.psd), sensor_model).doubts
    text = said(pages.prediction_page(replace(familiar, measured=10 * familiar.psd), sensor_model))
    assert "band holds only 0%" in text
    assert "10.0 dB RMS, a factor of 10.0" in text


def test_an_open_band_is_a_doubt(familiar, sensor_model):
    unknown = np.zeros(familiar.psd.shape, bool)
    unknown[1, 10:12] = True
    page = pages.prediction_page(replace(familiar, unknown=unknown), sensor_model)
    assert page.headline.endswith("at some lines the response is unknown")
    assert f"can't know the response at 50 and 55 Hz in {RECORDS[1]}." in said(page)
    assert page.tone == "caution"


def test_a_sensing_comparison_names_the_best_and_a_near_tie(sensing_comparison):
    results = sensing_comparison.results
    scores = {"power-sum": 1.0, "linear": 9.0, "transfer": 1.02, "independent": 2.0}
    ranked = {n: replace(r, scores=replace(r.scores, rms_db=scores[n])) for n, r in results.items()}
    page = pages.sensing_comparison_page(replace(sensing_comparison, results=ranked))
    assert page.headline == "The method power-sum has the least error: 1.00 dB RMS"
    assert "The error of transfer is within 3%" in said(page)


def test_an_unsteady_choice_of_sensors_is_a_doubt(placement):
    assert "only 60% of these sensors" in said(pages.placement_page(placement))


@pytest.fixture
def judged(diagnosis, damage_model):
    """The page of one structure whose 120 rows have the given verdicts."""

    def page(verdicts, **changes):
        classes = Classes(np.array(["sound", "cracked", "broken"], dtype=object), True, True)
        sure = np.eye(3)[verdicts] * 0.97 + 0.01
        fields = {
            "groups": None,
            "times": np.arange(120),
            "novelty": np.zeros(120),
            "ranking": classes,
        }
        result = with_states(replace(diagnosis, ranked_probabilities=sure, **fields | changes))
        return pages.diagnosis_page(result, damage_model)

    return page


def test_a_change_of_state_is_the_headline(judged):
    page = judged([0] * 70 + [2] * 50)
    assert (page.headline, page.tone) == ("The latest state is broken", "alarm")
    assert "first change to broken came at time 70" in said(page)
    assert "accuracy on this structure is unknown" in said(page)


def test_no_damage_is_said_only_if_no_row_shows_any(judged):
    assert judged([0] * 120).headline == "No damage found in 120 rows"
    passing = judged([2] * 10 + [0] * 110)
    assert passing.headline == "The state stays sound, but damage shows in 10 rows"


def test_one_last_bad_reading_is_not_smoothed_away(judged):
    assert "last reading is worse than the state: it is broken" in said(judged([0] * 119 + [2]))
    worsening = [0] * 30 + [1] * 29 + [2]
    alone = judged([0] * 60 + worsening)
    assert alone.headline == "The latest state is cracked, but the last reading is broken"
    both = judged([0] * 30 + [2] * 30 + worsening, groups=np.repeat(["a", "b"], 60))
    assert both.headline == "The latest state is broken in 1 of 2 groups, and perhaps in 1 more"


def test_unfamiliar_rows_reach_the_headline(judged):
    few, most = (judged([0] * 120, novelty=2.0 * (np.arange(120) < n)) for n in (3, 90))
    assert few.headline == "No damage found in 120 rows; 3 rows are unfamiliar"
    assert most.headline == "No reliable verdict: 75% of the rows are unfamiliar"


def test_without_times_or_order_nothing_is_called_latest_or_worst(judged):
    verdicts = [0] * 100 + [1] * 15 + [2] * 5
    assert (
        judged(verdicts, times=None).headline == "Damage found in 20 of 120 rows, at worst broken"
    )
    labels = np.array(["a", "b", "c"], dtype=object)
    assert judged(verdicts, ranking=Classes(labels, True, False)).headline.endswith("most often b")
    unknown = judged(verdicts, ranking=Classes(labels, False, False))
    assert unknown.headline == "The commonest verdict is a, in 83% of the rows"


def test_labels_that_disagree_are_a_doubt(diagnosis, damage_model, target):
    text = said(pages.diagnosis_page(diagnosis, damage_model, np.full(120, CLASSES[2], object)))
    assert "of the damaged rows are called healthy" in text
    text = said(pages.diagnosis_page(diagnosis, damage_model, target.labels))
    assert "own labels" not in text
    assert "'_private' missing in 5 of 120 rows" in text
    assert "dann assumes" in text


def test_methods_are_not_ranked_without_labels(diagnosis_comparison):
    blind = tuple(replace(result, scores=()) for result in diagnosis_comparison.results)
    page = pages.diagnosis_comparison_page(
        replace(diagnosis_comparison, results=blind, scored_rows=0)
    )
    assert "can't be ranked" in page.headline
    assert "Macro F1" not in page.to_html()


def test_a_wall_page_owns_up_to_runs_that_failed(campaign):
    assert "reached severe damage in 2 of 2 runs" in pages.wall_page(campaign).headline
    failed = replace(campaign.runs[0], failure="no equilibrium was found", readings_lost=3)
    text = said(pages.wall_page(replace(campaign, runs=(failed, campaign.runs[1]))))
    assert f"1 of 2 runs ended early, because no equilibrium was found: {failed.name}" in text
    assert "3 readings" in text


def test_a_numbered_class_is_not_mistaken_for_a_count(judged):
    page = judged([0] * 70 + [2] * 50, ranking=Classes(np.arange(3), True, True))
    assert page.headline == "The latest state is class 2"
    assert "class 0 in 70 and class 2 in 50" in said(page)
