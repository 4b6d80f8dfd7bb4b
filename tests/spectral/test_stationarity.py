import numpy as np
import pytest
from scipy import signal

import tiebeam
from tiebeam import DataError, Recording, WelchSettings, estimate_spectra, read_spectra
from tiebeam.io.stream import RecordStream
from tiebeam.spectral.blocks import with_margins
from tiebeam.spectral.origins import origins_of
from tiebeam.spectral.welch import stream_spectra

RATE_HZ, WELCH = 1024, WelchSettings(4)
TIME_S = np.arange(30 * RATE_HZ) / RATE_HZ


def noise(seed):
    return np.random.default_rng(seed).normal(size=len(TIME_S))


def origin(samples):
    return origins_of(estimate_spectra(Recording(samples[:, None], RATE_HZ, ["a"]), WELCH))[
        "record"
    ]


def ringing(seed, natural_hz, damping):
    peak = signal.iirpeak(natural_hz, 1 / (2 * damping), fs=RATE_HZ)
    return signal.lfilter(*peak, np.tile(noise(seed), 2))[len(TIME_S) :]


@pytest.mark.parametrize(
    "make",
    [
        noise,
        lambda seed: noise(seed).cumsum(),
        lambda seed: noise(seed) + 30 * np.sin(2 * np.pi * 50.3 * TIME_S),
        lambda seed: ringing(seed, 30, 0.003),  # twenty times as narrow as a line
        lambda seed: ringing(seed, 30, 0.003) + 0.05 * noise(seed + 99),
        lambda seed: 0 * TIME_S,
    ],
)
def test_steady_vibration_is_stationary(make):
    assert sum(bool(origin(make(seed)).unsteady) for seed in range(20)) <= 1


@pytest.mark.parametrize(
    "samples",
    [
        noise(0) * np.where(abs(TIME_S - 11) < 1, 1.4, 1),
        noise(1) * (1 + TIME_S / 30),
        noise(2) * (TIME_S > 12),
        noise(3) + 40 * (np.arange(len(TIME_S)) == 5000),
        noise(4) + np.sin(2 * np.pi * 200 * TIME_S) * (abs(TIME_S - 20) < 2),
        noise(6) + np.sin(2 * np.pi * 30 * TIME_S) * np.where(abs(TIME_S - 20) < 2, 4, 3),
        noise(5) + 2 * signal.chirp(TIME_S, 50, 30, 400),
    ],
    ids=["3 dB for 2 s", "ramp", "late start", "shock", "passing tone", "swelling tone", "sweep"],
)
def test_a_change_is_found(samples):
    assert origin(samples).unsteady == ("a",)
    assert origin(samples).duration_s == 30


@pytest.mark.parametrize("gain", [1, 1.5])
def test_blocks_of_any_size_give_one_answer(gain):
    samples = (noise(0) * np.where(abs(TIME_S - 11) < 1, gain, 1))[:, None]
    stream = RecordStream(
        "r", "r", (tiebeam.Channel("a"),), RATE_HZ, np.array_split(samples, 171), 1
    )
    assert bool(origins_of(stream_spectra(stream, WELCH, 0))["r"].unsteady) == (gain > 1)


@pytest.mark.parametrize("count", [3, 32_768 - 80, 32_768 - 40, 100_000])
def test_pieces_with_margins_hold_each_sample_once(count):
    samples = np.arange(count, dtype=float)[:, None]
    pieces = list(with_margins(np.array_split(samples, 3), 40))
    assert np.array_equal(np.concatenate([piece[40:-40] for piece in pieces]), samples)


def test_a_file_is_read_again_only_while_it_is_unchanged(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, data=noise(0)[:, None], fs=RATE_HZ)
    reopen = origins_of(read_spectra(path))["a"].reopen
    for _ in range(2):
        assert np.array_equal(reopen().load().samples[:, 0], noise(0))
    np.savez(path, data=noise(0)[:999, None], fs=RATE_HZ)
    with pytest.raises(DataError, match="has changed"):
        reopen()


@pytest.mark.parametrize("seed", range(3))
def test_a_resonance_does_not_drown_out_a_small_rise_of_all_lines(seed):
    from brackets import Bracket, spectra

    from tiebeam.spectral.origins import origins_of

    found = spectra(Bracket(seed).road(seed, 30, (10, 16), rough_db=2))
    assert origins_of(found)["road"].unsteady
