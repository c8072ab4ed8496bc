"""Importing this registers the presets with Gymnasium, and `mazebench/Maze-v0` for any world.

Gymnasium imports it for an id like `mazebench.envs:mazebench/dyna-maze-v0`. The package itself
cannot do so: `import mazebench` would then load Gymnasium.
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, MultiDiscrete
from gymnasium.wrappers import TimeLimit, TransformObservation

from mazebench import api
from mazebench.core.errors import InputError
from mazebench.io.mazes.native_text import parse_maze
from mazebench.io.presets import load_presets
from mazebench.policies.heading_policy import ObservationBatch, encode_observations
from mazebench.worlds.maze import MAX_STEPS, Maze

Env = gymnasium.Env[Any, Any]
Info = dict[str, Any]

MAX_DISCRETE_CELLS = 128 * 128  # a network one-hot encodes a Discrete observation
MAX_STEPS_PER_CELL = 20  # the time limit of a maze without one, so that a stuck policy stops
MAX_INPUT_VALUE = 255  # most inputs are 0 or 1, but mission words are counts


class WorldEnv(Env):
    """A world with observations suited to networks. Not a Wrapper, so `unwrapped` has them too."""

    metadata = {"render_modes": ["rgb_array", "ansi"]}  # noqa: RUF012

    def __init__(self, world: api.WorldLike | None = None, render_mode: str | None = None) -> None:
        if world is None:
            raise InputError('say which world, as in world="mine.txt"')
        self.maze = api.load(world).maze
        self._env = _wrap_for_networks(self.maze.make_env(render_mode), self.maze)
        self.observation_space = self._env.observation_space
        self.action_space = self._env.action_space
        self.render_mode = render_mode
        self.metadata = self._env.metadata | {"render_modes": self.maze.render_modes}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        return self._env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self._env.step(action)
        return observation, float(reward), terminated, truncated, info

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()


def _wrap_for_networks(env: Env, maze: Maze) -> Env:
    if maze.has_heading:
        return _flatten_observations(env, maze)
    if maze.episode_limit == MAX_STEPS:
        env = TimeLimit(env, MAX_STEPS_PER_CELL * maze.tiles.size)
    if maze.vehicle or maze.tiles.size <= MAX_DISCRETE_CELLS:
        return env
    cell_space = MultiDiscrete(list(maze.shape))
    return TransformObservation(env, lambda cell: np.array(divmod(cell, maze.shape[1])), cell_space)


def _flatten_observations(env: Env, maze: Maze) -> Env:
    """Wrap `env` so that its observations are the input vectors of the built-in PPO."""

    def encode_observation(observation: Any) -> Any:
        return encode_observations(ObservationBatch.from_observation(observation, maze), maze)[0]

    shape = encode_observation(env.reset()[0]).shape
    return TransformObservation(env, encode_observation, Box(0, MAX_INPUT_VALUE, shape))


def recorded(name: str | None, text: str | None, render_mode: str | None = None) -> Env:
    """Return the environment of a Minari dataset: the world `name`, or else the maze `text`.

    Exported datasets refer to this function by name, so it must not be renamed.
    """
    return (api.load(name).maze if name else parse_maze(text or "")).make_env(render_mode)


def _register_envs() -> None:
    entry_point = f"{__name__}:{WorldEnv.__name__}"
    gymnasium.register("mazebench/Maze-v0", entry_point)
    for name in load_presets():
        gymnasium.register(
            f"mazebench/{name.removesuffix('-v0')}-v0", entry_point, kwargs={"world": name}
        )


_register_envs()
