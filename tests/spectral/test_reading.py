import subprocess
import sys

import numpy as np
import pytest

from tiebeam import (
    DataError,
    Recording,
    TiebeamWarning,
    WelchSettings,
    read_spectra,
    write_recording,
)
from tiebeam.spectral import reading

NOISE = np.random.default_rng(0).normal(size=(1000, 2))


def test_painter_street_matches_its_published_spectra(shared_data):
    folder = shared_data / "painter-street"
    expected = read_spectra(folder / "spectra.csv")
    found = read_spectra(folder / "records", welch=WelchSettings(0.1953125, (0.5, 20)))
    found = found.take_records([found.records.index(name) for name in expected.records])
    assert found.channels == expected.channels
    assert np.abs(10 * np.log10(found.psd / expected.psd)).max() < 0.1


def test_records_join_by_name_in_the_first_units(tmp_path):
    write_recording(Recording(NOISE, 100, ("a [g]", "b [N]")), tmp_path / "1.csv")
    in_si = NOISE[:, ::-1] * [1e-3, 9.80665]
    write_recording(Recording(in_si, 100, ("B [kN]", "a [m/s2]")), tmp_path / "2.csv.gz")
    spectra = read_spectra(tmp_path)
    assert spectra.records == ("1", "2")
    np.testing.assert_allclose(spectra.psd[1], spectra.psd[0], rtol=1e-10)
    np.testing.assert_allclose(spectra.cross[1], spectra.cross[0], rtol=1e-5)  # single precision


def test_the_default_grid_suits_every_file_in_any_order(tmp_path):
    paths = [tmp_path / "fast.csv", tmp_path / "slow.csv"]
    for path, rate_hz in zip(paths, (200, 50), strict=True):
        write_recording(Recording(NOISE, rate_hz, ("a", "b")), path)
    assert read_spectra(paths).welch == read_spectra(paths[::-1]).welch
    assert read_spectra(paths).welch.resolution_hz == 50 / 16


def test_time_records_take_the_lines_of_a_table_beside_them(tmp_path):
    (tmp_path / "table.csv").write_text("f,a,b\n5,1,1\n7.5,1,1\n10,1,1\n")
    write_recording(Recording(NOISE, 100, ("a", "b")), tmp_path / "record.csv")
    assert read_spectra(tmp_path).frequency_hz.tolist() == [5, 7.5, 10]


def test_a_folder_of_one_psd_table_a_record(tmp_path):
    (tmp_path / "run 2.txt").write_text("Freq (Hz)\ta\tb\n1\t3\t0\n2\t4\tbroken\n")
    (tmp_path / "run 1.csv").write_text("Frequency [Hz],a\n1,1\n2,2\n")
    (tmp_path / "notes.pdf").touch()
    (tmp_path / ".hidden.csv").touch()
    with pytest.warns(TiebeamWarning, match="left out 'notes.pdf'"):
        spectra = read_spectra(tmp_path, channels=["a"])
    assert (spectra.records, spectra.psd[..., 0].tolist()) == (("run 1", "run 2"), [[1, 2], [3, 4]])
    assert spectra.welch is None


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("f,a\n1,1\n2.5,2\n", r"2\.csv has 2 lines from 1 to 2.5 Hz, but .*1\.csv"),
        ("f,b\n1,1\n2,2\n", r"1\.csv has no channel 'b'"),
        ("f,a [Pa^2/Hz]\n1,1\n2,2\n", "can't be converted"),
        ("record,f,a\n1,1,1\n1,2,2\n", "both hold a record named '1'"),
    ],
)
def test_files_that_do_not_fit_together(tmp_path, second, message):
    (tmp_path / "1.csv").write_text("f,a [g^2/Hz]\n1,1\n2,2\n")
    (tmp_path / "2.csv").write_text(second)
    with pytest.raises(DataError, match=message):
        read_spectra(tmp_path)


def test_files_that_workers_cannot_see_are_read_here(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "1.csv").write_text("f,a\n1,1\n2,2\n")
    monkeypatch.chdir(tmp_path / "here")

    def run_elsewhere(function, items, description):
        with monkeypatch.context() as elsewhere:
            elsewhere.chdir(tmp_path)
            return list(map(function, items))

    monkeypatch.setattr(reading, "run_tasks", run_elsewhere)
    assert read_spectra("1.csv").psd.ravel().tolist() == [1, 2]


def test_a_spectra_table_needs_neither_scipy_nor_pint(tmp_path):
    (tmp_path / "s.csv").write_text("Freq (Hz),a [g^2/Hz]\n1,1\n2,2\n")
    script = "import sys, tiebeam; tiebeam.read_spectra('s.csv'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert not {"scipy", "pint"} & set(modules.split())
