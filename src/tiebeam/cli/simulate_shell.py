"""`tiebeam simulate shell`."""

import shlex
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from tiebeam.cli.console import say, say_facts
from tiebeam.cli.options import NO_WORKERS, Seed, Workers
from tiebeam.errors import SettingsError
from tiebeam.io.atomic import atomic_output
from tiebeam.io.outputs import check_outputs
from tiebeam.io.suffixes import TABLE_SUFFIXES, UFF_SUFFIXES, check_signal_suffix

if TYPE_CHECKING:
    from tiebeam.data.recording import Recording
    from tiebeam.simulate.shell.description import ShellDescription


def shell(
    description: Path | None = None,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    runs: int = 20,
    seed: Seed = 0,
    time_records: bool = False,
    record_format: Literal["csv", "csv.gz", "parquet", "uff"] | None = None,
    no_loads: bool = False,
    print_preset: bool = False,
    workers: Workers = NO_WORKERS,
) -> None:
    """Vibrate a cylindrical shell with sound and shakers, and write what its sensors measure.

    Parameters
    ----------
    description
        A TOML file. Without one, the built-in steel shell with 9 points and 3 loads.
    output
        The spectra table to write or, with --time-records, a new or empty folder.
    runs
        Number of records, each with its own mix of loads.
    seed
        With a run's index, it fixes that run.
    time_records
        Write a time record for each run, instead of one table of spectra.
    record_format
        File type of the time records; csv unless given.
    no_loads
        Leave out the load channels, as when the loads can't be measured.
    print_preset
        Print the built-in TOML, to start your own description from, and do nothing else.
    """
    from tiebeam.simulate.shell.description import ShellDescription, default_toml

    if print_preset:
        if output is not None or description is not None:
            raise SettingsError("--print-preset takes no file and no -o. Add > shell.toml.")
        say(default_toml().rstrip())
        return
    if output is None:
        raise SettingsError("Name the table to write with -o SPECTRA.csv.")
    suffix = f".{record_format or 'csv'}"
    if time_records:
        _check_folder(output, suffix)
    else:
        _check_table(output, description, record_format)
    described = ShellDescription.read(description) if description else ShellDescription()

    from tiebeam.io.write import write_spectra
    from tiebeam.simulate.shell.campaign import simulate_shell, simulate_shell_records

    with workers.start():
        if time_records:
            records = simulate_shell_records(described, runs=runs, seed=seed, loads=not no_loads)
            _write_folder(records, output, suffix)
        else:
            spectra = simulate_shell(described, runs=runs, seed=seed, loads=not no_loads)
            write_spectra(spectra, output)
    _say_summary(described, output, runs, time_records, no_loads)


def _check_table(table: Path, description: Path | None, record_format: str | None) -> None:
    if record_format is not None:
        raise SettingsError("--record-format is for time records. Add --time-records, or drop it.")
    check_outputs([table], [description])
    check_signal_suffix(table)


def _check_folder(folder: Path, suffix: str) -> None:
    if folder.is_file() or folder.name.lower().endswith(TABLE_SUFFIXES + UFF_SUFFIXES):
        raise SettingsError(
            f"{folder} names a file, but --time-records writes one for each run. Name a folder."
        )
    # Older records would be replaced, or later be read as part of this campaign.
    if folder.is_dir() and any(folder.iterdir()):
        raise SettingsError(f"{folder} already holds files. Name a new or empty folder.")
    check_signal_suffix(f"records{suffix}")


def _write_folder(records: "Iterable[Recording]", folder: Path, suffix: str) -> None:
    """All the records appear together, or none does."""
    from tiebeam.io.record_paths import record_path
    from tiebeam.io.write import write_recording

    is_new = not folder.exists()
    try:
        with ExitStack() as outputs:
            for record in records:
                path = record_path(folder, record.name, suffix)
                write_recording(record, outputs.enter_context(atomic_output(path)))
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise


def _say_summary(
    described: "ShellDescription", output: Path, runs: int, time_records: bool, no_loads: bool
) -> None:
    from tiebeam.simulate.shell.measure import sampling
    from tiebeam.simulate.shell.response import summed_modes

    measurement, points = described.measurement, described.point_names
    band = f"{measurement.max_frequency_hz:g} Hz"
    each = f"{measurement.lines:,} lines from 0 to {band}, {measurement.averages:,} averages"
    if time_records:
        rate_hz, samples = sampling(measurement)
        each = f"{samples / rate_hz:.4g} s at {rate_hz:g} Hz, valid up to {band}"
    natural_hz = summed_modes(described).frequency_hz
    in_band = (natural_hz <= measurement.max_frequency_hz).sum()
    say_facts(
        [
            ("Wrote", output),
            ("Records", f"{runs:,}, each of {each}"),
            ("Resonances", f"{in_band:,} up to {band}; the lowest is at {natural_hz[0]:.4g} Hz"),
            ("Responses", ", ".join(points)),
            ("Loads", "left out" if no_loads else ", ".join(described.load_names)),
        ]
    )
    if len(points) < 2:
        return
    command = ["tiebeam", "sense", "fit", str(output), "--outputs", ",".join(points[1:][-2:])]
    say()
    if no_loads:
        say("To train virtual sensors:")
    else:
        command += ["--loads", ",".join(described.load_names)]
        say("To train virtual sensors, name the loads with --loads, or they would count as inputs.")
        say("(--no-loads leaves them out of the data.)")
    say(f"  {shlex.join([*command, '-o', 'shell.tiebeam'])}")
