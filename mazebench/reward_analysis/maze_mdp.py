"""A compass maze as tables for reward analysis. A cell is `row * columns + column`."""

from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from mazebench.core.errors import InputError
from mazebench.core.values import AnyArray
from mazebench.reward_analysis.candidate import MAX_REWARD, get_incompatibility
from mazebench.worlds.gridworld.engine import GOAL, Grid
from mazebench.worlds.gridworld.graph_search import search_breadth_first
from mazebench.worlds.maze import Cell, Maze
from mazebench.worlds.rules import REWARD_LIMITS
from mazebench.worlds.tabular_mdp import TabularMDP


class MazeMDP(NamedTuple):
    shape: tuple[int, int]
    grid: Grid
    model: TabularMDP

    @classmethod
    def from_maze(cls, maze: Maze) -> Self:
        if reason := get_incompatibility(maze):
            raise InputError(reason)
        return cls(maze.shape, Grid.from_maze(maze), TabularMDP.from_maze(maze))

    def remove_slip(self) -> Self:
        """Return a copy with deterministic transitions."""
        next_states = self.grid.moves[..., None].copy()
        model = self.model._replace(
            next_states=next_states, transition_probs=np.ones(next_states.shape)
        )
        return self._replace(grid=self.grid._replace(slip=0.0), model=model)

    def flatten_table(self, table: AnyArray, noun: str = "reward") -> AnyArray:
        """Validate the rows × columns `table` and return it flat; errors call it `noun`."""
        if np.shape(table) != self.shape:
            actual, expected = (
                "×".join(map(str, shape)) for shape in (np.shape(table), self.shape)
            )
            raise InputError(f"the {noun} is {actual}, but the maze is {expected}")
        if not (np.abs(table) <= MAX_REWARD).all():
            raise InputError(f"a {noun} must be a number within ±{MAX_REWARD:g} in every cell")
        return np.array(table, float).ravel()

    def get_start_index(self, cell: Cell) -> int:
        """Return the flat index of `cell`; raise InputError unless it is a free cell."""
        (row, column), (rows, columns) = cell, self.shape
        if column not in range(columns) or row * columns + column not in self.model.decision_states:
            raise InputError(f"no path starts at {row},{column} of the {rows}×{columns} maze")
        return row * columns + column

    def find_paths_to(self, targets: AnyArray) -> tuple[AnyArray, AnyArray]:
        """Return each cell's distance to the nearest of `targets`, and a shortest-path policy."""
        return search_breadth_first(self.grid.moves, targets, self.model.is_terminal)

    def find_paths_to_goal(self) -> tuple[AnyArray, AnyArray]:
        return self.find_paths_to(np.flatnonzero(self.grid.tiles == GOAL))

    def get_path_actions(self, cells: AnyArray) -> AnyArray:
        """Return the actions that traverse `cells` without slip."""
        matches = self.grid.moves[cells[:-1]] == cells[1:, None]
        return np.asarray(matches.argmax(axis=1), np.uint8)

    def compute_expectation(self, values: AnyArray) -> AnyArray:
        """Return the expectation of `values` at the next state, by state and action."""
        return np.asarray(
            np.einsum("sao,sao->sa", self.model.transition_probs, values[self.model.next_states])
        )


def check_gamma(gamma: float) -> None:
    if not (isinstance(gamma, Real) and 0 < gamma < 1):
        raise InputError(f"γ must be above 0 and below 1, not {gamma}")


def check_bounds(bounds: tuple[float, float]) -> tuple[float, float]:
    (low, high), (min_reward, max_reward) = bounds, REWARD_LIMITS
    if not min_reward <= low < high <= max_reward:
        raise InputError(
            f"bounds must rise, and lie within ±{max_reward:,.0f}, not {low:g} to {high:g}"
        )
    return float(low), float(high)
