"""Initial layouts for MiniGridEngine: a maze's own, or samples of MiniGrid's `reset`."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.engine import Layouts
from mazebench.worlds.minigrid.view import HEADINGS
from mazebench.worlds.tiles import Tile
lazy from mazebench.worlds.minigrid import minigrid_envs

# Reset seeds, disjoint from each other and from the small seeds that users test with.
TRAINING_SEEDS = range(2**40, 2**40 + 6000)
EVALUATION_SEEDS = range(2**41, 2**41 + 100)
MAX_MEAN_REPEATS = 3  # sampling stops once each layout has occurred this often on average


def sample_training_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(TRAINING_SEEDS.start, EVALUATION_SEEDS.start))


def get_training_layouts(maze: Maze) -> Layouts:
    """Return the training layouts of `maze`: sampled for a task, otherwise its own."""
    return (
        _sample_layouts(maze.task, TRAINING_SEEDS, MAX_MEAN_REPEATS)
        if maze.task
        else get_maze_layouts(maze)
    )


def get_evaluation_layouts(task: str) -> Layouts:
    """Return the layout of `task` for each of EVALUATION_SEEDS."""
    return _sample_layouts(task, EVALUATION_SEEDS, np.inf)


def get_maze_layouts(maze: Maze) -> Layouts:
    """Return a layout for each start of `maze`, shuffled so that a prefix is a fair sample."""
    starts = np.random.default_rng(0).permutation(np.flatnonzero(maze.tiles == Tile.START.value))
    return create_layouts(maze.tiles, starts.tolist(), HEADINGS.index(maze.rules.facing))


def create_layouts(tiles: AnyArray, cells: list[int], heading: int) -> Layouts:
    """Return layouts on `tiles` with the agent at each of `cells`, facing `heading`."""
    poses = [(0, cell, heading) for cell in cells]
    grid = np.where(tiles == Tile.START.value, np.uint8(Tile.FLOOR), tiles).ravel()
    return Layouts(grid[None], np.array(poses, np.int64).reshape(-1, 3))


@lru_cache(8)
def _sample_layouts(task: str, seeds: Iterable[int], max_mean_repeats: float) -> Layouts:
    env: Any = minigrid_envs.make_env(minigrid_envs.load_task(task)).unwrapped
    env.gen_obs = dict  # skip the unused observation, which is half of a reset's time
    grid_indices: dict[bytes, int] = {}
    poses, distinct = [], set()
    for seed in seeds:
        env.reset(seed=seed)
        grid_index = grid_indices.setdefault(
            minigrid_envs.get_env_tiles(env).tobytes(), len(grid_indices)
        )
        row, column = minigrid_envs.get_agent_cell(env)
        poses.append(pose := (grid_index, row * env.width + column, env.agent_dir))
        distinct.add(pose)
        if len(poses) > max_mean_repeats * (len(distinct) + 20):
            break
    tiles = np.frombuffer(bytearray().join(grid_indices), np.uint8).reshape(len(grid_indices), -1)
    return Layouts(tiles, np.array(poses, np.int64))
