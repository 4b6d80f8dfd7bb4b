"""Opens any data file, and says what it holds: spectra, time records or observations."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
import pandas as pd

from tiebeam.data.channel import name_key
from tiebeam.data.observations import Observations
from tiebeam.data.spectra import Spectra
from tiebeam.errors import DataError, TiebeamError, list_names
from tiebeam.io.atomic import PathLike
from tiebeam.io.options import ReadOptions
from tiebeam.io.stream import RecordStream
from tiebeam.io.suffixes import Format, format_of, is_data_name, record_name
from tiebeam.io.tables.as_observations import as_observations
from tiebeam.io.tables.as_records import agreed_rate_hz, as_records, axis_column
from tiebeam.io.tables.as_spectra import as_spectra, frequency_column
from tiebeam.io.tables.headings import Role, axis_channel
from tiebeam.io.tables.table import Table, join_blocks, missing_channels
from tiebeam.io.tables.times import read_times

Paths = PathLike | Iterable[PathLike]
Kind = Literal["spectra", "records", "observations"]
Found = Iterator[Table] | list[RecordStream] | Spectra
Block = TypeVar("Block")


def list_files(paths: Paths) -> tuple[list[Path], list[str]]:
    """The files, with each folder's data files in order of name, and a note on the rest."""
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not given:
        raise DataError("No data file was given. Name at least one.")
    files, notes = [], []
    for path in given:
        if not path.exists():
            raise DataError(f"{path} does not exist. Check the name and the folder.")
        if not path.is_dir():
            files.append(path)
            continue
        # Hidden files, Excel's locks and TDMS indexes are not the user's data.
        entries = sorted(
            entry
            for entry in path.iterdir()
            if not entry.name.startswith((".", "~$")) and entry.suffix != ".tdms_index"
        )
        data = [e for e in entries if e.is_file() and is_data_name(e)]
        if not data:
            raise DataError(f"{path} holds no data files. Name the folder that has them.")
        if others := sorted(set(entries) - set(data)):
            notes.append(f"{path}: left out {list_names(e.name for e in others)}: not data files.")
        files += data
    return files, notes


class NoRowsError(DataError):
    """A table of headings alone."""


def check_file(path: Path) -> Format:
    if not path.is_file():
        raise DataError(f"{path} is not a file. Check the name and the folder.")
    form = format_of(path)
    if not path.stat().st_size:
        raise DataError(f"{path} is empty. Export or copy it again.")
    return form


@dataclass(frozen=True, eq=False)
class DataFile:
    """An opened file. Ask it for its contents once."""

    path: Path
    options: ReadOptions
    found: Found
    head: Table | None  # the first rows, if it is a table
    notes: list[str]  # for the user; complete once the contents have been read

    @classmethod
    def open(cls, path: PathLike, options: ReadOptions) -> "DataFile":
        path = Path(path)
        form = check_file(path)
        notes: list[str] = []
        with failures_reported(path):
            module = import_module(f"tiebeam.io.formats.{form.module}")
            found: Found = getattr(module, f"read_{form.module}")(path, options, notes)
        if isinstance(found, Spectra):
            return cls(path, options, found, None, notes)
        if isinstance(found, list):
            streams = [replace(s, blocks=_guarded(s.blocks, path)) for s in found]
            return cls(path, options, streams, None, notes)
        blocks = filter(len, _guarded(found, path))
        if (head := next(blocks, None)) is None:
            raise NoRowsError(f"{path} has a header but no rows of data. Export it again.")
        return cls(path, options, chain([head], blocks), head, notes)

    @property
    def holds_spectra(self) -> bool:
        if self.head is None:
            return isinstance(self.found, Spectra)
        roles = self.head.roles.keys()
        by_reading = Role.RECORD not in roles and roles & {Role.LABEL, Role.TIME, Role.DATE}
        return frequency_column(self.head) is not None and not by_reading

    @property
    def kind(self) -> Kind:
        """The likeliest meaning, for commands that take every kind."""
        if self.holds_spectra:
            return "spectra"
        if self.head is None or self.head.sample_rate_hz or self.options.sample_rate:
            return "records"
        roles, column = self.head.roles, axis_column(self.head)
        if (
            column is None
            or Role.LABEL in roles
            or (Role.GROUP in roles and Role.RECORD not in roles)
        ):
            return "observations"
        return "records" if _is_fast(self.head, column, self.options) else "observations"

    def table(self) -> Table:
        if isinstance(self.found, Spectra | list):
            held = "spectra" if self.holds_spectra else "time records"
            raise DataError(
                f"{self.path} holds {held}, not a table. For observations, pass it through "
                "`tiebeam features`; for the values as they are, through `tiebeam convert`."
            )
        return join_blocks(self.found)

    def observations(self) -> Observations:
        observations, notes = as_observations(self.table(), self.options)
        self.notes.extend(notes)
        return observations

    def spectra(self, wanted: Sequence[str] | None = None) -> Spectra:
        if isinstance(self.found, Spectra):
            if wanted is None:
                return self.found
            keys = set(map(name_key, wanted))
            if names := [channel.name for channel in self.found.channels if channel.key in keys]:
                return self.found.select_channels(names)
            raise missing_channels(str(self.path), wanted, self.found.channels)
        if self.head is None or (axis := frequency_column(self.head)) is None:
            raise DataError(f"{self.path} has no frequency column. Name it `frequency_hz`.")
        spectra, notes = as_spectra(self.table(), axis, record_name(self.path), wanted)
        self.notes.extend(notes)
        return spectra

    def records(self, wanted: Sequence[str] | None = None) -> list[RecordStream]:
        if isinstance(self.found, Spectra) or self.holds_spectra:
            raise DataError(f"{self.path} holds spectra. Give time records.")
        if isinstance(self.found, list):
            streams = [stream.keep_channels(wanted) for stream in self.found]
        else:
            streams = as_records(self.found, record_name(self.path), self.options, wanted)
        self.notes.extend(note for stream in streams for note in stream.notes)
        return [
            replace(
                stream,
                notes=self.notes,
                sample_rate_hz=agreed_rate_hz(stream.sample_rate_hz, self.options, stream.source),
            )
            for stream in streams
        ]


def _is_fast(table: Table, column: int, options: ReadOptions) -> bool:
    """Whether the times are those of a vibration record: in seconds, or less than one apart."""
    if axis_channel(table.channels[column]).unit in ("s", "ms", "us", "ns"):
        return True
    times = read_times(table, column, options.date_format).dropna()
    if isinstance(times, pd.DatetimeIndex):
        return bool((times.microsecond != 0).any())
    if times.dtype == object:
        return any("." in text and ":" in text for text in times[:100])
    if column == table.roles.get(Role.DATE):
        return False  # a spreadsheet's dates count days
    steps = np.diff(np.unique(times))
    return bool(len(steps) and np.median(steps) < 1)


def _guarded(blocks: Iterable[Block], path: Path) -> Iterator[Block]:
    with failures_reported(path):
        yield from blocks


@contextmanager
def failures_reported(path: Path) -> Iterator[None]:
    """The format libraries raise errors of any type on a damaged file."""
    form = format_of(path)
    try:
        yield
    except (TiebeamError, PermissionError):
        raise
    except ModuleNotFoundError as error:
        raise DataError(
            f"{path} is a {form.name}, which needs the package {error.name}. "
            f'In your tiebeam clone, run: pip install ".[{form.extra}]"'
        ) from error
    except BaseException as error:
        # A panic in calamine's Rust is no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise DataError(
            f"{path} is cut short, damaged or not a {form.name} ({cause}). Export or copy it again."
        ) from error
