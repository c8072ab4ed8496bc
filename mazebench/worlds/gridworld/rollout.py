"""Episodes of a compass maze: rollouts of a policy, and replays of a seed and actions."""

from math import fsum

import numpy as np

from mazebench.core.jit import (
    Bits,
    RandomStream,
    draw_bits,
    get_stream_key,
    kernel,
    to_bounded_int,
    to_index,
    to_uniform,
)
from mazebench.core.values import AnyArray
from mazebench.worlds.gridworld.engine import (
    GOAL,
    HOLE,
    Grid,
    is_terminal_cell,
    move_agent,
    pick_start,
)
from mazebench.worlds.maze import ACTION_COUNT
from mazebench.worlds.trajectory import EpisodeOutcome, Trajectory


def compute_return(trajectory: Trajectory, grid: Grid) -> float:
    """Return the undiscounted return of `trajectory` under the rewards of `grid`."""
    # An exact sum: episodes that cross the same tiles in another order must tie.
    return fsum(grid.rewards[trajectory.cells[1:]].tolist())


def replay_actions(grid: Grid, seed: int, actions: AnyArray) -> Trajectory:
    """Return the trajectory of `actions` under `seed`; it may end before the last action."""
    cells = _replay_actions(grid, get_stream_key(seed, RandomStream.WORLD), actions)
    return _create_trajectory(grid, actions[: len(cells) - 1], cells)


def rollout_policy(
    grid: Grid, seed: int, policy: AnyArray, max_steps: int, noise: float = 0.0
) -> Trajectory:
    """Return a trajectory of `policy` of at most `max_steps`, random with probability `noise`."""
    keys = get_stream_key(seed, RandomStream.WORLD), get_stream_key(seed, RandomStream.AGENT)
    return _create_trajectory(
        grid, *_run_episode(grid, *keys, policy, min(max_steps, grid.episode_limit), noise)
    )


def _create_trajectory(grid: Grid, actions: AnyArray, cells: AnyArray) -> Trajectory:
    nonterminal_outcome = (
        EpisodeOutcome.TRUNCATED
        if len(actions) == grid.episode_limit
        else EpisodeOutcome.UNFINISHED
    )
    outcome = {GOAL: EpisodeOutcome.GOAL, HOLE: EpisodeOutcome.HOLE}.get(
        grid.tiles[cells[-1]], nonterminal_outcome
    )
    return Trajectory(actions, cells, outcome)


@kernel
def _replay_actions(grid: Grid, world_key: Bits, actions: AnyArray) -> AnyArray:
    cells = np.empty(len(actions) + 1, np.int32)
    cells[0] = cell = pick_start(grid, world_key, 0)
    steps = 0
    while steps < min(len(actions), grid.episode_limit) and not is_terminal_cell(grid, cell):
        cells[steps + 1] = cell = move_agent(grid, cell, to_index(actions[steps]), world_key, steps)
        steps += 1
    return cells[: steps + 1]


@kernel
def _run_episode(
    grid: Grid, world_key: Bits, agent_key: Bits, policy: AnyArray, max_steps: int, noise: float
) -> tuple[AnyArray, AnyArray]:
    actions, cells = np.empty(max_steps, np.uint8), np.empty(max_steps + 1, np.int32)
    cells[0] = cell = pick_start(grid, world_key, 0)
    steps = 0
    while steps < max_steps and not is_terminal_cell(grid, cell):
        bits = draw_bits(agent_key, steps)
        action = (
            to_bounded_int(bits, ACTION_COUNT)
            if to_uniform(bits) < noise
            else to_index(policy[cell])
        )
        actions[steps] = action
        cells[steps + 1] = cell = move_agent(grid, cell, action, world_key, steps)
        steps += 1
    return actions[:steps].copy(), cells[: steps + 1].copy()
