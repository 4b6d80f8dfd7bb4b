"""Single-degree-of-freedom systems on a moving base: their response to a PSD, and in time."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tiebeam.errors import DataError, SettingsError
from tiebeam.spectral.arrays import Floats
from tiebeam.spectral.blocks import with_margins

_QS = (1.0, 100.0)
_LEAST_STEPS_AN_OCTAVE = 12
_RING_DOWN = 5  # time constants


def check_q(q: float) -> None:
    if not _QS[0] <= q <= _QS[1]:
        raise SettingsError(
            f"Q must lie from {_QS[0]:g} to {_QS[1]:g}, not {q:g}. It is 1 / (2 × damping ratio), "
            "so 10 for 5%."
        )


@dataclass(frozen=True, eq=False)
class Oscillators:
    """The response is the pseudo-acceleration: the relative displacement times ω²."""

    natural_hz: Floats
    q: float

    @classmethod
    def across(cls, lines_hz: Floats, q: float) -> "Oscillators":
        """From the first line to the last, so close that no resonance falls between two."""
        check_q(q)
        if len(lines_hz := lines_hz[lines_hz > 0]) < 2:
            raise DataError("Response spectra need two or more lines above 0 Hz.")
        steps = max(_LEAST_STEPS_AN_OCTAVE, 2 * q * np.log(2)) * np.log2(lines_hz[-1] / lines_hz[0])
        return cls(
            np.geomspace(float(lines_hz[0]), float(lines_hz[-1]), 1 + int(np.ceil(steps))), q
        )

    def moment_weights(self, lower_hz: Floats, upper_hz: Floats, order: int) -> Floats:
        """(oscillator, line): times a PSD, the response's spectral moment in hertz.

        Each line is a step from `lower_hz` to `upper_hz`, and is integrated exactly by partial
        fractions, since a resonance may be narrower than a line. `order` is 0 or 2.
        """
        natural_hz, damping = self.natural_hz[:, None], 1 / (2 * self.q)
        low, high = np.maximum(lower_hz, 0) / natural_hz, upper_hz / natural_hz
        integral = np.zeros_like(low)
        for pole in np.array([1, -1]) * np.sqrt(1 - damping**2) + 1j * damping:
            residue = pole**order / (4 * pole * (pole**2 - 1 + 2 * damping**2))
            integral = integral + 2 * (residue * np.log((high - pole) / (low - pole))).real
        weights: Floats = np.maximum(integral, 0) * natural_hz ** (order + 1)
        return weights

    def in_time(
        self, blocks: Iterable[Floats], rate_hz: float, top_hz: float, slope: float
    ) -> Floats:
        """(2, 2, oscillator, channel): the highest amplitude, and the slope-th root of a damage.

        First come those of the response's envelope, which loses no peak between two samples: its
        damage is that of the mean cycle. Then those that the samples are sure to reach, in sum.
        """
        from scipy import fft

        margin = int(_RING_DOWN * self.q / (np.pi * self.natural_hz[0]) * rate_hz) + 1
        pieces, counts = [], []
        for piece in with_margins(blocks, margin):
            length, kept = fft.next_fast_len(len(piece)), slice(margin, len(piece) - margin)
            hz = fft.rfftfreq(length, 1 / rate_hz)
            spectra = fft.rfft(piece - piece.mean(axis=0), length, axis=0).T
            spectra *= 2 * ((hz > 0) & (hz <= top_hz))
            spectra = spectra.astype(np.complex64)
            found = np.zeros((4, len(self.natural_hz), len(spectra)))
            for n, natural_hz in enumerate(self.natural_hz):
                gain = 1 / (1 - (hz / natural_hz) ** 2 + 1j * hz / (natural_hz * self.q))
                response = fft.ifft(spectra * gain.astype(np.complex64), length)[:, kept]
                envelope = abs(response)
                found[0, n] = highest = envelope.max(axis=1)
                # Relative to the peak and floored, no power overflows or underflows.
                relative = np.maximum(
                    envelope / np.maximum(highest, 1e-30)[:, None], 1e-30 ** (1 / slope)
                )
                found[1, n] = (relative ** np.float32(slope)).sum(axis=1)
                for m, own in enumerate(response.real):
                    found[2:, n, m] = _swings(own, max(highest[m], 1e-30), slope)
            pieces.append(found)
            counts.append(len(piece) - 2 * margin)
        peaks, sums, sampled, swings = np.swapaxes(pieces, 0, 1)
        peak = peaks.max(axis=0)
        weights = (peaks / np.maximum(peak, 1e-300)) ** slope
        mean, total = (sums * weights).sum(axis=0) / sum(counts), (swings * weights).sum(axis=0)
        roots = peak * np.array([mean, total]) ** (1 / slope)
        return np.array([[peak, roots[0]], [sampled.max(axis=0), roots[1]]])


def _swings(samples: Floats, unit: float, slope: float) -> tuple[float, float]:
    """The highest sample, and the damage in `unit`s of the swings from one side to the other.

    No choice of turning points does more damage than the rainflow cycles, so this is a lower bound.
    """
    is_up = samples > 0
    starts = np.flatnonzero(np.append(True, is_up[1:] != is_up[:-1]))
    extremes = np.maximum.reduceat(abs(samples), starts).astype(np.float64)
    return extremes.max(), (((extremes[1:] + extremes[:-1]) / (2 * unit)) ** slope).sum() / 2
