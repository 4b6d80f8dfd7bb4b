"""A sensor model as JSON and arrays. Class and field names here are part of the file format."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebeam.data.channel import Channel
from tiebeam.data.spectra import WelchSettings
from tiebeam.errors import FitError
from tiebeam.io.archive import StoredModel, damage_reported, read_model, write_model
from tiebeam.io.atomic import PathLike
from tiebeam.sensing.bands import Bands
from tiebeam.sensing.joint import Joint
from tiebeam.sensing.line_features import LineFeatures, Regimes
from tiebeam.sensing.methods.base import Effort
from tiebeam.sensing.methods.table import PREDICTORS
from tiebeam.sensing.model import SensorModel, Validated
from tiebeam.sensing.monitor import Monitor
from tiebeam.sensing.phases import Phases

KIND = "sense"
_PARTS = (SensorModel, Validated, Bands, Monitor, Phases, Joint, LineFeatures, Regimes, Effort)
_CLASSES = {cls.__name__: cls for cls in (*_PARTS, *PREDICTORS, Channel, WelchSettings)}


def to_stored(model: SensorModel) -> StoredModel:
    """Raises `FitError` if any number in the model is not finite."""
    arrays: dict[int, tuple[str, NDArray[Any]]] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray | float) and not np.isfinite(value).all():
            raise FitError(
                f"The '{model.method}' fit diverged, so there is no model. Look for records with "
                "absurd values, or choose another --method."
            )
        if isinstance(value, np.ndarray):
            # Blends share members, whose arrays are stored once.
            return {"array": arrays.setdefault(id(value), (f"array{len(arrays)}", value))[0]}
        if is_dataclass(value):
            parts = {field.name: encode(getattr(value, field.name)) for field in fields(value)}
            return {"class": type(value).__name__, "fields": parts}
        if isinstance(value, Mapping):
            return {"texts": [list(item) for item in value.items()]}
        return [encode(item) for item in value] if isinstance(value, tuple) else value

    header = encode(model)
    return StoredModel(KIND, header, dict(arrays.values()))


def from_stored(stored: StoredModel) -> SensorModel:
    def decode(value: Any) -> Any:
        match value:
            case {"array": name}:
                return stored.arrays[name]
            case {"texts": items}:
                return dict(items)
            case {"class": name, "fields": dict(parts)}:
                return _CLASSES[name](**{key: decode(part) for key, part in parts.items()})
            case list():
                return tuple(map(decode, value))
        return value

    with damage_reported(stored.source):
        model = decode(stored.header)
        if not isinstance(model, SensorModel):
            raise TypeError("the header holds no sensor model")
        return model


def save_model(model: SensorModel, path: PathLike) -> None:
    write_model(to_stored(model), path)


def load_model(path: PathLike) -> SensorModel:
    return from_stored(read_model(path, KIND))
