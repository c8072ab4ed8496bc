"""`mazebench demos`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mazebench.cli.options import (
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
from mazebench.cli.output import print_report, show_progress_bar
from mazebench.core.errors import InputError
lazy from mazebench.api import list_input_files
lazy from mazebench.demonstrations import demonstrator
lazy from mazebench.demonstrations.grades import Grader, format_grade_counts
lazy from mazebench.demonstrations.ranks import rank_demonstrations
lazy from mazebench.demonstrations.settings import (
    apply_demonstrator_name,
    resolve_demonstrator_settings,
)
lazy from mazebench.io.demonstration_jsonl import SUFFIXES, write_demonstrations
lazy from mazebench.io.filesystem import check_not_input, check_output_path, check_suffix


def generate_demonstrations(
    world: WorldArgument,
    out: Annotated[Path, Option(help="The JSON Lines file to write.")],
    count: Annotated[int | None, Option(help="How many; in a maze, 6 if left out.")] = None,
    skill: Annotated[float | None, Option(help="From 0 to 1; in a maze, 0.6 if left out.")] = None,
    style: Annotated[
        str | None,
        Option(
            help="In a compass maze: stumbling, expert or unequal. "
            "On the highway: nice, nasty, right-nice, right-nasty or middle."
        ),
    ] = None,
    by: Annotated[str | None, Option(metavar="NAME", help="The demonstrator's name.")] = None,
    legend: LegendOption = None,
    start: StartOption = None,
    goal: GoalOption = None,
    seed: SeedOption = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write scripted demonstrations."""
    maze = (project := require_playable(world, load_world(world, legend, start, goal))).maze
    script = resolve_demonstrator_settings(
        maze, drop_none_values(count=count, skill=skill, style=style), project.script
    )
    if by and dict(script).get("style") == "unequal":
        raise InputError("--by cannot rename the five demonstrators of the style unequal")
    check_suffix(out, SUFFIXES, "demonstrations")
    check_not_input(out, list_input_files(world))
    check_output_path(out, force)
    demonstrations = []
    with show_progress_bar("Demonstrating") as update_progress:
        for demonstration in demonstrator.generate_demonstrations(maze, script, seed):
            demonstrations.append(apply_demonstrator_name(demonstration, by))
            update_progress(
                len(demonstrations) / script.count, f"{len(demonstrations)} of {script.count}"
            )
    check_output_path(out, force)
    write_demonstrations(demonstrations, out)
    entries = sorted(rank_demonstrations(maze, demonstrations), key=lambda entry: entry.index)
    returns = [round(entry.total_reward, 10) for entry in entries]
    grader = Grader(maze)
    trajectories = (entry.episode for entry in entries if entry.episode and grader.is_applicable)
    grades = [grader.grade_episode(trajectory, project.grading) for trajectory in trajectories]
    lines = [
        f"{out}: {len(demonstrations)} scripted, with returns from {min(returns):g} to "
        f"{max(returns):g}",
        *[format_grade_counts(grades)] * grader.is_applicable,
    ]
    json_data = {
        "count": len(demonstrations),
        "returns": returns,
        "grades": grades,
        "out": str(out),
    }
    print_report(json_data, as_json, lines)
