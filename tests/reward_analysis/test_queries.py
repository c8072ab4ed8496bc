"""Query selection and policy disagreement."""

from itertools import permutations

import numpy as np
import pytest

from mazebench.reward_analysis.disagreement import compute_disagreement
from mazebench.reward_analysis.evidence import Evidence
from mazebench.reward_analysis.queries import find_best_pair, find_best_start
from mazebench.reward_analysis.verdicts import compute_verdict
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze
from tests.reward_analysis.reference_solver import (
    TOLERANCE,
    ReferenceWorld,
    compute_return,
    create_corridor,
    create_random_case,
    sample_rewards,
)


def compute_reachable_cells(world, allowed, start, steps):
    """Return the cells reachable with `allowed` actions after `steps`, and at any step.

    Terminal states are absorbing.
    """
    frontier, visited = {start}, {start}
    for _ in range(steps):
        state_actions = [
            (c, a) for c in frontier if not world.is_terminal[c] for a in np.flatnonzero(allowed[c])
        ]
        frontier = {world.get_next_cell(*pair) for pair in state_actions} | {
            c for c in frontier if world.is_terminal[c]
        }
        visited |= frontier
    return frontier, visited


@pytest.mark.parametrize("seed", range(30))
def test_proposed_start_distinguishes_most_rewards(seed):
    world, _, _, gamma, rng = create_random_case(seed)
    rewards = [sample_rewards(rng, world.maze) for _ in range(2 + seed % 2)]
    optimal_masks, steps = (
        [world.get_optimal_actions(table, gamma) for table in rewards],
        len(world.is_terminal),
    )
    counts = {}
    for cell in world.free_cells:
        certain_count = possible_count = 0
        for first_mask, second_mask in permutations(optimal_masks, 2):
            certain_count += not compute_reachable_cells(
                world, first_mask & second_mask, cell, steps
            )[0]
            possible_count += (first_mask & ~second_mask)[
                list(compute_reachable_cells(world, first_mask, cell, steps)[1])
            ].any()
        counts[divmod(cell, world.maze.shape[1])] = certain_count, possible_count
    question = find_best_start(world.maze, rewards, gamma)
    assert (question[1:] if question else (0, 0)) == max(counts.values())
    assert not question or counts[question.cell] == question[1:]


def test_proposed_pair_shares_start_and_answer_rules_out_a_reward():
    query_count = 0
    for seed in range(30):
        world, _, _, gamma, rng = create_random_case(seed)
        rewards = [sample_rewards(rng, world.maze) for _ in range(3)]
        if question := find_best_pair(world.maze, rewards, gamma):
            first, second, votes = question
            assert first.cells[0] == second.cells[0]
            return_gaps = [
                compute_return(first.cells, r, gamma) - compute_return(second.cells, r, gamma)
                for r in rewards
            ]
            assert list(votes) == [np.sign(gap) * (abs(gap) > TOLERANCE) for gap in return_gaps]
            answer = (first, second, False) if min(votes) < 0 else (second, first, False)
            evidence = Evidence(world.maze, [], [answer])
            is_ruled_out = [
                compute_verdict(evidence, table, gamma).kind == "ruled-out" for table in rewards
            ]
            assert any(is_ruled_out)
            assert not all(is_ruled_out)
            query_count += 1
    assert query_count > 22


def test_scaled_rewards_yield_no_query():
    world, _, rewards, gamma, _ = create_random_case(1)
    assert find_best_start(world.maze, [rewards, 3 * rewards], gamma) is None
    assert find_best_pair(world.maze, [rewards, 3 * rewards], gamma) is None


def test_detour_distinguishes_rewards_in_single_corridor():
    corridor_maze, _ = create_corridor(5)
    rewards = [np.where(corridor_maze.tiles == Tile.GOAL, 1, step) for step in (0, 0.2)]
    first, second, votes = find_best_pair(corridor_maze, rewards, 0.9)
    assert first.terminated
    assert second.terminated
    assert sorted(votes) == [-1, 1]


def test_disagreement_counts_actions_needed_to_cover_every_policy():
    world = ReferenceWorld(create_maze("S.. .#G"))
    tables = np.zeros((3, 2, 3, 4))
    tables[:, 0, 0, 1] = 1
    tables[:, 0, 1] = np.eye(4)[:3]
    tables[:, 0, 2] = np.eye(4)[[0, 0, 3]]
    # the other two policies have no preferred action
    tables[0, 1, 0, 2], tables[1, 1, 0] = 1, np.nan
    moves, demonstrated = compute_disagreement(
        world.maze, list(tables), [world.create_trajectory("RR")]
    )
    np.testing.assert_equal(moves, [[1, 3, 2], [1, np.nan, np.nan]])
    assert np.flatnonzero(demonstrated).tolist() == [0, 1]
