"""Seeded mazes. Where there is a goal, it is the cell farthest from the start at the top left."""

import numpy as np
from numpy.random import Generator

from mazebench.core.jit import kernel
from mazebench.core.values import AnyArray
from mazebench.worlds.gridworld.engine import compute_moves
from mazebench.worlds.gridworld.generator_config import GeneratorConfig
from mazebench.worlds.gridworld.graph_search import search_breadth_first
from mazebench.worlds.maze import DIRECTIONS, Maze
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import Tile

MAX_ROOM_SIZE = 7  # a longer room is split
SCATTERED_WALL_FRACTION = 0.25
PATCH_SIZE = 3  # the side of a patch of mud


def generate_maze(config: GeneratorConfig) -> Maze:
    """Return the maze that `config` specifies."""
    if config.kind == "macrocells":
        rules = Rules(slip=0.3, patch_seed=config.seed, episode_limit=500)
        return Maze(tiles=np.full((config.rows, config.columns), Tile.START), rules=rules)
    rng = np.random.default_rng(config.seed)
    generators = {
        "perfect": _generate_perfect,
        "braided": _generate_braided,
        "rooms": _generate_rooms,
        "scattered": _generate_scattered,
    }
    floor = generators[config.kind](config.rows, config.columns, rng)
    tiles = np.where(floor, np.uint8(Tile.FLOOR), np.uint8(Tile.WALL))
    tiles[floor & _generate_patches(floor.shape, config.mud, rng)] = Tile.MUD
    tiles.flat[[0, int(_compute_distances(floor).argmax())]] = Tile.START, Tile.GOAL
    return Maze(tiles=tiles)


def _compute_distances(floor: AnyArray) -> AnyArray:
    return search_breadth_first(compute_moves(floor), np.array([0]), ~floor.ravel())[0]


@kernel
def _generate_perfect(rows: int, columns: int, rng: Generator) -> AnyArray:
    """Return the floor mask of a depth-first search over the cells of even row and column."""
    floor = np.zeros((rows, columns), np.bool_)
    floor[0, 0] = True
    stack = [(0, 0)]
    while stack:
        row, column = stack[-1]
        unvisited_count = 0
        direction = DIRECTIONS[0]
        for down, right in DIRECTIONS:
            next_row, next_column = row + 2 * down, column + 2 * right
            if (
                0 <= next_row < rows
                and 0 <= next_column < columns
                and not floor[next_row, next_column]
            ):
                unvisited_count += 1
                if rng.random() * unvisited_count < 1:
                    direction = down, right
        if unvisited_count:
            floor[row + direction[0], column + direction[1]] = True
            floor[row + 2 * direction[0], column + 2 * direction[1]] = True
            stack.append((row + 2 * direction[0], column + 2 * direction[1]))
        else:
            stack.pop()
    return floor


@kernel
def _generate_braided(rows: int, columns: int, rng: Generator) -> AnyArray:
    """Return the floor mask of a perfect maze with a second exit from every dead end."""
    floor = _generate_perfect(rows, columns, rng)
    for row in range(0, rows, 2):
        for column in range(0, columns, 2):
            exit_count = wall_count = 0
            wall = row, column
            for down, right in DIRECTIONS:
                if 0 <= row + 2 * down < rows and 0 <= column + 2 * right < columns:
                    if floor[row + down, column + right]:
                        exit_count += 1
                    else:
                        wall_count += 1
                        if rng.random() * wall_count < 1:
                            wall = row + down, column + right
            if exit_count == 1:
                floor[wall] = True
    return floor


def _generate_rooms(rows: int, columns: int, rng: Generator) -> AnyArray:
    """Recursive division. Walls stand on odd lines and doors on even ones, so none is blocked."""
    floor = np.ones((rows, columns), bool)
    rooms = [floor]
    while rooms:
        room = rooms.pop()
        room = room if room.shape[0] >= room.shape[1] else room.T
        length, width = room.shape
        if length > MAX_ROOM_SIZE:
            wall = 3 + 2 * int(rng.random() * ((length - 5) // 2))
            room[wall] = False
            room[wall, 2 * int(rng.random() * ((width + 1) // 2))] = True
            rooms += [room[:wall], room[wall + 1 :]]
    return floor


def _generate_scattered(rows: int, columns: int, rng: Generator) -> AnyArray:
    """Sample random walls until the start is connected to most of the floor."""
    while True:
        floor = rng.random((rows, columns)) >= SCATTERED_WALL_FRACTION
        floor[0, 0] = True
        if (_compute_distances(floor) > 0).sum() > floor.sum() / 2:
            return floor


def _generate_patches(shape: tuple[int, ...], fraction: float, rng: Generator) -> AnyArray:
    rows, columns = shape
    # A cell has no mud only if all PATCH_SIZE² patches that could cover it are absent.
    corners = (
        rng.random((rows + PATCH_SIZE - 1, columns + PATCH_SIZE - 1))
        >= (1 - fraction) ** PATCH_SIZE**-2
    )
    shifts = np.ndindex(PATCH_SIZE, PATCH_SIZE)
    return np.asarray(np.any([corners[r : r + rows, c : c + columns] for r, c in shifts], axis=0))
