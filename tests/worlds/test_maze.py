import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mazebench import InputError
from mazebench.worlds import shapes
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze


def test_tiles_cannot_be_written_to():
    with pytest.raises(ValueError, match="read-only"):
        Maze.create_blank(2, 3).tiles[0, 0] = Tile.WALL


def test_timed_change_applies_at_its_step():
    changing = create_maze("S#G").with_change(10).with_tiles(create_maze("S.G").tiles, 10)
    assert changing.at_step(9) == changing
    assert changing.at_step(10) == create_maze("S.G")


def test_later_changes_follow_an_edit_but_keep_their_own_cells():
    changing = create_maze("S#..G").with_change(10).with_tiles(create_maze("S...G").tiles, 10)
    assert changing.with_tiles(create_maze("S~.#G").tiles).at_step(10) == create_maze("S..#G")


def test_resizing_keeps_the_top_left_of_every_layout():
    changing = create_maze("S#G ...").with_change(5).with_tiles(create_maze("S.G ..#").tiles, 5)
    resized = changing.with_size(1, 4)
    assert (resized.replace_fields(changes=()), resized.at_step(5)) == (
        create_maze("S#G."),
        create_maze("S.G."),
    )


def test_a_missing_goal_is_named_with_its_step():
    changing = create_maze("S.G").with_change(5).with_tiles(create_maze("S..").tiles, 5)
    assert changing.get_missing_requirement() == "the maze has no goal from step 5"


def test_size_over_limit_is_rejected():
    with pytest.raises(InputError, match="1 to 2048"):
        Maze.create_blank(10**9, 10**9)


cells = st.tuples(st.integers(0, 30), st.integers(0, 30))


@given(cells, cells)
def test_line_is_4_connected_between_endpoints(first, last):
    line = np.column_stack(shapes.get_line_cells(first, last))
    assert (tuple(line[0]), tuple(line[-1])) == (first, last)
    assert (np.abs(np.diff(line, axis=0)).sum(axis=1) == 1).all()


def test_rectangle_box_and_fill_cover_expected_cells():
    tiles = np.zeros((6, 7), np.uint8)
    tiles[shapes.get_outline_cells((4, 5), (1, 1))] = 1
    assert tiles.sum() == 14
    tiles[shapes.get_region_cells(tiles, (2, 2))] = 1
    block = np.zeros_like(tiles)
    block[shapes.get_box_cells((4, 1), (1, 5))] = 1
    assert block.sum() == 20
    assert (tiles == block).all()


def test_cached_result_is_not_reused_for_new_maze_at_same_address():
    for has_goal in (True, False) * 20:
        assert (
            create_maze("S.G" if has_goal else "S..").get_missing_requirement() is None
        ) == has_goal
