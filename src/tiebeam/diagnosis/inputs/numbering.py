"""Whether `mode_2` is one mode in tables whose modes were numbered apart from each other.

`features` names each numbering in the table. Rows that share one were matched by their shapes, and
are believed. A new one must be likelier with its columns as they stand than with a mode missing or
added, whatever the weather or damage has done to the frequencies.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiebeam.data.channel import Channel, name_key
from tiebeam.data.observations import Observations
from tiebeam.diagnosis.arrays import Floats
from tiebeam.diagnosis.inputs.columns import select
from tiebeam.diagnosis.inputs.times import TimeAxis
from tiebeam.errors import DataError
from tiebeam.option_names import option
from tiebeam.spectral.feature_names import MOST_MODES, mode_name

_FIRST_ROWS = 9  # later ones may follow an earthquake
# Changes, and densities of modes, are in the logarithm of frequency.
_WEATHER = {-0.04: 0.05, -0.02: 0.17, 0.0: 0.3, 0.02: 0.17, 0.04: 0.05}  # with their chances
_DAMAGE = {
    -0.03: 0.05,
    -0.06: 0.05,
    -0.1: 0.05,
    -0.15: 0.04,
    -0.22: 0.03,
    -0.32: 0.015,
    -0.45: 0.005,
}
_STIFFENING = {0.05: 0.01, 0.1: 0.007, 0.2: 0.003}  # by frost or a repair
_OWN = 0.01  # how far one mode strays from the others
_MISSED, _MISSED_AT_FIRST = 0.07, 0.02  # the first table has the most records, as a rule
_MODES_A_UNIT = 1.5
_UNLIKE, _UNLIKE_RATIOS = 0.4, 0.3  # another structure's lowest mode, and the ratios of the next
_SURE, _SURE_IF_MAYBE_ANOTHER = 0.8, 0.1


@dataclass(frozen=True, eq=False)
class Numbering:
    name: str
    frequency_hz: Floats  # (mode,) at its start; NaN for a mode that is never seen
    is_followed: bool  # its rows are a structure's dated series, and no source's
    structure: str | None


def numberings_of(
    tables: Iterable[Observations | None], known: Sequence[Numbering] = (), is_source: bool = False
) -> tuple[Numbering, ...]:
    """The known ones and those of the tables. One that may not match the others is refused."""
    found = list(known)
    for table in filter(None, tables):
        for new, row in _numberings_in(table, is_source):
            if all(new.name != own.name for own in found):
                _check(new, found, f"{table.source}, from data row {row + 1}")
            elif any(new.name == own.name and own.is_followed >= new.is_followed for own in found):
                continue
            found.append(new)
    return tuple(found)


def _numberings_in(table: Observations, is_source: bool) -> Iterator[tuple[Numbering, int]]:
    if table.numberings is None:
        return
    keys = {channel.key for channel in table.channels}
    count = max((n for n in range(1, MOST_MODES + 1) if mode_name(n) in keys), default=0)
    modes_hz = pd.DataFrame(select(table, [Channel(mode_name(n + 1), "Hz") for n in range(count)]))
    axis = TimeAxis.of(table)
    is_followed = not is_source and axis is not None and axis.is_dated
    for name, rows in modes_hz.where(modes_hz > 0).groupby(table.numberings, sort=False):
        first_hz = rows.where(rows.notna().cumsum() <= _FIRST_ROWS).median().to_numpy()
        has_name = is_followed and table.groups is not None
        structure = name_key(str(np.asarray(table.groups)[rows.index[0]])) if has_name else None
        if np.isfinite(first_hz).any():
            yield Numbering(str(name), first_hz, is_followed, structure), rows.index[0]


def _check(new: Numbering, known: Sequence[Numbering], where: str) -> None:
    known = [own for own in known if not new.structure or own.structure in (None, new.structure)]
    followed = [own for own in known if own.is_followed and new.is_followed]
    if not (known := followed or known):
        return
    # The first is the structure as it was, and the last has any damage since.
    ends = [known[0], known[-1]]
    as_numbered, otherwise = np.sum(
        [likelihoods(own.frequency_hz, new.frequency_hz, not followed) for own in ends], axis=0
    )
    if as_numbered < (_SURE if followed else _SURE_IF_MAYBE_ANOTHER) * (as_numbered + otherwise):
        raise DataError(
            f"{where}: the modes were numbered anew, and lie at {_listed(new)} Hz, where other "
            f"rows have {_listed(ends[0])} Hz. A mode may be missing or added, and then its "
            "neighbours would pass for a change. Run `tiebeam features` on the first records with "
            f"{option('save-reference')}, and on the others with that {option('reference')}; or on "
            "all at once. If each column does hold one mode, delete the column 'numbering'."
        )


def _listed(numbering: Numbering) -> str:
    return ", ".join("none" if np.isnan(hz) else f"{hz:.3g}" for hz in numbering.frequency_hz)


def likelihoods(known_hz: Floats, new_hz: Floats, may_be_another: bool) -> tuple[float, float]:
    """Of the new modes as they are numbered, and of all other ways to pair them in order."""
    known, new = (np.log(own[np.isfinite(own)]) for own in (known_hz, new_hz))
    known_numbers, new_numbers = (np.flatnonzero(np.isfinite(own)) for own in (known_hz, new_hz))
    shifts, chances = np.array([*_WEATHER.items(), *_DAMAGE.items(), *_STIFFENING.items()]).T
    apart = (new[:, None] - known)[..., None] - shifts  # (new, known, shift)
    uneven = shifts * (np.arange(len(shifts)) >= len(_WEATHER))
    # Damage lowers some modes fully, some in part, and spares others.
    paired = (1 - _MISSED) * (
        0.55 * _bell(apart, _OWN + 0.15 * abs(uneven))
        + 0.3 * _bell(apart + uneven / 2, 2 * _OWN + 0.3 * abs(uneven))
        + 0.15 * _bell(apart + uneven, _OWN)
    )
    # Each table ends at some mode, and says nothing of those above.
    added = _MODES_A_UNIT * np.where(new[:, None] > known.max() + shifts, 1, _MISSED_AT_FIRST)
    missed = np.where(known[:, None] + shifts > new.max(), 1, _MISSED)

    # The new modes so far, by the number of the known mode in the last pair; 0 before any pair.
    ways = np.vstack([chances, np.zeros((len(known), len(shifts)))])
    for own_paired, own_added in zip(paired, added, strict=True):
        ways = own_added * ways + np.vstack(
            [0 * chances, _skipping(ways, missed)[:-1] * own_paired]
        )
    total = float(_skipping(ways, missed)[-1].sum())

    _, rows, columns = np.intersect1d(new_numbers, known_numbers, return_indices=True)
    alone = np.vstack([np.delete(added, rows, axis=0), np.delete(missed, columns, axis=0)])
    as_numbered = float(chances @ np.vstack([paired[rows, columns], alone]).prod(axis=0))
    otherwise = max(total - as_numbered, 0)
    if may_be_another:
        ratios = _bell(np.diff(new[rows] - known[columns]), _UNLIKE_RATIOS).prod()
        as_numbered += _UNLIKE * ratios * _MODES_A_UNIT ** (len(new) - len(rows))
    return as_numbered, otherwise


def _skipping(ways: Floats, missed: Floats) -> Floats:
    """For each count of known modes, the ways in which those after the last pair are missed."""
    ways = ways.copy()
    for known, chance in enumerate(missed):
        ways[known + 1] += ways[known] * chance
    return ways


def _bell(apart: Floats, deviation: Floats | float) -> Floats:
    return np.asarray(np.exp(-0.5 * (apart / deviation) ** 2) / (np.sqrt(2 * np.pi) * deviation))
