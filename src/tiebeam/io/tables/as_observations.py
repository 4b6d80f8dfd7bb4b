"""A table as observations: optional `group`, `time` and `label`; other numbers are features."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.data.channel import name_key
from tiebeam.data.observations import Observations
from tiebeam.errors import DataError
from tiebeam.io.options import ReadOptions
from tiebeam.io.tables.cells import MISSING
from tiebeam.io.tables.headings import Role, axis_channel
from tiebeam.io.tables.table import Table, commonest_spellings
from tiebeam.io.tables.times import read_times, time_column

_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]{0,14}))(?:[.,]0*)?")
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


def as_observations(table: Table, options: ReadOptions) -> tuple[Observations, list[str]]:
    """The observations in the table's order, and notes for the user."""
    _refuse_summary_row(table)
    keys = table.roles
    labels = groups = times = time_unit = None
    if (column := keys.get(Role.LABEL)) is not None:
        codes, texts = table.texts(column)
        labels = merge_labels(codes, texts)
    if (column := keys.get(Role.GROUP)) is not None and not table.is_blank(column):
        codes, texts = table.names(column)
        groups = np.array(texts, dtype=object)[codes]
    if (column := time_column(table)) is not None:
        times = _whole_if_possible(read_times(table, column, options.date_format).to_numpy())
        if times.dtype.kind in "fi" and table.holds_numbers(column):
            time_unit = axis_channel(table.channels[column]).unit
    used = [column, *map(keys.get, (Role.GROUP, Role.LABEL, Role.TIME))]
    if times is not None and (date := keys.get(Role.DATE)) is not None and date != column:
        if times.dtype.kind in "fi":
            days = read_times(table, date, options.date_format)
            _refuse_time_within_days(table, days.to_numpy(), times, groups)
        elif isinstance(times[0], np.datetime64 | pd.Timestamp):
            used.append(date)
    columns, notes = table.channel_columns(used)
    channels = tuple(table.channels[column] for column in columns)
    features = np.ascontiguousarray(table.matrix(columns, notes))
    if all(key is None for key in used) and (row := table.first_empty_row()):
        notes.append(
            f"{table.source}: left out the empty row {row}, so later rows move up. If a reading "
            "is missing there, write NaN in its cells, or add a time column."
        )
    observations = Observations(features, channels, labels, groups, times, table.source, time_unit)
    if len(repeated := _repeated_rows(observations)):
        notes.append(_describe_repeats(f"{table.source}, row {table.rows[repeated[0]]}", repeated))
    return observations, notes


def merge_labels(codes: NDArray[np.intp], texts: list[str]) -> NDArray[Any] | None:
    """One spelling for each label, the commonest. Whole numbers become integers."""
    numbers = [_WHOLE_NUMBER.fullmatch(text) for text in texts]
    present = [text not in MISSING for text in texts]
    if not any(present):
        return None
    labels: list[Any]
    if all(number for number, there in zip(numbers, present, strict=True) if there):
        labels = [int(number[1]) if number else None for number in numbers]
        return np.array(labels, dtype=np.int64 if all(present) else object)[codes]
    spellings = commonest_spellings(codes, texts)
    labels = [text if there else None for text, there in zip(spellings, present, strict=True)]
    return np.array(labels, dtype=object)[codes]


def _whole_if_possible(times: NDArray[Any]) -> NDArray[Any]:
    if times.dtype.kind == "f" and ((times == np.round(times)) & (np.abs(times) < 2**63)).all():
        return times.astype(np.int64)
    return times


def _refuse_summary_row(table: Table) -> None:
    for column, values in enumerate(table.columns):
        last = values[-1]
        is_summary = isinstance(last, str) and name_key(last).rstrip(":") in _SUMMARIES
        if is_summary and (values == last).sum() == 1:
            raise DataError(
                f"{table.locate(len(table) - 1, column)} holds '{last}', so the row looks like a "
                "summary of the others. Delete it, or rename it if it is a reading."
            )


def _refuse_time_within_days(
    table: Table, days: NDArray[Any], times: NDArray[Any], groups: NDArray[Any] | None
) -> None:
    """Hours beside a date would put the rows out of order, unlike a time that runs on."""
    rows = pd.DataFrame({"group": 0 if groups is None else groups, "day": days, "time": times})
    spans = rows.groupby(["group", "day"])["time"].agg(["min", "max"])
    if (spans["min"] <= spans.groupby("group")["max"].shift()).any():
        time, date = (table.channels[table.roles[role]].name for role in (Role.TIME, Role.DATE))
        raise DataError(
            f"{table.source} has numbers in '{time}' that begin again with each '{date}'. "
            "Write them as times of day, such as 14:30, or delete one of the two columns."
        )


def _repeated_rows(observations: Observations) -> NDArray[np.intp]:
    """Without a time, equal rows may be two readings of a steady structure."""
    if observations.times is None:
        return np.empty(0, dtype=np.intp)
    keys = pd.DataFrame({"time": observations.times, "first": observations.features[:, 0]})
    if observations.groups is not None:
        keys["group"] = pd.factorize(observations.groups)[0]
    suspects = np.flatnonzero(keys.duplicated(keep=False))
    if not len(suspects):
        return suspects
    repeats = observations.take_rows(suspects).to_frame().duplicated()
    return suspects[repeats.to_numpy(dtype=np.bool_)]


def _describe_repeats(first: str, repeated: NDArray[np.intp]) -> str:
    more = f", as do {len(repeated) - 1} more" if len(repeated) > 1 else ""
    return (
        f"{first} repeats an earlier row and its time{more}. "
        "Each is kept: delete duplicates, or they count twice."
    )
