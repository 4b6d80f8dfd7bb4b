"""A small linear structure whose spectra are known exactly, independent of tiebeam's simulators."""

from dataclasses import replace

import numpy as np

from tiebeam import Recording, Spectra

POINTS = ("a", "b", "c", "d", "e", "y", "z")
OUTPUTS = ("y", "z")
INPUTS = POINTS[:5]
LOADS = ("f1", "f2")
LINES_HZ = np.arange(1.0, 65.0)
_MODES_HZ = np.array([9.0, 21.0, 34.0, 47.0, 60.0])
_SHAPES = np.random.default_rng(7).normal(size=(len(POINTS) + len(LOADS), len(_MODES_HZ)))


def receptance(frequency_hz, stiffness=1.0):
    """(line, point, load) by modal summation, with 6% damping."""
    ratio = frequency_hz[:, None] / (_MODES_HZ * np.sqrt(stiffness))
    modal = 1 / (1 - ratio**2 + 0.12j * ratio)
    return np.einsum("pm,lm,km->lpk", _SHAPES[: len(POINTS)], modal, _SHAPES[len(POINTS) :])


def campaign(records=15, seed=0, scatter_db=0.3, stiffness=1.0, loads=False):
    """PSDs under two uncorrelated loads of random level and slope."""
    rng = np.random.default_rng(seed)
    level_db, slope_db = rng.uniform(-8, 8, (2, records, 1, len(LOADS)))
    load_psd = 10 ** ((level_db + slope_db * np.linspace(-0.5, 0.5, len(LINES_HZ))[:, None]) / 10)
    psd = np.einsum("lpk,rlk->rlp", abs(receptance(LINES_HZ, stiffness)) ** 2, load_psd)
    channels = tuple(f"{name} [g^2/Hz]" for name in POINTS)
    if loads:
        psd = np.concatenate([psd, load_psd], axis=-1)
        channels += tuple(f"{name} [N^2/Hz]" for name in LOADS)
    psd *= 10 ** (rng.normal(0, scatter_db, psd.shape) / 10)
    return Spectra(psd, LINES_HZ, channels, tuple(f"run{seed}-{n:02}" for n in range(records)))


def recordings(count=15, seed=0, seconds=40, rate_hz=128.0, correlation=0.0):
    """Time records under two white loads, which may be correlated."""
    rng = np.random.default_rng(seed)
    samples = int(seconds * rate_hz)
    gains = receptance(np.fft.rfftfreq(samples, 1 / rate_hz))
    records = []
    for n in range(count):
        forces = rng.normal(size=(samples, 2))
        forces[:, 1] += correlation * rng.uniform(-1, 1) * forces[:, 0]
        forces *= 10 ** (rng.uniform(-8, 8, 2) / 20)
        spectrum = np.einsum("lpk,lk->lp", gains, np.fft.rfft(forces, axis=0))
        signal = np.fft.irfft(spectrum, samples, axis=0) + rng.normal(
            0, 0.01, (samples, len(POINTS))
        )
        channels = tuple(f"{name} [g]" for name in POINTS)
        records.append(Recording(signal, rate_hz, channels, f"take{seed}-{n:02}"))
    return records


def changed(spectra, name, change):
    """The spectra with one channel's PSDs (record, line) passed through `change`."""
    psd, column = spectra.psd.copy(), [channel.name for channel in spectra.channels].index(name)
    psd[..., column] = change(psd[..., column])
    return replace(spectra, psd=psd)


def rewired(recording, name, change):
    """The record with one channel's samples passed through `change`."""
    samples = recording.samples.copy()
    samples[:, POINTS.index(name)] = change(samples[:, POINTS.index(name)])
    return replace(recording, samples=samples)


def with_psd(prediction, psd):
    """The prediction, with this PSD in every record and output."""
    return replace(prediction, psd=np.broadcast_to(np.reshape(psd, (-1, 1)), prediction.psd.shape))
