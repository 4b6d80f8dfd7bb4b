"""The time column of a table: numbers, dates and timestamps, or times of day."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from tiebeam.errors import DataError
from tiebeam.io.tables.cells import is_number
from tiebeam.io.tables.headings import Role
from tiebeam.io.tables.table import Table
from tiebeam.option_names import option

_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?")
_CLOCK_BESIDE_DATE = re.compile(rf"{_CLOCK.pattern} ?([AP]M|Z|[+-]\d\d:?\d\d)?", re.IGNORECASE)
_ISO_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d")
# As pandas writes a Timedelta, and MATLAB a duration.
_DURATION = re.compile(r"-?\d+ days \+?\d\d:.*|-?[\d.]+ (sec|min|hr)")
_CHINESE_DATE = re.compile(r"^(\d{4})年(\d\d?)月(\d\d?)日")
_COMMA_IN_SECONDS = re.compile(r"(?<=:\d\d:\d\d),(?=\d)")
_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d")
_YEAR_FIRST_WITH_PM = re.compile(r"(?i)\d{4}(?P<mark>[-/.])\d\d?(?P=mark)\d\d?(?P<rest> .*[AP]M)")
_YEAR_LAST = re.compile(
    r"\d{1,2}(?P<mark>[-/.])\d{1,2}(?P=mark)(?P<year>\d{4}|\d\d)(?P<rest>\D.*)?"
)
_ZONE_ALONE = re.compile(r"(Z|[+-]\d\d(:?\d\d)?)$")
_ZONE = re.compile(rf":\d\d(\.\d+)? ?{_ZONE_ALONE.pattern}")


def time_column(table: Table) -> int | None:
    time, date = table.roles.get(Role.TIME), table.roles.get(Role.DATE)
    return date if time is None or (date is not None and table.is_blank(time)) else time


def read_times(table: Table, column: int, date_format: str | None) -> "pd.Index[Any]":
    """Numbers, timestamps (in UTC where they have a zone), or the text if it is neither."""
    values = table.columns[column]
    if values.dtype.kind == "M":
        return pd.DatetimeIndex(values)
    if values.dtype.kind == "m":
        return pd.TimedeltaIndex(values).total_seconds()
    if values.dtype.kind in "fiu":
        return pd.Index(table.numbers(column))
    if not date_format and (dates := _clean_timestamps(values)) is not None:
        return dates
    codes, texts = table.texts(column)
    if not date_format:
        texts = _in_iso_style(texts)
    # One wrong cell must not decide what the column is.
    examples = [text for text in texts[:20] if text]
    if not date_format and 2 * sum(map(is_number, examples)) >= len(examples):
        return pd.Index(table.numbers(column))
    if not date_format and _DURATION.fullmatch(examples[0]):
        return _parse_durations(table, column, codes, texts).take(codes)
    first = next((text for text in examples if _possible_formats(text)), "".join(examples[:1]))
    date_column = table.roles.get(Role.DATE, column)
    if date_column != column and _CLOCK_BESIDE_DATE.fullmatch(first):
        days, day_texts = table.texts(date_column)
        day_texts = [re.sub("[ T]00:00:00.*", "", text) for text in day_texts]
        texts = [f"{day_texts[day]} {texts[code]}" for day, code in zip(days, codes, strict=True)]
        codes, first = np.arange(len(texts)), texts[0]
    formats = [date_format] if date_format else _possible_formats(first)
    if not formats and table.holds_numbers(column) and not _CLOCK.fullmatch(first):
        return pd.Index(table.numbers(column))
    if not formats:
        return pd.Index(texts, dtype=object).take(codes)
    return _parse_dates(table, column, codes, texts, formats)[codes]


def _parse_durations(
    table: Table, column: int, codes: NDArray[np.intp], texts: list[str]
) -> "pd.Index[Any]":
    seconds = pd.to_timedelta(texts, errors="coerce").total_seconds()
    if (wrong := seconds.isna() & (np.array(texts) != "")).any():
        row = int(wrong[codes].argmax())
        raise DataError(
            f"{table.locate(row, column)} holds '{texts[codes[row]][:40]}', which is not a "
            "duration like the others. Correct it."
        )
    return seconds


def _in_iso_style(texts: list[str]) -> list[str]:
    if _CHINESE_DATE.match(texts[0]):
        texts = [_CHINESE_DATE.sub(r"\1-\2-\3", text) for text in texts]
    return [_COMMA_IN_SECONDS.sub(".", text) if "," in text else text for text in texts]


def _clean_timestamps(values: NDArray[Any]) -> pd.DatetimeIndex | None:
    """The quick way through a logger's million rows, if every one is a plain ISO timestamp."""
    if not _ISO_TIMESTAMP.match(str(values[0])):
        return None
    try:
        dates = pd.DatetimeIndex(pd.to_datetime(values, format="ISO8601", cache=False))
    except (TypeError, ValueError):  # also where the zones differ
        return None
    return dates.tz_convert("UTC") if dates.tz else dates


def _possible_formats(example: str) -> list[str]:
    if match := _YEAR_FIRST_WITH_PM.fullmatch(example):
        return ["%Y{0}%m{0}%d".format(match["mark"]) + _clock_format(match["rest"])]
    if _YEAR_FIRST.match(example):
        return ["ISO8601"]
    if match := _YEAR_LAST.fullmatch(example):
        mark, year = match["mark"], "%Y" if len(match["year"]) == 4 else "%y"
        clock = _clock_format(match["rest"] or "")
        orders = ["%d.%m."] if mark == "." else [f"%d{mark}%m{mark}", f"%m{mark}%d{mark}"]
        return [order + year + clock for order in orders]
    guess = _guess_format(example)
    if "%Y" not in guess and "%y" not in guess:
        return []
    return list(dict.fromkeys([guess, guess.replace("%B", "%b")]))  # May is its own short form


def _clock_format(clock: str) -> str:
    """` 2:30:05 PM` gives ` %I:%M:%S %p`."""
    hours = "%I" if re.search("[AP]M", clock, re.IGNORECASE) else "%H"
    fields = iter([hours, "%M", "%S", "%f"])
    clock, zoned = _ZONE_ALONE.subn("", clock.replace("%", "%%"))
    form = re.sub(r"\d+", lambda digits: next(fields, digits[0]), clock)
    return re.sub("(?i)[AP]M", "%p", form) + "%z" * zoned


def _guess_format(example: str) -> str:
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on the order of day and month
        return guess_datetime_format(example[:100]) or ""


def _parse_dates(
    table: Table, column: int, codes: NDArray[np.intp], texts: list[str], formats: list[str]
) -> pd.DatetimeIndex:
    filled = np.array([bool(text) for text in texts])
    zoned = bool(_ZONE.search(texts[int(filled.argmax())]))
    try:
        readings = [_parse_format(texts, form, zoned) for form in formats]
    except (ValueError, re.error) as error:
        raise DataError(
            f"{table.source}: column '{table.channels[column].name}' can't be read as dates "
            f"({error}). Write them all one way, such as 2024-01-31 14:30:00."
        ) from error
    readings.sort(key=lambda dates: np.count_nonzero(dates.isna()))
    if (wrong := readings[0].isna() & filled).any():
        row = int(wrong[codes].argmax())
        raise DataError(
            f"{table.locate(row, column)} holds '{texts[codes[row]][:40]}', which is not a date "
            f"like the others. Correct it, or give {option('date-format')}, such as '%d/%m/%Y "
            "%H:%M'."
        )
    if zoned and (local := filled & [not _ZONE.search(text) for text in texts]).any():
        row = int(local[codes].argmax())
        raise DataError(
            f"{table.locate(row, column)} holds '{texts[codes[row]]}', without the time zone that "
            "other rows have. Give every row a zone, or none."
        )
    best, other = readings[0], readings[-1]
    if not (other.isna() & filled).any() and (differ := (best != other) & filled).any():
        row = int(differ[codes].argmax())
        raise DataError(
            f"{table.locate(row, column)} holds '{texts[codes[row]]}', where the day or the month "
            f"may come first. Give {option('date-format')} '{formats[0]}' or '{formats[1]}'."
        )
    return best


def _parse_format(texts: list[str], form: str, zoned: bool) -> pd.DatetimeIndex:
    dates = pd.to_datetime(texts, format=form, errors="coerce", utc=zoned)
    if dates.hasnans and "%S" in form:
        # Loggers leave out the fraction on whole seconds.
        other = form.replace("%S.%f", "%S") if "%f" in form else form.replace("%S", "%S.%f")
        rest = pd.to_datetime(texts, format=other, errors="coerce", utc=zoned)
        return pd.DatetimeIndex(dates.as_unit("us").where(dates.notna(), rest.as_unit("us")))
    return dates


def clock_seconds(texts: "pd.Index[Any]") -> NDArray[np.float64]:
    """Seconds since the first midnight for times of day, and NaN for other text."""
    clocks = [text.replace(",", ".") if _CLOCK.fullmatch(text) else "" for text in texts]
    seconds = np.asarray(pd.to_timedelta(clocks, errors="coerce").total_seconds())
    midnights = np.cumsum(np.diff(seconds, prepend=seconds[0]) < -86_000)
    return np.asarray(seconds + 86_400 * midnights)
