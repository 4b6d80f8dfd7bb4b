"""Outputs that appear whole or not at all, and never replace an input."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tiebeam.errors import SettingsError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffixes; it becomes `path` if the block succeeds.

    For several outputs that stand or fall together, enter each in one `ExitStack`.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Refuse, before any work, outputs that would replace an input or each other."""
    taken = {Path(path).resolve() for path in inputs if path is not None}
    for output in (Path(path) for path in outputs if path is not None):
        if output.resolve() in taken:
            raise SettingsError(
                f"{output} is already an input or an output of this command. Choose another name."
            )
        if output.is_dir():
            raise SettingsError(f"{output} is a folder. Name a file to write.")
        taken.add(output.resolve())
