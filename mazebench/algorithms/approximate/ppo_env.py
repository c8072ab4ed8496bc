"""PPO's environment: flat observations, a reduced action set, and a true or learned reward."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from mazebench.core.values import AnyArray
from mazebench.policies.heading_policy import ObservationBatch, encode_cells, encode_observations
from mazebench.policies.learned_reward import LearnedReward
from mazebench.worlds.episode_runner import EpisodeRunner, EpisodeSummary
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.layouts import sample_training_seed
from mazebench.worlds.step_encoder import StepEncoder
from mazebench.worlds.trajectory import EpisodeOutcome


class NoveltyBonus:
    """An exploration bonus of `weight` / visits for each cell (Kolter and Ng, 2009)."""

    def __init__(self, weight: float) -> None:
        self.weight = weight
        self._visit_counts: Counter[int] = Counter()

    def count_visit(self, cell: int) -> float:
        """Count one visit to `cell`, and return its bonus."""
        self._visit_counts[cell] += 1
        return self.weight / self._visit_counts[cell]


class PpoEnv(gymnasium.Env[AnyArray, int]):
    def __init__(
        self,
        maze: Maze,
        actions: Sequence[int],
        seed: np.random.SeedSequence,
        episode_log: list[EpisodeSummary],
        reward: LearnedReward | None,
        gamma: float,
        novelty: NoveltyBonus,
    ) -> None:
        self._runner, self._actions, self._episode_log = EpisodeRunner(maze), actions, episode_log
        self._rng, self._encoder = np.random.default_rng(seed), StepEncoder(maze)
        self._reward, self._gamma, self._novelty = reward, gamma, novelty
        self._median_reward = float(np.median(reward.steps)) if reward else 0.0
        self.observation_space = gymnasium.spaces.Box(
            -np.inf, np.inf, self._encode_observation().shape
        )
        self.action_space: Any = gymnasium.spaces.Discrete(len(actions))

    def _encode_observation(self) -> AnyArray:
        maze, observation = self._runner.maze, self._runner.observation
        if maze.has_heading:
            return np.asarray(
                encode_observations(ObservationBatch.from_observation(observation, maze), maze)[0]
            )
        return np.asarray(encode_cells(np.array([observation]), maze)[0])

    def reset(self, **_: Any) -> tuple[AnyArray, dict[str, Any]]:
        self._runner.reset(sample_training_seed(self._rng))
        return self._encode_observation(), {}

    def step(self, action: int) -> tuple[AnyArray, float, bool, bool, dict[str, Any]]:
        runner = self._runner
        runner.step(int(self._actions[action]))
        terminated = runner.outcome.terminated
        if runner.is_done:
            self._episode_log.append(EpisodeSummary.from_runner(runner))
        reward = self._compute_learned_reward(self._reward) if self._reward else runner.rewards[-1]
        if self._novelty.weight and not terminated:
            reward += self._novelty.count_visit(runner.observation)
        return (
            self._encode_observation(),
            reward,
            terminated,
            runner.outcome is EpisodeOutcome.TRUNCATED,
            {},
        )

    def _compute_learned_reward(self, reward: LearnedReward) -> float:
        """Return the last step's learned `reward`, shaped by subtracting the median step reward.

        On termination the median is subtracted for all future steps. This preserves the order of
        policies, and makes 0 the correct value of an endless run of median steps (Ng, Harada and
        Russell, 1999).
        """
        step = self._runner.get_trajectory(last=1)
        if not step.terminated:
            return (
                float(reward.steps[:, self._encoder.encode_trajectory(step)].mean())
                - self._median_reward
            )
        terminal_reward = reward.compute_step_rewards(self._encoder, step).mean()
        return float(terminal_reward) - self._median_reward / (1 - self._gamma)
