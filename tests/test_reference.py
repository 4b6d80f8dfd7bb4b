"""docs/reference.md lists every command, option and public name, and no option that is gone."""

import re
from pathlib import Path

import pytest

import tiebeam
from tiebeam.cli.main import app
from tiebeam.report import figures, pages

REFERENCE = (Path(__file__).parents[1] / "docs" / "reference.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^### ([^\n]*)\n(.*?)(?=^#|\Z)", REFERENCE, re.MULTILINE | re.DOTALL))


def commands(group, words=("tiebeam",)):
    names = [name for name in group if not name.startswith("-")]
    if not names:
        yield " ".join(words), group
    for name in names:
        yield from commands(group[name], (*words, name))


def listed_options(heading):
    return set(re.findall(r"`(--?[a-z][\w-]*)", SECTIONS[heading]))


def test_every_command_has_a_section():
    sections = {heading.strip("`") for heading in SECTIONS if heading.startswith("`tiebeam ")}
    assert sections == set(dict(commands(app)))


def test_each_section_has_its_commands_options():
    shared = listed_options("Shared options")
    for name, command in commands(app):
        arguments = command.assemble_argument_collection(default_parameter=app.default_parameter)
        options = {word for argument in arguments for word in argument.names if word[0] == "-"}
        assert listed_options(f"`{name}`") == options - shared, name


@pytest.mark.parametrize("module", [tiebeam, pages, figures])
def test_every_public_name_is_listed(module):
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", REFERENCE, re.MULTILINE))
    assert set(module.__all__) - set(re.findall(r"`(\w+)", first_cells)) == set()
