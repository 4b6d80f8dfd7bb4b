"""PSDs as decibels, with the lines that hold no signal marked."""

from collections.abc import Sequence

import numpy as np

from tiebeam.spectral.arrays import Flags, Floats

# Further than this below a spectrum's peak, a value is rounding error of a zero.
_SILENCE_BELOW_PEAK = 1e-20
NO_POWER_DB = -370.0  # a prediction of zero or less; about the least that float32 holds


def to_db(psd: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        db: Floats = np.maximum(10 * np.log10(np.maximum(psd, 0)), NO_POWER_DB).astype(np.float32)
        return db


def to_psd(db: Floats) -> Floats:
    return np.where(db > NO_POWER_DB, np.exp(np.multiply(db, np.log(10) / 10, dtype=float)), 0)


def bridged_db(psd: Floats, columns: Sequence[int]) -> tuple[Floats, Flags]:
    """Decibels of some channels of `psd` (record, line, channel), and where they are silent.

    Both results are (line, record, channel). Silent lines are bridged from their neighbours, so
    that a zero doesn't spread when lines are smoothed. A wholly silent spectrum reads 0 dB.
    """
    shape = (psd.shape[1], len(psd), len(columns))
    db, silent = np.empty(shape, np.float32), np.empty(shape, bool)
    for record, spectra in enumerate(psd):
        values = np.nan_to_num(spectra[:, list(columns)])
        gaps = values <= _SILENCE_BELOW_PEAK * values.max(axis=0)
        levels = 10 * np.log10(np.where(gaps, 1, values))
        for channel in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)):
            missing, heard = np.flatnonzero(gaps[:, channel]), np.flatnonzero(~gaps[:, channel])
            levels[missing, channel] = np.interp(missing, heard, levels[heard, channel])
        db[:, record], silent[:, record] = levels, gaps
    return db, silent
