import numpy as np
import pytest

from tiebeam import Recording, Spectra, TiebeamWarning
from tiebeam.data.channel import name_key
from tiebeam.data.join import align_recordings, join_spectra
from tiebeam.data.points import opposite


@pytest.mark.parametrize("name", ["101+X", "101:+x", "101 +X", "101X+", "101: X+"])
def test_a_point_has_one_key(name):
    assert name_key(name) == name_key("101:+X") != name_key("101:-X")
    assert opposite(name) == "101:-X"


@pytest.mark.parametrize("name", ["acc-x", "101", "101X", "x", "101:+XY", "101:+X_low"])
def test_other_names_are_no_points(name):
    assert opposite(name) is None


def test_files_that_name_a_point_either_way_are_joined():
    cross = np.array([[[[4, 1j], [-1j, 1]]]], np.complex64)
    first, second = (
        Spectra([[[4, 1]]], [1], names, (names[0],), cross=cross)
        for names in (("1:+X", "b"), ("1-X", "b"))
    )
    with pytest.warns(TiebeamWarning):
        assert join_spectra([first, second]).cross[:, 0, 0, 1].tolist() == [1j, -1j]
    with pytest.warns(TiebeamWarning):
        records = align_recordings([Recording([[2.0]], 1, (name,)) for name in ("1+X", "1:-X")])
    assert [record.samples.item() for record in records] == [2, -2]


def test_both_signs_in_one_file_stay_two_channels():
    both = Spectra([[[4, 1]]], [1], ("1:+X", "1:-X"))
    assert both.facing(["1:+X"]) is both
