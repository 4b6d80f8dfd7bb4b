"""Colours that readers with any colour vision can tell apart."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap, to_hex

INK, SOFT, GREY, GRID = "#1c2530", "#55606d", "#9aa4af", "#e4e8ec"

# Okabe and Ito's palette.
BLUE, ORANGE, GREEN, VERMILION, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, "#cc79a7", SKY, "#f0e442", "#000000")
LINES = (*PALETTE[:6], GREY, INK)  # yellow is too pale for a line
PALE_ORANGE = "#f7e0ab"

# Worse damage is darker, so the order survives a grey printer.
_HEALTHY = "#a9cfe8"
_DAMAGE = LinearSegmentedColormap.from_list("damage", ["#f0b429", "#d9601a", "#6e0f2d"])


def class_colours(count: int, has_healthy: bool = True, is_ordered: bool = True) -> list[str]:
    """One colour for each class, in the classes' order."""
    damaged = count - has_healthy
    colours: list[Any]
    if is_ordered:
        colours = [_DAMAGE(x) for x in (np.linspace(0, 1, damaged) if damaged > 1 else [0.6])]
    elif damaged <= len(PALETTE):
        colours = [*PALETTE[1:5], PALETTE[0], *PALETTE[:4:-1]][:damaged]
    else:
        colours = [colormaps["viridis"](x) for x in np.linspace(0, 1, damaged)]
    return [_HEALTHY] * has_healthy + [to_hex(colour) for colour in colours]
