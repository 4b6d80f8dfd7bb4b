"""A table's values in the order and the units of a model's channels."""

from collections.abc import Sequence

import numpy as np

from tiebeam.data.channel import Channel
from tiebeam.data.observations import Observations
from tiebeam.data.units import convert
from tiebeam.diagnosis.arrays import Floats, Mask
from tiebeam.errors import DataError
from tiebeam.option_names import option
from tiebeam.spectral.feature_names import is_band


def select(table: Observations, channels: Sequence[Channel]) -> Floats:
    """A copy (row, channel), matched by name. A channel that the table lacks is all NaN."""
    column_by_key = {channel.key: column for column, channel in enumerate(table.channels)}
    values = np.full((len(table), len(channels)), np.nan)
    for position, wanted in enumerate(channels):
        if (column := column_by_key.get(wanted.key)) is not None:
            found = table.channels[column]
            values[:, position] = convert(table.features[:, column], found, wanted, table.source)
    return values


def check_same_bands(table: Observations, channels: Sequence[Channel]) -> None:
    """Levels in other bands are no failed sensors, to be filled in from the rest."""
    found, wanted = (
        {c.key: c.name for c in own if is_band(c)} for own in (table.channels, channels)
    )
    lacking = [name for key, name in wanted.items() if key not in found]
    others = [name for key, name in found.items() if key not in wanted]
    if lacking and others:
        raise DataError(
            f"{table.source} has levels in other bands than those learned from: '{others[0]}', but "
            f"not '{lacking[0]}'. Make its features again, with {option('like')} set to the "
            "model's or the source's."
        )


def scaled_readings(values: Floats, is_dead: Mask, centre: Floats, scale: Floats) -> Floats:
    """Readings in deviations of the source, with NaN for the dead ones."""
    # The limit only keeps squares finite: such a row is unfamiliar long before.
    reach = 1e9 * scale
    return np.where(is_dead, np.nan, np.clip(values - centre, -reach, reach) / scale)
