import numpy as np
import pytest
from scipy import signal, stats

from tiebeam.errors import SettingsError, TiebeamWarning
from tiebeam.simulate.shell.campaign import simulate_shell, simulate_shell_records
from tiebeam.simulate.shell.description import ShellDescription
from tiebeam.simulate.shell.response import accelerance, summed_modes

STEADY = {"level_range_db": 0, "shape_db": 0, "drift_ratio": 0}
LOAD_RMS = np.array([20.0, 2.0, 2.0])


def small(variation=None, shell=None, **measurement):
    measurement = {"max_frequency_hz": 800.0, "lines": 201} | measurement
    return ShellDescription(shell=shell or {}, measurement=measurement, variation=variation or {})


def mean_square(spectra):
    return np.trapezoid(spectra.psd, spectra.frequency_hz, axis=1)


def true_cross(description, frequency_hz):
    """(line, channel, channel) under nominal loads, without noise."""
    to_points = accelerance(description, summed_modes(description), frequency_hz)
    paths = np.concatenate([to_points, np.tile(np.eye(3), (len(frequency_hz), 1, 1))], axis=1)
    return (paths.conj() * LOAD_RMS**2 / frequency_hz[-1]) @ paths.mT


def test_the_default_has_nine_points_three_loads_and_1601_lines():
    spectra = simulate_shell(runs=2)
    assert [channel.heading for channel in spectra.channels] == [
        *(f"p{n} [(m/s2)^2/Hz]" for n in range(1, 10)),
        "pressure [Pa^2/Hz]",
        "shaker1 [N^2/Hz]",
        "shaker2 [N^2/Hz]",
    ]
    assert np.array_equal(spectra.frequency_hz, 2.0 * np.arange(1601))
    assert spectra.records == ("seed0-run001", "seed0-run002")
    assert (spectra.psd > 0).all()


def test_a_run_depends_only_on_the_seed_and_its_index():
    three, two = simulate_shell(small(), runs=3, seed=5), simulate_shell(small(), runs=2, seed=5)
    assert np.array_equal(three.psd[:2], two.psd)
    other = simulate_shell(small(), runs=3, seed=6)
    assert not np.isin(other.psd, three.psd).any()
    assert not set(other.records) & set(three.records)


def test_leaving_out_loads_or_keeping_cross_spectra_changes_no_value():
    whole = simulate_shell(small(), runs=1)
    responses = simulate_shell(small(), runs=1, loads=False, cross=True)
    assert np.array_equal(responses.psd, whole.psd[..., :9])
    assert np.einsum("rfcc->rfc", responses.cross) == pytest.approx(responses.psd, rel=1e-6)
    with_loads, without = (
        next(simulate_shell_records(small(averages=2), loads=loads)) for loads in (True, False)
    )
    assert np.array_equal(without.samples, with_loads.samples[:, :9])


def test_load_psds_integrate_to_the_described_mean_square_whatever_their_shape():
    description = small({"level_range_db": 0}, averages=100_000, noise_ratio=0)
    spectra = simulate_shell(description, runs=3)
    assert np.ptp(10 * np.log10(spectra.psd[..., 9:]), axis=1).mean() > 5
    assert mean_square(spectra)[:, 9:] / LOAD_RMS**2 == pytest.approx(1, rel=2e-3)


def test_response_psds_integrate_to_the_variance_of_a_resonator():
    """Parseval, by Miles' equation: a lone mode's variance is π fₙ S / (4 ζ M²)."""
    tube = {"length_m": 50.0, "damping_ratio": 0.002}
    description = ShellDescription(
        shell=tube,
        measurement={"max_frequency_hz": 1.0, "lines": 4001, "averages": 10**6, "noise_ratio": 0},
        variation=STEADY,
        points=[{"name": "middle", "x_over_length": 0.5, "angle_deg": 180}],
        loads=[{"kind": "force", "name": "f", "x_over_length": 0.5, "angle_deg": 0, "rms_n": 3}],
    )
    beam_hz = np.pi / (2 * 50.0**2) * np.sqrt(210e9 * 0.25**2 / (2 * 7850))
    mass_kg = 7850 * 2 * np.pi * 0.25 * 0.004 * 50.0 / 2
    miles = np.pi * beam_hz * 3.0**2 / (4 * 0.002 * mass_kg**2)
    # The mass line between the resonance and the band's top adds about 4 ζ / π = 0.3%.
    assert mean_square(simulate_shell(description, runs=1))[0, 0] == pytest.approx(miles, rel=0.01)


def test_levels_are_uniform_in_decibels_and_independent():
    spectra = simulate_shell(small(lines=11, averages=10**6, noise_ratio=0), runs=150)
    level_db = 10 * np.log10(mean_square(spectra)[:, 9:] / LOAD_RMS**2)
    assert stats.kstest(level_db.ravel(), stats.uniform(-10, 20).cdf).pvalue > 0.01
    assert np.abs(np.corrcoef(level_db.T) - np.eye(3)).max() < 3 / np.sqrt(150)


def test_resonances_drift_by_the_described_share():
    variation = STEADY | {"drift_ratio": 0.01}
    description = small(variation, max_frequency_hz=250.0, lines=501, averages=10**6)
    spectra = simulate_shell(description, runs=30)
    peak_hz = spectra.frequency_hz[spectra.psd[..., :9].sum(axis=2).argmax(axis=1)]
    assert peak_hz.mean() == pytest.approx(summed_modes(description).frequency_hz[0], rel=0.006)
    assert peak_hz.std() / peak_hz.mean() == pytest.approx(0.01, rel=0.4)  # 3 σ for 30 runs


@pytest.mark.parametrize("averages", [1, 4, 40])
def test_each_line_scatters_as_a_mean_of_that_many_spectra(averages):
    description = small(STEADY, averages=averages, noise_ratio=0.3)
    spectra = simulate_shell(description, runs=3)
    truth = np.einsum("fcc->fc", true_cross(description, spectra.frequency_hz)).real
    truth += 0.3**2 * np.trapezoid(truth, spectra.frequency_hz, axis=0) / 800.0
    law = stats.gamma(averages, scale=1 / averages)
    for channel in (0, 8, 9, 11):
        ratio = (spectra.psd / truth)[..., channel].ravel()
        assert stats.kstest(ratio, law.cdf).pvalue > 1e-3


def test_channels_scatter_together_as_their_coherence_demands():
    """For Gaussian spectra, two PSD estimates have the covariance |S₁₂|² / averages."""
    description = small(STEADY, lines=1601, noise_ratio=0)
    spectra = simulate_shell(description, runs=3)
    cross = true_cross(description, spectra.frequency_hz)[1:]
    truth = np.einsum("fcc->fc", cross).real
    coherence = (np.abs(cross) ** 2 / truth[:, :, None] / truth[:, None, :]).mean(axis=0)
    scatter = (spectra.psd[:, 1:] / truth - 1).reshape(-1, 12)
    assert coherence[0, 1:].max() > 0.4
    # 4,800 samples estimate each covariance to 0.02.
    assert 40 * np.cov(scatter.T) == pytest.approx(coherence, abs=0.08)


def test_working_in_blocks_puts_every_line_in_its_place(monkeypatch):
    description = small(averages=10**6)
    whole = simulate_shell(description, runs=1)
    monkeypatch.setattr("tiebeam.simulate.shell.measure._BLOCK_VALUES", 1600)
    assert simulate_shell(description, runs=1).psd == pytest.approx(whole.psd, rel=0.01)


@pytest.fixture(scope="module")
def twins():
    """One run as a time record and as nearly exact spectra. Damping makes peaks span lines."""
    shell = {"damping_ratio": 0.05}
    record = next(simulate_shell_records(small(shell=shell, averages=200), seed=3))
    exact = simulate_shell(small(shell=shell, averages=10**6), runs=1, seed=3, cross=True)
    return record, exact


def test_welch_psds_of_a_record_agree_with_the_same_runs_spectra(twins):
    record, exact = twins
    lines_hz, psd = signal.welch(record.samples, record.sample_rate_hz, nperseg=512, axis=0)
    assert np.array_equal(lines_hz[:201], exact.frequency_hz)
    ratio = psd[2:201] / exact.psd[0, 2:]  # removing the mean lowers the first two lines
    assert ratio.mean(axis=0) == pytest.approx(1, abs=0.03)  # 4 σ
    # Half-overlapped Hann segments scatter 3% more than independent ones.
    assert ratio.std() == pytest.approx(1.03 / np.sqrt(200), rel=0.1)


def test_cross_spectra_follow_scipys_convention_and_the_records_phases(twins):
    record, exact = twins
    _, csd = signal.csd(record.samples[:, 10], record.samples[:, 2], 2048.0, nperseg=512)
    scale = np.sqrt(exact.psd[0, :, 10] * exact.psd[0, :, 2])
    error = np.abs(csd[:201] - exact.cross[0, :, 10, 2]) / scale
    assert np.abs(exact.cross[0, :, 10, 2].imag / scale).max() > 0.5
    assert np.sqrt(np.mean(error**2)) < 1.3 / np.sqrt(200)


def test_a_records_variance_in_the_band_is_the_integral_of_the_psd(twins):
    record, exact = twins
    spectrum = np.fft.rfft(record.samples, axis=0)
    spectrum[np.fft.rfftfreq(len(record.samples), 1 / record.sample_rate_hz) > 800] = 0
    variance = np.fft.irfft(spectrum, axis=0).var(axis=0)
    # A resonance 25 Hz wide, watched for 25 s, gives its variance to 2% or 3%.
    assert variance == pytest.approx(mean_square(exact)[0], rel=0.08)


@pytest.mark.parametrize(
    ("simulate", "description", "arguments", "message"),
    [
        (simulate_shell, None, {"runs": 0}, "number of runs is 0"),
        (simulate_shell, None, {"runs": 2.5}, "number of runs is 2.5"),
        (simulate_shell, None, {"runs": 10**9}, "Give 1 to 100,000"),
        (simulate_shell, None, {"seed": -1}, "seed is -1"),
        (simulate_shell, None, {"runs": 50_000}, "spectral values"),
        (simulate_shell, None, {"runs": 2000, "cross": True}, "spectral values"),
        (simulate_shell, small(max_frequency_hz=1e6), {}, "wave shapes"),
        (simulate_shell_records, small(max_frequency_hz=3e4, averages=5000), {}, "modal terms"),
        (simulate_shell_records, None, {"runs": 5000}, "values in all"),
    ],
)
def test_wrong_or_oversize_requests_are_refused_before_any_work(
    simulate, description, arguments, message
):
    with pytest.raises(SettingsError, match=message):
        simulate(description, **arguments)


def test_a_band_beyond_thin_shell_theory_warns():
    description = small(shell={"thickness_m": 0.025}, max_frequency_hz=20_000.0, lines=11)
    with pytest.warns(TiebeamWarning, match=r"Above 109\d\d Hz"):
        simulate_shell(description, runs=1)
