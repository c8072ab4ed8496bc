"""MiniGrid environments: registered tasks by id, and user-defined heading mazes."""

import os
import re
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # the banner would corrupt `--json`

from minigrid.core.grid import Grid
from minigrid.core.mission import MissionSpace
from minigrid.core.world_object import Ball, Door, Goal, Key, Lava, Wall
from minigrid.minigrid_env import MiniGridEnv

from mazebench.core.errors import InputError, create_unknown_name_error
from mazebench.core.values import AnyArray
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.view import HEADINGS, Action, decode_image
from mazebench.worlds.renderers import MAX_FRAME_PIXELS
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import DOORS, Tile, get_tile_colour, get_tile_kind, is_tracked_tile

MISSION = "get to the green goal square"


@cache
def get_task_specs() -> dict[str, EnvSpec]:
    """Return the allowed specs by id. Gymnasium would import any module that an id names."""
    registry = gymnasium.registry.items()
    return {name: spec for name, spec in registry if str(spec.entry_point).startswith("minigrid.")}


def list_task_ids() -> list[str]:
    """Return the loadable task ids: MiniGrid's and then BabyAI's, in natural sort order."""

    def get_sort_key(name: str) -> tuple[bool, str]:
        return not name.startswith("MiniGrid"), re.sub(
            r"\d+", lambda match: match[0].zfill(3), name
        )

    has_wfc_dependencies = find_spec("imageio") and find_spec("networkx")
    return sorted(
        (name for name in get_task_specs() if has_wfc_dependencies or "-WFC-" not in name),
        key=get_sort_key,
    )


def resolve_task_id(name: str) -> str:
    """Return the task id that matches `name` ignoring case, or raise InputError."""
    ids_by_lowercase = {task_id.lower(): task_id for task_id in get_task_specs()}
    if name.lower() not in ids_by_lowercase:
        raise create_unknown_name_error("MiniGrid task", name, get_task_specs())
    return ids_by_lowercase[name.lower()]


def make_env(maze: Maze, render_mode: str | None = None) -> gymnasium.Env[Any, Any]:
    """Return the MiniGrid environment of the heading world `maze`."""
    env: gymnasium.Env[Any, Any] = _make_task_env(maze.task) if maze.task else HeadingMazeEnv(maze)
    unwrapped: Any = env.unwrapped
    unwrapped.render_mode = render_mode
    unwrapped.tile_size = min(
        unwrapped.tile_size, MAX_FRAME_PIXELS // max(unwrapped.width, unwrapped.height)
    )
    return _AnsiRenderWrapper(env) if render_mode == "ansi" else env


class _AnsiRenderWrapper(gymnasium.Wrapper[Any, Any, Any, Any]):
    """MiniGrid can print its grid, but has no render mode for that."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        super().__init__(env)
        self.metadata = env.metadata | {"render_modes": ["ansi"]}

    def render(self) -> Any:
        return self.get_wrapper_attr("pprint_grid")() + "\n"


def _make_task_env(name: str) -> gymnasium.Env[Any, Any]:
    try:
        return gymnasium.make(get_task_specs()[resolve_task_id(name)], disable_env_checker=True)
    except gymnasium.error.DependencyNotInstalled as error:
        raise InputError(f"{name} cannot be opened: {error}") from None


def load_task(name: str, seed: int = 0) -> Maze:
    """Return the task `name` as a Maze, whose tiles are the layout of the reset `seed`."""
    env: Any = _make_task_env(name).unwrapped
    try:
        env.reset(seed=seed)
    except gymnasium.error.DependencyNotInstalled as error:
        raise InputError(f"{name} cannot be opened: {error}") from None
    tiles = get_env_tiles(env)
    tiles[get_agent_cell(env)] = Tile.START
    rules = Rules(
        moves="heading",
        facing=HEADINGS[env.agent_dir],
        senses="view",
        sight="through-walls" if env.see_through_walls else "line-of-sight",
        walls="collide" if hasattr(env, "obstacles") else "block",
        episode_limit=env.max_steps,
    )
    return Maze(tiles=tiles, rules=rules, task=resolve_task_id(name))


def _get_tile_code(world_object: Any) -> int:
    return _decode_object(world_object.encode()) if world_object else 0


@cache
def _decode_object(encoding: tuple[int, int, int]) -> int:
    return int(decode_image(np.array(encoding)))


def get_env_tiles(env: MiniGridEnv) -> AnyArray:
    """Return the current tiles of `env`, without any border that HeadingMazeEnv added."""
    tiles = np.fromiter(map(_get_tile_code, env.grid.grid), np.uint8)
    border = getattr(env, "border_width", 0)
    return tiles.reshape(env.height, env.width)[
        border : env.height - border, border : env.width - border
    ]


def get_agent_cell(env: MiniGridEnv) -> tuple[int, int]:
    """Return the agent's (row, column) in `env`, not counting any added border."""
    column, row = env.agent_pos
    border = getattr(env, "border_width", 0)
    return int(row) - border, int(column) - border


class _MovingBall(Ball):
    def can_pickup(self) -> bool:
        return False


def _create_object(code: int) -> Any:
    kind, colour = get_tile_kind(code), get_tile_colour(code)
    if kind in DOORS:
        return Door(colour, is_open=kind is Tile.OPEN_DOOR, is_locked=kind is Tile.LOCKED_DOOR)
    if colour:
        return {Tile.KEY: Key, Tile.BALL: _MovingBall}[kind](colour)
    return {Tile.WALL: Wall, Tile.GOAL: Goal, Tile.LAVA: Lava}[kind]()


class HeadingMazeEnv(MiniGridEnv):
    """A heading maze, with a wall border if it has an open edge.

    Balls move as in Dynamic Obstacles. With `senses="map"` the observation also has `cell`, as `row
    * columns + column`, and `changed`: the cells whose key or locked door differs from the initial
    layout. Timed changes count steps across episodes, and truncate the current one; a seeded reset
    sets that count to 0.
    """

    def __init__(self, maze: Maze, **options: Any) -> None:
        maze.check_playable()
        self.maze, self._total_steps = maze, 0
        edges = (edge for layout in maze.layouts for edge in (layout[[0, -1]], layout[:, [0, -1]]))
        self.border_width = int(
            any((edge != Tile.WALL).any() for edge in edges) or min(maze.shape) < 3
        )
        super().__init__(
            MissionSpace(_get_mission),
            height=maze.shape[0] + 2 * self.border_width,
            width=maze.shape[1] + 2 * self.border_width,
            max_steps=maze.episode_limit,
            see_through_walls=maze.rules.sight == "through-walls",
            **options,
        )
        if maze.rules.senses == "map":
            self.observation_space["cell"] = gymnasium.spaces.Discrete(maze.tiles.size)
            self.observation_space["changed"] = gymnasium.spaces.MultiBinary(maze.tiles.size)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self._total_steps = self._total_steps if seed is None else 0
        return super().reset(seed=seed, options=options)

    def _gen_grid(self, width: int, height: int) -> None:
        self._initial_tiles = self.maze.at_step(self._total_steps).tiles
        self._tracked_cells = np.argwhere(is_tracked_tile(self._initial_tiles)).tolist()
        tiles = np.pad(self._initial_tiles, self.border_width, constant_values=Tile.WALL)
        self.grid, wall = Grid(width, height), Wall()
        for row, column in np.argwhere((tiles != Tile.FLOOR) & (tiles != Tile.START)).tolist():
            code = int(tiles[row, column])
            self.put_obj(wall if code == Tile.WALL else _create_object(code), column, row)
        row, column = self.np_random.choice(np.argwhere(tiles == Tile.START)).tolist()
        self.agent_pos, self.agent_dir = (column, row), HEADINGS.index(self.maze.rules.facing)
        self.obstacles = [
            world_object for world_object in self.grid.grid if isinstance(world_object, Ball)
        ]
        self.np_random.shuffle(self.obstacles)

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        collision_types = (Ball, Wall) if self.maze.rules.walls == "collide" else Ball
        collides = action == Action.FORWARD and isinstance(
            self.grid.get(*self.front_pos), collision_types
        )
        for ball in self.obstacles:
            column, row = ball.cur_pos
            with suppress(RecursionError):  # no free neighbouring cell
                self.place_obj(ball, (column - 1, row - 1), (3, 3), max_tries=100)
                self.grid.set(column, row, None)
        observation, reward, terminated, truncated, info = super().step(action)
        self._total_steps += 1
        truncated |= any(change.step == self._total_steps for change in self.maze.changes)
        return (
            observation,
            -1 if collides else reward,
            terminated or bool(collides),
            truncated,
            info,
        )

    def gen_obs(self) -> Any:
        observation = super().gen_obs()
        if self.maze.rules.senses == "map":
            row, column = get_agent_cell(self)
            observation["cell"] = row * self.maze.shape[1] + column
            changed = np.zeros(self.maze.shape, np.int8)
            for row, column in self._tracked_cells:
                world_object = self.grid.get(column + self.border_width, row + self.border_width)
                changed[row, column] = (
                    _get_tile_code(world_object) != self._initial_tiles[row, column]
                )
            observation["changed"] = changed.ravel()
        return observation


def _get_mission() -> str:
    return MISSION
