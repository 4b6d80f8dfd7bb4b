"""The model file: NumPy arrays and versioned JSON in one `.npz` archive. Loading runs no code."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from tiebeam.errors import DataError, ModelFileError
from tiebeam.io.atomic import PathLike, atomic_output
from tiebeam.io.limits import MOST_MANIFEST_BYTES, check_values
from tiebeam.io.model_file import format_1
from tiebeam.io.model_file.format_1_diagnosis import nest_row_model
from tiebeam.io.model_file.signature import MANIFEST, check_replaceable
from tiebeam.io.npy import read_arrays
from tiebeam.version import __version__

FORMAT_VERSION = 2
_MANIFEST_TYPES = {"format_version": int, "package_version": str, "kind": str, "header": dict}


@dataclass(frozen=True, eq=False)
class StoredModel:
    """What a model file holds."""

    kind: str  # "sense" or "diagnose"
    header: Mapping[str, Any]  # JSON, as the current format has it
    arrays: Mapping[str, NDArray[Any]]
    package_version: str = __version__
    format_version: int = FORMAT_VERSION  # of the file
    source: str = "The model"


def write_model(model: StoredModel, path: PathLike) -> None:
    """Equal models give equal bytes: the archive holds no dates, and its members are sorted."""
    check_replaceable(path)
    manifest = {
        "format_version": FORMAT_VERSION,
        "package_version": model.package_version,
        "kind": model.kind,
        "header": model.header,
        "arrays": sorted(model.arrays),  # a damaged zip directory can hide members
    }
    text = np.frombuffer(json.dumps(manifest, allow_nan=False).encode(), dtype=np.uint8)
    arrays = {MANIFEST: text} | {name: model.arrays[name] for name in sorted(model.arrays)}
    # What could not be loaded again must not be saved.
    check_values(len(text), f"The description in {path}", MOST_MANIFEST_BYTES)
    check_values(sum(np.asarray(array).nbytes for array in arrays.values()) // 8, str(path))
    with atomic_output(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                npy_format.write_array(member, np.asarray(array), allow_pickle=False)


def read_model(path: PathLike, kind: str | None = None) -> StoredModel:
    """Read a model file, which must be of the given kind if there is one."""
    if not Path(path).is_file():
        raise ModelFileError(f"{path} is not a file. Name a model made by a `fit` command.")
    with damage_reported(str(path)):
        try:
            arrays = read_arrays(Path(path))
            check_values(arrays[MANIFEST].nbytes, str(path), MOST_MANIFEST_BYTES)
        except DataError as error:
            cause = str(error).rpartition(". ")[0]
            raise ModelFileError(f"{cause}. It is damaged or not a model: fit it again.") from error
        manifest = json.loads(arrays.pop(MANIFEST).tobytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise ModelFileError(
                f"{path} has model format {manifest['format_version']}, from the newer tiebeam "
                f"{manifest['package_version']}. This is tiebeam {__version__}: upgrade it."
            )
        listed = manifest.pop("arrays", [])
        if {name: type(value) for name, value in manifest.items()} != _MANIFEST_TYPES:
            raise ValueError("the manifest has other fields than a model's")
        if listed != sorted(arrays):
            raise ValueError("the arrays are not those that the manifest lists")
        if kind not in (None, manifest["kind"]):
            raise ModelFileError(
                f"{path} is a model for `tiebeam {manifest['kind']}`. "
                f"Give one made by `tiebeam {kind} fit`."
            )
        if manifest["format_version"] == 1:
            manifest["header"] = format_1.migrate(manifest["header"])
            if manifest["kind"] == "diagnose":
                manifest["header"] = nest_row_model(manifest["header"])
        return StoredModel(arrays=arrays, source=str(path), **manifest)


@contextmanager
def damage_reported(source: str) -> Iterator[None]:
    """Report whatever is missing or malformed, while a model is rebuilt, as a damaged file."""
    try:
        yield
    except (ModelFileError, PermissionError, ImportError):
        raise
    except Exception as error:  # zipfile, NumPy and json raise a dozen types between them
        raise ModelFileError(
            f"{source} is damaged or is not a tiebeam model. Copy it again, or fit it again."
        ) from error
