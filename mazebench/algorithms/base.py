"""The interface of an algorithm: its settings, its learner, and the learner's snapshots."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from numbers import Integral
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from pydantic import Field, model_validator

from mazebench.core.errors import InputError
from mazebench.core.formatting import format_count
from mazebench.core.settings import Scalar, Settings
from mazebench.core.values import AnyArray, Array, Value
from mazebench.evaluation.default_gamma import choose_gamma
from mazebench.policies.driving_policy import DrivingPolicy
from mazebench.policies.heading_policy import NetworkPolicy, TablePolicy
from mazebench.policies.learned_reward import LearnedReward
from mazebench.worlds.driving.tasks import STRAIGHT
from mazebench.worlds.maze import ACTION_COUNT, Maze, Tiles
from mazebench.worlds.tiles import Tile
from mazebench.worlds.trajectory import Frame

BUDGET_SETTINGS = ("steps", "episodes")
ALL_BUDGET_SETTINGS = (*BUDGET_SETTINGS, "policy_steps", "sweeps", "iterations")
# Names of the curves that several learners report.
TRUE_RETURN, RESIDUAL = "True return", "Relative Bellman residual"
CUMULATIVE_REWARD, START_VALUE = "Cumulative reward", "Value of the start"
EPISODE_STEPS, EPISODE_RETURN = "Steps per episode", "Return per episode"
GOLDEN_RATIO_CONJUGATE = (5**0.5 - 1) / 2  # its multiples modulo 1 are evenly distributed
UNKNOWN_TILE = 255  # in Snapshot.beliefs: a cell that the model has no data on


class AlgorithmSettings(Settings):
    load_error: ClassVar[str | None] = None  # why a plugin is not loaded
    supports_driving: ClassVar[bool] = False  # whether it can learn driving tasks
    gamma_setting: ClassVar[str | None] = None  # the setting that discounts the world's own reward

    @classmethod
    def get_defaults(cls, maze: Maze, overrides: Self) -> dict[str, Scalar]:
        """Return the defaults that depend on the size and rules of `maze`, and on `overrides`."""
        return {}

    @classmethod
    def adapt_gamma(cls, maze: Maze, gamma: float) -> float:
        """Return this algorithm's default discount factor, given the general default `gamma`."""
        return gamma

    @classmethod
    def resolve_settings(
        cls,
        maze: Maze,
        project_settings: Mapping[str, Scalar],
        overrides: Mapping[str, object],
        default_gamma: float | None = None,
    ) -> Self:
        """Return `overrides` merged over the applicable `project_settings` and the defaults.

        `default_gamma` replaces `choose_gamma(maze)`, which may have to solve the maze.
        """
        values = _merge_settings(cls.select_applicable(project_settings), overrides)
        if cls.gamma_setting and cls.gamma_setting not in values:
            values[cls.gamma_setting] = cls.adapt_gamma(maze, default_gamma or choose_gamma(maze))
        return cls.from_values(
            _merge_settings(cls.get_defaults(maze, cls.from_values(values)), values)
        )

    @classmethod
    def select_applicable(cls, project_settings: Mapping[str, Scalar]) -> dict[str, Scalar]:
        """Return the subset of `project_settings` that this algorithm accepts."""
        return {
            name: project_settings[name]
            for name in cls.get_adjustable_names()
            if name in project_settings
        }

    @classmethod
    def get_storage_key(cls, name: str) -> str:
        """Return the key under which a project stores the setting `name`."""
        return name

    def get_incompatibility(self, maze: Maze) -> str | None:
        """Return why the algorithm cannot run in `maze`, or None if it can."""
        if maze.vehicle and not self.supports_driving:
            return f"this algorithm takes mazes, not {maze.vehicle}; try linear-q or apprenticeship"
        return self._get_incompatibility(maze)

    def _get_incompatibility(self, maze: Maze) -> str | None:
        return None

    def get_advice(self, progress: Progress) -> str:
        """Return what to change after a run that stopped at `progress` short of the optimum."""
        name = next((name for name in ALL_BUDGET_SETTINGS if getattr(self, name, None)), "steps")
        if progress.stop is StopReason.BUDGET:
            return (
                f"Raise the budget: set {name} above {getattr(self, name, 0) or progress.steps:,}."
            )
        return "Use the default settings."

    def get_control_settings(self) -> dict[str, Self]:
        """Return the settings of each control run, by name. Their scores are reported too."""
        return {}

    def without_controls(self) -> Self:
        """Return these settings with control runs disabled."""
        return self

    def extend_budget(self, progress: Progress) -> Self:
        """Return these settings with a budget of at least twice the counts in `progress`."""
        return self

    def extend_budget_after_edit(self, progress: Progress) -> Self:
        """Return these settings with enough budget beyond `progress` to solve an edited maze."""
        return self.extend_budget(progress)


def _merge_settings(
    base: Mapping[str, object], overrides: Mapping[str, object]
) -> dict[str, object]:
    """Merge `overrides` over `base`. Overriding one budget clears the other."""
    if overrides.keys() & BUDGET_SETTINGS:
        base = {name: None if name in BUDGET_SETTINGS else value for name, value in base.items()}
    return {**base, **overrides}


class StopReason(StrEnum):
    CONVERGED = "converged"
    BUDGET = "budget"


class Progress(Value):
    steps: int = 0
    episodes: int = 0
    backups: int = 0
    stop: StopReason | None = None
    stage: str = ""  # a description of any phase other than step-wise learning
    spent: float = 0.0  # the fraction of the budget used

    @classmethod
    def from_budget(cls, budget: tuple[int, int], converged: bool, **counts: Any) -> Self:
        """Return the progress for `counts` against `budget`, which is (steps, episodes)."""
        spent = min(max(counts["steps"] / budget[0], counts["episodes"] / budget[1]), 1)
        stop = StopReason.CONVERGED if converged else StopReason.BUDGET if spent == 1 else None
        return cls(stop=stop, spent=spent, **counts)

    def format_summary(self) -> str:
        counts = {"episode": self.episodes, "step": self.steps, "backup": self.backups}
        return self.stage or " · ".join(format_count(count, noun) for noun, count in counts.items())

    def describe_stop(self) -> str:
        return {
            StopReason.CONVERGED: "converged",
            StopReason.BUDGET: "ran its budget",
            None: "was stopped",
        }[self.stop]


def get_log_spaced_counts(count: int, dense: int = 1024) -> AnyArray:
    """Return 1 to `dense`, then integers up to `count` at a stride that doubles each octave."""
    doublings = range(1, (max(count - 1, 0) // dense).bit_length() + 1)
    upper_half = np.arange(dense // 2 + 1, dense + 1)
    numbers = np.concatenate(
        [np.arange(1, dense + 1), *(upper_half << shift for shift in doublings)]
    )
    return numbers[numbers <= count]


class Curve(Value):
    x_label: str
    x: Array
    y: Array
    logarithmic: bool = False
    reference: str = ""  # the label of the reference line, if any
    reference_x: Array | None = None
    reference_y: Array | None = None

    @classmethod
    def from_step_points(cls, points: Sequence[tuple[int, float]]) -> Self:
        """Return the curve through `points`, each (step, value)."""
        steps, values = np.reshape(points, (-1, 2)).T
        return cls(x_label="step", x=steps, y=values)

    @classmethod
    def from_episode_totals(
        cls, totals: AnyArray, bin_size: int = 1, logarithmic: bool = False
    ) -> Self:
        """Return a curve of means over bins of increasing width.

        `totals` is a cumulative sum that starts at 0 and is sampled every `bin_size` episodes.
        """
        ends = np.append(0, get_log_spaced_counts(len(totals) - 1))
        means = np.diff(totals[ends]) / (np.diff(ends) * bin_size)
        return cls(x_label="episode", x=ends[1:] * bin_size, y=means, logarithmic=logarithmic)

    def with_reference(self, best_demonstration: float | None, max_x: int) -> Self:
        """Return this curve with a line at `best_demonstration`, if any, from x=0 to `max_x`."""
        if best_demonstration is None:
            return self
        x, y = np.array([0, max(max_x, 1)]), np.full(2, best_demonstration)
        return self.replace_fields(reference="best demonstration", reference_x=x, reference_y=y)

    def downsample_points(self, max_points: int) -> tuple[AnyArray, AnyArray]:
        """Return x and y at about `max_points` evenly spaced x; the samples are denser early on."""
        if len(self.x) <= max_points:
            return self.x, self.y
        indices = np.unique(np.searchsorted(self.x, np.linspace(0, self.x[-1], max_points + 1)))
        return self.x[indices], self.y[indices]


class BackupRecord(Value):
    """The terms of the last backup from real experience."""

    cell: int
    heading: int | None = None
    action: int
    arrival: int | None = None
    reward: float
    ended: bool
    alpha: float
    gamma: float
    before: float
    next_value: float
    after: float


class Snapshot(Value):
    """A learner's displayable state. Tables are rows × columns; other cells are flat indices."""

    progress: Progress
    tiles: Tiles
    # Heat maps by name; NaN where undefined.
    layers: dict[str, Array] = Field(default_factory=dict)
    curves: dict[str, Curve] = Field(default_factory=dict)
    # By name; the learned policy is greedy on the first.
    action_values: dict[str, Array] = Field(default_factory=dict)
    paths: tuple[Array, ...] = ()  # of the learned policy, from each start
    shortest_paths: tuple[Array, ...] = ()  # from the same starts, where there is one
    trail: Array | None = None  # the latest cells of this episode, the agent's last
    planned: Array | None = None  # cell * ACTION_COUNT + action, for the last step's planning
    beliefs: Array | None = None  # tiles according to the model, or UNKNOWN_TILE
    update: BackupRecord | None = None
    policy: TablePolicy | NetworkPolicy | None = None  # of a heading world, instead of tables
    driver: DrivingPolicy | None = None  # of a driving task
    # A mixture follows one member per episode. The other fields describe the first member.
    members: tuple[tuple[float, Snapshot], ...] = ()  # (weight, member)
    frame: Frame | None = None  # a heading agent's current training state
    reward: LearnedReward | None = None
    measures: dict[str, float] = Field(default_factory=dict)  # algorithm-specific metrics
    notes: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        shape = self.tiles.shape
        if any(layer.shape != shape for layer in self.layers.values()) or any(
            table.shape != (*shape, ACTION_COUNT - bool(self.driver))
            for table in self.action_values.values()
        ):
            raise ValueError("a run's tables must have the size of its maze")
        return self

    @property
    def q(self) -> AnyArray:
        for table in self.action_values.values():
            return table
        return np.zeros((*self.tiles.shape, ACTION_COUNT))

    def act(self, observation: Any, maze: Maze) -> int:
        """Return the learned policy's action for `observation` of the environment of `maze`."""
        if task := maze.driving_task:
            return self.driver.act(observation, task) if self.driver else STRAIGHT
        if maze.has_heading:
            return self.policy.act(observation, maze) if self.policy else 0
        cell_count = self.tiles.size
        if (
            np.ndim(observation)
            or isinstance(observation, Mapping)
            or not 0 <= observation < cell_count
        ):
            raise InputError(
                f"an observation is a cell from 0 to {cell_count - 1}, not {observation}"
            )
        return int(self.q.reshape(cell_count, -1)[int(observation)].argmax())

    @property
    def weighted_members(self) -> tuple[tuple[float, Snapshot], ...]:
        """The (weight, member) pairs of a mixture; otherwise this snapshot with weight 1."""
        return self.members or ((1.0, self),)

    def select_member(self, episode: int) -> Snapshot:
        """Return the member for index `episode`; members get episodes in proportion to weight."""
        if not isinstance(episode, Integral):
            raise InputError(f"an episode's number is a whole one, not {episode!r}")
        weights, members = zip(*self.weighted_members, strict=True)
        member: Snapshot = members[
            np.cumsum(weights[:-1]).searchsorted(episode * GOLDEN_RATIO_CONJUGATE % 1)
        ]
        return member

    @property
    def path_lengths(self) -> list[int | None]:
        """None for a path that does not reach a goal."""
        tiles = self.tiles.ravel()
        return [len(path) - 1 if tiles[path[-1]] == Tile.GOAL else None for path in self.paths]

    @property
    def path_length(self) -> int | None:
        return next(iter(self.path_lengths), None)

    @property
    def shortest_path(self) -> int | None:
        return len(self.shortest_paths[0]) - 1 if self.shortest_paths else None

    def format_path_summary(self) -> str:
        """Return a text that compares the greedy path with the shortest path."""
        lengths = self.path_lengths
        path = "reaches no goal" if self.path_length is None else f"{self.path_length:,}"
        shortest = "none" if self.shortest_path is None else f"{self.shortest_path:,}"
        text = f"greedy path {path} (shortest {shortest})"
        if len(lengths) > 1:
            pairs = zip(lengths, self.shortest_paths, strict=False)
            optimal_count = sum(length == len(path) - 1 for length, path in pairs)
            text += f", shortest from {optimal_count} of {len(lengths)} starts"
        return text


class Learner(Protocol):
    """A learner whose results depend on its seed, never on slicing or on snapshots.

    It is constructed as `Learner(maze, settings, seed)`, with a `DemonstrationDataset` as a fourth
    argument if it learns from demonstrations. A `copy.deepcopy` must continue identically.
    """

    def advance(self, steps: int, episodes: int) -> int:
        """Learn for at most `steps` steps and `episodes` episodes. Return the steps taken."""

    def reconfigure(self, maze: Maze, settings: AlgorithmSettings) -> None:
        """Continue learning with `settings` in `maze`, which has the same shape."""

    def get_progress(self) -> Progress: ...

    def get_snapshot(self) -> Snapshot: ...

    def get_memory_bytes(self) -> int:
        """Return the size in bytes of its tables when full, excluding curves."""

    def get_episode_steps(self) -> AnyArray:
        """Return each finished episode's length; beyond a million, the means of equal bins."""
