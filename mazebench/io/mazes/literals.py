"""A grid as a JSON or Python literal, or as NumPy prints an array. No code is executed."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress

from mazebench.core.errors import InputError
from mazebench.io.mazes.rows import Line, check_widths, create_line_error, create_second_maze_error
from mazebench.io.mazes.symbol_grid import SymbolGrid
from mazebench.io.mazes.tables import encode_cells
from mazebench.io.mazes.text_grid import parse_rows
from mazebench.io.mazes.titles import check_declared_size, check_titles
from mazebench.worlds.maze import MAX_SIDE

ARRAY_CONSTRUCTORS = "array", "asarray", "matrix", "tensor"
MAX_OUTLINE_LENGTH = 2**20  # characters outside the rows, less indentation
_OPENING = re.compile(
    r"(?P<target>\s*+(?:[A-Za-z_][\w \[\]:,.*<>]{0,80}=\s*+)?)"
    r"(?:(?:[\w.]{1,30}\(\s*$)|(?:[\w.]{1,30}\()?[\[({]\s*+(?:[-\[({\"'#/\d]|list\(|[Tt]rue|[Ff]alse|$)"
    r"|r?\"{3}(?![,;\"])|r?'{3})"
)
_OBJECT = re.compile(r"""\{\s*+["']?\w[\w ]{0,40}["']?\s*:""")
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_COMMENT = r"(?:#|//)[^\n]*+"
# A row is a bracket with no bracket inside it, or a multi-line string.
_TOKEN = re.compile(
    r"""(?P<row>r?"{3}(?s:.*?)(?:"{3}|\Z)|r?'{3}(?s:.*?)(?:'{3}|\Z)"""
    rf"""|[\[({{](?:[^\[\](){{}}"'#/]++|{_STRING}|{_COMMENT})*+[\])}}])"""
    rf"(?P<gap>(?=\s*\[))?|{_STRING}|(?P<comment>{_COMMENT})"
)
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{_COMMENT}")
_PARSER_ERRORS = SyntaxError, ValueError, TypeError, RecursionError, MemoryError, csv.Error


def check_not_object(text: str) -> None:
    """Raise InputError if `text` begins with a JSON object or a Python dictionary."""
    if match := _OBJECT.search(text[:1000]):
        raise InputError(
            f"line {text.count('\n', 0, match.start()) + 1}: a JSON object or Python dictionary "
            "is not supported; save only its list of rows, and pass --start and --goal"
        )


def parse_literal(lines: Sequence[Line]) -> SymbolGrid | None:
    """Return the grid in `lines`, or None if none of the first lines opens a literal."""
    openings = ((index, _OPENING.match(text)) for index, (_, text) in enumerate(lines[:100]))
    index, opening = next((pair for pair in openings if pair[1]), (0, None))
    if not opening:
        return None
    titles = [line for line in lines[:index] if not line[1].lstrip().startswith(("#", "//"))]
    check_titles(titles, "")
    source_lines = [""] * lines[-1][0]
    for line_number, text in lines[index:]:
        source_lines[line_number - 1] = text
    source_lines[lines[index][0] - 1] = lines[index][1][opening.end("target") :]
    with warnings.catch_warnings(action="ignore"):  # invalid escape sequences
        symbol_grid = _create_symbol_grid(_find_rows("\n".join(source_lines)))
    check_declared_size(titles, [symbol_grid.indices.shape])
    return symbol_grid


def _find_rows(source: str) -> list[Line]:
    """Return the source of each innermost bracket, once `ast` has accepted what surrounds them.

    Each is replaced by its index for that, since a syntax tree of 2048×2048 cells takes gigabytes.
    """
    row_sources: list[str] = []

    def replace_token(token: re.Match[str]) -> str:
        if not token["row"]:
            return "" if token["comment"] else token[0]
        if len(row_sources) > 2 * MAX_SIDE:
            raise InputError(f"a maze has at most {MAX_SIDE} rows")
        row_sources.append(token["row"])
        comma = "" if token["gap"] is None else ","  # NumPy prints no commas
        return f"[{len(row_sources) - 1}{'\n' * token['row'].count('\n')}]{comma}"

    outline_lines = [text.strip() for text in _TOKEN.sub(replace_token, source).split("\n")]
    outline = "\n".join(outline_lines)
    source_lines = source.split("\n")

    def create_error(line_number: int, reason: str) -> InputError:
        line_number = min(max(line_number, 1), len(source_lines))
        return create_line_error((line_number, source_lines[line_number - 1]), reason)

    if len(outline) - outline.count("\n") > MAX_OUTLINE_LENGTH:
        raise InputError("the literal is not a list of rows")
    try:
        statements = ast.parse(outline).body
    except SyntaxError as error:
        raise create_error(error.lineno or 1, f"is not valid JSON or Python: {error.msg}") from None
    except _PARSER_ERRORS:
        raise InputError("the literal is nested too deeply to be a list of rows") from None
    rows: list[Line] = []
    is_complete = False
    for statement in statements:
        nodes = _get_row_nodes(statement)
        is_nested = outline_lines[statement.lineno - 1].startswith("[[") or len(nodes or ()) > 1
        if nodes and rows and (is_complete or is_nested):
            raise create_second_maze_error(statement.lineno)
        if not nodes:
            raise create_error(statement.lineno, "is neither a list of rows nor a rule")
        for node in nodes:
            if isinstance(node, ast.Constant) and node.value is ...:
                raise create_error(node.lineno, "omits rows; print the whole array")
            if (index := _get_row_index(node)) not in range(len(row_sources)):
                raise create_error(node.lineno, "has an item that is not a row of cells")
            rows.append((node.lineno, row_sources[index]))
        is_complete = is_nested
    return rows


def _get_row_nodes(statement: ast.stmt) -> list[ast.expr] | None:
    node = statement.value if isinstance(statement, ast.Expr) else None
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[argument]):
            options = {keyword.arg for keyword in node.keywords}
            node = argument if name in ARRAY_CONSTRUCTORS and options <= {"dtype"} else None
    if node and _get_row_index(node) >= 0:
        return [node]
    return node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else None


def _get_row_index(node: ast.expr) -> int:
    """Return the index that replaced a row in the outline, or -1 for any other node."""
    match node:
        case ast.List(elts=[ast.Constant(value=int(index))]):
            return index
    return -1


def _parse_row(row: Line) -> list[object]:
    """Try JSON, NumPy's printed form and Python in turn; the last is by far the slowest."""
    source = row[1]
    with suppress(*_PARSER_ERRORS):
        if source[0] not in "[({":
            return [text for text in ast.literal_eval(source).split("\n") if text]
        items = source[1:-1]
        with suppress(ValueError):
            has_plain_quotes = '"' not in items and "\\" not in items
            json_items = items.replace("'", '"') if has_plain_quotes else items
            if '"' not in json_items:
                json_items = json_items.replace("True", "true").replace("False", "false")
            return list(json.loads(f"[{json_items.rstrip().removesuffix(',')}]"))
        items = _STRING_OR_COMMENT.sub(r"\1", items)
        unquoted = _STRING_OR_COMMENT.sub("", items)
        if "," not in unquoted and "..." not in unquoted:
            quote = '"' if items.lstrip().startswith('"') else "'"
            fields = [items.replace("\n", " ").strip()]
            return list(
                next(csv.reader(fields, delimiter=" ", quotechar=quote, skipinitialspace=True))
            )
        cells = list(ast.literal_eval(f"[{items}]"))
        if ... not in cells:
            return cells
    raise create_line_error(row, "is not a complete row of numbers or quoted strings")


def _create_symbol_grid(rows: list[Line]) -> SymbolGrid:
    table = [_parse_row(row) for row in rows]
    is_flat = len(rows) == 1
    if is_flat or all(len(cells) == 1 for cells in table):
        items = [item for cells in table for item in cells]
        if all(isinstance(item, str) for item in items) and any(
            len(str(item)) > 1 for item in items
        ):
            return _parse_strings(list(map(str, items)), rows)
    check_widths(list(map(len, table)), rows)
    return encode_cells(table)


def _parse_strings(strings: list[str], rows: list[Line]) -> SymbolGrid:
    """Each of `strings` is a row of the grid."""
    line_number, source = rows[0]
    for index, text in enumerate(strings):
        if len(text) != len(strings[0]):
            line_number += source.count("\n", 0, max(source.find(text), 0)) if len(rows) == 1 else 0
            raise InputError(
                f"line {line_number if len(rows) == 1 else rows[index][0]}: row {index} has "
                f"{len(text)} characters, but row 0 has {len(strings[0])}"
            )
    return parse_rows([(line_number, text) for text in strings], is_quoted=True)
