"""Moving AI benchmark maps and scenarios. Their coordinates are (x, y), where x is the column."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np

from mazebench.core.errors import InputError
from mazebench.io.filesystem import add_error_context
from mazebench.io.mazes.legends import load_legends
from mazebench.io.mazes.rows import Line, create_line_error
from mazebench.io.mazes.sections import split_sections
from mazebench.io.mazes.symbol_grid import SymbolGrid, create_legend
from mazebench.io.mazes.titles import check_titles
from mazebench.worlds.maze import Maze, check_size
from mazebench.worlds.tiles import Tile
lazy from mazebench.evaluation.paths import find_shortest_paths
lazy from mazebench.worlds.gridworld.engine import Grid

_HEADER = re.compile(
    r"(?im)^\s*?type\s+\w+\s+(height|width)\s+(\d{1,9})\s+(?:height|width)\s+(\d{1,9})\s+map\s*$"
)
_VERSION = re.compile(r"(?im)^version [\d.]+\s*$")
_SCENARIO = re.compile(r"\s*\d+\s+(\S.*?)" + r"\s+(\d{1,9})" * 6 + r"(\s+\S+)?\s*")


def parse_map(source_lines: Sequence[Line]) -> SymbolGrid | None:
    """Return the map in `source_lines`, or None if they have no Moving AI header."""
    content = [line for line in source_lines if line[1].strip()]
    head = "\n".join(text[:100] for _, text in content[:20])
    if not (header := _HEADER.search(head)):
        return None
    check_titles(content[: head.count("\n", 0, header.start())], ".@T")
    rows, columns = (
        int(size) for size in header.groups()[1:][:: 1 if header[1].lower() == "height" else -1]
    )
    check_size(rows, columns)
    body = content[head.count("\n", 0, header.end()) + 1 :]
    lines = [text.strip().upper() for _, text in body]
    reason = f"is not one of the {rows} rows of {columns} that the header declares"
    for index, text in enumerate(lines):
        if index >= rows or len(text) != columns:
            raise create_line_error(body[index], reason)
    if len(lines) < rows:
        raise InputError(f"its map is not the {rows} rows of {columns} that its header says")
    cells = np.frombuffer("".join(lines).encode("utf-32-le"), np.uint32)
    return replace(
        SymbolGrid.from_codes(cells.reshape(rows, -1)),
        legend=create_legend(load_legends()["formats"]["movingai"]),
    )


def parse_scenario(text: str, path: Path, read_file: Callable[[Path], str]) -> SymbolGrid | None:
    """Return the map of the first scenario in `text`, or None if it is not a scenario file.

    The map file must be in the same directory as `path`; `read_file` loads it.
    """
    if not (version := _VERSION.search(text[:200])):
        return None
    first_line = text[version.end() :].strip().partition("\n")[0][:1000]
    if not (scenario := _SCENARIO.fullmatch(first_line)):
        raise InputError("its first scenario is not a bucket, a map, its size, a start and a goal")
    lines = [line for line in enumerate(text.splitlines(), 1) if line[1].strip()]
    title_count = len([line for line in text[: version.start()].splitlines() if line.strip()])
    if rule_lines := split_sections(text[: version.start()]).rule_lines:
        raise InputError(f"line {min(rule_lines)}: a scenario file cannot have rules")
    for line in lines[title_count + 1 :]:
        if not _SCENARIO.fullmatch(line[1][:1000]):
            raise create_line_error(line, "is not a scenario")
    name = PureWindowsPath(scenario[1]).name  # which takes either kind of slash
    candidates = [
        path.parent / filename
        for filename in (name, path.stem, f"{path.stem}.map")
        if "\0" not in filename
    ]
    if not (map_path := next(filter(Path.is_file, candidates), None)):
        raise InputError(f"its map, {name}, must be in the same folder")
    with add_error_context(map_path.name):
        symbol_grid = parse_map(list(enumerate(read_file(map_path).splitlines(), 1)))
    columns, rows, *coordinates = map(int, scenario.groups()[1:7])
    if not symbol_grid or symbol_grid.indices.shape != (rows, columns):
        raise InputError(f"{map_path.name} is not the {rows}×{columns} map that it is for")
    endpoints = {
        Tile.START: [(coordinates[1], coordinates[0])],
        Tile.GOAL: [(coordinates[3], coordinates[2])],
    }
    # Raises InputError if the start or the goal is outside the map or in a wall.
    Maze(tiles=symbol_grid.to_tiles(symbol_grid.legend)).with_unique_tiles(
        {tile: cells[0] for tile, cells in endpoints.items()}
    )
    return replace(symbol_grid, endpoints=endpoints)


def format_map(maze: Maze) -> str:
    """Return `maze` as a `.map` file, with holes as obstacles and all terrain as ground."""
    symbols = np.where(np.isin(maze.tiles, (Tile.WALL, Tile.HOLE)), ord("@"), ord(".")).astype(
        np.uint8
    )
    lines = "".join(f"{row.tobytes().decode()}\n" for row in symbols)
    return f"type octile\nheight {maze.shape[0]}\nwidth {maze.shape[1]}\nmap\n{lines}"


def format_scenario(maze: Maze, map_name: str) -> str:
    """Return a scenario on `map_name` for the closest start and goal of `maze`.

    The octile length is written as 0.
    """
    first_endpoints = [np.argmax(maze.tiles == tile.value) for tile in (Tile.START, Tile.GOAL)]
    path = next(iter(find_shortest_paths(Grid.from_maze(maze)).paths), first_endpoints)
    coordinates = (
        coordinate
        for cell in (path[0], path[-1])
        for coordinate in divmod(int(cell), maze.shape[1])[::-1]
    )
    return (
        "version 1\n"
        + "\t".join(map(str, (0, map_name, *maze.shape[::-1], *coordinates, 0)))
        + "\n"
    )
