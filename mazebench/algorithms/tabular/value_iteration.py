"""Value iteration (Bellman, 1957). It sweeps a known maze, and takes no environment steps."""

import numpy as np

from mazebench.algorithms.base import (
    RESIDUAL,
    START_VALUE,
    AlgorithmSettings,
    Curve,
    Progress,
    Snapshot,
    get_log_spaced_counts,
)
from mazebench.algorithms.defaults import get_finite_horizon
from mazebench.algorithms.settings import ValueIterationSettings
from mazebench.algorithms.snapshot_layers import add_action_values
from mazebench.algorithms.tabular.action_selection import get_best_action, get_max_value
from mazebench.algorithms.tabular.divergence import check_values_bounded
from mazebench.core.formatting import format_count
from mazebench.core.jit import kernel
from mazebench.core.values import AnyArray
from mazebench.evaluation.optimum import compute_action_value
from mazebench.worlds.gridworld.engine import Grid, get_direction_probability, is_terminal_cell
from mazebench.worlds.gridworld.graph_search import get_reachable_mask
from mazebench.worlds.maze import ACTION_COUNT, MAX_STEPS, Maze


@kernel
def run_sweeps(
    grid: Grid,
    cells: AnyArray,
    q: AnyArray,
    gamma: float,
    precision: float,
    sweep_log: AnyArray,
    value_history: AnyArray,
) -> int:
    """Run synchronous sweeps of `q` over `cells`; return how many were run.

    Each row of `sweep_log` receives one sweep's largest relative change and the first start's
    value. Sweeps stop early when the change is below `precision`. If `value_history` has rows, each
    receives the values before one sweep.
    """
    previous_values = np.empty(len(q))
    for sweep_index in range(len(sweep_log)):
        for cell in cells:
            previous_values[cell] = get_max_value(q[cell], ACTION_COUNT)
        if len(value_history):
            for cell in cells:
                value_history[sweep_index, cell] = previous_values[cell]
        change = 0.0
        for cell in cells:
            for action in range(ACTION_COUNT):
                q[cell, action] = compute_action_value(grid, previous_values, gamma, cell, action)
            old_value, new_value = previous_values[cell], get_max_value(q[cell], ACTION_COUNT)
            if new_value != old_value:
                change = max(
                    change, abs(new_value - old_value) / max(abs(new_value), abs(old_value))
                )
        sweep_log[sweep_index, 0], sweep_log[sweep_index, 1] = (
            change,
            get_max_value(q[grid.starts[0]], ACTION_COUNT),
        )
        if change < precision:
            return sweep_index + 1
    return len(sweep_log)


@kernel
def average_over_visits(grid: Grid, gamma: float, value_history: AnyArray, q: AnyArray) -> None:
    """Reduce the time-dependent optimal policy for an episode limit to one table.

    `value_history[k]` has the values with k steps left. In each cell that this policy visits, `q`
    becomes the mean of its action values over the times of those visits.
    """
    probs, visits, totals = np.zeros(len(q)), np.zeros(len(q)), np.zeros(q.shape)
    for start in grid.starts:
        probs[start] = 1 / len(grid.starts)
    action_values = np.empty(ACTION_COUNT)
    for steps_left in range(len(value_history) - 1, -1, -1):
        next_probs = np.zeros(len(q))
        for cell in range(len(q)):
            if probs[cell] == 0 or is_terminal_cell(grid, cell):
                continue
            for action in range(ACTION_COUNT):
                action_values[action] = compute_action_value(
                    grid, value_history[steps_left], gamma, cell, action
                )
                totals[cell, action] += probs[cell] * action_values[action]
            visits[cell] += probs[cell]
            best_action = get_best_action(action_values, ACTION_COUNT)
            for direction in range(ACTION_COUNT):
                next_probs[grid.moves[cell, direction]] += probs[cell] * get_direction_probability(
                    grid, best_action, direction
                )
        probs = next_probs
    for cell in range(len(q)):
        for action in range(ACTION_COUNT if visits[cell] > 1e-300 else 0):
            q[cell, action] = totals[cell, action] / visits[cell]


class ValueIterationLearner:
    """Counts a sweep as one step and one episode, the units of the window and of races."""

    def __init__(self, maze: Maze, settings: ValueIterationSettings, seed: int) -> None:
        self._q = np.zeros((maze.tiles.size, ACTION_COUNT))
        self._sweeps = self._backups = 0
        self._sweep_log = np.zeros((0, 2))
        self._value_history = np.zeros((0, 0))
        self._sweeps_since_reset = 0
        self._maze, self._settings = maze, settings
        self.reconfigure(maze, settings)
        self.advance(0, 0)  # loads the kernel outside the timed training

    def reconfigure(self, maze: Maze, settings: AlgorithmSettings) -> None:
        assert isinstance(settings, ValueIterationSettings)
        horizon = get_finite_horizon(maze) if settings.finite_horizon == "on" else 0
        if not horizon:
            check_values_bounded(maze, settings.gamma, has_started=self._sweeps > 0)
        is_changed = (
            not maze.has_same_dynamics(self._maze) or settings.gamma != self._settings.gamma
        )
        if is_changed or not self._sweeps:
            self._value_history, self._sweeps_since_reset = np.zeros((horizon, maze.tiles.size)), 0
            if horizon:
                self._q[:] = 0  # sweep k must give the values with k steps left
        self._maze, self._settings, self._has_converged = maze, settings, False
        self._grid = Grid.from_maze(maze)
        is_reachable = get_reachable_mask(self._grid)
        self._cells, self._q[~is_reachable] = np.flatnonzero(is_reachable), 0

    def advance(self, steps: int, episodes: int) -> int:
        sweep_count = (
            0 if self._has_converged else min(steps, episodes, self._settings.sweeps - self._sweeps)
        )
        precision = 0.0 if self._maze.changes else self._settings.precision
        sweep_log = self._run_sweeps(max(sweep_count, 0), precision)
        if len(sweep_log):
            self._sweep_log = np.vstack([self._sweep_log, sweep_log])
            is_exact = 0 < len(self._value_history) <= self._sweeps_since_reset
            self._has_converged = bool(
                self._sweep_log[-1, 0] < precision or (precision and is_exact)
            )
        self._sweeps += len(sweep_log)
        self._backups += len(sweep_log) * len(self._cells) * ACTION_COUNT
        return len(sweep_log)

    def _run_sweeps(self, max_sweeps: int, precision: float) -> AnyArray:
        """Run up to `max_sweeps` sweeps and return their log. Those past the horizon are no-ops."""
        gamma, horizon = self._settings.gamma, len(self._value_history)
        value_history = self._value_history[self._sweeps_since_reset :]
        if horizon and not len(value_history):
            return np.tile(
                [0.0, self._sweep_log[-1, 1]], (min(max_sweeps, 1) if precision else max_sweeps, 1)
            )
        sweep_log = np.empty((min(max_sweeps, len(value_history)) if horizon else max_sweeps, 2))
        sweep_count = run_sweeps(
            self._grid, self._cells, self._q, gamma, precision, sweep_log, value_history
        )
        self._sweeps_since_reset += sweep_count
        if horizon and self._sweeps_since_reset == horizon:
            average_over_visits(self._grid, gamma, self._value_history, self._q)
        return sweep_log[:sweep_count]

    def get_progress(self) -> Progress:
        sweeps, backups = self._sweeps, self._backups
        return Progress.from_budget(
            (self._settings.sweeps, MAX_STEPS),
            self._has_converged,
            steps=sweeps,
            episodes=sweeps,
            backups=backups,
            stage=f"{format_count(sweeps, 'sweep')} · {format_count(backups, 'backup')}",
        )

    def get_memory_bytes(self) -> int:
        tables = self._q, self._value_history, self._grid.moves, self._grid.rewards
        return sum(table.nbytes for table in tables)

    def get_episode_steps(self) -> AnyArray:
        return np.zeros(0, int)

    def get_snapshot(self) -> Snapshot:
        sweep_numbers = get_log_spaced_counts(self._sweeps)
        changes, start_values = self._sweep_log[sweep_numbers - 1].T
        curves = {
            START_VALUE: Curve(x_label="sweep", x=sweep_numbers, y=start_values),
            RESIDUAL: Curve(
                x_label="sweep", x=sweep_numbers, y=changes.clip(1e-12), logarithmic=True
            ),
        }
        base = Snapshot(progress=self.get_progress(), tiles=self._maze.tiles, curves=curves)
        return add_action_values(
            base, self._maze, "Q", self._q.copy(), np.asarray(self._q.any(axis=1))
        )
