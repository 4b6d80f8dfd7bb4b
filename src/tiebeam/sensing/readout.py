"""What test engineers read off a predicted PSD: RMS levels and peaks, each with 90% bounds."""

from typing import TYPE_CHECKING

import numpy as np

from tiebeam.data.units import signal_unit
from tiebeam.sensing.arrays import Floats
from tiebeam.sensing.decibels import to_db
from tiebeam.sensing.prediction import Prediction
from tiebeam.sensing.scores import line_widths_hz

if TYPE_CHECKING:
    import pandas as pd

_BANDS_AN_OCTAVE = {"octave": 1, "third-octave": 3}
_OCTAVE_RATIO = 10**0.3  # base-ten bands, centred on 1 kHz, as in IEC 61260-1
_PROMINENCE_DB = 6.0


def bounds_db(estimate_db: Floats, scenarios_db: Floats, factor: float) -> tuple[Floats, Floats]:
    """90% bounds on a quantity, from its values (scenario, ...) under past held-out errors.

    Errors at different lines are correlated, so the band's edges can't simply be integrated.
    """
    middle, reach = scenarios_db.mean(axis=0), factor * scenarios_db.std(axis=0, ddof=1)
    return np.minimum(middle - reach, estimate_db), np.maximum(middle + reach, estimate_db)


def _cell_edges_hz(frequency_hz: Floats) -> Floats:
    widths = line_widths_hz(frequency_hz)
    edges: Floats = frequency_hz[0] - widths[0] / 2 + np.concatenate([[0], np.cumsum(widths)])
    return edges


def _bands(frequency_hz: Floats, kind: str) -> list[tuple[float, float, float]]:
    """Low, centre and high frequency of the bands that the lines cover whole and resolve."""
    edges = _cell_edges_hz(frequency_hz)
    if kind == "overall":
        return [(edges[0], np.nan, edges[-1])]
    ratio = _OCTAVE_RATIO ** (1 / _BANDS_AN_OCTAVE[kind])
    centres = 1000 * ratio ** np.arange(-120, 60)
    lows, highs = centres / np.sqrt(ratio), centres * np.sqrt(ratio)
    resolved = highs - lows >= np.interp(centres, frequency_hz, np.diff(edges))
    kept = resolved & (lows >= edges[0]) & (highs <= edges[-1])
    return list(zip(lows[kept], centres[kept], highs[kept], strict=True))


def rms_levels(
    prediction: Prediction,
    kinds: tuple[str, ...] = ("overall", *_BANDS_AN_OCTAVE),
    records: slice = slice(None),
) -> "pd.DataFrame":
    """One row for each record, channel and band: overall, octave and third-octave."""
    import pandas as pd

    bands = [(kind, *band) for kind in kinds for band in _bands(prediction.frequency_hz, kind)]
    edges = _cell_edges_hz(prediction.frequency_hz)
    lows, highs = (np.array([band[n] for band in bands])[:, None] for n in (1, 3))
    overlap_hz = np.maximum(np.minimum(highs, edges[1:]) - np.maximum(lows, edges[:-1]), 0)
    rows = []
    for record, name in list(enumerate(prediction.records))[records]:
        power = overlap_hz @ prediction.psd[record]
        power_db, scenarios_db = to_db(power), to_db(overlap_hz @ prediction.scenarios(record))
        limits_db = bounds_db(power_db, scenarios_db, prediction.bands[record].scenario_factor)
        rms = np.sqrt(power)
        low, high = (rms * 10 ** ((db - power_db) / 20) for db in limits_db)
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

    lines, edges = prediction.frequency_hz, _cell_edges_hz(prediction.frequency_hz)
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
                span_hz = (edges[min(first, line)], edges[max(last, line) + 1])
                height = prediction.psd[record, line, n]
                limits_db = bounds_db(psd_db[line, n], flanks.max(axis=1), factor)
                limits = (height * 10 ** (float(db - psd_db[line, n]) / 10) for db in limits_db)
                rows.append(
                    (name, channel.name, lines[line], *span_hz, height, *limits, channel.unit)
                )
    frequencies = ["frequency_hz", "frequency_low_hz", "frequency_high_hz"]
    columns = ["record", "channel", *frequencies, "psd", "psd_low", "psd_high", "unit"]
    return pd.DataFrame(rows, columns=columns)
