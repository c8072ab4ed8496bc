"""The entry point: dispatches to a command and reports invalid input in one line."""

import gc
import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

import typer

from mazebench.cli.commands import COMMANDS, app
from mazebench.core.errors import InputError

EXIT_INVALID_INPUT = 2
# Allocations between collections. At a threshold of 700, GC takes 20% of a command's time.
GC_THRESHOLD = 50_000


def _add_default_command(arguments: Sequence[str]) -> Sequence[str]:
    recognized = {*COMMANDS, "--help", "-h", "--version"}
    return arguments if arguments and arguments[0] in recognized else ["open", *arguments]


def run(arguments: Sequence[str]) -> int:
    """Run the command line `arguments` and return the exit status."""
    try:
        return int(
            app(_add_default_command(arguments), prog_name="mazebench", standalone_mode=False) or 0
        )
    except InputError as error:
        message = str(error)
    except typer.TyperException as error:
        message = error.format_message()
    except typer.Abort as abort:  # no command prompts, so this is an EOFError that Typer caught
        raise abort.__cause__ or abort from None
    print("mazebench:", " ".join(message.splitlines()), file=sys.stderr)
    return EXIT_INVALID_INPUT


def _prepare_output_stream(stream: TextIO | None) -> TextIO:
    """Return a stream that accepts any Unicode text in place of `stream`.

    On Windows a GUI process has no standard streams, and a pipe's code page lacks α and −.
    """
    if stream is None:
        return Path(os.devnull).open("w", encoding="utf-8", errors="replace")
    if isinstance(stream, TextIOWrapper) and stream.encoding.lower() != "utf-8":
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    return stream


def main() -> None:
    sys.stdout, sys.stderr = _prepare_output_stream(sys.stdout), _prepare_output_stream(sys.stderr)
    if _add_default_command(sys.argv[1:])[0] != "open":  # the GUI manages garbage collection itself
        gc.set_threshold(GC_THRESHOLD)
    exit_status = run(sys.argv[1:])
    gc.freeze()  # skips the slow collection of every library's objects at exit
    sys.exit(exit_status)
