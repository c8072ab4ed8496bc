"""The native text format: a grid of symbols, then any rules, then a grid per timed change."""

import re
from dataclasses import replace

import numpy as np

from mazebench.core.errors import InputError
from mazebench.core.settings import format_setting
from mazebench.core.values import AnyArray
from mazebench.io.filesystem import add_error_context
from mazebench.io.mazes.literals import parse_literal
from mazebench.io.mazes.rows import Line, check_single_maze, is_blank
from mazebench.io.mazes.sections import Sections, apply_rules, split_sections
from mazebench.io.mazes.symbol_grid import SymbolGrid
from mazebench.io.mazes.text_grid import parse_grid
from mazebench.worlds.maze import Maze, TimedChange
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import (
    COLOURS,
    COMPASS_SYMBOLS,
    COMPASS_TILES,
    KINDS,
    Tile,
    get_tile_colour,
    get_tile_kind,
)

HEADING_SYMBOLS = {
    "L": Tile.LAVA,
    "K": Tile.KEY,
    "D": Tile.DOOR,
    "X": Tile.LOCKED_DOOR,
    "/": Tile.OPEN_DOOR,
    "O": Tile.BALL,
}
SYMBOLS = COMPASS_SYMBOLS + "".join(HEADING_SYMBOLS)

_CODES = bytes(tile.get_code() for tile in (*COMPASS_TILES, *HEADING_SYMBOLS.values()))
_KIND_TO_SYMBOL = bytes.maketrans(KINDS[list(_CODES)].tobytes(), SYMBOLS.encode())
_CELL = re.compile(r"(\d{1,9})\s*[,;\t]\s*(\d{1,9})")


def format_maze(maze: Maze, separator: str = "") -> str:
    """Return `maze` as text with `separator` between cells; for a MiniGrid task, its example."""
    maze = maze.to_editable() if maze.task else maze
    rules = maze.rules.model_dump(exclude_defaults=True)
    rules = {name: rules[name] for name in filter(maze.rules.is_active, rules)}
    parts = [
        _format_grid(maze.tiles, separator),
        "".join(f"{name} = {format_setting(rules[name])}\n" for name in rules),
    ]
    parts += [
        f"at step {change.step}\n{_format_grid(change.tiles, separator)}" for change in maze.changes
    ]
    return "\n".join(filter(None, parts))


def _format_grid(tiles: AnyArray, separator: str) -> str:
    """Return the rows of `tiles`, then the cells of any objects with a non-default colour."""
    lines = [
        separator.join(row.tobytes().translate(_KIND_TO_SYMBOL).decode()) for row in KINDS[tiles]
    ]
    recoloured_cells = np.argwhere(~np.isin(tiles, list(_CODES))).tolist()
    for colour in COLOURS:
        if cells := [
            f"{row},{column}"
            for row, column in recoloured_cells
            if get_tile_colour(tiles[row, column]) == colour
        ]:
            lines.append(f"{colour} = {' '.join(cells)}")
    return "\n".join(lines) + "\n"


def get_symbol(code: int) -> str:
    """Return the symbol of the tile `code`, prefixed with its colour unless that is the default."""
    symbol = bytes([KINDS[code]]).translate(_KIND_TO_SYMBOL).decode()
    return symbol if code in _CODES else f"{get_tile_colour(code)} {symbol}"


def parse_maze(text: str) -> Maze:
    """Return the maze in `text`, which must use only the native symbols."""
    return create_native_maze(split_sections(text))


def create_native_maze(sections: Sections) -> Maze:
    """Return the maze in `sections`, whose grids must use only the native symbols."""
    rules = apply_rules(Rules(), sections.rules)
    layouts = {
        step: _parse_tiles(sections.grids[step], sections.rule_lines, rules.moves)
        for step in sorted(sections.grids)
    }
    for line in sections.colours:
        with add_error_context(f"line {line.line_number}"):
            _apply_colour(layouts[line.step], line.colour, line.cells)
    changes = [TimedChange(step=step, tiles=layouts[step]) for step in list(layouts)[1:]]
    return Maze(tiles=layouts[0], rules=rules, changes=tuple(changes))


def get_native_legend(moves: str = "compass") -> dict[str, int]:
    """Return the legend for `moves`.

    Only a heading maze has the heading symbols, since other formats use X for wall and O for floor.
    """
    return dict(zip(SYMBOLS if moves == "heading" else COMPASS_SYMBOLS, _CODES, strict=False))


def _apply_colour(tiles: AnyArray, colour: str, text: str) -> None:
    if _CELL.sub("", text).strip("(),; \t"):
        raise InputError(f"{colour} must list cells as row,column, like 1,2 3,4")
    for row, column in (map(int, coordinates) for coordinates in _CELL.findall(text)):
        if not get_tile_colour(tiles[row : row + 1, column : column + 1].max(initial=0)):
            raise InputError(f"there is no key, door or ball at {row},{column} to be {colour}")
        tiles[row, column] = get_tile_kind(tiles[row, column]).get_code(colour)


def _parse_tiles(lines: list[Line], rule_lines: set[int], moves: str) -> AnyArray:
    legend = get_native_legend(moves)
    symbol_grid = parse_literal(lines) or parse_grid(lines, rule_lines, "".join(legend))
    if "." not in symbol_grid.symbols:
        legend[" "] = Tile.FLOOR
    for index, symbol in enumerate(symbol_grid.symbols):
        if symbol not in legend:
            hint = 'walls are "#", floor is "."'
            if symbol in HEADING_SYMBOLS:
                hint += '; lava, keys, doors and balls need a line "moves = heading"'
            rows_below = len(symbol_grid.indices) - np.argwhere(symbol_grid.indices == index)[0, 0]
            content = [line_number for line_number, text in lines if not is_blank(text)]
            line_number = content[-min(rows_below, len(content))]
            raise InputError(f'line {line_number}: unknown tile "{symbol[:20]}" ({hint})')
    tiles = symbol_grid.to_tiles(legend)
    check_single_maze(tiles, symbol_grid.breaks)
    return tiles


def create_native_grid(maze: Maze) -> SymbolGrid:
    """Return `maze` as a SymbolGrid with native symbols and a complete legend."""
    codes = np.flatnonzero(np.bincount(maze.tiles.ravel())).tolist()
    symbol_grid = SymbolGrid.from_codes(maze.tiles, {code: get_symbol(code) for code in codes})
    return replace(symbol_grid, legend={get_symbol(code): code for code in codes}, base_maze=maze)
