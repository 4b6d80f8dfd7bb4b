"""Reading a specification's table: frequencies or ranges, with levels or slopes."""

import re
from dataclasses import replace

import numpy as np

from tiebeam.data.channel import Channel
from tiebeam.data.unit_names import is_known
from tiebeam.data.units import convert, is_psd_unit
from tiebeam.errors import DataError, warn
from tiebeam.io.atomic import PathLike
from tiebeam.io.contents import DataFile, read_side_table
from tiebeam.io.options import ReadOptions
from tiebeam.io.read import read_stored_spectra
from tiebeam.io.suffixes import CROSS_SUFFIXES
from tiebeam.io.tables.cells import plain_number
from tiebeam.io.tables.headings import Role, role_of
from tiebeam.io.tables.table import Table
from tiebeam.sensing.results.slopes import Rows, levels_from_slopes
from tiebeam.spectral.arrays import Floats

_NUMBER = r"(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?"
_PER_OCTAVE = r"db *(?:/|per|_per_|_) *o[ck]t(?:ave)?\.?"
_SLOPE = re.compile(rf"([+-]? *{_NUMBER}) *{_PER_OCTAVE}", re.IGNORECASE)
_RANGE = re.compile(rf"({_NUMBER}) *(?:-|–|—|to|\.\.) *({_NUMBER})", re.IGNORECASE)
_STARTS_WITH_NUMBER = re.compile(r"[+−-]? *[.,]?\d")
_NO_VALUE = ("", "-", "–", "—", "flat", "Flat", "FLAT")


def read_breakpoints(
    path: PathLike, options: ReadOptions
) -> tuple[Floats, Floats, tuple[Channel, ...]]:
    """Frequencies, PSDs (breakpoint, column), and the columns."""
    may_be_arrays = str(path).lower().endswith(CROSS_SUFFIXES)
    if may_be_arrays and DataFile.open(path, options.without_layout()).head is None:
        stored = read_stored_spectra(path)
        if len(stored.records) > 1:
            raise DataError(f"{path} holds {len(stored.records)} records. A specification is one.")
        return stored.frequency_hz, stored.psd[0], stored.channels
    table, ranges, slope_columns, columns = read_side_table(path, options), [], [], {}
    for column in table.named_columns():
        channel = table.channels[column]
        claim = role_of(channel)
        if channel.key == "f" or (claim and claim[0] == Role.FREQUENCY):
            single, start, end = _cells(table, column, _RANGE)
            ends, axis = np.array([np.fmin(single, start), end]), claim[1] if claim else channel
            ranges.append(convert(ends, axis, Channel("f", "Hz"), str(path)))
        elif not any(_STARTS_WITH_NUMBER.match(text) for text in table.texts(column)[1]):
            warn(f"{path}: the column '{channel.name}' holds no numbers, and is not used.")
        elif np.isnan((found := _cells(table, column, _SLOPE))[0]).all() or re.search(
            _PER_OCTAVE, channel.heading, re.IGNORECASE
        ):
            slope_columns.append(np.fmax(*found))
        else:
            columns[_with_psd_unit(channel, str(path))] = found
    if len(ranges) != 1:
        raise DataError(f"{path} needs one frequency column. Name it frequency_hz.")
    if len(slope_columns) > 1 or (slope_columns and not columns):
        raise DataError(
            f"{path}: a column of slopes is not a PSD. Give one at most, beside levels under a "
            "heading such as 'limit [g^2/Hz]'."
        )
    curves = []
    for channel, (levels, slopes) in columns.items():
        slopes = np.where(np.isnan(slopes), slope_columns[0], slopes) if slope_columns else slopes
        rows = Rows(ranges[0][0], ranges[0][1], levels, slopes)
        curves.append(levels_from_slopes(rows, f"{path}, column '{channel.name}'"))
    if any(not np.array_equal(hz, curves[0][0], equal_nan=True) for hz, _ in curves):
        raise DataError(f"{path}: the columns step at different frequencies. Give each breakpoint.")
    lines_hz = curves[0][0] if curves else np.empty(0)
    return lines_hz, np.transpose([psd for _, psd in curves]), tuple(columns)


def _cells(table: Table, column: int, pattern: re.Pattern[str]) -> Floats:
    """(group, row): the numbers in the pattern's groups. A plain number stands in the first."""
    codes, texts = table.texts(column)
    matches = [pattern.fullmatch(plain_number(text)) for text in texts]
    parts = np.full((1 + pattern.groups, len(table)), "", object)
    for row, (code, cell) in enumerate(zip(codes, table.columns[column], strict=True)):
        if match := matches[code]:
            parts[1:, row] = [group.replace(" ", "") for group in match.groups()]
        elif texts[code] not in _NO_VALUE:
            parts[0, row] = cell
    columns = ([*table.columns[:column], part] for part in parts)
    named = table.channels[: column + 1]
    try:
        return np.array(
            [replace(table, channels=named, columns=c).numbers(column) for c in columns]
        )
    except DataError as error:
        raise DataError(
            f"{error} A cell may also hold a range such as 20-80, or a slope such as +3 dB/oct. "
            "The unit goes in the heading, as in 'limit [g^2/Hz]'."
        ) from None


def _with_psd_unit(channel: Channel, source: str) -> Channel:
    """The heading, with a unit that follows the name without brackets split off."""
    for gap in re.finditer(r"^|[ _,]+(?:in )?", "" if channel.unit else channel.name):
        if is_known(unit := channel.name[gap.end() :]) and "/" in unit:
            channel = Channel(channel.name[: gap.start()] or "limit", unit)
            break
    has_other_unit = re.search(r"(?<![a-z])(db|hz|g?rms)(?![a-z])", channel.key)
    if not is_psd_unit(channel.unit) if channel.unit else has_other_unit:
        raise DataError(
            f"{source}: '{channel.heading}' is not a PSD in a known unit. Give linear values, "
            "not decibels, under a heading such as 'limit [g^2/Hz]'."
        )
    return channel
