"""Where the header of a table stands, among titles, export details and a row of units."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from tiebeam.data.channel import Channel
from tiebeam.data.unit_names import is_known, looks_like_unit
from tiebeam.data.units import is_same_unit
from tiebeam.errors import DataError
from tiebeam.io.naming import column_names, no_names
from tiebeam.io.options import ReadOptions
from tiebeam.io.tables.cells import MISSING, is_meant_as_number, is_number
from tiebeam.io.tables.headings import Role, axis_channel, bare_unit, find_roles, parse_headings
from tiebeam.option_names import option

HEAD_ROWS = 200  # the header must stand within these
_SAMPLE_ROWS = 10
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_UNITS_CAPTION = re.compile(r"(?i)(y[ _-]?(axis )?)?(units?|einheit|unités?|单位):?")
_UNIT_IN_TITLE = re.compile(
    rf"(?i)(?P<x>(x|time|freq\w*|horizontal)[ _-]?(axis )?)?{_UNITS_CAPTION.pattern[4:]}"
    r"(?(x)[ :=]+|(?<=:) ?)(?P<unit>.+)"
)
_DIGIT_FIRST = re.compile(r"[-+(.]*\d")
_DATE_OR_CLOCK = re.compile(r"\d+[-/.:]\d.*")
# s2 and `A [mm]` are sensors, not a power and a product of units.
_SENSOR_NAME = re.compile(r"[A-Za-z]+\d( ?\(.*)?|\w+ ?\[.*")
Row = Sequence[str]
Header = tuple[list[Channel], int]  # and the first row of data, counted from 0


def find_header(head: Sequence[Row], source: str, options: ReadOptions, notes: list[str]) -> Header:
    """Find the header in the first rows. Every row below it and its units is data."""
    rows = {n: [cell.strip() for cell in row] for n, row in enumerate(head) if "".join(row).strip()}
    if not rows:
        raise DataError(f"{source} is empty. Export it again.")
    numeric = _numeric_columns(list(rows.values()))
    header = (options.header_row or 0) - 1
    # The option holds for every file of a command, and in this one the row may lie among the data.
    is_data = header - 1 in rows and _is_reading(rows.get(header, []), numeric, options)
    if options.header_row is None or is_data or header not in (-1, *rows):
        notes += [f"{source} has no names in row {header + 1}."] * bool(options.header_row)
        options = replace(options, header_row=None)
        header = _header_row(rows, numeric, source, options)
    # Below a header that the user has named, details may come before the readings.
    readings = (n for n, row in rows.items() if n > header and _is_reading(row, numeric, options))
    first = next(readings, header + 1)
    if header < 0 or (options.columns and options.header_row):
        data = [row for n, row in rows.items() if n >= first]
        width = max((n + 1 for row in data for n, cell in enumerate(row) if cell), default=0)
        if not options.columns:
            raise no_names([row[0] for row in data], width, source)
        notes += [f"{source}: the readings start in row {first + 1}."] * (first > header + 1)
        return parse_headings(column_names(options.columns, width, source)), first
    if options.columns:
        replace_it = option("header-row", header + 1)
        notes.append(f"{source} keeps its own names. Give {replace_it} to replace them.")
    names = rows[header]
    names[0] = names[0].removeprefix("# ")  # as NumPy's savetxt marks a header
    if not names[0] and _ISO_DATE.match(list(rows.values())[-1][0]):
        names[0] = "" if Role.TIME in find_roles(parse_headings(names)) else "time"  # a saved index
    above = rows.get(header - 1, [""])
    has_units_above = _fills(above, numeric) and _are_units(above, numeric, 0.9)
    units = above if has_units_above else _stated_units(head[:header], names)
    below, start = next((n for n in rows if n > header), header), header + 1
    if header < below < first + (first == start) and _are_units(rows[below], numeric, 0):
        _refuse_two_units(names, rows[below], f"{source}, row {below + 1}")
        units, start = rows[below], below + 1
    details = [n for n in rows if start <= n < first]
    if details and options.header_row:
        notes.append(f"{source}: left out rows {start + 1} to {first}, which hold no readings.")
        start = first
    elif details and numeric[1:] and not any(map(_DIGIT_FIRST.match, rows[details[0]])):
        raise _open_header(rows, [header, details[0]], source)
    return parse_headings(names, units, is_row=True), start


def _header_row(
    rows: dict[int, list[str]], numeric: list[int], source: str, options: ReadOptions
) -> int:
    """Of the rows above the readings, the one that names the columns, or -1 if none does."""
    found: list[int] = []
    keyed, has_readings_above = None, False
    # A saved index has no heading, and a title doesn't fill the row.
    fewest = len(numeric) if options.columns else len(numeric) - 1 - len(numeric) // 4
    for position, row in rows.items():
        cells = [row[n] for n in numeric if n < len(row) and row[n] not in MISSING]
        numbers = sum(map(is_number, cells))
        has_keys = bool(find_roles(parse_headings(row))) and not (keyed is not None and numbers)
        if found and _is_reading(row, numeric, options):
            break
        if len(cells) < max(fewest, bool(numeric)) or len(row) == 1 < len(numeric):
            continue
        if row[0][-1:] == ":" != row[-1][-1:]:  # a caption and its value
            continue
        above = rows.get(position - 1, [""])
        # `Hz` can head a table, but below `Frequency` it is the unit.
        axis = find_roles(parse_headings(above[: len(row)])).get(Role.FREQUENCY)
        is_units = axis is not None and is_known(bare_unit(row[axis]) or "")
        is_units = is_units or _are_units(row, numeric, 0.4)
        if is_units and (position - 1 in found or _fills(above, numeric)):
            found = found if position - 1 in found else [position - 1]
        elif has_keys and (keyed is None or row != rows[keyed]):
            found, keyed = [position], position
        elif keyed is None and 2 * numbers < len(cells):
            # An empty row sets details apart, and a row with holes is no rival to a full one.
            rivals = [position - 1] * (position - 1 in found and _fills(above, numeric))
            rivals *= not _are_units(above, numeric, 0.4)
            found = rivals if rivals and not _fills(row, numeric) else [*rivals, position]
        elif not found and numbers == len(numeric) and all(map(is_number, filter(None, row))):
            has_readings_above = True
    if found and (found[1:] or has_readings_above) and keyed is None:
        raise _open_header(rows, [-1] * has_readings_above + found, source)
    return found[-1] if found else -1 if numeric else min(rows)


def _open_header(rows: dict[int, list[str]], choices: list[int], source: str) -> DataError:
    return DataError(
        f"{source} leaves open which row names the columns: row {choices[-1] + 1} holds "
        f"'{' '.join(rows[choices[-1]])[:40]}'. If that is a faulty reading, correct it. Else give "
        f"{' or '.join(option('header-row', n + 1) for n in choices)} for the names."
    )


def _is_reading(row: Row, numeric: Sequence[int], options: ReadOptions) -> bool:
    cells = [row[n] for n in numeric if n < len(row) and row[n] not in MISSING]
    is_full = len(row) > max(numeric, default=len(row))
    return is_full and bool(cells) and all(is_number(c) or c in options.missing for c in cells)


def _fills(row: Row, numeric: Sequence[int]) -> bool:
    return len(numeric) > 1 and numeric[-1] < len(row) and all(row[column] for column in numeric)


def _refuse_two_units(names: Row, units: Row, place: str) -> None:
    for channel, cell in zip(parse_headings(names), units, strict=False):
        both = (axis_channel(channel).unit or "", bare_unit(cell) or "")
        if all(map(is_known, both)) and not is_same_unit(*both):
            raise DataError(
                f"{place} gives '{channel.name}' in {both[1]}, but its heading says {both[0]}. "
                "Delete the unit that is wrong."
            )


def _stated_units(details: Sequence[Row], names: Row) -> list[str]:
    """From details: `Y unit,g,g` above each channel, `Time unit: ms`, or a spectrum's `Unit: g`."""
    channels, units = parse_headings(names), [""] * len(names)
    is_spectrum = find_roles(channels).keys() == {Role.FREQUENCY}
    for row in details:
        title = _UNIT_IN_TITLE.fullmatch(" ".join(row).strip("# "))
        unit = (bare_unit(title["unit"]) if title else None) or ""
        axis = find_roles([Channel("x", unit)])
        if len(row) > 1 and _UNITS_CAPTION.fullmatch(row[0].strip()) and looks_like_unit(row[1]):
            units[1 : len(row)] = row[1:]
        elif title and looks_like_unit(unit) and (axis if title["x"] else is_spectrum and not axis):
            for n, channel in enumerate(channels):
                is_meant = find_roles([Channel(channel.name, unit)]) == axis
                units[n] = unit if is_meant and not axis_channel(channel).unit else units[n]
    return units


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    """Judged by the last rows that hold numbers, but not by the first, which may be the header."""
    found = ([n for n, cell in enumerate(row) if is_number(cell)] for row in rows[:0:-1] or rows)
    return max(islice(filter(None, found), _SAMPLE_ROWS), key=len, default=[])


def _are_units(row: Row, numeric: Sequence[int], share: float) -> bool:
    """Whether the row holds no numbers, and units in more than this share of its cells."""
    cells = [row[column] for column in numeric if column < len(row) and row[column] not in MISSING]
    if any(is_meant_as_number(cell) and bare_unit(cell) != "1" for cell in cells):
        return False
    if any(map(_DATE_OR_CLOCK.fullmatch, row)) or {"A", "B"} <= {*cells}:
        return False
    units = sum(
        cell[0] + cell[-1] in ("[]", "()")
        or (looks_like_unit(bare_unit(cell) or "") and not _SENSOR_NAME.fullmatch(cell))
        for cell in cells
    )
    if cells and not any(map(bare_unit, cells)):
        # Dashes beside a label or a name stand for readings, and not for units.
        return all(looks_like_unit(bare_unit(cell) or "-") for cell in row)
    return units > share * len(cells)
