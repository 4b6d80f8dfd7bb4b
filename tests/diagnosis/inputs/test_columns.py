"""A model's features, found in tables that name the point too."""

import numpy as np
import pytest

from tiebeam import Channel, Observations, TiebeamWarning
from tiebeam.diagnosis.inputs.columns import check_same_bands, select, warn_of_unused

MODEL = [Channel("deck_rms"), Channel("deck_band_31.6Hz")]


@pytest.mark.parametrize("point", ["deck 12+Z", "deck:-X", "deck 12"])
def test_features_of_the_only_point_of_that_name(point):
    table = Observations([[1.0, 2.0]], (f"{point}_band_31.6Hz", f"{point}_rms"))
    check_same_bands(table, MODEL)
    assert select(table, MODEL).tolist() == [[2, 1]]
    with pytest.warns(TiebeamWarning, match="is read as 'deck_rms'"):
        warn_of_unused([table], MODEL)


def test_one_of_two_points_is_never_guessed():
    table = Observations([[1.0, 2.0]], ("deck 1+Z_rms", "deck 2-X_rms"))
    assert np.isnan(select(table, MODEL)).all()
