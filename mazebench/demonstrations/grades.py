"""Grades of demonstrations: good, moderate or poor. Learners never receive them."""

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from functools import cached_property

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.demonstrations.demonstration import Grading
from mazebench.evaluation.routes import RoutePlanner, SearchLimitError
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.gridworld.graph_search import search_breadth_first
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile
from mazebench.worlds.trajectory import EpisodeOutcome, Trajectory

MAX_ACTION_COUNTS = (9, 15)  # for good and for moderate, as in Penson's study
MAX_EXCESS_ACTIONS = (2, 8)  # those limits minus that study's shortest optimum, 7
EXCESS_SCALE_LENGTH = 10  # above this optimal length, the allowed excess grows in proportion


class Grade(StrEnum):
    GOOD = "good"
    MODERATE = "moderate"
    POOR = "poor"


def format_grade_counts(grades: Sequence[str]) -> str:
    return " · ".join(f"{grades.count(grade)} {grade}" for grade in Grade)


class Grader:
    def __init__(self, maze: Maze) -> None:
        self.maze = maze
        self.is_applicable = not (maze.vehicle or maze.is_continuing)

    def grade_episode(self, episode: Trajectory, grading: Grading) -> Grade:
        """Return the grade of `episode` by `grading`, or by action count if no optimum is known.

        An episode that misses the goal is poor.
        """
        if episode.outcome is not EpisodeOutcome.GOAL:
            return Grade.POOR
        optimal_length = self.get_optimal_length(episode) if grading == "excess" else None
        limits = (
            MAX_ACTION_COUNTS
            if optimal_length is None
            else [
                optimal_length + excess * max(1, optimal_length / EXCESS_SCALE_LENGTH)
                for excess in MAX_EXCESS_ACTIONS
            ]
        )
        return list(Grade)[bisect_left(limits, len(episode.actions))]

    def get_optimal_length(self, episode: Trajectory) -> int | None:
        """Return the fewest actions from the start of `episode`, ignoring balls; None if
        unknown.
        """
        if not self.maze.has_heading:
            return int(distance) if (distance := self._distances[episode.cells[0]]) >= 0 else None
        with suppress(SearchLimitError):
            if (
                self.maze.is_compiled
                and (route := self._planner.find_episode_route(episode)) is not None
            ):
                return len(route)
        return None

    @cached_property
    def _planner(self) -> RoutePlanner:
        return RoutePlanner(self.maze)

    @cached_property
    def _distances(self) -> AnyArray:
        grid = Grid.from_maze(self.maze)
        return search_breadth_first(
            grid.moves, np.flatnonzero(grid.tiles == Tile.GOAL.value), grid.get_terminal_mask()
        )[0]
