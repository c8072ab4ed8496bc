"""A parsed maze file: a grid of symbols, and the part of their legend that the file defines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from mazebench.core.errors import InputError, create_unknown_name_error
from mazebench.core.values import AnyArray
from mazebench.worlds.maze import Cell, Maze, check_size
from mazebench.worlds.tiles import Tile

MAX_SYMBOLS = 64
TOO_MANY_SYMBOLS_MESSAGE = f"found no maze: it has over {MAX_SYMBOLS} different symbols"
SYMBOL_NAMES = {" ": "space", ",": "comma"}
TILES_BY_NAME = {
    tile.label.replace(" ", "-"): tile for tile in Tile if tile not in (Tile.UNSEEN, Tile.BOX)
}
Legend = Mapping[str, int]  # symbol to tile code


class AmbiguousLegendError(InputError):
    """The meaning of some of a file's symbols cannot be inferred."""


@dataclass(frozen=True, eq=False)
class SymbolGrid:
    symbols: tuple[str, ...]
    indices: AnyArray  # each cell's index in `symbols`
    legend: Legend = field(default_factory=dict)  # the meanings that the format defines
    # starts and goals that the format specifies
    endpoints: Mapping[Tile, Sequence[Cell]] = field(default_factory=dict)
    base_maze: Maze | None = None  # of the same shape; supplies the rules and timed changes
    has_gap_endpoints: bool = False
    # row to line number, for rows that follow blank lines
    breaks: Mapping[int, int] = field(default_factory=dict)

    @classmethod
    def from_codes(cls, cells: AnyArray, names: Mapping[int, str] | None = None) -> Self:
        """Create a grid from the integer `cells`: keys of `names`, or else Unicode code points."""
        check_size(*cells.shape)
        codes = np.flatnonzero(np.bincount(cells.ravel()))
        symbols = [names[code] if names else chr(code) for code in codes.tolist()]
        distinct = tuple(dict.fromkeys(symbols))
        if len(distinct) > MAX_SYMBOLS:
            raise InputError(TOO_MANY_SYMBOLS_MESSAGE)
        code_to_index = np.zeros(codes[-1] + 1, np.uint8)
        code_to_index[codes] = [distinct.index(symbol) for symbol in symbols]
        return cls(distinct, code_to_index[cells])

    def count_symbols(self) -> dict[str, int]:
        return dict(zip(self.symbols, np.bincount(self.indices.ravel()).tolist(), strict=True))

    def to_tiles(self, legend: Legend, default: int = Tile.FLOOR) -> AnyArray:
        """Return the tile codes under `legend`, with `default` for the symbols that it omits."""
        tile_codes = np.array([legend.get(symbol, default) for symbol in self.symbols], np.uint8)
        tiles: AnyArray = tile_codes[self.indices]
        for tile, cells in self.endpoints.items():
            if tile.value not in tiles:
                tiles[tuple(np.transpose(cells))] = tile
        return tiles


def get_symbol_name(symbol: str) -> str:
    return SYMBOL_NAMES.get(symbol, symbol)


def create_legend(table: Mapping[str, Iterable[str]]) -> dict[str, int]:
    """Invert `table`, which maps tile names to symbols. Keys that are not tiles are ignored."""
    return {
        symbol: TILES_BY_NAME[name]
        for name in table
        if name in TILES_BY_NAME
        for symbol in table[name]
    }


def parse_legend(argument: str | Mapping[object, str], symbol_grid: SymbolGrid) -> dict[str, int]:
    """Parse `argument`, a mapping or text like "1=wall,0=floor", as a legend for `symbol_grid`."""
    pairs = (
        argument.items() if isinstance(argument, Mapping) else _parse_legend_pairs(str(argument))
    )
    symbols = {get_symbol_name(symbol).lower(): symbol for symbol in symbol_grid.symbols}
    legend = {}
    for symbol, meaning in pairs:
        key, name = (
            get_symbol_name(str(symbol)).lower(),
            str(meaning).strip().lower().replace(" ", "-"),
        )
        if key not in symbols:
            raise InputError(
                f'it has no symbol "{symbol}", only {quote_symbols(symbol_grid.symbols)}'
            )
        if name not in TILES_BY_NAME:
            raise create_unknown_name_error("tile", name, TILES_BY_NAME)
        legend[symbols[key]] = TILES_BY_NAME[name].get_code()
    return legend


def _parse_legend_pairs(text: str) -> list[tuple[object, str]]:
    matches = [
        re.fullmatch(r"(.+)=([^=]+)", item.strip()) for item in re.split(r"(?<=\w)[,;]", text)
    ]
    if not all(matches):
        raise InputError(f'a legend is like "1=wall,0=floor", not "{text}"')
    return [(match[1].strip(), match[2]) for match in matches if match]


def quote_symbols(symbols: Sequence[str]) -> str:
    """Return the first 8 of `symbols`, quoted for an error message."""
    quoted_symbols = [
        f'"{get_symbol_name(symbol)[:20]}"' if symbol.isprintable() else repr(symbol[:20])
        for symbol in symbols[:8]
    ]
    return ", ".join(quoted_symbols) + ", …" * (len(symbols) > 8)
