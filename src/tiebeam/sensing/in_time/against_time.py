"""PSDs and RMS levels against time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tiebeam.data.spectra import Spectra
from tiebeam.data.units import signal_unit
from tiebeam.errors import DataError
from tiebeam.sensing.in_time.windows import Windows
from tiebeam.sensing.results.levels import rms_levels
from tiebeam.sensing.results.measured import Responses, as_prediction
from tiebeam.sensing.results.prediction import Prediction
from tiebeam.spectral.arrays import Floats
from tiebeam.spectral.bands import power_widths_hz

if TYPE_CHECKING:
    import pandas as pd


def _followed(prediction: Prediction) -> Iterator[tuple[int, Windows, list[str]]]:
    """Each time record's position, its windows, and their names."""
    courses = {name: course for name, course in prediction.courses.items() if course.can_follow}
    if not courses:
        raise DataError("Spectra have no windows. Give time records.")
    for record, name in enumerate(prediction.records):
        if name in courses:
            windows = courses[name].followed.predicted
            yield record, windows, [f"{name}#{n + 1}" for n in range(len(windows.segments))]


def window_spectra(data: Responses, window_s: float | None = None) -> Spectra:
    """The PSDs of each window of each time record, named as `road#3`, with their scatter."""
    prediction = as_prediction(data, window_s)
    psd, names, groups = [], [], []
    for record, windows, own in _followed(prediction):
        psd.append(windows.factors * prediction.psd[record])
        names += own
        groups += [prediction.records[record]] * len(own)
    lines_hz = prediction.frequency_hz.astype(np.float64)
    return Spectra(np.concatenate(psd), lines_hz, prediction.channels, tuple(names), tuple(groups))


def rms_by_window(prediction: Prediction, record: int) -> Floats:
    """(3, window, output): the overall RMS, and its lower and upper 90% bound."""
    windows = prediction.courses[prediction.records[record]].followed.predicted
    whole = rms_levels(prediction, ("overall",), slice(record, record + 1))
    rms, low, high = whole[["rms", "rms_low", "rms_high"]].to_numpy().T
    power = power_widths_hz(prediction.frequency_hz)[:, None] * prediction.psd[record]
    own, guessed = (
        np.einsum("wlo,lo->wo", windows.factors, part) for part in (power, power * windows.guessed)
    )
    least, most = own + guessed * (windows.input_range[..., None] - 1)
    is_open, rms = np.isinf(high), np.where(rms > 0, rms, np.inf)
    upper = np.where(is_open, np.inf, np.sqrt(most) * np.where(is_open, 0, high) / rms)
    return np.array([np.sqrt(own), np.sqrt(least) * low / rms, upper])


def window_levels(data: Responses, window_s: float | None = None) -> "pd.DataFrame":
    """One row for each time record, channel and window: the overall RMS, with 90% bounds."""
    import pandas as pd

    prediction, parts = as_prediction(data, window_s), []
    for record, windows, names in _followed(prediction):
        levels, name = rms_by_window(prediction, record), prediction.records[record]
        for n, channel in enumerate(prediction.channels):
            columns = {"record": name, "channel": channel.name, "window": names}
            times = {"from_s": windows.edges_s[:-1], "to_s": windows.edges_s[1:]}
            rms = dict(zip(("rms", "rms_low", "rms_high"), levels[..., n], strict=True))
            rest = {"unit": signal_unit(channel.unit), "stationary": prediction.stationarity(name)}
            parts.append(pd.DataFrame(columns | times | rms | rest))
    return pd.concat(parts, ignore_index=True)
