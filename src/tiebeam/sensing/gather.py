"""Spectra from whatever the user names: spectra tables, time records, or folders of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tiebeam.data.join import join_spectra
from tiebeam.data.spectra import Spectra, WelchSettings
from tiebeam.io.contents import DataFile, Paths, list_files
from tiebeam.io.options import DEFAULT_READING, ReadOptions
from tiebeam.io.read import warn_all
from tiebeam.parallel import run_tasks
from tiebeam.sensing.welch import complete_settings, cross_budget_bytes, stream_spectra

_Sizes = list[tuple[float, int]]  # the sample rate in Hz and the length of each time record


def read_spectra(
    paths: Paths,
    *,
    welch: WelchSettings | None = None,
    cross: bool | None = None,
    channels: Sequence[str] | None = None,
    options: ReadOptions = DEFAULT_READING,
) -> Spectra:
    """Read spectra, or estimate them from time records, in the first file's units.

    Parameters
    ----------
    paths
        One file or folder, or several. A folder's files are read in order of name.
    welch
        The resolution and band for time records. Pass an earlier result's `welch` to get its
        grid again at any sample rate. Files that hold spectra are read as they are.
    cross
        Whether time records also give cross-spectra; None keeps them if they take under 1 GB.
    channels
        Read only those of these channels that exist.
    """
    files, notes = list_files(paths)
    welch = welch or WelchSettings()
    channels = [channels] if isinstance(channels, str) else channels
    cross_bytes = cross_budget_bytes(cross) / len(files)
    read = partial(_read_file, options=options, channels=channels, cross_bytes=cross_bytes)
    results: dict[Path, tuple[Spectra, list[str]]] = {}
    if len(files) > 1 and (welch.resolution_hz is None or welch.band_hz is None):
        # The grid depends on every record's rate and length, so look at them all first.
        survey = partial(_survey_file, options=options, channels=channels)
        sizes: _Sizes = []
        for file, found in zip(files, run_tasks(survey, files, "Reading files"), strict=True):
            if isinstance(found, list):
                sizes += found
            else:
                results[file] = found
        welch = complete_settings(welch, sizes) if sizes else welch
    if rest := [file for file in files if file not in results]:
        found_later = run_tasks(partial(read, welch=welch), rest, "Reading spectra")
        results |= zip(rest, found_later, strict=True)
    spectra = join_spectra([results[file][0] for file in files])
    warn_all(notes + [note for file in files for note in results[file][1]])
    if isinstance(paths, str | Path):
        return replace(spectra, source=str(paths))
    return spectra


def _survey_file(
    path: Path, options: ReadOptions, channels: Sequence[str] | None
) -> tuple[Spectra, list[str]] | _Sizes:
    file = DataFile.open(path, options)
    if file.holds_spectra:
        return file.spectra(channels)
    return [(stream.sample_rate_hz, stream.least_samples) for stream in file.records(channels)]


def _read_file(
    path: Path,
    options: ReadOptions,
    channels: Sequence[str] | None,
    cross_bytes: float,
    welch: WelchSettings,
) -> tuple[Spectra, list[str]]:
    """Notes travel with the result, because a worker's warnings don't reach the user."""
    file = DataFile.open(path, options)
    if file.holds_spectra:
        return file.spectra(channels)
    streams = file.records(channels)
    welch = complete_settings(welch, [(s.sample_rate_hz, s.least_samples) for s in streams])
    parts = [stream_spectra(stream, welch, cross_bytes / len(streams)) for stream in streams]
    return join_spectra(parts), [note for stream in streams for note in stream.notes]
