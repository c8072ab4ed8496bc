"""The driving tasks as Gymnasium environments."""

from functools import lru_cache
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.classic_control import MountainCarEnv
from gymnasium.spaces import Discrete, MultiDiscrete
from gymnasium.wrappers import TimeLimit

from mazebench.core.jit import RandomStream, get_stream_key
from mazebench.core.values import AnyArray
from mazebench.worlds.driving.dynamics import create_engine
from mazebench.worlds.driving.rollout import step_vehicle
from mazebench.worlds.driving.tasks import (
    DRIVING_ACTIONS,
    FLAG_POSITION,
    HIGHWAY_STATE_SHAPE,
    LANE_COUNT,
    MAX_POSITION,
    MIN_POSITION,
    PARKING_ZONE,
    DrivingTask,
    MountainCarTask,
    is_in_parking_zone,
)
from mazebench.worlds.renderers import render_highway_rgb

TRAINING_START_SEEDS = range(1000)
PARKING_ZONE_TINT = (213, 236, 208)
Info = dict[str, Any]


class ParkingEnv(MountainCarEnv):
    """It starts outside the parking zone: from Gymnasium's starts, coasting would be optimal."""

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        width = PARKING_ZONE[1] - PARKING_ZONE[0]
        position = self.np_random.uniform(MIN_POSITION, FLAG_POSITION - width)
        self.state = position + width * (position >= PARKING_ZONE[0]), 0.0
        return np.array(self.state, np.float32), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, Info]:
        observation = super().step(action)[0]
        return observation, float(is_in_parking_zone(self.state[0])), False, False, {}

    def render(self) -> Any:
        """Render with the parking zone tinted, and the unused flag moved off screen."""
        self.goal_position = 2 * MAX_POSITION
        rendered = super().render()  # type: ignore[no-untyped-call]
        self.goal_position = FLAG_POSITION
        if self.render_mode != "rgb_array":
            return rendered
        frame = np.array(rendered)
        left, right = (
            round((bound - MIN_POSITION) / (MAX_POSITION - MIN_POSITION) * frame.shape[1])
            for bound in PARKING_ZONE
        )
        frame[:, left:right] = np.minimum(frame[:, left:right], PARKING_ZONE_TINT)
        return frame


class HighwayEnv(gymnasium.Env[AnyArray, int]):
    """The observation is the driver's lane, and the row of the car in each of the three lanes."""

    def __init__(self, task: DrivingTask, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": task.steps_per_second}
        self.observation_space: Any = MultiDiscrete(list(HIGHWAY_STATE_SHAPE))
        self.action_space: Any = Discrete(len(DRIVING_ACTIONS))
        self._engine = create_engine(task)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**63)) if seed is None else seed
        self._key, self._steps = get_stream_key(seed, RandomStream.WORLD), 0
        self.state = np.array([LANE_COUNT // 2, 0, 0, 0], float)
        return self.state.astype(np.int64), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, Info]:
        if action not in DRIVING_ACTIONS:
            raise gymnasium.error.InvalidAction(f"an action is 0, 1 or 2, not {action!r}")
        reward, _ = step_vehicle(self._engine, self.state, int(action), self._key, self._steps)
        self._steps += 1
        return self.state.astype(np.int64), reward + 0.0, False, False, {}

    def render(self) -> Any:
        return render_highway_rgb(self.state) if self.render_mode else None


def make_env(task: DrivingTask, render_mode: str | None = None) -> gymnasium.Env[Any, Any]:
    """Return the time-limited Gymnasium environment of `task`."""
    if not isinstance(task, MountainCarTask):
        return TimeLimit(HighwayEnv(task, render_mode), task.episode_limit)
    if task.is_parking:
        return TimeLimit(ParkingEnv(render_mode), task.episode_limit)
    options: Info = {"render_mode": render_mode} if render_mode else {}
    return gymnasium.make("MountainCar-v0", **options)


@lru_cache(64)
def get_start_states(task: DrivingTask, seeds: range) -> AnyArray:
    """Return the state that the environment of `task` resets to, for each of `seeds`."""
    env: Any = make_env(task).unwrapped
    return np.array([(env.reset(seed=seed), env.state)[1] for seed in seeds], float)
