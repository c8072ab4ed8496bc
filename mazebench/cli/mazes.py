"""The commands that read and write mazes."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mazebench.cli.options import (
    WORLD_HELP,
    ForceArgumentOption,
    ForceOption,
    GoalOption,
    JsonOption,
    LegendOption,
    SeedOption,
    StartOption,
    WorldArgument,
    drop_none_values,
    load_world,
    require_playable,
)
from mazebench.cli.output import print_report
lazy from mazebench import api


def solve_maze(
    world: WorldArgument,
    legend: LegendOption = None,
    start: StartOption = None,
    goal: GoalOption = None,
    step: Annotated[int, Option(min=0, help="Solve the maze as it is at this step.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Give the shortest path and the optimal return, exactly."""
    maze = api.load(world, legend=legend).maze.at_step(step).replace_fields(changes=())
    solution = api.solve(require_playable(world, load_world(maze, None, start, goal)))
    path_length, optimal_return = solution.shortest_path, solution.optimal_return
    unknown_text = "unbounded, or too large to work out"
    return_text = unknown_text if optimal_return is None else f"{optimal_return:g}"
    lines = [
        f"size            {solution.rows}×{solution.columns}",
        f"shortest path   {'none: no goal can be reached' if path_length is None else path_length}",
        f"optimal return  {return_text}",
    ]
    print_report(asdict(solution), as_json, lines)


def generate_maze(
    kind: Annotated[str, Argument(help="perfect, braided, rooms, scattered or macrocells.")],
    out: Annotated[Path, Option(help="The file to write, as for convert.")],
    rows: Annotated[int | None, Option(help="15 if left out.")] = None,
    columns: Annotated[int | None, Option(help="21 if left out.")] = None,
    mud: Annotated[float | None, Option(help="The share of floor under mud.")] = None,
    seed: SeedOption = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a generated maze."""
    maze = api.generate(
        kind, seed=seed, **drop_none_values(rows=rows, columns=columns, mud=mud)
    ).maze
    api.convert(maze, out, force=force)
    rows, columns = maze.shape
    json_data = {"rows": rows, "columns": columns, "out": str(out)}
    print_report(json_data, as_json, [f"{out}: {rows}×{columns}"])


def convert_maze(
    world: Annotated[str, Argument(metavar="IN", help=WORLD_HELP)],
    out: Annotated[
        Path, Argument(metavar="OUT", help="A .txt, .csv, .png, .svg, .map or .mazebench.")
    ],
    legend: LegendOption = None,
    start: StartOption = None,
    goal: GoalOption = None,
    force: ForceArgumentOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a maze in another format."""
    project = load_world(world, legend, start, goal)
    omitted = api.write_world(project, out, force, api.list_input_files(world))
    rows, columns = project.maze.shape
    lines = [f"{out}: {rows}×{columns}", *(f"It has no room for {feature}." for feature in omitted)]
    print_report(
        {"rows": rows, "columns": columns, "out": str(out), "left_out": omitted}, as_json, lines
    )
