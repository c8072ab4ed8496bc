"""Distinguish a blank margin around a maze from floor, in a grid whose floor is blank."""

from collections.abc import Sequence

import numpy as np

from mazebench.core.values import AnyArray

MAX_GAP_FRACTION = 0.15  # of a frame's cells


def find_content_box(is_blank: AnyArray) -> tuple[slice, slice]:
    """Return the bounding box of the cells where `is_blank` is false, or else of all cells."""
    rows, columns = (np.flatnonzero(~is_blank.all(axis=axis)) for axis in (1, 0))
    if not len(rows):
        return slice(0, is_blank.shape[0]), slice(0, is_blank.shape[1])
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _get_border(grid: AnyArray) -> AnyArray:
    return np.concatenate([grid[0], grid[-1], grid[1:-1, 0], grid[1:-1, -1]])


def count_frame_gaps(grid: AnyArray) -> int:
    """Count the border cells of `grid` that differ from the border's most frequent symbol."""
    border = _get_border(grid)
    return len(border) - int(np.bincount(border).max())


def is_framed(grid: AnyArray, symbols: Sequence[str]) -> bool:
    """Return whether one non-space of `symbols` forms the border of `grid`, with few gaps."""
    border = _get_border(grid)
    if min(grid.shape) < 3 or symbols[int(np.bincount(border).argmax())] == " ":
        return False
    return count_frame_gaps(grid) <= max(2, MAX_GAP_FRACTION * len(border))
