"""A cache of episodes from real MiniGrid, to avoid running the same one twice.

The reset seed and the actions determine an episode, including ball movement. A policy that takes
the cached action on every cached observation therefore produces the same episode, which is common
in a study.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from mazebench.worlds.episode_runner import EpisodeSummary
from mazebench.worlds.minigrid.view import VIEW_SIZE

MAX_EPISODES_PER_SEED = 16
MAX_CACHED_STEPS = 200
ObservationKey = tuple[bytes, int, str]  # a hashable observation


@lru_cache(4)
def _get_task_cache(
    task: str,
) -> defaultdict[int, deque[tuple[list[tuple[ObservationKey, int]], EpisodeSummary]]]:
    return defaultdict(lambda: deque(maxlen=MAX_EPISODES_PER_SEED))


def _select_action(act: Callable[[Any], int], key: ObservationKey) -> int:
    image = np.frombuffer(key[0], np.uint8).reshape(VIEW_SIZE, VIEW_SIZE, -1)
    return act({"image": image, "direction": key[1], "mission": key[2]})


class RolloutCache:
    """The cache for one policy, whose action must depend on the observation only."""

    def __init__(self, task: str, act: Callable[[Any], int]) -> None:
        self._episodes_by_seed = _get_task_cache(task)
        self._get_action = cache(partial(_select_action, act))
        self._decisions: list[tuple[ObservationKey, int]] = []

    def find_episode(self, seed: int) -> EpisodeSummary | None:
        """Return a cached episode for `seed` that the policy would reproduce, or None."""
        for decisions, summary in tuple(self._episodes_by_seed[seed]):
            if all(self._get_action(key) == action for key, action in decisions):
                return summary
        return None

    def record_action(self, observation: Mapping[str, Any]) -> int:
        """Return the policy's action for `observation`, and record it for `store_episode`."""
        key = (
            observation["image"].tobytes(),
            int(observation["direction"]),
            observation["mission"],
        )
        self._decisions.append((key, action := self._get_action(key)))
        return action

    def store_episode(self, seed: int, summary: EpisodeSummary) -> None:
        """Cache the recorded actions and their `summary` under `seed`, unless there are too
        many.
        """
        if summary.steps <= MAX_CACHED_STEPS:
            self._episodes_by_seed[seed].appendleft((self._decisions, summary))
        self._decisions = []
