"""A table's values in the order and the units of a model's channels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tiebeam.data.channel import Channel, as_named, positions_by_key
from tiebeam.data.observations import Observations
from tiebeam.data.units import convert
from tiebeam.diagnosis.arrays import Floats, Mask
from tiebeam.errors import DataError, list_names, warn
from tiebeam.option_names import option
from tiebeam.spectral.feature_names import is_band

_FAR_IN_RANGES = 100


def columns_by_key(table: Observations, channels: Sequence[Channel]) -> dict[str, int]:
    """Where the table has these channels. `deck_rms` finds a lone `deck 12+Z_rms`."""
    found = positions_by_key(table.channels, [channel.name for channel in channels])
    return {channel.key: found[channel.key] for channel in channels if channel.key in found}


def select(table: Observations, channels: Sequence[Channel]) -> Floats:
    """A copy (row, channel), matched by name. A channel that the table lacks is all NaN."""
    column_by_key = columns_by_key(table, channels)
    values = np.full((len(table), len(channels)), np.nan)
    for position, wanted in enumerate(channels):
        if (column := column_by_key.get(wanted.key)) is not None:
            found = table.channels[column]
            values[:, position] = convert(table.features[:, column], found, wanted, table.source)
    return values


def check_same_bands(table: Observations, channels: Sequence[Channel]) -> None:
    """Levels in other bands are no failed sensors, to be filled in from the rest."""
    found = columns_by_key(table, channels)
    used = set(found.values())
    lacking = [c.name for c in channels if is_band(c) and c.key not in found]
    others = [c.name for n, c in enumerate(table.channels) if is_band(c) and n not in used]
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


def only(table: Observations, channels: Sequence[Channel]) -> Observations:
    return replace(table, features=select(table, channels), channels=tuple(channels))


def warn_of_unused(tables: Sequence[Observations | None], used: Sequence[Channel]) -> None:
    keys = {channel.key for channel in used}
    for table in filter(None, tables):
        named = as_named(table.channels, [channel.name for channel in used], table.source)
        if unused := [channel.name for channel in named if channel.key not in keys]:
            warn(
                f"{table.source}: {list_names(unused)} not used, being no sensor or condition of "
                f"the model. A condition is named with {option('environment')} at the fit."
            )


def check_same_scale(table: Observations, source: Observations, also_with_units: bool) -> None:
    """Refuse readings that are, in most columns, of another order than any in the source."""
    middles = pd.DataFrame(select(table, source.channels)).median().to_numpy()
    found = columns_by_key(table, source.channels)
    unit_by_key = {key: table.channels[column].unit for key, column in found.items()}
    is_open = [also_with_units or not unit_by_key.get(c.key) for c in source.channels]
    reach = _FAR_IN_RANGES * np.ptp(source.features, axis=0)
    is_far = (abs(middles - source.features.mean(axis=0)) > reach) & (reach > 0) & is_open
    if 2 * is_far.sum() > (~np.isnan(middles)).sum():
        column = int(is_far.argmax())
        raise DataError(
            f"{table.source}: '{source.channels[column].name}' reads about {middles[column]:.3g}, "
            f"and in the source {source.features[:, column].mean():.3g}. State the unit in the "
            f"headings. For resistances, give {option('gauge-factor')}; for an offset, "
            f"{option('healthy')} rows with times."
        )
