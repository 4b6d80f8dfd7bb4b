"""Printing. Users' names stay text: no markup, and no control codes reach the terminal."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Off a terminal there is no edge to wrap at, and a cut cell would lose digits.
_UNWRAPPED_WIDTH = 10_000


def _text(value: object) -> Text:
    return Text(_CONTROL_CODES.sub(lambda code: repr(code[0])[1:-1], str(value)))


def say(message: str = "") -> None:
    """Print a result on standard output."""
    Console().print(_text(message), soft_wrap=True)


def note(message: str) -> None:
    """Print a warning or an error on standard error."""
    Console(stderr=True).print(_text(message), soft_wrap=True)


def say_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1
) -> None:
    """Print rows whose first `text_columns` cells are text; the rest align right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, heading in enumerate(headings):
        is_text = position < text_columns
        table.add_column(_text(heading), justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(_text, row))
    console = Console()
    if not console.is_terminal:
        console.width = _UNWRAPPED_WIDTH
    console.print(table)


def say_facts(facts: Iterable[tuple[str, object]]) -> None:
    """Print labelled lines, such as a model's description."""
    facts = list(facts)
    width = max(len(label) for label, _ in facts) + 1
    for label, value in facts:
        say(f"{label + ':' if label else '':<{width}} {value}")
