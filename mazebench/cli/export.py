"""`mazebench export`. The output path determines the format."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mazebench.cli.options import DemosOption, ForceArgumentOption, JsonOption, WorldArgument
from mazebench.cli.output import print_report, show_progress_bar
from mazebench.core.errors import InputError
from mazebench.core.formatting import format_count
lazy from mazebench import api
lazy from mazebench.io.filesystem import check_not_input, check_output_path
lazy from mazebench.io.minari_dataset import DATASET_NAME, write_dataset
lazy from mazebench.io.run_tables import FILE_TYPES, write_tables

ExportSummary = tuple[dict[str, object], str]


def export_data(
    world: WorldArgument,
    out: Annotated[
        Path,
        Argument(metavar="OUT", help="An .npz or .csv file; or a dataset's folder, like walks-v0."),
    ],
    run: Annotated[int | None, Option(min=1, help="Which, from 1; the last if left out.")] = None,
    demos: DemosOption = None,
    force: ForceArgumentOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a run's Q table, policy and rewards, or demonstrations as a Minari dataset."""
    with redirect_stdout(sys.stderr):  # some MiniGrid tasks print while generating a layout
        json_data, line = _export_by_format(world, out, run, demos, force)
    print_report(json_data, as_json, [line])


def _export_by_format(
    world: str, output_path: Path, requested_run: int | None, demos: list[Path] | None, force: bool
) -> ExportSummary:
    if output_path.suffix.lower() in FILE_TYPES:
        if demos:
            raise InputError("--demos is for a Minari dataset, not for a run's tables")
        return _export_tables(world, output_path, requested_run, force)
    if not DATASET_NAME.fullmatch(output_path.name):
        raise InputError(
            f"{output_path}: name an .npz or a .csv file, or a Minari dataset like walks-v0"
        )
    if requested_run:
        raise InputError("--run is for a run's tables, not for a Minari dataset")
    return _export_dataset(world, output_path, demos, force)


def _export_tables(
    world: str, output_path: Path, requested_run: int | None, force: bool
) -> ExportSummary:
    runs = api.load(world).runs
    run_number = _resolve_run_number(world, len(runs), requested_run)
    check_not_input(output_path, api.list_input_files(world))
    check_output_path(output_path, force)
    with show_progress_bar("Exporting"):
        write_tables(result := runs[run_number - 1], output_path)
    json_data = {"run": run_number, "algorithm": result.recipe.algorithm, "out": str(output_path)}
    return json_data, f"{output_path}: run {run_number} of {len(runs)}, {result.recipe.algorithm}"


def _resolve_run_number(world: str, run_count: int, requested_run: int | None) -> int:
    if not run_count:
        raise InputError(f"{world} has no runs: make one with `mazebench train --out`")
    if requested_run and requested_run > run_count:
        raise InputError(f"--run must be at most {run_count}: {world} has no run {requested_run}")
    return requested_run or run_count


def _export_dataset(
    world: str, output_directory: Path, demos: list[Path] | None, force: bool
) -> ExportSummary:
    project = api.load(world)
    demonstrations, _ = api.load_evidence(project, demos)
    if not demonstrations:
        raise InputError(f"{world} has no demonstrations: give some with --demos")
    with show_progress_bar("Exporting"):
        write_dataset(project.maze, demonstrations, output_directory, force)
    step_count = sum(len(demonstration.actions) for demonstration in demonstrations)
    json_data = {"episodes": len(demonstrations), "steps": step_count, "out": str(output_directory)}
    return (
        json_data,
        f"{output_directory}: {format_count(len(demonstrations), 'episode')}, "
        f"{format_count(step_count, 'step')}",
    )
