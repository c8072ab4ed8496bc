"""`mazebench study`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mazebench.cli.options import JsonOption, LearnersOption, load_learners
from mazebench.cli.output import format_table, print_report, show_progress_bar
lazy from mazebench.experiments import tables
lazy from mazebench.experiments.output_directory import REPORT_FILENAME
lazy from mazebench.experiments.result_table import ResultTable
lazy from mazebench.experiments.runner import (
    StudyResult,
    get_default_output_directory,
    load_plan,
    run_study,
)

MAX_PRINTED_ROWS = 100


def run_study_command(
    name: Annotated[
        str, Argument(metavar="NAME_OR_FILE", help="A built-in study, a study file, or its folder.")
    ],
    jobs: Annotated[
        int | None, Option(min=1, help="The most workers; all cores if left out.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="NAME-results if left out.")] = None,
    seeds: Annotated[int | None, Option(min=1, help="This many, in place of the study's.")] = None,
    demos: Annotated[
        list[str] | None,
        Option(metavar="[WORLD=]FILE", help="Your recordings, for the world that they replay in."),
    ] = None,
    learners: LearnersOption = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Of a Dask scheduler.")] = None,
    force: Annotated[bool, Option("--force", help="Begin afresh in a study's folder.")] = False,
    as_json: JsonOption = False,
) -> int:
    """Make many runs and a report. The same command goes on after an interruption."""
    load_learners(learners)
    plan, output_directory = (
        load_plan(name, demos or (), seeds),
        out or get_default_output_directory(name),
    )
    with show_progress_bar("Study") as update_progress:
        for result_table, message in run_study(
            plan, output_directory, jobs=jobs, cluster=cluster, force=force
        ):
            update_progress(result_table.completed_count / plan.run_count, message)
    study_result = StudyResult.from_results(result_table, output_directory)
    json_data = {
        "rows": study_result.rows,
        "failures": study_result.failures,
        "notes": study_result.notes,
    }
    print_report(
        json_data | {"out": str(output_directory)},
        as_json,
        _format_summary(result_table, output_directory),
    )
    return bool(study_result.failures)


def _format_summary(result_table: ResultTable, output_directory: Path) -> Iterator[str]:
    plan, (headings, rows) = result_table.plan, tables.format_summary_table(result_table)
    yield plan.study.title
    yield from format_table(
        [headings, *([text for text, _ in row] for row in rows[:MAX_PRINTED_ROWS])]
    )
    if len(rows) > MAX_PRINTED_ROWS:
        yield f"and {len(rows) - MAX_PRINTED_ROWS:,} more"
    yield from tables.format_findings(result_table)
    yield f"report: {output_directory / REPORT_FILENAME}"
