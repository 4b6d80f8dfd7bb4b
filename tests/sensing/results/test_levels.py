from dataclasses import replace

import numpy as np
import pytest
from structures import with_psd

from tiebeam import rms_levels


def test_a_flat_psd_has_the_rms_of_its_bandwidth(prediction):
    levels = rms_levels(with_psd(prediction, 0.04)).query("record == 'run1-00' and channel == 'y'")
    assert levels["rms"].to_numpy() == pytest.approx(
        np.sqrt(0.04 * (levels["to_hz"] - levels["from_hz"]))
    )
    assert levels["rms"].iloc[0] == pytest.approx(1.6)
    assert set(levels["unit"]) == {"g"}
    # IEC 61260-1: nominal octave centres, and the 31.5 Hz third from 28.2 to 35.5 Hz.
    assert levels.query("band == 'octave'")["centre_hz"].round().tolist() == [2, 4, 8, 16, 32]
    third = levels.query("band == 'third-octave' and 31 < centre_hz < 32").iloc[0]
    assert (third["from_hz"], third["to_hz"]) == pytest.approx((28.18, 35.48), abs=0.01)


def test_level_bounds_hold_nine_in_ten_and_are_tighter_than_the_band(prediction):
    levels = rms_levels(prediction)
    truth = rms_levels(replace(prediction, psd=prediction.measured))["rms"]
    assert 0.82 < ((levels["rms_low"] <= truth) & (truth <= levels["rms_high"])).mean() < 0.98
    edge = rms_levels(replace(prediction, psd=prediction.high), ("overall",))["rms"].to_numpy()
    overall = levels.query("band == 'overall'")
    is_bounded = ~overall["record"].isin(prediction.unbounded).to_numpy()
    assert (overall["rms_high"].to_numpy() < edge)[is_bounded].mean() > 0.9
