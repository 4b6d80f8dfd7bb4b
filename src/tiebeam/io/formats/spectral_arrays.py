"""Writing spectra, with any cross-spectra, as the named arrays that `variables` reads."""

from typing import Any

import numpy as np

from tiebeam.data.spectra import Spectra
from tiebeam.io.atomic import PathLike, atomic_output


def write_spectral_arrays(spectra: Spectra, path: PathLike, suffix: str) -> None:
    texts = {
        "channels": [channel.heading for channel in spectra.channels],
        "records": spectra.records,
        "groups": spectra.groups,
    }
    arrays: dict[str, Any] = {"psd": spectra.psd, "frequency_hz": spectra.frequency_hz}
    arrays |= {} if spectra.cross is None else {"cross": spectra.cross}
    with atomic_output(path) as partial:
        if suffix == ".npz":
            arrays |= {name: np.array(text) for name, text in texts.items()}
            with partial.open("wb") as file:
                np.savez(file, **arrays)
        else:
            from scipy.io import savemat

            arrays |= {name: np.array(text, object) for name, text in texts.items()}
            savemat(str(partial), arrays, appendmat=False)
