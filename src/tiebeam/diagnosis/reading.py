"""Reading a structure's files, of which some may lack a sensor that has failed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tiebeam.data.channel import Channel
from tiebeam.data.join import join_observations
from tiebeam.data.observations import Observations
from tiebeam.diagnosis.columns import select
from tiebeam.errors import warn
from tiebeam.io.contents import Paths, list_files
from tiebeam.io.options import ReadOptions
from tiebeam.io.read import read_observations, warn_all


def read_with_gaps(paths: Paths, options: ReadOptions) -> Observations:
    """The files' rows in order, with NaN for a column that a file lacks."""
    files, notes = list_files(paths)
    warn_all(notes)
    parts = [read_observations(file, options) for file in files]
    by_key: dict[str, Channel] = {c.key: c for part in parts for c in part.channels}
    for position, part in enumerate(parts):
        own = {channel.key: channel for channel in part.channels}
        if len(own) < len(by_key):
            channels = tuple((by_key | own).values())
            parts[position] = replace(part, features=select(part, channels), channels=channels)
    joined = join_observations(parts)
    if joined.groups is not None or joined.times is None or len(parts) == 1:
        return joined
    sources = np.repeat(np.array([p.source for p in parts], object), [len(p) for p in parts])
    spans = pd.Series(joined.times).groupby(sources).agg(["min", "max"]).dropna().sort_values("min")
    if not (spans["min"].to_numpy()[1:] <= spans["max"].to_numpy()[:-1]).any():
        return joined
    warn("The files have no 'group' and their times overlap, so each is taken as a structure.")
    return replace(joined, groups=sources)
