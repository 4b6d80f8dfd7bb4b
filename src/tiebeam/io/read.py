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
from tiebeam.errors import list_names, warn
from tiebeam.io.atomic import PathLike
from tiebeam.io.contents import DataFile, Paths, list_data, read_side_table
from tiebeam.io.options import DEFAULT_READING, ReadOptions
from tiebeam.io.overlap import merge_overlap
from tiebeam.io.tables.as_observations import merge_labels
from tiebeam.io.tables.headings import TEXT_ROLES

Part = TypeVar("Part")


def read_observations(path: Paths, options: ReadOptions = DEFAULT_READING) -> Observations:
    """Read one table, several, or a folder of them, matched by channel name.

    Empty cells, and columns that a file lacks, are NaN, and unlabelled rows are None. A reading
    that several files hold comes once. Groups stay text. Times are numbers, datetime64,
    timestamps in UTC where the file gives a zone, or else the file's text.
    """
    parts = _read_each(path, options, DataFile.observations)
    if len(parts) == 1:
        return parts[0]
    observations, notes = merge_overlap(join_observations(parts), parts)
    if observations.labels is not None:
        codes, found = pd.factorize(observations.labels, use_na_sentinel=False)
        texts = ["" if pd.isna(label) else str(label) for label in found]
        observations = replace(observations, labels=merge_labels(codes, texts))
    warn_all(_absent_columns(observations, parts) + notes)
    return observations


def _absent_columns(joined: Observations, parts: list[Observations]) -> list[str]:
    sources_by_lack: dict[tuple[str, ...], list[str]] = {}
    for part in parts:
        own = {channel.key for channel in part.channels}
        if lack := tuple(channel.name for channel in joined.channels if channel.key not in own):
            sources_by_lack.setdefault(lack, []).append(part.source)
    return [
        f"{list_names(sources, 3)}: no column {list_names(lack)}, which other files have. "
        "It counts as not measured there."
        for lack, sources in sources_by_lack.items()
    ]


def read_recordings(paths: Paths, options: ReadOptions = DEFAULT_READING) -> list[Recording]:
    """Read time records, whole, from one file, several, or a folder of them."""
    by_file = _read_each(paths, options, lambda file: [s.load() for s in file.records()])
    return [recording for recordings in by_file for recording in recordings]


def read_stored_spectra(paths: Paths, options: ReadOptions = DEFAULT_READING) -> Spectra:
    """Read files that hold spectra. `tiebeam.read_spectra` also takes time records."""
    return join_spectra(_read_each(paths, options, DataFile.spectra))


def _read_each(paths: Paths, options: ReadOptions, read: Callable[[DataFile], Part]) -> list[Part]:
    files, notes = list_data(paths)
    parts = []
    for path in files:
        file = DataFile.open(path, options)
        parts.append(read(file))
        notes += file.notes
    warn_all(notes)
    return parts


def read_table(path: PathLike, options: ReadOptions = DEFAULT_READING) -> pd.DataFrame:
    """Read any table. Headings are `name [unit]`; columns hold floats, or else text."""
    table = read_side_table(path, options)
    text_columns = {table.roles.get(role) for role in TEXT_ROLES}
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
