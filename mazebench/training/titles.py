"""Titles that distinguish runs."""

from collections import defaultdict
from collections.abc import Sequence

from mazebench.algorithms import registry
from mazebench.algorithms.base import ALL_BUDGET_SETTINGS
from mazebench.core.formatting import format_count
from mazebench.core.settings import format_setting
from mazebench.training.run_config import RunConfig


def create_titles(run_configs: Sequence[RunConfig]) -> list[str]:
    """Return a title for each of `run_configs`.

    It has the algorithm, and what differs from that algorithm's other runs in the same maze.
    """
    maze_ids = _assign_ids([run_config.maze for run_config in run_configs])
    ranking_ids = _assign_ids([run_config.demonstrations or None for run_config in run_configs])
    all_parts = [_get_title_parts(*pair) for pair in zip(run_configs, ranking_ids, strict=True)]
    distinct_values: defaultdict[object, set[str]] = defaultdict(set)
    for run_config, maze_id, run_parts in zip(run_configs, maze_ids, all_parts, strict=True):
        for name, value in run_parts.items():
            distinct_values[run_config.algorithm, maze_id, name].add(value)

    run_titles = []
    for run_config, maze_id, run_parts in zip(run_configs, maze_ids, all_parts, strict=True):
        parts = [registry.get_algorithm_or_placeholder(run_config.algorithm).title]
        parts += [
            text
            for name, text in run_parts.items()
            if len(distinct_values[run_config.algorithm, maze_id, name]) > 1
        ]
        if max(maze_ids) > 1:
            parts.append(f"maze {maze_id}")
        if run_config.is_edited:
            parts.append("edited live")
        run_titles.append(" · ".join(filter(None, parts)))
    return run_titles


def _get_title_parts(run_config: RunConfig, ranking_id: int) -> dict[str, str]:
    parts = {"seed": f"seed {run_config.seed}", "ranking": f"ranking {ranking_id}"}
    parts["answers"] = (
        format_count(len(run_config.preferences), "answer") if run_config.preferences else ""
    )
    if not (algorithm := registry.ALGORITHMS.get(run_config.algorithm)):
        plugin_settings = {
            name: value
            for name, value in run_config.settings.items()
            if name not in ALL_BUDGET_SETTINGS
        }
        return parts | {
            name: f"{name} {format_setting(value)}" for name, value in plugin_settings.items()
        }
    settings = algorithm.settings.from_values(run_config.settings)
    defaults = settings.get_defaults(run_config.maze, settings)
    for name, spec in settings.get_specs().items():
        # A default budget follows from the other settings, so it would only repeat them.
        if settings.is_active(name) and name not in ALL_BUDGET_SETTINGS:
            value = format_setting(getattr(settings, name))
            omits_label = settings.get_choices(name) and value not in ("on", "off")
            parts[name] = value if omits_label else f"{spec.label} {value}"
            # A collapsed setting at its derived default only repeats the setting it depends on.
            is_derived_default = (
                spec.control.folded and name in defaults and format_setting(defaults[name]) == value
            )
            if is_derived_default or value == "none":
                parts[name] = ""
    return parts


def _assign_ids(items: Sequence[object]) -> list[int]:
    """Return an id for each of `items`: 1, 2, … by first appearance, and 0 for None."""
    distinct: list[object] = [None]
    for item in items:
        if item not in distinct:
            distinct.append(item)
    return [distinct.index(item) for item in items]
