"""Telling a model file from any other by its first bytes."""

import os
from pathlib import Path

from tiebeam.errors import SettingsError
from tiebeam.io.atomic import PathLike

MANIFEST = "tiebeam.json"  # the first member of the archive
MODEL_SUFFIX = ".tiebeam"


def holds_model(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(100)
    return start.startswith(b"PK") and MANIFEST.encode() in start


def is_model_file(path: Path) -> bool:
    """Whether the file is meant as a model, sound or not, rather than as data."""
    return holds_model(path) or (path.is_file() and path.suffix.lower() == MODEL_SUFFIX)


def check_replaceable(path: PathLike) -> None:
    """A model replaces only a model, or an empty file."""
    target = Path(os.path.realpath(path))
    if target.is_file() and target.stat().st_size and not is_model_file(target):
        raise SettingsError(
            f"{path} exists and is not a model, so no model is written over it. "
            f"Give the model a name of its own, such as model{MODEL_SUFFIX}."
        )
