"""A table of shares as coloured cells."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from tiebeam.report.drawing.axes import Array, name_columns, name_rows
from tiebeam.report.drawing.colours import INK

_MOST_WRITTEN_COLUMNS = 8


def shaded_grid(
    ax: Axes, shares: Array, texts: Sequence[Sequence[str]], rows: list[str], columns: list[str]
) -> None:
    """Darker is more, up to 1. The cells carry `texts` while those fit; else there is a scale."""
    is_written = len(columns) <= _MOST_WRITTEN_COLUMNS
    edges = (np.arange(count + 1) - 0.5 for count in shares.shape[::-1])
    cells = ax.pcolormesh(*edges, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", lw=0.8)
    if is_written:
        for (row, column), share in np.ndenumerate(shares):
            colour, size = "white" if share > 0.6 else INK, 9 if len(columns) < 7 else 8
            ax.text(column, row, texts[row][column], ha="center", va="center", c=colour, size=size)
    else:
        ax.figure.colorbar(cells, ax=ax, format=lambda share, _: f"{share:.0%}")
    ax.spines[:].set_visible(False)
    name_rows(ax, rows, 16)
    name_columns(ax, columns)
