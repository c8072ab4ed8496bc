"""A stopping rule on the greedy policy, for runs whose values never converge.

Like the residual test, it reads the maze but only decides when to stop.
"""

from mazebench.algorithms.defaults import count_open_cells, estimate_step_budget
from mazebench.algorithms.settings import QLearningSettings
from mazebench.core.values import AnyArray
from mazebench.evaluation.exact import Evaluation, evaluate_exactly, get_horizon
from mazebench.evaluation.gamma_search import (
    evaluate_discounted_optimum,
    get_reward_scale,
    solve_discounted,
)
from mazebench.evaluation.optimum import compute_quick_optimal_return
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.maze import MAX_STEPS, Maze

REQUIRED_PASSES = 3  # consecutive checks
CHECK_GROWTH = 1.1
MAX_STEPS_RATIO = 1.5  # of the mean episode length to the optimal policy's
TRUNCATED_STEPS_RATIO = 8  # of the first evaluation's horizon to the optimal mean episode length


class RegretCheck:
    """Compares the greedy policy with the optimal policy for `gamma`, by exact evaluation."""

    def __init__(self, maze: Maze, settings: QLearningSettings, step: int) -> None:
        self._grid, self._gamma = Grid.from_maze(maze), settings.gamma
        self._optimum = evaluate_discounted_optimum(maze, settings.gamma)
        self._tolerance = settings.max_regret * get_reward_scale(maze, self._optimum.mean_return)
        self.min_steps_without_goal = MAX_STEPS
        self._target_return = self._optimum.mean_return
        self._truncated_steps = int(TRUNCATED_STEPS_RATIO * self._optimum.mean_steps)
        if self._optimum.time_out_rate > 0.5:
            step_budget = estimate_step_budget(maze, settings.planning_steps)
            self.min_steps_without_goal = step + step_budget // 10
            # Its truncated episodes can earn more than complete ones; either return suffices.
            optimal_return = compute_quick_optimal_return(self._grid)
            self._target_return = min(self._target_return, optimal_return or self._target_return)
            self._truncated_steps = min(self._truncated_steps, int(2 / max(1 - self._gamma, 1e-9)))
        else:
            self._extend_truncated_steps(solve_discounted(maze, self._gamma))
        # About as many backups as one check costs, so that checking never dominates a run.
        self._min_interval = max(
            10, int(4 * count_open_cells(maze) ** 1.5) // (1 + settings.planning_steps)
        )
        self._late_step = (settings.steps or MAX_STEPS) // 4
        self._first_step, self._pass_count = step, 0
        self.next_step = step + self._min_interval

    def _extend_truncated_steps(self, optimal_policy: AnyArray) -> None:
        """Double the first evaluation's horizon until it no longer cuts off a distant start."""
        while self._truncated_steps < get_horizon(self._grid):
            actual = evaluate_exactly(
                self._grid, optimal_policy, self._gamma, max_steps=self._truncated_steps
            )
            if self._get_regret(actual) <= self._tolerance / 4:
                return
            self._truncated_steps *= 2

    def check_policy(self, policy: AnyArray | None) -> bool:
        """Run the check due at `next_step`; return whether the policy has converged.

        `policy` is None if the run may not stop yet.
        """
        elapsed_steps = self.next_step - self._first_step
        self.next_step += max(int(elapsed_steps * (CHECK_GROWTH - 1)), self._min_interval)
        has_passed = policy is not None and self._is_near_optimal(policy)
        self._pass_count = self._pass_count + 1 if has_passed else 0
        # A policy that is still noisy this late may be worse when the budget ends.
        return self._pass_count >= (1 if self.next_step > self._late_step else REQUIRED_PASSES)

    def _is_near_optimal(self, policy: AnyArray) -> bool:
        """A truncated evaluation rejects most policies quickly; a full one confirms the rest."""
        max_steps = MAX_STEPS_RATIO * self._optimum.mean_steps
        evaluations = (
            evaluate_exactly(
                self._grid, policy, self._gamma, max_steps=limit, max_mean_steps=max_steps
            )
            for limit in (self._truncated_steps, MAX_STEPS)
        )
        return all(
            actual.mean_steps <= max_steps and self._get_regret(actual) <= self._tolerance
            for actual in evaluations
        )

    def _get_regret(self, actual: Evaluation) -> float:
        return max(
            self._target_return - actual.mean_return,
            self._optimum.discounted_return - actual.discounted_return,
        )
