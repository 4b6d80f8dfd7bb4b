"""Files of observations that cover the same times, as successive exports of one logger do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tiebeam.data.observations import Observations

# Of a column's deviation: two exports of one reading may be rounded differently.
_SAME_READING = 0.02
# Successive exports may clash in this share of their rows, as where the clock was put back.
_AT_THE_SEAMS = 0.1


def merge_overlap(
    joined: Observations, parts: Sequence[Observations]
) -> tuple[Observations, list[str]]:
    """One row for each reading that several files hold, and notes for the user.

    Files without groups that mostly disagree about the same times can't be one structure's.
    """
    if joined.times is None:
        return joined, []
    file = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    moment = pd.factorize(joined.times)[0]
    group = 0 if joined.groups is None else pd.factorize(joined.groups)[0]
    keys = pd.DataFrame({"group": group, "moment": moment, "file": file})
    # A clock that is put back gives a time twice in one file.
    keys["occurrence"] = keys.groupby(["group", "moment", "file"]).cumcount()
    rows = np.arange(len(joined))
    by_reading = pd.Series(rows).groupby([keys["group"], keys["moment"], keys["occurrence"]])
    first = np.where(moment < 0, rows, by_reading.transform("first"))
    later = np.flatnonzero(first != rows)
    if not len(later):
        return joined, []
    tolerance = _SAME_READING * pd.DataFrame(joined.features).std(ddof=0).to_numpy()
    gaps = abs(joined.features[later] - joined.features[first[later]])
    differs = (gaps > tolerance).any(axis=1)
    notes = []
    if differs.any():
        row = later[differs][0]
        clash = (
            f"{parts[file[first[row]]].source} and {parts[file[row]].source} give different "
            f"readings for the same time, in {differs.sum()} of {len(later)} shared rows"
        )
        is_rival = (gaps > tolerance).sum() > np.isfinite(gaps).sum() / 2
        if joined.groups is None and is_rival and len(later) > _AT_THE_SEAMS * len(joined):
            sources = np.array([part.source for part in parts], dtype=object)
            note = f"{clash}, so each file is taken as a structure. A 'group' column overrules it."
            return replace(joined, groups=sources[file]), [note]
        notes.append(f"{clash}. Both readings are kept.")
    first[later[differs]] = later[differs]
    merged = joined.take_rows(np.unique(first))
    features = pd.DataFrame(joined.features).groupby(first).first().to_numpy()
    labels = merged.labels
    if joined.labels is not None and joined.labels.dtype == object:
        labels = pd.Series(joined.labels, dtype=object).groupby(first).first().to_numpy()
    return replace(merged, features=features, labels=labels), notes
