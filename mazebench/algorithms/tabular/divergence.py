"""Detection of values that diverge at γ = 1, often too slowly to overflow."""

import numpy as np

from mazebench.core.errors import InputError
from mazebench.evaluation.optimum import compute_cycle_rewards
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.gridworld.graph_search import get_reachable_mask
from mazebench.worlds.maze import Maze


def check_values_bounded(maze: Maze, gamma: float, has_started: bool) -> None:
    """Raise InputError if the values of `maze` diverge under `gamma`.

    Values bootstrap through truncation, so an episode limit does not bound them. If `has_started`,
    unreachable terminal states are allowed, since a later edit may reopen the route.
    """
    if gamma < 1 or maze.changes:
        return
    grid = Grid.from_maze(maze)
    is_terminal = grid.get_terminal_mask()
    cells = np.flatnonzero(get_reachable_mask(grid) & ~is_terminal)
    cycle_rewards = compute_cycle_rewards(grid, cells)
    max_cycle_reward, can_terminate = cycle_rewards.max(), is_terminal[grid.moves[cells]].any()
    if max_cycle_reward > 0 and not (grid.slip and can_terminate):
        cell = ",".join(map(str, divmod(cells[cycle_rewards.max(axis=1).argmax()], maze.shape[1])))
        raise InputError(
            f"the values diverge: at gamma 1, pacing at {cell} pays for ever; lower gamma"
        )
    if max_cycle_reward < 0 and not (can_terminate or has_started):
        raise InputError(
            "the values diverge: at gamma 1, steps cost and no episode can end; "
            "lower gamma, or open a way to a goal"
        )
