"""Reader and writer for demonstrations in JSON Lines format."""

import json
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from mazebench.core.errors import InputError, create_unknown_name_error
from mazebench.demonstrations.demonstration import MAX_ACTIONS, MAX_DEMONSTRATIONS, Demonstration
from mazebench.io.filesystem import add_error_context, read_text, write_atomically

SUFFIXES = (".jsonl", ".ndjson", ".txt", "")
MAX_MEGABYTES = 256
MAX_LINE_BYTES = 12 * MAX_ACTIONS
INVALID_COUNT_MESSAGE = f"must hold 1 to {MAX_DEMONSTRATIONS} demonstrations, one a line"


def read_demonstrations(path: Path) -> tuple[Demonstration, ...]:
    """Return the demonstrations in `path`; either all or none must have a rank."""
    with add_error_context(path):
        _check_size_limits(path)
        text = read_text(path, MAX_MEGABYTES)
        lines = [
            numbered_line
            for numbered_line in enumerate(text.split("\n"), 1)
            if numbered_line[1].strip("` \t")
        ]
        if lines and not re.search(r'[{\[]|"actions"', lines[0][1]):
            del lines[0]  # a title
        if not 0 < len(lines) <= MAX_DEMONSTRATIONS:
            raise InputError(INVALID_COUNT_MESSAGE)
        demonstrations = {
            line_number: _parse_line(line_number, line) for line_number, line in lines
        }
        unranked_lines = [
            line_number
            for line_number, demonstration in demonstrations.items()
            if demonstration.rank is None
        ]
        if 0 < len(unranked_lines) < len(demonstrations):
            raise InputError(
                f"line {unranked_lines[0]}: no rank, though others have one; rank all or none"
            )
        return tuple(demonstrations.values())


def _check_size_limits(path: Path) -> None:
    """Check line lengths and count by streaming: loading a file takes many times its size."""
    if not path.is_file() or path.stat().st_size > MAX_MEGABYTES * 2**20:
        return  # a pipe can be read only once, and `read_text` rejects the other cases
    with path.open(encoding="latin-1") as file:
        record_count = 0
        for line_number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), ""), 1):
            if len(line) == MAX_LINE_BYTES:
                raise InputError(
                    f"line {line_number}: too long; the limit is {MAX_ACTIONS:,} actions"
                )
            if (
                record_count := record_count + bool(line.strip("` \t\n\0"))
            ) > MAX_DEMONSTRATIONS + 1:
                raise InputError(INVALID_COUNT_MESSAGE)


def _parse_line(line_number: int, line: str) -> Demonstration:
    with add_error_context(f"line {line_number}"):
        try:
            record = json.loads(line.strip().removesuffix(","))
        except ValueError, RecursionError:
            record = None
        if not isinstance(record, dict):
            raise InputError('not one JSON object like {"seed": 3, "actions": [2, 2, 1]}')
        record = {key.strip().lower(): value for key, value in record.items()}
        if isinstance(record.get("source"), str):
            record["source"] = record["source"].strip().lower()
        for key in record.keys() - Demonstration.model_fields.keys():
            raise create_unknown_name_error("key", key, Demonstration.model_fields)
        return Demonstration.model_validate(record)


def write_demonstrations(demonstrations: Iterable[Demonstration], path: Path) -> None:
    """Write `demonstrations` atomically to `path`, one JSON object per line."""
    with write_atomically(path) as file:
        for demonstration in demonstrations:
            file.write(demonstration.model_dump_json(exclude_none=True).encode() + b"\n")
