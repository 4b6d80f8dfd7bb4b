"""Which kinds of file can be written. Commands check this before they start any work."""

from importlib.util import find_spec
from pathlib import Path

from tiebeam.errors import SettingsError
from tiebeam.io.atomic import PathLike

TABLE_SUFFIXES = (".csv", ".csv.gz", ".tsv", ".parquet", ".xlsx")
UFF_SUFFIXES = (".uff", ".unv")
_PACKAGE_AND_EXTRA = {".parquet": ("pyarrow", "parquet"), ".xlsx": ("openpyxl", "excel")}


def check_table_suffix(path: PathLike) -> str:
    """The suffix in lower case, if `write_table` can write it."""
    return _check_suffix(path, TABLE_SUFFIXES)


def check_signal_suffix(path: PathLike) -> str:
    """The suffix in lower case, if `write_spectra` and `write_recording` can write it."""
    return _check_suffix(path, TABLE_SUFFIXES + UFF_SUFFIXES)


def _check_suffix(path: PathLike, allowed: tuple[str, ...]) -> str:
    suffix = next((s for s in allowed if Path(path).name.lower().endswith(s)), None)
    if suffix is None:
        raise SettingsError(
            f"{path} does not say which format to write. End its name in {', '.join(allowed)}."
        )
    if suffix in _PACKAGE_AND_EXTRA:
        package, extra = _PACKAGE_AND_EXTRA[suffix]
        if find_spec(package) is None:
            raise SettingsError(
                f"Writing {path} needs the package {package}. "
                f"Install it with: pip install 'tiebeam[{extra}]'"
            )
    return suffix
