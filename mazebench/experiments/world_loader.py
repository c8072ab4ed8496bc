"""Loading of a study's worlds, each with any demonstrations that the user recorded."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from mazebench import api
from mazebench.core.errors import InputError
from mazebench.demonstrations.dataset import DemonstrationDataset, replay_demonstrations
from mazebench.demonstrations.demonstration import (
    Demonstration,
    Preference,
    get_stages,
    merge_preferences,
)
from mazebench.demonstrations.merge import merge_demonstrations
from mazebench.experiments.spec import Level, WorldSpec
from mazebench.io.filesystem import add_error_context
from mazebench.io.presets import load_presets
from mazebench.io.project import SUFFIX, Project
from mazebench.worlds.gridworld.generator_config import MAX_SEED, GeneratorConfig
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile


class LoadedWorld(NamedTuple):
    name: str
    project: Project  # its demonstrations are in the order of their stages
    spec: WorldSpec  # as stored in the output directory
    needs_copy: bool  # whether the output directory needs a copy, to reproduce the study


class Recording(NamedTuple):
    """Demonstrations that are passed to a study separately from its file."""

    name: str
    demonstrations: Sequence[Demonstration]
    world: Maze | str | None  # the maze they were recorded in, or its name in the study
    is_required: bool = True  # whether it is an error if no world accepts them
    preferences: Sequence[Preference] = ()

    @classmethod
    def from_argument(cls, argument: str) -> Self:
        """Load the recording that `argument` names, as FILE or WORLD=FILE."""
        world, _, file = (
            ("", "", argument) if os.access(argument, os.F_OK) else argument.partition("=")
        )
        world, path = (world, Path(file)) if file else ("", Path(argument))
        if not api.is_project_file(path):
            return cls(argument, api.load_demonstrations(path), world or None)
        project = api.load(path)
        return cls(
            argument, project.demonstrations, world or project.maze, preferences=project.preferences
        )

    def targets_world(self, name: str, maze: Maze) -> bool:
        """Return whether the recording specifies the world `name` or `maze`, or specifies none."""
        if isinstance(self.world, Maze):
            return self.world.has_same_dynamics(maze)
        return self.world is None or self.world.lower() == name.lower()

    def matches_world(self, name: str, maze: Maze) -> bool:
        """Return whether the recording targets the world `name` and replays in `maze`."""
        return self.targets_world(name, maze) and _can_replay(maze, self.demonstrations)


def load_worlds(
    specs: Sequence[WorldSpec | tuple[str, Project]],
    directory: Path,
    recordings: Sequence[Recording],
) -> tuple[LoadedWorld, ...]:
    """Load `specs`, with paths relative to `directory`, and assign `recordings` to them."""
    named_projects = [
        (_get_world_name(spec), _load_project(spec, directory))
        if isinstance(spec, WorldSpec)
        else spec
        for spec in specs
    ]
    recordings_by_world, worlds = _assign_recordings(recordings, named_projects), []
    for number, (spec, (name, project)) in enumerate(zip(specs, named_projects, strict=True), 1):
        demonstrations, preferences = project.demonstrations, list(project.preferences)
        if assigned := recordings_by_world.get(name):
            demonstrations = merge_demonstrations(
                project.maze, [recording.demonstrations for recording in assigned]
            )
            for recording in assigned:
                preferences = merge_preferences(preferences, recording.preferences)
        staged = (
            demonstration.replace_fields(stage=stage)
            for demonstration, stage in zip(demonstrations, get_stages(demonstrations), strict=True)
        )
        ordered = sorted(staged, key=lambda demonstration: demonstration.stage or 0)
        settings = {
            setting: value for setting, value in project.settings.items() if setting != "stage"
        }
        project = project.replace_fields(
            demonstrations=ordered, preferences=preferences, settings=settings, runs=(), race=()
        )
        if demonstrations and isinstance(spec, WorldSpec) and spec.fresh:
            raise InputError(f"{name} is fresh for each seed, so it can take no recordings")
        if isinstance(spec, WorldSpec) and not (demonstrations or _is_file(spec)):
            worlds.append(LoadedWorld(name, project, spec, needs_copy=False))
        else:
            worlds.append(
                LoadedWorld(
                    name, project, WorldSpec(world=f"world-{number}{SUFFIX}", name=name), True
                )
            )
    return tuple(worlds)


def _assign_recordings(
    recordings: Sequence[Recording], named_projects: Sequence[tuple[str, Project]]
) -> dict[str, list[Recording]]:
    """Return the recordings of each world, by its name.

    A recording that fits several worlds goes to the one that has no other recording.
    """
    mazes = {name: project.maze for name, project in named_projects}
    groups: defaultdict[str, list[Recording]] = defaultdict(list)
    matches = [
        (recording, [name for name, maze in mazes.items() if recording.matches_world(name, maze)])
        for recording in recordings
    ]
    for recording, names in sorted(
        matches, key=lambda pair: (not pair[0].is_required, len(pair[1]))
    ):
        if recording.is_required and not names:
            raise InputError(
                f"it cannot take the demonstrations of {recording.name}: they replay in none of "
                f"its worlds{_describe_mismatch(recording, mazes)}"
            )
        targets = [name for name in names if name not in groups]
        if recording.is_required and not targets:
            targets = names
        if len(targets) > 1 and not isinstance(recording.world, Maze):
            raise InputError(
                f"{recording.name} replays in {' and '.join(targets)}: give its project, "
                f'or "{targets[-1]}={recording.name}"'
            )
        for name in targets:
            groups[name].append(recording)
    return groups


def _describe_mismatch(recording: Recording, mazes: Mapping[str, Maze]) -> str:
    """Return why `recording` does not replay in the first world that it may be for, if known."""
    for name, maze in mazes.items():
        if recording.targets_world(name, maze):
            try:
                replay_demonstrations(maze, recording.demonstrations)
            except InputError as error:
                return f"; in {name}, {error}"
    return ""


def _is_file(spec: WorldSpec) -> bool:
    return not (spec.world is None or spec.world in load_presets() or api.is_task_id(spec.world))


def _get_world_name(spec: WorldSpec) -> str:
    parts = [Path(spec.world).stem if _is_file(spec) and spec.world else spec.world]
    parts += [str(value) for value in (spec.generate or {}).values()]
    for preposition, cell in (("from", spec.start), ("to", spec.goal)):
        parts.append(cell and f"{preposition} {cell[0]},{cell[1]}")
    return spec.name or " ".join(filter(None, parts))


def generate_project(generator_options: Mapping[str, Level], run_seed: int = 0) -> Project:
    """Return a project generated from `generator_options`, with `run_seed` added to their seed."""
    config = GeneratorConfig.from_values(generator_options)
    options: dict[str, Any] = dict(config) | {"seed": (config.seed + run_seed) % (MAX_SEED + 1)}
    return api.generate(**options)


def _load_project(spec: WorldSpec, directory: Path) -> Project:
    if spec.world is None:
        project = generate_project(spec.generate or {})
    else:
        is_built_in = not (
            _is_file(spec) and (Path(spec.world).suffix or (directory / spec.world).exists())
        )
        project = api.load(spec.world if is_built_in else directory / spec.world)
    if spec.start or spec.goal:
        with add_error_context(_get_world_name(spec)):
            maze = project.maze.with_unique_tiles({Tile.START: spec.start, Tile.GOAL: spec.goal})
        project = project.replace_fields(maze=maze)
    if spec.demos:
        project = project.replace_fields(
            demonstrations=api.load_demonstrations(directory / spec.demos)
        )
    return project


def _can_replay(maze: Maze, demonstrations: Sequence[Demonstration]) -> bool:
    """Without a world fingerprint any actions may replay, so then one episode must terminate."""
    if not demonstrations:
        return False
    try:
        trajectories = DemonstrationDataset.from_demonstrations(maze, demonstrations).episodes
    except InputError:
        return False
    return any(trajectory.terminated for trajectory in trajectories) or all(
        demonstration.world for demonstration in demonstrations
    )
