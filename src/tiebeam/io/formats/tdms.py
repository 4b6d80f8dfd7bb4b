"""National Instruments TDMS files, through npTDMS, which applies the scaling."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.unit_names import plain_spelling
from tiebeam.data.units import convert
from tiebeam.errors import DataError, list_names
from tiebeam.io.formats.parts import choose_part
from tiebeam.io.limits import check_values
from tiebeam.io.options import ReadOptions
from tiebeam.io.stream import BLOCK_VALUES
from tiebeam.io.tables.headings import parse_headings
from tiebeam.io.tables.sampling import roundest_rate_hz
from tiebeam.io.tables.table import Table


def read_tdms(path: Path, options: ReadOptions, notes: list[str]) -> Iterator[Table]:
    """Blocks of rows of one group's channels."""
    # Given an open file, npTDMS leaves aside an index file, which may be stale.
    with path.open("rb") as opened:
        with _doubts_refused():
            file = TdmsFile.open(opened)
        if file.file_status.incomplete_final_segment:
            raise EOFError("its last segment is unfinished")
        channels = _choose_channels(file, path, options.part, notes)
        length, properties = len(channels[0]), channels[0].properties
        check_values(length * len(channels), str(path), path.stat().st_size * 8)  # a bit each
        _check_simultaneous(channels, path)
        units = [str(_unit(channel.properties)) for channel in channels]
        headings = parse_headings([channel.name for channel in channels], units)
        step = properties.get("wf_increment")
        axis = Channel("x", str(properties.get("wf_xunit_string", "")) or None)
        is_spectrum = bool(step) and plain_spelling(axis.unit or "") in ("Hz", "kHz")
        rate_hz = None
        if is_spectrum:
            headings.append(Channel("frequency", axis.unit))
        elif step and not (step == 1 and options.sample_rate):  # LabVIEW writes 1 for "unknown"
            step_s = convert(np.array([step]), axis, Channel("x", "s"), str(path)).item()
            rate_hz = roundest_rate_hz(step_s, 1e-9)
        done = 0
        for columns in _blocks(file, channels):
            rows = np.arange(done, done + len(columns[0]))
            if is_spectrum:
                columns.append(properties.get("wf_start_offset", 0) + rows * step)
            columns = [c.astype(np.uint8) if c.dtype == bool else c for c in columns]
            yield Table(str(path), headings, columns, rows + 1, sample_rate_hz=rate_hz)
            done += len(rows)
        if done != length:
            raise EOFError("a channel ends early")


def _blocks(file: Any, channels: list[Any]) -> Iterator[list[NDArray[Any]]]:
    """Equal runs of every channel's scaled values."""
    rows = max(1, BLOCK_VALUES // len(channels))
    with _doubts_refused():
        first_chunk = len(next(channels[0].data_chunks()))
    if first_chunk > 8 * rows and all(channel.dtype.kind != "O" for channel in channels):
        yield from _spooled_blocks(channels, rows)
        return
    chunks, ended = file.data_chunks(), False
    waiting: list[list[NDArray[Any]]] = [[] for _ in channels]
    counts = np.zeros(len(channels), dtype=np.int64)
    while not ended:
        with _doubts_refused():
            while counts.min() < rows and (chunk := next(chunks, None)) is not None:
                for n, channel in enumerate(channels):
                    if len(part := chunk[channel.group_name][channel.name]):
                        waiting[n].append(part[:])
                        counts[n] += len(part)
        ready = int(counts.min())
        if ready:
            columns = [np.concatenate(parts) for parts in waiting]
            yield [column[:ready] for column in columns]
            waiting, counts = [[column[ready:]] for column in columns], counts - ready
        ended = ready < rows


def _spooled_blocks(channels: list[Any], rows: int) -> Iterator[list[NDArray[Any]]]:
    """For a file that stores each channel in one piece, which npTDMS can only read whole."""
    with tempfile.TemporaryFile() as spool:
        places = []
        for channel in channels:
            places.append((spool.tell(), channel.dtype))
            with _doubts_refused():
                for chunk in channel.data_chunks():
                    spool.write(np.ascontiguousarray(chunk[:], channel.dtype).view(np.uint8).data)
        for start in range(0, len(channels[0]), rows):
            count, columns = min(rows, len(channels[0]) - start), []
            for offset, dtype in places:
                spool.seek(offset + start * dtype.itemsize)
                columns.append(np.frombuffer(spool.read(count * dtype.itemsize), dtype, count))
            yield columns


def _unit(properties: dict[str, Any]) -> object:
    return properties.get("unit_string") or properties.get("NI_UnitDescription") or ""


def _choose_channels(file: Any, path: Path, wanted: str | None, notes: list[str]) -> list[Any]:
    """Channels of one group that share their length and their step."""
    candidates, parts = [], []
    for group in file.groups():
        by_axis: dict[tuple[int, Any], list[Any]] = {}
        for channel in group.channels():
            axis = len(channel), channel.properties.get("wf_increment")
            by_axis.setdefault(axis, []).append(channel)
        empty = [c.name for (length, _), found in by_axis.items() for c in found if not length]
        by_axis = {axis: channels for axis, channels in by_axis.items() if axis[0]}
        for (length, step), channels in by_axis.items():
            name = group.name if len(by_axis) == 1 else f"{group.name}/{channels[0].name}"
            rate = f" at {1 / step:g} Hz" if step else ""
            parts.append(
                (name, f"{list_names((c.name for c in channels), 4)}, {length} samples{rate}")
            )
            candidates.append((channels, empty))
    if not candidates:
        raise DataError(f"{path} has no channel with samples. Export it again.")
    channels, empty = candidates[choose_part(parts, wanted, str(path), "groups of channels")]
    if empty:
        notes.append(f"{path}: left out {list_names(empty)}, where there are no samples.")
    return channels


def _check_simultaneous(channels: list[Any], path: Path) -> None:
    starts = {c.name: c.properties.get("wf_start_time") for c in channels}
    starts = {name: start for name, start in starts.items() if isinstance(start, np.datetime64)}
    if not starts or not (step := channels[0].properties.get("wf_increment")):
        return
    first, last = min(starts, key=starts.__getitem__), max(starts, key=starts.__getitem__)
    lag_s = (starts[last] - starts[first]) / np.timedelta64(1, "s")
    # Modules of one chassis start a little apart, which PSDs don't feel.
    if lag_s > max(step, 0.01 * step * len(channels[0])):
        raise DataError(
            f"{path}: channel '{last}' starts {lag_s:g} s after '{first}'. The channels of a "
            "record must cover the same time: cut them to it, or put them in separate groups."
        )


@contextmanager
def _doubts_refused() -> Iterator[None]:
    """npTDMS only logs that a file is cut short or that it left values unscaled."""

    def refuse(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and record.name != "nptdms.types":  # not odd text
            raise ValueError(record.getMessage().partition(", will attempt")[0])
        return False

    loggers = list(log_manager.loggers.values())
    for logger in loggers:
        logger.addFilter(refuse)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(refuse)
