"""The tabular TD learners in a heading world, on indexed observations."""

from contextlib import suppress

import numpy as np

from mazebench.algorithms.base import (
    RESIDUAL,
    TRUE_RETURN,
    AlgorithmSettings,
    BackupRecord,
    Curve,
    Snapshot,
)
from mazebench.algorithms.defaults import estimate_state_count, estimate_step_budget
from mazebench.algorithms.settings import QLearningSettings
from mazebench.algorithms.tabular import td_control
from mazebench.algorithms.tabular.agent_state import AgentState, Parameters, get_last_update
from mazebench.algorithms.tabular.heading_base import HeadingLearnerBase
from mazebench.core.values import AnyArray
from mazebench.evaluation.routes import RoutePlanner, SearchLimitError
from mazebench.policies.learned_reward import RewardProvider
from mazebench.worlds.maze import MAX_STEPS, Maze
from mazebench.worlds.minigrid.observation_hash import FULL_VIEW, MAP_STATE
from mazebench.worlds.tiles import Tile

MAX_STATES = 2**19


class HeadingTDLearner(HeadingLearnerBase):
    checkpoint_growth = 1.15

    def __init__(
        self,
        maze: Maze,
        settings: QLearningSettings,
        seed: int,
        reward: RewardProvider | None = None,
    ) -> None:
        self.hash_kinds = (FULL_VIEW if maze.is_view_only else MAP_STATE,)
        self.state_capacity = min(
            MAX_STATES, 1 << (32 * estimate_state_count(maze) + 4 * maze.tiles.size).bit_length()
        )
        self._apply_settings(settings)
        self._residuals: list[float] = []
        super().__init__(maze, seed, reward)
        self.reconfigure(maze, settings)

    def _apply_settings(self, settings: QLearningSettings) -> None:
        self._settings, self._parameters = settings, Parameters.from_settings(settings)
        self.gamma = settings.gamma

    def reconfigure(self, maze: Maze, settings: AlgorithmSettings) -> None:
        assert isinstance(settings, QLearningSettings)
        if not maze.has_same_dynamics(self._maze):
            self._set_maze(maze)
        self._apply_settings(settings)
        self._maze, self._has_converged = maze, False
        self._budget = settings.steps or MAX_STEPS, settings.episodes or MAX_STEPS
        # it may never converge, so it needs a budget
        if self._budget == (MAX_STEPS, MAX_STEPS):
            steps = self._get_counter("steps") + estimate_step_budget(maze, settings.planning_steps)
            self._budget = steps, MAX_STEPS

    def reset_policy(self) -> None:
        initial_agent = AgentState.create_initial(
            self.state_capacity, len(self._actions), self._settings, self._seed, max_outcomes=64
        )
        self._agent = initial_agent._replace(counters=self._counters)
        super().reset_policy()

    def _set_maze(self, maze: Maze) -> None:
        super()._set_maze(maze)
        self._router = RoutePlanner(maze)

    @property
    def q(self) -> AnyArray:
        return self._agent.learned_q

    def _train_until(self, limits: tuple[int, int]) -> None:
        start_step = self._get_counter("steps")
        td_control.train_until_limits(
            self._env, self._agent, self._parameters, self._history, limits
        )
        if self._get_counter("steps") > start_step:
            self._last_step_parameters = self._parameters

    def _process_evaluation(self, episodes: AnyArray) -> None:
        self._residuals.append(self._compute_residual(episodes))
        can_stop = self._settings.tolerance and not (self._maze.changes or self._maze.has_balls)
        self._has_converged = bool(can_stop) and self._is_optimal(episodes)
        if self._has_converged and not self._maze.task:
            # from every start
            self._has_converged = self._is_optimal(self._evaluate_policy(self._maze.tiles.size))

    def _compute_residual(self, episodes: AnyArray) -> float:
        """Return the largest relative gap between start value and discounted return in
        `episodes`.
        """
        predicted, actual = episodes["hoped"], episodes["discounted"]
        step_cost = np.abs(actual) * (1 - self.gamma if self.gamma < 1 else 1 / episodes["steps"])
        return float(np.max(np.abs(predicted - actual) / np.where(step_cost, step_cost, 1)))

    def _is_optimal(self, episodes: AnyArray) -> bool:
        """Test `episodes` for optimality. This reads the map, but only decides when to stop."""
        is_consistent = (
            self._maze.is_view_only or self._compute_residual(episodes) < self._settings.tolerance
        )
        if self._reward_provider:
            return is_consistent and bool((episodes["ending"] != Tile.FLOOR).all())
        if not (is_consistent and (episodes["ending"] == Tile.GOAL).all()):
            return False
        layouts = self._env.engine.layouts
        with suppress(SearchLimitError):
            evaluated_layouts = layouts._replace(poses=layouts.poses[: len(episodes)])
            return bool(
                (episodes["steps"] == self._router.compute_route_lengths(evaluated_layouts)).all()
            )
        return not self._maze.is_view_only

    def get_memory_bytes(self) -> int:
        return self._agent.nbytes + sum(array.nbytes for array in self._observation_index)

    def get_snapshot(self) -> Snapshot:
        base = super().get_snapshot()
        residuals = np.clip(self._residuals, 1e-12, 1e12)
        curve = Curve(x_label="step", x=base.curves[TRUE_RETURN].x, y=residuals, logarithmic=True)
        return base.replace_fields(
            curves=base.curves | {RESIDUAL: curve}, update=self._get_last_update()
        )

    def _get_last_update(self) -> BackupRecord | None:
        counters = self._counters[0]
        if not counters["steps"]:
            return None
        cell, heading = divmod(int(self._env.previous_pose[0]), 4)
        action = self._actions[int(counters["pair"]) % len(self._actions)]
        return get_last_update(
            counters, self._last_step_parameters, cell=cell, heading=heading, action=action
        )
