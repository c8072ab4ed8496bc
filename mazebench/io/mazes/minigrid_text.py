"""Parser for a grid as MiniGrid prints it, with two characters per cell."""

import re
from collections.abc import Sequence
from dataclasses import replace
from textwrap import dedent

import numpy as np

from mazebench.io.mazes.legends import load_legends
from mazebench.io.mazes.rows import Line, create_line_error, find_breaks, is_blank
from mazebench.io.mazes.symbol_grid import SymbolGrid, create_legend
from mazebench.io.mazes.titles import check_titles
from mazebench.worlds.maze import Maze, check_size
from mazebench.worlds.minigrid.view import HEADINGS
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import COLOURS, Tile

AGENT_SYMBOLS = ">>", "VV", "<<", "^^"  # in the order of HEADINGS
_ROW = re.compile(r" *+([A-Z][RGBPY]|>>|VV|<<|\^\^|__)([A-Z][RGBPY]|>>|VV|<<|\^\^|__|  )*+ *")
# green and grey share an initial
COLOURS_BY_INITIAL = {colour[0].upper(): colour for colour in reversed(COLOURS)}


def parse_minigrid_text(source_lines: Sequence[Line]) -> SymbolGrid | None:
    """Return the grid in `source_lines`, or None if they are not MiniGrid's printed form."""
    if not any("WGWG" in text for _, text in source_lines):
        return None
    grid_lines = [line for line in source_lines if _ROW.fullmatch(line[1])]
    lines = dedent("\n".join(line for _, line in grid_lines)).splitlines()
    if len(lines) < 3:
        return None
    check_titles([line for line in source_lines if line[0] < grid_lines[0][0]], "WG")
    for line in source_lines:
        if line[0] > grid_lines[0][0] and not is_blank(line[1]) and not _ROW.fullmatch(line[1]):
            raise create_line_error(line, "is neither a row of a MiniGrid grid nor a rule")
    check_size(len(lines), width := max(len(line.rstrip()) for line in lines) // 2)
    cells = np.array([re.findall("..", line.ljust(2 * width))[:width] for line in lines])
    names, indices = np.unique(cells, return_inverse=True)
    symbol_grid = SymbolGrid.from_codes(
        indices.reshape(cells.shape),
        dict(enumerate(name.strip() or " " for name in names.tolist())),
    )
    kinds = create_legend(load_legends()["formats"]["minigrid"])
    legend = {
        symbol: Tile(kinds[symbol[0]]).get_code(COLOURS_BY_INITIAL.get(symbol[-1]))
        for symbol in symbol_grid.symbols
        if symbol[0] in kinds
    }
    facing = next(
        (
            HEADINGS[index]
            for index, symbol in enumerate(AGENT_SYMBOLS)
            if symbol in symbol_grid.symbols
        ),
        "right",
    )
    base = Maze(
        tiles=0 * symbol_grid.indices, rules=Rules().replace_fields(moves="heading", facing=facing)
    )
    legend |= dict.fromkeys(AGENT_SYMBOLS, Tile.START)
    return replace(symbol_grid, legend=legend, base_maze=base, breaks=find_breaks(grid_lines))
