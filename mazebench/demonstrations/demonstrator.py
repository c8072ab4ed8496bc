"""A scripted demonstrator that knows the maze and makes human-like mistakes."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from mazebench.core.errors import InputError
from mazebench.core.settings import validate_seed
from mazebench.core.values import AnyArray
from mazebench.demonstrations import experts
from mazebench.demonstrations.demonstration import MAX_ACTIONS, Demonstration
from mazebench.demonstrations.experts import MAX_STEPS_PER_CELL
from mazebench.demonstrations.heading_demonstrator import NO_GOAL_MESSAGE, HeadingDemonstrator
from mazebench.demonstrations.settings import (
    MAX_ACTION_NOISE,
    CompassDemonstratorSettings,
    DemonstratorSettings,
)
from mazebench.evaluation.default_gamma import choose_gamma
from mazebench.evaluation.gamma_search import evaluate_discounted_optimum, solve_discounted
from mazebench.evaluation.paths import find_cheapest_paths, find_shortest_paths
from mazebench.worlds.gridworld.engine import GOAL, Grid
from mazebench.worlds.gridworld.rollout import rollout_policy
from mazebench.worlds.maze import Maze
from mazebench.worlds.rules import REWARD_LIMITS
from mazebench.worlds.trajectory import Trajectory

MAX_SLIP_CELLS = 128**2  # larger mazes take too long to solve, and are planned without slip
MIN_SUCCESS_RATE = 0.01

# (noise level, rng) -> (reset seed, episode)
Demonstrator = Callable[[float, Generator], tuple[int, Trajectory]]


def generate_demonstrations(
    maze: Maze, settings: DemonstratorSettings, seed: int
) -> Iterator[Demonstration]:
    """Return an iterator of the demonstrations that `settings` specifies in `maze`, from `seed`."""
    maze.check_playable()
    seed = validate_seed(seed)
    if maze.vehicle:
        return experts.generate_driving_demonstrations(maze, settings, seed)
    if isinstance(settings, CompassDemonstratorSettings) and settings.style != "stumbling":
        return experts.generate_maze_demonstrations(
            maze, settings.count, settings.style == "unequal", seed
        )
    return _generate_noisy_demonstrations(maze, settings, seed)


def _generate_noisy_demonstrations(
    maze: Maze, settings: DemonstratorSettings, seed: int
) -> Iterator[Demonstration]:
    """Yield demonstrations with noise levels spread around 1 − skill, so they can be ranked."""
    demonstrator, rng = create_demonstrator(maze), np.random.default_rng(seed)
    spread = 0.25 + 1.5 * (rng.permutation(settings.count) + 0.5) / settings.count
    for noise_level in np.minimum((1 - settings.skill) * spread, 1):
        reset_seed, episode = demonstrator(noise_level, rng)
        yield Demonstration.from_trajectory(episode, maze.shape[1], reset_seed, "scripted")


def create_demonstrator(maze: Maze) -> Demonstrator:
    """Return the scripted demonstrator for `maze`."""
    maze.check_playable()
    return (
        HeadingDemonstrator(maze).run_episode
        if maze.has_heading
        else _create_compass_demonstrator(maze)
    )


def _create_compass_demonstrator(maze: Maze) -> Demonstrator:
    grid = Grid.from_maze(maze)
    if find_shortest_paths(grid).length is None:
        raise InputError(NO_GOAL_MESSAGE)
    slip_policy = _solve_for_goal(maze) if grid.slip and maze.tiles.size <= MAX_SLIP_CELLS else None

    def run_episode(noise_level: float, rng: Generator) -> tuple[int, Trajectory]:
        allows_for_slip = slip_policy is not None and rng.random() >= noise_level
        policy = slip_policy if allows_for_slip else _plan_noisy_policy(grid, noise_level, rng)
        assert policy is not None
        seed, max_steps = (
            int(rng.integers(2**31)),
            min(MAX_STEPS_PER_CELL * len(grid.tiles), MAX_ACTIONS),
        )
        return seed, rollout_policy(grid, seed, policy, max_steps, MAX_ACTION_NOISE * noise_level)

    return run_episode


def _solve_for_goal(maze: Maze) -> AnyArray:
    """Return the best policy under slip among those that seek a goal.

    Positive non-goal rewards are ignored, and the goal reward is raised until it exceeds the cost
    of the route.
    """
    maze = maze.replace_fields(changes=())
    rewards = {name: min(value, 0) for name, value in maze.rules if name.endswith("_reward")}
    goal_reward = maze.rules.goal_reward
    while True:
        rules = maze.rules.replace_fields(
            **rewards | {"goal_reward": goal_reward, "patch_seed": None}
        )
        gamma = choose_gamma(goal_maze := maze.replace_fields(rules=rules))
        evaluation = evaluate_discounted_optimum(goal_maze, gamma)
        # With free steps and a negative return, discounting rewards delay.
        has_no_delay = evaluation.mean_return > 0 or rules.step_reward < 0
        is_worthwhile = has_no_delay and evaluation.success_rate > MIN_SUCCESS_RATE
        if is_worthwhile or goal_reward == REWARD_LIMITS[1]:
            return solve_discounted(goal_maze, gamma)
        goal_reward = min(max(100 * goal_reward, 1), REWARD_LIMITS[1])


def _plan_noisy_policy(grid: Grid, noise_level: float, rng: Generator) -> AnyArray:
    """Return the cheapest-path policy to a goal, under costs perturbed by `noise_level`."""
    costs = np.maximum(-grid.rewards, 0)
    if rng.random() < noise_level:
        costs = np.ones_like(costs)
    costs = costs + 1e-9  # break ties by path length
    costs *= 1 + 2 * noise_level * rng.random(len(costs))
    goals = np.flatnonzero(grid.tiles == GOAL)
    goal_costs = np.zeros(len(goals))
    if rng.random() < 1.5 * noise_level:
        # Target one random goal, and use another only where that one is unreachable.
        goal_costs += costs.sum()
        goal_costs[rng.integers(len(goals))] = 0
    return find_cheapest_paths(grid, costs, goals, goal_costs)[1]
