"""Evaluation of a learned reward on the demonstrations and on unseen episodes."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.demonstrations.demonstration import Demonstration
from mazebench.demonstrations.replayer import Replayer
from mazebench.training.result import Result
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.maze import ACTION_COUNT
from mazebench.worlds.minigrid.view import FRONT_INDEX, Action
from mazebench.worlds.step_encoder import StepEncoder
from mazebench.worlds.tiles import Tile
from mazebench.worlds.trajectory import Trajectory

LAYOUT_COUNT, EPISODES_PER_LAYOUT = 4, 20
MAX_EXPECTED_DETOURS = 3  # per episode
UNSAFE_DETOUR_FRACTION = 0.25  # of heading episodes: their detours do not avoid obstacles
MAX_EPISODE_STEPS = 5000
QUERY_EXTRA_STEPS = 10  # how much longer than the longest demonstration a queried episode may be


class RatedEpisode(NamedTuple):
    demonstration: Demonstration
    episode: Trajectory
    true_return: float
    rewards: AnyArray  # learned: members of the ensemble × steps

    @property
    def learned_return(self) -> float:
        return float(self.rewards.sum(1).mean())


class RewardEvaluation:
    def __init__(self, result: Result) -> None:
        if not (isinstance(result, Result) and result.snapshot.reward):
            raise InputError("only the result of a T-REX run can be examined")
        self._result, self._reward = result, result.snapshot.reward
        self._replayer = Replayer(result.recipe.maze)

    def rate(self, demonstration: Demonstration) -> RatedEpisode:
        """Return the true and learned rewards of `demonstration` in the run's initial world."""
        if not isinstance(demonstration, Demonstration):
            raise InputError("only a mazebench.Demonstration can be rated")
        if not (replayed := self._replayer.replay(demonstration)):
            cause = self._replayer.describe_failure(demonstration)
            raise InputError(f"the demonstration does not replay in the run's world: {cause}")
        rewards = self._reward.compute_step_rewards(StepEncoder(self._replayer.maze), replayed[0])
        return RatedEpisode(demonstration, *replayed, rewards)

    @cached_property
    def demonstrations(self) -> list[RatedEpisode]:
        return [
            self.rate(demonstration) for demonstration in self._result.recipe.active_demonstrations
        ]

    @cached_property
    def unseen(self) -> list[RatedEpisode]:
        """Rollouts of the learned policy, with an increasing probability of random detours."""
        result, maze = self._result, self._result.maze
        rng = np.random.default_rng([result.recipe.seed, len(result.recipe.preferences)])
        median_steps = np.median(
            [len(demonstration.actions) for demonstration in result.recipe.demonstrations]
        )
        runner, encoder, rated = EpisodeRunner(maze), StepEncoder(maze), []
        for seed in rng.integers(2**31, size=LAYOUT_COUNT).tolist():
            for detour_probability in np.linspace(
                0, MAX_EXPECTED_DETOURS / median_steps, EPISODES_PER_LAYOUT
            ):
                runner.reset(seed)
                self._rollout_with_detours(
                    runner,
                    detour_probability,
                    min(int(4 * median_steps) + 20, MAX_EPISODE_STEPS),
                    rng,
                )
                trajectory = runner.get_trajectory()
                demonstration = Demonstration.from_trajectory(
                    trajectory, maze.shape[1], seed, "agent"
                )
                rewards = self._reward.compute_step_rewards(encoder, trajectory)
                rated.append(RatedEpisode(demonstration, trajectory, runner.total_reward, rewards))
        return rated

    def _rollout_with_detours(
        self,
        runner: EpisodeRunner,
        detour_probability: float,
        max_steps: int,
        rng: np.random.Generator,
    ) -> None:
        detour: list[int] = []
        avoids_obstacles = runner.maze.has_heading and rng.random() > UNSAFE_DETOUR_FRACTION
        while not runner.is_done and len(runner.actions) < max_steps:
            if not detour and rng.random() < detour_probability:
                length = int(rng.integers(1, min(runner.maze.shape) // 2 + 2))
                detour = [int(rng.integers(ACTION_COUNT))] * length
                if runner.maze.has_heading:
                    detour = [Action.FORWARD.value] * length + [int(rng.integers(2))]
            if (
                avoids_obstacles
                and detour[-1:] == [Action.FORWARD]
                and runner.view[FRONT_INDEX] != Tile.FLOOR
            ):
                detour.clear()
            runner.step(detour.pop() if detour else self._result.act(runner.observation))

    @cached_property
    def question(self) -> tuple[RatedEpisode, RatedEpisode] | None:
        """The pair of unseen episodes on one layout on which the ensemble disagrees most.

        Disagreement is the variance of the members' Bradley–Terry probabilities. None if there is
        no new pair.
        """
        reward_scale = np.abs(self._reward.steps).mean()

        def compute_disagreement(pair: tuple[RatedEpisode, RatedEpisode]) -> float:
            margins = (pair[0].rewards.sum(1) - pair[1].rewards.sum(1)) / reward_scale
            return float(np.tanh(margins / 2).var())

        pairs = list(self._get_new_pairs(self._get_informative_episodes())) or self._get_new_pairs(
            self.unseen
        )
        return max(pairs, key=compute_disagreement, default=None)

    def _get_informative_episodes(self) -> Iterator[RatedEpisode]:
        """Yield short episodes with a learned terminal value; two collisions are uninformative."""
        max_steps = (
            max(len(demonstration.actions) for demonstration in self._result.recipe.demonstrations)
            + QUERY_EXTRA_STEPS
        )
        encoder = StepEncoder(self._result.maze)
        for rated in self.unseen:
            is_known = encoder.get_terminal_code(rated.episode) in self._reward.endings
            if is_known and len(rated.episode.actions) <= max_steps:
                yield rated

    def _get_new_pairs(
        self, rated: Iterable[RatedEpisode]
    ) -> Iterator[tuple[RatedEpisode, RatedEpisode]]:
        """Yield the pairs in `rated` that share a layout, differ in cells and have no
        preference.
        """
        answered = [
            {preference.better.world, preference.worse.world}
            for preference in self._result.recipe.preferences
        ]
        for _, episodes in groupby(rated, lambda episode: episode.demonstration.seed):
            for first, second in combinations(episodes, 2):
                is_new = {first.demonstration.world, second.demonstration.world} not in answered
                if is_new and set(first.episode.cells) != set(second.episode.cells):
                    yield first, second
