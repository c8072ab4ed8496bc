"""The optimal policy for a discount factor, and the search for the best discount factor."""

from functools import lru_cache

import numpy as np
lazy from scipy.sparse import csr_array, eye_array
lazy from scipy.sparse.linalg import spsolve

from mazebench.core.cancellation import raise_if_cancelled
from mazebench.core.values import AnyArray
from mazebench.evaluation.exact import Evaluation, evaluate_exactly
from mazebench.evaluation.mdp_solvers import StoppingCriteria, run_value_iteration
from mazebench.evaluation.optimum import compute_quick_optimal_return
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.gridworld.graph_search import get_reachable_mask, search_breadth_first
from mazebench.worlds.maze import Maze
from mazebench.worlds.tabular_mdp import TabularMDP

GAMMAS = (0.95, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9995, 0.9998, 0.9999, 0.99995, 0.99998, 0.99999)
MAX_GAMMA = 0.999999
SLIP_TOLERANCE = 0.01  # of the reward scale
MIN_VALUE_FRACTION = 0.25  # of the undiscounted return
SWEEPS_PER_ITERATION, MAX_ITERATIONS = 40, 100


def get_reward_scale(maze: Maze, mean_return: float) -> float:
    """Return the unit of tolerances on returns: the goal reward, or `mean_return` if larger."""
    return max(abs(maze.rules.goal_reward), abs(mean_return)) or 1.0


@lru_cache(32)
def solve_discounted(maze: Maze, gamma: float) -> AnyArray:
    """Return the optimal policy for `gamma`, ignoring any episode limit.

    This is modified policy iteration. The sweeps go outwards from the terminal cells, which is
    usually enough; an exact policy evaluation between them keeps the time independent of `gamma`.
    """
    gamma = min(gamma, MAX_GAMMA)
    grid, mdp = Grid.from_maze(maze), TabularMDP.from_maze(maze)
    distances, _ = search_breadth_first(
        grid.moves, np.flatnonzero(mdp.is_terminal), mdp.is_terminal
    )
    cells = np.flatnonzero(get_reachable_mask(grid) & ~mdp.is_terminal)
    mdp = mdp._replace(decision_states=cells[np.argsort(distances[cells], kind="stable")])
    # A TabularMDP repeats a terminal reward forever.
    rewards = np.where(mdp.is_terminal, grid.rewards * (1 - gamma), grid.rewards)
    values = np.full(len(rewards), min(rewards.min(), 0) / (1 - gamma))
    tolerance = 1e-13 * np.abs(grid.rewards).max() if grid.slip else 0.0
    for _ in range(MAX_ITERATIONS):
        raise_if_cancelled()
        run_value_iteration(
            mdp, rewards, gamma, False, values, StoppingCriteria(tolerance, SWEEPS_PER_ITERATION)
        )
        previous_values = values.copy()
        q = run_value_iteration(mdp, rewards, gamma, False, values, StoppingCriteria(tolerance, 1))
        policy: AnyArray = q.argmax(axis=1).astype(np.uint8)
        if np.allclose(values, previous_values, rtol=1e-6 * (1 - gamma), atol=tolerance):
            break
        _solve_policy_values(mdp, rewards, gamma, policy, values)
    return policy


def _solve_policy_values(
    mdp: TabularMDP, rewards: AnyArray, gamma: float, policy: AnyArray, values: AnyArray
) -> None:
    """Set `values` on the non-terminal states of `mdp` to those of `policy`."""
    cells = mdp.decision_states
    next_cells, probs = (
        mdp.next_states[cells, policy[cells]],
        mdp.transition_probs[cells, policy[cells]],
    )
    rows = np.arange(len(cells)).repeat(probs.shape[1])
    transitions = csr_array((probs.ravel(), (rows, next_cells.ravel())), (len(cells), len(values)))
    system = eye_array(len(cells), format="csr") - gamma * transitions[:, cells]
    values[cells] = spsolve(system, transitions @ (rewards + gamma * values * mdp.is_terminal))


@lru_cache(64)
def evaluate_discounted_optimum(maze: Maze, gamma: float) -> Evaluation:
    """Evaluate the policy that is optimal for `gamma`, within any episode limit."""
    return evaluate_exactly(Grid.from_maze(maze), solve_discounted(maze, gamma), gamma)


@lru_cache(16)
def find_gamma(maze: Maze, min_gamma: float) -> float:
    """Return the lowest γ from `min_gamma` up whose optimal policy earns the optimal return.

    If none does, return the lowest that earns as much as any. Lower is better: learning time
    grows with 1 / (1 − γ).
    """
    grid = Grid.from_maze(maze)
    optimal_return = compute_quick_optimal_return(grid)
    has_positive_step = (grid.rewards[get_reachable_mask(grid)] > 0).any()
    if optimal_return is None and has_positive_step:
        return min_gamma  # the return may be unbounded
    scale = get_reward_scale(maze, optimal_return or 0)
    tolerance = scale * (SLIP_TOLERANCE if grid.slip else 1e-9)
    returns: dict[float, float] = {}
    for gamma in (min_gamma, *(gamma for gamma in (*GAMMAS, MAX_GAMMA) if gamma > min_gamma)):
        mean_return, discounted_return, *_ = evaluate_discounted_optimum(maze, gamma)
        # Under slip, a heavily discounted value is smaller than the sampling noise.
        is_negligible = (
            mean_return > tolerance and discounted_return < MIN_VALUE_FRACTION * mean_return
        )
        if grid.slip and is_negligible and gamma < MAX_GAMMA:
            continue
        if optimal_return is not None and mean_return >= optimal_return - tolerance:
            return gamma
        returns[gamma] = mean_return
    best_return = max(returns.values())
    return min(gamma for gamma, value in returns.items() if value >= best_return - tolerance / 2)
