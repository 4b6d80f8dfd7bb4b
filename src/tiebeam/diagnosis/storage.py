"""A model's dataclasses as JSON and named arrays, and back. The type hints guide the way back."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from decimal import Decimal
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from tiebeam.errors import SettingsError

Model = TypeVar("Model")
Arrays = dict[str, NDArray[Any]]

# Values that JSON has no word for, by tag: their type, and how their text is read.
_TEXT_TYPES: dict[str, tuple[type, Any]] = {
    "float": (float, float),
    "decimal": (Decimal, Decimal),
    "datetime": (datetime, datetime.fromisoformat),
    "date": (date, date.fromisoformat),
}


def pack(model: object) -> tuple[dict[str, Any], Arrays]:
    arrays: Arrays = {}
    return _pack(model, "model", arrays), arrays


def unpack(kind: type[Model], header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Model:
    """Rebuild a dataclass. Only the types that its hints name can be made."""
    model: Model = _unpack(kind, header, arrays)
    return model


def _pack(value: Any, name: str, arrays: Arrays) -> Any:
    if is_dataclass(value):
        names = (field.name for field in fields(value))
        return {n: _pack(getattr(value, n), f"{name}.{n}", arrays) for n in names}
    if isinstance(value, tuple):
        return [_pack(item, f"{name}.{i}", arrays) for i, item in enumerate(value)]
    if not isinstance(value, np.ndarray):
        return _pack_scalar(value)
    if value.dtype == object:
        return {"objects": _pack(tuple(value), name, arrays)}
    arrays[name] = value
    return {"array": name}


def _pack_scalar(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and np.isfinite(value):
        return value
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    for tag, (kind, _) in _TEXT_TYPES.items():
        if isinstance(value, kind):
            return {tag: str(value)}
    raise SettingsError(
        f"The label {value!r} is a {type(value).__name__}, which a model file can't hold without "
        "running code. Use text, numbers, dates or tuples of them as labels."
    )


def _unpack(hint: Any, value: Any, arrays: Mapping[str, Any]) -> Any:
    if get_origin(hint) in (Union, UnionType):
        return None if value is None else _unpack(get_args(hint)[0], value, arrays)
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint)
        return hint(**{name: _unpack(hints[name], value[name], arrays) for name in hints})
    if isinstance(value, list):
        item_hint = get_args(hint)[0] if get_origin(hint) is tuple else Any
        return tuple(_unpack(item_hint, item, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "array":
        return arrays[content]
    if tag == "objects":
        return np.fromiter(_unpack(Any, content, arrays), dtype=object)
    return bytes.fromhex(content) if tag == "bytes" else _TEXT_TYPES[tag][1](content)
