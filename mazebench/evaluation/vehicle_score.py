"""A policy's score in a driving task: the environment's episodes, run by the compiled engine."""

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.evaluation.score import Score
from mazebench.worlds.driving.driving_envs import get_start_states
from mazebench.worlds.driving.rollout import DrivingQTable, rollout_policy
from mazebench.worlds.driving.tasks import DrivingTask, MountainCarTask
from mazebench.worlds.minigrid.layouts import EVALUATION_SEEDS


class DrivingEvaluation:
    def __init__(
        self,
        task: DrivingTask,
        table: DrivingQTable,
        episode_count: int | None = None,
        starts: AnyArray | None = None,
    ) -> None:
        seeds = EVALUATION_SEEDS[:episode_count]
        initial_conditions = zip(
            get_start_states(task, seeds) if starts is None else starts, seeds, strict=False
        )
        self._task, self._rollouts = (
            task,
            [rollout_policy(task, table, *condition) for condition in initial_conditions],
        )
        self.states = [episode.cells for episode, _ in self._rollouts]

    def compute_score(self) -> Score:
        """Return the score. A highway episode is a success if it hits no car, else a collision."""
        is_success = np.array([self._task.is_success(states) for states in self.states])
        returns = np.array([episode_return for _, episode_return in self._rollouts])
        return Score.from_episodes(
            returns, is_success, is_success | (not isinstance(self._task, MountainCarTask))
        )
