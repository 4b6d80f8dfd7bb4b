"""90% bounds on a figure that is computed from a whole spectrum."""

import numpy as np

from tiebeam.spectral.arrays import Floats


def bounds_db(estimate_db: Floats, scenarios_db: Floats, factor: float) -> tuple[Floats, Floats]:
    """90% bounds on a quantity, from its values (scenario, ...) under past held-out errors.

    Errors at different lines are correlated, so the band's edges can't simply be integrated.
    """
    middle, reach = scenarios_db.mean(axis=0), factor * scenarios_db.std(axis=0, ddof=1)
    return np.minimum(middle - reach, estimate_db), np.maximum(middle + reach, estimate_db)
