"""Inference of an image's cell boundaries from its cuts: the positions where pixels change."""

import numpy as np

from mazebench.core.values import AnyArray

MIN_ROOM_COUNT = 3  # along each side; 2 where the passages are WIDE_RATIO times the walls
THIN_RATIO, WIDE_RATIO = 1.4, 4  # of a passage's width to a wall's
MAX_ASPECT_RATIO = 1.9  # of a room


def find_cuts(image: AnyArray) -> AnyArray:
    """Return the x positions where adjacent columns of `image` differ, and both image edges."""
    changes = np.flatnonzero((image[:, 1:] != image[:, :-1]).any(axis=0)) + 1
    return np.concatenate([[0], changes, [image.shape[1]]])


def _snap_edges(edges: AnyArray, cuts: AnyArray, tolerance: float) -> AnyArray | None:
    """Return `edges` moved onto `cuts`, or None if a cut is over `tolerance` from every edge."""
    next_indices = edges.searchsorted(cuts).clip(1, len(edges) - 1)
    nearest, snapped = (
        next_indices - (cuts - edges[next_indices - 1] < edges[next_indices] - cuts),
        edges.copy(),
    )
    snapped[nearest] = cuts
    return snapped if (np.abs(edges[nearest] - cuts) <= tolerance).all() else None


def fit_uniform_cells(cuts: AnyArray) -> AnyArray | None:
    """Return the edges of equal-width cells that fit `cuts`, or None. Widths may be fractional."""
    runs = np.diff(cuts)
    if (common_divisor := int(np.gcd.reduce(runs))) > 1 and (
        common_divisor > 2 or runs.min() == common_divisor
    ):
        return np.arange(0, cuts[-1] + 1, common_divisor)
    cell_width = runs[runs <= runs.min() + 1].mean()
    edges = np.linspace(0, cuts[-1], int(np.round(runs / cell_width).sum()) + 1)
    return edges if runs.min() > 2 and _snap_edges(edges, cuts, 1) is not None else None


def measure_runs(mask: AnyArray) -> AnyArray:
    """Return the length of every run of true values along the rows of `mask`."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[1::2] - edges[::2]


def fit_wall_lattice(walls: AnyArray) -> tuple[AnyArray, AnyArray] | None:
    """Return the row and column edges of alternating walls and passages, or None if none fit.

    `walls` is a mask that is cropped to the outer wall. The first and last bands are walls.
    """
    row_edges, column_edges = _fit_wall_bands(walls.T), _fit_wall_bands(walls)
    if row_edges is None or column_edges is None:
        return None
    pitches = [edges[-1] / (len(edges) // 2 - 1) for edges in (row_edges, column_edges)]
    outer_walls = (
        walls[: row_edges[1]].any(axis=0),
        walls[row_edges[-2] :].any(axis=0),
        walls[:, : column_edges[1]].any(axis=1),
        walls[:, column_edges[-2] :].any(axis=1),
    )
    is_framed = (
        min(wall.mean() for wall in outer_walls) > 0.45 and np.concatenate(outer_walls).mean() > 0.7
    )
    is_square = max(pitches) <= MAX_ASPECT_RATIO * min(pitches)
    return (row_edges, column_edges) if is_framed and is_square else None


def _fit_wall_bands(walls: AnyArray) -> AnyArray | None:
    """Return the edges of the fewest evenly spaced vertical bands that contain every cut."""
    width, cuts = walls.shape[1], find_cuts(walls)[1:-1]
    sample = walls[:: max(1, len(walls) // 500)]
    crossing_rows = sample[sample[:, 0] & sample[:, -1] & ~sample.all(axis=1)]
    if len(cuts) < 2 or not len(crossing_rows):
        return None
    left, right = (
        _find_shortest_common(rows.argmin(axis=1))
        for rows in (crossing_rows, crossing_rows[:, ::-1])
    )
    inner_runs = measure_runs(sample[:, left : width - right])
    thickness = _find_shortest_common(inner_runs) if len(inner_runs) else left
    # The outer wall may have its own thickness, or merge with a column of dark cells.
    candidates = (
        (thickness, min(left, thickness), min(right, thickness)),
        (thickness, left, right),
        (min(left, right), left, right),
    )
    for thickness, left, right in dict.fromkeys(candidates):
        if thickness > 2 * min(left, right) + 1:
            continue
        span = width - left - right + thickness
        for room_count in range(2, min(span // (thickness + 1), len(cuts)) + 1):
            passage_starts = left + np.linspace(0, span, room_count + 1)
            if (edges := _snap_bands(passage_starts, thickness, cuts)) is not None:
                edges[0], edges[-1] = 0, width
                return edges
    return None


def _find_shortest_common(lengths: AnyArray) -> int:
    """Return the shortest length that is at least a third as frequent as the most frequent."""
    counts = np.bincount(lengths)
    return int(np.argmax(3 * counts >= counts.max()))


def _snap_bands(passage_starts: AnyArray, thickness: int, cuts: AnyArray) -> AnyArray | None:
    """Return the edges of bands `thickness` wide, widened to their cuts; None if none fit."""
    pitch, room_count = passage_starts[1] - passage_starts[0], len(passage_starts) - 1
    passage = pitch - thickness
    if abs(passage - thickness) < 1:
        return None  # cells of one size
    if room_count < MIN_ROOM_COUNT and passage < WIDE_RATIO * thickness:
        return None
    centres = passage_starts - thickness / 2
    bands = np.rint((cuts - centres[0]) / pitch).astype(int).clip(0, room_count)
    overshoot = np.abs(cuts - centres[bands]) - thickness / 2
    # A thin wall may end anywhere within the wall that it meets. A thick one is made of blocks.
    is_thin = passage >= THIN_RATIO * thickness
    tolerance = min(passage // 6, 2) + 0.01 if is_thin else 0.01
    if (overshoot if is_thin else np.abs(overshoot)).max() > tolerance:
        return None
    if len(np.unique(bands)) < 0.6 * (room_count + 1):
        return None  # most bands would contain no cut, so the fit is spurious
    edges = np.rint(np.column_stack([passage_starts - thickness, passage_starts])).astype(int)
    np.minimum.at(edges[:, 0], bands, cuts)
    np.maximum.at(edges[:, 1], bands, cuts)
    return edges.ravel()
