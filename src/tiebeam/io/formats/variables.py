"""Named arrays as a table, or as spectra. Vectors of one length are columns, and so is a matrix."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel, name_key
from tiebeam.data.frfs import Frfs
from tiebeam.data.spectra import Spectra
from tiebeam.data.units import convert
from tiebeam.errors import DataError, list_names
from tiebeam.io.cross_spectra import checked_cross
from tiebeam.io.formats.parts import choose_part
from tiebeam.io.formats.scopes import NAMES, UNITS, Scope, Variables, find_scopes, role_named
from tiebeam.io.limits import check_columns
from tiebeam.io.naming import column_names, no_names
from tiebeam.io.options import ReadOptions
from tiebeam.io.suffixes import record_name
from tiebeam.io.tables.headings import Role, axis_channel, parse_headings
from tiebeam.io.tables.table import Table
from tiebeam.option_names import option

_LINES = ("frequency_hz", "frequency", "freq", "f")
_CROSS = ("cross", "csd", "cpsd")
_CALIBRATION = re.compile(r"(?i).*(gain|scale|sensitivity|calib).*")
_SHORTEST_AXIS = 16


def from_variables(
    variables: Variables, path: Path, options: ReadOptions, notes: list[str]
) -> Iterator[Table] | Spectra:
    scopes, source = find_scopes(variables), str(path)
    for scope in scopes if options.part is None else ():
        if (cross := scope.find(_CROSS)) is not None and cross.ndim > 2:
            return _cross_spectra(scope, cross, path)
    wanted, _, side = (options.part or "").partition(":")
    if side not in ("rows", "columns"):
        wanted, side = options.part or "", ""
    scope, chosen = _choose(scopes, source, wanted or None)
    signals = {name: scope.signals()[name] for name in chosen}
    if complex_ := [name for name, array in signals.items() if array.dtype.kind == "c"]:
        found = f"complex values in {list_names(complex_)}, as an FRF or a linear spectrum has"
        if len(complex_) == len(signals):
            raise DataError(f"{source} holds {found}. Give time records or PSDs.")
        notes.append(f"{source}: left out the {found}.")
        signals = {name: array for name, array in signals.items() if name not in complex_}
    if factors := [n for n, a in scope.arrays.items() if a.size == 1 and _CALIBRATION.fullmatch(n)]:
        notes.append(
            f"{source}: the values are as saved, and {list_names(factors)} is not applied."
        )
    (name, first), *_ = signals.items()
    if first.ndim > 2:
        return _stacked_spectra(scope, first, name, path)
    return iter([_table(scope, signals, source, side, options, notes)])


def _choose(scopes: list[Scope], source: str, wanted: str | None) -> tuple[Scope, list[str]]:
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


def _table(
    scope: Scope, signals: Variables, source: str, side: str, options: ReadOptions, notes: list[str]
) -> Table:
    keys, names, units = scope.keys(), scope.texts(NAMES), scope.texts(UNITS)
    rate_hz = scope.rate_hz(source)
    (name, first), *_ = signals.items()
    headings, columns = list(signals), list(signals.values())
    if first.ndim == 2:
        # Labels that all differ may be the names of the channels, and not the classes of the rows.
        labels = keys.get("label", np.empty(0))
        may_be_names = labels.dtype.kind == "U" and len(set(labels)) == min(first.shape) == len(
            labels
        )
        lengths = {len(key) for key in keys.values() if not (may_be_names and key is labels)}
        is_timed = bool(rate_hz or options.sample_rate)
        width = len(names) or len(options.columns) * ("*" not in "".join(options.columns))
        side = side or _side_of_readings(first.shape, lengths, width, is_timed)
        if not side:
            choices = (option("part", f"{scope.prefix}{name}:{s}") for s in ("rows", "columns"))
            raise DataError(
                f"{source} holds '{name}' as {len(first)} × {first.shape[1]}, and its readings may "
                f"be the rows or the columns. Give {' or '.join(choices)} to say which."
            )
        columns = list(first.T if side == "rows" else first)
        check_columns(len(columns), source)
        if may_be_names and not names and len(labels) == len(columns) != len(columns[0]):
            names = keys.pop("label").tolist()
        has_axis = is_timed or any(role_named(h) in (Role.TIME, Role.FREQUENCY) for h in keys)
        headings = names or _matrix_headings(name, columns, has_axis, source, options)
    elif len(columns) == 1 and len(names or options.columns) == 1:
        headings = names or column_names(options.columns, 1, source)
    elif sorted(names) == sorted(headings):
        headings, columns = names, [signals[name] for name in names]
    elif len(set(units)) > 1:  # MATLAB does not keep variables in the order given
        raise DataError(
            f"{source} has several units, but not which vector has which. List the vectors' "
            f"names, {list_names(headings)}, in the same order in a variable `channels`."
        )
    units = units or [scope.unit_of(own) for own in (headings if first.ndim == 1 else signals)]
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
    columns = [column.astype(np.uint8) if column.dtype == bool else column for column in columns]
    columns += [k.astype(object) if k.dtype.kind in "Ub" else k for k in keys.values()]
    units = (
        [
            "" if role_named(heading) else unit
            for heading, unit in zip(headings, units, strict=False)
        ]
        if len(set(units)) == 1
        else units
    )
    channels = parse_headings([*headings, *keys], units)
    return Table(source, channels, columns, np.arange(length) + 1, sample_rate_hz=rate_hz)


def _side_of_readings(shape: tuple[int, ...], lengths: set[int], width: int, is_timed: bool) -> str:
    """Readings go with the keys, and channels with the names. Failing both, samples are many."""
    rows, columns = shape
    for by_rows, by_columns in (
        (rows in lengths, columns in lengths),
        (columns == width, rows == width),
        (rows >= columns, is_timed and rows < columns),
    ):
        if by_rows != by_columns:
            return "rows" if by_rows else "columns"
    return ""


def _matrix_headings(
    name: str, columns: list[NDArray[Any]], has_axis: bool, source: str, options: ReadOptions
) -> list[str]:
    """Numbered after the variable. A first column that rises evenly is an axis, but of what?"""
    if options.columns:
        return column_names(options.columns, len(columns), source)
    headings = [f"{name}_{n + 1}" for n in range(len(columns))]
    steps = np.diff(columns[0].astype(float))
    if has_axis or len(steps) < _SHORTEST_AXIS or not np.ptp(steps) < 0.1 * steps.min():
        return headings
    if "psd" not in name.casefold():
        raise no_names(list(map(str, columns[0][:_SHORTEST_AXIS])), len(columns), source)
    return ["frequency_hz", *(headings[1:] if headings[2:] else [name])]


def _stacked_spectra(scope: Scope, psd: NDArray[Any], name: str, path: Path) -> Spectra:
    source = str(path)
    keys = {role_named(heading): key for heading, key in scope.keys().items()}
    names, units = scope.texts(NAMES), scope.texts(UNITS)
    lines = _lines_hz(scope, source)
    if lines is None or psd.shape[1:] != (lines.size, len(names)):
        raise DataError(
            f"{source} holds '{name}' with the shape {psd.shape}. To be read as PSDs by record, "
            "line and channel, it needs `frequency_hz` and `channels` of those sizes beside it."
        )
    channels = tuple(parse_headings(names, units * len(names) if len(units) == 1 else units))
    records, groups = (
        tuple(keys.get(role, scope.texts((f"{role}s",)))) for role in (Role.RECORD, Role.GROUP)
    )
    records = records or (record_name(path),) * (len(psd) == 1 and name in _CROSS)
    return Spectra(psd, lines.ravel(), channels, records, groups, source=source)


def _lines_hz(scope: Scope, source: str) -> NDArray[Any] | None:
    for heading, lines in scope.keys().items():
        if role_named(heading) == Role.FREQUENCY:
            axis = axis_channel(Channel.parse(heading))
            return convert(lines, axis, Channel("frequency", "Hz"), source)
    return scope.find(_LINES)


def _cross_spectra(scope: Scope, cross: NDArray[Any], path: Path) -> Spectra:
    """(record, line, channel, channel), or one record without its axis. `psd` may be left out."""
    cross = cross[np.newaxis] if cross.ndim == 3 else cross
    if cross.ndim != 4 or cross.shape[2] != cross.shape[3]:
        raise DataError(
            f"{path} holds cross-spectra of the shape {cross.shape}. Give them by line, channel "
            "and channel, after an axis of records if there are several."
        )
    psd, stated = np.diagonal(cross, axis1=2, axis2=3).real, scope.find(("psd",))
    if (
        stated is not None
        and stated.shape in (psd.shape, psd.shape[1:])
        and stated.size == psd.size
    ):
        psd = stated.reshape(psd.shape)
    spectra = _stacked_spectra(scope, psd, _CROSS[0], path)
    return replace(spectra, cross=checked_cross(cross, spectra))


def frfs_from_variables(variables: Variables, source: str) -> Frfs:
    scope = Scope("", {name.rpartition(".")[2]: array for name, array in variables.items()})
    values, lines, names = scope.find(("frf", "h")), _lines_hz(scope, source), scope.texts(NAMES)
    if values is None or lines is None or not names or values.dtype.kind != "c":
        raise DataError(
            f"{source} holds {list_names(variables)}. FRFs need a complex array `frf` by line, "
            "channel and load, with `frequency_hz` and `channels` beside it."
        )
    units = scope.texts(UNITS)
    if len(units) not in (0, 1, len(names)):
        raise DataError(
            f"{source} has {len(names)} channels, but {len(units)} units. Give one each."
        )
    channels = tuple(parse_headings(names, units * len(names) if len(units) == 1 else units))
    return Frfs(values, lines, channels, tuple(scope.texts(("loads",))), source)
