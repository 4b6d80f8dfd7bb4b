import json
import zipfile

import numpy as np
import pytest

from tiebeam import DataError, ModelFileError, read_observations
from tiebeam.io.model_file.archive import StoredModel, read_model, write_model
from tiebeam.io.model_file.signature import MANIFEST, is_model_file

ARRAYS = {"weights": np.arange(6, dtype=np.float32).reshape(2, 3), "frf": np.array([1 + 2j])}


@pytest.fixture
def model_file(tmp_path):
    write_model(StoredModel("sense", {"outputs": ["桥"]}, ARRAYS), tmp_path / "m.tiebeam")
    return tmp_path / "m.tiebeam"


def is_the_original(model):
    same = (np.array_equal(model.arrays[name], array) for name, array in ARRAYS.items())
    return model.header == {"outputs": ["桥"]} and all(same)


def test_round_trip_and_plain_numpy_opens_it(model_file):
    assert is_the_original(read_model(model_file, "sense"))
    with np.load(model_file, allow_pickle=False) as archive:
        assert archive["weights"].dtype == np.float32


def test_equal_models_have_equal_bytes(model_file, tmp_path):
    reordered = dict(reversed(ARRAYS.items()))
    write_model(StoredModel("sense", {"outputs": ["桥"]}, reordered), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model_file.read_bytes()
    with zipfile.ZipFile(model_file) as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {1980}


def test_damage_is_reported_or_changes_nothing(model_file):
    original = model_file.read_bytes()
    for at in range(0, len(original), 3):
        model_file.write_bytes(original[:at] + bytes([original[at] ^ 0x55]) + original[at + 1 :])
        try:
            assert is_the_original(read_model(model_file))
        except ModelFileError as error:
            assert "m.tiebeam" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ({"format_version": 99, "package_version": "9.0"}, "newer tiebeam 9.0.*upgrade"),
        ({"format_version": 1, "package_version": "1", "kind": "sense", "header": []}, "damaged"),
        (
            {"format_version": 1, "package_version": "1", "kind": "diagnose", "header": {}},
            "sense fit",
        ),
        ([], "damaged"),
    ],
)
def test_manifests_that_do_not_fit(tmp_path, manifest, message):
    np.savez(
        tmp_path / "m.npz", **{MANIFEST: np.frombuffer(json.dumps(manifest).encode(), np.uint8)}
    )
    with pytest.raises(ModelFileError, match=message):
        read_model(tmp_path / "m.npz", "sense")


def test_models_and_data_are_told_apart(model_file, tmp_path):
    np.savez(tmp_path / "data.npz", x=np.ones(3))
    renamed = model_file.rename(tmp_path / "model.npz")
    assert is_model_file(renamed)
    assert not is_model_file(tmp_path / "data.npz")
    with pytest.raises(DataError, match="is a tiebeam model"):
        read_observations(renamed)
