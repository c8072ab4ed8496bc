"""The command table. Each command imports its dependencies lazily, so `--help` is fast."""

from collections.abc import Callable
from typing import Annotated
lazy from importlib import metadata

import typer

from mazebench.cli import (
    ambiguity,
    demonstrations,
    export,
    kernels,
    list_command,
    mazes,
    runs,
    study,
    window,
)
from mazebench.cli.strict_command import StrictCommand

COMMANDS: dict[str, Callable[..., int | None]] = {
    "open": window.open_window,
    "list": list_command.list_all,
    "solve": mazes.solve_maze,
    "train": runs.train_agent,
    "side-by-side": runs.compare_inverse_methods,
    "ambiguity": ambiguity.analyze_ambiguity,
    "study": study.run_study_command,
    "demos": demonstrations.generate_demonstrations,
    "generate": mazes.generate_maze,
    "export": export.export_data,
    "convert": mazes.convert_maze,
    "compile": kernels.compile_kernels,
}

app = typer.Typer(
    help="Draw a maze and watch it being learned. With no command, the window opens.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command in COMMANDS.items():
    app.command(name, cls=StrictCommand)(command)


@app.callback(invoke_without_command=True)
def _handle_global_options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print("mazebench", metadata.version("mazebench"))
        raise typer.Exit
