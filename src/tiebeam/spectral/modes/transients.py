"""Records of an earthquake, a blow or a passing lorry, whose energy lies in a few seconds."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.recording import Recording
from tiebeam.spectral.modes.identify import RecordModes

_STRETCHES = 100
_SMOOTHING = 2.0  # in stretches
_STEADY_SHARE = 0.4  # of its length, for which a steady record's energy counts at the least
_QUIETEST = 0.03  # of the loudest level; below is likely the sensors' own noise
_EVENING = 0.85  # at 1, a free decay would turn into a machine's tone
_SAME_MODE = 0.025


def is_transient(record: Recording) -> bool:
    power = _level(record) ** 2
    return bool(power.mean() ** 2 < _STEADY_SHARE * (power**2).mean())


def evened(record: Recording) -> Recording:
    """With one slow gain for all channels, so that the quiet tail counts like the strong part."""
    level = _level(record)
    level = np.maximum(level / level.max(), _QUIETEST)
    count = len(record.samples)
    gain = np.interp((np.arange(count) + 0.5) / count * len(level) - 0.5, range(len(level)), level)
    return replace(record, samples=_centred(record) / gain[:, None] ** _EVENING)


def padded(record: Recording, segments: int) -> Recording:
    """With silence at both ends, where Welch's window would otherwise hide the signal."""
    margin = len(record.samples) // (2 * segments) + 1
    samples = _centred(record)
    silence = np.tile(0 * samples[0], (margin, 1))  # an empty channel stays empty
    return replace(record, samples=np.vstack([silence, samples, silence]))


def joined(even: RecordModes, plain: RecordModes) -> RecordModes:
    """The modes of the evened record, and clear ones that only the plain one shows.

    Evening takes from the decay, so damping always comes from the plain record, or is NaN.
    """
    apart = abs(np.log(even.frequency_hz[:, None] / plain.frequency_hz))
    nearest = np.column_stack([apart, np.full(len(apart), _SAME_MODE)]).argmin(axis=1)
    even = replace(even, damping=np.append(plain.damping, np.nan)[nearest])
    is_extra = (apart > _SAME_MODE).all(axis=0) & (plain.clarity >= 1)
    both: dict[str, Any] = {
        name: np.concatenate([getattr(even, name), getattr(plain, name)[is_extra]])
        for name in ("frequency_hz", "damping", "clarity", "shapes", "forcing")
    }
    rising = np.argsort(both["frequency_hz"])
    return replace(even, **{name: values[rising] for name, values in both.items()})


def _centred(record: Recording) -> NDArray[np.float64]:
    return np.asarray(record.samples - np.median(record.samples, axis=0))


def _level(record: Recording) -> NDArray[np.float64]:
    """The RMS along the record, to which all channels add alike. Drift doesn't count."""
    from scipy.ndimage import gaussian_filter1d

    count = max(1, min(_STRETCHES, len(record.samples) // 16))
    power = np.nan_to_num([part.var(axis=0) for part in np.array_split(record.samples, count)])
    shares = power / np.maximum(power.mean(axis=0), 1e-300)
    return np.sqrt(gaussian_filter1d(shares.mean(axis=1), _SMOOTHING))
