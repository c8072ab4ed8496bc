"""The record of an episode. It holds no reward, so inverse methods may read it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from mazebench.core.values import AnyArray, Array, Value
from mazebench.worlds.maze import Tiles


class EpisodeOutcome(StrEnum):
    GOAL = "goal"
    HOLE = "hole"
    LAVA = "lava"
    COLLISION = "collision"
    FAILURE = "failure"  # a task-specific MiniGrid failure
    TRUNCATED = "time-out"
    UNFINISHED = "unfinished"

    @property
    def terminated(self) -> bool:
        return self not in (EpisodeOutcome.TRUNCATED, EpisodeOutcome.UNFINISHED)


class HeadingStates(NamedTuple):
    """A heading agent's state at the start, and after each action."""

    headings: AnyArray
    ahead: AnyArray  # the tile in front
    carried: AnyArray  # the tile carried; FLOOR if none


@dataclass(frozen=True, eq=False)
class Trajectory:
    actions: AnyArray
    cells: AnyArray  # the start, then one per action; MDP states in a driving task
    outcome: EpisodeOutcome
    heading_states: HeadingStates | None = None
    layout: AnyArray | None = None  # the initial tiles of a heading episode

    @property
    def terminated(self) -> bool:
        return self.outcome.terminated


class Frame(Value):
    """The state of a heading world at one time step."""

    tiles: Tiles
    cell: int
    heading: int
    view: Array  # the agent's own cell in it holds the carried tile
    mission: str = ""
