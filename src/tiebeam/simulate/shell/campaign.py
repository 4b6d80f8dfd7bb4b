"""Many runs of one shell. A run depends only on the description, the seed and its own number."""

from collections.abc import Iterator
from functools import partial
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.recording import Recording
from tiebeam.data.spectra import Spectra
from tiebeam.data.units import psd_unit
from tiebeam.errors import SettingsError, warn
from tiebeam.parallel import run_tasks
from tiebeam.simulate.shell.description import Force, ShellDescription
from tiebeam.simulate.shell.measure import average_spectra, sample_signals, sampling
from tiebeam.simulate.shell.modes import bending_wavenumber
from tiebeam.simulate.shell.response import summed_modes
from tiebeam.simulate.shell.rig import build_rig

MAX_RUNS = 100_000
MAX_SPECTRA_VALUES = 200_000_000  # held in memory together: 1.6 GB
MAX_RECORD_VALUES = 50_000_000  # one record is held at a time
MAX_CAMPAIGN_SAMPLES = 2_000_000_000  # about 25 GB as text
MAX_MODAL_WEIGHTS = 50_000_000  # modes × points × loads, held in memory: 0.8 GB
MAX_MODAL_TERMS = 50_000_000_000  # lines × modes × points × loads of one run
_THICKNESSES_A_WAVE = 6  # in shorter bending waves, shear deformation matters


def simulate_shell(
    description: ShellDescription | None = None,
    *,
    runs: int = 20,
    seed: int = 0,
    loads: bool = True,
    cross: bool = False,
) -> Spectra:
    """Averaged PSDs of each run: the points' accelerations, then the loads.

    `loads=False` leaves the load channels out and changes no other value. `cross=True` also
    keeps the cross spectra, which a table can't hold.
    """
    description = description or ShellDescription()
    lines, measured = description.measurement.lines, len(_channels(description, loads=True))
    _check_campaign(description, runs, seed, lines)
    values = runs * lines * measured * (1 + cross * measured)
    _check_size("spectral values", values, MAX_SPECTRA_VALUES, "runs, lines or points")
    channels = tuple(Channel(c.name, psd_unit(c.unit)) for c in _channels(description, loads))
    kept = len(channels)
    psd = np.empty((runs, lines, kept))
    matrices = np.empty((runs, lines, kept, kept), np.complex64) if cross else None
    simulate = partial(_spectra_of_run, description, seed, cross)
    for run, (run_psd, run_cross) in enumerate(
        run_tasks(simulate, range(runs), "Simulating the shell")
    ):
        psd[run] = run_psd[:, :kept]
        if matrices is not None and run_cross is not None:
            matrices[run] = run_cross[:, :kept, :kept]
    return Spectra(
        psd,
        np.linspace(0, description.measurement.max_frequency_hz, lines),
        channels,
        records=tuple(_record_name(seed, run) for run in range(runs)),
        cross=matrices,
        source="The simulated shell",
    )


def simulate_shell_records(
    description: ShellDescription | None = None,
    *,
    runs: int = 20,
    seed: int = 0,
    loads: bool = True,
) -> Iterator[Recording]:
    """Time records, made one at a time.

    Each has the load spectra and drift of the same run of `simulate_shell`, with its own scatter.
    """
    description = description or ShellDescription()
    _, samples = sampling(description.measurement)
    _check_campaign(description, runs, seed, samples // 2)
    values = samples * len(_channels(description, loads=True))
    _check_size("values in each record", values, MAX_RECORD_VALUES, "averages, lines or points")
    _check_size("values in all", runs * values, MAX_CAMPAIGN_SAMPLES, "runs or averages")
    simulate = partial(_record_of_run, description, seed, loads)
    return run_tasks(simulate, range(runs), "Simulating the shell")


def _spectra_of_run(
    description: ShellDescription, seed: int, cross: bool, run: int
) -> tuple[NDArray[np.float64], NDArray[np.complex64] | None]:
    rig, random = build_rig(description), np.random.default_rng([seed, run])
    return average_spectra(rig, rig.draw_conditions(random), random, cross)


def _record_of_run(description: ShellDescription, seed: int, loads: bool, run: int) -> Recording:
    rig, random = build_rig(description), np.random.default_rng([seed, run])
    samples = sample_signals(rig, rig.draw_conditions(random), random)
    channels = _channels(description, loads)
    rate_hz, _ = sampling(description.measurement)
    return Recording(samples[:, : len(channels)], rate_hz, channels, _record_name(seed, run))


def _record_name(seed: int, run: int) -> str:
    """Campaigns of different seeds can be read together, since their names differ."""
    return f"seed{seed}-run{run + 1:03d}"


def _channels(description: ShellDescription, loads: bool) -> tuple[Channel, ...]:
    channels = [Channel(name, "m/s2") for name in description.point_names]
    if loads:
        channels += [
            Channel(x.name, "N" if isinstance(x, Force) else "Pa") for x in description.loads
        ]
    return tuple(channels)


def _check_campaign(description: ShellDescription, runs: int, seed: int, lines: int) -> None:
    if not (isinstance(runs, Integral) and 1 <= runs <= MAX_RUNS):
        raise SettingsError(f"The number of runs is {runs!r}. Give 1 to {MAX_RUNS:,}.")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise SettingsError(f"The seed is {seed!r}. Give a whole number, 0 or more.")
    paths = len(description.points) * len(description.loads)
    # A line's resonances and sound field cost about as much as 20 paths.
    weights = len(summed_modes(description)) * max(paths, 20)
    _check_size("modal weights", weights, MAX_MODAL_WEIGHTS, "points or loads")
    terms = lines * weights
    _check_size("modal terms in each run", terms, MAX_MODAL_TERMS, "lines, points or loads")
    shell, band_hz = description.shell, description.measurement.max_frequency_hz
    wavelength_m = 2 * np.pi / bending_wavenumber(shell, band_hz)
    if (thicknesses := wavelength_m / shell.thickness_m) < _THICKNESSES_A_WAVE:
        warn(
            f"Above {band_hz * (thicknesses / _THICKNESSES_A_WAVE) ** 2:.0f} Hz, bending waves are "
            f"shorter than {_THICKNESSES_A_WAVE} wall thicknesses, and thin-shell theory puts "
            "the resonances too high. Lower max_frequency_hz."
        )


def _check_size(what: str, size: int, limit: int, smaller: str) -> None:
    if size > limit:
        raise SettingsError(
            f"This simulation needs {size:,} {what}, and the limit is {limit:,}. "
            f"Ask for fewer {smaller}."
        )
