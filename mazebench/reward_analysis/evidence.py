"""The constraints on a reward: demonstrated actions are optimal and preferences hold."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.demonstrations.demonstration import (
    Demonstration,
    Preference,
    check_demonstration_types,
)
from mazebench.demonstrations.replayer import Replayer
from mazebench.reward_analysis.candidate import get_incompatibility
from mazebench.reward_analysis.maze_mdp import MazeMDP
from mazebench.reward_analysis.policy_iteration import ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE
from mazebench.worlds.maze import ACTION_COUNT, Maze
from mazebench.worlds.trajectory import Trajectory

TrajectoryPreference = tuple[
    Trajectory, Trajectory, bool
]  # the better, the worse, and whether they tie


class Evidence:
    def __init__(
        self,
        maze: Maze,
        demonstrations: Sequence[Trajectory] = (),
        preferences: Sequence[TrajectoryPreference] = (),
    ) -> None:
        self.mdp = MazeMDP.from_maze(maze)
        self.demonstrations, self.preferences = tuple(demonstrations), tuple(preferences)
        self.demonstrated_actions = np.zeros((maze.tiles.size, ACTION_COUNT), bool)
        for number, episode in enumerate(self.demonstrations, 1):
            self._check_episode(episode, f"demonstration {number}")
            self.demonstrated_actions[episode.cells[:-1], episode.actions] = True
        for number, (better, worse, _) in enumerate(self.preferences, 1):
            self._check_episode(better, f"answer {number}")
            self._check_episode(worse, f"answer {number}")
        self.demonstrated_states = np.asarray(self.demonstrated_actions.any(axis=1))
        self.ties = np.array([tie for _, _, tie in self.preferences], bool)

    @classmethod
    def from_demonstrations(
        cls, maze: Maze, demonstrations: Sequence[Demonstration], preferences: Sequence[Preference]
    ) -> Self:
        """Replay `demonstrations` and `preferences` in `maze`; raise InputError if one fails."""
        if reason := get_incompatibility(maze):
            raise InputError(reason)
        replayer = Replayer(maze)
        check_demonstration_types(demonstrations)
        if not all(isinstance(preference, Preference) for preference in preferences):
            raise InputError("preferences must be a list of mazebench.Preference")

        def replay_demonstration(demonstration: Demonstration, name: str) -> Trajectory:
            if not (replayed := replayer.replay(demonstration)):
                cause = replayer.describe_failure(demonstration)
                raise InputError(f"{name} does not replay on this maze: {cause}")
            return replayed[0]

        pairs = [
            (
                replay_demonstration(preference.better, f"answer {number}"),
                replay_demonstration(preference.worse, f"answer {number}"),
                preference.tie,
            )
            for number, preference in enumerate(preferences, 1)
        ]
        return cls(
            maze,
            [
                replay_demonstration(demonstration, f"demonstration {number}")
                for number, demonstration in enumerate(demonstrations, 1)
            ],
            pairs,
        )

    def _check_episode(self, episode: Trajectory, name: str) -> None:
        model, cells, actions = self.mdp.model, episode.cells, episode.actions
        if np.isin(cells[:-1], model.decision_states).all() and (actions < ACTION_COUNT).all():
            state_actions = cells[:-1], actions
            is_possible = (model.next_states[state_actions] == cells[1:, None]) & (
                model.transition_probs[state_actions] > 0
            )
            if is_possible.any(axis=1).all():
                return
        raise InputError(f"{name} cannot have been played in this maze")

    @property
    def is_closed(self) -> bool:
        """Whether demonstrated actions lead only to terminal or demonstrated states.

        Their values are then linear in the reward, so the consistent rewards form a convex set.
        Otherwise an action may be optimal under two rewards but not under those between them.
        """
        model = self.mdp.model
        reached = model.next_states[self.demonstrated_actions][
            model.transition_probs[self.demonstrated_actions] > 0
        ]
        return bool((model.is_terminal | self.demonstrated_states)[reached].all())

    def compute_preference_margins(
        self, rewards: AnyArray, gamma: float
    ) -> tuple[AnyArray, AnyArray]:
        """Return each preference's margin under `rewards` and `gamma`, and its tolerance."""
        margins = [
            compute_return_margin(better.cells, worse.cells, rewards, gamma)
            for better, worse, _ in self.preferences
        ]
        table: AnyArray = np.array(margins).reshape(-1, 2)
        return table[:, 0], table[:, 1]


def compute_discounts(steps: int, gamma: float) -> AnyArray:
    """Return `gamma` ** t for t from 1 to `steps`."""
    return np.asarray(gamma ** np.arange(1.0, steps + 1))


def compute_path_return(cells: AnyArray, rewards: AnyArray, gamma: float) -> float:
    """Return the return of the path `cells` under flat `rewards`, discounted by `gamma`."""
    return float(rewards[cells[1:]] @ compute_discounts(len(cells) - 1, gamma))


def compute_return_margin(
    first: AnyArray, second: AnyArray, rewards: AnyArray, gamma: float
) -> tuple[AnyArray, AnyArray]:
    """Return path `first`'s return minus `second`'s at `gamma`, and its rounding tolerance.

    `rewards` is one flat reward or a stack. The difference is taken per step, so that equal rewards
    cancel exactly and do not mask later terms.
    """
    steps = max(len(first), len(second)) - 1
    first_rewards, second_rewards = np.zeros((2, *rewards.shape[:-1], steps))
    first_rewards[..., : len(first) - 1] = rewards[..., first[1:]]
    second_rewards[..., : len(second) - 1] = rewards[..., second[1:]]
    magnitudes, weights = (
        (np.abs(first_rewards) + np.abs(second_rewards)) * (first_rewards != second_rewards),
        compute_discounts(steps, gamma),
    )
    return (first_rewards - second_rewards) @ weights, RELATIVE_TOLERANCE * (
        magnitudes @ weights
    ) + ABSOLUTE_TOLERANCE
