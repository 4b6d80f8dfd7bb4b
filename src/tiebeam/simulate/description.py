"""TOML descriptions of structures, checked by pydantic."""

import reprlib
import tomllib
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from tiebeam.errors import SettingsError
from tiebeam.io.atomic import PathLike

MAX_CHARACTERS = 1_000_000
_MOST_PROBLEMS = 8


class Description(BaseModel):
    """A frozen table of settings that refuses unknown keys and values that aren't finite."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def from_toml(cls, text: str, source: str = "The description") -> Self:
        if len(text) > MAX_CHARACTERS:
            raise SettingsError(
                f"{source} is longer than {MAX_CHARACTERS:,} characters, the limit for a "
                "description. Check that it is the TOML file you meant."
            )
        try:
            table = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise SettingsError(f"{source} is not valid TOML: {error}.") from error
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            raise SettingsError(f"{source}: {_explain(error.errors())}") from error

    @classmethod
    def read(cls, path: PathLike) -> Self:
        try:
            with Path(path).open(encoding="utf-8-sig") as file:
                text = file.read(MAX_CHARACTERS + 1)
        except UnicodeDecodeError as error:
            raise SettingsError(
                f"{path} is not UTF-8 text, as TOML must be. Save it so."
            ) from error
        return cls.from_toml(text, str(path))

    @model_validator(mode="before")
    @classmethod
    def _refuse_true_as_one(cls, table: object) -> object:
        if isinstance(table, dict):
            for key, field in cls.model_fields.items():
                if isinstance(table.get(key), bool) and field.annotation in (int, float):
                    raise ValueError(f"{key} needs a number, not true or false")
        return table


def _explain(problems: list[ErrorDetails]) -> str:
    # pydantic also calls a list too short when its entries are wrong, which would mislead.
    parents = {p["loc"][:depth] for p in problems for depth in range(len(p["loc"]))}
    lines = [
        _explain_one(p) for p in problems if p["type"] != "too_short" or p["loc"] not in parents
    ]
    if len(lines) > _MOST_PROBLEMS:
        lines[_MOST_PROBLEMS:] = [f"and {len(lines) - _MOST_PROBLEMS} more"]
    return "; ".join(lines)


def _explain_one(problem: ErrorDetails) -> str:
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in problem["loc"])
    where = "".join(steps).removeprefix(".") or "top level"
    match problem["type"]:
        case "value_error" if not problem["loc"]:
            return problem["msg"].removeprefix("Value error, ")
        case "extra_forbidden":
            return f"{where}: unknown key, so check its spelling and the table it stands in"
        case "missing":
            return f"{where}: this key is required"
        case "union_tag_not_found":
            return f"{where}: the key {problem['ctx']['discriminator']} is required"
        case "value_error":
            return f"{where}: {problem['msg'].removeprefix('Value error, ')}"
        case "tuple_type":
            return f"{where}: a list is needed; a list of tables takes [[double brackets]]"
    found = problem["input"]
    shown = "" if isinstance(found, dict | list) else f" (found {reprlib.repr(found)})"
    return f"{where}: {problem['msg']}{shown}"
