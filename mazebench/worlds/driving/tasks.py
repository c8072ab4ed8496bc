"""The driving tasks: two on Gymnasium's mountain car, and a highway.

Each has states, indexed as in its TabularMDP, and a chart: a grid of cells that displays them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.worlds.tiles import Tile

Vehicle = Literal["mountain-car", "mountain-car-parking", "highway"]
LEFT, STRAIGHT, RIGHT = DRIVING_ACTIONS = range(3)

CHART_SIZE = 120  # of the mountain car's chart
MIN_POSITION, MAX_POSITION, MAX_SPEED, FLAG_POSITION = -1.2, 0.6, 0.07, 0.5
POSITIONS = np.linspace(MIN_POSITION, MAX_POSITION, CHART_SIZE)
FLAG_COLUMN = int(POSITIONS.searchsorted(FLAG_POSITION))
PARKING_ZONE = (-0.72, -0.32)
MIN_PARKED_STEPS = 50

LANE_COUNT, ROW_COUNT = 5, 13  # of the highway's chart; the outer lanes are shoulders
# of the front of the agent's car. Another car's row is that of its rear; 0 is no car
AGENT_ROW = 10
HIGHWAY_STATE_SHAPE = (
    LANE_COUNT,
    ROW_COUNT,
    ROW_COUNT,
    ROW_COUNT,
)  # the agent's lane, and the row of each lane's car
COLLISION_REWARD, SHOULDER_REWARD = -1.0, -0.2
LANE_METRICS = ("off_road", "left_lane", "middle_lane", "right_lane")
DRIVING_METRICS = dict(
    zip(
        (*LANE_METRICS, "colliding"),
        ("Off the road", "Left lane", "Middle lane", "Right lane", "In a collision"),
        strict=True,
    )
)


def is_in_parking_zone[Numbers: (float, AnyArray)](position: Numbers) -> Numbers:
    """Return 1.0 where `position` is within PARKING_ZONE, else 0.0."""
    inside: Numbers = 1.0 * (position >= PARKING_ZONE[0]) * (position <= PARKING_ZONE[1])
    return inside


def get_highway_reward[Numbers: (float, AnyArray)](lane: Numbers, row: Numbers) -> Numbers:
    """Return the reward for being in `lane` when that lane's other car is at `row`."""
    reward: Numbers = COLLISION_REWARD * (row >= AGENT_ROW) + SHOULDER_REWARD * (
        lane % (LANE_COUNT - 1) == 0
    )
    return reward


class DrivingTask(ABC):
    shape: ClassVar[tuple[int, int]]
    episode_limit: ClassVar[int]  # in steps
    steps_per_second: ClassVar[int]  # for human play
    horizon: ClassVar[int]
    action_names: ClassVar[tuple[str, str, str]]
    description: str
    outcome_labels: tuple[str, str]  # (failure, success)

    @abstractmethod
    def get_observations(self) -> AnyArray:
        """Return the observation of each state."""

    @abstractmethod
    def get_cells(self, states: AnyArray) -> AnyArray:
        """Return the chart cell of each of `states`."""

    @abstractmethod
    def get_rewards(self) -> AnyArray:
        """Return the reward for entering each cell of the chart."""

    @abstractmethod
    def describe_cell(self, cell: tuple[int, int]) -> str: ...

    @abstractmethod
    def is_success(self, states: AnyArray) -> bool:
        """Return whether the complete episode that visited `states` succeeded."""

    def get_tiles(self) -> AnyArray:
        return np.zeros(self.shape, np.uint8)

    def compute_driving_metrics(self, episodes: list[AnyArray]) -> dict[str, float]:
        """Return task-specific metrics of `episodes`, each an array of states."""
        return {}


@dataclass(frozen=True)
class MountainCarTask(DrivingTask):
    """The chart has velocity on its vertical axis, and position on its horizontal axis."""

    description: str
    outcome_labels: tuple[str, str]
    is_parking: bool
    shape, episode_limit, steps_per_second, horizon = (CHART_SIZE, CHART_SIZE), 200, 20, 100
    action_names = "push left", "coast", "push right"

    def get_observations(self) -> AnyArray:
        grids = np.meshgrid(POSITIONS, np.linspace(MAX_SPEED, -MAX_SPEED, CHART_SIZE))
        return np.column_stack([grid.ravel() for grid in grids])

    def get_cells(self, states: AnyArray) -> AnyArray:
        return states

    def get_rewards(self) -> AnyArray:
        return np.tile(
            is_in_parking_zone(POSITIONS)
            if self.is_parking
            else (POSITIONS >= FLAG_POSITION) - 1.0,
            (CHART_SIZE, 1),
        )

    def describe_cell(self, cell: tuple[int, int]) -> str:
        velocity = MAX_SPEED * (1 - 2 * cell[0] / (CHART_SIZE - 1))
        return f"position {POSITIONS[cell[1]]:.2f}, velocity {velocity:.3f}"

    def is_success(self, states: AnyArray) -> bool:
        columns = states[-MIN_PARKED_STEPS:] % CHART_SIZE
        return bool(
            is_in_parking_zone(POSITIONS[columns]).all()
            if self.is_parking
            else columns[-1] >= FLAG_COLUMN
        )

    def get_tiles(self) -> AnyArray:
        tiles = super().get_tiles()
        tiles[:, FLAG_COLUMN:] = Tile.FLOOR if self.is_parking else Tile.GOAL
        return tiles


@dataclass(frozen=True)
class HighwayTask(DrivingTask):
    """The chart has a column for each lane, and a row for each position of that lane's car."""

    description: str
    outcome_labels: tuple[str, str]
    shape, episode_limit, steps_per_second, horizon = (ROW_COUNT, LANE_COUNT), 480, 8, 20
    action_names = "go left", "keep on", "go right"

    def get_observations(self) -> AnyArray:
        return np.argwhere(np.ones(HIGHWAY_STATE_SHAPE)).astype(float)

    def get_cells(self, states: AnyArray) -> AnyArray:
        lanes, *rows = np.unravel_index(states, HIGHWAY_STATE_SHAPE)
        return np.asarray(np.choose(lanes, [0, *rows, 0]) * LANE_COUNT + lanes)

    def get_rewards(self) -> AnyArray:
        rows, lanes = np.indices(self.shape)
        no_such_cell = (lanes % (LANE_COUNT - 1) == 0) & (rows > 0)
        return np.where(no_such_cell, np.nan, get_highway_reward(lanes, rows) + 0.0)

    def describe_cell(self, cell: tuple[int, int]) -> str:
        row, lane = cell
        row *= 0 < lane < LANE_COUNT - 1
        car = (
            "clear"
            if not row
            else "hitting a car"
            if row >= AGENT_ROW
            else f"gap {AGENT_ROW - row}"
        )
        return f"{LANE_METRICS[lane % (LANE_COUNT - 1)].replace('_', ' ')}, {car}"

    def is_success(self, states: AnyArray) -> bool:
        return bool((self.get_cells(states) // LANE_COUNT < AGENT_ROW).all())

    def compute_driving_metrics(self, episodes: list[AnyArray]) -> dict[str, float]:
        """Return the fraction of the steps of `episodes` in each lane, and in a collision."""
        states = np.concatenate([episode[1:] for episode in episodes])
        rows, lanes = np.divmod(self.get_cells(states), LANE_COUNT)
        lane_fractions = np.bincount(lanes % (LANE_COUNT - 1), minlength=len(LANE_METRICS)) / len(
            lanes
        )
        return dict(
            zip(
                DRIVING_METRICS,
                np.append(lane_fractions, np.mean(rows >= AGENT_ROW)).tolist(),
                strict=True,
            )
        )


DRIVING_TASKS: dict[str, DrivingTask] = {
    "mountain-car": MountainCarTask(
        "Gymnasium's MountainCar-v0. The engine is too weak to climb, so rock to and fro. "
        "Each step costs 1, until the flag or the 200th.",
        ("time-out", "flag"),
        is_parking=False,
    ),
    "mountain-car-parking": MountainCarTask(
        "The mountain car begins at rest, outside the marked place. Each of 200 steps pays 1 "
        f"inside it. It has parked if it stays there for the last {MIN_PARKED_STEPS}.",
        ("not parked", "parked"),
        is_parking=True,
    ),
    "highway": HighwayTask(
        "Three lanes and two shoulders, among slower cars, for 480 steps. A step in a collision "
        "costs 1, and on a shoulder 0.2. Nothing ends the drive.",
        ("hit cars", "hit no car"),
    ),
}
