"""Maze, an immutable value: tiles, rules and pending timed changes."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field, ValidationError, model_validator
lazy from gymnasium import Env
lazy from gymnasium.wrappers import HumanRendering

from mazebench.core.errors import InputError, create_unknown_name_error
from mazebench.core.values import AnyArray, Array, Value, format_validation_error
from mazebench.worlds.driving.tasks import DRIVING_ACTIONS, DRIVING_TASKS, DrivingTask, Vehicle
from mazebench.worlds.minigrid.view import Action
from mazebench.worlds.rules import Rules
from mazebench.worlds.tile_counts import count_tiles
from mazebench.worlds.tiles import (
    COMPASS_TILES,
    DOORS,
    HEADING_TILES,
    KINDS,
    Tile,
    get_tile_codes,
    get_tile_kind,
)
lazy from mazebench.worlds.driving import driving_envs
lazy from mazebench.worlds.gridworld.env import MazeEnv
lazy from mazebench.worlds.minigrid.minigrid_envs import make_env

MAX_SIDE = 2048
MAX_HEADING_SIDE = 128
MAX_HEADING_EPISODE_LIMIT = 100_000  # steps per episode
MAX_CHANGES = 100
MAX_STEPS = 10**15

Cell = tuple[int, int]

ACTION_NAMES = ("up", "right", "down", "left")
DIRECTIONS = ((-1, 0), (0, 1), (1, 0), (0, -1))
ACTION_COUNT = len(DIRECTIONS)


# The tasks that MiniGridEngine implements fully. Any other is stepped through Gymnasium.
COMPILED_TASK_PATTERN = re.compile(
    "MiniGrid-(Empty|DoorKey|Dynamic-Obstacles|FourRooms|LavaGap|LavaCrossing|SimpleCrossing"
    "|DistShift|MultiRoom|LockedRoom|Maze)"
)


def check_size(rows: int, columns: int) -> None:
    """Raise InputError unless `rows` and `columns` are from 1 to MAX_SIDE."""
    if not (1 <= rows <= MAX_SIDE and 1 <= columns <= MAX_SIDE):
        raise InputError(f"a maze has 1 to {MAX_SIDE} rows and columns, not {rows}×{columns}")


def _validate_tiles(tiles: AnyArray) -> AnyArray:
    if tiles.ndim != 2 or tiles.dtype.kind == "f":
        raise ValueError("tiles must be a table of whole numbers")
    check_size(*tiles.shape)
    is_uncoloured = 0 <= tiles.min() <= tiles.max() <= Tile.LAVA
    if (
        not is_uncoloured
        and not np.isin(tiles, get_tile_codes(*HEADING_TILES, *COMPASS_TILES, Tile.BOX)).all()
    ):
        raise ValueError("tiles must be among the numbers that stand for one")
    tiles = np.ascontiguousarray(tiles, np.uint8)
    tiles.flags.writeable = False
    return tiles


Tiles = Annotated[Array, AfterValidator(_validate_tiles)]


class TimedChange(Value):
    """The maze has these tiles once a run has taken `step` steps."""

    step: int = Field(ge=1, le=MAX_STEPS)
    tiles: Tiles


class Maze(Value):
    tiles: Tiles
    rules: Rules = Field(default_factory=Rules)
    changes: tuple[TimedChange, ...] = Field(default=(), max_length=MAX_CHANGES)
    # A MiniGrid id. Each episode has a new layout, and `tiles` is only one example.
    task: str | None = None
    # The name of a driving task. `tiles` is then only the chart of its states.
    vehicle: Vehicle | None = None

    @model_validator(mode="after")
    def _check_vehicle(self) -> Self:
        if task := self.driving_task:
            is_unmodified = not (self.task or self.changes) and self.rules == Rules()
            if not (is_unmodified and np.array_equal(self.tiles, task.get_tiles())):
                raise ValueError(f"{self.vehicle} has no tiles or rules to change")
        return self

    @model_validator(mode="after")
    def _check_tiles(self) -> Self:
        if self.task:
            if self.changes or not self.has_heading:
                raise ValueError("a MiniGrid task moves by heading, and has no timed changes")
            return self
        if self.has_heading and max(self.shape) > MAX_HEADING_SIDE:
            raise ValueError(f"a heading maze has at most {MAX_HEADING_SIDE} rows and columns")
        if self.has_heading and self.episode_limit > MAX_HEADING_EPISODE_LIMIT:
            raise ValueError(
                f"a heading maze's episode limit is at most {MAX_HEADING_EPISODE_LIMIT:,}"
            )
        for tiles in self.layouts:
            if self.has_heading or tiles.max() > max(COMPASS_TILES):
                for code in np.setdiff1d(tiles, get_tile_codes(*self.allowed_tiles)).tolist():
                    raise ValueError(
                        f"a {self.rules.moves} maze has no {get_tile_kind(code).label}"
                    )
        return self

    @model_validator(mode="after")
    def _check_changes(self) -> Self:
        if any(change.tiles.shape != self.shape for change in self.changes):
            raise ValueError("a change must keep the size of the maze")
        if any(first.step >= second.step for first, second in pairwise(self.changes)):
            raise ValueError("changes must come in the order of their steps, one a step")
        return self

    def __hash__(self) -> int:
        return hash((self.name, self.tiles.tobytes()))

    @classmethod
    def create_blank(cls, rows: int, columns: int) -> Self:
        """Return `rows` × `columns` of floor, with a start bottom left and a goal top right."""
        check_size(rows, columns)
        tiles = np.zeros((rows, columns), np.uint8)
        tiles[-1, 0], tiles[0, -1] = Tile.START, Tile.GOAL
        return cls(tiles=tiles)

    @classmethod
    def from_vehicle(cls, vehicle: Vehicle) -> Self:
        return cls(tiles=DRIVING_TASKS[vehicle].get_tiles(), vehicle=vehicle)

    @property
    def driving_task(self) -> DrivingTask | None:
        return DRIVING_TASKS[self.vehicle] if self.vehicle else None

    @property
    def name(self) -> str | None:
        """The name of a predefined world, which cannot be edited; otherwise None."""
        return self.task or self.vehicle

    @property
    def is_continuing(self) -> bool:
        """Whether it is a continuing task, which has and needs no goal."""
        return bool(self.vehicle or self.rules.is_goal_optional) and not count_tiles(
            self.tiles, Tile.GOAL
        )

    @property
    def horizon(self) -> int:
        """An effective horizon at which the discounted optimum is about the undiscounted one."""
        return 100 if self.is_continuing else max(100, self.tiles.size)

    def get_cells(self, states: Any) -> AnyArray:
        """Return the display cells of a trajectory's `states`: chart cells in a driving task."""
        return self.driving_task.get_cells(states) if self.driving_task else states

    def get_rewards(self) -> AnyArray:
        """Return the reward for entering each cell of a compass maze, or of a chart."""
        if task := self.driving_task:
            return task.get_rewards()
        rewards: AnyArray = self.rules.get_tile_rewards()[self.tiles]
        return (
            rewards + self.rules.compute_patch_rewards(self.shape)
            if self.rules.has_patches
            else rewards
        )

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.tiles.shape
        return rows, columns

    @property
    def layouts(self) -> list[AnyArray]:
        """The initial tiles, and the tiles after each timed change."""
        return [self.tiles, *(change.tiles for change in self.changes)]

    @property
    def has_heading(self) -> bool:
        return self.rules.moves == "heading"

    @property
    def is_view_only(self) -> bool:
        """Whether the agent observes only its view, and not its cell."""
        return self.has_heading and self.rules.senses == "view"

    @property
    def has_one_path(self) -> bool:
        """Whether one path can represent a policy; with sideways slip, the optimum aims off it."""
        sideways = self.rules.slip and self.rules.slips == "sideways"
        return not (self.name or sideways or self.is_continuing)

    @property
    def is_compiled(self) -> bool:
        """Whether a compiled engine implements its rules."""
        return not self.task or bool(COMPILED_TASK_PATTERN.match(self.task))

    @property
    def allowed_tiles(self) -> tuple[Tile, ...]:
        return HEADING_TILES if self.has_heading else COMPASS_TILES

    @property
    def action_count(self) -> int:
        """The size of its environment's action space."""
        if not self.has_heading:
            return len(DRIVING_ACTIONS) if self.vehicle else ACTION_COUNT
        is_dynamic_obstacles = self.task and self.rules.walls == "collide"
        return Action.FORWARD + 1 if is_dynamic_obstacles else len(Action)

    @property
    def useful_actions(self) -> tuple[Action, ...]:
        """The actions that a heading agent may need in this world."""
        if not self.is_compiled:
            return tuple(Action)
        kinds = KINDS[np.array(self.layouts)]
        key_count = np.count_nonzero(kinds == Tile.KEY, axis=(1, 2)).max()
        is_needed = {Action.PICK_UP: key_count, Action.DROP: key_count > 1, Action.DONE: False}
        is_needed[Action.TOGGLE] = np.isin(kinds, DOORS).any()
        return tuple(action for action in Action if is_needed.get(action, True))

    @property
    def has_balls(self) -> bool:
        """Whether it has moving balls."""
        return self.is_compiled and any(layout.max() >= Tile.BALL for layout in self.layouts)

    @property
    def episode_limit(self) -> int:
        if task := self.driving_task:
            return task.episode_limit
        return self.rules.episode_limit or (4 * self.tiles.size if self.has_heading else MAX_STEPS)

    @property
    def render_modes(self) -> list[str]:
        """Its environment's render modes that need no window."""
        return ["rgb_array"] if self.vehicle else ["rgb_array", "ansi"]

    def make_env(self, render_mode: str | None = None) -> Env[Any, Any]:
        """Return a Gymnasium environment with `render_mode`; a MiniGrid one for a heading world."""
        if render_mode == "human":
            return HumanRendering(self.make_env("rgb_array"))
        if render_mode not in (None, *self.render_modes):
            raise create_unknown_name_error(
                "render mode", str(render_mode), [*self.render_modes, "human"]
            )
        if task := self.driving_task:
            return driving_envs.make_env(task, render_mode)
        if self.has_heading:
            return make_env(self, render_mode)
        return MazeEnv(self, render_mode)

    def with_rules(self, rules: Rules) -> Self:
        """Return a copy with `rules`.

        If `rules.moves` differs, holes and lava are swapped, and unsupported tiles become floor.
        """
        if rules.moves == self.rules.moves:
            return self._with_layouts(self.layouts, rules=rules)
        tile_map = np.zeros(256, np.uint8)
        tile_map[: Tile.HOLE] = range(Tile.HOLE)
        tile_map[Tile.HOLE], tile_map[Tile.LAVA] = Tile.LAVA, Tile.HOLE
        return self._with_layouts([tile_map[layout] for layout in self.layouts], rules=rules)

    def get_missing_requirement(self, *, include_changes: bool = True) -> str | None:
        """Return why the maze is unplayable, or None; after timed changes too if
        `include_changes`.
        """
        if self.name:
            return None
        layouts = [("", self.tiles)]
        if include_changes:
            layouts += [(f" from step {change.step}", change.tiles) for change in self.changes]
        for suffix, tiles in layouts:
            for tile in (Tile.START,) if self.rules.is_goal_optional else (Tile.START, Tile.GOAL):
                if not count_tiles(tiles, tile):
                    return f"the maze has no {tile.label}{suffix}"
        return None

    def check_playable(self) -> None:
        """Raise InputError if the maze lacks a start or a required goal."""
        if message := self.get_missing_requirement():
            raise InputError(message)

    def has_same_dynamics(self, other: Maze) -> bool:
        """Return whether `other` has the same tiles, rules and name, ignoring timed changes."""
        has_same_rules = (self.rules, self.name) == (other.rules, other.name)
        return has_same_rules and np.array_equal(self.tiles, other.tiles)

    def get_incompatibility(self, other: Maze) -> str | None:
        """Return why a run that began in this maze cannot continue in `other`, or None."""
        if self.shape != other.shape:
            return f"a run's maze cannot change its size, from {self.shape[0]}×{self.shape[1]}"
        if (self.has_heading, self.name) != (other.has_heading, other.name):
            return "a run cannot change its kind of world"
        if self.has_heading and (
            self.rules.senses != other.rules.senses
            or set(other.useful_actions) - set(self.useful_actions)
        ):
            return "a run's agent cannot change its senses, or take on new actions"
        return None

    def at_step(self, step: int) -> Self:
        """Return the maze after `step` steps of a run, with only the pending changes."""
        applied = [change for change in self.changes if change.step <= step]
        if not applied:
            return self
        return self.replace_fields(tiles=applied[-1].tiles, changes=self.changes[len(applied) :])

    def with_tiles(self, tiles: AnyArray, step: int = 0) -> Self:
        """Return a copy with `tiles` at `step`.

        Later layouts inherit the cells they do not change.
        """
        layouts, first = self.layouts, sum(change.step <= step for change in self.changes)
        new_layouts = [*layouts[:first], tiles]
        for before, after in pairwise(layouts[first:]):
            new_layouts.append(np.where(before == after, new_layouts[-1], after))
        return self._with_layouts(new_layouts)

    def with_unique_tiles(self, cells: Mapping[Tile, Cell | None]) -> Self:
        """Return a copy in which each tile in `cells` occurs only at its cell, unless that is
        None.
        """
        positions = {tile: cell for tile, cell in cells.items() if cell is not None}
        if positions and self.name:
            raise InputError(f"{self.name} places its own start and goal")
        tiles = np.where(np.isin(self.tiles, list(positions)), np.uint8(Tile.FLOOR), self.tiles)
        rows, columns = self.shape
        for tile, cell in positions.items():
            if np.shape(cell) != (2,):
                raise InputError(f"the {tile.label} must be (row, column), not {cell!r}")
            row, column = cell
            name = f"the {tile.label} {row},{column}"
            if row not in range(rows) or column not in range(columns):
                raise InputError(f"{name} is outside the {rows}×{columns} maze")
            if tiles[row, column] not in (Tile.FLOOR, Tile.MUD, Tile.SAND, Tile.BONUS):
                raise InputError(f"{name} is a {get_tile_kind(tiles[row, column]).label}")
            tiles[row, column] = tile
        return self.with_tiles(tiles)

    def to_editable(self) -> Self:
        """Return a task's example layout as an editable maze, without unsupported objects."""
        kinds = KINDS[self.tiles]
        is_unsupported = (kinds == Tile.BOX) | (kinds == Tile.BALL) & (not self.is_compiled)
        tiles = np.where(is_unsupported, np.uint8(Tile.FLOOR), self.tiles)
        return self.replace_fields(
            tiles=tiles, rules=self.rules.replace_fields(senses="map"), task=None
        )

    def with_size(self, rows: int, columns: int) -> Self:
        """Return a copy cropped or padded with floor to `rows` × `columns`, anchored top left."""
        check_size(rows, columns)
        padding = (0, max(0, rows - self.shape[0])), (0, max(0, columns - self.shape[1]))
        return self._with_layouts(
            [np.pad(layout[:rows, :columns], padding) for layout in self.layouts]
        )

    def with_change(self, step: int) -> Self:
        """Return a copy with a timed change at `step` whose tiles are initially unchanged."""
        if len(self.changes) == MAX_CHANGES:
            raise InputError(f"a maze has at most {MAX_CHANGES} changes")
        others = self.without_change(step).changes
        changes = [*others, TimedChange(step=step, tiles=self.at_step(step).tiles)]
        return self.replace_fields(changes=sorted(changes, key=lambda change: change.step))

    def without_change(self, step: int) -> Self:
        return self.replace_fields(
            changes=[change for change in self.changes if change.step != step]
        )

    def _with_layouts(self, layouts: list[AnyArray], **fields: object) -> Self:
        pairs = zip(self.changes, layouts[1:], strict=True)
        changes = [change.replace_fields(tiles=tiles) for change, tiles in pairs]
        try:
            return self.replace_fields(tiles=layouts[0], changes=changes, **fields)
        except ValidationError as error:
            raise InputError(format_validation_error(error)) from None
