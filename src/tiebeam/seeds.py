"""The seed behind an estimator's `random_state`."""

import numpy as np

RandomState = int | np.random.RandomState | None
DEFAULT_SEED = 0


def seed_of(random_state: RandomState) -> int:
    """As in scikit-learn, None and a generator give a new seed for each fit."""
    from sklearn.utils import check_random_state

    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31))
    return random_state
