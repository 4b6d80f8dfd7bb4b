"""Reading large tables, beside a bare `pandas.read_csv`, and Welch's estimate on real records.

Usage: python benchmarks/files_tables.py [--data FOLDER]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from tables import print_table

import tiebeam


def cpu_seconds(function, path):
    times = []
    for _ in range(2):
        start = time.process_time()
        function(path)
        times.append(time.process_time() - start)
    return min(times)


def write_rows(path, headings, keys, columns):
    """A table of these keys, each followed by one of a thousand rows of numbers."""
    values = np.random.default_rng(0).random((min(len(keys), 1000), columns))
    cells = [",".join(f"{value:.6g}" for value in row) for row in values]
    with path.open("w") as file:
        file.write(",".join([*headings, *(f"s{n}" for n in range(columns))]) + "\n")
        file.writelines(f"{key},{cells[n % len(cells)]}\n" for n, key in enumerate(keys))


def write_spectra(path, rows):
    keys = [f"run{n // 1000},{n % 1000 / 2}" for n in range(rows)]
    write_rows(path, ["record", "frequency_hz"], keys, 9)


def write_observations(path, rows):
    keys = [f"wall{n // 1000},{n % 1000},state{n % 3}" for n in range(rows)]
    write_rows(path, ["group", "time", "label"], keys, 12)


def write_logger_table(path, rows):
    stamps = np.datetime64("2024-01-01T00:00:00") + 60 * np.arange(rows)
    write_rows(path, ["time"], stamps.astype(str), 12)


def write_wide(path, rows):
    write_rows(path, ["label"], [f"state{n % 3}" for n in range(rows)], 5000)


def speed_rows(path):
    for name, write, read, rows in [
        ("Spectra, 9 channels", write_spectra, tiebeam.read_spectra, 10**6),
        ("Observations, 12 features", write_observations, tiebeam.read_observations, 10**6),
        ("The same with timestamps", write_logger_table, tiebeam.read_observations, 10**6),
        ("Observations, 5,000 features", write_wide, tiebeam.read_observations, 2000),
    ]:
        write(path, rows // 10)
        tenth_s = cpu_seconds(read, path)
        write(path, rows)
        whole_s, bare_s = cpu_seconds(read, path), cpu_seconds(pd.read_csv, path)
        yield (
            name,
            f"{rows:,}",
            f"{whole_s:.2f} s",
            f"{whole_s / bare_s:.1f}",
            f"{whole_s / tenth_s:.1f}",
        )


def painter_street_row(folder):
    expected = tiebeam.read_spectra(folder / "spectra.csv")
    welch = tiebeam.WelchSettings(0.1953125, (0.5, 20))
    found = tiebeam.read_spectra(folder / "records", welch=welch)
    found = found.take_records([found.records.index(name) for name in expected.records])
    return [len(found.records), f"{np.abs(10 * np.log10(found.psd / expected.psd)).max():.4f} dB"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    data = parser.parse_args().data
    if data:
        row = painter_street_row(data / "painter-street")
        print_table("Painter Street's spectra", ["Records", "Largest difference"], [row])
    headings = ["Table", "Rows", "CPU time", "Against `read_csv`", "Against a tenth of the rows"]
    with tempfile.TemporaryDirectory() as folder:
        print_table("Reading tables", headings, speed_rows(Path(folder) / "table.csv"))


if __name__ == "__main__":
    main()
