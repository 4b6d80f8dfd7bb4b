"""Writing one table as an Excel workbook, in which text is never a formula."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

from tiebeam.errors import SettingsError
from tiebeam.io.limits import MOST_WORKBOOK_CELLS

_MOST_ROWS, _MOST_COLUMNS = 1_048_575, 16_384  # Excel's own


def write_workbook(frame: pd.DataFrame, path: Path, shown_as: str) -> None:
    rows, columns = frame.shape
    if rows > _MOST_ROWS or columns > _MOST_COLUMNS or frame.size > MOST_WORKBOOK_CELLS:
        raise SettingsError(
            f"{shown_as} would need {rows:,} rows of {columns:,} columns, which is too much for a "
            "workbook. Write .csv or .parquet."
        )
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("tiebeam")

    def cell(value: Any) -> Any:
        if pd.isna(value):
            return None
        if getattr(value, "tzinfo", None) or value in (float("inf"), float("-inf")):
            value = str(value)  # Excel has neither zones nor infinity
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"
        text.quotePrefix = True  # stays text when someone edits the cell
        return text

    try:
        sheet.append([cell(str(heading)) for heading in frame.columns])
        for row in frame.itertuples(index=False, name=None):
            sheet.append([cell(value) for value in row])
    except BaseException:
        with suppress(Exception):  # left open, the sheet would fail again at exit
            sheet.close()
        raise
    workbook.save(path)
