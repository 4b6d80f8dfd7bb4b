"""JAX's cache of compiled loops, which only the command line turns on."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import platformdirs

_MAX_BYTES = 512 * 2**20


def enable_compile_cache() -> None:
    """Keep compiled loops in a private folder. Call it before JAX is imported.

    The settings travel as environment variables so that local worker processes inherit them.
    A user's own JAX_COMPILATION_CACHE_DIR wins.
    """
    if "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    folder = _own_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return  # A read-only home costs compile time, nothing else.
    # Whoever can write to the cache can run code in this process.
    if os.name == "posix" and (
        not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077
    ):
        return
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
    os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(_MAX_BYTES))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")


def mend_compile_cache(warning: str) -> bool:
    """Empty our cache if this is JAX's warning of a broken entry, and say whether it was.

    JAX writes entries in place and never again, so a full disk would spoil one for good.
    """
    folder = _own_folder()
    is_ours = os.environ.get("JAX_COMPILATION_CACHE_DIR") == str(folder)
    if not is_ours or "persistent compilation cache entry" not in warning:
        return False
    for entry in folder.glob("[!.]*"):  # the hidden file is JAX's lock
        with suppress(OSError):
            entry.unlink()
    return True


def _own_folder() -> Path:
    return platformdirs.user_cache_path("tiebeam") / "compiled"
