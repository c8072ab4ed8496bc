"""Turns strokes on the canvas into edits of the maze, and keeps its shortest path up to date."""

from collections.abc import Callable
from enum import StrEnum

import numpy as np
from PySide6.QtCore import QObject, Signal

from mazebench.core.values import AnyArray
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.jobs.modal_wait import run_with_progress
from mazebench.gui.project.document import Document
from mazebench.worlds import shapes
from mazebench.worlds.maze import Cell, Maze
from mazebench.worlds.tile_counts import count_tiles
from mazebench.worlds.tiles import Tile, get_tile_kind
lazy from mazebench.evaluation.paths import ShortestPaths, find_shortest_paths
lazy from mazebench.evaluation.routes import find_shortest_routes
lazy from mazebench.worlds.gridworld.engine import Grid


class Shape(StrEnum):
    PENCIL = "Pencil"
    LINE = "Line"
    RECTANGLE = "Rectangle"
    BLOCK = "Block"
    FILL = "Fill"


SHAPE_FUNCTIONS = {
    Shape.LINE: shapes.get_line_cells,
    Shape.RECTANGLE: shapes.get_outline_cells,
    Shape.BLOCK: shapes.get_box_cells,
}


class Stroke:
    """One drag of a paint tool. The pencil moves a sole start or goal, unless `is_adding`."""

    def __init__(
        self, tiles: AnyArray, cell: Cell, tile_code: int, shape: Shape, is_adding: bool
    ) -> None:
        self._tile_code, self._shape, self._base_tiles = tile_code, shape, tiles
        self.tile = tile = get_tile_kind(tile_code)
        self._first_cell = self._last_cell = cell
        is_sole_marker = tile in (Tile.START, Tile.GOAL) and count_tiles(tiles, tile) <= 1
        self._is_move = is_sole_marker and shape is Shape.PENCIL and not is_adding
        if self._is_move:
            self._base_tiles = np.where(tiles == tile.value, np.uint8(Tile.FLOOR), tiles)
        self.tiles = self._base_tiles
        self.extend_to(cell)

    def extend_to(self, cell: Cell) -> None:
        is_cumulative = self._shape is Shape.PENCIL and not self._is_move
        self.tiles = (self.tiles if is_cumulative else self._base_tiles).copy()
        self.tiles[self._get_cells(cell)] = self._tile_code
        self._last_cell = cell

    def _get_cells(self, cell: Cell) -> shapes.Cells:
        if self._shape is Shape.FILL:
            return run_with_progress(
                "Filling", lambda: shapes.get_region_cells(self._base_tiles, self._first_cell)
            )
        if self._shape is Shape.PENCIL:
            return shapes.get_line_cells(cell if self._is_move else self._last_cell, cell)
        return SHAPE_FUNCTIONS[self._shape](self._first_cell, cell)


class EditController(QObject):
    changed = Signal()
    tool_changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._job_runner = LatestJobRunner(self)
        self._stroke: Stroke | None = None
        self._stroke_step = 0
        self._solved_maze: Maze | None = None
        self.tile: Tile | None = None  # None selects the Inspect tool
        self.shape = Shape.PENCIL
        self.colour = "yellow"  # of keys and doors
        self._example_maze: Maze | None = None  # another layout of the open task
        self.step = 0  # of the timed change displayed in Design; 0 for the initial maze
        self.shortest_paths: ShortestPaths | None = None
        self.missing_requirement: str | None = None
        document.opened.connect(self._on_project_opened)
        document.maze_changed.connect(self._on_maze_changed)

    @property
    def draft_tiles(self) -> AnyArray | None:
        """The tiles including the stroke in progress, or None without one."""
        return self._stroke.tiles if self._stroke else None

    @property
    def maze(self) -> Maze:
        """The maze displayed in Design mode."""
        maze = self._example_maze or self._document.maze.at_step(self.step)
        return maze.model_copy(update={"tiles": self._stroke.tiles}) if self._stroke else maze

    @property
    def tiles(self) -> AnyArray:
        return self.maze.tiles

    def get_tile_code(self, tile: Tile) -> int:
        return tile.get_code(None if tile is Tile.BALL else self.colour)

    def show_example(self, maze: Maze) -> None:
        self._example_maze = maze
        self._refresh()

    def set_tool(self, tile: Tile | None, shape: Shape) -> None:
        self.tile, self.shape = tile, shape
        self.tool_changed.emit()

    def show_step(self, step: int) -> None:
        self.step = step
        self._refresh()

    def begin_stroke(self, cell: Cell, is_erasing: bool, is_adding: bool, step: int) -> None:
        """Start a stroke at `cell` on the maze as it is at training step `step`."""
        tile, tiles = (
            Tile.FLOOR if is_erasing else self.tile,
            self._document.maze.at_step(step).tiles,
        )
        if tile is not None:
            self._stroke = Stroke(tiles, cell, self.get_tile_code(tile), self.shape, is_adding)
            self._stroke_step = step
            self._refresh()

    def extend_stroke(self, cell: Cell) -> None:
        if self._stroke:
            self._stroke.extend_to(cell)
            self._refresh()

    def end_stroke(self, commit: Callable[[str, Maze], None]) -> None:
        """End the stroke; if it changed the maze, call `commit` with an undo text and the maze."""
        if stroke := self._stroke:
            self._stroke = None
            maze = self._document.maze.with_tiles(stroke.tiles, self._stroke_step)
            if maze != self._document.maze:
                commit(f"Paint {stroke.tile.label}", maze)
            self._refresh()

    def _on_project_opened(self) -> None:
        self.step, self.shortest_paths, self._solved_maze = 0, None, None

    def _on_maze_changed(self) -> None:
        self._stroke, self._example_maze, self.missing_requirement = (
            None,
            None,
            self._document.maze.get_missing_requirement(),
        )
        if self.tile is not None and self.tile not in self._document.maze.allowed_tiles:
            self.set_tool(Tile.WALL, self.shape)
        steps = (change.step for change in self._document.maze.changes)
        self.show_step(max((step for step in steps if step <= self.step), default=0))

    @property
    def _is_solution_stale(self) -> bool:
        solved_maze, maze = self._solved_maze, self.maze
        return not (
            solved_maze and solved_maze.tiles is maze.tiles and solved_maze.rules is maze.rules
        )

    def _refresh(self) -> None:
        if self._solved_maze is not None and self._solved_maze.shape != self.tiles.shape:
            self.shortest_paths = None
        if self.maze.vehicle:
            self.shortest_paths = None
        elif self._is_solution_stale and not self._job_runner.is_busy:
            self._start_search()
        self.changed.emit()

    def _start_search(self) -> None:
        """Start one search at a time: during a fast stroke the path lags but keeps updating."""
        self._solved_maze = maze = self.maze
        self._job_runner.submit_job(lambda: _find_shortest_paths(maze), self._on_search_finished)

    def _on_search_finished(self, shortest_paths: ShortestPaths) -> None:
        if self._solved_maze is not None and self._solved_maze.shape == self.tiles.shape:
            self.shortest_paths = shortest_paths
        self._refresh()

    def get_maze_status(self) -> tuple[str, bool]:
        """Return a status message about the maze, and whether it is a warning."""
        if self.missing_requirement:
            return self.missing_requirement, True
        if (maze := self._document.maze).vehicle or maze.is_continuing:
            return f"episodes of up to {maze.episode_limit:,} steps", False
        if not (paths := self.shortest_paths):
            return "finding the shortest path", False
        if not len(paths.starts):
            return "the shortest path is not known", False
        if paths.length is None:
            return "no goal can be reached", True
        if paths.unreachable_count:
            return f"no goal can be reached from {paths.unreachable_count} of the starts", True
        if paths.length > (limit := self._document.maze.episode_limit):
            return (
                f"the shortest path, {paths.length:,}, is over the episode limit, {limit:,}",
                True,
            )
        return f"shortest path {paths.length:,}", False


def _find_shortest_paths(maze: Maze) -> ShortestPaths:
    return (
        find_shortest_routes(maze)
        if maze.has_heading
        else find_shortest_paths(Grid.from_maze(maze))
    )
