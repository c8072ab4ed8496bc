"""The cells that the editor's tools cover, each as an index into a table of tiles."""

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.worlds.maze import Cell
lazy from mazebench.worlds.gridworld.engine import compute_moves
lazy from mazebench.worlds.gridworld.graph_search import UNREACHED, search_breadth_first

Cells = tuple[AnyArray, ...]


def get_line_cells(first: Cell, last: Cell) -> Cells:
    """Return a 4-connected line from `first` to `last`, so that a line of floor is walkable."""
    down, right = last[0] - first[0], last[1] - first[1]
    length = abs(down) + abs(right)
    offsets = np.arange(length + 1)
    rows = np.rint(offsets * abs(down) / max(length, 1)).astype(int)
    return first[0] + np.sign(down) * rows, first[1] + np.sign(right) * (offsets - rows)


def get_box_cells(first: Cell, last: Cell) -> Cells:
    """Return the filled rectangle with the corners `first` and `last`."""
    (top, bottom), (left, right) = map(sorted, zip(first, last, strict=True))
    return np.ix_(np.arange(top, bottom + 1), np.arange(left, right + 1))


def get_outline_cells(first: Cell, last: Cell) -> Cells:
    """Return the outline of the rectangle with the corners `first` and `last`."""
    corners = [first, (first[0], last[1]), last, (last[0], first[1])]
    sides = [get_line_cells(corner, corners[side - 1]) for side, corner in enumerate(corners)]
    return tuple(np.concatenate(sides, axis=1))


def get_region_cells(tiles: AnyArray, cell: Cell) -> Cells:
    """Return the connected component of equal `tiles` that contains `cell`."""
    is_same_tile = tiles == tiles[cell]
    source = np.array([np.ravel_multi_index(cell, tiles.shape)])
    distance, _ = search_breadth_first(compute_moves(is_same_tile), source, ~is_same_tile.ravel())
    return ((distance != UNREACHED).reshape(tiles.shape),)
