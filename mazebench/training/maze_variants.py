"""Modified mazes that distinguish a learned reward from a copy of the demonstrations."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.worlds.gridworld.engine import compute_moves
from mazebench.worlds.gridworld.graph_search import UNREACHED, search_breadth_first
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile, is_terminal_tile
from mazebench.worlds.trajectory import Trajectory

MAX_HEADING_STARTS = 20  # each needs a rollout in MiniGrid
MAX_WALL_ATTEMPTS = 40


def _get_reachable_mask(tiles: AnyArray) -> AnyArray:
    """Return whether each cell of `tiles` is reachable from a start."""
    return np.asarray(_compute_distances(tiles, tiles == Tile.START.value) != UNREACHED)


def _compute_distances(tiles: AnyArray, sources: AnyArray) -> AnyArray:
    """Return distances from `sources`, passing through all doors but no terminal state."""
    moves, blocked = compute_moves(tiles != Tile.WALL.value), is_terminal_tile(tiles).ravel()
    return search_breadth_first(moves, np.flatnonzero(sources), blocked)[0].reshape(tiles.shape)


def _disconnects_goal(before: AnyArray, after: AnyArray, goals: Iterable[int]) -> bool:
    """Return whether one of `goals` is reachable from some cell in `before` but not `after`."""
    for goal in goals:
        source = np.arange(before.size) == goal
        was_connected, is_connected = (
            _compute_distances(tiles, source) != UNREACHED for tiles in (before, after)
        )
        if (was_connected & ~is_connected & (after != Tile.WALL.value)).any():
            return True
    return False


def move_starts(maze: Maze) -> Maze | None:
    """Return `maze` with its starts moved to its reachable floor, or None if impossible."""
    floor = np.flatnonzero(_get_reachable_mask(maze.tiles) & (maze.tiles == Tile.FLOOR.value))
    if maze.name or not len(floor):
        return None
    tiles = np.where(maze.tiles == Tile.START.value, np.uint8(Tile.FLOOR), maze.tiles)
    tiles.flat[floor[:: -(-len(floor) // MAX_HEADING_STARTS) if maze.has_heading else 1]] = (
        Tile.START
    )
    return maze.replace_fields(tiles=tiles, changes=())


def add_wall(maze: Maze, trajectories: Sequence[Trajectory]) -> Maze | None:
    """Return `maze` with a wall across the middle of the path most visited by `trajectories`.

    The wall has up to three cells, and disconnects no goal. Return None if there is no such wall.
    """
    if maze.name:
        return None
    visit_weights = np.zeros(maze.tiles.size)
    reached = {trajectory.cells[-1] for trajectory in trajectories if trajectory.terminated}
    goals = reached or np.flatnonzero(maze.tiles == Tile.GOAL.value)[:MAX_WALL_ATTEMPTS].tolist()
    for trajectory in trajectories:
        progress = np.linspace(0, 1, len(trajectory.cells))
        visit_weights[trajectory.cells] += 1 + progress * (1 - progress)
    is_replaceable = np.isin(maze.tiles, (Tile.FLOOR, Tile.MUD, Tile.SAND))
    if not is_replaceable.any():
        is_replaceable = maze.tiles == Tile.START.value
    visit_weights *= is_replaceable.ravel()
    for cell in np.argsort(-visit_weights, kind="stable")[
        : min(MAX_WALL_ATTEMPTS, np.count_nonzero(visit_weights))
    ]:
        row, column = divmod(int(cell), maze.shape[1])
        vertical: Any = np.s_[max(row - 1, 0) : row + 2, column]
        horizontal: Any = np.s_[row, max(column - 1, 0) : column + 2]
        crossing = min(
            vertical,
            horizontal,
            key=lambda segment: visit_weights.reshape(maze.shape)[segment].sum(),
        )
        for wall_cells in (crossing, np.s_[row, column]):
            wall = np.zeros(maze.shape, bool)
            wall[wall_cells] = is_replaceable[wall_cells]
            tiles = np.where(wall, np.uint8(Tile.WALL), maze.tiles)
            if Tile.START.value in tiles and not _disconnects_goal(maze.tiles, tiles, goals):
                return maze.replace_fields(tiles=tiles, changes=())
    return None
