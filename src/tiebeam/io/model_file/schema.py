"""One job's models, to and from files."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from tiebeam.data.channel import Channel
from tiebeam.errors import FitError, ModelFileError
from tiebeam.io.atomic import PathLike
from tiebeam.io.model_file.archive import StoredModel, damage_reported, read_model, write_model
from tiebeam.io.model_file.codec import (
    TEXT,
    Maybe,
    NotFiniteError,
    Record,
    Store,
    UnknownPartError,
)
from tiebeam.version import __version__

Model = TypeVar("Model")

CHANNEL = Record(Channel, name=TEXT, unit=Maybe(TEXT))


@dataclass(frozen=True)
class Schema(Generic[Model]):
    kind: str
    root: Record
    try_out: Callable[[Model], object]  # raises if a loaded model's parts don't work together

    def to_stored(self, model: Model) -> StoredModel:
        store = Store()
        try:
            header = self.root.write(model, store, "model")
        except NotFiniteError:
            raise FitError(
                "The fit diverged, so there is no model. Look for absurd values in the data, or "
                "choose another method."
            ) from None
        return StoredModel(self.kind, header, store.arrays)

    def from_stored(self, stored: StoredModel) -> Model:
        with damage_reported(stored.source):
            try:
                model: Model = self.root.read(stored.header, Store(dict(stored.arrays)))
            except UnknownPartError as error:
                raise ModelFileError(
                    f"{stored.source}, from tiebeam {stored.package_version}, holds a part named "
                    f"'{error}' that tiebeam {__version__} doesn't know. Upgrade tiebeam."
                ) from None
            self.try_out(model)
            return model

    def save(self, model: Model, path: PathLike) -> None:
        write_model(self.to_stored(model), path)

    def load(self, path: PathLike) -> Model:
        return self.from_stored(read_model(path, self.kind))
