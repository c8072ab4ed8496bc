"""Inference of a SymbolGrid's legend, and conversion of the grid to a Maze."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
lazy from scipy.ndimage import label

from mazebench.core.values import AnyArray
from mazebench.io.mazes.symbol_grid import (
    TILES_BY_NAME,
    AmbiguousLegendError,
    Legend,
    SymbolGrid,
    create_legend,
    get_symbol_name,
    quote_symbols,
)
from mazebench.io.resources import get_resource_directory
from mazebench.worlds.maze import Cell, Maze
from mazebench.worlds.tiles import COMPASS_TILES, Tile

MIN_CONNECTED_FRACTION = 0.8  # of the floor cells, in one connected component
MAX_WALL_FRACTION = 0.6  # of the interior, for a border symbol that usually means floor
MIN_BACKGROUND_FRACTION = 0.1  # of the cells; a rarer symbol is not background


@cache
def load_legends() -> dict[str, Any]:
    """Return the contents of `legends.toml`."""
    return tomllib.loads((get_resource_directory() / "legends.toml").read_text(encoding="utf-8"))


def find_family_legend(symbol_grid: SymbolGrid) -> Legend | None:
    """Return the legend of the first known format family that matches `symbol_grid`, or None."""
    for family in load_legends()["families"].values():
        if (
            set(family["needs"])
            <= set(symbol_grid.symbols)
            <= (legend := create_legend(family)).keys()
        ):
            return legend
    return None


def has_floor_symbol(counts: Mapping[str, int], has_blank_cells: bool) -> bool:
    """Whether floor is visible in a grid with these symbol `counts`, so blank edges are margins.

    `has_blank_cells` says whether there are blanks in the rows and columns that have symbols.
    """
    symbols, conventions = counts.keys() - {" "}, load_legends()["usual"]
    if {"%", "P"} <= symbols:
        return False  # in a Pacman layout, a dot is a goal
    if not symbols.isdisjoint(["0", *conventions["floor"]]):
        return True
    fills = {symbol for symbol in symbols if counts[symbol] > 1} - {
        "S",
        "G",
        *conventions["terrain"],
    }
    return not has_blank_cells and (len(fills) > 1 or {"S", "F", "G"} <= symbols)


def infer_legend(symbol_grid: SymbolGrid, overrides: Legend) -> dict[str, int]:
    """Return `overrides`, plus the meanings that can be inferred for the rest of `symbol_grid`.

    The evidence is the file format, the conventional symbols and the border.
    """
    known = {**(symbol_grid.legend or find_family_legend(symbol_grid) or {}), **overrides}
    if set(symbol_grid.symbols) <= known.keys():
        return {symbol: known[symbol] for symbol in symbol_grid.symbols}
    conventions, counts = load_legends()["usual"], symbol_grid.count_symbols()
    legend = _infer_endpoints(counts, known) | {
        symbol: known[symbol] for symbol in counts if symbol in known
    }
    legend = {
        symbol: Tile.FLOOR.value for symbol in counts if symbol in conventions["floor"]
    } | legend
    if Tile.WALL not in legend.values():
        walls = [
            symbol for symbol in counts if symbol in conventions["wall"] and symbol not in legend
        ]
        if (border := _find_border_symbol(symbol_grid, legend)) and (
            border in walls
            or (
                _is_traversable(symbol_grid, legend, border)
                and not _is_open_field(symbol_grid, border, walls)
            )
        ):
            walls = [border]
        legend |= dict.fromkeys(walls if len(walls) == 1 else (), Tile.WALL)
    terrain = {symbol: TILES_BY_NAME[name] for symbol, name in conventions["terrain"].items()}
    if counts.keys() <= {*" #SG", *terrain}:  # mazebench's own symbols, with blank floor
        legend = {symbol: terrain[symbol] for symbol in counts if symbol in terrain} | legend
    unassigned = [symbol for symbol in counts if symbol not in legend]
    missing_tiles = {Tile.WALL, Tile.FLOOR} - set(legend.values())
    if len(unassigned) == len(missing_tiles) == 1 and counts[unassigned[0]] >= max(
        MIN_BACKGROUND_FRACTION * symbol_grid.indices.size, 3
    ):
        legend[unassigned[0]] = missing_tiles.pop()
    return legend


def _infer_endpoints(counts: Mapping[str, int], known: Legend) -> dict[str, int]:
    """Return the start and goal symbols; a frequent symbol is neither."""
    max_count = max(2, MIN_BACKGROUND_FRACTION * sum(counts.values()))
    rare = {
        symbol for symbol, count in counts.items() if count <= max_count and symbol not in known
    }
    pairs = [pair for pair in load_legends()["usual"]["ends"] if set(pair) <= rare]
    start, goal = pairs[0] if len(pairs) == 1 else load_legends()["usual"]["ends"][0]
    return {
        symbol: tile for symbol, tile in ((start, Tile.START), (goal, Tile.GOAL)) if symbol in rare
    }


def _get_border_indices(shape: tuple[int, ...]) -> AnyArray:
    """Return the flat indices of the border cells, clockwise from the top left."""
    cells = np.arange(shape[0] * shape[1]).reshape(shape)
    return np.concatenate([cells[0, :-1], cells[:-1, -1], cells[-1, :0:-1], cells[:0:-1, 0]])


def _find_border_gaps(is_solid: AnyArray) -> list[Cell] | None:
    """Return the centre of each gap in the border, top first; None if `is_solid` has no frame."""
    if min(is_solid.shape) < 3 or not is_solid[np.ix_((0, -1), (0, -1))].all():
        return None
    border_indices = _get_border_indices(is_solid.shape)
    edges = np.flatnonzero(np.diff(np.pad(~is_solid.flat[border_indices], 1).astype(int)))
    centres = border_indices[(edges[::2] + edges[1::2] - 1) // 2].tolist()
    return sorted(divmod(index, is_solid.shape[1]) for index in centres)


def _find_border_symbol(symbol_grid: SymbolGrid, legend: Legend) -> str | None:
    """Return the symbol that fills the border, except for the start and goal or for two gaps."""
    border = symbol_grid.indices.flat[_get_border_indices(symbol_grid.indices.shape)]
    symbol_index = int(np.bincount(border, minlength=1).argmax())
    is_endpoint = np.isin(symbol_grid.to_tiles(legend), (Tile.START, Tile.GOAL))
    gaps = _find_border_gaps((symbol_grid.indices == symbol_index) | is_endpoint)
    is_enclosed = gaps is not None and len(gaps) in (0, 2 * (not is_endpoint.any()))
    return (
        symbol
        if is_enclosed and (symbol := symbol_grid.symbols[symbol_index]) not in legend
        else None
    )


def _is_open_field(symbol_grid: SymbolGrid, border: str, conventional_walls: list[str]) -> bool:
    """Whether `border` is likely floor by its spelling, and also fills most of the interior."""
    interior = symbol_grid.indices[1:-1, 1:-1] == symbol_grid.symbols.index(border)
    return bool((border == "0" or conventional_walls) and interior.mean() > MAX_WALL_FRACTION)


def _is_traversable(symbol_grid: SymbolGrid, legend: Legend, wall: str) -> bool:
    """Return whether the maze stays connected if the symbol `wall` is read as a wall.

    A border of open floor looks like a wall, but reading it as one disconnects the maze.
    """
    tiles = symbol_grid.to_tiles({**legend, wall: Tile.WALL})
    regions = label(tiles != Tile.WALL.value)[0]
    starts, goals = (regions[tiles == tile.value] for tile in (Tile.START, Tile.GOAL))
    if len(starts) and len(goals):
        return bool(np.isin(starts, goals).any())
    gap_regions = {regions[cell] for cell in _find_border_gaps(tiles == Tile.WALL.value) or ()}
    max_region_size = np.bincount(regions.ravel())[1:].max(initial=0)
    return (
        len(gap_regions) == 1
        if gap_regions
        else bool(max_region_size > MIN_CONNECTED_FRACTION * np.count_nonzero(regions))
    )


def find_gap_endpoints(tiles: AnyArray) -> dict[Tile, Cell]:
    """Return two border gaps as start and goal if `tiles` has neither; otherwise an empty dict."""
    gaps = _find_border_gaps(tiles == Tile.WALL.value) or []
    is_unmarked = Tile.START.value not in tiles and Tile.GOAL.value not in tiles
    return (
        dict(zip((Tile.START, Tile.GOAL), gaps, strict=True))
        if is_unmarked and len(gaps) == 2
        else {}
    )


def create_maze(symbol_grid: SymbolGrid, overrides: Legend | None = None) -> Maze:
    """Return the maze for `symbol_grid`, with `overrides` taking precedence in its legend.

    Raise AmbiguousLegendError if the meaning of a symbol cannot be inferred.
    """
    legend = infer_legend(symbol_grid, overrides or {})
    if unassigned := [symbol for symbol in symbol_grid.symbols if symbol not in legend]:
        raise AmbiguousLegendError(_format_ambiguity_message(symbol_grid, unassigned))
    tiles = symbol_grid.to_tiles(legend)
    for tile, cell in find_gap_endpoints(tiles).items() if symbol_grid.has_gap_endpoints else ():
        tiles[cell] = tile
    return symbol_grid.base_maze.with_tiles(tiles) if symbol_grid.base_maze else Maze(tiles=tiles)


def suggest_legend(symbol_grid: SymbolGrid) -> dict[str, int]:
    """Return a guessed tile for every symbol of `symbol_grid`, for the user to confirm."""
    legend, counts = infer_legend(symbol_grid, {}), symbol_grid.count_symbols()
    border_counts = np.bincount(
        symbol_grid.indices.flat[_get_border_indices(symbol_grid.indices.shape)],
        minlength=len(counts),
    )
    legend = {
        symbol: Tile.WALL.value for symbol in counts if symbol in load_legends()["usual"]["wall"]
    } | legend
    unassigned = [symbol for symbol in counts if symbol not in legend]
    for symbol in sorted(
        unassigned,
        key=lambda symbol: (symbol != "1", -border_counts[symbol_grid.symbols.index(symbol)]),
    ):
        preferred_tiles = [Tile.START, Tile.GOAL] if counts[symbol] == 1 else [Tile.WALL]
        legend[symbol] = next(
            (tile for tile in preferred_tiles if tile not in legend.values()), Tile.FLOOR
        )
    return legend


def _format_ambiguity_message(symbol_grid: SymbolGrid, unassigned: list[str]) -> str:
    """The message suggests no meanings: a wrong guess, if pasted back, would load a wrong maze."""
    row, column = np.argwhere(symbol_grid.indices == symbol_grid.symbols.index(unassigned[0]))[0]
    subject = (
        f"{quote_symbols(unassigned)} (at {row},{column}) means"
        if len(unassigned) == 1
        else f"{quote_symbols(unassigned)} mean"
    )
    if set(unassigned) == {"0", "1"}:
        remedy = 'if 1 is wall, pass --legend "0=floor,1=wall"; otherwise swap the two'
    else:
        symbols = [
            get_symbol_name(symbol)
            for symbol in unassigned[:8]
            if symbol.isprintable() and len(symbol) < 20
        ]
        template = ",".join(f"{symbol}=TILE" for symbol in symbols)
        tile_names = ", ".join(tile.label for tile in COMPASS_TILES)
        remedy = f'pass --legend "{template}", where TILE is one of {tile_names}'
    if any(re.fullmatch(r"-[\d.]+|\d*\.\d+|\d\d+", symbol) for symbol in unassigned):
        remedy += "; a number in a cell is not read as a reward: set goal_reward or hole_reward"
    return f"it does not say what {subject}: {remedy}"
