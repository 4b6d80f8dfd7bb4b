"""Text tables: CSV and its relatives, plain or gzipped, Campbell TOA5 and LabVIEW tables."""

import csv
import gzip
import io
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tiebeam.data.channel import Channel
from tiebeam.errors import DataError
from tiebeam.io.formats.labview import is_labview, labview_header
from tiebeam.io.formats.toa5 import is_toa5, toa5_header
from tiebeam.io.limits import MOST_LINE_CHARACTERS, check_columns, check_expansion
from tiebeam.io.options import ReadOptions
from tiebeam.io.tables.cells import MISSING, find_decimal, is_number, unescape_formula
from tiebeam.io.tables.header import HEAD_ROWS, Header, Row, find_header
from tiebeam.io.tables.headings import Role, find_roles
from tiebeam.io.tables.table import Table
from tiebeam.option_names import option

BLOCK_CHARACTERS = 8 * 2**20
_SPACES = " "
_ROWS_OF_ONE_FORM = 12
_NUMBER_END = re.compile(r"[eE].*|[.,]\d*$|$")
_FRACTION = re.compile(r"(?<![^\s;])-?\d+[.,]\d+(?:[eE][-+]?\d+)?(?![^\s;])")
_SPACED_CELL = re.compile(r'"[^"]*"|\S+(?: [\[(]\S*[\])](?!\S))?')


@dataclass(frozen=True)
class _Layout:
    source: str
    separator: str
    decimal: str
    channels: list[Channel]
    text_columns: list[int]
    needed_cells: int  # in each row


def read_delimited(path: Path, options: ReadOptions, notes: list[str]) -> Iterator[Table]:
    """Blocks of rows, so that a long time record never has to fit in memory."""
    with _text_blocks(path, options.encoding) as next_block:
        text = next_block().removeprefix("\ufeff")
        layout, text, row = _read_head(text, str(path), options, notes)
        while text:
            table, row_count = _parse_block(text, layout, row)
            if not text.endswith("\n"):
                _check_last_number(text, layout, row + row_count - 1)
            yield table
            row += row_count
            text = next_block()


@contextmanager
def _text_blocks(path: Path, encoding: str) -> Iterator[Callable[[], str]]:
    """Yield a function that gives the next whole rows as text, and nothing at the end."""
    with path.open("rb") as packed:
        binary = gzip.GzipFile(fileobj=packed) if path.suffix.lower() == ".gz" else packed
        file = io.TextIOWrapper(binary, encoding=encoding)

        def next_block() -> str:
            text = file.read(BLOCK_CHARACTERS) + _next_line(file, path)
            if '"' in text and text.count('"') % 2:  # a quoted cell may hold line ends
                lines: list[str] = []
                while len(lines) < 100 and (line := _next_line(file, path)):
                    lines.append(line)
                    if line.count('"') % 2:
                        break
                text += "".join(lines)
            check_expansion(packed.tell(), binary.tell(), str(path))
            return text

        try:
            yield next_block
        except UnicodeError as error:
            raise DataError(
                f"{path} is not {encoding.removesuffix('-sig')} text. Name its encoding with "
                f"{option('encoding')}, such as cp1252, utf-16 or gb18030."
            ) from error
        finally:
            file.close()


def _next_line(file: io.TextIOBase, path: Path) -> str:
    line = file.readline(MOST_LINE_CHARACTERS)
    if len(line) == MOST_LINE_CHARACTERS:
        raise DataError(
            f"{path} has a line of more than {MOST_LINE_CHARACTERS:,} characters, which is the "
            "limit. Put channels in columns and samples in rows."
        )
    return line


def _read_head(
    text: str, source: str, options: ReadOptions, notes: list[str]
) -> tuple[_Layout, str, int]:
    """The layout, the text below the header, and the number of its first row."""
    lines = [f"{line}\n" for line in text.split("\n", HEAD_ROWS)[:HEAD_ROWS]]
    if lines[0].count("\0") > len(lines[0]) // 4:
        raise DataError(
            f"{source} is not {options.encoding.removesuffix('-sig')} text. If it is a table, "
            f"name its encoding with {option('encoding')}, such as utf-16-le."
        )
    check_columns(max(line.count(mark) for line in lines for mark in ",;\t"), source)
    separator = _find_separator(lines)
    reader = _split(lines, separator)
    rows, line_after = [], []
    for row in reader:
        rows.append(row)
        line_after.append(reader.line_num)
    header = _header(rows, source, notes)
    data = rows[header.first_data_row :]
    width = max(len(header.channels), *map(len, data), 0)
    check_columns(width, source)
    channels = [Channel(unescape_formula(c.name), c.unit) for c in header.channels]
    channels += [Channel("")] * (width - len(channels))
    roles = find_roles(channels)
    text_columns = [roles[role] for role in (Role.RECORD, Role.GROUP, Role.LABEL) if role in roles]
    start = sum(map(len, lines[: line_after[header.first_data_row - 1]]))
    cells = [cell for row in data for n, cell in enumerate(row[:200]) if n not in text_columns]
    if separator in ";\t" and not any(_FRACTION.fullmatch(cell) for cell in cells):
        # A record may begin with hundreds of zeros.
        later = _FRACTION.finditer(text, sum(map(len, lines)))
        cells += [match[0] for match in islice(later, HEAD_ROWS)]
    decimal = find_decimal(cells, source, options.decimal, comma_is_likely=separator == ";")
    required = channels[: len(header.channels) - header.optional_columns]
    needed = max((n + 1 for n, channel in enumerate(required) if channel.name), default=0)
    layout = _Layout(source, separator, decimal, channels, text_columns, needed)
    return layout, text[start:] or "\n", header.first_data_row + 1


def _header(rows: Sequence[Row], source: str, notes: list[str]) -> Header:
    if is_toa5(rows):
        return toa5_header(rows, source)
    return labview_header(rows, source) if is_labview(rows) else find_header(rows, source, notes)


def _split(lines: Sequence[str], separator: str) -> Any:
    """A `csv.reader` of the lines."""
    if separator == _SPACES:
        lines, separator = [_tabbed(line) for line in lines], "\t"
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _tabbed(line: str) -> str:
    cells = (
        _SPACED_CELL.findall(line.lstrip("#% ")) if re.search('["(\\[#%]', line) else line.split()
    )
    return "\t".join(cells) + "\n"


def _find_separator(lines: Sequence[str]) -> str:
    """The mark that frees the most numbers in the last rows, and that splits a header too."""
    filled = [line for line in lines if line.strip()]
    candidates = []
    for separator in ("\t", ";", ",", "|", _SPACES):
        rows = [row for row in _split(filled[-9:], separator) if "".join(row).strip()][-3:]
        width = sorted([*map(len, rows), 0])[(len(rows) + 1) // 2]
        numbers = sum(is_number(cell) for row in rows for cell in row[:200])
        if width > 1 and (numbers or separator != _SPACES):
            has_header = any(
                len(row) >= max(2, width - 1) and not all(map(is_number, row))
                for row in _split(filled[:-1] or filled, separator)
            )
            candidates.append((has_header, separator != _SPACES and numbers, separator))
    has_header, _, separator = max(candidates, key=lambda c: c[:2], default=(False, 0, ","))
    one_column = not has_header and all(is_number(line) for line in filled[1:][-8:])
    return ";" if one_column else separator  # in one column, a comma is a decimal mark


def _parse_block(text: str, layout: _Layout, first_row: int) -> tuple[Table, int]:
    """The block's table, and how many rows it took up, counting empty ones."""
    separator, width = layout.separator, len(layout.channels)
    text = text.replace("\0", " ")  # pandas would end the cell there
    if separator == _SPACES:
        text, separator = "".join(map(_tabbed, text.removesuffix("\n").split("\n"))), "\t"
    count = text.count("\n") + (not text.endswith("\n"))
    frame = None
    if text.count(separator) == count * (width - 1):
        frame = _parse_regular(text, separator, layout)
    rows = np.arange(first_row, first_row + count)
    # A row of bare separators is no row, but one of NaNs is, and pandas can't tell them apart.
    if frame is None or len(frame) != count or frame.select_dtypes(float).isna().all(axis=1).any():
        text, numbers, count = _regular_rows(text, separator, layout, first_row)
        frame, rows = _parse_regular(text, separator, layout), np.array(numbers, dtype=np.int64)
    if frame is None or len(frame) != len(rows):
        raise DataError(f"{layout.source} has unpaired quotes from row {first_row} on. Pair them.")
    is_float = (frame.dtypes == np.float64).to_numpy()
    floats = iter(frame.loc[:, is_float].to_numpy().T)  # at once, which matters with thousands
    columns = [next(floats) if is_float[n] else frame[n].to_numpy() for n in range(width)]
    return Table(layout.source, layout.channels, columns, rows, layout.decimal, escaped=True), count


def _check_last_number(text: str, layout: _Layout, row: int) -> None:
    """A file cut within its last number still parses, and 1.5e-08 becomes 1.5."""
    lines = text.rsplit("\n", _ROWS_OF_ONE_FORM + 1)[1:]
    cells = [line.rpartition(layout.separator)[2].strip() for line in lines]
    if len(cells) <= _ROWS_OF_ONE_FORM or not all(map(is_number, cells)):
        return
    # The digits of the exponent, or else the decimals.
    *above, last = [re.sub(r"\d", "0", _NUMBER_END.findall(cell)[0]) for cell in cells]
    if len(set(above)) == 1 and last != above[0] and ("e" in above[0].lower() or last < above[0]):
        raise DataError(
            f"{layout.source}, row {row} ends in '{cells[-1]}', which is shorter than the numbers "
            "above it. If the file was cut short, export it again; otherwise end the row with a "
            "line break."
        )


def _parse_regular(text: str, separator: str, layout: _Layout) -> pd.DataFrame | None:
    width = len(layout.channels)
    # An empty first row fixes the width, or pandas would take surplus cells for an index.
    empty_row = '""' + separator * (width - 1) + "\n"
    data = (empty_row + text).encode()

    def parse(**how: Any) -> pd.DataFrame:
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            decimal=layout.decimal,
            header=None,
            converters=dict.fromkeys(layout.text_columns, sys.intern),  # keeps the group "007"
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            **how,
        )
        return frame.iloc[1:]

    try:
        frame = parse(keep_default_na=False, na_values=list(MISSING))
    except pd.errors.ParserError:
        return None
    # "NA" may be a name. Marks for each column would say so, but are slow with thousands.
    if doubtful := [column for column in layout.text_columns if frame[column].hasnans]:
        frame[doubtful] = parse(usecols=layout.text_columns, na_filter=False)[doubtful]
    return frame


def _regular_rows(
    text: str, separator: str, layout: _Layout, first_row: int
) -> tuple[str, list[int], int]:
    """The text without empty rows, each row's number, and the count with the empty ones."""
    width, needed = len(layout.channels), layout.needed_cells
    regular, numbers, number = io.StringIO(), [], first_row - 1
    writer = csv.writer(regular, delimiter=separator, lineterminator="\n")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for number, row in enumerate(reader, first_row):
        if not row or not "".join(row).strip():
            continue
        if len(row) < needed or "".join(row[width:]).strip():
            raise DataError(
                f"{layout.source}, row {number} ('{separator.join(row)[:40].strip()}') has "
                f"{len(row)} cells, but the header has {needed}. If the file was cut short, export "
                "it again; otherwise correct or delete the row."
            )
        writer.writerow(row[:width])
        numbers.append(number)
    return regular.getvalue(), numbers, number - first_row + 1
