"""The table that every tabular format is read into: named columns, and each row's place."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.data.channel import Channel, as_channels, name_key
from tiebeam.errors import DataError, list_names
from tiebeam.io.limits import check_columns, check_values
from tiebeam.io.tables.cells import MISSING, is_meant_as_number, tidy, to_number, unescape_formula
from tiebeam.io.tables.headings import Role, find_roles, role_of
from tiebeam.option_names import option

_INDEX_HEADING = re.compile(
    r"unnamed: \d+(\.\d+)?|index|level_0|__index_level_0__|#|id|n°|序号"
    r"|(row|sample|scan)([ _]?(no\.?|number|index|id|#))?|(no|nr)\.?"
)
_LOGGER_MARKS = (-999, -6999, -7999, -9999, -99999, -999999)  # written for a failed reading
_OVERLOAD = 1e36  # instruments write 9.9e37, or the largest float32


@dataclass(frozen=True, eq=False)
class Table:
    """A whole table, or a block of its rows. Cells stay as found until a column is asked for."""

    source: str
    channels: Sequence[Channel]  # a column without a heading has an empty name
    columns: Sequence[NDArray[Any]]  # numbers, datetime64, or objects with text among them
    rows: NDArray[np.int64]  # each row's number, as a spreadsheet would show it
    decimal: str = "."
    escaped: bool = False  # whether text that looks like a formula has an apostrophe before it
    sample_rate_hz: float | None = None  # where the file states one

    def __post_init__(self) -> None:
        check_columns(len(self.channels), self.source)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def roles(self) -> dict[Role, int]:
        return find_roles(self.channels)

    def locate(self, row: int, column: int) -> str:
        name = self.channels[column].name
        where = f"'{name}'" if name else f"{column + 1}"
        return f"{self.source}, row {self.rows[row]}, column {where}"

    def take(self, rows: NDArray[Any]) -> "Table":
        return replace(self, columns=[c[rows] for c in self.columns], rows=self.rows[rows])

    def texts(self, column: int) -> tuple[NDArray[np.intp], list[str]]:
        """The distinct texts in order of appearance, and which one each row has."""
        codes, found = pd.factorize(self.columns[column], use_na_sentinel=False)
        texts = [tidy(_as_text(value)) for value in found]
        if self.escaped:
            texts = [unescape_formula(text) for text in texts]
        merged, distinct = pd.factorize(np.array(texts, dtype=object))
        return merged[codes], list(distinct)

    def names(self, column: int) -> tuple[NDArray[np.intp], list[str]]:
        """As `texts`, for a column in which every row needs one."""
        codes, names = self.texts(column)
        if column == self.roles.get(Role.GROUP):  # a group typed two ways must not be split
            merged, distinct = pd.factorize(np.array(commonest_spellings(codes, names), object))
            codes, names = merged[codes], list(distinct)
        if "" in names:
            row = int((codes == names.index("")).argmax())
            raise DataError(f"{self.locate(row, column)} is empty. Fill it in on every row.")
        return codes, names

    def numbers(self, column: int) -> NDArray[np.float64]:
        """Finite numbers, with NaN where a cell is empty."""
        values = self.columns[column]
        if values.dtype.kind not in "fiu":
            codes, cells, parsed = self._parsed(column)
            if None in parsed:
                wrong = parsed.index(None)
                raise self._text_error(int((codes == wrong).argmax()), column, cells[wrong])
            values = np.array(parsed, dtype=np.float64)[codes]
        if (infinite := np.isinf(values)).any():
            raise DataError(
                f"{self.locate(int(infinite.argmax()), column)} is infinite. "
                "Correct the value, or leave the cell empty if the sensor failed."
            )
        return values.astype(np.float64, copy=False)

    def readings(self, column: int, notes: list[str] | None = None) -> NDArray[np.float64]:
        """As `numbers`, for a sensor, whose logger may write a number in place of a reading.

        Such marks are an error or, with `notes` to add to, gaps.
        """
        values = self.numbers(column)
        marked = np.abs(values) >= _OVERLOAD
        if (lowest := np.fmin.reduce(values)) in _LOGGER_MARKS:
            others = values[values > lowest]
            # A reading can have that value too, but then others come near it.
            if not len(others) or others.min() - lowest > max(2 * np.ptp(others), -lowest / 2):
                marked |= values == lowest
        if not marked.any():
            return values
        row = int(marked.argmax())
        found = (
            f"{self.locate(row, column)} is out of range ({values[row]:g}), as loggers mark a "
            "failed reading."
        )
        if notes is None:
            raise DataError(f"{found} Leave such cells empty, or cut them from a time record.")
        notes.append(f"{found} Such cells count as empty ({marked.sum()} in this column).")
        return np.where(marked, np.nan, values)

    def matrix(self, columns: Sequence[int], notes: list[str] | None = None) -> NDArray[np.float64]:
        """Readings as (row, column)."""
        return np.array([self.readings(n, notes) for n in columns]).reshape(-1, len(self)).T

    def first_empty_row(self) -> int | None:
        """The number of a row that was left out, unless every row has such a spacer."""
        steps = np.diff(self.rows)
        is_even = not len(steps) or steps.min() == steps.max()
        return None if is_even else int(self.rows[steps.argmax()]) + 1

    def holds_numbers(self, column: int) -> bool:
        """Whether the column is meant as numbers, so that text in it is a mistake."""
        kind = self.columns[column].dtype.kind
        if kind != "O":
            return kind in "fiu"
        codes, cells, parsed = self._parsed(column)
        counts = np.bincount(codes)
        filled = np.array([cell.strip() not in MISSING for cell in cells])
        numeric = filled & [
            number is not None or is_meant_as_number(cell)
            for cell, number in zip(cells, parsed, strict=True)
        ]
        has_unit = self.channels[column].unit is not None
        return has_unit or bool(4 * counts[numeric].sum() >= counts[filled].sum())

    def is_blank(self, column: int) -> bool:
        values = self.columns[column]
        return bool(
            pd.isna(values).all() if values.dtype != object else self.texts(column)[1] == [""]
        )

    def channel_columns(
        self, keys: Sequence[int | None], wanted: Sequence[str] | None = None
    ) -> tuple[list[int], list[str]]:
        """The numeric columns besides the keys in use, and a note on the columns left over."""
        # A natural frequency is a channel like any other, but no label or record number is.
        reserved = {column for role, column in self.roles.items() if role != Role.FREQUENCY}
        reserved.update(self._further_times)
        taken = reserved.union(keys)
        named = self.named_columns()
        columns = [column for column in named if column not in taken]
        if wanted is not None:
            names = set(map(name_key, wanted))
            if chosen := [column for column in columns if self.channels[column].key in names]:
                return chosen, []
            raise missing_channels(self.source, wanted, [self.channels[c] for c in columns])
        numeric = [column for column in columns if self.holds_numbers(column)]
        if not numeric:
            raise DataError(
                f"{self.source} has no channel that holds numbers; its columns are "
                f"{list_names(self.channels[c].name for c in named)}. Add a column for each one."
            )
        notes = []
        if text := sorted(set(columns) - set(numeric)):
            names_left = list_names(self.channels[column].name for column in text)
            notes.append(f"{self.source}: left out {names_left}, where there are no numbers.")
        if unused := sorted(reserved.difference(keys)):
            names_left = list_names(self.channels[column].name for column in unused)
            notes.append(f"{self.source}: left out {names_left}, which is never a channel.")
        unnamed = sorted(set(range(len(self.columns))) - set(named))
        if index := [
            str(column + 1)
            for column in unnamed
            if not (self.is_blank(column) or self._repeats_axis(column))
        ]:
            notes.append(f"{self.source}: left out column {', '.join(index)}, a saved row index.")
        return numeric, notes

    @cached_property
    def _further_times(self) -> list[int]:
        """Such as `Elapsed time` beside `timestamp`. As a feature it would give the label away."""
        claims = ((n, role_of(channel)) for n, channel in enumerate(self.channels))
        return [
            n
            for n, claim in claims
            if claim and claim[0] == Role.TIME and not self._repeats_axis(n)
        ]

    def _repeats_axis(self, column: int) -> bool:
        """Analysers write the same axis again before each channel."""
        for axis in map(self.roles.get, (Role.TIME, Role.FREQUENCY)):
            if axis is not None and axis != column and self.channels[axis] == self.channels[column]:
                if (differ := self.columns[axis] != self.columns[column]).any():
                    raise DataError(
                        f"{self.locate(int(differ.argmax()), column)} differs between columns "
                        f"{axis + 1} and {column + 1}. Export all channels on one axis."
                    )
                return True
        return False

    def named_columns(self) -> list[int]:
        """Every column but a saved index, a repeated axis and empty ones without a heading."""
        named = []
        for column, channel in enumerate(self.channels):
            # Further right, values without a heading mean that the row's cells have shifted.
            may_be_index = _INDEX_HEADING.fullmatch(channel.key) if channel.name else column == 0
            if (may_be_index and self._is_index(column)) or self._repeats_axis(column):
                continue
            if channel.name:
                named.append(column)
            elif not self.is_blank(column):
                codes, texts = self.texts(column)
                row = int(np.array([bool(text) for text in texts])[codes].argmax())
                raise DataError(
                    f"{self.locate(row, column)} holds '{texts[codes[row]][:40]}' but has no "
                    "heading. Name the column or delete it, and check the row's separators."
                )
        as_channels([self.channels[column] for column in named], self.source)
        return named

    def _is_index(self, column: int) -> bool:
        if self.channels[column].unit or not self.holds_numbers(column):
            return False
        values = self.numbers(column)
        whole = bool((values == np.round(values)).all())
        # The index of joined tables repeats, and stands first.
        return whole and (column == 0 or len(pd.unique(values)) == len(values))

    def _parsed(self, column: int) -> tuple[NDArray[np.intp], list[str], list[float | None]]:
        codes, found = pd.factorize(self.columns[column], use_na_sentinel=False)
        cells = [_as_text(value) for value in found]
        marks = (self.decimal if isinstance(value, str) else "." for value in found)
        return codes, cells, list(map(to_number, cells, marks))

    def _text_error(self, row: int, column: int, cell: str) -> DataError:
        remedy = "Correct it, or leave the cell empty if there is no value."
        if is_meant_as_number(cell):
            mark = "comma" if self.decimal == "," else "point"
            remedy = (
                f"Write plain numbers, with a decimal {mark}, a leading minus sign and no "
                f"thousands separators, or name the other mark with {option('decimal')}."
            )
        return DataError(f"{self.locate(row, column)} holds '{cell[:40]}', not a number. {remedy}")


def commonest_spellings(codes: NDArray[np.intp], texts: list[str]) -> list[str]:
    """For each text, the commonest of those that differ from it only in case or a full stop."""
    counts = np.bincount(codes, minlength=len(texts)).tolist()
    keys = [name_key(unicodedata.normalize("NFKC", text)).removesuffix(".") for text in texts]
    ranks = [(n, text.isascii(), -len(text), text) for n, text in zip(counts, texts, strict=True)]
    spelling = {key: rank[-1] for rank, key in sorted(zip(ranks, keys, strict=True))}
    return [spelling[key] for key in keys]


def missing_channels(source: str, wanted: Iterable[str], found: Iterable[Channel]) -> DataError:
    return DataError(
        f"{source} has none of the channels {list_names(wanted)}; it has "
        f"{list_names(channel.name for channel in found)}. Check the file and the channels' names."
    )


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value is pd.NaT or value != value:
        return ""
    if (
        isinstance(value, float | np.floating)
        and float(value).is_integer()
        and abs(float(value)) < 1e15
    ):
        return str(int(value))  # a workbook holds the group 7 as 7.0
    return str(value)


def join_blocks(blocks: Iterator[Table] | Sequence[Table]) -> Table:
    parts, values = [], 0
    for block in blocks:
        values += len(block) * len(block.columns)
        check_values(values, block.source)
        parts.append(block)
    if len(parts) == 1:
        return parts[0]
    columns = [np.concatenate(c) for c in zip(*(part.columns for part in parts), strict=True)]
    return replace(parts[0], columns=columns, rows=np.concatenate([part.rows for part in parts]))
