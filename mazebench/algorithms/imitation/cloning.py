"""Behaviour cloning (Pomerleau, 1989): imitate the actions without learning a reward."""

import numpy as np

from mazebench.algorithms.base import Learner
from mazebench.algorithms.imitation.classic_learner import ClassicLearner, IterationResult
from mazebench.algorithms.imitation.classic_settings import (
    CloningSettings,
    get_heading_incompatibility,
)
from mazebench.algorithms.imitation.irl_problem import IRLProblem
from mazebench.algorithms.imitation.observation_clone import ObservationCloning
from mazebench.core.values import AnyArray
from mazebench.demonstrations.dataset import DemonstrationDataset
from mazebench.worlds.maze import Maze
lazy from mazebench.algorithms.imitation import clone_network
lazy from mazebench.algorithms.imitation.clone_network import CloneNetwork


class Cloning(ClassicLearner[CloningSettings]):
    """A cloned policy, whose Q table holds action probabilities."""

    def _initialize_state(self) -> None:
        self._network: CloneNetwork | None = None
        votes = self._problem.votes
        self._action_probs = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)
        if self._settings.clone == "network":
            self._network = clone_network.CloneNetwork(
                self._problem, self._action_probs, self._seed
            )

    def _run_iteration(self) -> IterationResult:
        if not self._network:
            return IterationResult({}, self._action_probs, is_final=True)
        return IterationResult({"Cross-entropy": self._network.train_step()})

    def _get_weights(self) -> None:
        return None

    def _compute_q(self, problem: IRLProblem) -> AnyArray:
        if self._network:
            return self._network.predict_probabilities(problem)
        return problem.world_mdp.transfer_table(
            self._action_probs * bool(self._iteration_count), self._problem.world_mdp
        )


def learner(
    maze: Maze, settings: CloningSettings, seed: int, dataset: DemonstrationDataset
) -> Learner:
    """Return a cloning learner for `dataset`, keyed by observation if `maze` has no MDP."""
    if maze.has_heading and get_heading_incompatibility(maze):
        return ObservationCloning(maze, dataset)
    return Cloning(maze, settings, seed, dataset)
