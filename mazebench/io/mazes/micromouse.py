"""Readers for mazes with walls between cells. Each wall becomes a cell, so lengths double."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, pairwise
from textwrap import dedent

import numpy as np

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.io.mazes.rows import (
    Line,
    create_line_error,
    create_second_maze_error,
    find_breaks,
    is_blank,
)
from mazebench.io.mazes.symbol_grid import SymbolGrid
from mazebench.io.mazes.titles import check_declared_size, check_titles, split_titles
from mazebench.worlds.maze import DIRECTIONS, check_size
from mazebench.worlds.tiles import Tile

CONTEST_SIDES = 16, 32
WALL, FLOOR = ord("#"), ord(" ")
_POSTS = re.compile(r"([+o.])(?:[-_ ]+\1)+")
_SIX_NUMBERS = re.compile(r"\s*(\d{1,4})[\s,;]+(\d{1,4})((?:[\s,;]+[01]){4})[\s,;]*")


def _create_post_grid(row_count: int, column_count: int) -> AnyArray:
    """Return the expanded grid for `row_count` × `column_count` cells, with only its posts."""
    check_size(2 * row_count + 1, 2 * column_count + 1)
    blocks = np.full((2 * row_count + 1, 2 * column_count + 1), FLOOR, np.uint32)
    blocks[::2, ::2] = WALL
    return blocks


def _add_contest_endpoints(blocks: AnyArray) -> SymbolGrid:
    """Apply the micromouse convention: start at the bottom left, goals at the centre."""
    rows, columns = blocks.shape
    centres = ({2 * ((side // 2 - 1) // 2) + 1, 2 * (side // 4) + 1} for side in blocks.shape)
    goal_rows, goal_columns = map(sorted, centres)
    endpoints = {
        Tile.START: [(rows - 2, 1)],
        Tile.GOAL: [(row, column) for row in goal_rows for column in goal_columns],
    }
    return replace(
        SymbolGrid.from_codes(blocks), endpoints=endpoints if min(rows, columns) > 5 else {}
    )


def _convert_wall_flags(walls: AnyArray) -> SymbolGrid:
    """`walls` is indexed by x and y from the bottom left, then by north, east, south, west."""
    walls = walls.transpose(1, 0, 2)[::-1]
    blocks = _create_post_grid(*walls.shape[:2])
    for side, (row_offset, column_offset) in enumerate(DIRECTIONS):
        rows, columns = np.nonzero(walls[..., side])
        blocks[2 * rows + 1 + row_offset, 2 * columns + 1 + column_offset] = WALL
    return _add_contest_endpoints(blocks)


def parse_binary(content: bytes) -> SymbolGrid | None:
    """Parse `content` as one byte per cell and one bit per wall; None if it has another format.

    Such a file has control bytes that text does not.
    """
    side = round(len(content) ** 0.5)
    if side not in CONTEST_SIDES or side**2 != len(content) or min(content) >= ord("\t"):
        return None
    walls = np.frombuffer(content, np.uint8).reshape(side, side, 1) >> np.arange(4) & 1
    is_closed = walls[:, -1, 0].all() and walls[-1, :, 1].all() and walls[0, :, 3].all()
    return _convert_wall_flags(walls) if is_closed else None


def parse_cell_records(source_lines: Sequence[Line]) -> SymbolGrid | None:
    """Parse `source_lines` of x, y and four wall flags; None if they have another format."""
    content = [
        (line_number, text.replace('"', ""))
        for line_number, text in source_lines
        if not is_blank(text)
    ]
    records = list(dropwhile(lambda line: not _SIX_NUMBERS.fullmatch(line[1]), content))
    lines = [text for _, text in records if _SIX_NUMBERS.fullmatch(text)]
    if len(lines) < 9 or 2 * len(lines) < len(content):
        return None
    table = np.array(re.findall(r"\d+", " ".join(lines)), int).reshape(-1, 6)
    x, y, size = table[:, 0], table[:, 1], table[:, :2].max(axis=0) + 1
    if size.max() < 3 or len(np.unique(x * size[1] + y)) < len(table):
        return None  # it is a table of six columns
    check_titles(content[: -len(records)], "0123456789")
    for line in records if len(lines) < len(records) else ():
        if not _SIX_NUMBERS.fullmatch(line[1]):
            raise create_line_error(line, "is neither x, y and four wall flags nor a rule")
    if len(table) != size.prod():
        raise InputError(f"it lists {len(table):,} cells of a {size[1]}×{size[0]} maze")
    walls = np.zeros((*size, 4), bool)
    walls[x, y] = table[:, 2:]
    return _convert_wall_flags(walls)


def parse_ascii_drawing(source_lines: Sequence[Line]) -> SymbolGrid | None:
    """Parse `source_lines` as alternating lines of posts and dashes, and of vertical bars.

    Return None if they have another format.
    """
    if not any("|" in text for _, text in source_lines) or not any(
        "-" in text and _POSTS.fullmatch(text.strip()) for _, text in source_lines
    ):
        return None
    titles, rows = split_titles(source_lines, "+-|oOSG.")
    line_numbers, texts = zip(*(line for line in rows if not is_blank(line[1])), strict=True)
    lines = dedent("\n".join(text.rstrip() for text in texts)).split("\n")
    numbered_lines = list(zip(line_numbers, lines, strict=True))
    if not (first_match := _POSTS.fullmatch(lines[0])):
        raise create_line_error(numbered_lines[0], 'is not a line of posts, such as "+--+  +"')
    for row, line_number in find_breaks(numbered_lines).items():
        if _POSTS.fullmatch(lines[row - 1]) and _POSTS.fullmatch(lines[row]):
            raise create_second_maze_error(line_number)
    if not len(lines) % 2:
        raise InputError(f"line {numbered_lines[-1][0]}: the drawing must end with a line of posts")
    posts = [match.start() for match in re.finditer(re.escape(first_match[1]), lines[0])]
    blocks = _create_post_grid(len(lines) // 2, len(posts) - 1)
    for row, (line_number, line) in enumerate(numbered_lines):
        if len(line.rstrip()) > posts[-1] + 1 or (not row % 2 and line.count(first_match[1]) < 2):
            raise InputError(
                f"line {line_number}: it does not line up with line {numbered_lines[0][0]}"
            )
        line = line.ljust(posts[-1] + 1)
        spans = [line[left + 1 : right].strip().upper() for left, right in pairwise(posts)]
        if row % 2:
            blocks[row, ::2] = [WALL if line[post] == "|" else ord(line[post]) for post in posts]
        blocks[row, 1::2] = [
            WALL if set(span) & set("-_") and not row % 2 else ord(span[:1] or " ")
            for span in spans
        ]
    check_declared_size(titles, [blocks.shape, (len(lines), len(lines[0]))])
    is_closed = (blocks[[0, -1]] == WALL).all() and (blocks[:, [0, -1]] == WALL).all()
    is_contest_maze = is_closed and any(
        blocks.shape == (2 * side + 1,) * 2 for side in CONTEST_SIDES
    )
    return _add_contest_endpoints(blocks) if is_contest_maze else SymbolGrid.from_codes(blocks)
