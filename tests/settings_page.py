"""Generate docs/settings.md from the settings' declarations."""

from pathlib import Path

from mazebench.algorithms.registry import ALGORITHMS
from mazebench.core.settings import format_setting
from mazebench.worlds.maze import Maze
from mazebench.worlds.rules import Rules

PAGE_PATH = Path(__file__).parents[1] / "docs" / "settings.md"
HEADER = """# Settings

Give these as `--set KEY=VALUE`, or as keywords of `train`. A default marked * follows the maze, as
[Algorithms](algorithms.md#defaults-follow-the-maze) explains.
"""


def render_page():
    slippery = Maze.create_blank(3, 3).replace_fields(rules=Rules(slip=0.1))
    parts, class_titles = [HEADER], {}
    for algorithm in ALGORITHMS.values():
        settings_class = algorithm.settings
        maze_dependent = {
            *settings_class.get_defaults(slippery, settings_class()),
            settings_class.gamma_setting,
        }
        adjustable = {
            name: declaration
            for name, declaration in settings_class.get_specs().items()
            if not declaration.is_fixed
        }
        parent = next((base for base in settings_class.__mro__ if base in class_titles), None)
        inherited = parent.get_specs() if parent else {}
        introduced = {
            name: declaration
            for name, declaration in adjustable.items()
            if inherited.get(name) != declaration
        }
        class_titles[settings_class] = algorithm.title
        parts.append(f"## {algorithm.title}\n")
        if parent:
            parts.append(f"Those of {class_titles[parent]}{', and:' if introduced else '.'}\n")
        if not introduced:
            continue
        parts.append("| setting | default | range | meaning |\n| --- | --- | --- | --- |")
        for name, declaration in introduced.items():
            default = (
                "*"
                if name in maze_dependent
                else format_setting(settings_class.model_fields[name].default)
            )
            value_range = (
                ", ".join(settings_class.get_choices(name))
                or f"{declaration.low:,.15g} to {declaration.high:,.15g}"
            )
            parts.append(f"| `{name}` | {default} | {value_range} | {declaration.help} |")
        parts.append("")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), encoding="utf-8")
