"""Behaviour cloning without an MDP: a table of demonstrated actions by observation hash."""

import numpy as np

from mazebench.algorithms.base import AlgorithmSettings, Progress, Snapshot
from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.demonstrations.dataset import DemonstrationDataset
from mazebench.policies.heading_policy import ObservationBatch, TablePolicy
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.maze import MAX_STEPS, Maze
from mazebench.worlds.minigrid.observation_hash import (
    FULL_VIEW,
    LANDMARKS,
    MAP_STATE,
    WITHIN_ONE,
    WITHIN_TWO,
    hash_observations,
)
from mazebench.worlds.minigrid.view import Action

# Relative weight of each coarser hash, which decides only where the finer one is unseen.
COARSE_WEIGHT = 0.01


class ObservationCloning:
    def __init__(self, maze: Maze, dataset: DemonstrationDataset) -> None:
        self._maze, self._baseline_metrics, self._is_done = maze, dataset.baseline_metrics, False
        kinds = (FULL_VIEW if maze.is_view_only else MAP_STATE), LANDMARKS, WITHIN_TWO, WITHIN_ONE
        hashes, action_indices = _collect_votes(maze, dataset, np.array(kinds))
        unique_hashes, rows = np.unique(hashes, return_inverse=True)
        votes = np.zeros((len(unique_hashes), len(maze.useful_actions)))
        np.add.at(votes, (rows, action_indices[:, None]), 1)
        q = votes / votes.sum(axis=1, keepdims=True)
        q[rows] *= (COARSE_WEIGHT ** np.arange(len(kinds)))[:, None]
        self._policy = TablePolicy(
            actions=maze.useful_actions, kinds=kinds, glimpses=unique_hashes, q=q
        )

    def advance(self, steps: int, episodes: int) -> int:
        steps_taken = int(bool(steps and episodes) and not self._is_done)
        self._is_done |= bool(steps_taken)
        return steps_taken

    def reconfigure(self, maze: Maze, settings: AlgorithmSettings) -> None:
        self._maze = maze

    def get_progress(self) -> Progress:
        count = int(self._is_done)
        stage = f"a table of {len(self._policy.q):,} glimpses"
        return Progress.from_budget(
            (1, MAX_STEPS), self._is_done, steps=count, episodes=count, stage=stage
        )

    def get_snapshot(self) -> Snapshot:
        tiles, metrics = self._maze.tiles, self._baseline_metrics
        return Snapshot(
            progress=self.get_progress(), tiles=tiles, policy=self._policy, measures=metrics
        )

    def get_memory_bytes(self) -> int:
        return self._policy.q.nbytes + self._policy.glimpses.nbytes

    def get_episode_steps(self) -> AnyArray:
        return np.zeros(0, int)


def _collect_votes(
    maze: Maze, dataset: DemonstrationDataset, kinds: AnyArray
) -> tuple[AnyArray, AnyArray]:
    """Return the hashes and action indices of each episode's last action per observation.

    A final step that terminates in failure is excluded.
    """
    runner, hashes, action_indices = EpisodeRunner(maze), [], []
    for demonstration, episode in zip(dataset.demonstrations, dataset.episodes, strict=True):
        runner.reset(demonstration.seed)
        last_votes = {}
        for action in demonstration.actions[
            : -1 if episode.terminated and episode.outcome != "goal" else None
        ]:
            step_hashes = hash_observations(
                kinds, *ObservationBatch.from_observation(runner.observation, maze)[:-1]
            )[0]
            runner.step(action)
            if action in maze.useful_actions:
                last_votes[step_hashes[0]] = step_hashes, maze.useful_actions.index(Action(action))
        hashes += [step_hashes for step_hashes, _ in last_votes.values()]
        action_indices += [action_index for _, action_index in last_votes.values()]
    if not action_indices:
        raise InputError("the demonstrations take no action that could be of use")
    return np.array(hashes), np.array(action_indices)
