"""Parquet tables, through pyarrow."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from tiebeam.errors import DataError
from tiebeam.io.limits import check_columns, check_expansion
from tiebeam.io.options import ReadOptions
from tiebeam.io.stream import BLOCK_VALUES
from tiebeam.io.tables.headings import parse_headings
from tiebeam.io.tables.table import Table


def read_parquet(path: Path, options: ReadOptions, notes: list[str]) -> Iterator[Table]:
    with path.open("rb") as opened:
        fields = list(pq.read_schema(opened))
        # As dictionaries, texts take memory once however often they repeat.
        file = pq.ParquetFile(opened, read_dictionary=[field.name for field in fields])
        layout = file.metadata
        check_columns(len(fields), str(path))
        groups = [layout.row_group(n) for n in range(layout.num_row_groups)]
        unpacked = sum(max(g.total_byte_size, 8 * g.num_rows * len(fields)) for g in groups)
        check_expansion(path.stat().st_size, unpacked, str(path))
        if nested := [field.name for field in fields if pa.types.is_nested(field.type)]:
            raise DataError(
                f"{path} has lists or records in the column '{nested[0]}'. "
                "Save one value a cell, and one column a channel."
            )
        channels = parse_headings([_heading(field) for field in fields])
        ranges = _named_ranges(file.schema_arrow)
        channels += parse_headings([index["name"] for index in ranges])
        done = 0
        for batch in file.iter_batches(max(1, BLOCK_VALUES // len(fields)), use_threads=False):
            rows = np.arange(done, done + len(batch))
            columns = [_column(values) for values in batch.columns]
            columns += [index["start"] + index["step"] * rows for index in ranges]
            yield Table(str(path), channels, columns, rows + 1)
            done += len(batch)


def _named_ranges(schema: Any) -> list[dict[str, Any]]:
    """pandas stores an index of evenly spaced whole numbers as a note, and not as a column."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    return [index for index in indexes if isinstance(index, dict) and index["name"]]


def _heading(field: Any) -> str:
    is_time = pa.types.is_timestamp(field.type) or pa.types.is_duration(field.type)
    return "time" if is_time and field.name == "__index_level_0__" else str(field.name)


def _column(values: Any) -> NDArray[Any]:
    if getattr(values.type, "tz", None):
        values = values.cast(pa.timestamp(values.type.unit, "UTC")).cast(pa.string())
    elif pa.types.is_dictionary(values.type):
        entries = np.array([*_column(values.dictionary), None], dtype=object)
        return np.asarray(entries[values.indices.cast(pa.int64()).fill_null(-1).to_numpy()])
    array: NDArray[Any] = values.to_numpy(zero_copy_only=False)
    return array.astype(object) if array.dtype == bool else array
