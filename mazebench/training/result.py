"""The result of a run."""

from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from mazebench.algorithms.base import Snapshot, StopReason
from mazebench.core.values import AnyArray, Array, Value
from mazebench.evaluation.score import Score
from mazebench.policies.learned_reward import LEARNED_REWARD
from mazebench.training.run_config import RunConfig
from mazebench.worlds.maze import MAX_STEPS, Maze
from mazebench.worlds.minigrid.view import HEADINGS, Action
from mazebench.worlds.step_encoder import StepEncoder
lazy from mazebench.worlds.episode_runner import EpisodeRunner

METRIC_NAMES = (
    "steps",
    "episodes",
    "backups",
    "seconds",
    "converged",
    "path_length",
    "shortest_path",
    "mean_return",
    "optimal_return",
    "success_rate",
    "collision_rate",
    "time_out_rate",
)


class Result(Value):
    recipe: RunConfig
    snapshot: Snapshot
    seconds: float  # learning time only
    mean_return: float
    optimal_return: float | None  # None on a large maze, or where it is unbounded
    success_rate: float
    collision_rate: float | None = None  # this and the next are None in runs stored in format 1
    time_out_rate: float | None = None
    controls: dict[str, Score] = Field(default_factory=dict)
    episode_steps: Array

    @property
    def steps(self) -> int:
        return self.snapshot.progress.steps

    @property
    def episodes(self) -> int:
        return self.snapshot.progress.episodes

    @property
    def backups(self) -> int:
        return self.snapshot.progress.backups

    @property
    def converged(self) -> bool:
        return self.snapshot.progress.stop is StopReason.CONVERGED

    @property
    def path_length(self) -> int | None:
        return self.snapshot.path_length

    @property
    def shortest_path(self) -> int | None:
        return self.snapshot.shortest_path

    @property
    def maze(self) -> Maze:
        """The maze at the end of the run."""
        return self.recipe.get_maze_at(self.steps)

    @property
    def last_step(self) -> int:
        """The step limit that reproduces this result."""
        return MAX_STEPS if self.snapshot.progress.stop else self.steps

    @property
    def q(self) -> AnyArray:
        """Action values: rows × columns × actions, or rows × columns × headings × actions."""
        if not (policy := self.snapshot.policy):
            return self.snapshot.q
        maze = self.maze
        frame, q = (
            EpisodeRunner(maze).get_frame(),
            np.full((*maze.shape, len(HEADINGS), len(Action)), np.nan),
        )
        assert frame
        q[..., policy.actions] = policy.compute_pose_values(maze, frame)
        return q

    @property
    def reward(self) -> AnyArray | None:
        """The learned reward for entering each cell: rows × columns, and any headings."""
        if reward := self.snapshot.reward:
            return reward.compute_cell_rewards(StepEncoder(self.maze))
        return self.snapshot.layers.get(LEARNED_REWARD)

    def act(self, observation: Any, episode: int = 0) -> int:
        """Return the policy's action for an `observation` from `make_env()` or from MiniGrid.

        A mixture follows one member per episode, selected by the index `episode`.
        """
        return self.snapshot.select_member(episode).act(observation, self.recipe.maze)

    def summary(self) -> dict[str, object]:
        """Return the object that `mazebench train --json` prints."""
        return {
            "algorithm": self.recipe.algorithm,
            "seed": self.recipe.seed,
            **{name: getattr(self, name) for name in METRIC_NAMES},
            **self.snapshot.measures,
            "controls": {name: dict(score) for name, score in self.controls.items()},
            "progress": self.snapshot.progress.format_summary(),
            "notes": list(self.snapshot.notes),
            "settings": self.recipe.settings,
        }

    if not TYPE_CHECKING:  # so that mypy still finds a misspelt name

        def __getattr__(self, name: str) -> Any:
            """Expose the algorithm-specific metrics as attributes."""
            if (snapshot := self.__dict__.get("snapshot")) and name in snapshot.measures:
                return snapshot.measures[name]
            return super().__getattr__(name)

    def __repr__(self) -> str:
        metrics = ", ".join(f"{name}={getattr(self, name)}" for name in METRIC_NAMES)
        return f"Result({self.recipe.algorithm}, {metrics})"

    __str__ = __repr__
