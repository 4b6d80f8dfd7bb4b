"""The shell with its sensors, and the conditions that change from run to run."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tiebeam.simulate.shell.description import Force, ShellDescription
from tiebeam.simulate.shell.modes import Modes
from tiebeam.simulate.shell.response import accelerance, summed_modes

_SHAPE_TERMS = 6


@dataclass(frozen=True, eq=False)
class Conditions:
    """What one run draws before anything is measured."""

    drift: float  # factor on every natural frequency
    load_psd: NDArray[np.float64]  # (line, load), on the rig's lines


@dataclass(frozen=True, eq=False)
class Rig:
    """What all runs share. Channels are the points, then the loads."""

    description: ShellDescription
    modes: Modes
    frequency_hz: NDArray[np.float64]
    nominal_psd: NDArray[np.float64]  # (load,): flat over the band
    noise_psd: NDArray[np.float64]  # (channel,): white, and the same in every run

    def draw_conditions(self, random: np.random.Generator) -> Conditions:
        variation, loads = self.description.variation, len(self.nominal_psd)
        drift = float(np.exp(variation.drift_ratio * random.standard_normal()))
        level_db = variation.level_range_db * random.uniform(-1, 1, loads)
        # A tilt and ever smaller ripples, scaled to a mean square of one across the band.
        terms = np.arange(1, _SHAPE_TERMS + 1)
        ripples = np.cos(np.pi * np.outer(self.frequency_hz / self.frequency_hz[-1], terms)) / terms
        ripples /= np.sqrt(np.sum(0.5 / terms**2))
        shape_db = variation.shape_db * ripples @ random.standard_normal((_SHAPE_TERMS, loads))
        shape = 10 ** (shape_db / 10)
        shape /= _band_mean(shape)
        return Conditions(drift, self.nominal_psd * 10 ** (level_db / 10) * shape)

    def mixing(
        self, conditions: Conditions, frequency_hz: NDArray[np.float64]
    ) -> NDArray[np.complex128]:
        """(line, channel, load): each channel's amplitude density from each unit white source."""
        loads = len(self.nominal_psd)
        to_points = accelerance(self.description, self.modes, frequency_hz, conditions.drift)
        to_loads = np.broadcast_to(np.eye(loads), (len(frequency_hz), loads, loads))
        load_psd = [np.interp(frequency_hz, self.frequency_hz, p) for p in conditions.load_psd.T]
        amplitude = np.sqrt(np.transpose(load_psd))[:, None, :]
        return np.asarray(np.concatenate([to_points, to_loads], axis=1) * amplitude)


@lru_cache(maxsize=4)
def build_rig(description: ShellDescription) -> Rig:
    """Solve the shell. The cache lets a worker do that once for all its runs."""
    measurement = description.measurement
    modes = summed_modes(description)
    frequency_hz = np.linspace(0, measurement.max_frequency_hz, measurement.lines)
    rms = [load.rms_n if isinstance(load, Force) else load.rms_pa for load in description.loads]
    nominal_psd = np.square(rms) / measurement.max_frequency_hz
    response_psd = np.abs(accelerance(description, modes, frequency_hz)) ** 2 @ nominal_psd
    signal_psd = np.concatenate([_band_mean(response_psd), nominal_psd])
    noise_psd = measurement.noise_ratio**2 * signal_psd
    return Rig(description, modes, frequency_hz, nominal_psd, noise_psd)


def _band_mean(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.trapezoid(values, axis=0) / (len(values) - 1))
