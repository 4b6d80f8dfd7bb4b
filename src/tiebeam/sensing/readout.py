"""What test engineers read off a predicted PSD: RMS levels and peaks, each with 90% bounds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tiebeam.data.units import signal_unit
from tiebeam.errors import SettingsError, list_names
from tiebeam.sensing.arrays import Floats
from tiebeam.sensing.decibels import to_db
from tiebeam.sensing.history import as_names
from tiebeam.sensing.line_cells import cell_edges_hz, line_widths_hz, overlap_hz
from tiebeam.sensing.prediction import Prediction

if TYPE_CHECKING:
    import pandas as pd

_BANDS_AN_OCTAVE = {"octave": 1, "third-octave": 3}
_KINDS = ("overall", *_BANDS_AN_OCTAVE)
_OCTAVE_RATIO = 10**0.3  # base-ten bands, centred on 1 kHz, as in IEC 61260-1
_PROMINENCE_DB = 6.0


def bounds_db(estimate_db: Floats, scenarios_db: Floats, factor: float) -> tuple[Floats, Floats]:
    """90% bounds on a quantity, from its values (scenario, ...) under past held-out errors.

    Errors at different lines are correlated, so the band's edges can't simply be integrated.
    """
    middle, reach = scenarios_db.mean(axis=0), factor * scenarios_db.std(axis=0, ddof=1)
    return np.minimum(middle - reach, estimate_db), np.maximum(middle + reach, estimate_db)


def _bands(frequency_hz: Floats, kind: str) -> list[tuple[float, float, float]]:
    """Low, centre and high frequency of the bands that the lines cover whole and resolve."""
    if kind == "overall":
        lower, upper = cell_edges_hz(frequency_hz)
        return [(lower[0], np.nan, upper[-1])]
    if kind not in _BANDS_AN_OCTAVE:
        raise SettingsError(f"There are no '{kind}' bands. Choose from {list_names(_KINDS)}.")
    ratio = _OCTAVE_RATIO ** (1 / _BANDS_AN_OCTAVE[kind])
    centres = 1000 * ratio ** np.arange(-120, 60)
    lows, highs = centres / np.sqrt(ratio), centres * np.sqrt(ratio)
    resolved = highs - lows >= np.interp(centres, frequency_hz, line_widths_hz(frequency_hz))
    kept = resolved & (overlap_hz(frequency_hz, lows, highs).sum(axis=1) > 0.9999 * (highs - lows))
    return list(zip(lows[kept], centres[kept], highs[kept], strict=True))


def rms_levels(
    prediction: Prediction,
    kinds: Sequence[str] = _KINDS,
    records: slice = slice(None),
) -> "pd.DataFrame":
    """One row for each record, channel and band: overall, octave and third-octave."""
    import pandas as pd

    lines = prediction.frequency_hz
    bands = [(kind, *band) for kind in as_names(kinds) for band in _bands(lines, kind)]
    widths_hz = overlap_hz(lines, *(np.array([band[n] for band in bands]) for n in (1, 3)))
    rows = []
    for record, name in list(enumerate(prediction.records))[records]:
        power = widths_hz @ prediction.psd[record]
        power_db, scenarios_db = to_db(power), to_db(widths_hz @ prediction.scenarios(record))
        limits_db = bounds_db(power_db, scenarios_db, prediction.bands[record].scenario_factor)
        least, most = (power * 10 ** ((db - power_db) / 10) for db in limits_db)
        unknown = prediction.unknown[record]
        least = np.maximum(least - widths_hz @ (prediction.psd[record] * unknown), 0)
        most += widths_hz @ (prediction.high[record] * unknown)
        rms, low, high = np.sqrt([power, least, most])
        for n, channel in enumerate(prediction.channels):
            unit = signal_unit(channel.unit)
            for m, (kind, from_hz, centre_hz, to_hz) in enumerate(bands):
                where = (name, channel.name, kind, centre_hz, max(from_hz, 0), to_hz)
                rows.append((*where, rms[m, n], low[m, n], high[m, n], unit))
    keys = ["record", "channel", "band", "centre_hz", "from_hz", "to_hz"]
    return pd.DataFrame(rows, columns=[*keys, "rms", "rms_low", "rms_high", "unit"])


def peaks(prediction: Prediction, count: int = 5) -> "pd.DataFrame":
    """Each spectrum's highest peaks that stand 6 dB clear, with bounds on frequency and height."""
    import pandas as pd
    from scipy.signal import find_peaks

    lines, (lower, upper) = prediction.frequency_hz, cell_edges_hz(prediction.frequency_hz)
    rows = []
    for record, name in enumerate(prediction.records):
        psd_db, scenarios_db = to_db(prediction.psd[record]), to_db(prediction.scenarios(record))
        factor = prediction.bands[record].scenario_factor
        for n, channel in enumerate(prediction.channels):
            found, _ = find_peaks(psd_db[:, n], prominence=_PROMINENCE_DB)
            for line in found[np.argsort(-psd_db[found, n])][:count]:
                # The measured peak may fall anywhere on the flanks, down to the nearest dips.
                below = np.flatnonzero(psd_db[:, n] <= psd_db[line, n] - _PROMINENCE_DB)
                start = below[below < line].max(initial=0)
                flanks = scenarios_db[:, start : below[below > line].min(initial=len(lines)) + 1, n]
                first, last = np.quantile(start + flanks.argmax(1), [0.05, 0.95], method="nearest")
                span_hz = (lower[min(first, line)], upper[max(last, line)])
                height = prediction.psd[record, line, n]
                limits_db = bounds_db(psd_db[line, n], flanks.max(axis=1), factor)
                limits = (height * 10 ** (float(db - psd_db[line, n]) / 10) for db in limits_db)
                rows.append(
                    (name, channel.name, lines[line], *span_hz, height, *limits, channel.unit)
                )
    frequencies = ["frequency_hz", "frequency_low_hz", "frequency_high_hz"]
    columns = ["record", "channel", *frequencies, "psd", "psd_low", "psd_high", "unit"]
    return pd.DataFrame(rows, columns=columns)
