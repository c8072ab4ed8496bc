"""Maze file reader. It detects the format from the content, since suffixes are often wrong."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from mazebench.core.errors import InputError
from mazebench.io.filesystem import add_error_context, read_text
from mazebench.io.mazes import micromouse, movingai
from mazebench.io.mazes.legends import create_maze, suggest_legend
from mazebench.io.mazes.literals import check_not_object, parse_literal
from mazebench.io.mazes.minigrid_text import parse_minigrid_text
from mazebench.io.mazes.native_images import parse_native_svg
from mazebench.io.mazes.native_text import create_native_grid, create_native_maze, get_native_legend
from mazebench.io.mazes.rows import Line, check_single_maze
from mazebench.io.mazes.sections import apply_rules, split_sections
from mazebench.io.mazes.symbol_grid import (
    MAX_SYMBOLS,
    TOO_MANY_SYMBOLS_MESSAGE,
    SymbolGrid,
    parse_legend,
)
from mazebench.io.mazes.tables import normalize_symbol
from mazebench.io.mazes.text_grid import parse_grid
from mazebench.worlds.maze import MAX_SIDE, Maze, check_size
from mazebench.worlds.rules import Rules
lazy from mazebench.io.mazes.images import read_image

MAX_MEGABYTES, MAX_LINES = 512, 1_100_000  # a micromouse file has one line per cell
HEAD_BYTES = 2**20  # a smaller file is fast to read, whatever its content
MAX_ROWS = 2 * MAX_SIDE
MAX_RECORD_LENGTH = 200  # characters per line of a .scen or .num file, which has no row limit
MAX_LINE_LENGTH = 32 * MAX_SIDE  # NumPy writes a number in 25 characters
LegendArgument = str | Mapping[object, str] | None


def read_maze(path: Path, legend: LegendArgument = None) -> Maze:
    """Return the maze in `path`; `legend` overrides the inferred meanings of its symbols."""
    symbol_grid = read_symbol_grid(path)
    with add_error_context(path):
        maze = create_maze(symbol_grid, parse_legend(legend, symbol_grid) if legend else {})
        check_single_maze(
            maze.tiles, symbol_grid.breaks
        )  # the legend may have named starts and goals
    return maze


def read_symbol_grid(path: Path) -> SymbolGrid:
    """Return the SymbolGrid in `path`, in any supported format."""
    with add_error_context(path):
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
        if head.startswith(np.lib.format.MAGIC_PREFIX):
            return _read_npy(path)
        if symbol_grid := micromouse.parse_binary(head) or read_image(path):
            return symbol_grid
        if len(head) == HEAD_BYTES:
            _check_first_grid(path)
        read_file = partial(read_text, max_megabytes=MAX_MEGABYTES)
        return movingai.parse_scenario(
            text := read_file(path), path, read_file
        ) or parse_symbol_grid(text)


def _check_first_grid(path: Path) -> None:
    """Reject a grid that is far too wide or too long, without reading the whole file."""
    with path.open(encoding="utf-8-sig") as file:
        row_count = 0
        for line_index, line in enumerate(iter(partial(file.readline, MAX_LINE_LENGTH), "")):
            if re.search(r"[<[({]", line) or line.lstrip().lower().startswith("at step"):
                return  # the lines of markup or of a literal are not rows
            # A cell may take two characters.
            cells = re.findall(r'[^\s,;"]+', line) if line_index < 100 else []
            row_count += len(line) > MAX_RECORD_LENGTH
            if max(len(cells) - 1, *(len(cell) // 2 for cell in cells), 0) > MAX_SIDE:
                raise InputError(f"a maze has 1 to {MAX_SIDE} rows and columns; this is wider")
            if row_count > MAX_ROWS or line_index > MAX_LINES:
                raise InputError(f"a maze has 1 to {MAX_SIDE} rows and columns; this is longer")


def parse_symbol_grid(text: str) -> SymbolGrid:
    """Return the SymbolGrid in `text`, in any supported text format."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise InputError(f"a maze has 1 to {MAX_SIDE} rows and columns; this is far longer")
    if svg_grid := parse_native_svg(text):
        return svg_grid
    check_not_object(text)
    sections = split_sections(text)
    lines = sections.grids[0]
    minigrid_grid = (
        parse_minigrid_text(lines) if len(sections.grids) == 1 and not sections.colours else None
    )
    if not minigrid_grid and sections.needs_native_symbols:
        return create_native_grid(create_native_maze(sections))
    symbol_grid = minigrid_grid or _parse_any_grid(lines, sections.rule_lines)
    if symbol_grid.breaks:
        check_single_maze(symbol_grid.to_tiles(suggest_legend(symbol_grid)), symbol_grid.breaks)
    if not sections.rules:
        return symbol_grid
    rules = apply_rules(
        symbol_grid.base_maze.rules if symbol_grid.base_maze else Rules(), sections.rules
    )
    return replace(
        symbol_grid, base_maze=Maze(tiles=np.zeros_like(symbol_grid.indices), rules=rules)
    )


def _parse_any_grid(lines: list[Line], rule_lines: set[int]) -> SymbolGrid:
    for parse in (
        movingai.parse_map,
        micromouse.parse_cell_records,
        micromouse.parse_ascii_drawing,
    ):
        if symbol_grid := parse(lines):
            return symbol_grid
    symbol_grid, legend = parse_literal(lines) or parse_grid(lines, rule_lines), get_native_legend()
    return (
        replace(symbol_grid, legend=legend)
        if legend.keys() >= set(symbol_grid.symbols)
        else symbol_grid
    )


def _read_npy(path: Path) -> SymbolGrid:
    try:
        with warnings.catch_warnings(action="ignore"):  # NumPy warns about Python 2 headers
            array = np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception:  # its header is parsed as Python, which fails in many ways
        raise InputError("not a whole .npy file of plain numbers or letters") from None
    if array.ndim != 2 or array.dtype.kind not in "biufSU":
        raise InputError("a .npy file must hold one table of numbers or letters")
    check_size(*array.shape)
    dtype = {"b": np.uint8, "S": str}.get(array.dtype.kind, array.dtype)
    values, cells = np.unique(array.astype(dtype, copy=False), return_inverse=True)
    if len(values) > MAX_SYMBOLS:
        raise InputError(TOO_MANY_SYMBOLS_MESSAGE)
    return SymbolGrid.from_codes(
        cells.reshape(array.shape), dict(enumerate(map(normalize_symbol, values.tolist())))
    )
