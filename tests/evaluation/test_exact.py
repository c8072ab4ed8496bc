"""The solvers against plain dynamic programming, written here from the documented rules."""

import csv

import numpy as np
import pytest
from hypothesis import given, settings

import mazebench
from mazebench.evaluation.compass_score import score_by_rollouts
from mazebench.evaluation.paths import find_shortest_paths
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.tiles import Tile
from tests.mazes import SHARED_DIRECTORY, create_maze, small_mazes


def compute_next_states(world):
    rows, columns = world.shape
    table = []
    for row, column in np.ndindex(rows, columns):
        neighbours = (row - 1, column), (row, column + 1), (row + 1, column), (row, column - 1)
        free = [
            0 <= r < rows and 0 <= c < columns and world.tiles[r, c] != 1 for r, c in neighbours
        ]
        next_cells = [
            neighbour if is_free else (row, column)
            for neighbour, is_free in zip(neighbours, free, strict=True)
        ]
        table.append([r * columns + c for r, c in next_cells])
    return np.array(table)


def compute_optimal_return(world, steps):
    tiles, slip, table = world.tiles.ravel(), world.rules.slip, compute_next_states(world)
    is_nonterminal, rewards = (
        ~np.isin(tiles, (Tile.GOAL, Tile.HOLE)),
        world.rules.get_tile_rewards()[tiles],
    )
    values = np.zeros(len(tiles))
    for _ in range(steps):
        outcomes = (rewards + values * is_nonterminal)[table]
        values = (1 - slip) * outcomes.max(axis=1) + slip * outcomes.mean(axis=1)
    return values[tiles == Tile.START].mean()


@settings(max_examples=300)
@given(small_mazes(limits=(1, 3, 6, 40)))
def test_the_optimal_return_within_an_episode_limit(world):
    expected = compute_optimal_return(world, world.rules.episode_limit)
    assert mazebench.solve(world).optimal_return == pytest.approx(expected, abs=1e-8)


@settings(max_examples=200)
@given(small_mazes(limits=(None,), slips=(0, 0.6)))
def test_the_optimal_return_with_no_limit(world):
    result, long, longer = (
        mazebench.solve(world),
        compute_optimal_return(world, 1500),
        compute_optimal_return(world, 3000),
    )
    if result.optimal_return is None:
        assert abs(longer - long) > 1
    elif abs(longer - long) < 1e-7:
        assert result.optimal_return == pytest.approx(longer, abs=1e-5)


def test_positive_reward_cycle_has_no_optimal_return():
    assert mazebench.solve(create_maze("S$G")).optimal_return is None


@given(small_mazes())
def test_the_shortest_path_is_the_first_step_at_which_a_goal_can_be_reached(world):
    tiles, table = world.tiles.ravel(), compute_next_states(world)
    frontier, expected = np.flatnonzero(tiles == Tile.START), None
    for steps in range(1, len(tiles)):
        frontier = np.unique(table[frontier[tiles[frontier] != Tile.HOLE]])
        if Tile.GOAL in tiles[frontier]:
            expected = steps
            break
    assert mazebench.solve(world).shortest_path == expected


def test_textbook_mazes_have_published_path_lengths():
    assert mazebench.solve("dyna-maze").shortest_path == 14
    assert [mazebench.solve("shortcut-maze", step=s).shortest_path for s in (0, 3000)] == [16, 10]


@pytest.mark.skipif(not SHARED_DIRECTORY.exists(), reason="needs ../shared")
def test_real_maze_files_have_their_known_paths():
    index = csv.DictReader(
        (SHARED_DIRECTORY / "mazes/index.tsv").read_text().splitlines(), delimiter="\t"
    )
    known = {row["file"]: row["shortest"] for row in index}
    result = mazebench.solve(SHARED_DIRECTORY / "mazes/text/size-header.txt")
    assert result.shortest_path == int(known["text/size-header.txt"])


def test_a_score_under_slip_is_the_expected_return():
    # Each step succeeds with probability 0.6 + 0.4 / 4, so 3/7 of a step is wasted on average.
    grid = Grid.from_maze(create_maze("SG", slip=0.4, step_reward=-1))
    result = score_by_rollouts(grid, find_shortest_paths(grid).policy, seed=0)
    assert (result.mean_return, result.success_rate) == (pytest.approx(1 - 3 / 7, abs=0.08), 1)


def test_bonus_below_step_cost_is_collected_once():
    assert mazebench.solve(create_maze("S.. .$. ..G", step_reward=-1)).optimal_return == -0.99


def test_large_episode_limit_does_not_change_score():
    for slip in (0, 0.3):
        grids = [
            Grid.from_maze(create_maze("SG....S", step_reward=-1, slip=slip, episode_limit=n))
            for n in (None, 10**9)
        ]
        assert (
            len(
                {
                    score_by_rollouts(grid, find_shortest_paths(grid).policy, seed=0)
                    for grid in grids
                }
            )
            == 1
        )
