"""How well an inverse method recovered the true value, reward, skills or driving style."""

from functools import cache, lru_cache

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.demonstrations.experts import STYLE_REWARDS, compute_style_table
from mazebench.demonstrations.settings import UNEQUAL_NOISE_LEVELS
from mazebench.evaluation.mdp_solvers import compute_greedy_occupancy, compute_optimal_q
from mazebench.evaluation.vehicle_score import DrivingEvaluation
from mazebench.policies.learned_reward import LEARNED_REWARD
from mazebench.training.result import Result
from mazebench.training.score_table import SKILL_PREFIX
from mazebench.worlds.driving.tasks import DRIVING_METRICS, DRIVING_TASKS
from mazebench.worlds.maze import Maze
from mazebench.worlds.tabular_mdp import TabularMDP
from mazebench.worlds.tiles import Tile


def compute_recovery_metrics(result: Result) -> dict[str, float]:
    """Return the recovery metrics that are defined for `result`, by name."""
    if "agreement" not in result.snapshot.measures:
        return {}
    metrics = {
        "value_share": compute_value_share(result),
        "reward_peak": has_correct_reward_peak(result),
        "skill_order": compute_skill_correlation(result),
        "own_style": matches_demonstrated_style(result),
    }
    return {name: float(value) for name, value in metrics.items() if value is not None}


def compute_value_share(result: Result) -> float | None:
    """Return the exact discounted value of `result` as a fraction of the optimal value.

    It uses the run's horizon, and is None if any true reward is negative.
    """
    maze, horizon = result.maze, result.recipe.settings.get("horizon")
    if maze.has_heading or maze.vehicle or not horizon or maze.get_rewards().min() < 0:
        return None
    evaluator = _get_evaluator(maze, 1 - 1 / int(horizon))
    value = sum(
        weight * evaluator.compute_value(member.q)
        for weight, member in result.snapshot.weighted_members
    )
    return value / evaluator.optimal_value if evaluator.optimal_value else None


class PolicyValueEvaluator:
    def __init__(self, maze: Maze, gamma: float) -> None:
        self._mdp, self._gamma = TabularMDP.from_maze(maze), gamma
        self._rewards = maze.get_rewards().ravel() * np.where(self._mdp.is_terminal, 1 - gamma, 1)
        self._starts = np.flatnonzero(maze.tiles == Tile.START.value)
        self.optimal_value = self.compute_value(compute_optimal_q(self._mdp, self._rewards, gamma))

    def compute_value(self, q: AnyArray) -> float:
        """Return the discounted true value of the greedy policy on `q`."""
        visits = compute_greedy_occupancy(
            self._mdp, q.reshape(self._mdp.q_shape), self._starts, self._gamma
        )
        return float(visits @ self._rewards)


_get_evaluator = lru_cache(2)(PolicyValueEvaluator)


def has_correct_reward_peak(result: Result) -> bool | None:
    """Return whether the learned reward of `result` peaks only where the true reward does."""
    if (learned := result.snapshot.layers.get(LEARNED_REWARD)) is None or result.maze.has_heading:
        return None
    true_rewards = result.maze.get_rewards()
    return bool((true_rewards[learned == np.nanmax(learned)] == np.nanmax(true_rewards)).all())


def compute_skill_correlation(result: Result) -> float | None:
    """Return Spearman's correlation of the skills in `result` with the true skill order."""
    skills = [
        result.snapshot.measures.get(SKILL_PREFIX + name, np.nan) for name in UNEQUAL_NOISE_LEVELS
    ]
    if np.isnan(skills).any():
        return None
    return float(np.corrcoef(np.argsort(np.argsort(skills)), -np.arange(len(skills)))[0, 1])


def matches_demonstrated_style(result: Result) -> bool | None:
    """Return whether the driving metrics of `result` are nearest to the demonstrated style."""
    names, measures = (
        {demonstration.by for demonstration in result.recipe.active_demonstrations},
        result.snapshot.measures,
    )
    if (
        len(names) > 1
        or not names <= STYLE_REWARDS.keys()
        or not DRIVING_METRICS.keys() <= measures.keys()
    ):
        return None
    actual = np.array([measures[name] for name in DRIVING_METRICS])
    return {
        min(
            STYLE_REWARDS,
            key=lambda style: float(np.linalg.norm(get_style_metrics(style) - actual)),
        )
    } == names


@cache
def get_style_metrics(style: str) -> AnyArray:
    """Return the driving metrics of the scripted driver `style`."""
    highway = DRIVING_TASKS["highway"]
    return np.array(
        list(
            highway.compute_driving_metrics(
                DrivingEvaluation(highway, compute_style_table(style)).states
            ).values()
        )
    )
