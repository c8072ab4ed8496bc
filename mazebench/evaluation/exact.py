"""Exact evaluation of a policy in a compass maze, by propagating its state distribution."""

from math import inf
from typing import NamedTuple

import numpy as np

from mazebench.core.jit import kernel, to_index
from mazebench.core.values import AnyArray
from mazebench.worlds.gridworld.engine import (
    GOAL,
    Grid,
    get_direction_probability,
    is_terminal_cell,
)
from mazebench.worlds.maze import ACTION_COUNT, MAX_STEPS

MAX_HORIZON = 10**5  # of an episode limit, unless the default horizon is longer
MIN_PROBABILITY = 1e-12  # that an episode is still running, for evaluation to continue


class Evaluation(NamedTuple):
    """Expected values over one episode from a uniformly random start."""

    mean_return: float
    discounted_return: float
    success_rate: float
    collision_rate: float
    mean_steps: float

    @property
    def time_out_rate(self) -> float:
        return max(1 - self.success_rate - self.collision_rate, 0.0)


def get_horizon(grid: Grid) -> int:
    """Return the step count at which an evaluation episode is truncated."""
    horizon = 2000 + 10 * len(grid.tiles) if grid.slip else len(grid.tiles)
    if grid.episode_limit < MAX_STEPS:
        return min(grid.episode_limit, max(horizon, MAX_HORIZON))
    return horizon


def evaluate_exactly(
    grid: Grid,
    policy: AnyArray,
    gamma: float = 1.0,
    *,
    max_steps: int = MAX_STEPS,
    max_mean_steps: float = inf,
) -> Evaluation:
    """Evaluate `policy`, an action for each cell. `gamma` affects only `discounted_return`.

    Episodes are truncated at the horizon, at `max_steps`, or once `mean_steps` exceeds
    `max_mean_steps`.
    """
    limits = min(get_horizon(grid), max_steps), max_mean_steps
    return Evaluation(*_propagate_distribution(grid, policy.astype(np.uint8), float(gamma), limits))


@kernel
def _propagate_distribution(
    grid: Grid, policy: AnyArray, gamma: float, limits: tuple[int, float]
) -> tuple[float, float, float, float, float]:
    """Only cells with a non-zero probability are visited, so a deterministic step is O(starts)."""
    horizon, max_mean_steps = limits
    cell_count = len(grid.tiles)
    probs, next_probs = np.zeros(cell_count), np.zeros(cell_count)
    cells, next_cells = np.empty(cell_count, np.uint32), np.empty(cell_count, np.uint32)
    size = len(grid.starts)
    for start in range(size):
        cells[start], probs[grid.starts[start]] = grid.starts[start], 1 / size
    total = discounted = success = collision = steps = 0.0
    discount = 1.0
    for _ in range(horizon):
        next_size = 0
        for cell in cells[:size]:
            for direction in range(ACTION_COUNT):
                flow = probs[cell] * get_direction_probability(grid, policy[cell], direction)
                if flow > 0:
                    next_cell = grid.moves[cell, direction]
                    if next_probs[next_cell] == 0:
                        next_cells[next_size] = next_cell
                        next_size += 1
                    next_probs[next_cell] += flow
            steps += probs[cell]
            probs[cell] = 0.0
        size, reward = 0, 0.0
        for cell in next_cells[:next_size]:
            probability, next_probs[cell] = next_probs[cell], 0.0
            reward += probability * grid.rewards[cell]
            if grid.tiles[cell] == GOAL:
                success += probability
            elif is_terminal_cell(grid, to_index(cell)):
                collision += probability
            elif probability > 1e-6 * MIN_PROBABILITY:
                cells[size], probs[cell] = cell, probability
                size += 1
        total, discounted, discount = (
            total + reward,
            discounted + discount * reward,
            discount * gamma,
        )
        if success + collision > 1 - MIN_PROBABILITY or steps > max_mean_steps:
            break
    return total, discounted, success, collision, steps
