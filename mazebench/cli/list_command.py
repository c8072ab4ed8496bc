"""`mazebench list`."""

from mazebench.cli.options import JsonOption, LearnersOption, load_learners
from mazebench.cli.output import print_report
lazy from mazebench.algorithms import registry
lazy from mazebench.experiments.spec import list_built_in_studies, read_study
lazy from mazebench.io.presets import load_presets
lazy from mazebench.worlds.maze import COMPILED_TASK_PATTERN
lazy from mazebench.worlds.minigrid.minigrid_envs import list_task_ids


def list_all(learners: LearnersOption = None, as_json: JsonOption = False) -> None:
    """List the worlds, the algorithms and the studies."""
    load_learners(learners)
    task_ids, algorithms = list_task_ids(), registry.get_algorithms()
    mazes = {name: preset for name, preset in load_presets().items() if name not in task_ids}
    lines = [
        "Worlds",
        *(f"  {name:25}{preset.project.question}" for name, preset in mazes.items()),
        "MiniGrid tasks that Q-learning, Dyna and T-REX learn (PPO takes any other id too)",
        *(f"  {name}" for name in task_ids if COMPILED_TASK_PATTERN.match(name)),
        "Algorithms",
        *(f"  {name:25}{algorithm.summary}" for name, algorithm in algorithms.items()),
        "Studies",
        *(f"  {name:25}{read_study(path).title}" for name, path in list_built_in_studies().items()),
    ]
    names = {
        "worlds": [*mazes, *task_ids],
        "algorithms": [*algorithms],
        "studies": [*list_built_in_studies()],
    }
    print_report(names, as_json, lines)
