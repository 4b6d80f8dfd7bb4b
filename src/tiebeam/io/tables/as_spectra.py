"""A table as spectra: a row for each line, of one record or of those in a `record` column."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.spectra import Spectra, same_lines
from tiebeam.data.units import convert, is_psd_unit
from tiebeam.errors import DataError
from tiebeam.io.tables.headings import Role, axis_channel
from tiebeam.io.tables.table import Table
from tiebeam.option_names import option

_ENDS_IN_DECIBELS = re.compile(r"[_ /](dB\w{0,3}|db)$")
_NAMES_ANOTHER_FUNCTION = re.compile(
    r"(?<![a-z])(amplitude|ampl|magnitude|mag|fft|frf|coherence|rms|pk|spl|db[acz]?)(?![a-z])"
    r"|(?<![a-z])(phase|real|imag|imaginary)\W*$"
    r"|(/| in ) ?(g|pa|v)$|[a-z]/s(\^?2|²)?\W*$",
    re.IGNORECASE,
)
_HERTZ = Channel("frequency", "Hz")
_NAMES_A_PSD = re.compile(r"psd|density|/ ?hz", re.IGNORECASE)


def frequency_column(table: Table) -> int | None:
    """The frequency column. Without times it may be a bare `f`, if that runs as an axis does."""
    if Role.FREQUENCY in table.roles or Role.TIME in table.roles or Channel("t") in table.channels:
        return table.roles.get(Role.FREQUENCY)
    if Channel("f") not in table.channels or table.sample_rate_hz is not None:
        return None
    lines = pd.Index(table.columns[axis := table.channels.index(Channel("f"))])
    runs = lines.is_monotonic_increasing or lines.is_monotonic_decreasing or lines.dtype == object
    return axis if runs or Role.RECORD in table.roles else None


def as_spectra(table: Table, axis: int, name: str) -> tuple[Spectra, list[str]]:
    """The spectra, with records in order of first appearance, and notes for the user."""
    keys = [axis, table.roles.get(Role.RECORD), table.roles.get(Role.GROUP)]
    columns = table.channel_columns(keys, notes := list[str]())
    channels = tuple(table.channels[column] for column in columns)
    check_psd_units(channels, table.source)
    if Role.RECORD in table.roles:
        codes, records = table.names(table.roles[Role.RECORD])
    else:
        # In a table of several records, as tiebeam writes, `Amplitude` may be a signal's name.
        _check_psd_names(channels, table.source)
        codes, records = np.zeros(len(table), dtype=np.intp), [name]
    lines = table.numbers(axis)
    table.refuse(~(lines >= 0), axis, "is empty or negative. Give each row a one-sided line.")
    frequency_hz = convert(lines, axis_channel(table.channels[axis]), _HERTZ, table.source)
    twice = "gives its record at {} again. Delete the row, or add a `record` column."
    table.refuse(pd.MultiIndex.from_arrays([codes, lines]).duplicated(), axis, twice)
    rows = np.split(np.lexsort((lines, codes)), np.cumsum(np.bincount(codes))[:-1])
    _check_same_lines([frequency_hz[own] for own in rows], records, table.source)
    values = table.matrix(columns, "spectra", notes)
    for column, own in zip(columns, values.T, strict=True):
        table.refuse(own < 0, column, "is {}. A PSD is never negative: give no decibels.")
    psd, lines_hz, groups = values[rows], frequency_hz[rows[0]], table.groups_of(np.array(rows))
    return Spectra(psd, lines_hz, channels, tuple(records), groups, source=table.source), notes


def check_psd_units(channels: Sequence[Channel], source: str) -> None:
    for channel in channels:
        unit = channel.unit or ("dB" if _ENDS_IN_DECIBELS.search(channel.name) else None)
        if unit and not is_psd_unit(unit):
            raise DataError(
                f"{source} gives '{channel.name}' in {unit}, which is not the unit of a "
                "PSD, such as g^2/Hz. Export linear PSDs, not amplitudes or decibels, choose "
                f"those with {option('channels')}, or correct the unit with {option('rename')}."
            )


def _check_psd_names(channels: Sequence[Channel], source: str) -> None:
    """Without a unit, an analyser's heading is all that tells an amplitude from a PSD."""
    for name in (channel.name for channel in channels if channel.unit is None):
        if _NAMES_ANOTHER_FUNCTION.search(name) and not _NAMES_A_PSD.search(name):
            raise DataError(
                f"{source} has the column '{name}', which is not the name of a PSD. Export linear "
                f"PSDs alone, or choose them with {option('channels')}. If this is one, state its "
                f"unit, as in {option('rename', [f'{name}={name} [g^2/Hz]'])} for g."
            )


def _check_same_lines(grids: list[NDArray[np.float64]], records: list[str], source: str) -> None:
    for record, lines in zip(records, grids, strict=True):
        if not (np.array_equal(lines, grids[0]) or same_lines(lines, grids[0])):
            odd_hz = np.setxor1d(lines, grids[0])[0]
            has, lacks = (record, records[0]) if odd_hz in lines else (records[0], record)
            raise DataError(
                f"{source}: record '{lacks}' has no line at {odd_hz:g} Hz, as '{has}' has. "
                "All records need the same lines: check for lost rows, or export them alike."
            )
