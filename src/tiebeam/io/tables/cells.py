"""The text of single cells: numbers, marks for missing values, and escaped formulas."""

import re
import unicodedata

MISSING = frozenset(
    {"", "nan", "NaN", "NAN", "Nan", "-nan", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "<NA>"}
)
_NUMBER = re.compile(r"[+-]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eEdD][+-]?\d+)?|(?i:inf(?:inity)?))")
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


def to_number(cell: str, decimal: str) -> float | None:
    """NaN for a missing value, and None for text."""
    text = plain_number(cell)
    if text in MISSING:
        return float("nan")
    if not _NUMBER.fullmatch(text) or ("." if decimal == "," else ",") in text:
        return None
    return float(text.replace(",", ".").replace("D", "e").replace("d", "e"))


def tidy(text: str) -> str:
    """A name or label without stray spaces, and with each accent as one character."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
