"""Outputs that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tiebeam.errors import SettingsError
from tiebeam.interrupts import raise_if_stopped

PathLike = str | os.PathLike[str]
_ANYONE_WRITES = 0o222


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffixes; it becomes `path` if the block succeeds.

    For several outputs that stand or fall together, enter each in one `ExitStack`.
    """
    path = Path(path)
    check_is_file(path)
    target = Path(os.path.realpath(path))  # a link keeps pointing at the result
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{secrets.token_hex(4)}.{path.name[-50:]}")
    try:
        yield partial
        # Without this, a power cut can leave the new name on an empty file.
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        raise_if_stopped()
        partial.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def check_is_file(path: Path) -> None:
    # A path may lead through a folder that is yet to be made.
    target = path if path.exists() else Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        what = "a folder" if target.is_dir() else "a device or a pipe"
        raise SettingsError(f"{path} is {what}. Name a file to write.")
    # Renaming over a file asks only the folder's rights.
    if target.exists() and not target.stat().st_mode & _ANYONE_WRITES:
        raise SettingsError(f"{path} is write-protected. Choose another name, or delete it first.")
