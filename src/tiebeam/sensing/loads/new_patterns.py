"""The error under a pattern of loads that the history lacks, where its runs come as repeats."""

import numpy as np

from tiebeam.sensing.loads.pattern_mix import PatternMix
from tiebeam.sensing.loads.pooled_cross import PooledCross
from tiebeam.sensing.training.folds import FOLDS
from tiebeam.sensing.training.history import History
from tiebeam.spectral.arrays import Floats


def new_pattern_error_db(history: History) -> Floats | None:
    """(output,): RMS of the linear estimate, with all runs of a pattern held out together.

    None if no run has a twin, so that the usual folds tell as much, or if all are twins.
    """
    if not 1 < history.pattern_count < history.group_count:
        return None
    inputs, fold = tuple(range(len(history.inputs))), history.pattern % FOLDS
    readings, predicted_db = history.readings, np.empty_like(history.output_db)
    for held in (fold == n for n in np.unique(fold)):
        if readings.cross is None:
            mix = PatternMix(PatternMix.means(history, np.unique(history.pattern[~held])), 0)
            found = [
                mix.estimate(db, inputs, len(inputs)) for db in readings.db.swapaxes(0, 1)[held]
            ]
        else:
            filters = PooledCross.fit(history, ~held).given(inputs)
            found = [filters.estimate(cross) for cross in readings.cross.swapaxes(0, 1)[held]]
        predicted_db[:, held] = np.stack([estimate.db for estimate in found], axis=1)
    return history.rms_error_db(predicted_db)
