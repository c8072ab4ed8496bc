"""Row parsing, and checks that the rows of a text form exactly one rectangular maze."""

import csv
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.worlds.tiles import Tile

NO_MAZE_MESSAGE = 'found no maze (walls are "#", floor is ".", the start "S", the goal "G")'
MAX_EXCERPT_LENGTH = 40
_BAR_ROW = re.compile(r"\s*+\|?+(?: *+[^| ]?+ *+\|){2,}+ *+[^| ]?+\s*")
Line = tuple[int, str]  # line number and text


def create_second_maze_error(line_number: int) -> InputError:
    return InputError(
        f"line {line_number}: a second maze seems to begin here; "
        "give each a file of its own, or remove the empty line above"
    )


def create_line_error(line: Line, reason: str) -> InputError:
    """Return an error that gives the number of `line`, quotes it, and continues with `reason`."""
    line_number, text = line[0], line[1].strip()
    excerpt = text if len(text) <= MAX_EXCERPT_LENGTH else f"{text[:MAX_EXCERPT_LENGTH]}…"
    return InputError(f'line {line_number}: "{excerpt}" {reason}')


def is_blank(text: str) -> bool:
    """Whether `text` has only whitespace, delimiters and quotes."""
    return not text.strip(" \t,;\"'")


def detect_delimiter(texts: Sequence[str]) -> str | None:
    """Return the delimiter that occurs in most of `texts`. A bar must be between single cells."""
    for delimiter in "\t;,":
        if 2 * sum(delimiter in text for text in texts) > len(texts):
            return delimiter
    bar_counts = {text.count("|") for text in texts}
    is_bar_table = len(bar_counts) == 1 and all(map(_BAR_ROW.fullmatch, texts))
    return "|" if is_bar_table else None


def split_cells(line: Line, delimiter: str) -> list[str]:
    """Parse `line` as one CSV record. As a delimiter, a space stands for any run of whitespace."""
    text = line[1]
    if delimiter == " ":
        return text.split()
    if delimiter == "|":
        return text.strip().removeprefix("|").removesuffix("|").split("|")
    quote = "'" if text.lstrip(" \t,;").startswith("'") and text.count("'") > 1 else '"'
    is_quoted = quote in text
    try:
        return next(
            csv.reader([text], delimiter=delimiter, quotechar=quote, skipinitialspace=is_quoted)
        )
    except csv.Error as error:
        raise create_line_error(line, f"is not valid CSV: {error}") from None


def find_breaks(lines: Sequence[Line]) -> dict[int, int]:
    """Map each row of `lines` that follows extra blank lines to its line number.

    Uniform spacing, such as double spacing, is not a break.
    """
    gaps = [after - before for (before, _), (after, _) in pairwise(lines)]
    min_gap = max(min(gaps, default=1), 1)
    return {row: lines[row][0] for row, gap in enumerate(gaps, 1) if gap > min_gap}


def check_widths(widths: Sequence[int], lines: Sequence[Line]) -> None:
    """Raise InputError unless all `widths`, one for each of `lines`, are equal."""
    for row, ((line_number, _), width) in enumerate(zip(lines, widths, strict=True)):
        if width == widths[0]:
            continue
        if row in find_breaks(lines) and width in widths[row + 1 : row + 2]:
            raise create_second_maze_error(line_number)
        raise InputError(
            f"line {line_number}: {width} tiles, but line {lines[0][0]} has {widths[0]}"
        )


def check_single_maze(tiles: AnyArray, breaks: Mapping[int, int]) -> None:
    """Raise InputError if one of `breaks` splits `tiles` into complete mazes; ignore the others."""
    if not breaks:
        return
    starts, goals = ((tiles == tile.value).any(axis=1) for tile in (Tile.START, Tile.GOAL))
    has_endpoints, parts = starts.any() or goals.any(), np.split(tiles, list(breaks))
    # Without starts or goals, the only evidence is equal parts that form a tall grid.
    is_stacked = len({len(part) for part in parts}) == 1 and len(tiles) > tiles.shape[1] > 1
    for (row, line_number), pair in zip(breaks.items(), pairwise(parts), strict=True):
        has_endpoints_on_both_sides = all(
            row_mask[:row].any() == row_mask[row:].any() for row_mask in (starts, goals)
        )
        is_framed = all(_is_framed(part, max_gaps=0 if has_endpoints else 2) for part in pair)
        if is_framed or (has_endpoints_on_both_sides if has_endpoints else is_stacked):
            raise create_second_maze_error(line_number)


def _is_framed(part: AnyArray, max_gaps: int) -> bool:
    """Ignore floor on the right of `part`: a narrow maze is padded to the width of the widest."""
    last_column = np.nonzero(part != Tile.FLOOR.value)[1].max(initial=0)
    is_open = part[:, : last_column + 1] != Tile.WALL.value
    interior_count = np.count_nonzero(is_open[1:-1, 1:-1])
    return bool(interior_count and np.count_nonzero(is_open) - interior_count <= max_gaps)
