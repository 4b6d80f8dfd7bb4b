"""Where the header of a table stands, among titles, export details and a row of units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tiebeam.data.channel import Channel
from tiebeam.data.unit_names import is_known, looks_like_unit
from tiebeam.data.units import is_same_unit
from tiebeam.errors import DataError
from tiebeam.io.tables.cells import MISSING, is_meant_as_number, is_number
from tiebeam.io.tables.headings import (
    Role,
    axis_channel,
    bare_unit,
    find_roles,
    parse_headings,
    role_of,
)

HEAD_ROWS = 200  # the header must stand within these
_SAMPLE_ROWS = 10
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_UNITS_CAPTION = re.compile(r"(?i)(y[ _-]?(axis )?)?(units?|einheit|unités?|单位):?")
_UNIT_IN_TITLE = re.compile(rf"{_UNITS_CAPTION.pattern} ?(?<=:) ?(?P<unit>.+)")
_FAILED_READING = re.compile(
    r"(?i)[-?*]+|#.+[!?]|err(or)?|ovf|over(load|range|flow)?|open|none|invalid|fault"
)
_DATE_OR_CLOCK = re.compile(r"\d+[-/.:]\d.*")
_AMOUNT = re.compile(r"[-+<>]?[\d.,]+ ?(?P<unit>\D.*)")
# s2 and `A [mm]` are sensors, not a power and a product of units.
_SENSOR_NAME = re.compile(r"[A-Za-z]+\d( ?\(.*)?|\w+ ?\[.*")
Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    channels: list[Channel]
    first_data_row: int  # counted from 0
    optional_columns: int = 0  # at the end, which a row may lack


def find_header(head: Sequence[Row], source: str, notes: list[str]) -> Header:
    """Find the header in the first rows. Every row below it and its units is data."""
    rows = {n: [cell.strip() for cell in row] for n, row in enumerate(head) if "".join(row).strip()}
    if not rows:
        raise DataError(f"{source} is empty. Export it again.")
    numeric = _numeric_columns(list(rows.values()))
    header, keyed = _header_row(rows, numeric)
    if header is None:
        raise DataError(
            f"{source} has no header in its first {HEAD_ROWS} rows. "
            "Put a row above the numbers that names each column, such as time_s,deck,pier."
        )
    names = rows[header]
    names[0] = names[0].removeprefix("# ")  # as NumPy's savetxt marks a header
    if not names[0] and _ISO_DATE.match(list(rows.values())[-1][0]):
        names[0] = "" if Role.TIME in find_roles(parse_headings(names)) else "time"  # a saved index
    above = rows.get(header - 1, [""])
    has_units_above = _fills(above, numeric) and _are_units(above, numeric, 0.9)
    units = above if has_units_above else _stated_units(head[:header], names)
    if not (keyed or units) and all(above) and len(above) == len(names) > 1:
        notes.append(f"{source}: took row {header + 1} as the header, and left out those above.")
    below = next((position for position in rows if position > header), None)
    if below is not None and _are_units(rows[below], numeric, 0):
        _refuse_two_units(names, rows[below], f"{source}, row {below + 1}")
        return Header(parse_headings(names, rows[below]), below + 1)
    return Header(parse_headings(names, units), header + 1)


def _header_row(rows: dict[int, list[str]], numeric: list[int]) -> tuple[int | None, bool]:
    """Its position, and whether it names a key column, which leaves no doubt."""
    header, keyed = None, False
    for position, row in rows.items():
        cells = [row[column] if column < len(row) else "" for column in numeric]
        numbers = sum(map(is_number, cells))
        texts = sum(cell not in MISSING for cell in cells) - numbers
        if header is not None and numbers and not texts and len(row) > numeric[-1]:
            break
        # A saved index has no heading.
        if numbers + texts < max(len(numeric) - 1 - len(numeric) // 4, bool(numeric)):
            continue
        if find_roles(parse_headings(row)) and not (keyed and numbers):
            is_units_row = position - 1 == header and (
                _are_units(row, numeric, 0.4) or _has_unit_below_axis(rows[position - 1], row)
            )
            if header is None or not (is_units_row or row == rows[header]):
                header, keyed = position, True
        elif not keyed and texts > numbers:
            # Names differ from each other, unlike a logger's marks in a first reading.
            is_names = len(set(cells)) == len(numeric) > numbers == 0
            is_names = is_names and not _are_units(row, numeric, 0.5)
            if header is not None and _fills(rows[header], numeric):
                is_names = is_names and not any(map(_is_faulty_reading, cells))
            header = position if header is None or is_names else header
    return header, keyed


def _fills(row: Row, numeric: Sequence[int]) -> bool:
    return len(numeric) > 1 and numeric[-1] < len(row) and all(row[column] for column in numeric)


def _is_faulty_reading(cell: str) -> bool:
    amount = _AMOUNT.fullmatch(cell)
    is_amount = amount and amount["unit"] != "Hz" and is_known(amount["unit"])  # `50 Hz` is a band
    return bool(is_amount or is_meant_as_number(cell) or _FAILED_READING.fullmatch(cell))


def _has_unit_below_axis(names: Row, row: Row) -> bool:
    """`Hz` can head a table, but below `Frequency` it is the unit."""
    axis = find_roles(parse_headings(names)).get(Role.FREQUENCY, len(row))
    return axis < len(row) and is_known(bare_unit(row[axis]) or "")


def _refuse_two_units(names: Row, units: Row, place: str) -> None:
    for channel, cell in zip(parse_headings(names), units, strict=False):
        both = (axis_channel(channel).unit or "", bare_unit(cell) or "")
        if all(map(is_known, both)) and not is_same_unit(*both):
            raise DataError(
                f"{place} gives '{channel.name}' in {both[1]}, but its heading says {both[0]}. "
                "Delete the unit that is wrong."
            )


def _stated_units(details: Sequence[Row], names: Row) -> list[str]:
    """From export details: `Y unit,g,g` above each channel, or `Y unit: g` above a spectrum."""
    channels = parse_headings(names)
    is_spectrum = find_roles(channels).keys() == {Role.FREQUENCY}
    for row in reversed(details):
        if len(row) > 1 and _UNITS_CAPTION.fullmatch(row[0].strip()) and looks_like_unit(row[1]):
            return ["", *row[1:]]
        title = _UNIT_IN_TITLE.fullmatch(" ".join(row).strip("# ")) if is_spectrum else None
        unit = bare_unit(title["unit"]) if title else None
        if unit and looks_like_unit(unit) and not role_of(Channel("f", unit)):
            return ["" if role_of(channel) else unit for channel in channels]
    return []


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    """Judged by the last rows that hold numbers, which are the likeliest to be data."""
    sample: list[set[int]] = []
    for row in reversed(rows):
        if numbers := {column for column, cell in enumerate(row) if is_number(cell)}:
            sample.append(numbers)
        if len(sample) == _SAMPLE_ROWS:
            break
    fullest = max(sample, key=len, default=set())
    return sorted(fullest)


def _are_units(row: Row, numeric: Sequence[int], share: float) -> bool:
    """Whether the row holds no numbers, and units in more than this share of its cells."""
    cells = [row[column] for column in numeric if column < len(row) and row[column] not in MISSING]
    if any(is_meant_as_number(cell) and bare_unit(cell) != "1" for cell in cells):
        return False
    if any(map(_DATE_OR_CLOCK.fullmatch, row)):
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
