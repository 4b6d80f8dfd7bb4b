"""Records that are copies of each other. Held out, a copy would make any model look perfect."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiebeam.data.spectra import Spectra
from tiebeam.errors import list_names, warn
from tiebeam.spectral.arrays import Floats
from tiebeam.spectral.decibels import bridged_db

_BANDS, _CHANNELS = 4, 8
_SAME_DB = 2e-3  # more than printing to four digits changes


def fingerprints(spectra: Spectra, columns: Sequence[int]) -> Floats:
    """(record, value): the mean decibels of a few channels in a few bands."""
    db = bridged_db(spectra.psd, columns[:_CHANNELS])[0]
    bands = np.array_split(db, min(_BANDS, len(db)))
    return np.concatenate([band.mean(axis=0, dtype=np.float64) for band in bands], axis=-1)


def originals(prints: Floats, known: Floats) -> list[list[int]]:
    """For each fingerprint, the positions of those among `known` that it equals."""
    from scipy.spatial import KDTree

    tree = KDTree(known)
    return [sorted(tree.query_ball_point(row, _SAME_DB, p=np.inf)) for row in prints]


def with_copies_grouped(spectra: Spectra, columns: Sequence[int]) -> Spectra:
    """The spectra, with groups merged wherever they hold the same record."""
    prints, groups, pairs = fingerprints(spectra, columns), np.array(spectra.groups), []
    for record, (first, *_) in enumerate(originals(prints, prints)):
        if groups[record] != groups[first]:
            groups[groups == groups[record]] = groups[first]
            pairs.append(f"{spectra.records[record]} = {spectra.records[first]}")
    if not pairs:
        return spectra
    warn(
        f"{spectra.source} holds the same data under two names: {list_names(pairs)}. "
        "Copies count as one group, so that none is checked against itself."
    )
    return replace(spectra, groups=tuple(groups))
