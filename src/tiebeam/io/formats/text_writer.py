"""A table as delimited text, several times as fast as `DataFrame.to_csv` writes it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pydantic_core import to_json

from tiebeam.io.tables.cells import escape_formula

_BLOCK_CELLS = 2**18


def delimited_blocks(frame: pd.DataFrame, separator: str) -> Iterator[bytes]:
    """The header and then the rows, in UTF-8. Numbers read back exactly, and gaps are empty."""
    mark, size = separator.encode(), 1 + _BLOCK_CELLS // max(frame.shape[1], 1)
    columns = [_prepared(column, separator) for _, column in frame.items()]
    yield mark.join(_cell(str(heading), separator) for heading in frame.columns) + b"\n"
    for start in range(0, len(frame), size):
        cells = [_cells(column[start : start + size]) for column in columns]
        # A lone empty cell is quoted, or its row would be skipped as blank.
        rows = map(mark.join, zip(*cells, strict=True)) if len(cells) > 1 else _lone(cells)
        yield b"\n".join(rows) + b"\n"


def _lone(cells: list[list[bytes]]) -> list[bytes]:
    return [cell or b'""' for column in cells for cell in column]


def _prepared(column: pd.Series, separator: str) -> np.ndarray:
    """Plain numbers as they are, and anything else as bytes, with each distinct value made once."""
    if column.dtype in (np.float64, np.int64):
        return column.to_numpy()
    codes, found = pd.factorize(column)
    if column.dtype.kind == "O":
        texts = [_cell(value, separator) for value in found.tolist()]
    else:
        texts = [value.encode() for value in pd.Series(found).astype(str).tolist()]
    return np.array([*texts, b""], dtype=object)[codes]


def _cells(values: np.ndarray) -> list[bytes]:
    if values.dtype == object:
        return list(values.tolist())
    # This formats the shortest exact digits ten times as fast as `repr`.
    listed = to_json(values.tolist())[1:-1]
    if not np.isfinite(values).all():
        listed = listed.replace(b"NaN", b"").replace(b"Infinity", b"inf")
    return listed.split(b",")


def _cell(value: object, separator: str) -> bytes:
    text = escape_formula(value) if isinstance(value, str) else str(value)
    is_plain = not any(mark in text for mark in (separator, '"', "\n", "\r"))
    return (text if is_plain else '"' + text.replace('"', '""') + '"').encode()
