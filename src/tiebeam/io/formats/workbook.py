"""Excel workbooks, through python-calamine."""

import re
import zipfile
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from python_calamine import CalamineWorkbook, SheetTypeEnum

from tiebeam.data.channel import Channel
from tiebeam.errors import DataError, list_names
from tiebeam.io.formats.parts import choose_part
from tiebeam.io.limits import MOST_WORKBOOK_CELLS, check_expansion, check_values, check_zip
from tiebeam.io.options import ReadOptions
from tiebeam.io.tables.cells import find_decimal, is_number
from tiebeam.io.tables.header import HEAD_ROWS, find_header
from tiebeam.io.tables.headings import TEXT_ROLES, find_roles
from tiebeam.io.tables.table import Table

# The place of a cell that has content: `<c r="B7"><v>`, but not `<c r="B7" s="1"/>`.
_FILLED_CELL = re.compile(rb"""\br ?= ?["']([A-Za-z]*)(\d+)["'][^<>]{0,200}(?<!/)>""")
_SHARED_TEXT = re.compile(rb"""\bt=["']s["'][^<>]{0,200}><(?:\w+:)?v>(\d+)<""")
# A formula whose result is empty text has the type `str`.
_UNCALCULATED = re.compile(
    rb"""<c r="(\w+)"(?![^<>]*t="str")[^<>]{0,200}><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>"""
)
_Range = tuple[tuple[int, int], tuple[int, int]]  # first and last (row, column)


def read_workbook(path: Path, options: ReadOptions, notes: list[str]) -> Iterator[Table]:
    if zipfile.is_zipfile(path):
        _check_cells(path, notes)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        names = [s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        parts = (
            [(names[0], "a sheet")]
            if len(names) == 1
            else _data_sheets(workbook, names, path, notes)
        )
        name, _ = parts[choose_part(parts, options.part, str(path), "sheets")]
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    source = f"{path}, sheet '{name}'" if len(parts) > 1 else str(path)
    filled = [n for n, row in enumerate(rows) if any(str(cell).strip() for cell in row)]
    _fill_down(rows, filled, sheet.merged_cell_ranges, source)
    head = [[_text(cell) for cell in row] for row in rows[: HEAD_ROWS + (options.header_row or 0)]]
    channels, first_row = find_header(head, source, options, notes)
    filled = [n for n in filled if n >= first_row]
    data = [rows[n] for n in filled]
    channels += [Channel("")] * (len(rows[0]) - len(channels))
    roles = find_roles(channels)
    readings = set(range(len(channels))) - {*map(roles.get, TEXT_ROLES)}
    typed = [cell for row in data for n in readings if isinstance(cell := row[n], str)]
    decimal = find_decimal([typed], source, options.decimal, "")
    columns = [_column(cells) for cells in zip(*data, strict=True)]
    yield Table(source, channels, columns, np.array(filled, dtype=np.int64) + 1, decimal)


def _fill_down(
    rows: list[list[Any]], filled: list[int], merges: Sequence[_Range], source: str
) -> None:
    """A cell merged down, such as a label beside its readings, holds for each of the filled rows.

    One merged across stays in its first column: it is a title, and no second sensor's value.
    """
    count = 0
    for (top, column), (bottom, _) in merges:
        covered = filled[bisect_right(filled, top) : bisect_right(filled, bottom)]
        check_values(count := count + len(covered), source, MOST_WORKBOOK_CELLS)
        for row in covered if column < len(rows[0]) else ():
            rows[row][column] = rows[top][column]


def _data_sheets(
    workbook: CalamineWorkbook, names: list[str], path: Path, notes: list[str]
) -> list[tuple[str, str]]:
    """The name and size of each sheet that has numbers."""
    parts, text_only = [], []
    for name in names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        if any(is_number(_text(cell)) for row in sheet.to_python(nrows=HEAD_ROWS) for cell in row):
            parts.append((name, f"{sheet.height} rows, {sheet.width} columns"))
        elif sheet.height:
            text_only.append(name)
    if not parts:
        raise DataError(f"{path} has no sheet with numbers. Export it again.")
    if text_only:
        notes.append(f"{path}: left out the sheets without numbers, {list_names(text_only)}.")
    return parts


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(getattr(cell, "value", cell))  # an error, such as #DIV/0!, has a value


def _column(cells: Sequence[Any]) -> NDArray[Any]:
    numbers = (float, int)
    if all(type(cell) in numbers or cell == "" for cell in cells):
        return np.array([np.nan if cell == "" else cell for cell in cells], dtype=np.float64)
    return np.array([c if type(c) in numbers else _text(c) for c in cells], dtype=object)


def _check_cells(path: Path, notes: list[str]) -> None:
    """Refuse a sheet too large for memory, and note formulas that were saved without a value.

    Calamine fills the rectangle up to the farthest cell, and copies shared text to each.
    """
    packed_bytes = path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        check_zip(archive, packed_bytes, str(path))
        shared = [name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")]
        texts = re.split(rb"<(?:\w+:)?si\b", archive.read(shared[0]))[1:] if shared else []
        text_bytes, uncalculated = 0, None
        for name in archive.namelist():
            rows = columns = 1
            with archive.open(name) as member:
                tail = b""
                while block := member.read(2**22):
                    places = _FILLED_CELL.findall(tail + block)
                    rows = max([rows, *(int(row) for _, row in places)])
                    columns = max([columns, *map(_column_number, {c for c, _ in places})])
                    text_bytes += sum(len(texts[int(n)]) for n in _SHARED_TEXT.findall(block))
                    uncalculated = uncalculated or _UNCALCULATED.search(block)
                    tail = block[-300:]
            check_values(rows * columns, f"A sheet of {path}", MOST_WORKBOOK_CELLS)
        check_expansion(packed_bytes, text_bytes, str(path))
    if uncalculated:
        notes.append(
            f"{path} has formulas without a saved value, such as in {uncalculated[1].decode()}, "
            "which count as empty. Open it in a spreadsheet program and save it."
        )


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1][:9]))
