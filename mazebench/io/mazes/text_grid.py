"""Parser for text grids: one character per cell, or a delimited table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from textwrap import dedent

import numpy as np

from mazebench.core.errors import InputError
from mazebench.io.mazes.legends import has_floor_symbol, load_legends
from mazebench.io.mazes.margins import is_framed
from mazebench.io.mazes.rows import (
    NO_MAZE_MESSAGE,
    Line,
    check_widths,
    create_line_error,
    detect_delimiter,
    find_breaks,
    is_blank,
    split_cells,
)
from mazebench.io.mazes.symbol_grid import SymbolGrid
from mazebench.io.mazes.tables import parse_table
from mazebench.io.mazes.titles import check_declared_size, is_cell_name, split_titles
from mazebench.worlds.maze import MAX_SIDE, check_size
from mazebench.worlds.tiles import COMPASS_SYMBOLS

_MARKDOWN_RULE = re.compile(r"\s*\|?( ?:?-{2,}:? ?\|)+( ?:?-{2,}:?)?\s*")
_BOX_DRAWING = re.compile("[\u2500-\u257f]")
_NUMERIC_CELL = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?|True|False", re.IGNORECASE)


def parse_grid(
    lines: Sequence[Line], rule_lines: set[int], tile_symbols: str = COMPASS_SYMBOLS
) -> SymbolGrid:
    """Return the grid in `lines`, which may begin with titles.

    A line of only `tile_symbols` is never a title. `rule_lines` has the line numbers of the rules.
    """
    for previous_line, line in pairwise(lines[:20]):
        if (
            _MARKDOWN_RULE.fullmatch(line[1])
            and line[1].count("|") == previous_line[1].count("|") > 1
        ):
            raise InputError(f"line {line[0]}: Markdown tables are not supported; save it as CSV")
    titles, rows = split_titles(lines, tile_symbols)
    symbol_grid = parse_rows(
        rows, text_lines=rule_lines | {line_number for line_number, _ in titles}
    )
    text_width = max(len(text.strip()) for _, text in rows)
    if not symbol_grid.breaks:  # otherwise it may be two mazes, which is reported later
        check_declared_size(
            titles, [symbol_grid.indices.shape, (len(symbol_grid.indices), text_width)]
        )
    return symbol_grid


def parse_rows(
    lines: Sequence[Line], *, is_quoted: bool = False, text_lines: set[int] | None = None
) -> SymbolGrid:
    """Return the grid whose rows are `lines`; `text_lines` numbers the titles and rules.

    With `is_quoted`, each line was a string literal, so every space in it is significant.
    """
    content = [line for line in lines if not is_blank(line[1])]
    if not content:
        raise InputError(NO_MAZE_MESSAGE)
    if len(content) > MAX_SIDE + 1:
        raise InputError(f"a maze has at most {MAX_SIDE} rows")
    delimiter = detect_delimiter([text for _, text in content])
    if delimiter or all(text.lstrip().startswith(('"', "'")) for _, text in content):
        lines = [line for line in lines if line[1].strip(" ")]
        table = [split_cells(line, delimiter or ",") for line in lines]
        if column := _extract_single_column(table, lines):
            is_quoted = all(text.lstrip(" \t,;")[0] in "\"'" for _, text in content)
            return parse_rows(column, is_quoted=is_quoted)
        return parse_table(table, lines, text_lines or set())
    if spaced_table := _split_on_spaces(content):
        return parse_table(spaced_table, content, set())
    return _parse_characters(lines, is_quoted)


def _extract_single_column(table: list[list[str]], lines: Sequence[Line]) -> list[Line] | None:
    """Return the lines of a grid that was saved as one column of a table."""
    if any(len(row) - row.count("") > 1 for row in table):
        return None
    indices = {index for row in table for index, cell in enumerate(row) if cell}
    column = [
        (line_number, "".join(row)) for (line_number, _), row in zip(lines, table, strict=True)
    ]
    is_shorter = sum(len(text) for _, text in column) < sum(len(text) for _, text in lines)
    has_rows = all(len(text) != 1 for _, text in column)
    return (
        [line for line in column if line[1]]
        if len(indices) == 1 and has_rows and is_shorter
        else None
    )


def _split_on_spaces(lines: Sequence[Line]) -> list[list[str]] | None:
    """Return None if the spaces may be floor."""
    if not all(" " in text.strip() for _, text in lines[:10]):
        return None
    table = [text.rstrip(",; \t").split() for _, text in lines]
    cells = {cell.upper() for row in table for cell in set(row)}
    numbers = set(filter(_NUMERIC_CELL.fullmatch, cells))
    is_rectangular = len(set(map(len, table))) == 1
    if not all(len(cell) == 1 or is_cell_name(cell) for cell in cells - numbers):
        return None
    has_floor = has_floor_symbol(dict.fromkeys(cells, 1), has_blank_cells=True)
    if has_floor and (numbers or is_rectangular):
        return table
    is_single_spaced = is_rectangular and not any("  " in text.strip() for _, text in lines)
    is_aligned = len({len(text) - len(text.lstrip()) for _, text in lines}) == 1
    has_other_tiles = bool(cells - {"S", "G", *load_legends()["usual"]["wall"]})
    has_words = is_rectangular and any(is_cell_name(cell) for cell in cells)
    return table if has_words or (is_single_spaced and is_aligned and has_other_tiles) else None


def _parse_characters(lines: Sequence[Line], is_quoted: bool) -> SymbolGrid:
    content = [line for line in lines if not is_blank(line[1])]
    rows = [text.rstrip(",; \t").lstrip() for _, text in content]
    _check_block_walls(set("".join(rows)), content)
    if is_quoted:
        content, rows = list(lines), [text for _, text in lines]
    elif any(" " in text for text in rows) or (
        any(" " in text for _, text in lines)
        and not has_floor_symbol(Counter("".join(rows).upper()), len(set(map(len, rows))) > 1)
    ):
        return _parse_blank_floor(lines)
    check_widths(list(map(len, rows)), content)
    return replace(_encode_characters(rows), breaks=find_breaks(content))


def _check_block_walls(characters: set[str], lines: Sequence[Line]) -> None:
    """Reject drawings with walls between the cells, where a character is not a cell."""
    strokes = set(filter(_BOX_DRAWING.match, characters))
    if len(strokes) > 1:
        name = "box-drawing characters"
    elif {"|", "_"} <= characters:
        strokes, name = {"|", "_"}, '"|" and "_"'
    else:
        return
    line_number = next(line_number for line_number, text in lines if not strokes.isdisjoint(text))
    raise InputError(
        f'line {line_number}: walls drawn with {name} are not supported; use "#", or "+--+" and "|"'
    )


def _parse_blank_floor(lines: Sequence[Line]) -> SymbolGrid:
    """Spaces are floor. Unless walls frame the maze, the whitespace around it may be floor too."""
    content = [line for line in lines if not is_blank(line[1])]
    trimmed = dedent("\n".join(text.rstrip(",; \t") for _, text in content)).split("\n")
    width, breaks = max(map(len, trimmed)), find_breaks(content)
    is_spaced = width > 2 and all(not text[1::2].strip() for text in trimmed)
    symbol_grid = _encode_characters([text[:: 1 + is_spaced] for text in trimmed])
    if is_framed(symbol_grid.indices, symbol_grid.symbols):
        return replace(symbol_grid, breaks=breaks)
    lengths = {len(text) for _, text in content}
    if is_spaced:
        raise _create_spaces_error(content[0], "separators")
    if all(text[0].isspace() for _, text in content):
        raise _create_spaces_error(content[0], "indentation")
    if min(lengths) > width:
        raise _create_spaces_error(content[0], "trailing whitespace")
    rows = [line for line in lines if not is_blank(line[1]) or line[1].startswith(" " * width)]
    breaks = find_breaks(rows)
    has_left_wall = all(text[0] == trimmed[0][0] for text in trimmed)
    if breaks and len(lengths) > 1 and not has_left_wall:
        raise InputError(
            f"line {min(breaks.values()) - 1}: the empty line may be a row of floor; "
            'delete it, or write floor as "."'
        )
    return replace(_encode_characters([text[:width] for _, text in rows]), breaks=breaks)


def _create_spaces_error(line: Line, alternative: str) -> InputError:
    return create_line_error(
        line, f'has spaces that may be floor or {alternative}; write floor as "."'
    )


def _encode_characters(rows: Sequence[str]) -> SymbolGrid:
    """Pad short rows with spaces. If block characters always occur in pairs, a pair is a cell."""
    width = max(map(len, rows))
    is_doubled = any("██" in row for row in rows) and all(
        not len(run) % 2 for row in rows for run in re.findall("█+", row)
    )
    check_size(len(rows), width >> is_doubled)
    text = "".join(row.ljust(width + width % 2 * is_doubled) for row in rows)
    cells = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).reshape(len(rows), -1)
    cells = np.maximum(cells[:, ::2], cells[:, 1::2]) if is_doubled else cells
    return SymbolGrid.from_codes(
        cells, {ord(character): character.upper() for character in {" ", *text}}
    )
