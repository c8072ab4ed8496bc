"""The specification of an algorithm: one entry of the registry."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mazebench.algorithms.base import AlgorithmSettings
from mazebench.core.formatting import format_count


class PluginSource(NamedTuple):
    """A plugin file's content at load time, which is what a study's workers execute."""

    filename: str
    code: bytes


@dataclass(frozen=True)
class AlgorithmSpec:
    name: str
    title: str
    summary: str
    settings: type[AlgorithmSettings]
    learner: str | Callable[..., Any]  # a factory, or a module:name path imported on use
    min_demonstrations: int = 0  # 0 if it does not learn from demonstrations
    uses_preferences: bool = False
    is_watchable: bool = True  # whether a single step has a visible effect
    default_speed: int | None = None  # playback steps per second, overriding the GUI's default
    episode_label: str = "Episode"  # the display name of what it counts as an episode
    update_rule: str = ""  # as display text
    assumption: str = ""  # how it selects among the rewards that explain the demonstrations
    is_plugin: bool = False  # whether it is user-defined
    source: PluginSource | None = None

    def get_missing_requirement(self, demonstration_count: int) -> str | None:
        """Return an error message if `demonstration_count` is too low, else None."""
        if demonstration_count >= self.min_demonstrations:
            return None
        required = format_count(self.min_demonstrations, "demonstration")
        return f"{self.title} needs at least {required}, and has {demonstration_count}"

    def get_outdated_warning(self) -> str | None:
        """Return a warning if the plugin file has changed since it was loaded, else None."""
        with suppress(OSError):
            if (
                self.source
                and (path := Path(self.source.filename)).read_bytes() != self.source.code
            ):
                return f"{path.name} has changed since it was loaded: load it again."
        return None
