import numpy as np
import pytest

from tiebeam import (
    Channel,
    DataError,
    Observations,
    Recording,
    SettingsError,
    Spectra,
    WelchSettings,
)
from tiebeam.data.spectra import same_lines

PSD = np.arange(12.0).reshape(2, 3, 2)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Spectra(-PSD, [1, 2, 3], ("a", "b")), "'b' of record '1' at 1 Hz is -1"),
        (lambda: Spectra(PSD, [1, 3, 2], ("a", "b")), "strictly increase"),
        (lambda: Spectra(PSD, [1, 2], ("a", "b")), "don't fit"),
        (lambda: Spectra(PSD, [1, 2, 3], ("a", " A")), "more than one channel"),
        (lambda: Spectra(PSD, [1, 2, 3], ("a", "b"), ("r", "r")), "two records named 'r'"),
        (lambda: Spectra(PSD, [1, 2, 3], ("a", "b"), cross=np.ones((2, 3, 2, 1))), "cross"),
        (lambda: Observations([[1, np.inf]], ("a", "b")), "'b' is infinite in data row 1"),
        (lambda: Observations([[1]], ("a",), labels=[0, 1]), "1 rows but 2 labels"),
        (lambda: Recording([[1]], 0, ("a",)), "positive sample rate"),
        (lambda: Recording([["x"]], 1, ("a",)), "array of numbers"),
        (lambda: Recording(np.array([[1j]]), 1, ("a",)), "complex"),
        (lambda: Recording(np.empty((3, 0)), 1, ()), "no samples"),
    ],
)
def test_bad_values_are_refused(build, message):
    with pytest.raises(DataError, match=message):
        build()


@pytest.mark.parametrize("fields", [(0, None), (np.nan, None), (1, (5, 2)), (1, (-1, 2))])
def test_bad_welch_settings_are_refused(fields):
    with pytest.raises(SettingsError):
        WelchSettings(*fields)


def test_selections_keep_cross_spectra_in_step():
    cross = PSD[..., :, None] + 1j * PSD[..., None, :]
    spectra = Spectra(PSD, [1, 2, 3], ("a [g^2/Hz]", "b"), cross=cross)
    part = spectra.take_records([1]).select_channels(["B", "a"]).within_band(1.5, 2.5)
    assert part.channels == (Channel("b"), Channel("a", "g^2/Hz"))
    assert (part.psd.tolist(), part.cross[0, 0, 0, 1]) == ([[[9, 8]]], 9 + 8j)
    assert not part.psd.flags.writeable


def test_grids_match_through_rounding_but_not_through_a_shift():
    lines_hz = np.arange(1, 1602) * 0.1953125
    assert same_lines(lines_hz.round(2), lines_hz)
    assert not same_lines(lines_hz * 1.001, lines_hz)
    assert not same_lines(lines_hz[1:], lines_hz[:-1])
