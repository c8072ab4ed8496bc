"""Parser for a grid as a table of delimited cells."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.io.mazes.legends import MIN_BACKGROUND_FRACTION, has_floor_symbol
from mazebench.io.mazes.margins import count_frame_gaps, find_content_box, is_framed
from mazebench.io.mazes.rows import Line, check_widths, find_breaks
from mazebench.io.mazes.symbol_grid import MAX_SYMBOLS, TOO_MANY_SYMBOLS_MESSAGE, SymbolGrid
from mazebench.worlds.maze import check_size

EMPTY_SYMBOL = "empty"
MIN_LABEL_COUNT = 5  # a shorter count from 0 or 1 may be a row of tile codes


def parse_table(table: list[list[str]], lines: Sequence[Line], text_lines: set[int]) -> SymbolGrid:
    """Return the grid of `table`, which has a row for each of `lines`.

    `text_lines` has the line numbers of the titles and rules.
    """
    table = _remove_labels(table)
    lines = lines[-len(table) :]
    width = max(map(len, table))
    symbol_grid = encode_cells([row + [""] * (width - len(row)) for row in table])
    if " " not in symbol_grid.symbols:
        return replace(symbol_grid, breaks=find_breaks(lines))
    is_empty = symbol_grid.indices == symbol_grid.symbols.index(" ")
    rows, columns = ~is_empty.all(axis=1), ~is_empty.all(axis=0)
    symbols = symbol_grid.symbols
    inner_empty = is_empty[np.ix_(rows, columns)]
    if has_floor_symbol(symbol_grid.count_symbols(), bool(inner_empty.any())):
        if inner_empty.sum() > max(1, MIN_BACKGROUND_FRACTION * inner_empty.size):
            rows[:] = columns[:] = True  # frequent empty cells are a tile, at the edges too
        symbols = tuple(EMPTY_SYMBOL if symbol == " " else symbol for symbol in symbols)
    else:
        rows, columns = _select_floor_area(symbol_grid, is_empty, lines, text_lines)
    kept_rows = np.flatnonzero(rows).tolist()
    lines = [lines[index] for index in kept_rows]
    if not any("" in table[index] for index in kept_rows):
        check_widths([len(table[index]) for index in kept_rows], lines)
    cropped = SymbolGrid.from_codes(
        symbol_grid.indices[np.ix_(rows, columns)], dict(enumerate(symbols))
    )
    return replace(cropped, breaks=find_breaks(lines))


def encode_cells(table: Sequence[Sequence[object]]) -> SymbolGrid:
    """Return the SymbolGrid of a rectangular `table`, with its symbols in sorted order."""
    check_size(len(table), len(table[0]) if table else 0)
    values: set[object] = set()
    for row in table:
        values.update(row)
        if len(values) > 8 * MAX_SYMBOLS:
            raise InputError(TOO_MANY_SYMBOLS_MESSAGE)
    ordered = sorted(values, key=normalize_symbol)
    indices = {value: index for index, value in enumerate(ordered)}
    cells = np.array([np.fromiter(map(indices.__getitem__, row), np.uint16) for row in table])
    return SymbolGrid.from_codes(cells, dict(enumerate(map(normalize_symbol, ordered))))


def normalize_symbol(cell: object) -> str:
    """Return the symbol for `cell`: 1, 1.0, "1,0" and True are one; empty and None are a space."""
    text = "" if cell is None else str(cell).strip().upper()
    with suppress(ValueError):
        return f"{float({'TRUE': '1', 'FALSE': '0'}.get(text, text).replace(',', '.')) + 0:g}"
    return text or " "


def _select_floor_area(
    symbol_grid: SymbolGrid, is_empty: AnyArray, lines: Sequence[Line], text_lines: set[int]
) -> tuple[AnyArray, AnyArray]:
    """Where empty cells are floor, return masks of the rows and columns that belong to the maze."""
    rows, columns = (np.ones(side, bool) for side in is_empty.shape)
    box = find_content_box(is_empty)
    content = symbol_grid.indices[box]
    if content.shape == is_empty.shape:
        return rows, columns
    if is_framed(content, symbol_grid.symbols):
        if count_frame_gaps(content):
            line_number = lines[-1 if box[0].stop < len(lines) else 0][0]
            raise InputError(
                f"line {line_number}: the empty cells outside the walls may be a margin or floor; "
                'delete them, or write floor as "."'
            )
        rows[:] = columns[:] = False
        rows[box[0]] = columns[box[1]] = True
        return rows, columns
    for index, offset in ((0, -1), (-1, 1)):
        if is_empty[index].all() and lines[index][0] + offset in text_lines:
            raise InputError(
                f"line {lines[index][0]}: the empty row may be floor or a gap beside line "
                f'{lines[index][0] + offset}; delete it, or write floor as "."'
            )
    return rows, columns


def _remove_labels(table: list[list[str]]) -> list[list[str]]:
    """Remove the row and column numbers that pandas, R and spreadsheets write."""
    if len(table) < 2:
        return table
    top, side = table[0], [row[0] for row in table]
    if len(top) == len(table[1]) - 1 and _is_consecutive(top, 2) and _is_consecutive(side[1:], 2):
        return [row[1:] for row in table[1:]]
    has_corner = not top[0].strip()
    if has_corner and _is_consecutive(top[1:], 2) and _is_consecutive(side[1:], 2):
        return [row[1:] for row in table[1:]]
    has_digits = any(cell.strip()[:1].isdigit() for row in table[1:10] for cell in row[1:])
    min_count = MIN_LABEL_COUNT if has_digits else 3
    if _is_consecutive(top[has_corner:], 2 if top[-1].strip()[:1].isalpha() else min_count):
        return [row[has_corner:] for row in table[1:]]
    return (
        [row[1:] for row in table] if len(top) > 1 and _is_consecutive(side, min_count) else table
    )


def _is_consecutive(cells: Sequence[str], min_count: int) -> bool:
    """Whether `cells` count up from 0 or 1, with any prefix, as in V1, V2."""
    numbers = [re.sub(r"^[^\d+-]+(?=\d)", "", cell.strip()) for cell in cells]
    counts = ([str(first + index) for index in range(len(cells))] for first in (0, 1))
    return len(cells) >= min_count and numbers in counts
