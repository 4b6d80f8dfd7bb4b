"""A DataFrame as observations, under the same rules as a table in a file."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from tiebeam.data.observations import Observations
from tiebeam.errors import DataError
from tiebeam.io.options import ReadOptions
from tiebeam.io.tables.as_observations import as_observations
from tiebeam.io.tables.headings import Role, parse_headings
from tiebeam.io.tables.summaries import without_summaries
from tiebeam.io.tables.table import Table

_FIELD_BY_ROLE = {Role.LABEL: "labels", Role.GROUP: "groups"}
_REMEDY = re.compile(r"Give `ReadOptions\(missing.*")
_FRAME_REMEDY = "Set marks to NaN, or give `tiebeam.Observations` in place of the DataFrame."
_AS_GIVEN = ReadOptions(date_format="plain")  # a DataFrame has a type for dates


def table_from_frame(frame: pd.DataFrame, source: str) -> Table:
    channels = parse_headings([str(heading) for heading in frame.columns])
    columns = [_cells(column) for _, column in frame.items()]
    return Table(source, channels, columns, np.arange(1, len(frame) + 1), options=_AS_GIVEN)


def observations_from_frame(frame: pd.DataFrame, source: str) -> tuple[Observations, list[str]]:
    """The observations, and notes for the user. Labels and groups keep their types."""
    table = table_from_frame(frame, source)
    try:
        found, notes = as_observations(without_summaries(table))
    except DataError as error:
        raise DataError(_REMEDY.sub(_FRAME_REMEDY, str(error))) from None
    typed: dict[str, Any] = {
        field: frame.iloc[:, table.roles[role]].to_numpy()
        for role, field in _FIELD_BY_ROLE.items()
        if role in table.roles and infer_dtype(table.columns[table.roles[role]]) != "string"
    }
    return replace(found, **typed), [_REMEDY.sub(_FRAME_REMEDY, note) for note in notes]


def _cells(column: "pd.Series[Any]") -> NDArray[Any]:
    if column.dtype.kind in "biuf":
        is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind != "b"
        return column.to_numpy() if is_plain else column.to_numpy(np.float64, na_value=np.nan)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_convert(None)
    return column.to_numpy() if column.dtype.kind == "M" else column.to_numpy(object)
