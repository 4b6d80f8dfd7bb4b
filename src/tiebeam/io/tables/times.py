"""The time column of a table: numbers, dates and timestamps, or times of day."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.errors import DataError
from tiebeam.io.tables.cells import is_number
from tiebeam.io.tables.headings import Role, axis_channel
from tiebeam.io.tables.table import Table
from tiebeam.option_names import option

_CLOCK = re.compile(
    r"(?i)(?:^|(?<=[ T,_]))(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([AP]M)?"
    r" ?(Z|UTC|GMT)?(?: ?([+-]\d\d?):?(\d\d)?)?(?![\w:.])"
)
# As pandas writes a Timedelta, and MATLAB a duration.
_DURATION = re.compile(r"-?\d+ days \+?\d\d:.*|-?[\d.]+ ?(m?s|sec|min|hr?)")
_DAY_FIELD = re.compile(r"%.|\d+|[A-Za-z]{3,}|(?<!\w)[^\W\d_]+")
_FILLERS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun", "%a", "t", "at", "of")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# What numbers may count: the count at the start of 1970, and the seconds in one.
_EPOCHS = {"excel": (25_569, 86_400), "matlab": (719_529, 86_400), "unix": (0, 1)}
_LIKELY_DAYS = 30_000  # from 1970 to 2052


def time_column(table: Table) -> int | None:
    time, date = table.roles.get(Role.TIME), table.roles.get(Role.DATE)
    return date if time is None or (date is not None and table.is_blank(time)) else time


def read_times(table: Table, column: int, date_format: str | None) -> "pd.Index[Any]":
    """Timestamps (in UTC where they have a zone), numbers named after their unit, or else text."""
    values, unit = table.columns[column], axis_channel(table.channels[column]).unit
    if values.dtype.kind == "M":
        return pd.DatetimeIndex(values)
    if values.dtype.kind == "m":
        return pd.TimedeltaIndex(values).total_seconds().rename("s")
    if values.dtype.kind == "O" and (dates := _whole(values, date_format)) is not None:
        return dates
    # One wrong cell must not decide what the column is.
    examples = [str(value) for value in pd.unique(values[:1000])[:20] if pd.notna(value) and value]
    if values.dtype.kind in "fiu" or 2 * sum(map(is_number, examples)) >= max(len(examples), 1):
        if date_format and "%" in date_format:  # such as 20240131
            codes, texts = table.texts(column)
            if (dates := _whole(np.array(texts, object), date_format)) is not None:
                return dates[codes]
        numbers = pd.Index(table.numbers(column), name=unit)
        return numbers if unit else _counted(numbers, table.locate(0, column), date_format or "")
    codes, texts = table.texts(column)
    first = next(filter(None, texts), "")
    if _DURATION.fullmatch(first):
        seconds = pd.to_timedelta(texts, errors="coerce").total_seconds().take(codes)
        unlike = seconds.isna() & ~table.is_empty(column)
        table.refuse(unlike, column, "holds '{}', which is not a duration like the others.")
        return seconds.rename("s")
    if (date := table.roles.get(Role.DATE, column)) != column and _CLOCK.fullmatch(first):
        days, day_texts = table.texts(date)
        pairs = ((day_texts[day], texts[code]) for day, code in zip(days, codes, strict=True))
        texts = [clock and f"{_CLOCK.sub('', day)} {clock}" for day, clock in pairs]
        codes = np.arange(len(texts))
    fields = [_DAY_FIELD.findall(_CLOCK.sub("", text)) for text in texts[:20]]
    if not any(sum(x.isdigit() or x[:3].lower() in _MONTHS for x in f) > 1 for f in fields):
        return pd.Index(texts, dtype=object).take(codes)
    whole = replace(
        table, channels=[table.channels[column]], columns=[np.array(texts, object)[codes]]
    )
    return _parse_dates(whole, date_format)


def _whole(texts: NDArray[Any], form: str | None) -> pd.DatetimeIndex | None:
    """The quick way through a logger's million rows, if every one has the form, or else ISO's."""
    is_iso = re.match(r"\d{4}-\d\d-\d\d|\d{8}T", str(texts[0]))
    for one in [form] * ("%" in (form or "")) + ["ISO8601"] * bool(is_iso):
        with suppress(TypeError, ValueError, re.error):  # also where the zones differ
            dates = pd.DatetimeIndex(pd.to_datetime(texts, format=one, cache=False))
            return dates.tz_convert("UTC") if dates.tz else dates
    return None


def _counted(numbers: "pd.Index[Any]", place: str, program: str) -> "pd.Index[Any]":
    """Numbers without a unit. Those that could be a program's day numbers need the option."""
    for name in ("excel", "matlab") if program not in (*_EPOCHS, "plain") else ():
        if 0 < numbers.min() - _EPOCHS[name][0] <= numbers.max() - _EPOCHS[name][0] < _LIKELY_DAYS:
            raise DataError(
                f"{place} holds {numbers[0]:.15g}. Give {option('date-format', name)} if these are "
                f"days, or {option('date-format', 'plain')} for seconds or steps."
            )
    # The option holds for every file of a command, and in another the numbers may be seconds.
    if program not in _EPOCHS or numbers.min() <= _EPOCHS[program][0] / 2:
        return numbers
    elapsed_s = (numbers.to_numpy() - _EPOCHS[program][0]) * _EPOCHS[program][1]
    # A day number holds about ten microseconds, which would show as jitter in a slow series.
    digits = 3 if np.diff(np.unique(elapsed_s)).min(initial=1) > 0.0099 else 6
    microseconds = np.round(np.round(elapsed_s, digits) * 1e6)
    return pd.DatetimeIndex(pd.to_datetime(microseconds, unit="us", errors="coerce"))


def _parse_dates(table: Table, stated: str | None) -> pd.DatetimeIndex:
    """Of one column: the day, in the one order of its fields that fits all rows, and the clock."""
    (codes, texts), is_filled = table.texts(0), ~table.is_empty(0)

    def refuse(wrong: Any, problem: str) -> None:
        table.refuse(wrong[codes] & is_filled, 0, f"holds '{{}}', which {problem}")

    seconds, offsets_s = read_clocks(texts)
    which, days = pd.factorize(np.array([_CLOCK.sub(" ", text) for text in texts], object))
    plain = [_plain_day(day) for day in days]
    forms = _day_forms(max(days, key=len), stated)
    readings: dict[str, Any] = {
        form: pd.to_datetime(plain, format=_plain_day(form), errors="coerce") for form in forms
    }
    forms.sort(key=lambda form: readings[form].isna().sum())
    best = readings[forms[0]]
    unlike = f"is not a date like the others. Correct it, or give {option('date-format')} its form."
    refuse(best.isna()[which] | np.isinf(seconds), unlike)
    fitting = [form for form in forms if readings[form].isna().sum() == best.isna().sum()]
    if "%b" in fitting[0]:  # 01-Dec-24 has its day first, unless the rows run better the other way
        fitting = [f for f in fitting if readings[f].std() < best.std() or f == fitting[0]]
    if not stated and (rivals := [form for form in fitting if not readings[form].equals(best)]):
        choices = " or ".join(option("date-format", form) for form in [forms[0], *rivals])
        problem = f"leaves the order of day, month and year open. Give {choices} for it."
        refuse((readings[rivals[0]] != best)[which], problem)
    if is_zoned := not np.isnan(offsets_s).all():
        problem = "lacks the time zone that other rows have. Give every row a zone, or none."
        refuse(np.isnan(offsets_s), problem)
    microseconds = np.round((np.nan_to_num(seconds) - np.nan_to_num(offsets_s)) * 1e6)
    dates = pd.DatetimeIndex(best[which] + microseconds.astype("m8[us]"))[codes]
    return dates.tz_localize("UTC") if is_zoned else dates


def _plain_day(day: str) -> str:
    """The fields of a date or of its form. Other words stay, so that no zone is overlooked."""
    fields = [field[:3] if field.isalpha() else field for field in _DAY_FIELD.findall(day)]
    return " ".join(f.replace("%B", "%b") for f in fields if f.lower() not in _FILLERS)


def _day_forms(example: str, stated: str | None) -> list[str]:
    mark = next((mark for mark in "-/." if mark in example), " ")
    orders = ["Ymd", "Ym", "Ybd", "dbY", "bdY", "bY", "dby", "ybd", "bdy", "by"]
    # A stated form settles the open orders, and leaves alone the files that have a plain one.
    if not stated or "%" not in stated:
        orders += ["dmY", "mY", "dmy", "ymd", *["mdY", "mdy"] * (mark != ".")]
    own = [re.split("%[HI]", stated)[0]] if stated and "%" in stated else []
    own = [form for form in own if re.fullmatch(r"(%[YymdbBaAj]|[^%])+", form)]
    return own + [mark.join(f"%{field}" for field in order) for order in orders]


def read_clocks(texts: list[str]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Seconds since midnight, infinite if there is no such time, and the zone's offset, or NaN."""
    found = np.full((len(texts), 2), np.nan)
    for row, match in enumerate(map(_CLOCK.search, texts)):
        if match:
            hour, minute, second, half, utc, zone_hour, zone_minute = match.groups("")
            hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
            seconds = 3600 * hours + 60 * int(minute) + float(second.replace(",", ".") or 0)
            found[row, 0] = seconds if seconds <= 86_400 and int(minute) < 60 else np.inf
            if utc or zone_hour:
                minutes = int(zone_hour[:1] + (zone_minute or "0"))
                found[row, 1] = 3600 * int(zone_hour or 0) + 60 * minutes
    return found[:, 0], found[:, 1]
