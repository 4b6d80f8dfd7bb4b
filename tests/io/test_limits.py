"""Small files that promise or expand to far too much."""

import gzip
import io
import struct
import tracemalloc
import zipfile

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io

from tiebeam import DataError, ModelFileError, read_observations
from tiebeam.io import limits
from tiebeam.io.model_file.archive import read_model


def lying_npz(path):
    header = io.BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": (4 * 10**8,)}
    np.lib.format.write_array_header_1_0(header, fields)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("x.npy", header.getvalue() + bytes(8))


def packed_npz(path):
    with path.open("wb") as file:
        np.savez_compressed(file, x=np.zeros(10**6))


def far_cell(path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = 1
    workbook.save(path)


def repeated_text(path):
    pd.DataFrame({"a": [1]}).to_excel(path.with_name("plain.xlsx"))
    cells = "".join(f'<row><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, 2000))
    with zipfile.ZipFile(path.with_name("plain.xlsx")) as plain, zipfile.ZipFile(path, "w") as book:
        book.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 10**5}</t></si></sst>")
        book.writestr(
            "xl/worksheets/sheet1.xml", f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
        )
        for name in set(plain.namelist()) - set(book.namelist()):
            book.writestr(name, plain.read(name))


def lying_matlab_cell(path):
    scipy.io.savemat(path, {"s": {"c": np.array(["a", "b", "c"], dtype=object)}})
    path.write_bytes(
        path.read_bytes().replace(struct.pack("<2i", 1, 3), struct.pack("<2i", 10**4, 10**4))
    )


def unwritten_hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (10**6, 10**4), "f8", chunks=True)


BOMBS = {
    "rows.csv.gz": lambda path: path.write_bytes(gzip.compress(b"a,b\n" + b"0,0\n" * 10**7)),
    "line.csv": lambda path: path.write_bytes(b"a" * 2 * 10**7),
    "columns.csv": lambda path: path.write_bytes(b"a," * 200_000 + b"\n1\n"),
    "header.npz": lying_npz,
    "zeros.npz": packed_npz,
    "far.xlsx": far_cell,
    "text.xlsx": repeated_text,
    "zeros.mat": lambda path: scipy.io.savemat(path, {"x": np.zeros(10**6)}, do_compression=True),
    "cell.mat": lying_matlab_cell,
    "empty.mat": unwritten_hdf5,
    "zeros.parquet": lambda path: pd.DataFrame({"a": np.zeros(10**6)}).to_parquet(path),
}


@pytest.fixture(autouse=True)
def _small_allowance(monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 2**20)  # keeps the files quick to make


@pytest.mark.parametrize("name", BOMBS)
def test_refused_within_a_memory_cap(tmp_path, name):
    BOMBS[name](tmp_path / name)
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match=f"{name}.*(limit|promises|header states)"):
            read_observations(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 150e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("save", "message"), [(lying_npz, "damaged"), (packed_npz, "expands")])
def test_model_files_have_the_same_limits(tmp_path, save, message):
    save(tmp_path / "m.tiebeam")
    with pytest.raises(ModelFileError, match=message):
        read_model(tmp_path / "m.tiebeam")
