"""Options shared by several commands, and their parsers."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mazebench.core.errors import InputError
lazy from mazebench import api
lazy from mazebench.io.project import Project
lazy from mazebench.worlds.maze import Maze

WORLD_HELP = "A preset's name, a MiniGrid id, a project, or a maze file."
WorldArgument = Annotated[str, Argument(metavar="WORLD", help=WORLD_HELP)]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object.")]
ForceOption = Annotated[bool, Option("--force", help="Replace the --out file if it exists.")]
ForceArgumentOption = Annotated[bool, Option("--force", help="Replace OUT if it exists.")]
LearnersOption = Annotated[
    list[Path] | None,
    Option("--learner", metavar="FILE", help="Run this Python file, and add its learner."),
]
LegendOption = Annotated[
    str | None, Option(metavar="SYMBOL=TILE,…", help='What a file leaves open, like "1=wall".')
]
StartOption = Annotated[str | None, Option(metavar="R,C", help="Start here, and nowhere else.")]
GoalOption = Annotated[str | None, Option(metavar="R,C", help="End here, and nowhere else.")]
SettingsOption = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting; give any number.")
]
DemosOption = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Demonstrations: JSON Lines, or a project. Repeat to combine."),
]
SeedOverrideOption = Annotated[int | None, Option(min=0, help="The world's own, or 0.")]
SeedOption = Annotated[int, Option(min=0, help="The same seed gives the same result.")]


def load_world(
    world: str | Maze, legend: str | None, start: str | None, goal: str | None
) -> Project:
    """Return `world` as a project, applying the `legend`, `start` and `goal` option values."""
    return api.load(
        world, legend=legend, start=parse_cell("--start", start), goal=parse_cell("--goal", goal)
    )


def require_playable(name: str, project: Project) -> Project:
    """Return `project`, or raise InputError for world `name` if it lacks a start or a goal."""
    if missing_requirement := project.maze.get_missing_requirement(include_changes=False):
        raise InputError(
            f"{name}: {missing_requirement}; give cells with --start R,C and --goal R,C"
        )
    return project


def load_learners(paths: list[Path] | None) -> list[str]:
    """Load each learner file in `paths`, and return the algorithm names that they define."""
    names = []
    for path in paths or ():
        names += api.load_learner(path)
    return names


def drop_none_values(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def parse_cell(option: str, text: str | None) -> tuple[int, int] | None:
    """Parse `text` as (row, column), or return None for None. Errors name `option`."""
    if text is None:
        return None
    if not (match := re.fullmatch(r"[\s(]*(-?\d{1,9})\s*,\s*(-?\d{1,9})[\s)]*", text)):
        raise InputError(f'{option} must be row,column like 2,0, not "{text}"')
    return int(match[1]), int(match[2])


def parse_settings(assignments: list[str] | None) -> dict[str, str]:
    """Parse the KEY=VALUE `assignments` of `--set` into a dict, rejecting duplicate keys."""
    settings: dict[str, str] = {}
    for name, value in map(_parse_setting, assignments or ()):
        if name in settings:
            raise InputError(f'--set gives {name} twice, as "{settings[name]}" and "{value}"')
        settings[name] = value
    return settings


def _parse_setting(assignment: str) -> tuple[str, str]:
    name, separator, value = assignment.partition("=")
    if not separator:
        raise InputError(f'--set must be KEY=VALUE like alpha=0.5, not "{assignment}"')
    return name.strip().lower().replace("-", "_"), value
