"""Reading observations, time records and plain tables from any supported file."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from tiebeam.data.join import join_observations, join_spectra
from tiebeam.data.observations import Observations
from tiebeam.data.recording import Recording
from tiebeam.data.spectra import Spectra
from tiebeam.errors import warn
from tiebeam.io.atomic import PathLike
from tiebeam.io.contents import DataFile, Paths, list_files
from tiebeam.io.options import DEFAULT_READING, ReadOptions
from tiebeam.io.tables.as_observations import describe_repeats, merge_labels, repeated_rows
from tiebeam.io.tables.headings import Role

Part = TypeVar("Part")


def read_observations(path: Paths, options: ReadOptions = DEFAULT_READING) -> Observations:
    """Read one table, several, or a folder of them, matched by channel name.

    Empty cells are NaN and unlabelled rows are None. Groups stay text. Times are numbers,
    datetime64, timestamps in UTC where the file gives a zone, or else the file's text.
    """
    parts = _read_each(path, options, DataFile.observations)
    observations = join_observations(parts)
    if len(parts) > 1 and observations.labels is not None:
        codes, found = pd.factorize(observations.labels, use_na_sentinel=False)
        texts = ["" if pd.isna(label) else str(label) for label in found]
        observations = replace(observations, labels=merge_labels(codes, texts))
    if len(parts) > 1:
        _warn_of_overlap(observations, parts)
    return observations


def _warn_of_overlap(joined: Observations, parts: list[Observations]) -> None:
    """Two downloads from a logger share rows, and so does a folder with its own joined table."""
    starts = np.cumsum([0, *map(len, parts)])
    within = [start + repeated_rows(part) for start, part in zip(starts, parts, strict=False)]
    if len(repeated := np.setdiff1d(repeated_rows(joined), np.concatenate(within))):
        part = int(np.searchsorted(starts, repeated[0], side="right")) - 1
        row = repeated[0] - starts[part] + 1
        warn(describe_repeats(f"{parts[part].source}, data row {row}", repeated))


def read_recordings(paths: Paths, options: ReadOptions = DEFAULT_READING) -> list[Recording]:
    """Read time records, whole, from one file, several, or a folder of them."""
    by_file = _read_each(paths, options, lambda file: [s.load() for s in file.records()])
    return [recording for recordings in by_file for recording in recordings]


def read_stored_spectra(paths: Paths, options: ReadOptions = DEFAULT_READING) -> Spectra:
    """Read files that hold spectra. `tiebeam.read_spectra` also takes time records."""
    return join_spectra(_read_each(paths, options, DataFile.spectra))


def _read_each(paths: Paths, options: ReadOptions, read: Callable[[DataFile], Part]) -> list[Part]:
    files, notes = list_files(paths)
    parts = []
    for path in files:
        file = DataFile.open(path, options)
        parts.append(read(file))
        notes += file.notes
    warn_all(notes)
    return parts


def read_table(path: PathLike, options: ReadOptions = DEFAULT_READING) -> pd.DataFrame:
    """Read any table. Headings are `name [unit]`; columns hold floats, or else text."""
    table = DataFile.open(path, options).table()
    text_columns = {table.roles.get(role) for role in (Role.RECORD, Role.GROUP, Role.LABEL)}
    columns = {}
    for column in table.named_columns():
        heading = table.channels[column].heading
        if column not in text_columns and table.holds_numbers(column):
            columns[heading] = table.numbers(column)
        else:
            codes, texts = table.texts(column)
            columns[heading] = np.array([text or None for text in texts], dtype=object)[codes]
    return pd.DataFrame(columns)


def warn_all(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        warn(note)
