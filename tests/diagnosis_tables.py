"""Small labelled tables with a known truth, for the tests of damage diagnosis."""

import numpy as np
import pandas as pd

CLASSES = ["healthy", "cracked", "broken"]
SENSORS = [f"s{number}" for number in range(1, 9)]
# The classes lie 5 to 7 noise deviations apart, so without a shift hardly a row is mistaken.
CENTRES = 50 + np.array(
    [[0, 0, 0, 0, 0, 0, 0, 0], [3, 3, 2, 2, 0, 0, 0, 0], [3, 3, 2, 2, 3, 3, -2, 2]]
)
# Few members and steps keep the suite quick; one number of steps means one compiled loop.
QUICK = {"members": 2, "steps": 600, "random_state": 0}


def readings(counts, seed=0, offset=0.0, gain=1.0):
    """A table with `counts` rows of each class, in order of damage, and a `label` column."""
    rng = np.random.default_rng(seed)
    classes = np.repeat(np.arange(len(counts)), counts)
    load = rng.normal(size=(len(classes), 1)) * np.resize([0.7, -0.7], 8)
    values = CENTRES[classes] + load + rng.normal(size=(len(classes), 8))
    table = pd.DataFrame(50 + (values - 50) * gain + offset, columns=SENSORS)
    return table.assign(label=np.array(CLASSES)[classes])


def accuracy(classifier, table):
    return float(np.mean(classifier.predict(table) == table["label"]))
