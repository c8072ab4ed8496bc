"""The public API: load, solve, demonstrate and train on a world."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from mazebench.algorithms import registry
from mazebench.algorithms.spec import AlgorithmSpec, PluginSource
from mazebench.core.errors import InputError as InputError
from mazebench.core.errors import create_unknown_name_error
from mazebench.demonstrations.demonstration import (
    Demonstration,
    Preference,
    check_demonstration_types,
    merge_preferences,
)
from mazebench.demonstrations.settings import resolve_demonstrator_settings
from mazebench.io.demonstration_jsonl import read_demonstrations
from mazebench.io.filesystem import add_error_context, check_not_input, check_output_path
from mazebench.io.mazes.reader import LegendArgument, read_maze
from mazebench.io.presets import load_presets
from mazebench.io.project import SUFFIX, Project, read_project
from mazebench.reward_analysis.candidate import Candidate
from mazebench.training.candidates import (
    create_learned_candidate,
    create_true_candidate,
    get_latest_inverse_runs,
    get_results_gamma,
)
from mazebench.training.result import Result
from mazebench.training.run_config import AlgorithmConfig, RunConfig
from mazebench.worlds.gridworld.generator_config import GeneratorConfig
from mazebench.worlds.maze import Cell, Maze
from mazebench.worlds.tiles import Tile
lazy from mazebench.demonstrations import demonstrator
lazy from mazebench.demonstrations.merge import merge_demonstrations
lazy from mazebench.evaluation import minigrid_score
lazy from mazebench.evaluation.optimum import compute_optimal_return
lazy from mazebench.evaluation.paths import find_shortest_paths
lazy from mazebench.io.mazes import writer
lazy from mazebench.reward_analysis.analysis import AmbiguityAnalysis
lazy from mazebench.reward_analysis.evidence import Evidence
lazy from mazebench.reward_analysis.maze_mdp import check_gamma
lazy from mazebench.training.method_comparison import MethodComparison
lazy from mazebench.training.reward_evaluation import RewardEvaluation
lazy from mazebench.training.run import Run
lazy from mazebench.worlds.gridworld import generators
lazy from mazebench.worlds.gridworld.engine import Grid
lazy from mazebench.worlds.minigrid.minigrid_envs import load_task

WorldLike = Project | Maze | str | PathLike[str]
FilePath = str | PathLike[str]
DemonstrationSource = Sequence[Demonstration] | Sequence[FilePath] | FilePath


def load(
    world: WorldLike,
    *,
    legend: LegendArgument = None,
    start: Cell | None = None,
    goal: Cell | None = None,
) -> Project:
    """Return the project for `world`: a preset name, MiniGrid id, project or maze file.

    `legend` maps a maze file's symbols to tiles. `start` and `goal` replace any existing ones.
    """
    if legend and not is_maze_file(world):
        raise InputError("a legend is for a maze file, not for a preset, a task or a project")
    project = Project(maze=read_maze(Path(str(world)), legend)) if legend else _load_project(world)
    overrides = {Tile.START: start, Tile.GOAL: goal}
    return (
        project.replace_fields(maze=project.maze.with_unique_tiles(overrides))
        if start or goal
        else project
    )


def list_input_files(world: WorldLike) -> list[Path]:
    """Return the file that `world` names; nothing for a preset, a task or a loaded world."""
    is_file = isinstance(world, str | PathLike) and not (
        is_task_id(world) or world in load_presets()
    )
    return [Path(str(world))] if is_file else []


def is_maze_file(world: WorldLike) -> bool:
    """Return whether `world` names a file that is not a project."""
    return any(not is_project_file(path) for path in list_input_files(world))


def _load_project(world: WorldLike) -> Project:
    if isinstance(world, Project | Maze):
        return world if isinstance(world, Project) else Project(maze=world)
    if is_task_id(world):
        maze = load_task(str(world))
        project = (
            load_presets()[maze.task].project if maze.task in load_presets() else Project(maze=maze)
        )
        return project.replace_fields(maze=maze, algorithm="t-rex" if maze.is_compiled else "ppo")
    if isinstance(world, str) and world in load_presets():
        return load_presets()[world].project
    path = Path(world)
    if is_project_file(path):
        return read_project(path)
    if str(world) == path.stem and not os.access(path, os.F_OK):
        raise create_unknown_name_error("world", str(world), load_presets())
    return Project(maze=read_maze(path))


def is_task_id(world: object) -> bool:
    """Return whether `world` is a MiniGrid or BabyAI id; a file name has a suffix."""
    return isinstance(world, str) and bool(re.fullmatch(r"(?i)(minigrid|babyai)-[\w-]+", world))


def is_project_file(path: Path) -> bool:
    """Return whether `path` has the project suffix or is a ZIP archive."""
    return path.suffix.lower() == SUFFIX or is_zipfile(path)


def convert(world: WorldLike, path: str | PathLike[str], *, force: bool = False) -> list[str]:
    """Write the maze of `world` to `path`, and return what that format cannot store.

    The suffix selects the format. An existing file is replaced only if `force` is set.
    """
    return write_world(load(world), Path(path), force, list_input_files(world))


def write_world(project: Project, path: Path, force: bool, inputs: Sequence[Path]) -> list[str]:
    """Do `convert` for a loaded `project`. Of its `inputs`, only a project can be replaced."""
    files = {} if path.suffix.lower() == SUFFIX else writer.encode_maze_files(project.maze, path)
    for output_path in files:
        check_not_input(output_path, inputs)
    for output_path in files or [path]:
        check_output_path(output_path, force)
    if not files:
        project.save(path)
    writer.write_files(files)
    return writer.list_unsupported_features(project.maze, path)


def generate(kind: str = "perfect", **options: object) -> Project:
    """Return a random maze of `kind`. `options` are `rows`, `columns`, `mud` and `seed`."""
    return Project(
        maze=generators.generate_maze(GeneratorConfig.from_values({"kind": kind, **options}))
    )


@dataclass(frozen=True)
class Solution:
    rows: int
    columns: int
    shortest_path: int | None
    optimal_return: float | None


def solve(
    world: WorldLike, *, start: Cell | None = None, goal: Cell | None = None, step: int = 0
) -> Solution:
    """Return the exact solution of `world` after its timed changes up to `step`.

    `start` and `goal` replace the maze's own.
    """
    maze = load(world).maze.at_step(step).replace_fields(changes=())
    if maze.vehicle:
        raise InputError(f"there is no exact answer for {maze.vehicle}; train linear-q instead")
    maze = maze.with_unique_tiles({Tile.START: start, Tile.GOAL: goal})
    maze.check_playable()
    if maze.has_heading:
        return Solution(*maze.shape, *minigrid_score.solve_heading_world(maze))
    grid = Grid.from_maze(maze)
    return Solution(*maze.shape, find_shortest_paths(grid).length, compute_optimal_return(grid))


def demonstrate(world: WorldLike, *, seed: int = 0, **script: object) -> list[Demonstration]:
    """Return scripted demonstrations in `world`, generated from `seed`.

    The `script` options are `count`, `skill` and `style`.
    """
    maze = (project := load(world)).maze
    return list(
        demonstrator.generate_demonstrations(
            maze, resolve_demonstrator_settings(maze, script, project.script), seed
        )
    )


def load_demonstrations(path: str | PathLike[str]) -> tuple[Demonstration, ...]:
    """Return the demonstrations in `path`, a JSON Lines file or a project."""
    path = Path(path)
    return read_project(path).demonstrations if is_project_file(path) else read_demonstrations(path)


def load_learner(path: str | PathLike[str]) -> list[str]:
    """Execute the Python file `path`, register its Agent classes and return their names."""
    with add_error_context(path):
        code = Path(path).read_bytes()
    return registry.load_plugin(PluginSource(str(Path(path).absolute()), code))


def load_evidence(
    project: Project, demos: DemonstrationSource | None
) -> tuple[Sequence[Demonstration], Sequence[Preference]]:
    """Return the demonstrations in `demos`, and the preferences of any project files among them.

    If `demos` is None, both are those of `project`.
    """
    if demos is None:
        return project.demonstrations, project.preferences
    items: list[Any] = [demos] if isinstance(demos, str | PathLike) else list(demos)
    if not (items and all(isinstance(item, str | PathLike) for item in items)):
        check_demonstration_types(items)
        return items, ()
    groups, preferences = [], list[Preference]()
    for path in map(Path, items):
        source = read_project(path) if is_project_file(path) else None
        groups.append(source.demonstrations if source else read_demonstrations(path))
        preferences = merge_preferences(preferences, source.preferences if source else ())
        if not (groups[-1] or (source and source.preferences)):
            raise InputError(f"{path}: has no demonstrations")
    if len(groups) == 1:
        return groups[0], preferences

    return merge_demonstrations(project.maze, groups), preferences


def create_run_config(
    project: Project,
    algorithm: str | None,
    demos: DemonstrationSource | None,
    seed: int | None,
    settings: Mapping[str, object],
    preferences: Sequence[Preference] | None = None,
) -> RunConfig:
    """Return a validated RunConfig. Arguments that are None default to those of `project`."""
    if not algorithm and (
        load_error := registry.get_algorithm_or_placeholder(project.algorithm).settings.load_error
    ):
        raise InputError(load_error)
    _check_evidence_used(registry.get_algorithm(algorithm or project.algorithm), demos, preferences)
    demonstrations, loaded_preferences = load_evidence(project, demos)
    if preferences is None:
        preferences = merge_preferences(project.preferences, loaded_preferences)
    return RunConfig.from_inputs(
        project.maze,
        algorithm or project.algorithm,
        project_settings=project.settings,
        overrides=settings,
        seed=project.seed if seed is None else seed,
        demonstrations=demonstrations,
        preferences=preferences,
    )


def _check_evidence_used(
    algorithm: AlgorithmSpec,
    demos: DemonstrationSource | None,
    preferences: Sequence[Preference] | None,
) -> None:
    """Refuse `demos` or `preferences` that `algorithm` would ignore."""
    if demos and not algorithm.min_demonstrations:
        alternative = "t-rex with solver=ppo" if algorithm.name == "ppo" else "t-rex"
        raise InputError(
            f"{algorithm.title} does not learn from demonstrations; "
            f"leave out demos, or use an algorithm that does, such as {alternative}"
        )
    if preferences and not algorithm.uses_preferences:
        raise InputError(
            f"{algorithm.title} does not learn from preferences; leave them out, or use t-rex"
        )


def add_unused_setting_notes(
    result: Result, project: Project, overrides: Collection[str]
) -> Result:
    """Return `result` with a note for each non-default one of `overrides` that had no effect."""
    run_config, notes = result.recipe, list(result.snapshot.notes)
    settings_type = registry.get_algorithm(run_config.algorithm).settings
    settings = settings_type.from_values(run_config.settings)
    for name in overrides:
        condition = settings_type.get_specs()[name].control.only_with
        if not condition or settings.is_active(name):
            continue
        others = {other: run_config.settings[other] for other in overrides if other != name}
        defaults = settings_type.resolve_settings(project.maze, project.settings, others)
        if getattr(defaults, name) != run_config.settings[name]:
            selector, expected = condition
            notes.append(
                f"{name} has no effect with {selector}={run_config.settings[selector]}; "
                f"it needs {selector}={expected}."
            )
    return result.replace_fields(snapshot=result.snapshot.replace_fields(notes=tuple(notes)))


def start(
    world: WorldLike,
    algorithm: str | None = None,
    *,
    demos: DemonstrationSource | None = None,
    preferences: Sequence[Preference] | None = None,
    seed: int | None = None,
    **settings: object,
) -> Run:
    """Return a Run at step 0, to advance and modify manually. Arguments are as for `train`."""
    return Run(create_run_config(load(world), algorithm, demos, seed, settings, preferences))


def train(
    world: WorldLike,
    algorithm: str | None = None,
    *,
    demos: DemonstrationSource | None = None,
    preferences: Sequence[Preference] | None = None,
    seed: int | None = None,
    **settings: object,
) -> Result:
    """Train `algorithm` in `world` to completion, and return the result.

    `algorithm`, `demos`, `preferences` and `seed` default to the project's. `settings` override the
    project's settings.
    """
    run_config = create_run_config(
        project := load(world), algorithm, demos, seed, settings, preferences
    )
    return add_unused_setting_notes(Run(run_config).finish(), project, settings)


def create_comparison_config(
    project: Project, algorithm_config: AlgorithmConfig, demos: DemonstrationSource | None = None
) -> RunConfig:
    """Return the RunConfig for `algorithm_config` in a comparison, without control runs."""
    run_config = create_run_config(
        project, algorithm_config.algorithm, demos, None, algorithm_config.settings
    )
    settings = (
        registry.get_algorithm(run_config.algorithm)
        .settings.from_values(run_config.settings)
        .without_controls()
    )
    return run_config.replace_fields(settings=dict(settings))


def create_method_comparison(
    project: Project,
    demos: DemonstrationSource | None,
    seed: int | None,
    settings: Mapping[str, object],
) -> MethodComparison:
    """Return a comparison of all applicable inverse methods, each given the `settings` it takes."""
    inverse_algorithms = [
        algorithm for algorithm in registry.ALGORITHMS.values() if algorithm.min_demonstrations
    ]
    known_names = {
        name: None
        for algorithm in inverse_algorithms
        for name in algorithm.settings.get_adjustable_names()
    }
    for name in settings.keys() - known_names.keys():
        raise create_unknown_name_error("setting", name, known_names)
    demonstrations, loaded_preferences = load_evidence(project, demos)
    project = project.replace_fields(
        maze=project.maze.replace_fields(changes=()),
        preferences=merge_preferences(project.preferences, loaded_preferences),
    )
    run_configs, left_out = [], {}
    for algorithm in inverse_algorithms:
        overrides = {
            name: settings[name]
            for name in algorithm.settings.get_adjustable_names()
            if name in settings
        }
        overrides = dict(
            algorithm.settings.resolve_settings(
                project.maze, project.settings, overrides
            ).without_controls()
        )
        try:
            run_configs.append(
                create_run_config(project, algorithm.name, demonstrations, seed, overrides)
            )
        except InputError as error:
            left_out[algorithm.name] = str(error)
    if not run_configs:
        raise InputError(
            list(left_out.values())[-1]
            if demonstrations
            else "it takes demonstrations: give --demos"
        )
    return MethodComparison(run_configs, left_out)


def side_by_side(
    world: WorldLike,
    *,
    demos: DemonstrationSource | None = None,
    edited: WorldLike | None = None,
    seed: int | None = None,
    **settings: object,
) -> MethodComparison:
    """Run every applicable inverse method on `demos`, and return the comparison.

    Each method is also evaluated from new starts and in `edited`, which defaults to `world` with an
    added wall. `seed` and `settings` are as for `train`.
    """
    comparison = create_method_comparison(load(world), demos, seed, settings)
    for _ in comparison.train_methods(None if edited is None else load(edited).maze):
        pass
    return comparison


def explain(
    world: WorldLike,
    *,
    demos: DemonstrationSource | None = None,
    preferences: Sequence[Preference] | None = None,
    candidates: Sequence[Candidate | Result] | None = None,
    gamma: float | None = None,
    start: Cell | None = None,
) -> AmbiguityAnalysis:
    """Return an analysis of which `candidates` explain `demos` and `preferences`.

    Arguments that are None default to the project's. If it has no candidates, they are the true
    reward and the rewards of its inverse runs. `gamma` defaults to that of any results among the
    candidates.
    """
    project = load(world)
    maze, (demonstrations, loaded_preferences) = project.maze, load_evidence(project, demos)
    if preferences is None:
        preferences = loaded_preferences
    evidence = Evidence.from_demonstrations(maze, demonstrations, preferences)
    if candidates is None:
        learned = (
            run for run in get_latest_inverse_runs(project.runs, maze) if run.reward is not None
        )
        fitted = [candidate.resize_to(maze.shape) for candidate in project.candidates]
        candidates = fitted or [create_true_candidate(maze), *learned]
    if not all(isinstance(candidate, Candidate | Result) for candidate in candidates):
        raise InputError("candidates must be a list of mazebench.Candidate, or of results")
    if gamma is None:
        runs = [candidate for candidate in candidates if isinstance(candidate, Result)]
        gamma = get_results_gamma(runs) if runs else project.discount
    check_gamma(gamma)
    resolved = [
        create_learned_candidate(candidate, gamma) if isinstance(candidate, Result) else candidate
        for candidate in candidates
    ]
    return AmbiguityAnalysis(maze, evidence, resolved, gamma, start)


def repeat(result: Result) -> Result:
    """Reproduce the run of `result`, including its live changes, and return the new result."""
    return Run(result.recipe).finish(result.last_step)


def examine(result: Result) -> RewardEvaluation:
    """Return an evaluation of the reward in `result` on demonstrations and unseen episodes."""
    return RewardEvaluation(result)
