"""CSV output."""

import csv
from collections.abc import Iterable, Sequence
from io import TextIOWrapper
from math import isnan
from pathlib import Path

from mazebench.io.filesystem import write_atomically

FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet evaluates such cells


def write_csv(rows: Iterable[Sequence[object]], path: Path) -> None:
    """Write `rows` atomically to `path`, with NaN as an empty cell and formulas escaped."""
    with write_atomically(path) as file:
        text = TextIOWrapper(file, encoding="utf-8", newline="")
        csv.writer(text, lineterminator="\n").writerows(map(_format_cell, row) for row in rows)
        text.detach()


def _format_cell(value: object) -> object:
    if isinstance(value, float):
        return None if isnan(value) else int(value) if value.is_integer() else float(value)
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_PREFIXES) else value
