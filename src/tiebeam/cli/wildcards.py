"""A wildcard straight after an output option: the shell makes its first match the output."""

from collections.abc import Sequence
from pathlib import Path

from tiebeam.errors import SettingsError
from tiebeam.io.suffixes import is_data_name

FILE_OUTPUTS = {
    "-o",
    "--output",
    "--json",
    "--levels",
    "--peaks",
    "--findings",
    "--margins",
    "--events",
}


def refuse_swallowed_data(words: Sequence[str]) -> None:
    """Refuse `-o a.csv b.csv` where a.csv exists, which is what `-o *.csv` becomes."""
    for option, output, following in zip(words, words[1:], words[2:], strict=False):
        first, second = Path(output), Path(following)
        if option in FILE_OUTPUTS and all(p.is_file() and is_data_name(p) for p in (first, second)):
            raise SettingsError(
                f"{option} is followed by the data files {output} and {following}, as when its "
                "name is forgotten before a wildcard. Name the output or, if "
                f"{output} is to be replaced, put {option} after the data."
            )
