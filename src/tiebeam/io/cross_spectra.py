"""Checking the cross-spectra that a file states, whose scaling no format pins down."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.spectra import Spectra
from tiebeam.errors import DataError

_ROUNDING = 1e-3  # of the PSDs' geometric mean: more than printing to four digits changes


def checked_cross(cross: NDArray[Any], spectra: Spectra) -> NDArray[np.complex64]:
    """`cross` (record, line, channel, channel), if these PSDs can have come with it."""
    psd = spectra.psd
    if cross.shape != (shape := (*psd.shape, psd.shape[-1])):
        raise DataError(
            f"{spectra.source} has cross-spectra of the shape {cross.shape}. By record, line, "
            f"channel and channel they need {shape}."
        )
    most = np.sqrt(psd[..., :, None] * psd[..., None, :])
    is_own = np.eye(psd.shape[-1], dtype=bool)
    flaws = {
        "is not a number": ~np.isfinite(cross) & np.isfinite(most),
        "differs from the PSD": is_own & (abs(cross - most) > _ROUNDING * most),
        "is not the conjugate of its mirror": abs(cross - cross.conj().mT) > _ROUNDING * most,
        "implies a coherence above 1": abs(cross) > (1 + _ROUNDING) * most,
    }
    for flaw, is_wrong in flaws.items():
        if is_wrong.any():
            record, line, first, second = map(int, np.argwhere(is_wrong)[0])
            raise DataError(
                f"{spectra.locate(record, line, first)}: its cross-spectrum with "
                f"'{spectra.channels[second].name}' {flaw}. Export the PSDs and the whole matrix "
                "from the same averages, in the same units and per hertz."
            )
    return cross.astype(np.complex64)
