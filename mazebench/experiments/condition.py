"""A condition: one combination of a study's factor levels, with all that a worker needs."""

import gc
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from mazebench import api
from mazebench.algorithms import registry
from mazebench.core.errors import InputError
from mazebench.core.settings import Scalar, format_setting
from mazebench.demonstrations.demonstration import Demonstration
from mazebench.experiments.measures import RunRecord, compute_metrics, extract_traces
from mazebench.experiments.spec import Level
from mazebench.experiments.world_loader import generate_project
from mazebench.training.run_config import RunConfig
from mazebench.worlds.maze import Maze
lazy from mazebench.demonstrations.grade_sampler import generate_graded_demonstrations
lazy from mazebench.training.run import Run

WORLD, ALGORITHM, DEMONSTRATIONS = "world", "algorithm", "demonstrations"


def format_level(factor: str, level: Level) -> str:
    """Return the display text for `level` of `factor`."""
    algorithm = registry.ALGORITHMS.get(str(level)) if factor == ALGORITHM else None
    return algorithm.title if algorithm else format_setting(level)


class DemonstrationSpec(NamedTuple):
    """How each seed's demonstrations are scripted."""

    demonstration_count: int
    grades: str
    style: str | None

    def generate_demonstrations(self, maze: Maze, seed: int) -> Sequence[Demonstration]:
        """Return demonstrations in `maze` for `seed`. Grades apply only to a maze with a goal."""
        if self.style or maze.vehicle or maze.is_continuing:
            if self.grades != "mixed":
                raise InputError("grades go with no style, and only in a maze with a goal")
            style = {"style": self.style} if self.style else {}
            return api.demonstrate(maze, seed=seed, count=self.demonstration_count, **style)
        return generate_graded_demonstrations(maze, self.grades, self.demonstration_count, seed)


@dataclass(frozen=True, eq=False)
class Condition:
    levels: dict[str, Level]  # by factor
    run_config: RunConfig
    demonstration_spec: DemonstrationSpec | None
    generator_options: dict[str, Level] | None  # if set, each seed generates its own maze
    project_settings: Mapping[str, Scalar]
    overrides: Mapping[str, Scalar]

    def create_run_config(self, seed: int) -> RunConfig:
        """Return the run configuration for `seed`, with any generated maze and demonstrations."""
        run_config = self.run_config.model_copy(update={"seed": seed})
        if self.generator_options is not None:
            maze = generate_project(self.generator_options, seed).maze
            run_config = run_config.replace_fields(
                maze=maze, settings=run_config.settings | self._get_settings(maze)
            )
        if self.demonstration_spec:
            run_config = run_config.replace_fields(
                demonstrations=self.demonstration_spec.generate_demonstrations(
                    run_config.maze, seed
                )
            )
        return run_config

    def _get_settings(self, maze: Maze) -> dict[str, Scalar]:
        """Return the settings for `maze`, if its layout can affect their defaults."""
        settings_type = registry.get_algorithm(self.run_config.algorithm).settings
        if not settings_type.gamma_setting:
            return {}
        settings = settings_type.resolve_settings(maze, self.project_settings, self.overrides)
        return {name: value for name, value in settings if value is not None}

    def matches_selector(self, selector: Mapping[str, Sequence[Level]]) -> bool:
        """Return whether `selector` lists this condition's level for each factor, ignoring case."""
        level_names = {
            factor: format_setting(level).lower() for factor, level in self.levels.items()
        }
        return all(
            level_names.get(factor, "")
            in (format_setting(level).lower() for level in selector[factor])
            for factor in selector
        )

    def format_title(self, factors: Collection[str]) -> str:
        """Return a title that lists this condition's levels of `factors`."""
        parts = []
        for factor in filter(self.levels.__contains__, factors):
            level = self.levels[factor]
            is_self_describing = isinstance(level, str) and level not in ("on", "off", "none")
            parts.append(
                format_level(factor, level)
                if is_self_describing
                else f"{factor} {format_setting(level)}"
            )
        return ", ".join(parts)

    def execute_run(
        self,
        condition_index: int,
        seed: int,
        curves: Collection[str] | None,
        should_stop: Callable[[], bool],
    ) -> RunRecord | None:
        """Run `seed` and return its record, with the curves named in `curves` (None for all).

        Return None if `should_stop`, which is polled after each slice, returns true.
        """
        try:
            run = Run(self.create_run_config(seed))
            _collect_garbage_once()
            for progress in run.iter_slices():
                if not progress.stop and should_stop():
                    return None
            result = run.get_result(brief=True)
            return RunRecord(
                condition_index,
                seed,
                compute_metrics(result, run.get_memory_bytes()),
                extract_traces(result, curves),
            )
        except Exception as error:
            error_message = (
                error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            )
            return RunRecord(condition_index, seed, error_message=str(error_message))


@cache
def _collect_garbage_once() -> None:
    """Run the full collection that the imports made due, so that no run's time includes it."""
    if gc.isenabled():  # the GUI disables it, and collects on a dedicated thread
        gc.collect()
