"""Explains why a run that learned from the world's reward missed the goal or the optimum."""

import numpy as np

from mazebench.algorithms.base import AlgorithmSettings, Snapshot, StopReason
from mazebench.core.formatting import format_count
from mazebench.core.settings import format_setting
from mazebench.evaluation.default_gamma import choose_gamma
from mazebench.evaluation.exact import Evaluation, get_horizon
from mazebench.evaluation.gamma_search import evaluate_discounted_optimum, get_reward_scale
from mazebench.evaluation.limits import is_quick_to_solve
from mazebench.evaluation.score import Score
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.gridworld.graph_search import get_reachable_mask
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile, get_tile_kind

SLIP_TOLERANCE = 0.04  # of the reward scale
UNREACHABLE_NOTE = "No goal can be reached."


def explain_outcome(
    maze: Maze,
    settings: AlgorithmSettings,
    snapshot: Snapshot,
    score: Score,
    optimal_return: float | None,
) -> str | None:
    """Return a note with the cause and the remedy, or None if the outcome needs none."""
    if maze.is_continuing:
        return None
    misses_goal = _misses_goal(score)
    if maze.has_heading or maze.vehicle:
        return (
            _explain_learner(settings, snapshot, "without reaching a goal") if misses_goal else None
        )
    if snapshot.shortest_path is None:
        return UNREACHABLE_NOTE
    if snapshot.shortest_path > maze.episode_limit:
        return (
            f"No goal can be reached in time: episode_limit={maze.episode_limit} is less than "
            f"the shortest path, {snapshot.shortest_path}. Raise episode_limit."
        )
    if not is_quick_to_solve(maze.tiles.size, maze.rules.slip):
        return (
            _explain_learner(settings, snapshot, "without reaching a goal") if misses_goal else None
        )

    if optimal_return is None and (maze.rules.slip or misses_goal):
        optimal_return = evaluate_discounted_optimum(maze, choose_gamma(maze)).mean_return
    if not (misses_goal or _is_below(score.mean_return, optimal_return, maze)):
        return None
    assert optimal_return is not None
    shortfall = "without reaching a goal"
    if not misses_goal:
        shortfall = (
            f"with a return of {score.mean_return:.3g}, where {optimal_return:.3g} is possible"
        )
    return _explain_objective(maze, settings, score, optimal_return) or _explain_learner(
        settings, snapshot, shortfall
    )


def _misses_goal(outcome: Score | Evaluation) -> bool:
    return outcome.success_rate < 0.01 or outcome.time_out_rate > 0.5


def _is_below(mean_return: float, optimal_return: float | None, maze: Maze) -> bool:
    if optimal_return is None:
        return False
    tolerance = SLIP_TOLERANCE if maze.rules.slip else 1e-9
    return mean_return < optimal_return - tolerance * get_reward_scale(maze, optimal_return)


def _explain_objective(
    maze: Maze, settings: AlgorithmSettings, score: Score, optimal_return: float
) -> str | None:
    """Return the cause if even the optimal policy for the run's γ has this outcome."""
    name, default_gamma = settings.gamma_setting, choose_gamma(maze)
    gamma: float = getattr(settings, name) if name else default_gamma
    best = evaluate_discounted_optimum(maze, gamma)
    default_best = evaluate_discounted_optimum(maze, default_gamma)
    if _misses_goal(best) and (positive_reward_note := _describe_positive_step_reward(maze)):
        return f"The best policy never reaches a goal: {positive_reward_note}"
    if _is_below(best.mean_return, optimal_return, maze) or _misses_goal(best):
        is_default_better = _is_below(best.mean_return, default_best.mean_return, maze)
        if is_default_better or (_misses_goal(best) and not _misses_goal(default_best)):
            effect = "never reaches a goal" if _misses_goal(best) else "is not the optimal one"
            return (
                f"With {name}={format_setting(gamma)} the best policy {effect}: it earns "
                f"{best.mean_return:.3g}. With {name}={format_setting(default_gamma)} it earns "
                f"{default_best.mean_return:.3g}."
            )
    if _is_below(best.mean_return, optimal_return, maze) and maze.rules.episode_limit:
        return (
            f"The optimal return, {optimal_return:.3g}, depends on the steps left of episode_limit="
            f"{maze.episode_limit}, which a policy does not observe. Raise episode_limit; "
            "of the algorithms, only value-iteration plans for it."
        )
    if not _misses_goal(best):
        return None
    alternative = "ending in a hole" if best.collision_rate > 0.5 else "staying away"
    note = (
        f"The best policy never reaches a goal: {alternative} earns at least as much as any route, "
        "after its costs and risks. Raise "
        f"goal_reward={format_setting(maze.rules.goal_reward)}, or "
        "lower the costs."
    )
    if _is_below(optimal_return, score.mean_return, maze):
        horizon = format_count(get_horizon(Grid.from_maze(maze)), "step")
        note += f" The return is of the first {horizon}; the optimum is of complete episodes."
    return note


def _describe_positive_step_reward(maze: Maze) -> str | None:
    """Describe the highest positive reward that does not end the episode, and how to remove it."""
    grid = Grid.from_maze(maze)
    rewards = np.where(get_reachable_mask(grid), grid.rewards, 0)
    cell = int(rewards.argmax())
    if rewards[cell] <= 0:
        return None
    tile, (row, column) = get_tile_kind(grid.tiles[cell]), divmod(cell, maze.shape[1])
    name = "step_reward" if tile in (Tile.FLOOR, Tile.START) else f"{tile.label}_reward"
    if maze.rules.has_patches:
        name = "patch_seed"
    return (
        f"cell {row},{column} pays {rewards[cell]:.3g} on every visit, so circling earns more. "
        f"Change {name}."
    )


def _explain_learner(settings: AlgorithmSettings, snapshot: Snapshot, shortfall: str) -> str:
    progress = snapshot.progress
    event = "spent its budget" if progress.stop is StopReason.BUDGET else "converged"
    return f"The run {event} {shortfall}. {settings.get_advice(progress)}"
