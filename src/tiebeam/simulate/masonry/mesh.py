"""Rectangular elements, and the joints between them.

A body is a piece of a brick between split planes, a lintel or a ring beam. Bodies share no nodes:
wherever edges of two bodies overlap there is a joint segment, so their nodes need not line up.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tiebeam.errors import SettingsError
from tiebeam.simulate.masonry.layout import Layout, lay_bricks
from tiebeam.simulate.masonry.parts import TOLERANCE_M
from tiebeam.simulate.masonry.wall import Wall

GROUND, BEAM = -1, -2  # in place of an element's part
GROUND_NODES, BEAM_NODES = (0, 1), (2, 3)  # left and right end
FIXED = -1  # in place of an unknown
_SHORTEST_STRETCHER = 0.8  # in brick lengths; a shorter brick does not split


class Edges(NamedTuple):
    """Straight element edges, all along x or all along y."""

    span_m: NDArray[np.float64]  # (edge, 2) start and end along that axis
    nodes: NDArray[np.intp]  # (edge, 2)
    parts: NDArray[np.intp]  # (edge,)

    def take(self, rows: NDArray[np.intp]) -> "Edges":
        return Edges(self.span_m[rows], self.nodes[rows], self.parts[rows])


@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """Parts are numbered as in the layout: the bricks, then the members."""

    layout: Layout
    elements_m: NDArray[np.float64]  # (element, 4) left, bottom, right, top
    element_nodes: NDArray[np.intp]  # (element, 4) anticlockwise from the lower left
    element_parts: NDArray[np.intp]  # (element,)
    node_unknowns: NDArray[np.intp]  # (node, 2) for x and y, or FIXED
    segments_m: NDArray[np.float64]  # (segment, end, xy)
    before: Edges  # for each segment, the edge below it or to its left
    after: Edges  # and the edge above it or to its right

    @property
    def unknown_count(self) -> int:
        return int(self.node_unknowns.max()) + 1

    @property
    def is_bed(self) -> NDArray[np.bool_]:
        """Whether each segment is horizontal."""
        return np.asarray(self.segments_m[:, 0, 1] == self.segments_m[:, 1, 1])

    @property
    def segment_lengths_m(self) -> NDArray[np.float64]:
        return np.asarray(np.diff(self.segments_m, axis=1).sum(axis=(1, 2)))

    @property
    def is_mortar(self) -> NDArray[np.bool_]:
        """Whether each segment is a mortar joint, and not the plane on which a brick can split."""
        return np.asarray(self.before.parts != self.after.parts)


def build_mesh(wall: Wall) -> Mesh:
    layout = lay_bricks(wall)
    elements_m, nodes, parts = _divide_parts(wall, layout)
    row_m = wall.bricks.height_m / wall.mesh_refinement
    rows = np.rint(elements_m[:, 1] / row_m).astype(np.intp)
    order = np.lexsort((elements_m[:, 0], rows))
    elements_m, nodes, parts, rows = elements_m[order], nodes[order], parts[order], rows[order]

    joints = [_head_joints(elements_m, nodes, parts, rows)]
    by_row = [np.flatnonzero(rows == row) for row in range(round(wall.height_m / row_m))]
    tops = Edges(elements_m[:, [0, 2]], nodes[:, [3, 2]], parts)
    bottoms = Edges(elements_m[:, [0, 2]], nodes[:, [0, 1]], parts)
    whole_length_m = np.array([[0.0, wall.length_m]])
    below = [Edges(whole_length_m, np.array([GROUND_NODES]), np.array([GROUND]))]
    below += [tops.take(row) for row in by_row]
    above = [bottoms.take(row) for row in by_row]
    if wall.top.condition != "free":
        above.append(Edges(whole_length_m, np.array([BEAM_NODES]), np.array([BEAM])))
    joints += [_bed_joints(below[level], edges, level * row_m) for level, edges in enumerate(above)]

    segments_m, *sides = zip(*joints, strict=True)
    before, after = (Edges(*map(np.concatenate, zip(*side, strict=True))) for side in sides)
    unknowns = _number_unknowns(wall, int(nodes.max()) + 1)
    mesh = Mesh(layout, elements_m, nodes, parts, unknowns, np.vstack(segments_m), before, after)
    _check_support(wall, mesh)
    return mesh


def _divide_parts(
    wall: Wall, layout: Layout
) -> tuple[NDArray[np.float64], NDArray[np.intp], NDArray[np.intp]]:
    """The bounds, nodes and part of each element."""
    brick_m, refinement = wall.bricks.length_m, wall.mesh_refinement
    bodies, at_quarters = [], wall.splits_at_quarters
    for part, (left, bottom, right, top) in enumerate(layout.bricks_m.tolist()):
        if at_quarters:
            pieces = max(round(4 * (right - left + TOLERANCE_M) / brick_m), 1)
        else:
            pieces = 1 if right - left < _SHORTEST_STRETCHER * brick_m else 2
        cuts = [
            left,
            *((left * (pieces - n) + right * n) / pieces for n in range(1, pieces)),
            right,
        ]
        bodies += [(part, [start, bottom, end, top]) for start, end in pairwise(cuts)]
    bodies += enumerate(layout.members_m.tolist(), len(layout.bricks_m))

    elements_m, nodes, parts = [], [], []
    first_node = len(GROUND_NODES + BEAM_NODES)
    for part, (left, bottom, right, top) in bodies:
        # Quarter bricks put a node under each head joint of the next course. With half bricks
        # a stepped crack can't open freely, and the panel comes out 8% stronger.
        columns = refinement * max(round(4 * (right - left + TOLERANCE_M) / brick_m), 1)
        rows = refinement * round((top - bottom) / wall.bricks.height_m)
        width, height = (right - left) / columns, (top - bottom) / rows
        for row in range(rows):
            for column in range(columns):
                x, y = left + column * width, bottom + row * height
                corner = first_node + row * (columns + 1) + column
                elements_m.append((x, y, x + width, y + height))
                nodes.append((corner, corner + 1, corner + columns + 2, corner + columns + 1))
                parts.append(part)
        first_node += (rows + 1) * (columns + 1)
    return np.array(elements_m), np.array(nodes), np.array(parts)


def _head_joints(
    elements_m: NDArray[np.float64],
    nodes: NDArray[np.intp],
    parts: NDArray[np.intp],
    rows: NDArray[np.intp],
) -> tuple[NDArray[np.float64], Edges, Edges]:
    """Segments between neighbours in a row. The elements are sorted by row, then by x."""
    touch = (rows[:-1] == rows[1:]) & (elements_m[1:, 0] - elements_m[:-1, 2] <= TOLERANCE_M)
    left = np.flatnonzero(touch & (nodes[:-1, 1] != nodes[1:, 0]))
    before = Edges(elements_m[:, [1, 3]], nodes[:, [1, 2]], parts).take(left)
    after = Edges(elements_m[:, [1, 3]], nodes[:, [0, 3]], parts).take(left + 1)
    return elements_m[left][:, [[2, 1], [2, 3]]], before, after


def _bed_joints(below: Edges, above: Edges, y_m: float) -> tuple[NDArray[np.float64], Edges, Edges]:
    """Segments where the edges below and above one level overlap."""
    cuts_m = np.sort(np.concatenate([below.span_m, above.span_m]).ravel())
    spans_m = np.column_stack([cuts_m[:-1], cuts_m[1:]])[np.diff(cuts_m) > TOLERANCE_M]
    # A point lies on an edge if an odd number of the edges' ends lie before it.
    lower, upper = (np.searchsorted(e.span_m.ravel(), spans_m.mean(axis=1)) for e in (below, above))
    overlaps = np.flatnonzero((lower % 2 == 1) & (upper % 2 == 1))
    lower, upper = lower[overlaps] // 2, upper[overlaps] // 2
    apart = below.nodes[lower, 0] != above.nodes[upper, 0]
    spans_m = spans_m[overlaps[apart]]
    segments_m = np.stack([spans_m, np.full_like(spans_m, y_m)], axis=2)
    return segments_m, below.take(lower[apart]), above.take(upper[apart])


def _number_unknowns(wall: Wall, node_count: int) -> NDArray[np.intp]:
    # The beam is rigid because its two nodes share their unknowns.
    beam = {
        "free": [[FIXED, FIXED], [FIXED, FIXED]],
        "cantilever": [[0, 1], [0, 2]],
        "not-rotating": [[0, 1], [0, 1]],
    }[wall.top.condition]
    ends = np.array([[FIXED, FIXED], [FIXED, FIXED], *beam])
    others = ends.max() + 1 + np.arange(2 * (node_count - len(ends))).reshape(-1, 2)
    return np.vstack([ends, others])


def _check_support(wall: Wall, mesh: Mesh) -> None:
    parts_m = np.vstack([mesh.layout.bricks_m, mesh.layout.members_m])
    ground = len(parts_m)
    held = mesh.after.parts != BEAM  # the beam rests on the wall, so nothing can hang from it
    if wall.top.condition != "free" and held.all():
        raise SettingsError("The top beam rests on nothing. Leave masonry in the top course.")
    before = np.where(mesh.before.parts == GROUND, ground, mesh.before.parts)[held]
    links = coo_array((np.ones(len(before)), (before, mesh.after.parts[held])), (ground + 1,) * 2)
    _, pieces = connected_components(links, directed=False)
    if (loose := pieces[:ground] != pieces[ground]).any():
        x_m, y_m = parts_m[loose.argmax(), :2]
        raise SettingsError(
            f"The part of the wall at ({x_m:g}, {y_m:g}) m is unsupported: openings cut it off "
            "from the ground. Move or narrow them."
        )
