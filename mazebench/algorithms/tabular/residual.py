"""The Bellman residual, and the convergence test based on it.

The test reads the maze, but only decides when to stop.
"""

from typing import NamedTuple

from mazebench.algorithms.tabular.action_selection import get_best_action, get_max_value
from mazebench.core.jit import Index, inlined, to_index
from mazebench.core.values import AnyArray
from mazebench.worlds.gridworld.engine import Grid, get_direction_probability, is_terminal_cell
from mazebench.worlds.maze import ACTION_COUNT


class ConvergenceCheck(NamedTuple):
    tolerance: float  # 0 disables stopping
    checked_cells: AnyArray  # cells in which no action may be undervalued at convergence
    path_ids: AnyArray  # scratch, by cell: the last greedy path that visited it


@inlined
def compute_relative_error(
    grid: Grid, q: AnyArray, gamma: float, cell: Index, action: int
) -> float:
    """Return the Bellman error of `q` at `cell` and `action`, relative to a wasted step's cost.

    That cost scales with the values, so small values far from a goal get the same relative
    precision.
    """
    target = 0.0
    for direction in range(ACTION_COUNT):
        next_cell = to_index(grid.moves[cell, direction])
        next_value = (
            0.0
            if is_terminal_cell(grid, next_cell)
            else gamma * get_max_value(q[next_cell], ACTION_COUNT)
        )
        target += get_direction_probability(grid, action, direction) * (
            grid.rewards[next_cell] + next_value
        )
    value, stay_reward = get_max_value(q[cell], ACTION_COUNT), grid.rewards[cell]
    step_cost = max(abs((1 - gamma) * value - stay_reward), abs((1 - gamma) * target - stay_reward))
    # While all values are 0, return the error that the first non-zero target will cause.
    return float((target - q[cell, action]) / step_cost) if step_cost > 0 else 1 / (1 - gamma)


@inlined
def compute_path_residual(
    grid: Grid, q: AnyArray, gamma: float, check: ConvergenceCheck, check_number: int
) -> tuple[float, bool]:
    """Return the largest relative error on the greedy paths of `q`, and whether all terminate.

    `check_number` must increase between calls, to invalidate `check.path_ids`.
    """
    residual = 0.0
    first_path_id = check_number * len(q)
    for start_index in range(len(grid.starts)):
        cell, path_id = to_index(grid.starts[start_index]), first_path_id + start_index
        while check.path_ids[cell] < first_path_id and not is_terminal_cell(grid, cell):
            check.path_ids[cell] = path_id
            action = get_best_action(q[cell], ACTION_COUNT)
            residual = max(residual, abs(compute_relative_error(grid, q, gamma, cell, action)))
            cell = to_index(grid.moves[cell, action])
        if check.path_ids[cell] == path_id:
            return residual, False
    return residual, True


@inlined
def is_converged(
    grid: Grid, q: AnyArray, gamma: float, check: ConvergenceCheck, residual: float
) -> bool:
    """Return whether `residual` is within tolerance and no cell of `check` is undervalued.

    After a change the old path may still be consistent, so `residual` alone is not enough.
    """
    if not residual < check.tolerance:
        return False
    for position in range(len(check.checked_cells)):
        for action in range(ACTION_COUNT):
            error = compute_relative_error(
                grid, q, gamma, to_index(check.checked_cells[position]), action
            )
            if error >= check.tolerance:
                return False
    return True
