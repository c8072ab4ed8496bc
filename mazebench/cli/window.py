"""`mazebench open`."""

from typing import Annotated

from typer import Argument

from mazebench.cli.options import WORLD_HELP, LearnersOption, load_learners
lazy from mazebench.gui.launcher import launch_gui


def open_window(
    world: Annotated[str | None, Argument(metavar="[WORLD]", help=WORLD_HELP)] = None,
    learners: LearnersOption = None,
) -> int:
    """Open the window. The word "open" may be left out."""
    load_learners(learners)
    return launch_gui(world)
