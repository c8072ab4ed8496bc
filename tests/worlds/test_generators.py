import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import convolve, label

from mazebench.worlds.tiles import Tile
from tests.mazes import KINDS, generate_maze

sides = st.integers(3, 24)


def count_neighbours(floor):
    return convolve(floor.astype(int), [[0, 1, 0], [1, 0, 1], [0, 1, 0]], mode="constant")[floor]


@given(st.sampled_from(KINDS), sides, sides, st.integers(0, 999))
def test_a_generated_maze_has_its_size_and_can_be_solved(kind, rows, columns, seed):
    tiles = generate_maze(kind, rows, columns, seed).tiles
    parts, count = label(tiles != Tile.WALL)
    assert tiles.shape == (rows, columns)
    assert parts[tiles == Tile.START].item() == parts[tiles == Tile.GOAL].item()
    assert count == 1 or kind == "scattered"


@given(sides, sides, st.integers(0, 999))
def test_a_perfect_maze_is_a_tree_and_a_braided_one_has_no_dead_end(rows, columns, seed):
    floor = generate_maze("perfect", rows, columns, seed).tiles != Tile.WALL
    assert count_neighbours(floor).sum() == 2 * (floor.sum() - 1)
    assert (
        count_neighbours(generate_maze("braided", rows, columns, seed).tiles != Tile.WALL).min()
        >= 2
    )


@pytest.mark.parametrize("kind", KINDS[:4])
def test_seed_determines_maze(kind):
    assert (
        generate_maze(kind, 21, 21, 0)
        == generate_maze(kind, 21, 21, 0)
        != generate_maze(kind, 21, 21, 1)
    )


def test_mud_covers_requested_fraction_of_floor():
    tiles = generate_maze("rooms", 200, 200, 0, mud=0.3).tiles
    assert np.mean(tiles[tiles != Tile.WALL] == Tile.MUD) == pytest.approx(0.3, abs=0.02)
