"""Named arrays, as MATLAB and NumPy save them, as a table.

Vectors of one length are columns, and a matrix is several. Variables with the names below
describe them. A field of a structure is named `structure.field`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel, name_key
from tiebeam.data.frfs import Frfs
from tiebeam.data.spectra import Spectra
from tiebeam.errors import DataError, list_names
from tiebeam.io.cross_spectra import checked_cross
from tiebeam.io.formats.parts import choose_part
from tiebeam.io.limits import check_columns
from tiebeam.io.options import ReadOptions
from tiebeam.io.suffixes import record_name
from tiebeam.io.tables.as_spectra import check_psd_units
from tiebeam.io.tables.headings import Role, parse_headings, role_of
from tiebeam.io.tables.sampling import RATE_TOLERANCE
from tiebeam.io.tables.table import Table

Variables = Mapping[str, NDArray[Any]]
Named = Iterator[tuple[str, NDArray[Any] | None]]  # None for a kind of variable that is not read
_RATE = ("fs", "sample_rate", "sample_rate_hz", "samplerate", "sampling_rate", "fs_hz", "sr")
_STEP = ("dt", "dt_s", "ts")
_NAMES = ("channels", "channel_names", "names", "columns", "feature_names")
_UNITS = ("units", "unit")
_LINES = ("frequency_hz", "frequency", "freq", "f")
_CROSS = ("cross", "csd", "cpsd")
_KEY_HEADINGS = {"t": "time", "times": "time", "tout": "time", "f": "frequency"} | {
    f"{role}s": role.value for role in (Role.RECORD, Role.GROUP, Role.LABEL)
}


@dataclass(frozen=True)
class _Scope:
    """The variables of one structure, or those outside any."""

    prefix: str
    arrays: Variables

    def find(self, names: tuple[str, ...]) -> NDArray[Any] | None:
        return next((a for name, a in self.arrays.items() if name.casefold() in names), None)

    def texts(self, names: tuple[str, ...]) -> list[str]:
        found = self.find(names)
        return [] if found is None else [str(text) for text in found.ravel()]

    def number(self, names: tuple[str, ...]) -> float | None:
        found = self.find(names)
        is_number = found is not None and found.size == 1 and found.dtype.kind in "fiu"
        return float(found.item()) if found is not None and is_number else None

    def keys(self) -> dict[str, NDArray[Any]]:
        """Times, frequencies, records, groups and labels, by column heading."""
        headings = {_KEY_HEADINGS.get(name, name): a for name, a in self.arrays.items()}
        return {h: a.ravel() for h, a in headings.items() if _role(h) and a.squeeze().ndim == 1}

    def signals(self) -> dict[str, NDArray[Any]]:
        return {
            name: array if array.ndim == 3 else array.squeeze()
            for name, array in self.arrays.items()
            if array.dtype.kind in "fiuc"
            and array.size > 1
            and name.casefold() not in _NAMES
            and not (_role(_KEY_HEADINGS.get(name, name)) and array.squeeze().ndim == 1)
        }


def _role(heading: str) -> Role | None:
    claim = role_of(Channel.parse(heading))
    return claim[0] if claim else None


def from_variables(
    variables: Variables, source: str, options: ReadOptions, notes: list[str]
) -> Iterator[Table] | Spectra:
    by_prefix: dict[str, dict[str, NDArray[Any]]] = {}
    for path, array in variables.items():
        structure, dot, name = path.rpartition(".") if "[" not in path else ("", "", path)
        by_prefix.setdefault(structure + dot, {})[name] = array
    outside = {n: a for n, a in by_prefix.get("", {}).items() if a.size == 1}
    scopes = [_Scope(prefix, outside | arrays) for prefix, arrays in by_prefix.items()]
    for scope in scopes if options.part is None else ():
        if (cross := scope.find(_CROSS)) is not None and cross.ndim > 2:
            return _cross_spectra(scope, cross, source)
    scope, chosen = _choose(scopes, source, options.part)
    signals = {name: scope.signals()[name] for name in chosen}
    if any(array.dtype.kind == "c" for array in signals.values()):
        raise DataError(
            f"{source} holds complex values in {list_names(chosen)}, as an FRF or a linear "
            "spectrum does. Give time records or PSDs."
        )
    if signals[chosen[0]].ndim > 2:
        return _stacked_spectra(scope, signals[chosen[0]], chosen[0], source)
    return iter([_table(scope, signals, source, notes)])


def _choose(scopes: list[_Scope], source: str, wanted: str | None) -> tuple[_Scope, list[str]]:
    candidates, parts = [], []
    for scope in scopes:
        signals = scope.signals()
        by_shape: dict[object, list[str]] = {}
        for name, array in signals.items():
            if wanted and name_key(scope.prefix + name) == name_key(wanted):
                return scope, [name]
            by_shape.setdefault(len(array) if array.ndim == 1 else name, []).append(name)
        for names in by_shape.values():
            shape = " × ".join(map(str, signals[names[0]].shape))
            whole_structure = scope.prefix and len(by_shape) == 1
            name = scope.prefix[:-1] if whole_structure else scope.prefix + ", ".join(names[:6])
            candidates.append((scope, names))
            parts.append((name, f"{len(names)} vectors of {shape}" if names[1:] else shape))
    if not candidates:
        raise DataError(f"{source} holds no array of numbers for a channel. Save one in it.")
    return candidates[choose_part(parts, wanted, source, "sets of variables")]


def _table(scope: _Scope, signals: Variables, source: str, notes: list[str]) -> Table:
    keys, names, units = scope.keys(), scope.texts(_NAMES), scope.texts(_UNITS)
    (name, first), *_ = signals.items()
    headings, columns = list(signals), list(signals.values())
    if first.ndim == 2:
        lengths = [len(key) for key in keys.values()]
        # Rows go with the time vector, columns with the names; failing both, rows are many.
        first = max(
            (first, first.T),
            key=lambda m: (len(m) in lengths, m.shape[1] == len(names), len(m)),
        )
        check_columns(first.shape[1], source)
        columns = list(first.T)
        headings = names or [f"{name}_{n + 1}" for n in range(len(columns))]
    elif len(names) == len(columns) == 1:
        headings = names
    elif sorted(names) == sorted(headings):
        headings, columns = names, [signals[name] for name in names]
    elif len(set(units)) > 1:  # MATLAB does not keep variables in the order given
        raise DataError(
            f"{source} has several units, but not which vector has which. List the vectors' "
            f"names, {list_names(headings)}, in the same order in a variable `channels`."
        )
    units = units * len(columns) if len(units) == 1 else units
    if len(headings) != len(columns) or len(units) not in (0, len(columns)):
        raise DataError(
            f"{source} has {len(columns)} channels, but {len(headings)} names and {len(units)} "
            "units for them. Give one of each for every channel."
        )
    length = len(columns[0])
    if odd := [heading for heading, key in keys.items() if len(key) != length]:
        notes.append(f"{source}: left out {list_names(odd)}, without a value for each row.")
    keys = {heading: key for heading, key in keys.items() if heading not in odd}
    columns += [k.astype(object) if k.dtype.kind in "Ub" else k for k in keys.values()]
    channels = parse_headings([*headings, *keys], units)
    step_s = scope.number(_STEP)
    rate_hz = scope.number(_RATE) or (1 / step_s if step_s else None)
    if rate_hz and step_s and abs(rate_hz * step_s - 1) > RATE_TOLERANCE:
        raise DataError(
            f"{source} states a rate of {rate_hz:g} Hz, but a step of {step_s:g} s. Correct one."
        )
    return Table(source, channels, columns, np.arange(length) + 1, sample_rate_hz=rate_hz)


def _stacked_spectra(scope: _Scope, psd: NDArray[Any], name: str, source: str) -> Spectra:
    keys = {_role(heading): key for heading, key in scope.keys().items()}
    names, units = scope.texts(_NAMES), scope.texts(_UNITS)
    lines = scope.find(_LINES)
    if lines is None or psd.shape[1:] != (lines.size, len(names)):
        raise DataError(
            f"{source} holds '{name}' with the shape {psd.shape}. To be read as PSDs by record, "
            "line and channel, it needs `frequency_hz` and `channels` of those sizes beside it."
        )
    channels = tuple(parse_headings(names, units * len(names) if len(units) == 1 else units))
    check_psd_units(channels, source)
    records, groups = (
        tuple(keys.get(role, scope.texts((f"{role}s",)))) for role in (Role.RECORD, Role.GROUP)
    )
    records = records or (record_name(Path(source)),) * (len(psd) == 1 and name in _CROSS)
    return Spectra(psd, lines.ravel(), channels, records, groups, source=source)


def _cross_spectra(scope: _Scope, cross: NDArray[Any], source: str) -> Spectra:
    """(record, line, channel, channel), or one record without its axis. `psd` may be left out."""
    cross = cross[np.newaxis] if cross.ndim == 3 else cross
    if cross.ndim != 4 or cross.shape[2] != cross.shape[3]:
        raise DataError(
            f"{source} holds cross-spectra of the shape {cross.shape}. Give them by line, channel "
            "and channel, after an axis of records if there are several."
        )
    psd, stated = np.diagonal(cross, axis1=2, axis2=3).real, scope.find(("psd",))
    if (
        stated is not None
        and stated.shape in (psd.shape, psd.shape[1:])
        and stated.size == psd.size
    ):
        psd = stated.reshape(psd.shape)
    spectra = _stacked_spectra(scope, psd, _CROSS[0], source)
    return replace(spectra, cross=checked_cross(cross, spectra))


def frfs_from_variables(variables: Variables, source: str) -> Frfs:
    scope = _Scope("", {name.rpartition(".")[2]: array for name, array in variables.items()})
    values, lines, names = scope.find(("frf", "h")), scope.find(_LINES), scope.texts(_NAMES)
    if values is None or lines is None or not names or values.dtype.kind != "c":
        raise DataError(
            f"{source} holds {list_names(variables)}. FRFs need a complex array `frf` by line, "
            "channel and load, with `frequency_hz` and `channels` beside it."
        )
    units = scope.texts(_UNITS)
    if len(units) not in (0, 1, len(names)):
        raise DataError(
            f"{source} has {len(names)} channels, but {len(units)} units. Give one each."
        )
    channels = tuple(parse_headings(names, units * len(names) if len(units) == 1 else units))
    return Frfs(values, lines, channels, tuple(scope.texts(("loads",))), source)
