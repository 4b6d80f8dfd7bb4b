import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiebeam import Spectra
from tiebeam.spectral.regrid import on_lines

WANTED_HZ = np.arange(10.0, 51, 4)


@given(st.floats(0.1, 3.4), st.floats(0, 1), st.floats(12, 48))
def test_a_tone_keeps_its_power_on_any_finer_grid(step_hz, start_hz, tone_hz):
    lines_hz = np.arange(start_hz, 70, step_hz)
    psd = np.zeros((1, len(lines_hz), 1))
    psd[0, abs(lines_hz - tone_hz).argmin()] = 7 / step_hz
    moved, lines = on_lines(Spectra(psd, lines_hz, ("a",), cross=psd[..., None] + 0j), WANTED_HZ)
    assert lines == slice(0, len(WANTED_HZ))
    assert 4 * moved.psd.sum() == pytest.approx(7)
    assert moved.cross[..., 0] == pytest.approx(moved.psd)


def test_a_flat_spectrum_stays_flat_up_to_its_ends():
    lines_hz = np.arange(18, 38.5, 0.5)
    moved, _ = on_lines(Spectra(np.full((1, len(lines_hz), 1), 3.0), lines_hz, ("a",)), WANTED_HZ)
    assert moved.frequency_hz.tolist() == [18, 22, 26, 30, 34, 38]
    assert moved.psd == pytest.approx(3)


@pytest.mark.parametrize("lines_hz", [WANTED_HZ[::2], WANTED_HZ + 2, WANTED_HZ + 100])
def test_coarser_shifted_and_distant_lines_give_nothing(lines_hz):
    assert on_lines(Spectra(np.ones((1, len(lines_hz), 1)), lines_hz, ("a",)), WANTED_HZ) is None
