"""A driving task as an MDP for the classic methods."""

import numpy as np

from mazebench.algorithms.base import Snapshot
from mazebench.algorithms.imitation.world_mdp import EVALUATION_EPISODES, WorldMDP
from mazebench.algorithms.vehicle_snapshot import add_driving_policy
from mazebench.core.values import AnyArray
from mazebench.evaluation.vehicle_score import DrivingEvaluation
from mazebench.policies.driving_policy import DrivingPolicy
from mazebench.worlds.driving.driving_envs import TRAINING_START_SEEDS, get_start_states
from mazebench.worlds.driving.dynamics import create_engine
from mazebench.worlds.driving.rollout import (
    DrivingQTable,
    get_nearest_state,
    get_task_mdp,
    rollout_policy,
)
from mazebench.worlds.maze import Maze
from mazebench.worlds.trajectory import Trajectory


class DrivingMDP(WorldMDP):
    def __init__(self, maze: Maze) -> None:
        assert maze.driving_task
        self._driving_task, self._points = maze.driving_task, maze.driving_task.get_observations()
        super().__init__(
            maze, get_task_mdp(maze.driving_task), maze.get_cells(np.arange(len(self._points)))
        )
        self.terminal_ids = np.minimum(
            self.terminal_ids, 0
        )  # the flag is one terminal at any speed

    def get_start_states(self) -> AnyArray:
        engine = create_engine(self._driving_task)
        return np.array(
            [
                get_nearest_state(engine, start)
                for start in get_start_states(self._driving_task, TRAINING_START_SEEDS)
            ]
        )

    def compute_context(self) -> AnyArray:
        return np.asarray(2 * (self._points - self._points.mean(0)) / self._points.std(0))

    def rollout_policy(
        self, q: AnyArray, starts: AnyArray, seeds: list[int], max_steps: int
    ) -> list[Trajectory]:
        starts_and_seeds = zip(self._points[starts], seeds, strict=True)
        return [
            rollout_policy(self._driving_task, DrivingQTable(q), *start_and_seed)[0]
            for start_and_seed in starts_and_seeds
        ]

    def attach_policy(self, base: Snapshot, q: AnyArray) -> Snapshot:
        return add_driving_policy(base, self._driving_task, DrivingPolicy(q=q))

    def evaluate_true_return(self, q: AnyArray, seed: int) -> float:
        return (
            DrivingEvaluation(self._driving_task, DrivingQTable(q), EVALUATION_EPISODES)
            .compute_score()
            .mean_return
        )
