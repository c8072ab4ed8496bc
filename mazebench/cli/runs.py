"""The commands that train."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mazebench.cli.options import (
    DemosOption,
    ForceOption,
    GoalOption,
    JsonOption,
    LearnersOption,
    LegendOption,
    SeedOverrideOption,
    SettingsOption,
    StartOption,
    WorldArgument,
    load_learners,
    load_world,
    parse_settings,
    require_playable,
)
from mazebench.cli.output import format_table, print_report, show_progress_bar
from mazebench.core.errors import InputError
lazy from mazebench import api
lazy from mazebench.algorithms import registry
lazy from mazebench.io.filesystem import check_not_input, check_output_path, check_suffix
lazy from mazebench.io.project import SUFFIXES
lazy from mazebench.training.method_comparison import format_comparison_table
lazy from mazebench.training.run import Run
lazy from mazebench.training.score_table import (
    SCORE_HEADERS,
    describe_prior,
    format_behaviour_rows,
    format_score_rows,
)

PERCENTAGE_METRIC_LABELS = {
    "ranking_accuracy": "ranked pairs in order",
    "agreement": "actions as demonstrated",
}


def train_agent(
    world: WorldArgument,
    algorithm: Annotated[
        str | None, Option("--algorithm", "-a", metavar="NAME", help="As `list` names it.")
    ] = None,
    settings: SettingsOption = None,
    demos: DemosOption = None,
    seed: SeedOverrideOption = None,
    out: Annotated[Path | None, Option(help="Save a .mazebench project with this run.")] = None,
    legend: LegendOption = None,
    start: StartOption = None,
    goal: GoalOption = None,
    learners: LearnersOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make one run."""
    learner_names = load_learners(learners)
    project = require_playable(world, load_world(world, legend, start, goal))
    if learner_names and not algorithm and project.algorithm not in learner_names:
        raise InputError(f"--learner only loads the file; add --algorithm {learner_names[0]}")
    overrides = parse_settings(settings)
    run_config = api.create_run_config(project, algorithm, demos, seed, overrides)
    title = registry.get_algorithm(run_config.algorithm).title
    if out:
        check_suffix(out, SUFFIXES, "a project")
        if not project.get_source_file(out):  # a project may be saved in place, with the new run
            check_not_input(out, [*api.list_input_files(world), *(demos or ()), *(learners or ())])
        check_output_path(out, force)
    with show_progress_bar(title) as update_progress:
        run = Run(run_config)
        for progress in run.iter_slices():
            update_progress(progress.spent, progress.format_summary())
        result = api.add_unused_setting_notes(run.get_result(), project, overrides)
    if out:
        check_output_path(out, force)
        project.with_run(result, overrides).save(out)
    metrics = result.snapshot.measures
    lines = [
        f"{title} {result.snapshot.progress.describe_stop()} in {result.seconds:.3g} s",
        result.snapshot.progress.format_summary(),
        *([result.snapshot.format_path_summary()] if result.maze.has_one_path else []),
        *format_table([SCORE_HEADERS, *format_score_rows(result)]),
        *format_table(format_behaviour_rows(result)),
        *(
            f"{label}: {metrics[name]:.0%}"
            for name, label in PERCENTAGE_METRIC_LABELS.items()
            if name in metrics
        ),
        *result.snapshot.notes,
        *filter(None, [describe_prior(result)]),
    ]
    print_report(result.summary(), as_json, lines)


def compare_inverse_methods(
    world: WorldArgument,
    demos: DemosOption = None,
    edited: Annotated[
        str | None,
        Option(metavar="WORLD", help="The maze after an edit; if left out, with a wall."),
    ] = None,
    settings: SettingsOption = None,
    seed: SeedOverrideOption = None,
    legend: LegendOption = None,
    start: StartOption = None,
    goal: GoalOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run every inverse method that applies, on the same demonstrations."""
    project = require_playable(world, load_world(world, legend, start, goal))
    comparison = api.create_method_comparison(project, demos, seed, parse_settings(settings))
    with show_progress_bar("Side by side") as update_progress:
        for message in comparison.train_methods(
            load_world(edited, legend, start, goal).maze if edited else None
        ):
            update_progress(0, message)
    rows = format_comparison_table(comparison.sides)
    headings = zip(*(heading.rpartition(": ")[::2] for heading in rows[0]), strict=True)
    lines = [
        *format_table([*headings, *rows[1:]]),
        *(f"{name} is left out: {reason}" for name, reason in comparison.left_out.items()),
        *(
            f"{method_result.title}: {note}"
            for method_result in comparison.sides
            for note in method_result.result.snapshot.notes
        ),
    ]
    lines += ["The edit is a wall across the way shown."] * bool(comparison.edited and not edited)
    print_report(
        {
            "rows": [method_result.summary() for method_result in comparison.sides],
            "left_out": comparison.left_out,
        },
        as_json,
        lines,
    )
