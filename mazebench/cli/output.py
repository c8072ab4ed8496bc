"""Results go to standard output, and progress to standard error."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn


def print_report(json_data: Mapping[str, object], as_json: bool, lines: Iterable[str]) -> None:
    """Print `json_data` if `as_json` is set, otherwise `lines`."""
    print(json.dumps(json_data) if as_json else "\n".join(lines))


def format_table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Yield `rows` as lines, with the first column left-aligned and the rest right-aligned."""
    name_width, *widths = [max(map(len, column)) for column in zip(*rows, strict=True)] or [0]
    for name, *cells in rows:
        yield "  ".join(
            [name.ljust(name_width), *map(str.rjust, cells, widths, strict=False)]
        ).rstrip()


@contextmanager
def show_progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Show a bar labelled `title`; yield a callback taking (fraction done, message)."""
    console = Console(stderr=True)
    message_column = TextColumn("{task.description}", markup=False)
    columns = TextColumn(title), BarColumn(12), message_column
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda fraction, message: bar.update(
            task, total=1, completed=fraction, description=message
        )
