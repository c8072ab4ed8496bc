"""The built-in preset projects."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any

from mazebench.io.mazes.native_text import parse_maze
from mazebench.io.project import Project
from mazebench.io.resources import get_resource_directory
from mazebench.worlds.maze import Maze

DEFAULT_PRESET = "dyna-maze"


@dataclass(frozen=True)
class Preset:
    title: str
    project: Project


@cache
def load_presets() -> dict[str, Preset]:
    """Return the presets in `presets.toml`, by name."""
    table = tomllib.loads((get_resource_directory() / "presets.toml").read_text(encoding="utf-8"))
    return {
        name: Preset(
            entry.pop("title"), Project(maze=_create_world(name, entry.pop("maze", "")), **entry)
        )
        for name, entry in table.items()
    }


def _create_world(name: Any, text: str) -> Maze:
    return parse_maze(text) if text else Maze.from_vehicle(name)
