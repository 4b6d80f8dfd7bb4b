import numpy as np
import pytest

from tiebeam.sensing.methods.knots import Knots
from tiebeam.spectral.along_lines import runs_of


def pooled(values, width, size):
    parts = []
    for lines in runs_of(size, len(values)):
        knots = Knots.around(lines, width, len(values))
        sums = knots.binned(values[knots.read, None, None]).sum(axis=1)
        parts.append(knots.at_lines(knots.pooled(sums))[:, 0])
    return np.concatenate(parts)


@pytest.mark.parametrize("width", [1.0, 2.0, 4.0, 16.0])
def test_pooling_damps_a_wave_as_a_gaussian_of_that_width_does(width):
    wave = np.sin(np.arange(403) / (2 * width))
    # A Gaussian's transform at half a radian a width. Straight pieces between knots miss 2%.
    assert pooled(wave, width, 403)[80:-80] == pytest.approx(
        np.exp(-1 / 8) * wave[80:-80], abs=0.03
    )


@pytest.mark.parametrize("width", [0.0, 0.5, 2.0, 8.0, 64.0])
@pytest.mark.parametrize("lines", [1, 2, 137])
def test_any_blocks_give_the_same_values_and_keep_a_constant(width, lines):
    values = np.random.default_rng(0).normal(size=lines)
    assert pooled(values, width, 5) == pytest.approx(pooled(values, width, lines))
    assert pooled(np.ones(lines), width, 5) == pytest.approx(1)
