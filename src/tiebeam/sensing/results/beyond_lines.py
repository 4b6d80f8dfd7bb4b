"""How much of a record's motion lies below and above a prediction's lines."""

from dataclasses import dataclass

import numpy as np

from tiebeam.spectral.arrays import Floats
from tiebeam.spectral.bands import power_widths_hz
from tiebeam.spectral.line_widths import cell_edges_hz, line_widths_hz

_FIRST_LINES = 2.5  # a band that starts there is as low as its resolution allows
_EDGE = 0.8  # the lines within this ratio of a band's end give the level there
_HIDDEN_Q = 25.0


@dataclass(frozen=True, eq=False)
class Around:
    """What some channels show of the frequencies around a prediction's lines."""

    variances: Floats  # (3, channel): below, on and above the lines
    hidden: Floats  # (2,): the share of the lines' `hidden_power` that they leave possible


@dataclass(frozen=True, eq=False)
class BeyondLines:
    typical_slow: float  # the share of the typical input's power that lies below the lines
    most_slow: float  # the highest such share
    fast: Floats  # (output,): the power above the lines over that on them
    hidden: Floats  # as in `Around`

    @classmethod
    def of_inputs(
        cls, lines_hz: Floats, input_psd: Floats, psd: Floats, around: Around
    ) -> "BeyondLines":
        """Above the lines, the top lines' gain from inputs to outputs goes on."""
        shares = around.variances / np.maximum(around.variances.sum(axis=0), 1e-300)
        below, on, above = np.median(shares, axis=1)
        widths_hz = power_widths_hz(lines_hz)
        top = widths_hz * (lines_hz >= _EDGE * lines_hz[-1])
        of_inputs, of_outputs = (
            top @ own / np.maximum(widths_hz @ own, 1e-300) for own in (input_psd, psd)
        )
        fast = of_outputs * above / max(on * np.median(of_inputs), 1e-300)
        return cls(float(below), float(shares[0].max()), fast, around.hidden)

    @classmethod
    def of_outputs(cls, around: Around) -> "BeyondLines":
        variances = around.variances
        slow = float((variances[0] / np.maximum(variances.sum(axis=0), 1e-300)).max())
        return cls(slow, slow, variances[2] / np.maximum(variances[1], 1e-300), around.hidden)

    def or_more(self, other: "BeyondLines") -> "BeyondLines":
        """All that either shows."""
        return BeyondLines(
            max(self.typical_slow, other.typical_slow),
            max(self.most_slow, other.most_slow),
            np.maximum(self.fast, other.fast),
            np.minimum(self.hidden, other.hidden),
        )


def is_cut_below(lines_hz: Floats) -> bool:
    return bool(lines_hz[0] > _FIRST_LINES * line_widths_hz(lines_hz)[0])


def hidden_power(lines_hz: Floats, psd: Floats) -> Floats:
    """(2, channel): the power of a resonance an octave below the lines, and of one an octave above.

    Each is as strong as the level at that end allows, by Miles' equation. Nothing in a spectrum
    rules them out: a band may end in the valley between two modes.
    """
    first_hz, last_hz = float(lines_hz[0]), float(lines_hz[-1])
    miles = np.pi / 2 * _HIDDEN_Q
    above = miles * 2 * last_hz * psd[lines_hz >= _EDGE * last_hz].mean(axis=0)
    if not is_cut_below(lines_hz):
        return np.array([0 * above, above])
    lowest, first_octave = (psd[lines_hz * r <= first_hz].mean(axis=0) for r in (_EDGE, 0.5))
    # An octave above itself, a resonance passes a ninth of the power. A level that still rises
    # toward the end may come from one that is further off, and so is stronger.
    rise = np.maximum(lowest / np.maximum(first_octave, 1e-300), 1)
    return np.array([miles * first_hz / 2 * 9 * lowest * rise**4, above])


def variances_around(lines_hz: Floats, own_hz: Floats, psd: Floats) -> Around:
    """Of PSDs (line, channel) at `own_hz`, which may reach further than the lines."""
    (lower_hz, upper_hz), psd = cell_edges_hz(lines_hz), np.nan_to_num(psd)
    regions = np.digitize(own_hz, [lower_hz[0], upper_hz[-1]], right=True)
    weights = (regions == np.arange(3)[:, None]) * power_widths_hz(own_hz)
    left, whole = hidden_power(own_hz, psd), hidden_power(own_hz[regions == 1], psd[regions == 1])
    hidden = np.divide(left, whole, out=np.ones_like(left), where=whole > 0)
    return Around(weights @ psd, np.minimum(np.median(hidden, axis=1), 1))
