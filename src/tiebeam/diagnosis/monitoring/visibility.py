"""Which of the source's damage a structure's readings would show."""

import numpy as np

from tiebeam.diagnosis.arrays import Floats, Integers, Mask
from tiebeam.diagnosis.baseline.model import Baseline
from tiebeam.diagnosis.baseline.windows import Windows
from tiebeam.diagnosis.monitoring.search import Search
from tiebeam.diagnosis.rows.model import RowModel


def damage_examples(model: RowModel | None, sensors: int) -> tuple[Floats, Integers]:
    """The source's damage as changes (example, sensor) of this structure, and its classes."""
    if model is None:
        return np.empty((0, sensors)), np.empty(0, np.intp)
    return model.damage_examples.rows * model.scale + model.centre, model.damage_examples.labels


def found_as_a_rule(baseline: Baseline, examples: Floats) -> Mask:
    """The changes that a check would show at most times of the baseline itself."""
    if not len(examples):
        return np.zeros(0, bool)
    cells = baseline.cells(baseline.healthy)
    windows = Windows(cells)
    search = Search(baseline.variation, cells, windows, np.zeros(len(baseline.centre), bool))
    widths = [scale.width for scale in baseline.variation.scales[:4]]
    ends = np.linspace(2 * widths[-1], len(windows), 5).astype(int).tolist()
    found = [np.any([search.would_find(examples, w, end) for w in widths], axis=0) for end in ends]
    return np.asarray(np.mean(found, axis=0) > 0.5)


def class_shares(chosen: Mask, labels: Integers, classes: int) -> Floats:
    """(class,): the share of its examples that are chosen."""
    counts = np.bincount(labels, minlength=classes)
    return np.asarray(np.bincount(labels, chosen, classes) / np.maximum(counts, 1))
