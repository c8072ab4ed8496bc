"""Mazes for tests and benchmarks."""

from pathlib import Path

import numpy as np
from hypothesis import strategies as st

import mazebench
from mazebench.evaluation.paths import find_shortest_paths
from mazebench.io.mazes.native_text import parse_maze
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.maze import Maze
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import COMPASS_TILES, DOORS, Tile
from mazebench.worlds.tiles import KINDS as KINDS_OF

SHARED_DIRECTORY = Path(__file__).parents[2] / "shared"
KINDS = ("perfect", "braided", "rooms", "scattered", "open")


def create_maze(rows, **rules):
    """Parse a maze from the whitespace-separated `rows`, with `rules` as its rule lines."""
    lines = [*rows.split(), *(f"{name} = {value}" for name, value in rules.items())]
    return parse_maze("\n".join(lines))


def generate_maze(kind, rows, columns, seed, mud=0):
    if kind != "open":
        return mazebench.generate(kind, rows=rows, columns=columns, seed=seed, mud=mud).maze
    scattered = generate_maze("scattered", rows, columns, seed, mud)
    return scattered.replace_fields(
        tiles=np.where(scattered.tiles == Tile.WALL, 0, scattered.tiles)
    )


def create_shortcut_maze(rows, columns, step):
    """Return a maze with a wall across it, open at the far end; a shortcut opens at `step`."""
    tiles = np.zeros((rows, columns), np.uint8)
    tiles[rows // 2, 1:] = Tile.WALL
    tiles[-1, columns // 2], tiles[0, -1] = Tile.START, Tile.GOAL
    opened = tiles.copy()
    opened[rows // 2, -1] = Tile.FLOOR
    return Maze(tiles=tiles).with_change(step).with_tiles(opened, step)


@st.composite
def small_mazes(draw, limits=(None, 1, 4, 9), slips=(0, 0.3)):
    rows, columns = draw(st.integers(1, 4)), draw(st.integers(2, 5))
    kinds = [Tile.FLOOR] * 5 + [Tile.WALL] * 2 + list(COMPASS_TILES)
    size = rows * columns
    tiles = np.array(draw(st.lists(st.sampled_from(kinds), min_size=size, max_size=size)), np.uint8)
    tiles[draw(st.permutations(range(size)))[:2]] = Tile.START, Tile.GOAL
    rules = Rules(
        step_reward=draw(st.sampled_from([0, -0.04, -1])),
        goal_reward=draw(st.sampled_from([1, 0, 5])),
        hole_reward=draw(st.sampled_from([-1, 0])),
        mud_reward=draw(st.sampled_from([-0.1, -3])),
        slip=draw(st.sampled_from(slips)),
        episode_limit=draw(st.sampled_from(limits)),
    )
    return Maze(tiles=tiles.reshape(rows, columns), rules=rules)


@st.composite
def heading_mazes(draw, balls=True):
    rows, columns = draw(st.integers(1, 5)), draw(st.integers(2, 6))
    objects = [tile.get_code(colour) for tile in (Tile.KEY, *DOORS) for colour in ("red", "blue")]
    kinds = [Tile.FLOOR] * 14 + [Tile.WALL] * 4 + [Tile.LAVA, Tile.GOAL, *objects]
    kinds += [Tile.BALL.get_code()] * balls
    size = rows * columns
    tiles = np.array(draw(st.lists(st.sampled_from(kinds), min_size=size, max_size=size)), np.uint8)
    tiles[np.flatnonzero(KINDS_OF[tiles] == Tile.KEY)[2:]] = Tile.FLOOR
    tiles[draw(st.permutations(range(size)))[:2]] = Tile.START, Tile.GOAL
    rule_names = ("facing", "senses", "sight", "walls")
    rules = {name: draw(st.sampled_from(Rules.get_choices(name))) for name in rule_names}
    return Maze(tiles=tiles.reshape(rows, columns), rules=Rules(moves="heading", **rules))


def create_mixed_maze(seed, max_side=64):
    """A generated maze of a random kind and size, with any of mud, sand, holes and slip.

    Every tenth has the largest size. Holes never cut the start off from the goal.
    """
    rng = np.random.default_rng(seed)
    rows, columns = (max_side,) * 2 if seed % 10 == 0 else rng.integers(5, max_side + 1, 2)
    has_mud, has_sand, has_holes, has_slip = rng.random(4) < 0.5
    mud = has_mud * rng.choice([0.02, 0.05, 0.1, 0.2])
    base = generate_maze(str(rng.choice(KINDS)), int(rows), int(columns), seed, mud)
    tiles = base.tiles.copy()
    sand = has_sand * rng.choice([0.01, 0.03, 0.1])
    tiles[(tiles == Tile.FLOOR) & (rng.random(tiles.shape) < sand)] = Tile.SAND
    holes = (tiles == Tile.FLOOR) & (rng.random(tiles.shape) < has_holes * 0.03)
    holes.flat[find_shortest_paths(Grid.from_maze(base)).paths[0]] = False
    tiles[holes] = Tile.HOLE
    slip = has_slip * rng.choice([0.05, 0.1, 0.2, 0.3])
    slips = str(rng.choice(["anywhere", "sideways"]))
    return Maze(tiles=tiles, rules=Rules(slip=float(slip), slips=slips))
