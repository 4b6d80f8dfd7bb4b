"""Opens any data file, and says what it holds: spectra, time records or observations."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from tiebeam.io.tables.as_observations import as_observations
from tiebeam.io.tables.as_records import agreed_rate_hz, as_records, axis_column
from tiebeam.io.tables.as_spectra import as_spectra, frequency_column
from tiebeam.io.tables.headings import Role, role_of
from tiebeam.io.tables.table import Table, join_blocks, missing_channels, without_empty_rows
from tiebeam.io.tables.times import read_times

Paths = PathLike | Iterable[PathLike]
Kind = Literal["spectra", "records", "observations"]
Found = Iterator[Table] | list[RecordStream] | Spectra
Block = TypeVar("Block")


@dataclass(frozen=True)
class Format:
    name: str
    module: str  # in io/formats, with a function `read_<module>(path, options) -> Found`
    suffixes: tuple[str, ...]
    extra: str | None = None  # the optional dependency that it needs


FORMATS = (
    Format("text table", "delimited", (".csv", ".tsv", ".txt", ".dat", ".asc", ".gz")),
    Format("workbook", "workbook", (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")),
    Format("Parquet file", "parquet", (".parquet", ".pq"), "parquet"),
    Format("NumPy archive", "npz", (".npz",)),
    Format("MATLAB file", "matlab", (".mat",), "matlab"),
    Format("TDMS file", "tdms", (".tdms",), "tdms"),
    Format("universal file", "uff", (".uff", ".unv", ".uff58", ".uf")),
)
_FORMAT_BY_SUFFIX = {suffix: form for form in FORMATS for suffix in form.suffixes}


def format_of(path: Path) -> Format:
    if (form := _FORMAT_BY_SUFFIX.get(path.suffix.lower())) is None:
        raise DataError(
            f"{path} does not end as a data file does. "
            f"Give one that ends in {', '.join(_FORMAT_BY_SUFFIX)}."
        )
    return form


def record_name(path: Path) -> str:
    """The file's name without `.csv.gz` or the like."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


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
        data = [e for e in entries if e.is_file() and e.suffix.lower() in _FORMAT_BY_SUFFIX]
        if not data:
            raise DataError(f"{path} holds no data files. Name the folder that has them.")
        if others := sorted(set(entries) - set(data)):
            notes.append(f"{path}: left out {list_names(e.name for e in others)}: not data files.")
        files += data
    return files, notes


@dataclass(frozen=True, eq=False)
class DataFile:
    """An opened file. Ask it for its contents once."""

    path: Path
    options: ReadOptions
    found: Found
    head: Table | None  # the first rows, if it is a table

    @classmethod
    def open(cls, path: PathLike, options: ReadOptions) -> "DataFile":
        path = Path(path)
        if not path.is_file():
            raise DataError(f"{path} is not a file. Check the name and the folder.")
        form = format_of(path)
        if not path.stat().st_size:
            raise DataError(f"{path} is empty. Export or copy it again.")
        with _failures_reported(path):
            module = import_module(f"tiebeam.io.formats.{form.module}")
            read: Callable[[Path, ReadOptions], Found] = getattr(module, f"read_{form.module}")
            found = read(path, options)
        if isinstance(found, Spectra):
            return cls(path, options, found, None)
        if isinstance(found, list):
            streams = [replace(s, blocks=_guarded(s.blocks, path)) for s in found]
            return cls(path, options, streams, None)
        blocks = filter(len, map(without_empty_rows, _guarded(found, path)))
        if (head := next(blocks, None)) is None:
            raise DataError(f"{path} has a header but no rows of data. Export it again.")
        return cls(path, options, chain([head], blocks), head)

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
        times = read_times(self.head, column, self.options.date_format).dropna().sort_values()
        _, channel = role_of(self.head.channels[column]) or (None, self.head.channels[column])
        if isinstance(times, pd.DatetimeIndex):
            is_fast = (times.microsecond != 0).any()
        elif times.dtype == object:
            is_fast = any("." in text and ":" in text for text in times[:100])
        else:
            steps = np.diff(np.unique(times))
            is_fast = channel.unit in ("s", "ms", "us", "ns") or (
                len(steps) and np.median(steps) < 1
            )
        return "records" if is_fast else "observations"

    def table(self) -> Table:
        if isinstance(self.found, Spectra | list):
            held = "spectra" if self.holds_spectra else "time records"
            raise DataError(
                f"{self.path} holds {held}, not a table. For observations, pass it through "
                "`tiebeam features`; for the values as they are, through `tiebeam convert`."
            )
        return join_blocks(self.found)

    def observations(self) -> tuple[Observations, list[str]]:
        return as_observations(self.table(), self.options)

    def spectra(self, wanted: Sequence[str] | None = None) -> tuple[Spectra, list[str]]:
        if isinstance(self.found, Spectra):
            if wanted is None:
                return self.found, []
            keys = set(map(name_key, wanted))
            if names := [channel.name for channel in self.found.channels if channel.key in keys]:
                return self.found.select_channels(names), []
            raise missing_channels(str(self.path), wanted, self.found.channels)
        if self.head is None or (axis := frequency_column(self.head)) is None:
            raise DataError(f"{self.path} has no frequency column. Name it `frequency_hz`.")
        return as_spectra(self.table(), axis, record_name(self.path), wanted)

    def records(self, wanted: Sequence[str] | None = None) -> list[RecordStream]:
        if isinstance(self.found, Spectra) or self.holds_spectra:
            raise DataError(f"{self.path} holds spectra. Give time records.")
        if not isinstance(self.found, list):
            return as_records(self.found, record_name(self.path), self.options, wanted)
        return [
            replace(
                stream.keep_channels(wanted),
                sample_rate_hz=agreed_rate_hz(stream.sample_rate_hz, self.options, stream.source),
            )
            for stream in self.found
        ]


def _guarded(blocks: Iterable[Block], path: Path) -> Iterator[Block]:
    with _failures_reported(path):
        yield from blocks


@contextmanager
def _failures_reported(path: Path) -> Iterator[None]:
    """The format libraries raise errors of any type on a damaged file."""
    form = format_of(path)
    try:
        yield
    except (TiebeamError, PermissionError):
        raise
    except ModuleNotFoundError as error:
        raise DataError(
            f"{path} is a {form.name}, which needs the package {error.name}. "
            f"Install it with: pip install 'tiebeam[{form.extra}]'"
        ) from error
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise DataError(
            f"{path} is cut short, damaged or not a {form.name} ({cause}). Export or copy it again."
        ) from error
