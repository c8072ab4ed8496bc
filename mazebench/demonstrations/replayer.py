"""Replaying demonstrations: by the engine in a compass maze, and otherwise through Gymnasium."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mazebench.core.gil import yield_to_gui
from mazebench.core.values import AnyArray
from mazebench.demonstrations.demonstration import Demonstration, compute_fingerprint
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.gridworld.rollout import compute_return, replay_actions
from mazebench.worlds.maze import ACTION_COUNT, Cell, Maze
from mazebench.worlds.tile_counts import count_tiles
from mazebench.worlds.tiles import TERMINAL_TILES, Tile
from mazebench.worlds.trajectory import EpisodeOutcome, Trajectory

MAX_LISTED = 10  # demonstration numbers in an error message
LAYOUT_SAMPLE_COUNT = 16  # resets that are compared to find whether a task's layout is random


class Replayer:
    def __init__(self, maze: Maze) -> None:
        self.maze = maze

    def replay(self, demonstration: Demonstration) -> tuple[Trajectory, float] | None:
        """Return the episode and return of `demonstration`; None if it differs from the
        recording.
        """
        yield_to_gui()
        rollout = self._replay_actions(
            demonstration.seed, demonstration.actions, demonstration.start
        )
        if not rollout or len(rollout[0].actions) != len(demonstration.actions):
            return None
        if demonstration.world is not None:
            is_verified = demonstration.world == compute_fingerprint(rollout[0], self.maze.shape[1])
            return rollout if is_verified else None
        # Reaching a goal on the last action shows that the default seed fits the recording.
        reaches_goal = rollout[0].outcome is EpisodeOutcome.GOAL
        return rollout if reaches_goal or not self._describe_missing_seed(demonstration) else None

    def describe_failures(
        self, demonstrations: Sequence[Demonstration], failed_indices: Sequence[int]
    ) -> str:
        """Return one line that lists the demonstrations that do not replay, with a cause."""
        numbers = ", ".join(str(index + 1) for index in failed_indices[:MAX_LISTED])
        numbers += ", …" * (len(failed_indices) > MAX_LISTED)
        return (
            f"{len(failed_indices)} of {len(demonstrations)} demonstrations (number {numbers}) "
            f"do not replay on {self.maze.name or 'this maze'}: "
            f"{self.describe_failure(demonstrations[failed_indices[0]])}"
        )

    def describe_failure(self, demonstration: Demonstration) -> str:
        """Return the cause or the remedy, for a `demonstration` that `replay` rejects."""
        maze = self.maze
        if not maze.has_heading and (action := max(demonstration.actions)) >= maze.action_count:
            world = maze.vehicle or "a compass maze"
            return f"{world} has actions 0 to {maze.action_count - 1}, not {action}"
        return self._describe_missing_seed(demonstration) or (
            f"remove them, or use the {'world' if maze.name else 'maze'} that they were recorded on"
        )

    def _describe_missing_seed(self, demonstration: Demonstration) -> str | None:
        """Return None if `demonstration` has a seed, or if its episode does not depend on one."""
        if demonstration.has_seed:
            return None
        if self.maze.task and self._has_random_layout:
            dependency = "the layout depends"
        elif (
            self.maze.vehicle
            or self.maze.has_balls
            or (self.maze.rules.slip and not self.maze.has_heading)
        ):
            dependency = "the episode depends"
        elif not demonstration.start and count_tiles(self.maze.tiles, Tile.START) > 1:
            dependency = "the start cell depends"
        else:
            return None
        return f'"seed" is missing, and {dependency} on it; add the seed that was passed to reset()'

    @cached_property
    def _has_random_layout(self) -> bool:
        runner, layouts = EpisodeRunner(self.maze), set()
        for seed in range(LAYOUT_SAMPLE_COUNT):
            runner.reset(seed)
            pose = runner.cells[0], runner.observation["direction"]
            layouts.add((runner.get_tiles().tobytes(), pose, runner.observation["mission"]))
        return len(layouts) > 1

    def _replay_actions(
        self, seed: int, actions: tuple[int, ...], start: Cell | None
    ) -> tuple[Trajectory, float] | None:
        if self.maze.has_heading or self.maze.vehicle:
            if (
                start
                or not self._runner
                or (self.maze.vehicle and max(actions) >= self.maze.action_count)
            ):
                return None
            self._runner.replay_actions(seed, actions)
            return self._runner.get_trajectory(), self._runner.total_reward
        grid = self._grid._replace(starts=self._get_start_cells(start)) if start else self._grid
        if not len(grid.starts) or max(actions) >= ACTION_COUNT:
            return None
        episode = replay_actions(grid, seed, np.frombuffer(bytearray(actions), np.uint8))
        return episode, compute_return(episode, grid)

    def _get_start_cells(self, start: Cell) -> AnyArray:
        """Return the cell index of `start` in an array; empty if it is not a valid start."""
        (row, column), (rows, columns) = start, self.maze.shape
        is_valid = (
            row < rows
            and column < columns
            and self.maze.tiles[start] not in (Tile.WALL, *TERMINAL_TILES)
        )
        return np.array([row * columns + column] * is_valid, np.int64)

    @cached_property
    def _grid(self) -> Grid:
        return Grid.from_maze(self.maze)

    @cached_property
    def _runner(self) -> EpisodeRunner | None:
        return (
            None
            if self.maze.get_missing_requirement(include_changes=False)
            else EpisodeRunner(self.maze)
        )
