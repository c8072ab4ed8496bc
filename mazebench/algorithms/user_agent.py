"""The interface for user-defined learners: `mazebench.Agent` and `mazebench.slider`."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import create_model
lazy from gymnasium.spaces import Discrete

from mazebench.algorithms.base import BUDGET_SETTINGS
from mazebench.algorithms.defaults import estimate_gymnasium_budget
from mazebench.algorithms.settings import BudgetSettings
from mazebench.core.errors import InputError
from mazebench.core.settings import Scalar, declare_setting
from mazebench.core.values import AnyArray
from mazebench.worlds.maze import Maze

MAX_SIDE = 256
RESERVED_NAMES = {
    *BUDGET_SETTINGS,
    "name",
    "random",
    "seed",
    "world",
    "demos",
    "demonstrations",
    "grades",
}


class Slider(NamedTuple):
    default: float
    low: float
    high: float
    help: str


def slider(default: float, low: float, high: float, help: str = "") -> Any:
    """Declare a setting of an Agent, from `low` to `high`, described by `help`.

    It is an integer setting if `default`, `low` and `high` are all integers.
    """
    if not (low <= default <= high and low < high):
        raise ValueError(f"a slider needs low ≤ default ≤ high, not {low}, {default} and {high}")
    return Slider(default, low, high, help)


class Agent(ABC):
    """A user-defined learner. Observations and actions are integers.

    Each slider is an attribute that holds the setting's current value.
    """

    name: ClassVar[str]
    random: np.random.Generator  # seeded from the run's seed

    @abstractmethod
    def begin(self, observation_space: Discrete[Any], action_space: Discrete[Any]) -> None:
        """Initialise for `observation_space` and `action_space`, once, before the first step."""

    @abstractmethod
    def act(self, observation: int) -> int:
        """Return the action for `observation` during training; it may be exploratory."""

    @abstractmethod
    def learn(
        self,
        observation: int,
        action: int,
        reward: float,
        next_observation: int,
        terminated: bool,
        truncated: bool,
    ) -> int | None:
        """Learn from one transition. Return the number of backups made, or None for one."""

    @abstractmethod
    def values(self, observation: int) -> Sequence[float] | AnyArray:
        """Return the action values of `observation`.

        They are drawn, and define the greedy policy.
        """


class UserAgentSettings(BudgetSettings):
    supports_driving: ClassVar[bool] = True

    algorithm: ClassVar[str]

    @classmethod
    def create_subclass(cls, name: str, agent: type[Agent] | str) -> type[Self]:
        """Return the settings class of algorithm `name`, with a field per slider of `agent`.

        If the agent failed to load, `agent` is the error message.
        """
        fields: dict[str, Any] = {}
        for key in [] if isinstance(agent, str) else _get_attribute_names(agent):
            if isinstance(attribute := getattr(agent, key), Slider):
                if key != key.lower().lstrip("_") or hasattr(cls, key) or key in RESERVED_NAMES:
                    raise ValueError(f'a slider cannot be called "{key}"')
                is_integer, bounds = (
                    all(isinstance(bound, int) for bound in attribute[:3]),
                    (attribute.low, attribute.high),
                )
                field = declare_setting(
                    attribute.default, key.replace("_", " "), attribute.help, bounds, slider=bounds
                )
                fields[key] = int if is_integer else float, field
        subclass = create_model(cls.__name__, __base__=cls, **fields)
        subclass.algorithm, subclass.load_error = name, agent if isinstance(agent, str) else None
        return subclass

    @classmethod
    def get_storage_key(cls, name: str) -> str:
        """Prefix `name` with the algorithm's, since built-in learners may reject its range."""
        return name if name in BUDGET_SETTINGS else f"{cls.algorithm}.{name}"

    @classmethod
    def select_applicable(cls, project_settings: Mapping[str, Scalar]) -> dict[str, Scalar]:
        """Also accept the valid shared settings in `project_settings`, such as a preset's
        `alpha`.
        """
        accepted = {}
        for name in cls.get_specs():
            for key in filter(project_settings.__contains__, (name, cls.get_storage_key(name))):
                with suppress(InputError):
                    accepted[name] = getattr(cls.from_values({name: project_settings[key]}), name)
        return accepted

    @classmethod
    def get_defaults(cls, maze: Maze, overrides: Self) -> dict[str, Scalar]:
        return {"steps": estimate_gymnasium_budget(maze)}

    def _get_incompatibility(self, maze: Maze) -> str | None:
        if max(maze.shape) > MAX_SIDE:
            return self.load_error or f"your own learner takes mazes up to {MAX_SIDE} cells a side"
        return self.load_error


def _get_attribute_names(agent: type[Agent]) -> list[str]:
    """Return the attribute names of `agent`, in definition order."""
    return list({name: None for base in reversed(agent.__mro__) for name in vars(base)})


@contextmanager
def wrap_user_errors(filename: str) -> Iterator[None]:
    """Convert any exception into a one-line InputError with its location in `filename`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        location = Path(filename).name
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename == filename
        ]
        if frames:
            location += f", line {frames[-1].lineno}, in {frames[-1].name}"
        message = f": {error}" if str(error) else ""
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}{message}"
        raise InputError(" ".join(f"{location}: {cause}".split())) from error
