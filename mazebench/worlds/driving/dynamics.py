"""The compiled dynamics of the driving tasks. The car's are tested against Gymnasium's.

A state is an observation array that a step modifies in place. `outcome_index` is an index into
`outcome_probs`.
"""

from math import cos
from typing import NamedTuple

import numpy as np

from mazebench.core.jit import inlined, kernel_method
from mazebench.core.values import AnyArray
from mazebench.worlds.driving import tasks
from mazebench.worlds.driving.tasks import (
    CHART_SIZE,
    FLAG_COLUMN,
    FLAG_POSITION,
    LANE_COUNT,
    MAX_POSITION,
    MAX_SPEED,
    MIN_POSITION,
    ROW_COUNT,
    DrivingTask,
    MountainCarTask,
)

FORCE, GRAVITY = 0.001, 0.0025
SPAWN_PROBABILITY = 0.12  # of a new car in an empty lane, per step
_is_in_parking_zone, _get_highway_reward = (
    inlined(tasks.is_in_parking_zone),
    inlined(tasks.get_highway_reward),
)


class MountainCarEngine(NamedTuple):
    outcome_probs: AnyArray
    corner_count: int
    is_parking: bool

    @kernel_method
    def apply_action(self, state: AnyArray, action: int, outcome_index: int) -> tuple[float, bool]:
        """Apply `action` to `state` in place, and return (reward, terminated)."""
        velocity = state[1] + ((action - 1) * FORCE + cos(3 * state[0]) * -GRAVITY)
        velocity = min(max(velocity, -MAX_SPEED), MAX_SPEED)
        state[0] = position = min(max(state[0] + velocity, MIN_POSITION), MAX_POSITION)
        state[1] = 0.0 if position == MIN_POSITION and velocity < 0 else velocity
        if self.is_parking:
            return _is_in_parking_zone(position), False
        return -1.0, position >= FLAG_POSITION and velocity >= 0

    @kernel_method
    def get_corner(self, observation: AnyArray, corner: int) -> tuple[int, float]:
        """Return state `corner` of the four around `observation`, and its bilinear weight.

        Planning with only the nearest state gives poor policies.
        """
        x, y = _scale_observation(observation, CHART_SIZE - 1)
        if observation[0] >= FLAG_POSITION and not self.is_parking:
            x = max(x, FLAG_COLUMN)
        column = min(int(x), CHART_SIZE - 2) + corner % 2
        row = min(int(y), CHART_SIZE - 2) + corner // 2
        return row * CHART_SIZE + column, (1 - abs(x - column)) * (1 - abs(y - row))

    @kernel_method
    def get_tile_index(
        self, observation: AnyArray, tiling: int, tiling_count: int, tiles_per_side: int
    ) -> int:
        """Return the tile of `tiling` that contains `observation`.

        Tilings are offset by (1, 3), as Sutton and Barto (2018, section 9.5.4) advise.
        """
        x, y = _scale_observation(observation, tiles_per_side)
        column, row = (
            int(x + tiling / tiling_count),
            int(y + 3 * tiling % tiling_count / tiling_count),
        )
        return row * (tiles_per_side + 1) + column


@inlined
def _scale_observation(observation: AnyArray, scale: int) -> tuple[float, float]:
    x, y = (
        (observation[0] - MIN_POSITION) / (MAX_POSITION - MIN_POSITION),
        (MAX_SPEED - observation[1]) / (2 * MAX_SPEED),
    )
    return scale * min(max(x, 0.0), 1.0), scale * min(max(y, 0.0), 1.0)


class HighwayEngine(NamedTuple):
    """Each lane has at most one visible car, which moves back one row per step."""

    outcome_probs: AnyArray  # of no new car, and of one in each lane
    corner_count: int

    @kernel_method
    def apply_action(self, state: AnyArray, action: int, outcome_index: int) -> tuple[float, bool]:
        agent_lane = min(max(int(state[0]) + action - 1, 0), LANE_COUNT - 1)
        state[0] = agent_lane
        for lane in range(1, LANE_COUNT - 1):
            state[lane] = (state[lane] + 1) % ROW_COUNT if state[lane] else outcome_index == lane
        return _get_highway_reward(
            agent_lane, state[agent_lane] if 0 < agent_lane < LANE_COUNT - 1 else 0.0
        ), False

    @kernel_method
    def get_corner(self, observation: AnyArray, corner: int) -> tuple[int, float]:
        return int(
            ((observation[0] * ROW_COUNT + observation[1]) * ROW_COUNT + observation[2]) * ROW_COUNT
            + observation[3]
        ), 1.0

    @kernel_method
    def get_tile_index(
        self, observation: AnyArray, tiling: int, tiling_count: int, tiles_per_side: int
    ) -> int:
        """Return the tile of `observation`: `tiling` encodes the agent's lane and one lane's
        car.
        """
        return int(observation[0] * ROW_COUNT + observation[1 + tiling % (LANE_COUNT - 2)])


DrivingEngine = MountainCarEngine | HighwayEngine


def create_engine(task: DrivingTask) -> DrivingEngine:
    """Return the compiled dynamics of `task`."""
    if isinstance(task, MountainCarTask):
        return MountainCarEngine(np.ones(1), 4, task.is_parking)
    return HighwayEngine(np.array([1 - 3 * SPAWN_PROBABILITY, *[SPAWN_PROBABILITY] * 3]), 1)


def get_tiling_size(tiles_per_side: int) -> int:
    """Return a tile count per tiling that suffices for both engines at `tiles_per_side`."""
    return max((tiles_per_side + 1) ** 2, LANE_COUNT * ROW_COUNT)
