"""How damage classes are coloured and named in figures."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.patches import Patch

from tiebeam.diagnosis.inputs.classes import Classes
from tiebeam.report.drawing.axes import Array
from tiebeam.report.drawing.colours import class_colours
from tiebeam.report.drawing.thinning import worst_first

MOST_NAMED = 9


def colours_of(classes: Classes) -> list[str]:
    return class_colours(len(classes), classes.has_healthy, classes.is_ordered)


def commonest(amounts: Array, most: int = MOST_NAMED) -> Array:
    """Positions of the classes with the largest `amounts`, in the classes' own order."""
    return np.sort(worst_first(amounts.astype(float), most))


def class_entries(classes: Classes, amounts: Array) -> list[tuple[Artist, object]]:
    """A legend's entries. Of many classes it names the commonest."""
    colours = colours_of(classes)
    entries: list[tuple[Artist, object]] = [
        (Patch(color=colours[n]), classes.names[n]) for n in commonest(amounts)
    ]
    if left := len(classes) - len(entries):
        entries.append((Patch(visible=False), f"and {left} more"))
    return entries
