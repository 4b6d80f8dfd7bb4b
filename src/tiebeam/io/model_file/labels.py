"""Class labels in a model file. They keep their types, and loading them runs no code."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np

from tiebeam.errors import SettingsError
from tiebeam.io.model_file.codec import Store

# Values that JSON has no word for, by tag: their type, and how their text is read.
_TAGGED: dict[str, tuple[type, Any]] = {
    "float": (float, float),
    "decimal": (Decimal, Decimal),
    "datetime": (datetime, datetime.fromisoformat),
    "date": (date, date.fromisoformat),
    "bytes": (bytes, bytes.fromhex),
}


@dataclass(frozen=True)
class Labels:
    """An array's name or, for Python objects, a list of them."""

    axis: str | None = None

    def write(self, value: Any, store: Store, path: str) -> Any:
        store.measure(self.axis, len(value))
        return _write(tuple(value)) if value.dtype == object else store.add(value, path)

    def read(self, stored: Any, store: Store) -> Any:
        is_list = isinstance(stored, list)
        labels = np.fromiter(_read(stored), dtype=object) if is_list else store.arrays[stored]
        store.measure(self.axis, len(labels))
        return labels


def _write(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, tuple):
        return [_write(item) for item in label]
    if label is None or isinstance(label, str | int):
        return label
    for tag, (kind, _) in _TAGGED.items():
        if isinstance(label, kind):
            return {tag: label.hex() if isinstance(label, bytes) else str(label)}
    raise SettingsError(
        f"The label {label!r} is a {type(label).__name__}, which a model file can't hold without "
        "running code. Use text, numbers, dates or tuples of them as labels."
    )


def _read(stored: Any) -> Any:
    if isinstance(stored, list):
        return tuple(map(_read, stored))
    if isinstance(stored, dict):
        ((tag, text),) = stored.items()
        return _TAGGED[tag][1](text)
    return stored
