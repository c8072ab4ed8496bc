"""Evaluation of a run's policy under the true reward, in the run's final maze."""

from collections import defaultdict
from functools import lru_cache, partial
from statistics import fmean

import numpy as np

from mazebench.algorithms.base import Snapshot
from mazebench.core.values import AnyArray
from mazebench.demonstrations.ranks import rank_demonstrations
from mazebench.evaluation import compass_score, minigrid_score
from mazebench.evaluation.optimum import compute_quick_optimal_return
from mazebench.evaluation.score import Score
from mazebench.evaluation.vehicle_score import DrivingEvaluation
from mazebench.training.run_config import RunConfig
from mazebench.worlds.driving.tasks import DrivingTask, HighwayTask
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.maze import Maze

MAX_COMPARED_DEMONSTRATIONS = 100


def score_snapshot(snapshot: Snapshot, maze: Maze, seed: int) -> Score:
    """Return the score of the policy of `snapshot` in `maze`; `seed` seeds any sampling."""
    if snapshot.members:
        return Score.from_mixture(
            (weight, score_snapshot(member, maze, seed)) for weight, member in snapshot.members
        )
    if maze.driving_task:
        return evaluate_driving(snapshot, maze.driving_task).compute_score()
    if maze.has_heading:
        return minigrid_score.score_minigrid_policy(maze, partial(snapshot.act, maze=maze))
    return compass_score.evaluate_policy(
        Grid.from_maze(maze), snapshot.q.argmax(axis=-1).astype(np.uint8).ravel(), seed
    )


def evaluate_driving(
    snapshot: Snapshot, task: DrivingTask, starts: AnyArray | None = None
) -> DrivingEvaluation:
    """Return the evaluation of the policy of `snapshot` on `task`, optionally from `starts`."""
    assert snapshot.driver
    return DrivingEvaluation(task, snapshot.driver.to_table(task), starts=starts)


def _compute_driving_metrics(snapshot: Snapshot, task: DrivingTask) -> dict[str, float]:
    metrics: defaultdict[str, float] = defaultdict(float)
    for weight, member in snapshot.weighted_members:
        for name, value in task.compute_driving_metrics(
            evaluate_driving(member, task).states
        ).items():
            metrics[name] += weight * value
    return metrics


@lru_cache(16)
def get_optimal_return(maze: Maze) -> float | None:
    """Return the optimal return of `maze`, or None if it is not available."""
    if maze.vehicle:
        return None
    return (
        minigrid_score.compute_evaluation_optimum(maze)
        if maze.has_heading
        else compute_quick_optimal_return(Grid.from_maze(maze))
    )


def add_final_metrics(snapshot: Snapshot, maze: Maze, run_config: RunConfig) -> Snapshot:
    """Return `snapshot` with the paths and metrics that are too slow for every snapshot."""
    if isinstance(maze.driving_task, HighwayTask):
        return snapshot.replace_fields(
            measures=snapshot.measures | _compute_driving_metrics(snapshot, maze.driving_task)
        )
    if not maze.has_heading:
        return snapshot
    act, measures = partial(snapshot.act, maze=maze), dict(snapshot.measures)
    path, shortest = minigrid_score.compute_heading_paths(maze, act)
    # The attainable return depends on the layout, so also evaluate on the demonstrations' own.
    if maze.task and (
        demonstrations := run_config.active_demonstrations[:MAX_COMPARED_DEMONSTRATIONS]
    ):
        demonstration_return = fmean(
            ranked.total_reward for ranked in rank_demonstrations(maze, demonstrations)
        )
        agent_return = minigrid_score.score_minigrid_policy(
            maze, act, [demonstration.seed for demonstration in demonstrations]
        ).mean_return
        measures |= {
            "mean_demonstration_return": round(demonstration_return, 10),
            "return_on_their_layouts": agent_return,
        }
    shortest_paths = [] if shortest is None else [shortest]
    return snapshot.replace_fields(paths=[path], shortest_paths=shortest_paths, measures=measures)
