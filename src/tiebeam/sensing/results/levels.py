"""RMS levels of a predicted PSD, overall and in bands, with 90% bounds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tiebeam.data.units import signal_unit
from tiebeam.errors import SettingsError, list_names
from tiebeam.sensing.results.bounds import bounds_db
from tiebeam.sensing.results.prediction import Prediction, check_prediction
from tiebeam.sensing.training.roles import as_names
from tiebeam.spectral.arrays import Floats
from tiebeam.spectral.bands import OctaveBands, power_widths_hz
from tiebeam.spectral.decibels import to_db
from tiebeam.spectral.line_widths import cell_edges_hz

if TYPE_CHECKING:
    import pandas as pd

_BANDS_AN_OCTAVE = {"octave": 1, "third-octave": 3}
_KINDS = ("overall", *_BANDS_AN_OCTAVE)


def _bands(frequency_hz: Floats, kind: str) -> list[tuple[float, float, float, Floats]]:
    """Low, centre and high frequency, and the lines' widths, of each band that they resolve."""
    if kind == "overall":
        lower, upper = cell_edges_hz(frequency_hz)
        start_hz = upper[0] if frequency_hz[0] == 0 else lower[0]
        return [(start_hz, np.nan, upper[-1], power_widths_hz(frequency_hz))]
    if kind not in _BANDS_AN_OCTAVE:
        raise SettingsError(f"There are no '{kind}' bands. Choose from {list_names(_KINDS)}.")
    bands = OctaveBands.standard(_BANDS_AN_OCTAVE[kind]).resolved_by(frequency_hz, fewest_lines=1)
    lows, highs = bands.edges_hz
    return list(zip(lows, bands.centres_hz, highs, bands.widths_hz(frequency_hz), strict=True))


def weighted_power(prediction: Prediction, record: int, weights: Floats) -> Floats:
    """(3, sum, output): a record's PSDs summed with weights (sum, line), and the 90% bounds."""
    power = weights @ prediction.psd[record]
    power_db, scenarios_db = to_db(power), to_db(weights @ prediction.scenarios(record))
    limits_db = bounds_db(power_db, scenarios_db, prediction.bands[record].scenario_factor)
    least, most = (power * 10 ** ((db - power_db) / 10) for db in limits_db)
    unknown = prediction.unknown[record]
    least = np.maximum(least - weights @ (prediction.psd[record] * unknown), 0)
    most += weights @ (prediction.high[record] * unknown)
    return np.array([power, least, most])


def rms_levels(
    prediction: Prediction,
    kinds: Sequence[str] = _KINDS,
    records: slice = slice(None),
) -> "pd.DataFrame":
    """One row for each record, channel and band: overall, octave and third-octave."""
    import pandas as pd

    check_prediction(prediction)
    lines = prediction.frequency_hz
    bands = [(kind, *band) for kind in as_names(kinds) for band in _bands(lines, kind)]
    widths_hz = np.reshape([band[-1] for band in bands], (-1, len(lines)))
    rows = []
    for record, name in list(enumerate(prediction.records))[records]:
        rms, low, high = np.sqrt(weighted_power(prediction, record, widths_hz))
        if name in prediction.unbounded:
            high[:] = np.inf
        for n, channel in enumerate(prediction.channels):
            unit = signal_unit(channel.unit)
            for m, (kind, from_hz, centre_hz, to_hz, _) in enumerate(bands):
                where = (name, channel.name, kind, centre_hz, max(from_hz, 0), to_hz)
                rows.append((*where, rms[m, n], low[m, n], high[m, n], unit))
    keys = ["record", "channel", "band", "centre_hz", "from_hz", "to_hz"]
    return pd.DataFrame(rows, columns=[*keys, "rms", "rms_low", "rms_high", "unit"])
