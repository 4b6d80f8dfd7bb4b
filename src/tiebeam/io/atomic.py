"""Outputs that appear whole or not at all, and never replace an input."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tiebeam.errors import SettingsError
from tiebeam.io.suffixes import is_data_name

PathLike = str | os.PathLike[str]
_ANYONE_WRITES = 0o222


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffixes; it becomes `path` if the block succeeds.

    For several outputs that stand or fall together, enter each in one `ExitStack`.
    """
    path = Path(path)
    _check_is_file(path)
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
        partial.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Refuse, before any work, outputs that can't be written or would replace an input.

    The data files in an input folder are inputs too.
    """
    taken = set()
    for path in (Path(path) for path in inputs if path is not None):
        files = filter(is_data_name, path.iterdir()) if path.is_dir() else [path]
        taken |= set(map(_identity, files))
    for output in (Path(path) for path in outputs if path is not None):
        if _identity(output) in taken:
            raise SettingsError(
                f"{output} is already an input or an output of this command. Choose another name."
            )
        _check_is_file(output)
        folder = next(p for p in Path(os.path.realpath(output)).parents if p.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
            raise SettingsError(
                f"{output} can't be written, because {folder} is not a folder that you may write "
                "in. Choose another place."
            )
        taken.add(_identity(output))


def _identity(path: Path) -> tuple[int, int] | str:
    """The same for every name of one file: links, and other letter case where that is ignored."""
    with suppress(OSError):
        if (status := path.stat()).st_ino:
            return status.st_dev, status.st_ino
    name = os.path.realpath(path)
    return name.casefold() if sys.platform in ("darwin", "win32") else name


def _check_is_file(path: Path) -> None:
    if path.exists() and not path.is_file():
        what = "a folder" if path.is_dir() else "a device or a pipe"
        raise SettingsError(f"{path} is {what}. Name a file to write.")
    # Renaming over a file asks only the folder's rights.
    if path.exists() and not path.stat().st_mode & _ANYONE_WRITES:
        raise SettingsError(f"{path} is write-protected. Choose another name, or delete it first.")
