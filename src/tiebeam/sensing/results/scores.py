"""How far predicted spectra are from measured ones."""

from dataclasses import dataclass

import numpy as np

from tiebeam.spectral.arrays import Floats
from tiebeam.spectral.bands import power_widths_hz

WORST_ERROR_DB = 40.0
CLOSE_DB = 3.0


def error_db(predicted: Floats, measured: Floats) -> Floats:
    """`10 log10(predicted / measured)`, capped at ±40 dB; NaN where nothing was measured.

    A prediction of zero or less counts as the cap.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = 10 * (np.log10(np.maximum(predicted, 0)) - np.log10(measured))
    return np.where(measured > 0, np.clip(errors, -WORST_ERROR_DB, WORST_ERROR_DB), np.nan)


def rms(values: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    """Root mean square of the values that aren't NaN; NaN where there are none."""
    counts = np.sum(~np.isnan(values), axis=axis)
    result: Floats = np.sqrt(np.nansum(values**2, axis=axis) / np.where(counts, counts, np.nan))
    return result


@dataclass(frozen=True)
class Scores:
    rms_db: float
    within_3_db: float  # share of values
    level_error_db: float  # RMS, over records and channels, of the error of the overall level
    band_coverage: float  # share of measured values inside the 90% band

    @classmethod
    def of(
        cls, predicted: Floats, low: Floats, high: Floats, measured: Floats, frequency_hz: Floats
    ) -> "Scores":
        """Score PSDs of the shape (record, line, channel)."""
        errors = error_db(predicted, measured)
        known = ~np.isnan(errors)
        widths = power_widths_hz(frequency_hz)[:, None] * known
        powers = (np.nansum(psd * widths, axis=1) for psd in (predicted, measured))
        return cls(
            rms_db=float(rms(errors)),
            within_3_db=float(np.mean(abs(errors[known]) <= CLOSE_DB)),
            level_error_db=float(rms(error_db(*powers))),
            band_coverage=float(np.mean(((low <= measured) & (measured <= high))[known])),
        )
