"""Cross-spectra and FRFs in files, against SciPy's `csd` and files that pyuff writes itself."""

from dataclasses import replace

import numpy as np
import pytest
import pyuff
from scipy.io import savemat
from scipy.signal import csd

import tiebeam
from tiebeam import DataError, Recording, TiebeamWarning, WelchSettings
from tiebeam.io.read_frfs import read_frfs

NOISE = np.random.default_rng(0).normal(size=(4000, 3))
SAMPLES = np.c_[NOISE[:, 0], np.roll(NOISE[:, 0], 1) + NOISE[:, 1] / 10, NOISE[:, 2]]
CHANNELS = ("101:+X [g]", "102:-Z [g]", "gauge [microstrain]")
LINES_HZ = np.arange(33.0)


def estimated():
    records = [Recording(SAMPLES * n, 64, CHANNELS, f"run {n}", group="day") for n in (1, 2)]
    return tiebeam.estimate_spectra(records, WelchSettings(1.0), cross=True)


def function(kind, response, reference, values, unit, per="NONE"):
    return pyuff.prepare_58(
        binary=0, func_type=kind, rsp_node=response, rsp_dir=3, ref_node=reference, ref_dir=3,
        data=values, x=LINES_HZ, abscissa_spacing=1, abscissa_spec_data_type=18,
        ordinate_spec_data_type=12, orddenom_spec_data_type=0,
        ordinate_axis_units_lab=unit, orddenom_axis_units_lab=per,
    )  # fmt: skip


def written(path, functions):
    pyuff.UFF(str(path)).write_sets(functions, mode="overwrite")
    return path


def between(reference, response):
    return csd(SAMPLES[:, reference - 1], SAMPLES[:, response - 1], 64, nperseg=64)[1]


def autos():
    return [function(9, n, n, between(n, n).real, "g^2/Hz") for n in (1, 2, 3)]


@pytest.mark.parametrize("suffix", [".uff", ".npz", ".mat"])
@pytest.mark.parametrize("records", [[0], [0, 1]])
def test_cross_spectra_come_back(tmp_path, suffix, records):
    spectra, path = estimated().take_records(records), tmp_path / f"s{suffix}"
    tiebeam.write_spectra(spectra, path, cross=True)
    found = tiebeam.read_spectra(path)
    assert (found.channels, found.records, found.groups) == (
        spectra.channels,
        spectra.records,
        spectra.groups,
    )
    assert found.cross == pytest.approx(spectra.cross, rel=1e-5)
    assert tiebeam.read_spectra(path, cross=False).cross is None
    tiebeam.write_spectra(spectra, path)
    assert tiebeam.read_spectra(path).psd == pytest.approx(spectra.psd)
    assert tiebeam.read_spectra(path).cross is None


def test_a_written_file_keeps_its_points_and_a_late_response_lags(tmp_path):
    tiebeam.write_spectra(estimated().take_records([0]), tmp_path / "s.uff", cross=True)
    sets = pyuff.UFF(str(tmp_path / "s.uff")).read_sets()
    assert [(s["rsp_node"], s["rsp_dir"]) for s in sets[:3]] == [(101, 1), (102, -3), (1, 0)]
    pair = sets[3]
    assert (pair["func_type"], pair["ref_node"], pair["rsp_node"]) == (3, 101, 102)
    assert np.angle(pair["data"][:1600][8]) == pytest.approx(-2 * np.pi * 8 / 64, abs=0.05)


@pytest.mark.parametrize("pairs", [[(1, 2), (1, 3), (2, 3)], [(2, 1), (1, 3), (3, 2)]])
@pytest.mark.parametrize(("unit", "factor"), [("g^2/Hz", 1), ("(m/s2)^2/Hz", 9.80665**2)])
def test_either_half_of_another_programs_matrix_is_read(tmp_path, pairs, unit, factor):
    crosses = [function(3, rsp, ref, factor * between(ref, rsp), unit) for ref, rsp in pairs]
    found = tiebeam.read_spectra(written(tmp_path / "s.uff", autos() + crosses))
    assert found.cross[0, :, 0, 1] == pytest.approx(between(1, 2), rel=1e-4)
    assert found.cross[0, :, 2, 1] == pytest.approx(between(3, 2), rel=1e-4)


def test_a_part_of_the_matrix_is_left_out_aloud(tmp_path):
    path = written(tmp_path / "s.uff", [*autos(), function(3, 2, 1, between(1, 2), "g^2/Hz")])
    with pytest.warns(TiebeamWarning, match="2 of the 3 pairs"):
        assert tiebeam.read_spectra(path).cross is None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda c: c * (2 - np.eye(3)), "coherence above 1"),
        (lambda c: np.triu(c), "mirror"),
        (lambda c: c[..., :2], "shape"),
    ],
)
def test_an_impossible_matrix_is_refused(tmp_path, change, words):
    cross = change(estimated().cross[0])
    np.savez(tmp_path / "s.npz", cross=cross, frequency_hz=LINES_HZ, channels=["a", "b", "c"])
    with pytest.raises(DataError, match=words):
        tiebeam.read_spectra(tmp_path / "s.npz")


def test_no_table_holds_cross_spectra(tmp_path):
    with pytest.raises(tiebeam.SettingsError, match=r"\.uff"):
        tiebeam.write_spectra(estimated(), tmp_path / "s.csv", cross=True)
    with pytest.raises(DataError, match="no cross-spectra"):
        tiebeam.write_spectra(replace(estimated(), cross=None), tmp_path / "s.uff", cross=True)


FRFS = (NOISE[:198, 0] + 1j * NOISE[:198, 1]).reshape(33, 3, 2)


@pytest.mark.parametrize(
    ("unit", "per", "wanted"),
    [("g", "N", "g"), ("g/N", "NONE", "g"), ("m/s2", "N", "m/s2"), ("(m/s2)/N", "NONE", "m/s2")],
)
def test_frfs_from_a_universal_file(tmp_path, unit, per, wanted):
    functions = [
        function(4, n + 1, k + 7, FRFS[:, n, k], unit, per) for k in (0, 1) for n in (0, 1, 2)
    ]
    found = read_frfs(written(tmp_path / "h.uff", functions))
    assert found.values == pytest.approx(FRFS)
    assert [c.heading for c in found.channels] == [f"{n}+Z [{wanted}]" for n in (1, 2, 3)]
    assert found.loads == ("7+Z", "8+Z")
    with pytest.raises(DataError, match=r"no FRF from '8\+Z' to '3\+Z'"):
        read_frfs(written(tmp_path / "h.uff", functions[:-1]))


def test_frfs_from_arrays(tmp_path):
    arrays = {"frf": FRFS, "frequency_hz": LINES_HZ, "channels": np.array(CHANNELS)}
    np.savez(tmp_path / "h.npz", **arrays)
    savemat(tmp_path / "h.mat", arrays | {"channels": np.array(CHANNELS, object)})
    for name in ("h.npz", "h.mat"):
        assert read_frfs(tmp_path / name).values == pytest.approx(FRFS)
    np.savez(tmp_path / "h.npz", **arrays | {"frf": abs(FRFS)})
    with pytest.raises(DataError, match="complex array"):
        read_frfs(tmp_path / "h.npz")


def test_a_real_frf_file(shared_data):
    path = shared_data / "formats" / "uff" / "dataset58_FRF.unv"
    assert read_frfs(path).values[:, 0, 0] == pytest.approx(
        pyuff.UFF(str(path)).read_sets(0)["data"][:1600]  # less the padding
    )
