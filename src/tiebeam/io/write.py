"""Writing tables, spectra, time records and JSON. Each file appears whole or not at all."""

import gzip
import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from tiebeam.data.channel import Channel
from tiebeam.data.join import align_recordings
from tiebeam.data.recording import Recording
from tiebeam.data.spectra import Spectra
from tiebeam.errors import DataError, check_type
from tiebeam.io.atomic import PathLike, atomic_output
from tiebeam.io.formats.spectral_arrays import write_spectral_arrays
from tiebeam.io.formats.text_writer import delimited_blocks
from tiebeam.io.suffixes import (
    CROSS_SUFFIXES,
    UFF_SUFFIXES,
    check_signal_suffix,
    check_spectra_suffix,
    check_table_suffix,
)
from tiebeam.io.tables.headings import Role, role_of


@runtime_checkable
class HasFrame(Protocol):
    def to_frame(self) -> pd.DataFrame: ...


@runtime_checkable
class HasSpectra(Protocol):
    def to_spectra(self) -> Spectra: ...


def write_table(frame: pd.DataFrame | HasFrame, path: PathLike) -> None:
    """Write the columns, without the index, as .csv, .csv.gz, .tsv, .parquet or .xlsx."""
    if not isinstance(frame, pd.DataFrame) and isinstance(frame, HasFrame):
        frame = frame.to_frame()
    check_type(frame, pd.DataFrame, "Give one, or a result that has `to_frame`.")
    suffix = check_table_suffix(path)
    with atomic_output(path) as partial:
        if suffix == ".parquet":
            _uniform_text(frame).to_parquet(partial, index=False)
        elif suffix == ".xlsx":
            from tiebeam.io.formats.workbook_writer import write_workbook

            write_workbook(frame, partial, str(path))
        else:
            _write_text(frame, partial, suffix)


def _write_text(frame: pd.DataFrame, path: Path, suffix: str) -> None:
    with (
        path.open("wb") as file,
        # Without a name and a time in the gzip header, equal tables give equal bytes.
        gzip.GzipFile("", "wb", 4, file, mtime=0) if suffix == ".csv.gz" else file as target,
    ):
        target.writelines(delimited_blocks(frame, "\t" if suffix == ".tsv" else ","))


def _uniform_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Parquet has no column for a mix of text and numbers."""
    mixed = [n for n, c in frame.items() if pd.api.types.infer_dtype(c).startswith("mixed")]
    return frame.astype(dict.fromkeys(mixed, "str"))


def write_spectra(spectra: Spectra | HasSpectra, path: PathLike, *, cross: bool = False) -> None:
    """Write a spectra table, ASCII dataset 58 (.uff or .unv), or arrays (.npz or .mat).

    With `cross`, the cross-spectra are written too, which no table can hold.
    """
    found = spectra.to_spectra() if isinstance(spectra, HasSpectra) else spectra
    check_type(found, Spectra, "Give spectra or a prediction; a DataFrame goes to write_table.")
    if cross and found.cross is None:
        raise DataError(f"{found.source} holds no cross-spectra. Give time records.")
    suffix = check_spectra_suffix(path, cross)
    found = (found if cross else replace(found, cross=None)).as_stored()
    if suffix in UFF_SUFFIXES:
        from tiebeam.io.formats.uff_writer import write_uff_spectra

        write_uff_spectra(found, path)
    elif suffix in CROSS_SUFFIXES:
        write_spectral_arrays(found, path, suffix)
    else:
        _refuse_key_names(found.channels, set(Role), path)
        table = found if isinstance(spectra, Spectra) else spectra
        write_table(table if isinstance(table, HasFrame) else found, path)


def write_recording(recording: Recording, path: PathLike) -> None:
    """Write a time record's table, or ASCII dataset 58 where the name ends in .uff or .unv."""
    check_type(recording, Recording, "Give one time record; a DataFrame goes to write_table.")
    write_recordings([recording], path)


def write_recordings(recordings: Sequence[Recording], path: PathLike) -> None:
    """As `write_recording`. Several records share a table through a `record` column."""
    names = Counter(recording.name for recording in recordings)
    if len(names) < len(recordings):
        raise DataError(f"Two records are named '{names.most_common(1)[0][0]}'. Rename one.")
    if check_signal_suffix(path) in UFF_SUFFIXES:
        from tiebeam.io.formats.uff_writer import write_uff_recordings

        write_uff_recordings(recordings, path)
        return
    for recording in recordings:
        _refuse_key_names(recording.channels, set(Role) - {Role.FREQUENCY}, path)
    write_table(_recordings_frame(recordings), path)


def _recordings_frame(recordings: Sequence[Recording]) -> pd.DataFrame:
    has_groups = any(recording.group for recording in recordings)
    if len(recordings) == 1 and not has_groups:
        return recordings[0].to_frame()
    frames = {(r.name, r.group or r.name): r.to_frame() for r in align_recordings(recordings)}
    frame = pd.concat(frames, names=["record", "group", None])
    return frame.reset_index(["record", "group"] if has_groups else "record")


def _refuse_key_names(channels: Sequence[Channel], roles: set[Role], path: PathLike) -> None:
    for channel in channels:
        if (claim := role_of(channel)) and claim[0] in roles:
            raise DataError(
                f"{path} can't hold a channel named '{channel.name}', which would be read as the "
                f"table's {claim[0]} column. Rename the channel, or write a .uff file."
            )


def write_json(value: object, path: PathLike) -> None:
    """Write strict JSON: NumPy values become plain ones, and NaN and infinities become null."""
    text = json.dumps(_plain(value), indent=2, ensure_ascii=False, allow_nan=False)
    with atomic_output(path) as partial:
        partial.write_text(f"{text}\n", encoding="utf-8", errors="backslashreplace")


def _plain(value: Any) -> Any:
    if isinstance(value, np.datetime64 | pd.Timestamp | Path):
        return str(value)
    if isinstance(value, np.ndarray) and value.ndim:
        return [_plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        value = value.item()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
