"""Settings of the scripted demonstrator, for each kind of world."""

from collections.abc import Mapping
from typing import Any, Literal

from mazebench.core.errors import InputError
from mazebench.core.settings import Settings, declare_setting
from mazebench.demonstrations.demonstration import MAX_DEMONSTRATIONS, Demonstration
from mazebench.worlds.driving.tasks import MountainCarTask
from mazebench.worlds.maze import Maze

# The fraction of random actions of each demonstrator of the style "unequal".
UNEQUAL_NOISE_LEVELS = {"best": 0.02, "good": 0.2, "fair": 0.4, "poor": 0.6, "worst": 0.8}
MAX_ACTION_NOISE = 0.6  # the fraction of random actions at skill 0
SKILL_HELP = "At 1 it takes the best route. Below, it stumbles, picks other goals and may fail."


def _create_count_field(default: int) -> Any:
    return declare_setting(default, "Count", "How many demonstrations.", (1, MAX_DEMONSTRATIONS))


def _create_skill_field(default: float, help: str, **control: Any) -> Any:
    return declare_setting(default, "Skill", help, (0, 1), slider=(0, 1), **control)


class DemonstratorSettings(Settings):
    count: int = _create_count_field(6)
    skill: float = _create_skill_field(0.6, SKILL_HELP)


class CompassDemonstratorSettings(DemonstratorSettings):
    skill: float = _create_skill_field(0.6, SKILL_HELP, only_with=("style", "stumbling"))
    style: Literal["stumbling", "expert", "unequal"] = declare_setting(
        "stumbling",
        "Style",
        "Stumbling errs as people do. The expert is optimal, under slip too. Unequal is five named "
        "demonstrators in turn, of whom the worse three also take no notice of terrain.",
    )


class CarDemonstratorSettings(DemonstratorSettings):
    count: int = _create_count_field(10)
    skill: float = _create_skill_field(1.0, "Below 1, some of its actions are random.")


class HighwayDemonstratorSettings(CarDemonstratorSettings):
    count: int = _create_count_field(2)
    style: Literal["nice", "nasty", "right-nice", "right-nasty", "middle"] = declare_setting(
        "nice",
        "Style",
        "Nice avoids cars, and nasty hits them. The next two keep to the right lane: one takes to "
        "the shoulder for a car, and one hits it. Middle stays there whatever comes.",
    )


def resolve_demonstrator_settings(
    maze: Maze, overrides: Mapping[str, object], project_settings: Mapping[str, object]
) -> DemonstratorSettings:
    """Return the settings for `maze`: `overrides` on top of `project_settings`.

    `project_settings` is ignored if `overrides` has a skill.
    """
    settings_class: type[DemonstratorSettings] = (
        DemonstratorSettings if maze.has_heading else CompassDemonstratorSettings
    )
    if maze.driving_task:
        settings_class = (
            CarDemonstratorSettings
            if isinstance(maze.driving_task, MountainCarTask)
            else HighwayDemonstratorSettings
        )
    if "style" in overrides and "style" not in settings_class.get_specs():
        raise InputError("only a compass maze and the highway have styles of demonstration")
    defaults: dict[str, object] = (
        {"style": "expert"}
        if settings_class is CompassDemonstratorSettings and maze.is_continuing
        else {}
    )
    defaults |= {
        name: project_settings[name]
        for name in settings_class.get_specs()
        if name in project_settings and "skill" not in overrides
    }
    settings = settings_class.from_values(defaults | dict(overrides))
    if "skill" in overrides and not settings.is_active("skill"):
        raise InputError("of a maze's styles, only stumbling has a skill")
    return settings


def apply_demonstrator_name(demonstration: Demonstration, by: str | None) -> Demonstration:
    """Return `demonstration` named `by`. The "unequal" demonstrators keep their own names."""
    return (
        demonstration
        if not by or demonstration.by in UNEQUAL_NOISE_LEVELS
        else demonstration.replace_fields(by=by)
    )
