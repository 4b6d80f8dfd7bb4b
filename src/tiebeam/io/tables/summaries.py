"""Rows among the readings that are none: totals, averages and other statistics."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebeam.errors import DataError
from tiebeam.io.mark_odds import Values
from tiebeam.io.options import NO_MARKS
from tiebeam.io.tables.headings import TEXT_ROLES, Role
from tiebeam.io.tables.table import Table
from tiebeam.option_names import option

_LAST_ROWS, _COLUMNS, _TYPED_ROWS = 12, 20, 5000  # in a longer table the rows must stand apart
# How often readings may match statistics so well by chance, in rows set apart and in others.
_RISK_APART, _RISK = 0.06, 1e-4
_SUMMARY = re.compile(
    r"(?i)((.+ )?(sub)?totals?|sum(me)?|mean|average|avg|(max|min)(imum)?|median|count|rms|sd"
    r"|st(an)?d(ard)?\.? ?(d?ev(iation)?)?|mittelwert|gesamt|moyenne|somme|promedio"
    r"|[ée]cart.type|standardabweichung|m[aáií][xn]imo|合计|总计|标准差|(平均|最大|最小)值?)[.:]?"
)


def without_summaries(table: Table) -> Table:
    """Refuse such rows, or leave them out where the user names their captions."""
    computed = {a + n for a, z in _blocks(table) for n in _computed(table.take(slice(a, z)))}
    named, captions = [*map(str, table.options.missing)], _captioned(table, sorted(computed))
    if rest := sorted(computed.difference(*captions.values())):
        captions["totals"] = np.array(rest)
    if NO_MARKS not in named and (new := [text for text in captions if text not in named]):
        raise DataError(
            f"{table.source}, row {table.rows[captions[new[0]][0]]} looks like a summary of other "
            f"rows ({new[0]}). Delete such rows, or give {option('missing', [*named, *new])} "
            f"to leave them out, or {option('missing', NO_MARKS)} if they are readings."
        )
    left_out = [row for text, rows in captions.items() if text in named for row in rows]
    return table.take(np.delete(np.arange(len(table)), left_out)) if left_out else table


def _captioned(table: Table, computed: list[int]) -> dict[str, NDArray[np.intp]]:
    captions, roles = {}, {n: role for role, n in table.roles.items()}
    for column, values in ((n, v) for n, v in enumerate(table.columns) if v.dtype == object):
        role = roles.get(column)
        is_key = role == Role.GROUP or (column == 0 and role in (None, Role.RECORD))
        proven = {text for text in values[computed] if is_key and str(text).strip()[:1].isalpha()}
        last = values[-1 if role == Role.LABEL else -_LAST_ROWS :]
        for text in pd.unique(values if is_key else last):
            if isinstance(text, str) and (_SUMMARY.fullmatch(text.strip()) or text in proven):
                rows = np.flatnonzero(values == text)
                # A group of that name has rows in succession, if any group has.
                is_apart = is_key and 1 not in np.diff(rows) and (values[1:] == values[:-1]).any()
                if len(rows) == 1 or is_apart:
                    captions[text.strip()] = rows
    return captions


def _blocks(table: Table) -> list[tuple[int, int]]:
    """The rows that a summary may end: all, or a group's with the single rows that follow it."""
    groups = table.columns[table.roles[Role.GROUP]] if Role.GROUP in table.roles else table.rows[:1]
    goes_on = np.r_[False, groups[1:] == groups[:-1]]
    starts = np.flatnonzero(goes_on[1:] & ~goes_on[:-1])
    ends = pairwise([*starts, len(table)] if pd.Index(groups[starts]).is_unique else [])
    return [(0, len(table)), *((start, stop) for start, stop in ends if not goes_on[stop - 1])]


def _computed(table: Table) -> range:
    """In any language: the last rows, if they match statistics of those above beyond chance."""
    numbers = [column for column in table.columns if column.dtype.kind in "fi"][:_COLUMNS]
    is_plain = len(table) < _TYPED_ROWS and table.roles.keys() <= {*TEXT_ROLES}  # without an axis
    best, found = 1.0, range(0)
    for start in range(max(3, len(table) - _LAST_ROWS), len(table) * bool(numbers)):
        if (is_apart := _stands_apart(table, start)) or is_plain:
            above, below = np.split(np.array(numbers, float).T, [start])
            is_varied = np.fmax.reduce(above) > np.fmin.reduce(above)
            chance = _chance(above[:, is_varied], below[:, is_varied], is_apart)
            if (share := chance / (_RISK_APART if is_apart else _RISK)) < best:
                best, found = share, range(start, len(table))
    return found


def _stands_apart(table: Table, start: int) -> bool:
    """After an empty row, or with captions unlike the series of names or times above them."""
    keys = {*table.roles.values(), *[0] * (table.columns[0].dtype == object)}
    for values in (table.columns[n] for n in keys - {table.roles.get(Role.LABEL)}):
        cells = values[max(start - _LAST_ROWS, 0) : start + 1]
        *earlier, last, first = (re.sub(r".*\d.*", "0", str(cell)) for cell in cells)
        if last in earlier and first not in (*earlier, "0"):
            return bool(pd.Index(values[start:]).dropna().is_unique)
    return bool(np.diff(table.rows[start - 2 : start + 1], 2)[0] > 0)


@np.errstate(all="ignore")
def _chance(above: Values, below: Values, is_apart: bool) -> float:
    """That readings would match statistics as the rows below do, each another one."""
    count, mean = np.isfinite(above).sum(axis=0), np.nanmean(above, axis=0)
    whole, spread = np.nanstd(above, axis=0), np.nanstd(above, axis=0, ddof=1)
    low, high, rms = np.nanmin(above, axis=0), np.nanmax(above, axis=0), np.hypot(mean, whole)
    unused = np.array([low, high, high - low, count, mean, mean * count, whole, spread, spread**2])
    unused, chance = np.r_[unused, [rms, np.nanmedian(above, axis=0)]], 1.0
    for row in below:
        decimals = [len(np.format_float_positional(x).partition(".")[2]) for x in row]
        near = np.fmax(0.51 * 0.1 ** np.array(decimals), 0.02 * spread)
        hits = np.abs(unused - row) <= near
        hit = hits[which := hits.sum(axis=1).argmax()]
        if hit.sum() > 0.75 * np.isfinite(row).sum():
            by_density = np.minimum(near * spread / (spread**2 + (row - mean) ** 2), 1)[hit].prod()
            # An extreme is always among the readings, which may come back to it.
            alike = (np.abs(above - row) <= near)[:, hit].all(axis=1).sum()
            chance *= max(by_density, 0.05 * bool(alike), (alike - 1) / len(above))
            unused[which] = np.nan
        else:  # a statistic that isn't known here, or a reading
            chance *= 4 if is_apart or chance < 1 else np.inf
    return float(min(chance, 1))
