"""Tests whether a run's final policy is optimal."""

from functools import lru_cache

import numpy as np

from mazebench.evaluation.exact import evaluate_exactly
from mazebench.evaluation.optimum import compute_quick_optimal_return
from mazebench.training.result import Result
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.maze import Maze

RETURN_TOLERANCE, STEP_TOLERANCE = (
    0.01,
    0.05,
)  # relative; for stochastic or partially observed worlds
STEP_PENALTY = 1e-6  # too small to change the optimal policy, but enough to infer its step count


def is_optimal(result: Result) -> bool | None:
    """Return whether the policy of `result` is optimal, or None if that is unknown.

    Without a step reward many paths have the optimal return, so it must also take a shortest one.
    """
    maze, optimal_return = result.maze, result.optimal_return
    if optimal_return is None or len(result.snapshot.members) > 1:
        return None
    if maze.has_heading:
        tolerance = RETURN_TOLERANCE * (maze.is_view_only or maze.has_balls)
        return result.mean_return >= optimal_return - tolerance * abs(optimal_return) - 1e-9
    rules, policy = maze.rules, result.q.argmax(axis=-1).astype(np.uint8).ravel()
    evaluation = evaluate_exactly(Grid.from_maze(maze), policy)
    mean_return = evaluation.mean_return
    if (
        mean_return
        < optimal_return
        - RETURN_TOLERANCE * bool(rules.slip) * max(abs(optimal_return), abs(rules.goal_reward))
        - 1e-9
    ):
        return False
    penalized_optimum = None if rules.step_reward else _get_penalized_optimum(maze)
    if penalized_optimum is None:
        return True
    min_steps = (optimal_return - penalized_optimum) / STEP_PENALTY
    return evaluation.mean_steps <= min_steps * (1 + STEP_TOLERANCE * bool(rules.slip)) + 1e-3


@lru_cache(16)
def _get_penalized_optimum(maze: Maze) -> float | None:
    grid = Grid.from_maze(maze)
    return compute_quick_optimal_return(grid._replace(rewards=grid.rewards - STEP_PENALTY))
