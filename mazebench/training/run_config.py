"""The inputs that fully determine a run."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Self

from pydantic import Field, model_validator

from mazebench.algorithms import registry
from mazebench.algorithms.base import ALL_BUDGET_SETTINGS
from mazebench.core.errors import InputError
from mazebench.core.settings import Scalar, validate_seed
from mazebench.core.values import Value
from mazebench.demonstrations.demonstration import (
    Demonstration,
    Preference,
    check_demonstration_types,
    get_stages,
)
from mazebench.worlds.maze import Maze

MAX_COMPARED_ALGORITHMS = 6


class RunChange(Value):
    """A change that the user made during a run: the maze, some settings, or both."""

    step: int = Field(ge=0)
    maze: Maze | None = None
    settings: dict[str, Scalar] = Field(default_factory=dict)


class AlgorithmConfig(Value):
    """One algorithm of a comparison. Its settings override the project's."""

    algorithm: str
    settings: dict[str, Scalar] = Field(default_factory=dict)


class RunConfig(Value):
    maze: Maze
    algorithm: str
    settings: dict[str, Scalar]  # complete, so that a change of defaults has no effect
    seed: int = Field(ge=0)
    demonstrations: tuple[Demonstration, ...] = ()
    preferences: tuple[Preference, ...] = ()
    changes: tuple[RunChange, ...] = ()

    @model_validator(mode="after")
    def _check_settings_and_changes(self) -> Self:
        if self.algorithm in registry.ALGORITHMS:  # a plugin may be absent or modified
            registry.ALGORITHMS[self.algorithm].settings.from_values(self.settings)
        for change in self.changes:
            if message := change.maze and self.maze.get_incompatibility(change.maze):
                raise ValueError(message)
        if any(first.step > second.step for first, second in pairwise(self.changes)):
            raise ValueError("a run's changes must come in the order of their steps")
        return self

    @property
    def is_edited(self) -> bool:
        """Whether the user changed anything but the budget during the run."""
        return any(
            change.maze or change.settings.keys() - ALL_BUDGET_SETTINGS for change in self.changes
        )

    @property
    def active_demonstrations(self) -> list[Demonstration]:
        """The demonstrations up to the `stage` setting."""
        last_stage, stages = self.settings.get("stage"), get_stages(self.demonstrations)
        pairs = zip(self.demonstrations, stages, strict=True)
        return [
            demonstration
            for demonstration, stage in pairs
            if not last_stage or stage <= int(last_stage)
        ]

    def get_maze_at(self, step: int) -> Maze:
        """Return the maze at `step`, after live edits and timed changes."""
        edits = (
            change.maze for change in reversed(self.changes) if change.maze and change.step <= step
        )
        return next(edits, self.maze).at_step(step)

    @classmethod
    def from_inputs(
        cls,
        maze: Maze,
        algorithm: str,
        *,
        project_settings: Mapping[str, Scalar],
        overrides: Mapping[str, object],
        seed: int,
        demonstrations: Sequence[Demonstration],
        preferences: Sequence[Preference] = (),
    ) -> Self:
        """Return a config with `overrides` merged over `project_settings` and the defaults.

        Raise InputError if `algorithm` cannot run in `maze` with `demonstrations`.
        """
        spec = registry.get_algorithm(algorithm)
        settings = spec.settings.resolve_settings(maze, project_settings, overrides)
        if (
            message := maze.get_missing_requirement()
            or settings.get_incompatibility(maze)
            or spec.get_missing_requirement(len(demonstrations))
        ):
            raise InputError(message)
        check_demonstration_types(demonstrations)
        if not all(isinstance(preference, Preference) for preference in preferences):
            raise InputError("preferences must be a list of mazebench.Preference")
        run_config = cls(
            maze=maze,
            algorithm=spec.name,
            settings=dict(settings),
            seed=validate_seed(seed),
            demonstrations=tuple(demonstrations) if spec.min_demonstrations else (),
            preferences=tuple(preferences) if spec.min_demonstrations else (),
        )
        if message := spec.get_missing_requirement(len(run_config.active_demonstrations)):
            raise InputError(f"{message} up to stage {run_config.settings['stage']}")
        return run_config
