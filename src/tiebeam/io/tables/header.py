"""Where the header of a table stands, among titles, export details and a row of units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tiebeam.data.channel import Channel
from tiebeam.data.unit_names import looks_like_unit
from tiebeam.errors import DataError
from tiebeam.io.tables.cells import MISSING, is_number
from tiebeam.io.tables.headings import Role, bare_unit, find_roles, parse_headings

HEAD_ROWS = 200  # the header must stand within these
_SAMPLE_ROWS = 10
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_UNITS_CAPTION = re.compile(r"(?i)(y[ _-]?(axis )?)?(units?|einheit|unités?|单位):?")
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
            is_units_row = position - 1 == header and _are_units(row, numeric, 0.4)
            if header is None or not (is_units_row or row == rows[header]):
                header, keyed = position, True
        elif not keyed and texts > numbers:
            # Names differ from each other, unlike a logger's ERR or -- in a first reading.
            is_names = len(set(cells)) == len(numeric) > numbers == 0
            is_names = is_names and not _are_units(row, numeric, 0.5)
            header = position if header is None or is_names else header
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
    is_full = len(numeric) > 1 and numeric[-1] < len(above) and all(above[n] for n in numeric)
    units = above if is_full and _are_units(above, numeric, 0.9) else _stated_units(head[:header])
    if not (keyed or units) and all(above) and len(above) == len(names) > 1:
        notes.append(f"{source}: took row {header + 1} as the header, and left out those above.")
    below = next((position for position in rows if position > header), None)
    if below is not None and _are_units(rows[below], numeric, 0):
        return Header(parse_headings(names, rows[below]), below + 1)
    return Header(parse_headings(names, units), header + 1)


def _stated_units(details: Sequence[Row]) -> list[str]:
    """From a row of export details such as `Y unit,g,g`, which has a unit above each channel."""
    for row in reversed(details):
        if len(row) > 1 and _UNITS_CAPTION.fullmatch(row[0].strip()) and looks_like_unit(row[1]):
            return ["", *row[1:]]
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
    if any(is_number(cell) and cell != "1" for cell in cells):
        return False
    units = sum(
        cell[0] + cell[-1] in ("[]", "()")
        or (looks_like_unit(bare_unit(cell) or "") and not _SENSOR_NAME.fullmatch(cell))
        for cell in cells
    )
    return units > share * len(cells) or (bool(cells) and not any(map(bare_unit, cells)))
