"""TOML descriptions of structures, checked by pydantic."""

import tomllib
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from tiebeam.errors import SettingsError
from tiebeam.io.atomic import PathLike


class Description(BaseModel):
    """A frozen table of settings that refuses unknown keys and values that aren't finite."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def from_toml(cls, text: str, source: str = "The description") -> Self:
        try:
            return cls.model_validate(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise SettingsError(f"{source} is not valid TOML: {error}.") from error
        except ValidationError as error:
            problems = "; ".join(
                f"{'.'.join(map(str, problem['loc'])) or 'top level'}: "
                + problem["msg"].removeprefix("Value error, ")
                for problem in error.errors()
            )
            raise SettingsError(f"{source}: {problems}") from error

    @classmethod
    def read(cls, path: PathLike) -> Self:
        try:
            text = Path(path).read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise SettingsError(
                f"{path} is not UTF-8 text, as TOML must be. Save it so."
            ) from error
        return cls.from_toml(text, str(path))
