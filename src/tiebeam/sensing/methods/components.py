"""Learning from many inputs through a few combinations of them, chosen for each stretch of lines.

Nearby lines share their modes, so the inputs vary there in few directions. What a method learns
is turned back into weights on every input, and prediction knows nothing of this.
"""

import numpy as np

from tiebeam.sensing.methods.line_features import FeatureView
from tiebeam.sensing.training.history import History
from tiebeam.spectral.along_lines import stretches
from tiebeam.spectral.arrays import Floats

_MOST_STEADY = 8
_STEADY_LINES = 512
_STEADY_PENALTY = 1e-3  # of the inputs' mean variance


def steady_directions(history: History, view: FeatureView) -> Floats:
    """(input, direction): what predicts the outputs all along the band, as a nearby sensor does.

    It may vary too little to be a leading component. So many lines decide it that, like a
    penalty, it tells next to nothing of a held-out record.
    """
    count = len(history.inputs)
    moments = np.zeros((count, count + len(history.outputs)))
    for lines in stretches(history.line_count, _STEADY_LINES):
        values = np.concatenate([history.readings.db[lines], history.output_db[lines]], axis=-1)
        values = values - view.level_db(lines)
        values -= history.shares(lines, history.splits[0]) @ values
        rows = (values * history.usable[lines, :, None]).reshape(-1, values.shape[-1]).astype(float)
        moments += rows[:, :count].T @ rows
    penalty = _STEADY_PENALTY * np.trace(moments) / count + 1e-9
    slopes = np.linalg.solve(moments[:, :count] + penalty * np.eye(count), moments[:, count:])
    directions: Floats = np.linalg.svd(slopes, full_matrices=False).U[:, :_MOST_STEADY]
    return directions


def leading_components(values: Floats, count: int, steady: Floats) -> Floats:
    """Orthonormal (value, count) for centred (line, record, value), whose first are the inputs.

    It holds the `steady` directions, and then those in which the rest varies most.
    """
    rows = values.reshape(-1, values.shape[-1])
    steady = np.pad(steady, ((0, rows.shape[1] - len(steady)), (0, 0)))
    beside = np.eye(len(steady)) - steady @ steady.T
    # The last term ranks the steady directions below even those that don't vary at all.
    _, axes = np.linalg.eigh(beside @ (rows.T @ rows) @ beside - steady @ steady.T)
    return np.hstack([steady, axes[:, ::-1][:, : count - steady.shape[1]]]).astype(np.float32)
