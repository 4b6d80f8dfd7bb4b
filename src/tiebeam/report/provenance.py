"""What went into a page: enough to make it again."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tiebeam.io.atomic import PathLike


@dataclass(frozen=True)
class InputFile:
    path: str  # as the user gave it
    size_bytes: int
    sha256: str

    @classmethod
    def read(cls, path: PathLike) -> "InputFile":
        with Path(path).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
            return cls(os.fspath(path), file.tell(), digest.hexdigest())


@dataclass(frozen=True)
class Provenance:
    """The files, settings and command behind a result, and the warnings given on the way."""

    files: tuple[InputFile, ...] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    command: str | None = None  # quoted for a POSIX shell
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, files: Iterable[PathLike], **settings: object) -> "Provenance":
        """Checksum `files` as they are now. Keywords are listed as settings."""
        return cls(tuple(map(InputFile.read, files)), settings)

    @property
    def joint_sha256(self) -> str:
        """The SHA-256 of all the files' checksums, sorted, one a line."""
        lines = sorted(f"{file.sha256}\n" for file in self.files)
        return hashlib.sha256("".join(lines).encode()).hexdigest()
