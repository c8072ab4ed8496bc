"""Settings of the methods that assume good demonstrations and need no ranking."""

from typing import Any, ClassVar, Literal, Self

import numpy as np

from mazebench.algorithms.base import AlgorithmSettings, Progress
from mazebench.core.settings import Scalar, declare_setting
from mazebench.core.values import AnyArray
from mazebench.worlds.driving.tasks import MountainCarTask
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.view import HEADINGS
from mazebench.worlds.tiles import Tile, is_tracked_tile

MAX_SIDE = 128
MAX_STATES = 100_000  # of a heading maze
MAX_ITERATIONS = 100_000
Features = Literal["cells-and-tiles", "cells", "tiles", "macrocells", "gaussians", "ahead"]


def _declare_iterations(default: int, unit: str) -> Any:
    return declare_setting(
        default, "Iterations", f"The most {unit}.", (1, MAX_ITERATIONS), folded=True
    )


def _estimate_max_states(tiles: AnyArray) -> int:
    """Bound the state count without a search, since the GUI calls this on every edit.

    Each key and locked door may double the count.
    """
    pose_count = len(HEADINGS) * int(np.count_nonzero(tiles != Tile.WALL.value))
    return pose_count << int(np.count_nonzero(is_tracked_tile(tiles)))


def get_heading_incompatibility(maze: Maze) -> str | None:
    """Return why the heading maze `maze` has no tabular MDP, or None if it has one."""
    if maze.task:
        return f"this method needs one layout, not a task like {maze.task}; try t-rex"
    if maze.is_view_only:
        return 'this method needs an agent that senses the map; try senses = "map", or t-rex'
    if maze.has_balls:
        return "this method cannot plan among balls that move; remove them, or try t-rex"
    if (state_count := max(map(_estimate_max_states, maze.layouts))) > MAX_STATES:
        size = f"{state_count:,}" if state_count < 10**12 else "over a trillion"
        return (
            f"this method takes up to {MAX_STATES:,} states, and this maze may have {size} "
            "(four a cell, doubled by each key and locked door); try t-rex"
        )
    return None


class SharedSettings(AlgorithmSettings):
    """Settings for which a project stores one value across all classic methods."""

    supports_driving: ClassVar[bool] = True

    features: Features = declare_setting(
        "cells-and-tiles",
        "Features",
        "What a step may be told apart by. Each ending also has a feature of its own.",
        live=False,
    )
    patches: int = declare_setting(
        8, "Patches", "Macrocells or Gaussians along each side.", (1, 32), folded=True, live=False
    )
    horizon: int | None = declare_setting(
        None,
        "Horizon",
        "The discount is 1 − 1/horizon. With none, it is the longest demonstration, or if that is "
        "less, rows + columns.",
        (2, 10_000),
        folded=True,
        live=False,
    )

    @classmethod
    def get_defaults(cls, maze: Maze, overrides: Self) -> dict[str, Scalar]:
        if isinstance(maze.driving_task, MountainCarTask):
            return {"features": "gaussians", "patches": 26, "horizon": maze.driving_task.horizon}
        if maze.driving_task:
            return {"features": "ahead", "patches": 8, "horizon": maze.driving_task.horizon}
        features, horizon = ("macrocells", 100) if maze.is_continuing else ("cells-and-tiles", None)
        return {"features": features, "patches": 8, "horizon": horizon}

    def _get_incompatibility(self, maze: Maze) -> str | None:
        if max(maze.shape) > MAX_SIDE:
            size = "×".join(map(str, maze.shape))
            return f"this method takes mazes up to {MAX_SIDE}×{MAX_SIDE}, not {size}; try t-rex"
        if maze.has_heading:
            return get_heading_incompatibility(maze)
        if self.features == "ahead" and (
            not maze.vehicle or isinstance(maze.driving_task, MountainCarTask)
        ):
            return 'the features "ahead" need a heading maze or the highway; try "cells"'
        if self.features == "tiles" and maze.vehicle:
            return f'{maze.vehicle} has no tiles for features; try "cells" or "gaussians"'
        return None


class ClassicSettings(SharedSettings):
    iterations: int = _declare_iterations(150, "gradient steps")

    @property
    def solution_cache_size(self) -> int:
        return 4

    def extend_budget(self, progress: Progress) -> Self:
        return self.replace_fields(
            iterations=min(max(self.iterations, 2 * progress.steps), MAX_ITERATIONS)
        )

    def extend_budget_after_edit(self, progress: Progress) -> Self:
        return self


class CloningSettings(ClassicSettings):
    clone: Literal["table", "network"] = declare_setting(
        "table",
        "Clone",
        "A table knows only the cells shown. A network also sees the features, the place and the "
        "tiles around, and guesses elsewhere.",
        live=False,
    )

    @classmethod
    def get_defaults(cls, maze: Maze, overrides: Self) -> dict[str, Scalar]:
        """Default to a network for driving tasks, where states rarely repeat."""
        return super().get_defaults(maze, overrides) | {
            "clone": "network" if maze.vehicle else "table"
        }

    def _get_incompatibility(self, maze: Maze) -> str | None:
        """Table cloning needs no MDP, but cannot interpret a mission."""
        return (
            None
            if maze.has_heading and maze.is_compiled and self.clone == "table"
            else super()._get_incompatibility(maze)
        )


class LinearProgramSettings(ClassicSettings):
    form: Literal["auto", "known-policy", "sampled-states", "sampled-trajectories"] = (
        declare_setting(
            "auto", "Form", "Auto takes the first of the three that the inputs allow.", live=False
        )
    )
    iterations: int = _declare_iterations(40, "linear programs")


class ApprenticeshipSettings(ClassicSettings):
    variant: Literal["projection", "max-margin"] = declare_setting(
        "projection", "Variant", "Max-margin solves a quadratic program each time.", live=False
    )
    pick: Literal["closest", "agrees-most", "last", "mixture"] = declare_setting(
        "closest",
        "Policy",
        "Which iteration's: the closest to the demonstrations' feature expectations, or the one "
        "that agrees most with their actions. Or the closest mixture of them all.",
    )
    starts: Literal["shown", "all"] = declare_setting(
        "shown",
        "Starts",
        "Count a policy's features from the demonstrations' starts, or from all of the world's.",
        folded=True,
        live=False,
    )
    iteration: int | None = declare_setting(
        None, "Or iteration", "Take this iteration's policy instead.", (1, MAX_ITERATIONS)
    )
    least_margin: float = declare_setting(
        0.01, "Least margin", "Stop when the margin is under this.", (0, 1e6), folded=True
    )
    iterations: int = _declare_iterations(60, "policies to try")

    @classmethod
    def get_defaults(cls, maze: Maze, overrides: Self) -> dict[str, Scalar]:
        pick = (
            "agrees-most"
            if maze.is_continuing and not isinstance(maze.driving_task, MountainCarTask)
            else "closest"
        )
        return super().get_defaults(maze, overrides) | {"pick": pick}

    @property
    def solution_cache_size(self) -> int:
        return 64 if self.pick == "mixture" else super().solution_cache_size


class MaxEntropySettings(ClassicSettings):
    rate: float = declare_setting(
        0.1, "Learning rate", "Adam's step size.", (1e-6, 10), slider=(1e-3, 1), logarithmic=True
    )
    weight_penalty: float = declare_setting(
        0.01,
        "Weight penalty",
        "Holds the steps' weights near 0, so that a stumble is not taken for a wish.",
        (0, 1000),
        slider=(0, 0.2),
    )


class IrleedSettings(MaxEntropySettings):
    bias_penalty: float = declare_setting(
        5.0,
        "Bias penalty",
        "How much it prefers to explain a demonstrator by skill, and not by a reward of their own.",
        (0, 1000),
        slider=(0.01, 100),
        logarithmic=True,
    )
