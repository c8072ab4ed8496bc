"""`mazebench ambiguity`."""

from typing import Annotated

from typer import Option

from mazebench.cli.options import DemosOption, JsonOption, LegendOption, WorldArgument, parse_cell
from mazebench.cli.output import print_report, show_progress_bar
lazy from mazebench import api
lazy from mazebench.cli.ambiguity_report import build_ambiguity_report


def analyze_ambiguity(
    world: WorldArgument,
    demos: DemosOption = None,
    gamma: Annotated[
        float | None, Option(help="The discount; if left out, the project's, or nearly 1.")
    ] = None,
    start: Annotated[str | None, Option(metavar="R,C", help="List the paths from here.")] = None,
    cells: Annotated[
        list[str] | None,
        Option(
            "--cell", metavar="R,C", help="Where its reward flips a verdict. Two give a region."
        ),
    ] = None,
    ranges: Annotated[bool, Option("--ranges", help="What each cell can still pay.")] = False,
    legend: LegendOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say which rewards explain the demonstrations, and what would tell them apart."""
    analysis = api.explain(
        api.load(world, legend=legend), demos=demos, gamma=gamma, start=parse_cell("--start", start)
    )
    parsed_cells = [cell for text in cells or () if (cell := parse_cell("--cell", text))]
    with show_progress_bar("Weighing"):
        json_data, lines = build_ambiguity_report(analysis, parsed_cells, ranges)
    print_report(json_data, as_json, lines)
