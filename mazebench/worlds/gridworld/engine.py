"""The compiled dynamics of a compass maze, shared by training, play, Gymnasium and solvers."""

from typing import NamedTuple, Self

import numpy as np

from mazebench.core.jit import (
    Bits,
    Index,
    draw_bits,
    inlined,
    kernel,
    kernel_method,
    to_bounded_int,
    to_index,
    to_uniform,
)
from mazebench.core.values import AnyArray
from mazebench.worlds.maze import ACTION_COUNT, DIRECTIONS, Maze
from mazebench.worlds.tiles import Tile, is_terminal_tile

GOAL, HOLE = Tile.GOAL.value, Tile.HOLE.value


class Grid(NamedTuple):
    """A maze as flat tables. A cell is `row * columns + column`."""

    moves: AnyArray  # the cell that each action leads to from each cell
    tiles: AnyArray
    rewards: AnyArray  # by next cell; a learned reward replaces this field
    starts: AnyArray
    slip: float
    slips_sideways: bool
    episode_limit: int

    @classmethod
    def from_maze(cls, maze: Maze) -> Self:
        tiles = maze.tiles.flatten()  # a read-only view would be another type to numba
        return cls(
            moves=compute_moves(maze.tiles != Tile.WALL.value),
            tiles=tiles,
            rewards=maze.get_rewards().ravel(),
            starts=np.flatnonzero(tiles == Tile.START.value),
            slip=float(maze.rules.slip),
            slips_sideways=maze.rules.slips == "sideways",
            episode_limit=maze.episode_limit,
        )

    def get_terminal_mask(self) -> AnyArray:
        return is_terminal_tile(self.tiles)

    @kernel_method
    def get_action_count(self) -> int:
        return ACTION_COUNT

    @kernel_method
    def sample_initial_state(self, key: Bits, step: int) -> Index:
        return pick_start(self, key, step)

    @kernel_method
    def sample_transition(
        self, state: Index, action: Index, key: Bits, step: int
    ) -> tuple[Index, float, bool, bool]:
        """Return (next state, reward, terminated, is_success) for `action` in `state`."""
        next_state = move_agent(self, state, action, key, step)
        return (
            next_state,
            self.rewards[next_state],
            is_terminal_cell(self, next_state),
            self.tiles[next_state] == GOAL,
        )


@kernel
def compute_moves(passable: AnyArray) -> AnyArray:
    """Return the next cell by cell and action: the same cell unless the target is `passable`."""
    rows, columns = passable.shape
    moves = np.empty((rows * columns, ACTION_COUNT), np.uint32)
    for row in range(rows):
        for column in range(columns):
            cell = row * columns + column
            for action, (down, right) in enumerate(DIRECTIONS):
                next_row, next_column = row + down, column + right
                is_open = (
                    0 <= next_row < rows
                    and 0 <= next_column < columns
                    and passable[next_row, next_column]
                )
                moves[cell, action] = next_row * columns + next_column if is_open else cell
    return moves


@inlined
def is_terminal_cell(grid: Grid, cell: Index) -> bool:
    return bool(grid.tiles[cell] == GOAL or grid.tiles[cell] == HOLE)


@inlined
def pick_start(grid: Grid, key: Bits, step: int) -> Index:
    """Return a start cell, sampled with element `step` of the complement of stream `key`."""
    return to_index(grid.starts[to_bounded_int(draw_bits(~key, step), len(grid.starts))])


@inlined
def move_agent(grid: Grid, cell: Index, action: Index, key: Bits, step: int) -> Index:
    """Return the next cell for `action` in `cell`, sampling any slip from `key` at `step`."""
    if grid.slip > 0:
        bits = draw_bits(key, step)
        if to_uniform(bits) < grid.slip:
            direction = to_bounded_int(bits, ACTION_COUNT)
            action = action ^ (direction | to_index(1)) if grid.slips_sideways else direction
    return to_index(grid.moves[cell, action])


@inlined
def get_direction_probability(grid: Grid, action: int, direction: int) -> float:
    """Return the probability that `action` moves in `direction`."""
    slip_probability = (action ^ direction) % 2 / 2 if grid.slips_sideways else 1 / ACTION_COUNT
    return grid.slip * slip_probability + (1 - grid.slip) * (action == direction)


@kernel
def sample_start_cell(grid: Grid, key: Bits, step: int) -> int:
    return pick_start(grid, key, step)


@kernel
def sample_next_cell(grid: Grid, cell: int, action: int, key: Bits, step: int) -> int:
    return move_agent(grid, to_index(cell), to_index(action), key, step)
