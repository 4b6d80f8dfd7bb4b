"""The text of single cells: numbers, marks for missing values, and escaped formulas."""

import re
import unicodedata

from tiebeam.errors import DataError
from tiebeam.option_names import option

MISSING = frozenset(
    {"", "nan", "NaN", "NAN", "Nan", "-nan", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "<NA>"}
)
_NUMBER = re.compile(r"[+-]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eEdD][+-]?\d+)?|(?i:inf(?:inity)?))")
_COMMA_NUMBER = re.compile(r"[-+−]?[\d. \u00a0\u202f]{0,30}\d,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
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
    return bool(_NUMBER.fullmatch(plain_number(cell)))


def is_meant_as_number(cell: str) -> bool:
    """Also in forms that are refused, such as `1,234.5` and `(3.5)`."""
    return is_number(cell) or bool(_STYLED_NUMBER.fullmatch(cell.strip()))


def to_number(cell: str, decimal: str) -> float | None:
    """NaN for a missing value, and None for text."""
    text = plain_number(cell)
    if text in MISSING:
        return float("nan")
    if not _NUMBER.fullmatch(text) or ("." if decimal == "," else ",") in text:
        return None
    return float(text.replace(",", ".").replace("D", "e").replace("d", "e"))


def find_decimal(
    cells: list[str], source: str, stated: str | None, comma_is_likely: bool = False
) -> str:
    """The decimal mark that most of these cells use."""
    if stated:
        return "," if stated == "comma" else "."
    commas = [cell for cell in cells if "," in cell and _COMMA_NUMBER.fullmatch(cell.strip())]
    points = [cell.strip() for cell in cells if "." in cell and is_number(cell)]
    if comma_is_likely and points and not commas and all(map(_THOUSANDS.fullmatch, points)):
        raise DataError(
            f"{source} has semicolons and numbers such as '{points[0]}', where the point may mark "
            f"decimals or thousands. Give {option('decimal', 'point')}, or save it without "
            "thousands separators."
        )
    if len(commas) <= len(points):
        return "."
    if not comma_is_likely and all(_THOUSANDS.fullmatch(cell.strip()) for cell in commas):
        raise DataError(
            f"{source} holds numbers such as '{commas[0]}', where the comma may mark decimals or "
            f"thousands. Give {option('decimal', 'comma')}, or save the file without thousands "
            "separators."
        )
    return ","


def tidy(text: str) -> str:
    """A name or label without stray spaces, and with each accent as one character."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
