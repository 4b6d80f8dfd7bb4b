"""Errors and warnings. A message says where, what was found, and what to do."""

import warnings
from collections.abc import Iterable


class TiebeamError(Exception):
    """A problem that the user can fix. The command line prints it and exits with 2."""


class DataError(TiebeamError, ValueError):
    """A file or an array can't be used as it is."""


class SettingsError(TiebeamError, ValueError):
    """An option, an argument or a description is wrong."""


class ModelFileError(TiebeamError, ValueError):
    """A model file is damaged, of another kind, or from a newer tiebeam."""


class FitError(TiebeamError, RuntimeError):
    """Training or an analysis did not converge."""


class TiebeamWarning(UserWarning):
    """Something that should make the user doubt a result."""


def check_type(value: object, kind: type, remedy: str) -> None:
    if not isinstance(value, kind):
        raise DataError(f"Expected a {kind.__name__}, not a {type(value).__name__}. {remedy}")


def warn(message: str) -> None:
    warnings.warn(message, TiebeamWarning, stacklevel=3)


def list_names(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [f"'{name}'" for name in names]
    if len(quoted) > most:
        return f"{', '.join(quoted[:most])} and {len(quoted) - most} more"
    return ", ".join(quoted)
