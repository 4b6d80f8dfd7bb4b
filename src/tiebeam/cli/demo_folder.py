"""A demo's folder. It lists what the demo wrote, so that a later demo replaces nothing else."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tiebeam.errors import SettingsError, list_names
from tiebeam.io.atomic import atomic_output
from tiebeam.io.model_file.signature import MODEL_SUFFIX
from tiebeam.io.outputs import check_outputs

_LIST_NAME = ".tiebeam-demo.sha256"


@dataclass(frozen=True)
class DemoFolder:
    path: Path
    names: tuple[str, ...]  # of the files that the demo writes

    @classmethod
    def claim(cls, path: Path, names: tuple[str, ...]) -> "DemoFolder":
        """Refuse a folder in which the demo would replace a file of the user's."""
        folder, listing = cls(path, names), path / _LIST_NAME
        check_outputs([listing], [])
        for name in names:
            check_outputs([path / name], [], models=name.endswith(MODEL_SUFFIX))
        written = listing.read_bytes().splitlines() if listing.exists() else []
        if foreign := [name for name, line in folder._lines().items() if line not in written]:
            raise SettingsError(
                f"The demo would replace {list_names(foreign)} in {path}, which it didn't write or "
                "which changed since. Move those files, or choose another folder with -o."
            )
        return folder

    @contextmanager
    def writing(self) -> Iterator[None]:
        """List the files at the end of the block, even if it is interrupted."""
        try:
            yield
        finally:
            with atomic_output(self.path / _LIST_NAME) as partial:
                partial.write_bytes(b"".join(line + b"\n" for line in self._lines().values()))

    def _lines(self) -> dict[str, bytes]:
        """For each of the files that exist, its line as `sha256sum` prints it."""
        lines = {}
        for name in self.names:
            if (self.path / name).exists():
                with (self.path / name).open("rb") as file:
                    lines[name] = (
                        f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {name}".encode()
                    )
        return lines
