"""How far a load that the history lacks may move the outputs, by what the inputs feel of it.

Nothing here waits for a flag: the reach grows from zero with each line's own evidence.
Powers are (line, output) or (line, 1), over the pooled PSD.
"""

import numpy as np

from tiebeam.sensing.checks.evidence import LEAST_PEAK
from tiebeam.sensing.loads.pooled_cross import SPARE, Filters, diagonal
from tiebeam.sensing.loads.tones import SCATTER, nearby_median
from tiebeam.spectral.arrays import Complexes, Floats
from tiebeam.spectral.decibels import to_db, to_psd

# An output is missed this many times as far as the inputs suggest, at one line in ten of
# simulated brackets and frames with a force beside the outputs.
_REACH = 7.0
_SOUND_SHARE = 0.008  # a correlated mix of the past loads seems to hold this much of another


def peak_reach_db(peaks: Floats) -> Floats:
    """(line, 1): an output may rise as the misses do, from half the power that gets a flag."""
    return np.maximum(to_db(2 * peaks**2), 0)[:, None]


def stray_reach_db(
    filters: Filters, cross: Complexes, db: Floats, peak_limit: float, unvouched: float
) -> Floats:
    """(line, output): the error that predictions `db` stay within, nine times in ten.

    `unvouched` is the share of `db` that no held-out record speaks for.
    """
    pooled, found = filters.pooled, filters.over_the_sizes(cross)
    power = to_psd(db) / pooled.size[:, pooled.coherency.shape[1] :] ** 2
    if pooled.patterns is None:
        missed, carried = _by_spare_inputs(filters, found, peak_limit)
    else:
        missed, carried = unvouched * _by_patterns(filters, found, pooled.patterns), power
    # What is missed of that load adds in phase to what the prediction carries of it.
    error = missed + 2 * np.sqrt(missed * carried)
    if not filters.sees_the_loads:
        # What the inputs left of the outputs is then a load too, which a new mix may raise.
        left = filters.unexplained
        of_loads = np.minimum(np.median(left, axis=0) / SPARE, 1)
        error = np.maximum(error, unvouched * of_loads * _REACH**2 * left * filters.misses(found))
    return to_db(1 + error / power)


def _by_spare_inputs(
    filters: Filters, found: Complexes, peak_limit: float
) -> tuple[Floats, Floats]:
    """The load is what the inputs miss of each other, beyond what sound records do."""
    to_outputs, left = filters.to_outputs
    own, misses = diagonal(found), filters.misses(found)
    usual = own.mean(axis=-1, keepdims=True)
    if filters.pooled.has_noise:
        # Sound misses grow with the level of all inputs, and less with that of a few.
        usual = np.sqrt(np.maximum(usual, 1) * np.maximum(own.min(axis=-1, keepdims=True), 1))
    else:
        # FRFs are as exact as the record's best stretch shows. Nor have they a noise floor to
        # mark where their loads barely move an output, which another load may move freely.
        usual *= min(nearby_median(misses / usual).min(), 1)
        sizes = filters.pooled.size / np.sqrt((filters.pooled.size**2).mean(axis=0))
        inputs, outputs = sizes[:, filters.known], sizes[:, filters.pooled.coherency.shape[1] :]
        left = left * np.maximum(np.median(inputs, axis=-1, keepdims=True) / outputs, 1)
    usual = np.minimum(usual, SCATTER * nearby_median(misses)) * (peak_limit / LEAST_PEAK) ** 2
    excess = np.maximum(misses - usual, 0)
    coherent = (abs(filters.to_misses.conj().mT @ found @ to_outputs) ** 2).mean(axis=1) / misses
    return _REACH**2 * left * excess, coherent * excess / misses


def _by_patterns(filters: Filters, found: Complexes, patterns: Complexes) -> Floats:
    """Without spare inputs, any tone may be the load, and so may what no sum of patterns fits."""
    share, level = filters.stray_share(found, patterns)
    excess = np.maximum(share - _SOUND_SHARE, 0)
    # Such inputs feel a load at a few lines only, so the clearest speak for the rest.
    broad = np.minimum(_REACH**2 * (excess + np.quantile(excess, 0.9)) / 2, 1) * level
    missed: Floats = broad + _REACH**2 * np.maximum(level - SCATTER**2 * nearby_median(level), 0)
    return missed
