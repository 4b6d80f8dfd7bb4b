"""Ambient records of a linear structure whose modes are known exactly."""

from dataclasses import dataclass, replace

import numpy as np

from tiebeam import Recording


@dataclass(frozen=True)
class Structure:
    frequency_hz: np.ndarray
    damping: np.ndarray
    shapes: np.ndarray  # (mode, channel)

    def softened(self, factors):
        return replace(self, frequency_hz=self.frequency_hz * factors)

    def record(
        self, rng, seconds=300, rate_hz=50, strengths=1.0, noise=0.05, name="record", fading_s=None
    ):
        """Accelerations under white loads. A mode of strength 1 has an RMS of 1 where it is 1."""
        count = round(seconds * rate_hz)
        ratio = np.fft.rfftfreq(2 * count, 1 / rate_hz)[:, None] / self.frequency_hz
        response = ratio**2 / (1 - ratio**2 + 2j * self.damping * ratio)
        response /= np.sqrt(np.pi * self.frequency_hz / (2 * self.damping * rate_hz))
        loads = rng.normal(size=(2 * count, len(self.damping)))
        if fading_s:  # as an earthquake that begins after 5 s
            since_s = np.arange(2 * count)[:, None] / rate_hz - 5
            loads *= 10 * (since_s > 0) * np.exp(-since_s / fading_s)
        loads = np.fft.rfft(loads, axis=0)
        modal = np.fft.irfft(loads * response, axis=0)[:count] * strengths
        samples = modal @ self.shapes
        samples += noise * rng.normal(size=samples.shape)
        channels = tuple(f"a{n + 1} [m/s2]" for n in range(samples.shape[1]))
        return Recording(samples, rate_hz, channels, name)


def tower(channels=4):
    """Two bending modes 6% apart, and a third."""
    shapes = np.array([[1, 0.3, 0.6, 0.2], [-0.5, 1, -0.2, 0.5], [0.6, -0.5, -1, 0.8]])
    return Structure(
        np.array([3.0, 3.18, 8.5]), np.array([0.012, 0.01, 0.015]), shapes[:, :channels]
    )


def random_structure(rng, channels):
    """Four modes from 1.5 to 20 Hz, of which two neighbours are 6% apart."""
    steps = rng.uniform(1.3, 1.8, 3)
    steps[rng.integers(3)] = 1.06
    frequency_hz = rng.uniform(1.5, 5) * np.cumprod([1, *steps])
    shapes = rng.normal(size=(4, channels))
    shapes /= abs(shapes).max(axis=1, keepdims=True)
    return Structure(frequency_hz, rng.uniform(0.005, 0.025, 4), shapes)


def disturbance(kind, rng, time_s, hz):
    """The forced motion under a load near this frequency, with an amplitude of about 1."""
    length_s, step_s = time_s[-1], time_s[1]

    def wander(over_s):
        knots_s = np.arange(0, length_s + 2 * over_s, over_s)
        return np.interp(time_s, knots_s, rng.normal(size=len(knots_s)))

    def swing(own_hz, harmonics=(1,)):
        turns = 2 * np.pi * np.cumsum(own_hz + 0 * time_s) * step_s + rng.uniform(0, 7)
        return sum(size * np.sin(k * turns) for k, size in enumerate(harmonics, 1))

    def spell(lasting_s):
        return (time_s - rng.uniform(0, length_s - lasting_s)) / lasting_s

    if kind == "machine":  # whose speed wanders
        return swing(hz * (1 + rng.uniform(0.005, 0.03) * wander(rng.uniform(5, 60))), (1, 0.4))
    if kind == "footsteps":  # each walker has a pace, and an uneven one
        total = 0
        for _ in range(rng.integers(3, 15)):
            pace_hz = hz * (1 + 0.04 * rng.normal() + 0.01 * wander(2))
            on_the_way = np.sin(np.pi * spell(rng.uniform(15, 40)).clip(0, 1))
            total = total + rng.uniform(0.5, 1.5) * on_the_way * swing(pace_hz, (1, 0.3))
        return total
    share = spell(rng.uniform(0.1, 0.5) * length_s)
    envelope = {
        "motor": (share > 0) & (share < 1),  # switched on and off
        "bell": np.minimum(5 * share.clip(0), 1) * np.exp(-6 * (share - 1).clip(0)),
        "swell": np.sin(np.pi * share.clip(0, 1)) ** 2,
    }[kind]
    return envelope * swing(hz * (1 + 0.002 * rng.normal()), (1, 0, 0.4))
