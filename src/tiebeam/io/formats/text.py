"""Text files in blocks of whole lines, so that a long time record never has to fit in memory."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path

from tiebeam.errors import DataError
from tiebeam.io.limits import MOST_LINE_CHARACTERS, check_expansion
from tiebeam.option_names import option

BLOCK_CHARACTERS, _LINES_OF_A_CELL = 8 * 2**20, 100
_TOO_LONG = f"has a line over the limit of {MOST_LINE_CHARACTERS:,} characters. Make it rows."


def text_blocks(path: Path, encoding: str) -> Iterator[str]:
    with path.open("rb") as packed:
        binary = gzip.GzipFile(fileobj=packed) if path.suffix.lower() == ".gz" else packed
        with io.TextIOWrapper(binary, encoding=encoding) as file:
            try:
                # Whole lines, up to one that closes a quoted cell, which may hold line ends.
                while text := file.read(BLOCK_CHARACTERS):
                    if 4 * text.count("\0", 0, 200) > len(text[:200]):
                        raise UnicodeError  # UTF-16 without its mark is valid UTF-8
                    quotes = text.count('"') if '"' in text else 0
                    for _ in range(_LINES_OF_A_CELL):
                        text += (line := file.readline(MOST_LINE_CHARACTERS))
                        if len(line) == MOST_LINE_CHARACTERS:
                            raise DataError(f"{path} {_TOO_LONG}")
                        if (quotes := quotes + line.count('"')) % 2 == 0:
                            break
                    check_expansion(packed.tell(), binary.tell(), str(path))
                    yield text.removeprefix("\ufeff")
            except UnicodeError as error:
                raise DataError(
                    f"{path} is not {encoding.removesuffix('-sig')} text. Name its encoding with "
                    f"{option('encoding')}, such as cp1252, utf-16, utf-16-le or gb18030."
                ) from error
