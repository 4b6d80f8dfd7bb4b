"""What holds for every reader."""

import contextlib
import sys

import numpy as np
import pytest

from tiebeam import Channel, DataError, ReadOptions, WelchSettings, read_recordings, read_spectra

pytestmark = pytest.mark.filterwarnings("ignore::tiebeam.TiebeamWarning")


def test_names_units_rate_and_values(record_file, true_samples):
    [record] = read_recordings(record_file)
    assert record.name == record_file.name.split(".")[0]
    assert record.channels == (Channel("deck", "g"), Channel("pier", "m/s2"))
    assert record.sample_rate_hz == 128
    np.testing.assert_array_equal(record.samples, true_samples)


def test_only_the_wanted_channels_become_spectra(record_file):
    spectra = read_spectra(record_file, welch=WelchSettings(8), channels=["PIER", "absent"])
    assert spectra.channels == (Channel("pier", "(m/s2)^2/Hz"),)
    with pytest.raises(DataError, match="none of the channels 'absent'; it has 'deck', 'pier'"):
        read_spectra(record_file, channels=["absent"])


def test_a_contradicting_sample_rate_is_refused(record_file):
    with pytest.raises(DataError, match=r"128 Hz by its own times, but .*sample_rate` says 100"):
        read_recordings(record_file, ReadOptions(sample_rate=100))


def test_a_truncated_file_is_refused_by_name(record_file):
    record_file.write_bytes(record_file.read_bytes()[:-12])
    with pytest.raises(DataError, match=record_file.name):
        read_recordings(record_file)


@pytest.mark.parametrize("content", [b"", b"\n\n", b"not what the name says", bytes(range(256))])
def test_other_content_is_refused_by_name(record_file, content):
    record_file.write_bytes(content)
    with pytest.raises(DataError, match=record_file.name):
        read_recordings(record_file)


def test_a_mutated_file_gives_a_result_or_our_own_error(record_file):
    random, original = np.random.default_rng(1), record_file.read_bytes()
    refused = 0
    for _ in range(40):
        data = bytearray(original)
        at = int(random.integers(len(data)) * random.choice([0.2, 1]))  # headers matter most
        new = random.choice(
            [random.bytes(1), random.bytes(4), b"\xff\xff\xff\x7f", b"9e99", b'"\n']
        )
        data[at : at + random.choice([0, len(new), len(new), 30])] = new
        record_file.write_bytes(data)
        refused += 1
        with contextlib.suppress(DataError):
            read_spectra(record_file)
            refused -= 1
    assert refused > 0


@pytest.mark.parametrize(
    ("name", "package", "module", "extra"),
    [("a.tdms", "nptdms", "tdms", "tdms"), ("a.mat", "h5py", "matlab73", "matlab")],
)
def test_a_missing_extra_names_its_install_command(
    tmp_path, monkeypatch, name, package, module, extra
):
    (tmp_path / name).write_bytes(b"\x89HDF")
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"tiebeam.io.formats.{module}", raising=False)
    with pytest.raises(DataError, match=rf"{package}.*pip install.*\[{extra}\]"):
        read_recordings(tmp_path / name)
