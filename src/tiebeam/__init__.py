"""Transfer learning on structures: virtual vibration sensors and damage diagnosis."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tiebeam.errors import (
    DataError,
    FitError,
    ModelFileError,
    SettingsError,
    TiebeamError,
    TiebeamWarning,
)
from tiebeam.version import __version__

if TYPE_CHECKING:
    from tiebeam.data.channel import Channel as Channel
    from tiebeam.data.observations import Observations as Observations
    from tiebeam.data.recording import Recording as Recording
    from tiebeam.data.spectra import Spectra as Spectra

# Names load on first use, because JAX and scikit-learn take seconds to import.
_MODULE_BY_NAME = {
    "Channel": "data.channel",
    "Observations": "data.observations",
    "Recording": "data.recording",
    "Spectra": "data.spectra",
}

__all__ = [
    "DataError",
    "FitError",
    "ModelFileError",
    "SettingsError",
    "TiebeamError",
    "TiebeamWarning",
    "__version__",
]
__all__ += _MODULE_BY_NAME


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'tiebeam' has no attribute {name!r}")
    return getattr(import_module(f"tiebeam.{_MODULE_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
