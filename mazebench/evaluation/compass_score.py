"""A policy's score in a compass maze."""

import numpy as np

from mazebench.core.jit import Bits, RandomStream, get_stream_key, kernel, to_index
from mazebench.core.values import AnyArray
from mazebench.evaluation.exact import evaluate_exactly, get_horizon
from mazebench.evaluation.limits import is_quick_to_solve
from mazebench.evaluation.score import Score
from mazebench.worlds.gridworld.engine import GOAL, Grid, is_terminal_cell, move_agent
from mazebench.worlds.tiles import is_terminal_tile

EVALUATION_EPISODES = 1000
MAX_TOTAL_STEPS = 10**8  # no new pass over the starts begins after this many steps


def evaluate_policy(grid: Grid, policy: AnyArray, seed: int) -> Score:
    """Score `policy` in `grid`: exactly under slip if it is small, else by rollouts from `seed`."""
    if not (grid.slip and is_quick_to_solve(len(grid.tiles), grid.slip)):
        return score_by_rollouts(grid, policy, seed)
    evaluation = evaluate_exactly(grid, policy)
    return Score(
        **{name: round(getattr(evaluation, name), 10) + 0.0 for name in Score.model_fields}
    )


def score_by_rollouts(
    grid: Grid, policy: AnyArray, seed: int, episode_count: int = EVALUATION_EPISODES
) -> Score:
    """Score `policy` by rollouts in `grid` from `seed`, equally many from each start.

    Without slip there is one per start; with slip, up to `episode_count` in total.
    """
    max_steps = get_horizon(grid)
    starts = grid.starts[:: -(-len(grid.starts) // episode_count)].copy()
    repeat_count = episode_count // len(starts) if grid.slip else 1
    returns, final_tiles = _run_rollouts(
        grid, policy, starts, repeat_count, max_steps, get_stream_key(seed, RandomStream.EVALUATION)
    )
    return Score.from_episodes(returns, final_tiles == GOAL, is_terminal_tile(final_tiles))


@kernel
def _run_rollouts(
    grid: Grid, policy: AnyArray, starts: AnyArray, repeat_count: int, max_steps: int, key: Bits
) -> tuple[AnyArray, AnyArray]:
    """Return each episode's return and final tile."""
    returns, steps = np.zeros(repeat_count * len(starts)), 0
    final_tiles = np.zeros(len(returns), np.uint8)
    for episode in range(len(returns)):
        if steps > MAX_TOTAL_STEPS and episode % len(starts) == 0:
            return returns[:episode], final_tiles[:episode]
        cell = to_index(starts[episode % len(starts)])
        for _ in range(max_steps):
            cell = move_agent(grid, cell, to_index(policy[cell]), key, steps)
            returns[episode] += grid.rewards[cell]
            steps += 1
            if is_terminal_cell(grid, cell):
                break
        final_tiles[episode] = grid.tiles[cell]
    return returns, final_tiles
