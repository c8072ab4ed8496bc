"""Demonstrators that follow an optimal policy for some reward, with random action noise."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import cycle

import numpy as np

from mazebench.algorithms.approximate.linear_q import LinearQLearner
from mazebench.algorithms.settings import LinearQSettings
from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.demonstrations.demonstration import MAX_ACTIONS, Demonstration
from mazebench.demonstrations.settings import (
    MAX_ACTION_NOISE,
    UNEQUAL_NOISE_LEVELS,
    DemonstratorSettings,
    HighwayDemonstratorSettings,
)
from mazebench.evaluation.mdp_solvers import compute_optimal_q
from mazebench.worlds.driving import rollout as driving
from mazebench.worlds.driving.driving_envs import get_start_states
from mazebench.worlds.driving.tasks import AGENT_ROW, DRIVING_TASKS, LANE_COUNT
from mazebench.worlds.gridworld import rollout as episodes
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.maze import Maze
from mazebench.worlds.tabular_mdp import TabularMDP
from mazebench.worlds.trajectory import EpisodeOutcome

MAX_SIDE = 256
MAX_STEPS_PER_CELL = 20
TERRAIN_NOISE_THRESHOLD = 0.3  # noisier demonstrators ignore terrain
# Abbeel and Ng's (2004) styles: the lane rewards from left to right, and the collision reward.
STYLE_REWARDS = {
    "nice": ((-0.5, -0.1, -0.05, 0, -0.5), -2),
    "nasty": ((-0.5, 0, 0, 0, -0.5), 2),
    "right-nice": ((-1, -1, -1, 0, -0.1), -2),
    "right-nasty": ((-3, -3, -3, 0, -3), 2),
    "middle": ((-1, -1, 0, -1, -1), 0),
}
NEAR_MISS_ROWS = 2  # a gap within this counts as a quarter of a collision


def _generate_seeds(seed: int, count: int) -> list[int]:
    """Return `count` seeds. A smaller `count` gives a prefix of the same sequence."""
    return list(np.random.default_rng(seed).integers(2**31, size=count).tolist())


def generate_maze_demonstrations(
    maze: Maze, count: int, is_unequal: bool, seed: int
) -> Iterator[Demonstration]:
    """Yield `count` demonstrations in `maze` from `seed`, by the expert or, if `is_unequal`, by
    five.
    """
    if max(maze.shape) > MAX_SIDE:
        raise InputError(f"only the style stumbling takes mazes over {MAX_SIDE} cells a side")
    grid, max_steps = Grid.from_maze(maze), min(MAX_STEPS_PER_CELL * maze.tiles.size, MAX_ACTIONS)
    demonstrators = UNEQUAL_NOISE_LEVELS.items() if is_unequal else [(None, 0.0)]
    for reset_seed, (name, noise_level) in zip(
        _generate_seeds(seed, count), cycle(demonstrators), strict=False
    ):
        episode = episodes.rollout_policy(
            grid,
            reset_seed,
            _compute_expert_policy(maze, noise_level > TERRAIN_NOISE_THRESHOLD),
            max_steps,
            noise_level,
        )
        if episode.outcome is EpisodeOutcome.UNFINISHED and noise_level < TERRAIN_NOISE_THRESHOLD:
            raise InputError(
                "the best policy here never ends: no goal is within reach, or worth it"
            )
        yield Demonstration.from_trajectory(episode, maze.shape[1], reset_seed, "scripted", name)


@lru_cache(4)
def _compute_expert_policy(maze: Maze, ignores_terrain: bool) -> AnyArray:
    mdp, rewards = TabularMDP.from_maze(maze), maze.get_rewards().ravel()
    step_rewards = np.full_like(rewards, maze.rules.step_reward) if ignores_terrain else rewards
    q = compute_optimal_q(
        mdp, np.where(mdp.is_terminal, rewards / maze.horizon, step_rewards), 1 - 1 / maze.horizon
    )
    return np.asarray(q.argmax(axis=1), np.uint8)


def generate_driving_demonstrations(
    maze: Maze, settings: DemonstratorSettings, seed: int
) -> Iterator[Demonstration]:
    """Yield the demonstrations that `settings` specifies in the driving `maze`, from `seed`."""
    assert maze.driving_task
    style = settings.style if isinstance(settings, HighwayDemonstratorSettings) else None
    table, noise = (
        compute_style_table(style) if style else _train_driving_policy(maze),
        MAX_ACTION_NOISE * (1 - settings.skill),
    )
    for reset_seed in _generate_seeds(seed, settings.count):
        start = get_start_states(maze.driving_task, range(reset_seed, reset_seed + 1))[0]
        episode, _ = driving.rollout_policy(maze.driving_task, table, start, reset_seed, noise)
        yield Demonstration.from_trajectory(episode, maze.shape[1], reset_seed, "scripted", style)


@cache
def _train_driving_policy(maze: Maze) -> driving.DrivingQTable:
    assert maze.driving_task
    learner = LinearQLearner(maze, settings := LinearQSettings.resolve_settings(maze, {}, {}), 0)
    learner.advance(settings.steps or 0, settings.steps or 0)
    return learner.get_policy().to_table(maze.driving_task)


@cache
def compute_style_table(style: str) -> driving.DrivingQTable:
    """Return the optimal Q table for the highway reward of `style`."""
    highway, (lane_rewards, collision_reward) = DRIVING_TASKS["highway"], STYLE_REWARDS[style]
    mdp = driving.get_task_mdp(highway)
    rows, lanes = np.divmod(highway.get_cells(np.arange(len(mdp.is_terminal))), LANE_COUNT)
    collision_weights = np.select(
        [rows >= AGENT_ROW, rows >= AGENT_ROW - NEAR_MISS_ROWS], [1, 0.25]
    )
    rewards = np.take(lane_rewards, lanes) + collision_reward * collision_weights
    return driving.DrivingQTable(compute_optimal_q(mdp, rewards, 1 - 1 / highway.horizon))
