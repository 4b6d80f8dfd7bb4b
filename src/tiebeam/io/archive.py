"""The model file: NumPy arrays and versioned JSON in one `.npz` archive. Loading runs no code."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.errors import ModelFileError
from tiebeam.io.atomic import PathLike, atomic_output
from tiebeam.version import __version__

FORMAT_VERSION = 1
_MANIFEST = "tiebeam.json"


@dataclass(frozen=True, eq=False)
class StoredModel:
    """What a model file holds."""

    kind: str  # "sense" or "diagnose"
    header: Mapping[str, Any]  # JSON: channel names, units, settings
    arrays: Mapping[str, NDArray[Any]]
    package_version: str = __version__
    format_version: int = FORMAT_VERSION
    source: str = "The model"


def write_model(model: StoredModel, path: PathLike) -> None:
    manifest = {
        "format_version": FORMAT_VERSION,
        "package_version": model.package_version,
        "kind": model.kind,
        "header": model.header,
    }
    text = np.frombuffer(json.dumps(manifest, allow_nan=False).encode(), dtype=np.uint8)
    with atomic_output(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **{_MANIFEST: text, **model.arrays})


def read_model(path: PathLike, kind: str | None = None) -> StoredModel:
    """Read a model file, which must be of the given kind if there is one."""
    with damage_reported(str(path)), np.load(path, allow_pickle=False) as archive:
        manifest = json.loads(archive[_MANIFEST].tobytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise ModelFileError(
                f"{path} has model format {manifest['format_version']}, from tiebeam "
                f"{manifest['package_version']}. This is tiebeam {__version__}: upgrade it."
            )
        if kind not in (None, manifest["kind"]):
            raise ModelFileError(
                f"{path} is a model for `tiebeam {manifest['kind']}`. "
                f"Give one made by `tiebeam {kind} fit`."
            )
        arrays = {name: archive[name] for name in archive.files if name != _MANIFEST}
        return StoredModel(arrays=arrays, source=str(path), **manifest)


@contextmanager
def damage_reported(source: str) -> Iterator[None]:
    """Report whatever is missing or malformed, while a model is rebuilt, as a damaged file."""
    try:
        yield
    except ModelFileError:
        raise
    except (LookupError, TypeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ModelFileError(
            f"{source} is damaged or is not a tiebeam model. Copy it again, or fit it again."
        ) from error
