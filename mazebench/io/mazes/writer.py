"""Maze file writer. The filename's suffix selects the format."""

from pathlib import Path

import numpy as np

from mazebench.core.errors import InputError
from mazebench.io.filesystem import write_atomically
from mazebench.io.mazes import movingai, native_images
from mazebench.io.mazes.native_text import format_maze
from mazebench.worlds.maze import Maze
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import Tile

FILE_TYPES = {
    ".txt": "Mazes as text",
    ".csv": "CSV tables",
    ".png": "PNG pictures",
    ".svg": "SVG drawings",
    ".map": "Moving AI maps",
}


def encode_maze_files(maze: Maze, path: Path) -> dict[Path, bytes]:
    """Return the contents, by path, of the files that store `maze` at `path`.

    A Moving AI map has its start and goal in a second file.
    """
    if maze.vehicle:
        raise InputError(f"{maze.vehicle} is no maze, and cannot be written as one")
    maze, suffix = maze.to_editable() if maze.task else maze, path.suffix.lower()
    if suffix in ("", ".txt", ".csv"):
        return {path: format_maze(maze, "," * (suffix == ".csv")).encode()}
    if suffix in (".png", ".svg"):
        return {
            path: native_images.encode_png(maze)
            if suffix == ".png"
            else native_images.encode_svg(maze).encode()
        }
    if suffix != ".map":
        raise InputError(f"{path.name}: a maze's name must end in {', '.join(FILE_TYPES)}")
    if maze.has_heading:
        raise InputError("a Moving AI map cannot hold a heading maze")
    texts = {path: movingai.format_map(maze)}
    if not maze.get_missing_requirement(include_changes=False) and not maze.is_continuing:
        texts[path.with_name(f"{path.name}.scen")] = movingai.format_scenario(maze, path.name)
    return {file_path: text.encode() for file_path, text in texts.items()}


def list_unsupported_features(maze: Maze, path: Path) -> list[str]:
    """Return the features of `maze` that the format of `path` cannot store."""
    counts, suffix = np.bincount(maze.tiles.ravel(), minlength=Tile.LAVA), path.suffix.lower()
    features = {"timed changes": suffix in (".png", ".map") and bool(maze.changes)}
    if suffix == ".map":
        features |= {
            "rules": maze.rules != Rules(),
            "terrain": bool(counts[Tile.MUD :].any()),
            "holes, which are walls there": counts[Tile.HOLE] > 0,
            "all but one start and goal": max(counts[Tile.START], counts[Tile.GOAL]) > 1,
        }
    return [feature for feature, is_lost in features.items() if is_lost]


def write_files(files: dict[Path, bytes]) -> None:
    for path, content in files.items():
        with write_atomically(path) as file:
            file.write(content)
