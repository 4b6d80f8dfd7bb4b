"""The text of single cells: numbers, marks for missing values, and escaped formulas."""

import re
import unicodedata
from collections.abc import Iterable

from tiebeam.errors import DataError
from tiebeam.option_names import option

MISSING = frozenset(
    {"", "nan", "NaN", "NAN", "Nan", "-nan", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "<NA>"}
)
_NUMBER = re.compile(r"[+-]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eEdD][+-]?\d+)?|(?i:inf(?:inity)?))")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '\u2019])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_STYLED_NUMBER = re.compile(r"[-+(−]?\d[\d.,' \u00a0\u202f]*[-)%]?")
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def plain_number(cell: str) -> str:
    """Undo typography: full-width digits, the long minus sign and spaces around."""
    if cell.isascii():
        return cell.strip()
    if any(unicodedata.category(character) == "No" for character in cell):
        return cell  # 10² is not 102
    return unicodedata.normalize("NFKC", cell).replace("−", "-").strip()


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return bool(_NUMBER.fullmatch(text := plain_number(cell)) or _GROUPED.fullmatch(text))


def is_meant_as_number(cell: str) -> bool:
    """Also in forms that are refused, such as `12%` and `(3.5)`."""
    return is_number(cell) or bool(_STYLED_NUMBER.fullmatch(cell.strip()))


def to_number(cell: str, decimal: str, is_stated: bool = True) -> float | None:
    """NaN for a missing value, and None for text. A bare `1,234` needs its mark to be stated."""
    text = plain_number(cell)
    if text in MISSING:
        return float("nan")
    grouped = _GROUPED.fullmatch(text)
    if grouped and grouped[1] != decimal and (is_stated or not _NUMBER.fullmatch(text)):
        text = text.replace(grouped[1], "")
    if not _NUMBER.fullmatch(text) or ("." if decimal == "," else ",") in text:
        return None
    return float(text.replace(",", ".").replace("D", "e").replace("d", "e"))


def mark_votes(cells: Iterable[str]) -> tuple[int, int, str | None]:
    """How many cells need a decimal point, how many a comma, and a cell that can have either."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    fits = [tuple(to_number(cell, mark) is not None for mark in ".,") for cell in marked]
    either = marked[fits.index((True, True))] if (True, True) in fits else None
    return fits.count((True, False)), fits.count((False, True)), either


def find_decimal(columns: list[list[str]], source: str, stated: str | None, separator: str) -> str:
    """The decimal mark that most cells need. `1.234` alone needs neither, and is refused."""
    if stated:
        return "," if stated == "comma" else "."
    points, commas, either = mark_votes(cell for cells in columns for cell in cells)
    # Between commas a point is decimal, as in tiebeam's own tables. But neither those who print
    # three decimals nor those who drop zeros write 987 beside 1.050.
    if either and separator == "," and "." in either:
        mixed = (c for c in columns if any(re.fullmatch(r"[ +-]*\d{2,3} *", x) for x in c))
        either = next(filter(None, (mark_votes(cells)[2] for cells in mixed)), None)
    if either and not points and not commas:
        raise DataError(
            f"{source} has numbers such as '{either}', where the "
            f"{'comma' if ',' in either else 'point'} may mark decimals or thousands. Give "
            f"{option('decimal', 'point')} or {option('decimal', 'comma')} as the decimal mark."
        )
    return "," if commas > points else "."


def tidy(text: str) -> str:
    """A name or label without stray spaces, and with each accent as one character."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
