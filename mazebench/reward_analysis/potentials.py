"""Shaping, r + γΦ(s′) − Φ(s), changes no optimal policy (Ng, Harada and Russell, 1999)."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from mazebench.algorithms.history import History
from mazebench.algorithms.settings import QLearningSettings
from mazebench.algorithms.tabular import td_control
from mazebench.algorithms.tabular.agent_state import AgentState, Parameters
from mazebench.algorithms.tabular.residual import ConvergenceCheck
from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.reward_analysis.maze_mdp import MazeMDP, check_gamma
from mazebench.reward_analysis.policy_iteration import ShapedReward, run_policy_iteration, solve_mdp
from mazebench.worlds.gridworld.engine import Grid, sample_start_cell
from mazebench.worlds.gridworld.graph_search import UNREACHED
from mazebench.worlds.maze import ACTION_COUNT, MAX_STEPS, Maze

MAX_EPISODES, MAX_SEEDS = 1000, 100
STEPS_PER_CELL, MAX_EPISODE_STEPS = 50, 20_000  # a reward may favour never terminating


class Solution(NamedTuple):
    """Arrays by row and column. Walls and terminal states have NaN and no optimal action."""

    rewards: AnyArray  # also by action; the expectation under slip
    best: AnyArray  # also by action: whether it is optimal
    values: AnyArray  # the optimal discounted return


def create_random_potential(maze: Maze, seed: int) -> AnyArray:
    """Return a smooth random potential within ±1 for `maze`, determined by `seed`."""
    mdp, noise = MazeMDP.from_maze(maze), np.random.default_rng(seed).normal(size=maze.shape)
    smooth = _mask_potential(mdp, gaussian_filter(noise, max(maze.shape) / 8))
    return np.asarray(smooth / (np.abs(smooth).max() or 1)).reshape(maze.shape)


def create_distance_potential(maze: Maze, gamma: float) -> AnyArray:
    """Return `gamma` ** (goal distance − 1) for `maze`: the values of a goal-only reward."""
    check_gamma(gamma)
    mdp = MazeMDP.from_maze(maze)
    distance = mdp.find_paths_to_goal()[0].reshape(maze.shape)
    potential = gamma ** (distance - 1.0).clip(0) * (distance != UNREACHED)
    return _mask_potential(mdp, potential).reshape(maze.shape)


def _mask_potential(mdp: MazeMDP, potential: AnyArray) -> AnyArray:
    """Return `potential` flattened, with 0 at terminal states and walls."""
    masked, free = np.zeros(len(mdp.model.is_terminal)), mdp.model.decision_states
    masked[free] = mdp.flatten_table(potential, "potential")[free]
    return masked


def solve_with_shaping(
    maze: Maze, rewards: AnyArray, gamma: float, potential: AnyArray
) -> tuple[Solution, Solution]:
    """Solve `maze` for `rewards` and `gamma` twice: without and with `potential`."""
    mdp = MazeMDP.from_maze(maze)
    flat_rewards, phi = mdp.flatten_table(rewards), _mask_potential(mdp, potential)
    plain = solve_mdp(mdp, flat_rewards, gamma)[1]
    gains = mdp.compute_expectation(flat_rewards + gamma * phi) - phi[:, None]
    shaped_reward = ShapedReward(
        0 * phi,
        gains,
        mdp.compute_expectation(np.abs(flat_rewards) + np.abs(phi)) + np.abs(phi)[:, None],
    )
    shaped = run_policy_iteration(mdp, shaped_reward, gamma).evaluate_policy(shaped_reward)
    # Far from a goal, the potential's rounding error hides gaps that the plain reward resolves.
    best = np.where(plain.action_gaps <= 2 * shaped.tolerance, plain.is_optimal, shaped.is_optimal)
    return (
        _create_solution(
            mdp, mdp.compute_expectation(flat_rewards), plain.is_optimal, gamma * plain.values
        ),
        _create_solution(mdp, gains, best, gamma * shaped.values),
    )


def _create_solution(mdp: MazeMDP, rewards: AnyArray, best: AnyArray, values: AnyArray) -> Solution:
    free = np.isin(np.arange(len(values)), mdp.model.decision_states).reshape(mdp.shape)
    return Solution(
        np.where(free[..., None], rewards.reshape(*free.shape, ACTION_COUNT), np.nan),
        free[..., None] & best.reshape(*free.shape, ACTION_COUNT),
        np.where(free, values.reshape(free.shape), np.nan),
    )


def measure_learning_speeds(
    maze: Maze,
    rewards: AnyArray,
    gamma: float,
    potential: AnyArray,
    episodes: int = 100,
    seeds: int = 8,
) -> tuple[AnyArray, AnyArray]:
    """Return Q-learning's steps per episode on `rewards`, without and with `potential`.

    Each is a mean over `seeds` runs of `episodes` episodes. Learning from the shaped reward with Q
    initialized to 0 equals learning from the plain one with Q initialized to Φ, step for step
    (Wiewiora, 2003), so no separate training loop is needed.
    """
    mdp = MazeMDP.from_maze(maze)
    check_gamma(gamma)
    maze.check_playable()
    if not (1 <= episodes <= MAX_EPISODES and 1 <= seeds <= MAX_SEEDS):
        raise InputError(f"expected 1 to {MAX_EPISODES:,} episodes and 1 to {MAX_SEEDS} seeds")
    limit = min(STEPS_PER_CELL * len(mdp.model.decision_states), MAX_EPISODE_STEPS)
    grid = mdp.grid._replace(rewards=mdp.flatten_table(rewards), episode_limit=limit)
    settings, phi = QLearningSettings(gamma=gamma, initial_value=0), _mask_potential(mdp, potential)
    plain, shaped = (
        np.mean(
            [
                _run_q_learning(grid, settings, initial_values, seed, episodes)
                for seed in range(seeds)
            ],
            axis=0,
        )
        for initial_values in (0 * phi, phi)
    )
    return plain, shaped


def _run_q_learning(
    grid: Grid, settings: QLearningSettings, initial_values: AnyArray, seed: int, episodes: int
) -> AnyArray:
    agent = AgentState.create_initial(len(initial_values), ACTION_COUNT, settings, seed)
    agent.q[:-1] = initial_values[:, None]
    agent.counters["state"] = sample_start_cell(grid, agent.world_key, 0)
    history = History.create_empty().ensure_capacity(episodes)
    disabled_check = ConvergenceCheck(
        0.0, np.zeros(0, np.int64), np.zeros(len(initial_values), np.int64)
    )
    td_control.train_until_converged(
        grid,
        agent,
        Parameters.from_settings(settings),
        history,
        disabled_check,
        (MAX_STEPS, episodes),
    )
    return history.get_episode_steps()
