"""Writing spectra and time records as ASCII dataset 58, in double precision, through pyuff."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyuff.datasets.dataset_58 import _write58

from tiebeam.data.channel import Channel
from tiebeam.data.recording import Recording
from tiebeam.data.spectra import Spectra
from tiebeam.errors import DataError
from tiebeam.io.atomic import PathLike, atomic_output
from tiebeam.io.formats.uff_names import OWN_MARK

_PSD = {"func_type": 9, "abscissa_spec_data_type": 18, "abscissa_axis_units_lab": "Hz"}
_TIME = {"func_type": 1, "abscissa_spec_data_type": 17, "abscissa_axis_units_lab": "s"}
_ID_WIDTH, _UNIT_WIDTH, _ENTITY_WIDTH = 80, 20, 10


def write_uff_spectra(spectra: Spectra, path: PathLike) -> None:
    functions = (
        _PSD | _function(spectra.frequency_hz, psd[:, n], channel, n, record, group, path)
        for psd, record, group in zip(spectra.psd, spectra.records, spectra.groups, strict=True)
        for n, channel in enumerate(spectra.channels)
    )
    _write(functions, path)


def write_uff_recordings(recordings: Sequence[Recording], path: PathLike) -> None:
    functions = (
        _TIME | _function(r.time_s, r.samples[:, n], channel, n, r.name, r.group or r.name, path)
        for r in recordings
        for n, channel in enumerate(r.channels)
    )
    _write(functions, path)


def _write(functions: Iterable[dict[str, Any]], path: PathLike) -> None:
    # pyuff's `write_sets` reads the whole file again after every function.
    with atomic_output(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        for function in functions:
            try:
                _write58(file, function)
            except Exception as error:  # pyuff hides the cause, such as a full disk or Ctrl-C
                raise error.__context__ or error from None


def _function(
    abscissa: NDArray[np.float64],
    values: NDArray[np.float64],
    channel: Channel,
    position: int,
    record: str,
    group: str,
    path: PathLike,
) -> dict[str, Any]:
    if len(abscissa) < 2:
        raise DataError(f"{path} can't hold a function of one value. Write a .csv file.")
    even = np.linspace(abscissa[0], abscissa[-1], len(abscissa))
    is_even = bool(np.abs(abscissa - even).max() <= 1e-3 * (even[1] - even[0]))
    return {
        "type": 58,
        "id1": _fitted(channel.name, _ID_WIDTH, path),
        "id2": _fitted(record, _ID_WIDTH, path),
        "id4": _fitted(group, _ID_WIDTH, path),
        "id5": OWN_MARK,
        "rsp_ent_name": channel.name.encode("ascii", "replace").decode()[:_ENTITY_WIDTH],
        "rsp_node": position + 1,
        "rsp_dir": 0,
        "ref_node": 0,
        "ref_dir": 0,
        "orddenom_spec_data_type": 0,
        "ordinate_axis_units_lab": _fitted(channel.unit or "NONE", _UNIT_WIDTH, path),
        "abscissa_spacing": int(is_even),
        "x": even if is_even else abscissa,
        "data": values,
    }


def _fitted(text: str, width: int, path: PathLike) -> str:
    if len(text.encode()) > width or not text.isprintable() or text.strip() == "-1":
        raise DataError(
            f"{path} can't hold '{text}': the field takes {width} bytes of plain text. "
            "Shorten the name, or write a .csv file."
        )
    return text
