"""Verdicts and ranked paths."""

from collections import Counter

import numpy as np
import pytest

from mazebench.reward_analysis.discount import find_gamma_flips
from mazebench.reward_analysis.evidence import Evidence
from mazebench.reward_analysis.ranked_paths import DEFAULT_PATH_COUNT, rank_paths
from mazebench.reward_analysis.slices import find_thresholds
from mazebench.reward_analysis.verdicts import compute_verdict
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze, generate_maze
from tests.reward_analysis.reference_solver import (
    TOLERANCE,
    ReferenceWorld,
    compute_return,
    create_corridor,
    create_random_case,
    sample_rewards,
)


def compute_reference_verdict(world, evidence, rewards, gamma):
    if not world.is_consistent(evidence, rewards, gamma):
        return "ruled-out"
    best = world.get_optimal_actions(rewards, gamma)
    for demo in evidence.demonstrations:
        for cell in demo.cells[:-1]:
            if (
                len({world.get_next_cell(cell, action) for action in np.flatnonzero(best[cell])})
                > 1
            ):
                return "tied"
    for better, worse, tie in evidence.preferences:
        return_gap = compute_return(better.cells, rewards, gamma) - compute_return(
            worse.cells, rewards, gamma
        )
        if not tie and return_gap < TOLERANCE:
            return "tied"
    return "best"


def test_verdicts_and_counterexamples_match_value_iteration():
    verdict_counts = Counter()
    for seed in range(250):
        world, evidence, true_rewards, gamma, rng = create_random_case(seed)
        for rewards in (true_rewards, sample_rewards(rng, world.maze)):
            verdict_kind, counterexample = compute_verdict(evidence, rewards, gamma)
            assert verdict_kind == compute_reference_verdict(world, evidence, rewards, gamma), seed
            assert (counterexample is None) == (verdict_kind == "best")
            verdict_counts[verdict_kind] += 1
            if (
                counterexample
                and counterexample.preference_index is None
                and not world.maze.rules.slip
            ):
                cells, total, _, loop = counterexample.path
                demonstrated = evidence.demonstrations[counterexample.demonstration_index].cells
                assert np.argmax(
                    cells[: counterexample.step + 2] != demonstrated[: counterexample.step + 2]
                )
                unrolled = [*cells, *([] if loop is None else list(cells[loop + 1 :]) * 300)]
                assert total == pytest.approx(compute_return(unrolled[:300], rewards, gamma))
                assert total == pytest.approx(
                    gamma * world.compute_q(rewards, gamma)[demonstrated[0]].max()
                )
    assert min(verdict_counts[kind] for kind in ("best", "tied", "ruled-out")) > 20


def test_preference_rules_out_reward_with_different_order():
    world = ReferenceWorld(create_maze("S.. ..G"))
    upper_path, lower_path = world.create_trajectory("RRD"), world.create_trajectory("DRR")
    rewards = np.array([[0, 0, 0], [0, -0.5, 1]])
    for answer in (
        (lower_path, upper_path, False),
        (lower_path, upper_path, True),
        (upper_path, lower_path, True),
    ):
        verdict_kind, counterexample = compute_verdict(
            Evidence(world.maze, [], [answer]), rewards, 0.9
        )
        assert (verdict_kind, counterexample.preference_index) == ("ruled-out", 0)
        assert counterexample.path.cells.tolist() == upper_path.cells.tolist()
        assert counterexample.margin == pytest.approx(0.5 * 0.9**2)
    consistent = Evidence(world.maze, [], [(upper_path, lower_path, False)])
    assert [compute_verdict(consistent, table, 0.9)[0] for table in (rewards, rewards.clip(0))] == [
        "best",
        "tied",
    ]


@pytest.mark.parametrize("step", [0, -0.05, 0.03])
def test_detour_is_distinguished_from_optimal_path_400_steps_from_goal(step):
    corridor_maze, moves = create_corridor(30)
    create_trajectory, rewards = (
        ReferenceWorld(corridor_maze).create_trajectory,
        np.where(corridor_maze.tiles == Tile.GOAL, 1, step),
    )
    assert len(moves) > 400
    direct, detour = create_trajectory(moves), create_trajectory("RL" + moves)
    assert compute_verdict(Evidence(corridor_maze, [direct]), rewards, 0.9).kind == "best"
    assert compute_verdict(Evidence(corridor_maze, [detour]), rewards, 0.9).kind == "ruled-out"
    assert (
        compute_verdict(Evidence(corridor_maze, [], [(detour, direct, False)]), rewards, 0.9)[0]
        == "ruled-out"
    )
    paths = rank_paths(Evidence(corridor_maze, [detour, direct]), rewards, 0.9).paths
    assert [path.demonstrations for path in paths] == [(1,), (0,)]
    goal = find_thresholds(
        Evidence(corridor_maze, [direct]), rewards, 0.9, corridor_maze.tiles == Tile.GOAL
    )
    assert goal.intervals == ((pytest.approx(step / (1 - 0.9)), np.inf),)


def test_underflow_at_small_gamma_is_not_a_flip():
    corridor_maze, moves = create_corridor(30)
    detour = Evidence(
        corridor_maze, [ReferenceWorld(corridor_maze).create_trajectory("RL" + moves)]
    )
    assert find_gamma_flips(detour, 1.0 * (corridor_maze.tiles == Tile.GOAL)) == ()


def test_returns_equal_up_to_rounding_are_tied():
    world = ReferenceWorld(create_maze("S.. ..G"))
    # −0.28 − 0.9 × 0.1 = −0.1 − 0.9 × 0.3
    rewards = np.array([[-1, -0.1 - 0.9 * 0.2, -0.1], [-0.1, -0.3, 1]])
    trajectories = [world.create_trajectory(moves) for moves in ("RRD", "DRR")]
    for perturbation in (0, 1e-16, -1e-16):
        perturbed = rewards + np.eye(2, 3, 1) * perturbation
        assert compute_verdict(Evidence(world.maze, trajectories), perturbed, 0.9).kind == "tied"
    rewards[0, 1] += 1e-10
    assert compute_verdict(Evidence(world.maze, trajectories), rewards, 0.9).kind == "ruled-out"


def test_ranked_paths_match_full_enumeration():
    for seed in range(100):
        world, evidence, _, gamma, rng = create_random_case(seed)
        rewards, start = sample_rewards(rng, world.maze), evidence.demonstrations[0].cells[0]
        simple = world.list_simple_paths((start,))
        demonstrated = {
            tuple(demo.cells) for demo in evidence.demonstrations if demo.cells[0] == start
        }
        paths, complete, _ = rank_paths(evidence, rewards, gamma)
        assert complete
        assert sorted(tuple(path.cells) for path in paths) == sorted(demonstrated | set(simple))
        assert {tuple(path.cells) for path in paths if path.demonstrations} == demonstrated
        totals = [compute_return(path.cells, rewards, gamma) for path in paths]
        assert [path.total for path in paths] == pytest.approx(totals)
        assert totals == pytest.approx(sorted(totals, reverse=True))

        cell = divmod(start, world.maze.shape[1])
        top_paths, complete, proven = rank_paths(
            Evidence(world.maze), rewards, gamma, cell, max_count=3
        )
        best = sorted((compute_return(cells, rewards, gamma) for cells in simple), reverse=True)
        assert [path.total for path in top_paths] == pytest.approx(best[:3])
        assert (complete, proven) == (len(simple) <= 3, True)


@pytest.mark.parametrize("kind", ["ties", "positive", "random"])
def test_the_largest_mazes_get_a_few_simple_paths(kind):
    for large in (Maze.create_blank(128, 128), generate_maze("braided", 127, 127, seed=0)):
        noise = np.random.default_rng(0).uniform(-1, 1, large.shape)
        rewards = {"ties": 0 * noise, "positive": 0 * noise + 1, "random": noise}[kind]
        paths, complete, _ = rank_paths(Evidence(large), rewards, 0.99)
        assert 1 <= len(paths) <= DEFAULT_PATH_COUNT
        assert not complete
        for path in paths:
            assert len(set(path.cells)) == len(path.cells)
            assert large.tiles.flat[path.cells[-1]] == Tile.GOAL


def test_enclosed_start_has_no_paths():
    walled = create_maze("S.#G ..#.")
    assert rank_paths(Evidence(walled), np.ones(walled.shape), 0.9) == ((), True, True)
