"""Minimum expected steps among moving balls, by value iteration (Bellman, 1957)."""

from itertools import permutations

import numpy as np

from mazebench.core.jit import kernel
from mazebench.core.values import AnyArray
from mazebench.evaluation.routes import SearchLimitError
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.engine import Layouts
from mazebench.worlds.minigrid.view import HEADING_VECTORS
from mazebench.worlds.tiles import Tile, is_key_or_door

MAX_STATES = 300_000
MAX_BALLS = 4
TOLERANCE = 1e-3  # steps
MIN_LIMIT_RATIO = 6  # of the episode limit to the expected steps, for the limit to be ignored
BLOCKED, GOAL = -1, -2


def compute_expected_steps(maze: Maze, layouts: Layouts) -> AnyArray:
    """Return the minimum expected steps in `maze` from each of `layouts`.

    The layouts may differ only in the positions of the agent and the balls.
    """
    is_ball = layouts.grids >= Tile.BALL
    tiles = np.where(is_ball, np.uint8(Tile.FLOOR), layouts.grids)
    free_cells, ball_count = np.flatnonzero(tiles[0] == Tile.FLOOR), int(is_ball[0].sum())
    state_count = len(HEADING_VECTORS) * len(free_cells) ** (ball_count + 1)
    if state_count > MAX_STATES or ball_count > MAX_BALLS or is_key_or_door(tiles).any():
        raise SearchLimitError
    free_indices = np.where(tiles[0] == Tile.GOAL, GOAL, BLOCKED)
    free_indices[free_cells] = range(len(free_cells))
    padded_indices = np.pad(free_indices.reshape(maze.shape), 1, constant_values=BLOCKED)
    rows, columns = np.divmod(free_cells, maze.shape[1])
    neighbour_offsets = [
        (down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right
    ]
    front_cells, neighbours = (
        np.column_stack(
            [padded_indices[rows + 1 + down, columns + 1 + right] for down, right in offsets]
        )
        for offsets in (HEADING_VECTORS, neighbour_offsets)
    )
    steps = _run_value_iteration(front_cells, neighbours, ball_count, maze.episode_limit).reshape(
        *[len(free_cells)] * (ball_count + 1), -1
    )
    expected_steps = np.array(
        [
            np.mean(
                [
                    steps[free_indices[cell], *ball_cells, heading]
                    for ball_cells in permutations(free_indices[is_ball[grid]])
                ]
            )
            for grid, cell, heading in layouts.poses
        ]
    )
    if MIN_LIMIT_RATIO * expected_steps.max() > maze.episode_limit:
        raise SearchLimitError
    return expected_steps


@kernel
def _run_value_iteration(
    front_cells: AnyArray, neighbours: AnyArray, ball_count: int, max_sweeps: int
) -> AnyArray:
    """Return the expected steps by agent cell, ball cells (as digits of one index) and heading."""
    cell_count, heading_count = front_cells.shape
    placement_count = cell_count**ball_count
    digits = np.empty((placement_count, ball_count), np.int64)
    occupancy = np.zeros((placement_count, cell_count), np.int64)
    for placement in range(placement_count):
        for ball in range(ball_count):
            digits[placement, ball] = (
                placement // cell_count ** (ball_count - 1 - ball) % cell_count
            )
            occupancy[placement, digits[placement, ball]] += 1
    valid_placements = np.array(
        [placement for placement in range(placement_count) if occupancy[placement].max() == 1]
    )
    steps = np.zeros((cell_count, placement_count, heading_count))
    # By heading: the remaining steps if the agent stays, then those if it moves forward.
    next_steps, averaged_steps = (
        np.zeros((placement_count, 2 * heading_count)),
        np.zeros((placement_count, 2 * heading_count)),
    )
    for _ in range(max_sweeps):
        change = 0.0
        for cell in range(cell_count - 1, -1, -1):
            for placement in valid_placements:
                for heading in range(heading_count):
                    front = front_cells[cell, heading]
                    next_cell = front if front >= 0 and not occupancy[placement, front] else cell
                    next_steps[placement, heading] = steps[cell, placement, heading]
                    next_steps[placement, heading_count + heading] = steps[
                        next_cell, placement, heading
                    ] * (front != GOAL)
            for ball in range(ball_count - 1, -1, -1):  # balls move in order, so average in reverse
                stride = cell_count ** (ball_count - 1 - ball)
                for placement in valid_placements:
                    move_count, old_cell = 0, digits[placement, ball]
                    for column in range(2 * heading_count):
                        averaged_steps[placement, column] = 0
                    for new_cell in neighbours[old_cell]:
                        if (
                            new_cell >= 0
                            and new_cell != cell
                            and not occupancy[placement, new_cell]
                        ):
                            move_count += 1
                            for column in range(2 * heading_count):
                                averaged_steps[placement, column] += next_steps[
                                    placement + (new_cell - old_cell) * stride, column
                                ]
                    for column in range(2 * heading_count):
                        averaged_steps[placement, column] = (
                            averaged_steps[placement, column] / move_count
                            if move_count
                            else next_steps[placement, column]
                        )
                next_steps, averaged_steps = averaged_steps, next_steps
            for placement in valid_placements:
                for heading in range(heading_count if not occupancy[placement, cell] else 0):
                    front = front_cells[cell, heading]
                    min_steps = min(
                        next_steps[placement, (heading + 1) % 4],
                        next_steps[placement, (heading + 3) % 4],
                    )
                    if front == GOAL or (front >= 0 and not occupancy[placement, front]):
                        min_steps = min(min_steps, next_steps[placement, heading_count + heading])
                    change = max(change, abs(1 + min_steps - steps[cell, placement, heading]))
                    steps[cell, placement, heading] = 1 + min_steps
        if change < TOLERANCE:
            break
    return steps
