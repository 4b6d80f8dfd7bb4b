"""Writing spectra and time records as ASCII dataset 58, in double precision, through pyuff."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyuff.datasets.dataset_58 import _write58

from tiebeam.data.channel import Channel
from tiebeam.data.points import AXES, Point
from tiebeam.data.recording import Recording
from tiebeam.data.spectra import Spectra
from tiebeam.errors import DataError
from tiebeam.io.atomic import PathLike, atomic_output
from tiebeam.io.formats.uff_names import OWN_MARK

_PSD = {"func_type": 9, "abscissa_spec_data_type": 18, "abscissa_axis_units_lab": "Hz"}
_CROSS = _PSD | {"func_type": 3}
_TIME = {"func_type": 1, "abscissa_spec_data_type": 17, "abscissa_axis_units_lab": "s"}
_ID_WIDTH, _UNIT_WIDTH, _ENTITY_WIDTH = 80, 20, 10


def write_uff_spectra(spectra: Spectra, path: PathLike) -> None:
    """The PSDs, and then any cross-spectra, one for each pair of channels."""
    lines_hz, channels, places = spectra.frequency_hz, spectra.channels, _places(spectra.channels)

    def functions(record: int) -> Iterator[dict[str, Any]]:
        names = spectra.records[record], spectra.groups[record], path
        for n, channel in enumerate(channels):
            yield _PSD | _function(lines_hz, spectra.psd[record, :, n], channel, places[n], *names)
        if spectra.cross is None:
            return
        for reference, n in combinations(range(len(channels)), 2):
            values = spectra.cross[record, :, reference, n].astype(complex)
            # Between two units, the label leaves them to the channels' own PSDs.
            unit = channels[n].unit if channels[n].unit == channels[reference].unit else None
            yield (
                _CROSS
                | _function(lines_hz, values, Channel(channels[n].name, unit), places[n], *names)
                | {
                    "ref_ent_name": _entity(channels[reference]),
                    "ref_node": places[reference][0],
                    "ref_dir": places[reference][1],
                }
            )

    _write((f for record in range(len(spectra.records)) for f in functions(record)), path)


def _places(channels: Sequence[Channel]) -> list[tuple[int, int]]:
    """Node and direction: a point's own, also for its band, and otherwise a free node."""
    points = [Point.parse(re.sub("_(low|high)$", "", channel.name)) for channel in channels]
    points = [p if p and p.node.isdecimal() and 0 < int(p.node) < 10**9 else None for p in points]
    taken = {int(point.node) for point in points if point}
    free = (node for node in count(1) if node not in taken)
    return [
        (int(p.node), int(f"{p.sign}{AXES.index(p.axis) + 1}")) if p else (next(free), 0)
        for p in points
    ]


def _entity(channel: Channel) -> str:
    return channel.name.encode("ascii", "replace").decode()[:_ENTITY_WIDTH]


def write_uff_recordings(recordings: Sequence[Recording], path: PathLike) -> None:
    functions = (
        _TIME
        | _function(
            r.time_s, r.samples[:, n], r.channels[n], place, r.name, r.group or r.name, path
        )
        for r in recordings
        for n, place in enumerate(_places(r.channels))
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
    place: tuple[int, int],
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
        "rsp_ent_name": _entity(channel),
        "rsp_node": place[0],
        "rsp_dir": place[1],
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
