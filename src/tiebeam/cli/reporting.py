"""What commands with `--report` share: the page learns how it was asked for."""

import inspect
import shlex
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec

from tiebeam.errors import SettingsError, TiebeamError, TiebeamWarning, list_names, warn
from tiebeam.io.options import ReadOptions

if TYPE_CHECKING:
    from tiebeam.report.page import Page

Arguments = ParamSpec("Arguments")
Command = Callable[Arguments, int | None]

# Where the work ran changes no result, and a cluster's address is not for handing over.
_LEFT_OUT = ("workers",)
_ALWAYS_SPELLED = ("seed",)


@dataclass(frozen=True)
class _Call:
    command: str
    settings: Mapping[str, str]
    inputs: list[Path]
    stamps: Mapping[Path, tuple[int, int]]  # of the input files, before they were read
    warnings: list[str] = field(default_factory=list)


_call: ContextVar[_Call] = ContextVar("call")


def reporting(
    name: str, inputs: tuple[str, ...]
) -> Callable[[Command[Arguments]], Command[Arguments]]:
    """Let the command `name` use `write_report`. `inputs` are its parameters that name files."""

    def decorate(command: Command[Arguments]) -> Command[Arguments]:
        @wraps(command)
        def recorded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> int | None:
            if (report := kwargs.get("report")) is None:
                return command(*args, **kwargs)
            if not str(report).lower().endswith((".html", ".htm")):
                raise SettingsError(f"A report is a web page, but {report} doesn't end in .html.")
            given = inspect.signature(command).bind(*args, **kwargs)
            given.apply_defaults()
            paths = _files([value for key in inputs for value in _values(given.arguments[key])])
            call = _Call(*_spell(name, given), paths, _stamps(paths))
            token = _call.set(call)
            try:
                with warnings.catch_warnings():
                    warnings.showwarning = partial(_keep_and_show, call, warnings.showwarning)
                    return command(*args, **kwargs)
            finally:
                _call.reset(token)

        return recorded

    return decorate


def _keep_and_show(
    call: _Call, show: Any, message: Warning | str, category: type[Warning], *more: Any
) -> None:
    if issubclass(category, TiebeamWarning):  # a library's warning may name this machine's files
        call.warnings.append(str(message))
    show(message, category, *more)


def _files(inputs: list[Path | str]) -> list[Path]:
    """An input that is text may name a preset wall instead of a file."""
    if any(isinstance(value, str) for value in inputs):
        from tiebeam.simulate.masonry.presets.files import PRESETS

        inputs = [value for value in inputs if value not in PRESETS]
    return list(map(Path, inputs))


def write_report(page: "Page", path: Path) -> None:
    """Write the page with the running command's files, settings and warnings."""
    from tiebeam.report.provenance import InputFile, Provenance

    call = _call.get()
    files = tuple(map(InputFile.read, _stamps(call.inputs)))
    if changed := {file for file, _ in call.stamps.items() ^ _stamps(call.inputs).items()}:
        warn(
            f"{list_names(sorted(changed))} changed during the run, so the report's checksums may "
            "not be those of the data that were read. Run it again on a copy."
        )
    page.write(path, Provenance(files, call.settings, call.command, tuple(call.warnings)))


def _stamps(paths: list[Path]) -> dict[Path, tuple[int, int]]:
    """Size and time of each file, also of those that the readers would take from a folder."""
    from tiebeam.io.contents import list_files

    stamps = {}
    for path in paths:
        with suppress(TiebeamError, OSError):  # the command itself says what is wrong
            for file in filter(Path.is_file, list_files(path)[0]):
                stamps[file] = (file.stat().st_size, file.stat().st_mtime_ns)
    return stamps


def _values(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def as_word(value: object) -> str:
    """A path is never mistaken for an option."""
    return f"./{value}" if isinstance(value, Path) and str(value).startswith("-") else str(value)


def _listable(name: str) -> str:
    """A name as it must be typed in a list of names."""
    return '"{}"'.format(name.replace('"', '""')) if {*name} & {*',"'} else name


def _options(given: inspect.BoundArguments) -> Iterator[tuple[str, Any, Any]]:
    """Each option's name, value and default."""
    for key, parameter in given.signature.parameters.items():
        if isinstance(value := given.arguments[key], ReadOptions):
            yield from ((own.name, getattr(value, own.name), own.default) for own in fields(value))
        elif parameter.kind is parameter.KEYWORD_ONLY and key not in _LEFT_OUT:
            yield key, value, parameter.default


def _spell(name: str, given: inspect.BoundArguments) -> tuple[str, dict[str, str]]:
    """A command line that makes this call, and the options that have a value."""
    words = ["tiebeam", *name.split(), *(as_word(v) for arg in given.args for v in _values(arg))]
    settings = {}
    for key, value, default in _options(given):
        option, texts = f"--{key.replace('_', '-')}", list(map(as_word, _values(value)))
        if not texts or value is False:
            continue
        if isinstance(value, tuple) and isinstance(value[0], str):
            texts = [",".join(map(_listable, texts))]
        settings[option] = "yes" if value is True else " ".join(texts)
        if value is True:
            words.append(option)
        elif value != default or key in _ALWAYS_SPELLED:
            words += [f"{option}={texts[0]}"] if texts[0].startswith("-") else [option, *texts]
    return shlex.join(words), settings
