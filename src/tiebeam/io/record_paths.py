"""File names for records, whose own names may be unsafe or differ in letter case alone."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from tiebeam.data.channel import name_key
from tiebeam.errors import SettingsError
from tiebeam.io.atomic import PathLike

_PLAIN_NAME = re.compile(r"[^\W_][\w .+()=-]{0,59}(?<![ .])")
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def record_path(
    folder: PathLike, record_name: str, suffix: str, taken: Iterable[Path] = ()
) -> Path:
    """A file directly in the folder, named after the record.

    A name that is not a safe file name is cut to its letters and gets a hash of the whole, so
    that different names give different files. So does a name that differs in letter case alone
    from a file in the folder or among `taken`, because some disks take the two for one.
    """
    if not re.fullmatch(r"(\.\w+)+", suffix):
        raise SettingsError(f"'{suffix}' is not a file suffix. Give one such as .csv.")
    is_plain = _PLAIN_NAME.fullmatch(record_name) and not _WINDOWS_DEVICES.fullmatch(record_name)
    path = Path(folder) / f"{record_name}{suffix}"
    is_twin = name_key(path.name) in {name_key(other.name) for other in taken}
    if is_plain and not is_twin and not (path.exists() and path not in path.parent.iterdir()):
        return path
    return Path(folder) / f"{_hashed(record_name)}{suffix}"


def _hashed(name: str) -> str:
    letters = re.sub(r"[\W_]+", "_", name).strip("_")[:40] or "record"
    # No plain name has a tilde.
    return f"{letters}~{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:12]}"
