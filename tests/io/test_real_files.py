"""Files from other programs, and the readings that their headers and sources give."""

import numpy as np
import pytest

from tiebeam import DataError, ReadOptions, read_observations, read_recordings, read_spectra
from tiebeam.io.formats.uff_datasets import read_datasets

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")


@pytest.fixture
def sample(shared_data):
    return lambda pattern: next((shared_data / "formats").glob(f"*/{pattern}"))


@pytest.mark.parametrize(
    ("name", "shape", "rate_hz"),
    [
        ("dataset58_time.unv", (4096, 1), 2048),
        ("MPSTD*", (222_400, 4), 3200),
        ("Sample_UFF58b_bin.uff", (79_292, 1), 65_536),
        ("binary8byte.uff", (250, 1), 100),
        ("time-history*", (13, 1), 20_000),
        ("raw1.tdms", (2000, 7), 50_000),
        ("big_endian.tdms", (3500, 2), 1000),
        ("raw_timestamps.tdms", (128, 1), 1000),
    ],
)
def test_time_records(sample, name, shape, rate_hz):
    [record] = read_recordings(sample(name))
    assert (record.samples.shape, record.sample_rate_hz) == (shape, rate_hz)


def test_tdms_is_scaled(sample):
    [record] = read_recordings(sample("raw1.tdms"))
    assert (round(record.samples[0, 0], 6), record.channels[0].unit) == (-0.184027, "Volts")


def test_a_controller_psd(sample):
    spectra = read_spectra(sample("sample_dataset58_psd.uff"))
    assert (spectra.psd.shape, spectra.channels[0].heading) == ((1, 3201, 1), "Pilot 1 [g²/Hz]")
    assert round(np.trapezoid(spectra.psd.ravel(), spectra.frequency_hz) ** 0.5, 4) == 0.5595


def test_binary_and_ascii_twins_agree(sample):
    [text], [binary] = (
        read_datasets(sample(f"*case6_{s}.unv"), "utf-8") for s in ("ascii", "binary")
    )
    assert len(binary.values()[1]) == 1602
    np.testing.assert_allclose(binary.values(), text.values(), rtol=5e-6)  # six printed digits


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("dataset_milestone*", "promises 2,508,876 values in its header, and 42 are there"),
        ("dataset58_FRF.unv", "FRF"),
        ("dataset58_case6_binary.unv", "FRF"),
        ("dataset58_spectrum.unv", "linear spectrum"),
        ("TestLab*", "geometry"),
        ("Digital_Input.tdms", "3 groups of channels. Choose with `ReadOptions.part"),
    ],
)
def test_refusals(sample, name, message):
    with pytest.raises(DataError, match=message):
        read_spectra(sample(name))


def test_a_tdms_group_is_chosen(sample):
    [record] = read_recordings(sample("Digital_Input.tdms"), ReadOptions(part="Level1"))
    assert (len(record.samples), record.sample_rate_hz) == (400, 40)


@pytest.mark.parametrize(("name", "rows"), [("*Daily*", 2), ("*Hourly*", 3), ("DataTable*", 200)])
def test_logger_tables(sample, name, rows):
    table = read_observations(sample(name))
    assert (len(table), table.times.dtype.kind) == (rows, "M")
    assert not {"RECORD", "TIMESTAMP"} & {channel.name for channel in table.channels}
    assert np.isnan(table.features).any() == (rows == 200)
