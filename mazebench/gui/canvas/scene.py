"""The data to draw (`Scene`), and its mapping to screen coordinates (`Viewport`)."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, floor
from typing import Any, Self

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from mazebench.core.values import AnyArray
from mazebench.worlds.driving.tasks import LANE_COUNT, DrivingTask, HighwayTask
from mazebench.worlds.maze import Cell, Maze
from mazebench.worlds.minigrid.view import HEADINGS
from mazebench.worlds.tiles import Tile, is_terminal_tile
from mazebench.worlds.trajectory import Frame, Trajectory
lazy from mazebench.worlds.episode_runner import EpisodeRunner

TRUE_REWARD = "True reward"
HILL_BOUNDS, HIGHWAY_BOUNDS = QRectF(-22, 0, 300, 133), QRectF(-2.6, 0, 15.1, 13.8)
SHADE_COUNT = 190
MAX_DECADES = 6  # of a logarithmic scale


@dataclass(frozen=True)
class ColourScale:
    low: float
    high: float
    is_logarithmic: bool
    is_clipped_low: bool = False  # whether some values lie below `low`
    is_clipped_high: bool = False  # whether some values lie above `high`

    def compute_shades(self, values: AnyArray) -> AnyArray:
        """Return the shade index of each of `values`, from 0 to SHADE_COUNT - 1."""
        low, high, values = self.low, self.high, values.clip(self.low, self.high)
        if self.is_logarithmic:
            low, high, values = np.log(low), np.log(high), np.log(values)
        fractions = (values - low) / (high - low) if high > low else np.ones_like(values)
        return np.asarray(fractions * (SHADE_COUNT - 1), np.uint8)


@dataclass(frozen=True, eq=False)
class Scene:
    tiles: AnyArray  # may hold UNKNOWN
    heat: AnyArray | None = None
    heat_name: str = ""
    quarters: AnyArray | None = None  # heat by heading, drawn as one triangle per heading
    q: AnyArray | None = None  # drawn as arrows
    paths: tuple[AnyArray, ...] = ()
    path_name: str = "greedy path"
    shortest_paths: tuple[AnyArray, ...] = ()
    shortest_name: str = "shortest"  # legend label of the dashed paths
    trail: AnyArray | None = None
    planned: AnyArray | None = None
    flagged: AnyArray | None = None  # a mask of cells to outline
    flag_name: str = ""
    has_inferred_tiles: bool = False  # whether `tiles` come from the agent's model
    facing: int | None = None  # the initial heading at a start cell
    frame: Frame | None = None  # the agent's state in a heading world
    shared_scale: ColourScale | None = None  # overrides the computed scale
    # if set, `tiles` is its state chart and the world is drawn beside it
    drive: DrivingTask | None = None
    seen: AnyArray | None = None  # the driving policy's observation
    clock: int = 0  # steps taken in a driving task
    lanes: AnyArray | None = None  # the lane at each step of a highway episode

    @classmethod
    def from_maze(cls, maze: Maze, frame: Frame | None = None, **fields: Any) -> Self:
        """Return the scene of `maze` in its initial state or at `frame`, with `fields` set.

        At a `frame`, a maze that is not a MiniGrid task keeps its start cells marked.
        """
        tiles = frame.tiles if frame else maze.tiles
        if frame and not maze.task:
            start_mask = (maze.tiles == Tile.START.value) & (tiles == Tile.FLOOR.value)
            tiles = np.where(start_mask, maze.tiles, tiles)
        facing = HEADINGS.index(maze.rules.facing) if maze.has_heading else None
        if (maze.vehicle or maze.rules.has_patches) and "heat" not in fields:
            fields |= {"heat": maze.get_rewards(), "heat_name": TRUE_REWARD}
        if isinstance(maze.driving_task, HighwayTask):
            fields |= _get_highway_fields(maze.driving_task, fields)
        return cls(
            **{
                "tiles": tiles,
                "facing": facing,
                "frame": frame,
                "drive": maze.driving_task,
                **fields,
            }
        )

    @classmethod
    def from_episode_runner(cls, runner: EpisodeRunner, **fields: Any) -> Self:
        """Return the scene of the current state of `runner`, with `fields` set."""
        observation, trail = (
            runner.observation if runner.maze.vehicle else None,
            np.array(runner.cells),
        )
        return cls.from_maze(
            runner.maze,
            runner.get_frame(),
            trail=trail,
            seen=observation,
            clock=len(trail),
            **fields,
        )

    @classmethod
    def from_trajectory(cls, maze: Maze, trajectory: Trajectory) -> Self:
        """Return the scene of the whole `trajectory` in `maze`, on its initial layout."""
        scene = cls.from_maze(maze, paths=(trajectory.cells,), path_name="demonstration")
        if trajectory.heading_states and trajectory.layout is not None:
            return replace(
                scene, tiles=trajectory.layout, facing=int(trajectory.heading_states.headings[0])
            )
        return scene

    @property
    def bounds(self) -> QRectF:
        """The bounding rectangle of everything drawn, in cells."""
        if self.drive:
            return HIGHWAY_BOUNDS if isinstance(self.drive, HighwayTask) else HILL_BOUNDS
        return QRectF(0, 0, *self.tiles.shape[::-1])

    @cached_property
    def heat_mask(self) -> AnyArray:
        """A mask of the cells that have a heat value to display."""
        if self.heat is None:
            return np.zeros(self.tiles.shape, bool)
        return np.asarray(~np.isnan(self.heat) & (self.tiles != Tile.WALL.value))

    @cached_property
    def scale(self) -> ColourScale | None:
        if self.heat is None or not self.heat_mask.any():
            return None
        if self.shared_scale:
            return self.shared_scale
        heat = self.heat if self.quarters is None else self.quarters
        values = heat[self.heat_mask]
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        if low > 0 and high > 20 * low:
            inner_low = high / 10**MAX_DECADES
            return ColourScale(
                max(low, inner_low), high, is_logarithmic=True, is_clipped_low=low < inner_low
            )
        # Terminal rewards are much larger, and would compress the range of the other values.
        terminal_mask = is_terminal_tile(self.tiles)
        if (self.heat_mask & terminal_mask).any() and (
            nonterminal_values := heat[self.heat_mask & ~terminal_mask]
        ).size:
            inner_low, inner_high = (
                float(np.nanmin(nonterminal_values)),
                float(np.nanmax(nonterminal_values)),
            )
            margin = (
                max((inner_high - inner_low) / 4, max(-inner_low, inner_high) / 10) or high - low
            )
            bottom, top = max(low, inner_low - margin), min(high, inner_high + margin)
            return ColourScale(
                bottom,
                top,
                is_logarithmic=False,
                is_clipped_low=low < bottom,
                is_clipped_high=high > top,
            )
        return ColourScale(low, high, is_logarithmic=False)


def _get_highway_fields(highway: HighwayTask, fields: dict[str, Any]) -> dict[str, Any]:
    """Return overrides for `fields`: a path goes on the road, as the chart cannot show it."""
    trail, paths = fields.get("trail"), fields.get("paths")
    if trail is not None:
        return {"trail": highway.get_cells(trail[-1:]), "paths": ()}
    return {"lanes": highway.get_cells(paths[0]) % LANE_COUNT, "paths": ()} if paths else {}


@dataclass(frozen=True)
class Viewport:
    """The maze's top left corner is at `origin`, and a cell is `cell_size` pixels wide."""

    origin: QPointF
    cell_size: float

    @classmethod
    def from_bounds(cls, bounds: QRectF, area: QRectF, max_cell_size: float = 110) -> Viewport:
        """Return a viewport that centres `bounds` in `area`, with cells up to `max_cell_size`."""
        cell_size = min(
            area.width() / bounds.width(), area.height() / bounds.height(), max_cell_size
        )
        return cls(area.center() - bounds.center() * max(cell_size, 1e-3), max(cell_size, 1e-3))

    def get_rect(self, row: float, column: float, rows: float = 1, columns: float = 1) -> QRectF:
        """Return the pixel rectangle of `rows` × `columns` cells starting at `row`, `column`."""
        size, origin = self.cell_size, self.origin
        return QRectF(
            origin.x() + column * size, origin.y() + row * size, columns * size, rows * size
        )

    def get_cell_at(self, point: QPointF) -> Cell:
        offset = (point - self.origin) / self.cell_size
        return floor(offset.y()), floor(offset.x())

    def get_visible_slices(self, shape: tuple[int, ...], area: QRectF) -> tuple[slice, slice]:
        """Return the row and column slices of a grid of `shape` that lie within `area`."""
        top_left, bottom_right = (
            (point - self.origin) / self.cell_size for point in (area.topLeft(), area.bottomRight())
        )
        rows = np.clip((floor(top_left.y()), ceil(bottom_right.y())), 0, shape[0]).tolist()
        columns = np.clip((floor(top_left.x()), ceil(bottom_right.x())), 0, shape[1]).tolist()
        return slice(*rows), slice(*columns)
