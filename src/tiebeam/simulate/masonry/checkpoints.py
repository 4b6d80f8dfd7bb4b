"""Finished runs on disk, so that an interrupted campaign can go on."""

import hashlib
import zipfile
import zlib
from contextlib import suppress
from dataclasses import fields
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from tiebeam.errors import warn
from tiebeam.io.atomic import PathLike, atomic_output
from tiebeam.simulate.masonry.results import BrickReadings, WallRun
from tiebeam.simulate.masonry.wall import Wall

_READINGS = ("under_load", "residual")


def mechanics_digest() -> str:
    """A hash of the simulator's source, so no change to the mechanics can go unnoticed."""
    modules = sorted(files(__package__).iterdir(), key=lambda module: module.name)
    source = b"".join(module.read_bytes() for module in modules if module.name.endswith(".py"))
    return hashlib.sha256(source).hexdigest()


class Checkpoints:
    """One file a run. Its name holds a hash of all that the run depends on, but for its index.

    So runs of another description, seed or simulator may lie in the folder, and are never read.
    """

    def __init__(self, folder: PathLike, wall: Wall, seed: int, residual: bool) -> None:
        self.folder = Path(folder)
        identity = f"{mechanics_digest()} {seed} {residual} {wall.model_dump_json()}"
        self._key = hashlib.sha256(identity.encode()).hexdigest()[:20]

    def save(self, index: int, run: WallRun) -> None:
        arrays = {key: value for key, value in vars(run).items() if key not in _READINGS}
        for kind in _READINGS:
            arrays |= {f"{kind}.{key}": value for key, value in vars(getattr(run, kind)).items()}
        with atomic_output(self._path(index)) as partial:
            np.savez_compressed(partial, allow_pickle=False, **arrays)

    def load(self, index: int) -> WallRun | None:
        """The run, or None if it has to be computed."""
        if not (path := self._path(index)).exists():
            return None
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            values: dict[str, Any] = {
                kind: BrickReadings(
                    *(arrays.pop(f"{kind}.{key.name}") for key in fields(BrickReadings))
                )
                for kind in _READINGS
            }
            values |= {key: array if array.ndim else array.item() for key, array in arrays.items()}
            return WallRun(**values)
        except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
            warn(f"{path} is damaged, so run {index} is computed again.")
            return None

    def discard(self, runs: int) -> None:
        """Delete this campaign's first `runs` files, and the folder if nothing else is in it."""
        for index in range(runs):
            self._path(index).unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()

    def _path(self, index: int) -> Path:
        return self.folder / f"{self._key}-{index:05}.npz"
