"""A policy's score in real MiniGrid, and the optimal return there."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.evaluation.obstacle_solver import compute_expected_steps
from mazebench.evaluation.rollout_cache import RolloutCache
from mazebench.evaluation.routes import RoutePlanner, SearchLimitError, compute_goal_reward
from mazebench.evaluation.score import Score
from mazebench.worlds.episode_runner import CycleDetector, EpisodeRunner, EpisodeSummary
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.engine import Layouts
from mazebench.worlds.minigrid.layouts import (
    EVALUATION_SEEDS,
    create_layouts,
    get_evaluation_layouts,
    get_maze_layouts,
    get_training_layouts,
)
from mazebench.worlds.minigrid.view import HEADINGS
from mazebench.worlds.tiles import Tile

MAX_TOTAL_STEPS = 30_000  # no episode starts after this many steps

MAX_CYCLES = 2  # a mission can progress during the first cycle

PolicyFunction = Callable[[Any], int]


def score_minigrid_policy(
    maze: Maze, act: PolicyFunction, seeds: Sequence[int] = EVALUATION_SEEDS
) -> Score:
    """Return the score of `act` in `maze` on `seeds`.

    A drawn maze's starts are weighted equally.
    """
    outcomes, steps = [], 0
    for episode in (
        _run_task_episodes(maze, act, seeds) if maze.task else _run_maze_episodes(maze, act, seeds)
    ):
        outcomes.append(episode[:3])
        if (steps := steps + episode.steps) > MAX_TOTAL_STEPS:
            break
    return Score.from_episodes(*map(np.array, zip(*outcomes, strict=True)))


def _run_episode(runner: EpisodeRunner, seed: int, act: PolicyFunction) -> EpisodeSummary:
    runner.reset(seed)
    rollout_policy(runner, act)
    return EpisodeSummary.from_runner(runner)


def _run_task_episodes(
    maze: Maze, act: PolicyFunction, seeds: Sequence[int]
) -> Iterator[EpisodeSummary]:
    runner, rollout_cache = EpisodeRunner(maze), RolloutCache(str(maze.task), act)
    for seed in seeds:
        if not (summary := rollout_cache.find_episode(seed)):
            rollout_cache.store_episode(
                seed, summary := _run_episode(runner, seed, rollout_cache.record_action)
            )
        yield summary


def _run_maze_episodes(
    maze: Maze, act: PolicyFunction, seeds: Sequence[int]
) -> Iterator[EpisodeSummary]:
    starts = _select_starts(maze)
    for start in starts:
        runner = EpisodeRunner(maze.with_unique_tiles({Tile.START: divmod(start, maze.shape[1])}))
        for seed in seeds[: len(seeds) // len(starts) if maze.has_balls else 1]:
            yield _run_episode(runner, seed, act)


def _select_starts(maze: Maze) -> list[int]:
    starts = np.flatnonzero(maze.tiles == Tile.START.value)
    return list(starts[:: -(-len(starts) // len(EVALUATION_SEEDS))].tolist())


def rollout_policy(runner: EpisodeRunner, act: PolicyFunction) -> None:
    """Step `runner` with `act` until the episode ends or is evidently in a cycle."""
    if not runner.maze.has_heading:
        max_steps = runner.maze.tiles.size * (
            10 if runner.maze.rules.slip or runner.maze.vehicle else 1
        )
        while not runner.is_done and len(runner.actions) < max_steps:
            runner.step(act(runner.observation))
        return
    cycle_detector = CycleDetector(runner)
    while not runner.is_done and cycle_detector.max_visit_count <= MAX_CYCLES:
        cycle_detector.step(act(runner.observation))


def solve_heading_world(maze: Maze) -> tuple[int | None, float | None]:
    """Return the shortest path length of `maze`, ignoring balls, and its optimal return.

    The length is for the maze's own tiles; the return is the mean over its training layouts.
    """
    if not maze.is_compiled:
        raise InputError(f"there is no exact answer for {maze.task}")
    min_steps = RoutePlanner(maze).compute_route_lengths(get_maze_layouts(maze)).min()
    return int(min_steps) if np.isfinite(min_steps) else None, compute_layout_optimum(
        maze, get_training_layouts(maze)
    )


def compute_evaluation_optimum(maze: Maze) -> float | None:
    """Return the optimal return on the layouts of `maze` that `score_minigrid_policy` uses."""
    if maze.task:
        return (
            compute_layout_optimum(maze, get_evaluation_layouts(maze.task))
            if maze.is_compiled
            else None
        )
    return compute_layout_optimum(
        maze, create_layouts(maze.tiles, _select_starts(maze), HEADINGS.index(maze.rules.facing))
    )


def compute_layout_optimum(maze: Maze, layouts: Layouts) -> float | None:
    """Return the fully observed optimal return on `layouts` of `maze`; None if too large."""
    with suppress(SearchLimitError):
        steps = (
            compute_expected_steps(maze, layouts)
            if maze.has_balls
            else RoutePlanner(maze).compute_route_lengths(layouts)
        )
        return round(float(compute_goal_reward(maze, steps).mean()), 10)
    return None


def compute_heading_paths(maze: Maze, act: PolicyFunction) -> tuple[AnyArray, AnyArray | None]:
    """Return the cells of the path of `act` and of a shortest path, from `maze`'s first start."""
    first_start = divmod(_select_starts(maze)[0], maze.shape[1])
    rollout_policy(
        runner := EpisodeRunner(
            maze if maze.task else maze.with_unique_tiles({Tile.START: first_start})
        ),
        act,
    )
    episode = runner.get_trajectory()
    with suppress(SearchLimitError):
        if (
            maze.is_compiled
            and (route := RoutePlanner(maze).find_episode_route(episode)) is not None
        ):
            return episode.cells, np.append(episode.cells[0], route[:, 1])
    return episode.cells, None
