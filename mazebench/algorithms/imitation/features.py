"""Features for linear rewards."""

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack, kron

from mazebench.algorithms.imitation.classic_settings import ClassicSettings
from mazebench.core.values import AnyArray
from mazebench.worlds.driving.tasks import MountainCarTask
from mazebench.worlds.maze import Maze
from mazebench.worlds.step_encoder import TERRAINS
from mazebench.worlds.tiles import DOORS, KINDS, Tile

OBJECT_TILES = (Tile.KEY, *DOORS)  # a heading maze has these instead of terrain
GAUSSIAN_CUTOFF = 1e-3  # fraction of the peak below which a Gaussian is 0


def build_features(maze: Maze, settings: ClassicSettings) -> csr_array:
    """Return the cells × features matrix that `settings` selects for `maze`.

    The mountain car's patches depend only on position, as in Ng and Russell.
    """
    tiles, feature_set, parts = maze.tiles.ravel(), settings.features, []
    if feature_set in ("cells-and-tiles", "cells"):
        parts.append(eye_array(len(tiles)))
    if feature_set in ("cells-and-tiles", "tiles"):
        parts.append(
            csr_array(KINDS[tiles, None] == (OBJECT_TILES if maze.has_heading else TERRAINS))
        )
    if feature_set in ("macrocells", "gaussians"):
        row_patches, column_patches = (
            _build_patches(size, settings.patches, feature_set == "gaussians")
            for size in maze.shape
        )
        row_patches = (
            np.ones((len(row_patches), 1))
            if isinstance(maze.driving_task, MountainCarTask)
            else row_patches
        )
        parts.append(kron(csr_array(row_patches), csr_array(column_patches)))
    if feature_set == "ahead":  # on the highway, the row is the gap and the column is the lane
        coordinates = zip(np.divmod(np.arange(len(tiles)), maze.shape[1]), maze.shape, strict=True)
        parts += [eye_array(size, format="csr")[indices] for indices, size in coordinates]
    return hstack(parts, format="csr", dtype=float)


def _build_patches(cell_count: int, max_count: int, is_gaussian: bool) -> AnyArray:
    """Return cells × patches along one axis. A Gaussian's width is the patch spacing."""
    count = min(max_count, cell_count)
    offsets = (np.arange(cell_count)[:, None] + 0.5) * count / cell_count - np.arange(count)
    if not is_gaussian:
        return np.asarray((offsets >= 0) & (offsets < 1), float)
    heights = np.exp(-((offsets - 0.5) ** 2) / 2)
    return np.where(heights > GAUSSIAN_CUTOFF, heights, 0)
