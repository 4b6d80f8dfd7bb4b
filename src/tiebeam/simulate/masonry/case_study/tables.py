"""The simulator's own output for both presets, shipped so that the demo need not wait for it.

`python benchmarks/wall_case_study.py --write` remakes the files.
"""

from pathlib import Path

import pandas as pd

from tiebeam.data.channel import Channel
from tiebeam.data.observations import Observations
from tiebeam.errors import SettingsError, list_names
from tiebeam.simulate.masonry.results import ReadingKind, WallCampaign

RUNS = {"panel": 60, "facade": 20}
SEED = 0
_SUFFIXES = {"under-load": "", "residual": "-residual"}


def table_path(structure: str, reading: ReadingKind = "under-load") -> Path:
    if structure not in RUNS or reading not in _SUFFIXES:
        raise SettingsError(
            f"The case study has no {reading!r} table of {structure!r}. It has "
            f"{list_names(_SUFFIXES)} readings of {list_names(RUNS)}."
        )
    return Path(__file__).with_name(f"{structure}{_SUFFIXES[reading]}.csv.gz")


def load_case_study(structure: str, reading: ReadingKind = "under-load") -> Observations:
    """The labelled readings of "panel" or "facade"."""
    frame = pd.read_csv(table_path(structure, reading))
    sensors = frame.drop(columns=["group", "time", "label"])
    return Observations(
        features=sensors.to_numpy(),
        channels=tuple(map(Channel.parse, sensors.columns)),
        labels=frame["label"].to_numpy(dtype=object),
        groups=frame["group"].to_numpy(dtype=object),
        times=frame["time"].to_numpy(),
        source=f"The simulated {structure}",
    )


def write_case_study(campaign: WallCampaign, reading: ReadingKind) -> None:
    """Replace a shipped table. The same readings always give the same bytes."""
    campaign.to_frame(reading).to_csv(
        table_path(campaign.wall.name, reading),
        index=False,
        float_format="%.1f",
        lineterminator="\n",
        compression={"method": "gzip", "mtime": 0},
    )
