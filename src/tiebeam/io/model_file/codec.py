"""The building blocks of a model's schema: each turns one kind of value into JSON, and back.

A schema spells out every key of the file, so classes and fields can be renamed or added freely.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

REQUIRED: Any = object()


class NotFiniteError(ValueError):
    """A number that a sound fit can't have given."""


class UnknownPartError(ValueError):
    """The file holds something that this schema has no word for."""


@dataclass
class Store:
    """The arrays of one file, and the length found for each named axis."""

    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    lengths: dict[str, int] = field(default_factory=dict)

    def add(self, array: NDArray[Any], path: str) -> str:
        """The array's name. Blends share members, whose arrays are stored once."""
        name = next((name for name, kept in self.arrays.items() if kept is array), path)
        self.arrays[name] = array
        return name

    def measure(self, axis: str | None, length: int) -> None:
        if axis is not None and self.lengths.setdefault(axis, length) != length:
            raise ValueError(f"the axis '{axis}' is both {self.lengths[axis]} and {length} long")


class Codec(Protocol):
    def write(self, value: Any, store: Store, path: str) -> Any: ...

    def read(self, stored: Any, store: Store) -> Any: ...


def _expect(stored: Any, *kinds: type) -> Any:
    if type(stored) not in kinds:
        raise TypeError(f"found a {type(stored).__name__} in place of a {kinds[0].__name__}")
    return stored


@dataclass(frozen=True)
class Scalar:
    kind: type

    def write(self, value: Any, store: Store, path: str) -> Any:
        if self.kind is float and not math.isfinite(value):
            raise NotFiniteError(path)
        return self.kind(value)

    def read(self, stored: Any, store: Store) -> Any:
        return self.kind(_expect(stored, *((float, int) if self.kind is float else (self.kind,))))


TEXT, COUNT, NUMBER, FLAG = map(Scalar, (str, int, float, bool))


class _NumberOrNan:
    def write(self, value: Any, store: Store, path: str) -> Any:
        return None if math.isnan(value) else NUMBER.write(value, store, path)

    def read(self, stored: Any, store: Store) -> Any:
        return math.nan if stored is None else NUMBER.read(stored, store)


NUMBER_OR_NAN = _NumberOrNan()


class Array:
    """A member of the archive, by its name. Axes of one name are equally long throughout a model.

    `kinds` are NumPy's letters for the types that it may have. With `has_gaps`, it may hold NaN.
    """

    def __init__(self, *axes: str | None, kinds: str = "f", has_gaps: bool = False) -> None:
        self.axes, self.kinds, self.has_gaps = axes, kinds, has_gaps

    def write(self, value: Any, store: Store, path: str) -> Any:
        if value.dtype.kind in "fc" and not self.has_gaps and not np.isfinite(value).all():
            raise NotFiniteError(path)
        return store.add(self._checked(value, store), path)

    def read(self, stored: Any, store: Store) -> Any:
        return self._checked(store.arrays[stored], store)

    def _checked(self, array: NDArray[Any], store: Store) -> NDArray[Any]:
        if array.dtype.kind not in self.kinds:
            raise TypeError(f"found an array of {array.dtype} in place of the kind '{self.kinds}'")
        for axis, length in zip(self.axes, array.shape, strict=True):
            store.measure(axis, length)
        return array


@dataclass(frozen=True)
class Maybe:
    codec: Codec

    def write(self, value: Any, store: Store, path: str) -> Any:
        return None if value is None else self.codec.write(value, store, path)

    def read(self, stored: Any, store: Store) -> Any:
        return None if stored is None else self.codec.read(stored, store)


@dataclass(frozen=True)
class Many:
    """A tuple of like values, whose length may name an axis."""

    codec: Codec
    axis: str | None = None

    def write(self, value: Any, store: Store, path: str) -> Any:
        store.measure(self.axis, len(value))
        return [self.codec.write(item, store, f"{path}.{n}") for n, item in enumerate(value)]

    def read(self, stored: Any, store: Store) -> Any:
        store.measure(self.axis, len(_expect(stored, list)))
        return tuple(self.codec.read(item, store) for item in stored)


@dataclass(frozen=True)
class Pair:
    first: Codec
    second: Codec

    def write(self, value: Any, store: Store, path: str) -> Any:
        items = enumerate(zip((self.first, self.second), value, strict=True))
        return [codec.write(item, store, f"{path}.{n}") for n, (codec, item) in items]

    def read(self, stored: Any, store: Store) -> Any:
        first, second = _expect(stored, list)
        return self.first.read(first, store), self.second.read(second, store)


class _TextByName:
    def write(self, value: Any, store: Store, path: str) -> Any:
        return dict(value)

    def read(self, stored: Any, store: Store) -> Any:
        return {name: TEXT.read(text, store) for name, text in _expect(stored, dict).items()}


TEXT_BY_NAME = _TextByName()


@dataclass(frozen=True)
class Part:
    """A key of a `Record` that needs more than its codec."""

    codec: Codec
    attribute: str | None = None  # where the object's name for it is not the key
    if_absent: Any = REQUIRED  # the value for files that were written before the key existed


class Record:
    """An object, as the given keys. `build` takes its attributes as keyword arguments."""

    def __init__(self, build: Callable[..., Any], /, **keys: Codec | Part) -> None:
        self.build = build
        self.parts = {key: p if isinstance(p, Part) else Part(p) for key, p in keys.items()}

    def write(self, value: Any, store: Store, path: str) -> dict[str, Any]:
        return {
            key: part.codec.write(getattr(value, part.attribute or key), store, f"{path}.{key}")
            for key, part in self.parts.items()
        }

    def read(self, stored: Any, store: Store) -> Any:
        # To skip a part that a later tiebeam added could change the answer without a word.
        if unknown := _expect(stored, dict).keys() - self.parts.keys():
            raise UnknownPartError(min(unknown))
        attributes = {
            part.attribute or key: part.if_absent
            if key not in stored and part.if_absent is not REQUIRED
            else part.codec.read(stored[key], store)
            for key, part in self.parts.items()
        }
        return self.build(**attributes)


@dataclass(frozen=True)
class OneOf:
    """An object of one of several classes, told apart by the key `type`."""

    records: Callable[[], Mapping[str, Record]]  # a function, so that a record can hold its like

    def write(self, value: Any, store: Store, path: str) -> Any:
        tag, record = next(item for item in self.records().items() if item[1].build is type(value))
        return {"type": tag} | record.write(value, store, path)

    def read(self, stored: Any, store: Store) -> Any:
        parts = dict(_expect(stored, dict))
        if (tag := parts.pop("type")) not in self.records():
            raise UnknownPartError(tag)
        return self.records()[tag].read(parts, store)
