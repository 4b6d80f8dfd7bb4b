from dataclasses import dataclass, fields

import numpy as np
import pytest

from tiebeam import FitError, ModelFileError
from tiebeam.diagnosis.schema import DIAGNOSIS_FILE
from tiebeam.io.model_file.codec import NUMBER, TEXT, Array, Many, OneOf, Part, Record
from tiebeam.io.model_file.schema import Schema
from tiebeam.sensing.schema import SENSOR_FILE


@dataclass
class Filter:
    names: tuple
    gain: np.ndarray


@dataclass
class LaterFilter:
    """The class renamed, a field renamed, and two fields added."""

    names: tuple
    gain_db: np.ndarray
    delay_s: float
    note: str = "not stored"


FIRST = Schema("toy", Record(Filter, names=Many(TEXT, "name"), gain=Array("name")), repr)
LATER = Schema(
    "toy",
    Record(
        LaterFilter,
        names=Many(TEXT, "name"),
        gain=Part(Array("name"), attribute="gain_db"),
        delay_s=Part(NUMBER, if_absent=0.0),
    ),
    repr,
)


def test_fields_are_added_and_renamed_without_breaking_a_stored_file(tmp_path):
    FIRST.save(Filter(("a", "b"), np.array([1.0, 2.0])), tmp_path / "m")
    later = LATER.load(tmp_path / "m")
    assert (later.names, later.gain_db.tolist(), later.delay_s) == (("a", "b"), [1, 2], 0)


def test_a_part_from_a_later_tiebeam_is_never_skipped(tmp_path):
    LATER.save(LaterFilter(("a",), np.ones(1), 0.5), tmp_path / "m")
    with pytest.raises(ModelFileError, match=r"'delay_s'.*Upgrade"):
        FIRST.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("header", "arrays"),
    [
        ({"names": ["a"]}, {}),
        ({"names": "a"}, {}),
        ({"names": ["a", 2]}, {}),
        ({}, {"model.gain": np.ones((2, 1))}),
        ({}, {"model.gain": np.array(["a", "b"])}),
    ],
)
def test_a_value_of_another_type_or_length_is_damage(header, arrays):
    stored = FIRST.to_stored(Filter(("a", "b"), np.ones(2)))
    stored.header.update(header)
    stored.arrays.update(arrays)
    with pytest.raises(ModelFileError, match="damaged"):
        FIRST.from_stored(stored)


def test_a_diverged_model_is_not_saved(tmp_path):
    with pytest.raises(FitError, match="diverged"):
        FIRST.save(Filter(("a",), np.array([np.nan])), tmp_path / "m")
    assert not list(tmp_path.iterdir())


def records(codec, found):
    if isinstance(codec, Record) and codec not in found:
        found.append(codec)
        inner = [part.codec for part in codec.parts.values()]
    elif isinstance(codec, OneOf):
        inner = codec.records().values()
    else:
        inner = [codec.codec] if hasattr(codec, "codec") else []
    for own in inner:
        records(own, found)
    return found


@pytest.mark.parametrize("schema", [SENSOR_FILE, DIAGNOSIS_FILE], ids=lambda schema: schema.kind)
def test_saving_loses_no_field_of_a_model(schema):
    found = records(schema.root, [])
    assert len(found) > 10
    for record in found:
        stored = {part.attribute or key for key, part in record.parts.items()}
        assert stored == {field.name for field in fields(record.build)}, record.build
