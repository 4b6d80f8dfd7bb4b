"""Whether a record's channels keep their usual phases, which PSDs can't show.

A reversed or delayed channel has a perfect PSD, yet ruins a prediction from cross-spectra.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tiebeam.sensing.checks.robust_statistics import centre_and_spread
from tiebeam.sensing.training.history import History
from tiebeam.spectral.arrays import Complexes, Floats, Indices

_MOST_LINES, _MOST_VALUES = 512, 200_000
_LEAST_FALL, _RARE_SPREADS = 0.1, 6.0
_REVERSED = -0.5


def sampled_lines(line_count: int, channel_count: int) -> Indices:
    count = min(_MOST_LINES, max(16, _MOST_VALUES // channel_count**2))
    return np.unique(np.linspace(0, line_count - 1, count).astype(np.intp))


def coherency(cross: Complexes) -> Complexes:
    """Cross-spectra (..., channel, channel) over their PSDs, with zeros on the diagonal."""
    size = np.sqrt(np.diagonal(cross, axis1=-2, axis2=-1).real)
    size = np.where(size > 0, size, np.inf)
    others = 1 - np.eye(cross.shape[-1], dtype=np.float32)
    relative: Complexes = cross / size[..., None] / size[..., None, :] * others
    return relative


def agreement(found: Complexes, usual: Complexes) -> Floats:
    """(channel,) from two coherencies (line, channel, channel): 1 in phase, -1 reversed.

    It is the mean cosine of the change of phase, where two channels are steadily coherent.
    """
    products = found * usual.conj() * abs(usual) ** 2
    cosines: Floats = products.real.sum(axis=(0, 2)) / (abs(products).sum(axis=(0, 2)) + 1e-30)
    return cosines


def agreement_with_the_rest(coherencies: Complexes) -> Floats:
    """(record, channel), from the coherencies (line, record, channel, channel) of a history."""
    total = coherencies.sum(axis=1)
    return np.array([agreement(own, total - own) for own in coherencies.swapaxes(0, 1)])


@dataclass(frozen=True, eq=False)
class Phases:
    lines: Indices
    usual: Complexes  # (line, input, input): the history's mean coherency
    least_agreement: Floats  # (input,)

    @classmethod
    def fit(cls, history: History) -> "Phases":
        assert history.readings.cross is not None
        lines = sampled_lines(history.line_count, len(history.inputs))
        past = coherency(history.readings.cross[lines])
        agreements = agreement_with_the_rest(past)
        centre, spread = centre_and_spread(agreements)
        least = np.minimum(centre - _RARE_SPREADS * spread, agreements.min(axis=0) - _LEAST_FALL)
        # However few the records, a phase that is turned right round must count.
        return cls(lines, past.mean(axis=1), np.maximum(least, centre - 1))

    def fault(self, cross: Complexes, names: Sequence[str]) -> str | None:
        """What is wrong with one record's cross-spectra (line, input, input), if anything."""
        found = coherency(cross[self.lines])

        def agreement_among(sensors: list[int]) -> Floats:
            return agreement(*(c[:, sensors][..., sensors] for c in (found, self.usual)))

        sensors, faults = list(range(len(names))), []
        while len(sensors) > 1:
            cosines = agreement_among(sensors)
            if (cosines >= self.least_agreement[sensors]).all():
                break
            worst = int((cosines - self.least_agreement[sensors]).argmin())
            how = "reversed" if cosines[worst] < _REVERSED else "delayed, turned or moved"
            if len(names) == 2:
                return f"'{names[0]}' and '{names[1]}' are out of phase: one of them is {how}"
            if 2 * (len(sensors) - 1) <= len(names):
                return (
                    "the inputs have lost their usual phases: they weren't sampled together, or "
                    "the structure or its loads have changed"
                )
            faults.append(f"'{names[sensors.pop(worst)]}' is out of phase: a sensor that is {how}")
        return "; ".join(faults) or None
