"""Opens any data file, and says what it holds: spectra, time records or observations."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.data.channel import answering, as_channels
from tiebeam.data.observations import Observations
from tiebeam.data.spectra import Spectra
from tiebeam.data.unit_names import plain_spelling
from tiebeam.errors import DataError, TiebeamError, list_names
from tiebeam.io.atomic import PathLike
from tiebeam.io.mark_odds import Kind as Kind
from tiebeam.io.marks import without_marks
from tiebeam.io.model_file.signature import holds_model
from tiebeam.io.naming import kept, named_blocks, renamed, with_channels
from tiebeam.io.options import ReadOptions
from tiebeam.io.resample import resampled
from tiebeam.io.stream import RecordStream
from tiebeam.io.suffixes import ZIP_SUFFIX, Format, format_of, is_data_name, record_name
from tiebeam.io.tables.as_observations import as_observations
from tiebeam.io.tables.as_records import as_records, axis_column
from tiebeam.io.tables.as_spectra import as_spectra, check_psd_units, frequency_column
from tiebeam.io.tables.headings import Role
from tiebeam.io.tables.sampling import agreed_rate_hz
from tiebeam.io.tables.summaries import without_summaries
from tiebeam.io.tables.table import Table, join_blocks
from tiebeam.io.tables.times import read_times
from tiebeam.io.zipped import archive_of, list_members, unpack

Paths = PathLike | Iterable[PathLike]
Found = Iterator[Table] | list[RecordStream] | Spectra
Block = TypeVar("Block")
# By the time's unit, the step from which a table is more likely observations than a record.
_SLOWEST_STEPS = {"s": 60, "ms": 60e3, "us": 60e6, "ns": 60e9, "minute": 0, "hour": 0, "day": 0}


def list_files(paths: Paths) -> tuple[list[Path], list[str]]:
    """The files, with each folder's data files in order of name, and a note on the rest."""
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not given:
        raise DataError("No data file was given. Name at least one.")
    files, notes = [], []
    for path in given:
        if not path.exists() and not archive_of(path):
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
        # An archive beside other data is most likely the one that they came out of.
        data = [e for e in data if e.suffix.lower() != ZIP_SUFFIX] or data
        if not data:
            raise DataError(f"{path} holds no data files. Name the folder that has them.")
        if others := sorted(set(entries) - set(data)):
            names = list_names(entry.name for entry in others)
            notes.append(f"{path}: left out {names}: not data files, or archives beside them.")
        files += data
    return files, notes


def list_data(paths: Paths) -> tuple[list[Path], list[str]]:
    """As `list_files`, with each zip archive's data files in its place."""
    files, notes = list_files(paths)
    members = (
        list_members(f, archive, notes)
        if (archive := archive_of(f)) and not holds_model(f)
        else [f]
        for f in files
    )
    return list(chain.from_iterable(members)), notes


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
        path = unpack(path, archive) if (archive := archive_of(path)) else path
        form = check_file(path)
        notes: list[str] = []
        with failures_reported(path):
            module = import_module(f"tiebeam.io.formats.{form.module}")
            found: Found = getattr(module, f"read_{form.module}")(path, options, notes)
        if isinstance(found, Spectra):
            return cls(path, options, _named_spectra(found, options, notes), None, notes)
        if isinstance(found, list):
            streams = [_named_stream(stream, options, notes) for stream in found]
            return cls(path, options, streams, None, notes)
        blocks = named_blocks(filter(len, _guarded(found, path)), options, notes)
        blocks = filter(len, map(without_summaries, blocks))
        if (head := next(blocks, None)) is None:
            raise NoRowsError(f"{path} has a header but no rows of data. Export it again.")
        return cls(path, options, chain([head], blocks), head, notes)

    @property
    def holds_spectra(self) -> bool:
        if self.head is None:
            return isinstance(self.found, Spectra)
        roles = self.head.roles.keys()
        has_records = Role.RECORD in roles and not self.head.counts_rows(Role.RECORD)
        by_reading = not has_records and roles & {Role.LABEL, Role.TIME, Role.DATE}
        return frequency_column(self.head) is not None and not by_reading

    @property
    def kind(self) -> Kind:
        """The likeliest meaning, for commands that take every kind."""
        if self.holds_spectra:
            return "spectra"
        if self.head is None or self.head.sample_rate_hz is not None:
            return "records"
        if self.options.sample_rate or self.options.resample:
            return "records"
        roles, column = self.head.roles, axis_column(self.head)
        if (
            column is None
            or Role.LABEL in roles
            or (Role.GROUP in roles and Role.RECORD not in roles)
        ):
            return "observations"
        return "records" if _is_fast(self.head, column) else "observations"

    def table(self) -> Table:
        if isinstance(self.found, Spectra | list):
            held = "spectra" if self.holds_spectra else "time records"
            raise DataError(
                f"{self.path} holds {held}, not a table. For observations, pass it through "
                "`tiebeam features`; for the values as they are, through `tiebeam convert`."
            )
        return join_blocks(self.found)

    def observations(self) -> Observations:
        observations, notes = as_observations(self.table())
        self.notes.extend(notes)
        if self.options.resample:
            self.notes.append(f"{self.path} is read as observations, which are never resampled.")
        return observations

    def spectra(self, wanted: Sequence[str] | None = None) -> Spectra:
        if isinstance(self.found, Spectra):
            if wanted is None:
                return self.found
            columns = answering(self.found.channels, wanted, str(self.path))
            return self.found.select_channels([self.found.channels[n].name for n in columns])
        if (axis := frequency_column(table := with_channels(self.table(), wanted))) is None:
            raise DataError(f"{self.path} has no frequency column. Name it `frequency_hz`.")
        spectra, notes = as_spectra(table, axis, record_name(self.path))
        self.notes.extend(notes)
        return spectra

    def records(self, wanted: Sequence[str] | None = None) -> list[RecordStream]:
        if isinstance(self.found, Spectra) or self.holds_spectra:
            raise DataError(f"{self.path} holds spectra. Give time records.")
        if isinstance(self.found, list):
            streams = [stream.keep_channels(wanted) for stream in self.found]
        else:
            blocks = (with_channels(block, wanted) for block in self.found)
            streams = as_records(blocks, record_name(self.path), self.notes)
        streams = [replace(stream, notes=self.notes) for stream in streams]
        if rate_hz := self.options.resample:
            return [piece for stream in streams for piece in resampled(stream, rate_hz)]
        return streams


def read_side_table(path: PathLike, options: ReadOptions) -> Table:
    """A log or a specification. Options for the data's layout apply only if it needs them."""
    try:
        return DataFile.open(path, options.without_layout()).table()
    except NoRowsError:
        raise
    except DataError:
        return DataFile.open(path, replace(options, channels=())).table()


def _named_spectra(spectra: Spectra, options: ReadOptions, notes: list[str]) -> Spectra:
    if options.rename:
        spectra = replace(
            spectra, channels=renamed(spectra.channels, options, spectra.source, notes)
        )
    if options.channels:
        columns = kept(spectra.channels, options, spectra.source, notes)
        spectra = spectra.select_channels([spectra.channels[n].name for n in columns])
    check_psd_units(spectra.channels, spectra.source)
    return spectra


def _named_stream(stream: RecordStream, options: ReadOptions, notes: list[str]) -> RecordStream:
    source, rate_hz = stream.source, stream.sample_rate_hz
    channels = as_channels(renamed(stream.channels, options, source, notes), source)
    if stream.uneven_s is None:
        rate_hz = agreed_rate_hz(rate_hz, options, source)
    stream = replace(stream, channels=channels, sample_rate_hz=rate_hz)
    stream = stream.take(kept(channels, options, source, notes)) if options.channels else stream

    def locate(done: int, sample: int, column: int) -> str:
        return f"{source}, sample {done + sample + 1} of '{stream.channels[column].name}'"

    def blocks() -> Iterator[NDArray[np.float64]]:
        done = 0
        for block in stream.blocks:
            yield without_marks(block.T, partial(locate, done), "records", options, notes, rate_hz)
            done += len(block)

    return replace(stream, blocks=blocks())


def _is_fast(table: Table, column: int) -> bool:
    """Whether the times are those of a vibration record: in seconds, or less than one apart."""
    times = read_times(table, column, table.options.date_format).dropna()
    if times.dtype == object:
        return any("." in text and ":" in text for text in times[:100])
    if isinstance(times, pd.DatetimeIndex):
        times = (times - times.min()).total_seconds()
    elif column == table.roles.get(Role.DATE):
        return False  # a spreadsheet's dates count days
    steps = np.diff(np.unique(times))
    slowest = _SLOWEST_STEPS.get(plain_spelling(str(times.name or "")), 1)
    return bool(len(steps) and np.median(steps) < slowest)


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
