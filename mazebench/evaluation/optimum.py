"""The optimal expected undiscounted return of a compass maze."""

import numpy as np
lazy from scipy.sparse import csr_array, eye_array
lazy from scipy.sparse.linalg import splu

from mazebench.core.jit import inlined, kernel, to_index
from mazebench.core.values import AnyArray
from mazebench.evaluation.limits import is_quick_to_solve
from mazebench.evaluation.paths import find_cheapest_paths, trace_path
from mazebench.worlds.gridworld.engine import Grid, get_direction_probability, is_terminal_cell
from mazebench.worlds.gridworld.graph_search import get_reachable_mask
from mazebench.worlds.maze import ACTION_COUNT, MAX_STEPS

MAX_UPDATES = 10**9  # cells × steps of backward induction
QUICK_UPDATES = 10**7
MAX_IMPROVEMENTS = 200
MAX_MEAN_STEPS = 1e10  # per episode; above this, rounding error dominates the linear solve


def compute_optimal_return(grid: Grid, max_updates: int = MAX_UPDATES) -> float | None:
    """Return the optimal return of `grid`, averaged over its starts.

    Return None if it is unbounded, or exceeds `max_updates` or this module's other limits.
    """
    cells = np.flatnonzero(get_reachable_mask(grid))
    mean_value = float(_compute_optimal_values(grid, cells, max_updates)[grid.starts].mean())
    return round(mean_value, 10) + 0.0 if np.isfinite(mean_value) else None


def compute_quick_optimal_return(grid: Grid) -> float | None:
    """Return the optimal return of `grid`, or None if it is too slow for interactive use."""
    is_quick = is_quick_to_solve(len(grid.tiles), grid.slip)
    return compute_optimal_return(grid, QUICK_UPDATES) if is_quick else None


def compute_cycle_rewards(grid: Grid, cells: AnyArray) -> AnyArray:
    """Return the reward of each two-step cycle from `cells` in `grid`, by action.

    A cycle is a move and its reverse, or two moves into a wall. Every loop decomposes into these.
    """
    moves = grid.moves[cells]
    return np.where(
        grid.get_terminal_mask()[moves], -np.inf, grid.rewards[moves] + grid.rewards[cells, None]
    )


def _compute_optimal_values(grid: Grid, cells: AnyArray, max_updates: int) -> AnyArray:
    has_limit = grid.episode_limit < MAX_STEPS
    if grid.slip:
        # With sideways slip a policy may never terminate, which policy iteration cannot handle.
        if has_limit or grid.slips_sideways:
            return _run_backward_induction(grid, cells, max_updates)
        return _run_policy_iteration(grid, cells)
    cycle_rewards = compute_cycle_rewards(grid, cells)
    is_positive = grid.rewards[cells] > 0
    values = _search_optimal_values(grid, zero_cycle_cells=cells[(cycle_rewards == 0).any(axis=1)])
    if has_limit:
        can_ignore_limit = not is_positive.any() and _is_limit_irrelevant(grid, cells, values)
        return values if can_ignore_limit else _run_backward_induction(grid, cells, max_updates)
    if (cycle_rewards[is_positive] >= 0).any():
        return np.full_like(values, np.inf)
    is_bounded = np.isfinite(values[grid.starts]).all()
    return (
        _run_backward_induction(grid, cells, max_updates)
        if is_positive.any() and is_bounded
        else values
    )


def _find_terminal_paths(grid: Grid) -> tuple[AnyArray, AnyArray]:
    terminal_cells = np.flatnonzero(grid.get_terminal_mask())
    return find_cheapest_paths(
        grid, np.maximum(-grid.rewards, 0), terminal_cells, -grid.rewards[terminal_cells]
    )


def _search_optimal_values(grid: Grid, zero_cycle_cells: AnyArray) -> AnyArray:
    """Return the starts' values when no step reward is positive, by cheapest-path search.

    A path ends in a terminal state or in one of `zero_cycle_cells`, which have a zero-reward cycle.
    If every start is such a cell, that search is skipped.
    """
    cycle_costs = np.zeros(len(grid.tiles))
    if not np.isin(grid.starts, zero_cycle_cells, kind="table").all():
        cycle_costs, _ = find_cheapest_paths(
            grid, np.maximum(-grid.rewards, 0), zero_cycle_cells, np.zeros(len(zero_cycle_cells))
        )
    return np.asarray(-np.minimum(_find_terminal_paths(grid)[0], cycle_costs))


def _is_limit_irrelevant(grid: Grid, cells: AnyArray, values: AnyArray) -> bool:
    """Return whether all optimal paths fit the episode limit, and truncation earns no more."""
    if len(grid.starts) > 100 or not np.isfinite(values[grid.starts]).all():
        return False
    costs, policy = _find_terminal_paths(grid)
    return all(
        len(trace_path(grid, policy, start)) - 1 <= grid.episode_limit
        and -costs[start] >= grid.episode_limit * grid.rewards[cells].max()
        for start in grid.starts
    )


@kernel
def _run_backward_induction(grid: Grid, cells: AnyArray, max_updates: int) -> AnyArray:
    """Return the finite-horizon optimal values (Bellman, 1957); NaN past `max_updates`."""
    values, next_values = np.zeros(len(grid.tiles)), np.zeros(len(grid.tiles))
    for steps in range(grid.episode_limit):
        if steps * len(cells) > max_updates:
            return values * np.nan
        values, next_values = next_values, values
        has_converged = True
        for cell in cells:
            values[cell] = _find_best_action(grid, next_values, cell)[1]
            has_converged &= abs(values[cell] - next_values[cell]) <= 1e-15 * abs(next_values[cell])
        if has_converged:
            break
    return values


@inlined
def compute_action_value(
    grid: Grid, values: AnyArray, gamma: float, cell: int, action: int
) -> float:
    """Return the mean of r + `gamma` × `values`[s′] for `action` in `cell` of `grid`."""
    total = 0.0
    for direction in range(ACTION_COUNT):
        next_cell, probability = (
            to_index(grid.moves[cell, direction]),
            get_direction_probability(grid, action, direction),
        )
        next_value = (
            0.0
            if is_terminal_cell(grid, next_cell) or not probability
            else gamma * values[next_cell]
        )
        total += probability * (grid.rewards[next_cell] + next_value)
    return total


@inlined
def _find_best_action(grid: Grid, values: AnyArray, cell: int) -> tuple[int, float]:
    """Return the greedy action in `cell`, and its value."""
    best_action, max_value = 0, -np.inf
    for action in range(ACTION_COUNT):
        value = compute_action_value(grid, values, 1.0, cell, action)
        if value > max_value:
            best_action, max_value = action, value
    return best_action, max_value


@kernel
def _improve_policy(grid: Grid, values: AnyArray, cells: AnyArray, policy: AnyArray) -> bool:
    has_improved = False
    for cell in cells:
        action, value = _find_best_action(grid, values, cell)
        if value > values[cell] + 1e-9 * (1 + abs(value)):
            has_improved |= policy[cell] != action
            policy[cell] = action
    return has_improved


def _run_policy_iteration(grid: Grid, cells: AnyArray) -> AnyArray:
    """Run policy iteration (Howard, 1960). With slip, every policy terminates if any can."""
    costs, policy = _find_terminal_paths(grid)
    values = np.zeros(len(grid.tiles))
    nonterminating_cells = cells[np.isinf(costs[cells])]
    values[nonterminating_cells] = -np.inf if grid.rewards[nonterminating_cells].any() else 0
    cells = np.setdiff1d(cells, nonterminating_cells)
    moves = grid.moves[cells]
    direction_probs = (
        np.where(np.eye(ACTION_COUNT, dtype=bool), 1 - grid.slip, 0) + grid.slip / ACTION_COUNT
    )
    rows = np.arange(len(cells)).repeat(ACTION_COUNT)
    for _ in range(MAX_IMPROVEMENTS):
        if not len(cells):
            return values
        probs = direction_probs[policy[cells]]
        transitions = csr_array((probs.ravel(), (rows, moves.ravel())), (len(cells), len(values)))
        system = eye_array(len(cells), format="csr") - transitions[:, cells]
        try:
            solve = splu(system.tocsc()).solve
        except RuntimeError:  # numerically singular
            break
        lengths = solve(np.ones(len(cells)))
        if not 0 < lengths.min() <= lengths.max() < MAX_MEAN_STEPS:
            break
        values[cells] = solve(transitions @ grid.rewards)
        if not _improve_policy(grid, values, cells, policy):
            return values
    return values * np.nan
