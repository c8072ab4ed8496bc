"""A workbench for learning in mazes. `load` and `train` are the way in."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mazebench.algorithms.user_agent import Agent, slider
    from mazebench.api import (
        convert,
        demonstrate,
        examine,
        explain,
        generate,
        load,
        load_learner,
        repeat,
        side_by_side,
        solve,
        start,
        train,
    )
    from mazebench.core.errors import InputError
    from mazebench.demonstrations.demonstration import Demonstration, Preference
    from mazebench.experiments.runner import study
    from mazebench.exports import export_minari, export_tables
    from mazebench.reward_analysis.candidate import Candidate

__all__ = [
    "Agent",
    "Candidate",
    "Demonstration",
    "InputError",
    "Preference",
    "convert",
    "demonstrate",
    "examine",
    "explain",
    "export_minari",
    "export_tables",
    "generate",
    "load",
    "load_learner",
    "repeat",
    "side_by_side",
    "slider",
    "solve",
    "start",
    "study",
    "train",
]
_HOMES = {
    "Agent": "algorithms.user_agent",
    "slider": "algorithms.user_agent",
    "study": "experiments.runner",
}
_HOMES |= {"export_minari": "exports", "export_tables": "exports"}


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that `mazebench --help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module 'mazebench' has no attribute {name!r}")
    return getattr(import_module(f"mazebench.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
