"""Separate the rows of a grid from the titles above it, and reject any text below it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise
from string import ascii_uppercase

from mazebench.core.errors import InputError
from mazebench.io.mazes.rows import (
    NO_MAZE_MESSAGE,
    Line,
    create_line_error,
    detect_delimiter,
    is_blank,
    split_cells,
)
from mazebench.worlds.tiles import COMPASS_SYMBOLS

SAMPLE_LINE_COUNT = 100
TILE_LETTERS = frozenset("SGEFHABXOPTLKD")
TILE_WORDS = frozenset(("START", "GOAL", "END", "EXIT", "FINISH", "WALL", "HOLE", "MUD"))
_LETTER_RUN = re.compile(r"[^\W\d_]{3,}")
_INTEGERS = re.compile(r"[\s\",;]*\d{1,9}([\s\",;x×]+\d{1,9}){0,5}[\s\",;]*", re.IGNORECASE)


@dataclass(frozen=True)
class RowFormat:
    """What the rows of a grid have in common. With no `delimiter`, a character is a cell."""

    width: int
    characters: frozenset[str]  # in upper case
    is_upper_case: bool = False
    delimiter: str | None = None
    cells: frozenset[str] = frozenset()


def split_titles(
    lines: Sequence[Line], tile_symbols: str = COMPASS_SYMBOLS
) -> tuple[list[Line], list[Line]]:
    """Return the titles and the rows of `lines`; a line of only `tile_symbols` is a row.

    Raise InputError for text below the first row.
    """
    content = [line for line in lines if not is_blank(line[1])]
    if not content:
        raise InputError(NO_MAZE_MESSAGE)
    sample = content[-SAMPLE_LINE_COUNT:]
    sample = [line for line in sample if not _is_prose(line[1])] or sample[len(sample) // 2 :]
    title_count = 0
    while title_count < len(content) - 1:
        line = content[title_count]
        rows_below = [row for row in sample if row[0] > line[0]]
        if (
            not rows_below
            or _has_only(line[1], tile_symbols)
            or not (
                _is_text(line[1], _infer_row_format(rows_below))
                or _is_size_header(content[title_count:], rows_below)
            )
        ):
            break
        title_count += 1
    unknown_rows = [
        line
        for line in content[title_count + 1 :][-SAMPLE_LINE_COUNT:]
        if not _has_only(line[1], tile_symbols)
    ]
    _check_no_text(unknown_rows, content[title_count:], sample)
    last_title = content[title_count - 1][0] if title_count else 0
    return content[:title_count], [line for line in lines if line[0] > last_title]


def check_titles(lines: Sequence[Line], grid_characters: str) -> None:
    """Raise InputError unless `lines`, which precede a grid of `grid_characters`, are titles."""
    row_format = RowFormat(0, frozenset(grid_characters), is_upper_case=True)
    for line in lines:
        if not (is_blank(line[1]) or _is_text(line[1], row_format) or _parse_integers(line[1])):
            raise create_line_error(line, "is neither a title nor part of the grid below it")


def check_declared_size(titles: Sequence[Line], shapes: Sequence[tuple[int, ...]]) -> None:
    """Raise InputError if `titles` have several integers but none of `shapes`, in either order."""
    headers = [line for line in titles if _parse_integers(line[1])]
    numbers = [number for _, text in headers for number in _parse_integers(text)]
    sizes = {frozenset(shape) for shape in shapes}
    sizes |= {frozenset(side // 2 for side in shape) for shape in shapes}  # counted in rooms
    if len(numbers) > 1 and sizes.isdisjoint(map(frozenset, pairwise(numbers))):
        row_count, column_count = shapes[0]
        raise create_line_error(
            headers[0], f"is not the size of the grid below it, {row_count}×{column_count}"
        )


def is_cell_name(cell: str) -> bool:
    """Whether the upper-case `cell` is a word such as WALL, not a run of tiles such as XXSX."""
    has_vowel = not set(cell).isdisjoint("AEIOU")
    return cell.isalpha() and has_vowel and len(set(cell) - set("XOSGEFAB")) > 1


def _has_only(text: str, symbols: str) -> bool:
    return not text.upper().strip(f'{symbols} \t,;"')


def _parse_integers(text: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", text))) if _INTEGERS.fullmatch(text) else []


def _is_prose(text: str) -> bool:
    """Whether it contains a word: three different letters, not all of which are tile symbols."""
    return any(
        len(letters := set(word.upper())) > 2
        and (word.istitle() or len(letters - TILE_LETTERS) > 1)
        for word in _LETTER_RUN.findall(text[:200])
    )


def _infer_row_format(rows: Sequence[Line]) -> RowFormat:
    texts = [text for _, text in rows]
    alphabet = "".join(set("".join(texts)))
    row_format = RowFormat(len(texts[-1].strip()), frozenset(alphabet.upper()), alphabet.isupper())
    is_spaced = all(" " in text.strip() for text in texts[-2:])
    if not (delimiter := detect_delimiter(texts) or " " * is_spaced):
        return row_format
    table = [split_cells(row, delimiter) for row in rows[-10:]]
    cells = frozenset(cell.strip().upper() for row in table for cell in set(row)) - {""}
    if any(
        len(cell) > 1 and not re.search(r"\d", cell) and not is_cell_name(cell) for cell in cells
    ):
        return row_format  # each field is a run of tiles
    return replace(row_format, width=len(table[-1]), delimiter=delimiter, cells=cells)


def _is_text(text: str, row_format: RowFormat) -> bool:
    """Whether `text` cannot be a row, not even one with a typing error or an unknown tile."""
    known = row_format.characters | set(COMPASS_SYMBOLS)
    is_prose = _is_prose(text) or (row_format.is_upper_case and bool(re.search("[a-z]{3}", text)))
    is_prose = is_prose and not set(filter(str.isalpha, text.upper())) <= known
    if row_format.delimiter:
        cells = [cell.strip().upper() for cell in split_cells((0, text), row_format.delimiter)]
        if len(cells) == row_format.width and row_format.delimiter != " ":
            return _is_table_heading(cells, row_format)
        if len(cells) == row_format.width and (len(cells[0]) == 1 or cells[0] in TILE_WORDS):
            return is_prose and cells[0] == "#" and row_format.cells.isdisjoint(cells[1:])
        if len(cells) == row_format.width and row_format.cells.issuperset(cells[1:]):
            return is_prose and len(cells) == 2 and cells[0] not in row_format.cells  # "Maze 1"
    elif len(text.strip()) == row_format.width:
        words = re.sub(r"^#+ | [\d.]+|[\d\s,:]", "", text.strip())
        return is_prose and all(mark.isalpha() or mark not in known for mark in words)
    return is_prose or _is_label(re.sub(r'[\s,;"]', "", text).upper(), known)


def _is_label(marks: str, known: frozenset[str]) -> bool:
    """Whether a line without a word is a number, a date, an underline or the like."""
    if re.fullmatch(r"-{3,}|={3,}", marks):
        return marks[0] not in known
    if not any(map(str.isdigit, marks)):
        is_varied = len(set(marks)) > 1 or len(marks) <= 2
        is_tile_run = set(marks) <= TILE_LETTERS or not known.isdisjoint(marks)
        return marks.isalpha() and is_varied and not is_tile_run
    marks = marks.removeprefix("#")
    is_varied = len(set(marks)) > 1 or len(marks) <= 2
    return is_varied and 2 * sum(mark not in known for mark in marks) > len(marks)


def _is_table_heading(cells: list[str], row_format: RowFormat) -> bool:
    """A title that a spreadsheet padded to the table's width, or a row of column names."""
    filled = [cell for cell in cells if cell]
    if len(filled) > 2 and filled == list(ascii_uppercase[: len(filled)]):
        return len(filled) == len(cells)
    tiles = row_format.cells | TILE_WORDS | set(COMPASS_SYMBOLS)
    if not tiles.isdisjoint(filled) or len(set(filled)) < len(filled):
        return False
    return any(_is_prose(cell.title()) and "!" not in cell[-1:] for cell in filled)


def _is_size_header(lines: Sequence[Line], sample: Sequence[Line]) -> bool:
    """Whether the first of `lines` is integers that do not form a row of the grid."""
    if not (numbers := _parse_integers(text := lines[0][1].strip())):
        return False
    rows = list(dropwhile(lambda line: _parse_integers(line[1]), sample))
    row_format = _infer_row_format(rows or sample[-1:])
    cell_count = len(numbers) if row_format.delimiter else len(text) * text.isdigit()
    has_row_width = cell_count == row_format.width
    is_size = len(numbers) <= 2 and set(numbers) <= {
        row_format.width,
        len(lines) - 1,
        len(lines) - 2,
    }
    if not any(map(str.isdigit, row_format.characters)):
        # Integers as wide as the grid are column labels or a row, unless they are its size.
        if row_format.delimiter:
            has_row_width = len(split_cells(lines[0], row_format.delimiter)) == row_format.width
        return not has_row_width or (is_size and len(numbers) == 2 and min(numbers) > 1)
    return is_size and not has_row_width and min(numbers) > 1 and not text.startswith("0")


def _check_no_text(
    candidates: Sequence[Line], rows: Sequence[Line], sample: Sequence[Line]
) -> None:
    for line in candidates:
        if re.search("[a-z]{3}", line[1][:200]) or _is_prose(line[1]) or line == rows[-1]:
            rows_above = [row for row in sample if rows[0][0] <= row[0] < line[0]] or rows[:1]
            if _is_text(line[1], _infer_row_format(rows_above)):
                raise create_line_error(
                    line,
                    "is neither a row of the grid nor a rule; delete it, move it above the grid, "
                    'or begin it with "Note:"',
                )
