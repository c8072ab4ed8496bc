"""Two rewards that explain one demonstration on a 2×3 grid."""

import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError

from mazebench.core.errors import InputError
from mazebench.reward_analysis.candidate import Candidate, replace_entry_value
from mazebench.reward_analysis.discount import find_gamma_flips
from mazebench.reward_analysis.evidence import Evidence
from mazebench.reward_analysis.ranges import iterate_ranges
from mazebench.reward_analysis.ranked_paths import rank_paths
from mazebench.reward_analysis.slices import find_region, find_thresholds
from mazebench.reward_analysis.verdicts import compute_verdict
from mazebench.worlds.maze import Maze
from tests.mazes import create_maze
from tests.reward_analysis.reference_solver import ReferenceWorld

MAZE = create_maze("S.. ..G")
create_trajectory = ReferenceWorld(MAZE).create_trajectory
REWARDS_A = np.array([[-0.05, -0.05, -0.05], [-0.05, -0.05, 1]])
REWARDS_B = np.array([[0, 0, 0], [0, -0.5, 1]])
EVIDENCE = Evidence(MAZE, [create_trajectory("RRD")])


@pytest.mark.parametrize(
    ("rewards", "totals", "standing"),
    [
        (REWARDS_A, [0.6435, 0.6435, 0.6435, 0.435735], "tied"),
        (REWARDS_B, [0.729, 0.324, 0.324, 0.18549], "best"),
    ],
)
def test_ranks_three_shortest_paths_and_one_detour(rewards, totals, standing):
    paths, complete, _ = rank_paths(EVIDENCE, rewards, 0.9)
    assert [path.total for path in paths] == pytest.approx(totals, abs=1e-12)
    assert [path.demonstrations for path in paths] == [(0,), (), (), ()]
    assert paths[-1].cells.tolist() == [0, 3, 4, 1, 2, 5]
    assert complete
    assert compute_verdict(EVIDENCE, rewards, 0.9).kind == standing


def test_the_penalty_must_become_a_bonus_to_flip_the_verdict():
    result = find_thresholds(EVIDENCE, REWARDS_B, 0.9, (1, 1))
    assert result == (-0.5, ((-np.inf, 0.0),), True)
    assert result.flips == (0.0,)
    verdict_kinds = [
        compute_verdict(EVIDENCE, replace_entry_value(REWARDS_B, (1, 1), value), 0.9)[0]
        for value in (-1e-9, 0, 1e-9)
    ]
    assert verdict_kinds == ["best", "tied", "ruled-out"]


def test_a_demonstration_through_the_penalty_rules_out_b_and_keeps_a():
    both = Evidence(MAZE, [create_trajectory("RRD"), create_trajectory("DRR")])
    verdict_kind, counterexample = compute_verdict(both, REWARDS_B, 0.9)
    assert (verdict_kind, counterexample.demonstration_index) == ("ruled-out", 1)
    assert counterexample.path.total == pytest.approx(0.729)
    assert compute_verdict(both, REWARDS_A, 0.9).kind == "tied"
    assert find_thresholds(both, REWARDS_B, 0.9, (1, 1)).intervals == ((0, 0),)


def test_step_reward_threshold_is_where_looping_beats_goal():
    ((low, high),) = find_thresholds(EVIDENCE, REWARDS_A, 0.9, REWARDS_A < 0).intervals
    assert (low, high) == (-np.inf, pytest.approx(1 - 0.9))
    positive_step_rewards = replace_entry_value(REWARDS_A, REWARDS_A < 0, 0.2)
    path = compute_verdict(EVIDENCE, positive_step_rewards, 0.9).counterexample.path
    assert path.cells[path.loop_start] == path.cells[-1]
    assert path.total == pytest.approx(0.2 * 0.9 / (1 - 0.9))
    assert find_gamma_flips(EVIDENCE, positive_step_rewards) == (pytest.approx(1 - 0.2, abs=1e-9),)
    assert find_gamma_flips(EVIDENCE, REWARDS_A) == find_gamma_flips(EVIDENCE, REWARDS_B) == ()


def test_a_region_may_be_a_segment_a_point_or_empty():
    def get_corners(*move_strings, rewards=REWARDS_B, entries=((1, 1), (0, 2))):
        evidence = Evidence(MAZE, [create_trajectory(moves) for moves in move_strings])
        return [
            sorted(polygon.tolist())
            for polygon in find_region(evidence, rewards, 0.9, entries).polygons
        ]

    ((one, other),) = get_corners("RRD", "RDR")
    assert one[0] == pytest.approx(one[1])
    assert other == pytest.approx([0.1, 0.1])  # above this value, looping is optimal
    assert get_corners("RRD", "RDR", "DRR", entries=((1, 1), (1, 0))) == [[[0, 0]]]
    assert get_corners("RRD", "RDR", entries=((0, 1), (1, 0))) == []


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: Evidence(Maze.create_blank(129, 4)), "129×4"),
        (lambda: Evidence(create_maze("S.G", moves="heading")), "heading maze of 1×3"),
        (
            lambda: Evidence(create_maze("S#. ..G"), [create_trajectory("RRD")]),
            "demonstration 1 cannot",
        ),
        (lambda: compute_verdict(EVIDENCE, REWARDS_A.T, 0.9), "3×2, but the maze is 2×3"),
        (lambda: compute_verdict(EVIDENCE, REWARDS_A * np.nan, 0.9), "must be a number"),
        (lambda: compute_verdict(EVIDENCE, REWARDS_A, 1), "below 1"),
        (lambda: rank_paths(EVIDENCE, REWARDS_A, 0.9, start=(1, 2)), "no path starts at 1,2"),
        (lambda: rank_paths(EVIDENCE, REWARDS_A, 0.9, start=(0, 3)), "no path starts at 0,3"),
        (lambda: find_thresholds(EVIDENCE, REWARDS_A, 0.9, (2, 0)), "cells inside the 2×3 maze"),
        (
            lambda: find_region(EVIDENCE, REWARDS_A, 0.9, ((0, 1), REWARDS_A < 0)),
            "no cell in common",
        ),
        (lambda: iterate_ranges(EVIDENCE, 0.9, (1, -1)), "bounds must rise"),
    ],
)
def test_invalid_input_is_rejected_immediately(ask, message):
    with pytest.raises(InputError, match=message):
        ask()


@pytest.mark.parametrize("rewards", [np.zeros(3), np.full((2, 2), np.inf), np.zeros((0, 2))])
def test_a_candidate_is_a_table_of_finite_numbers(rewards):
    with pytest.raises(ValidationError, match="table of numbers"):
        Candidate(name="A", rewards=rewards)


def test_candidate_module_imports_neither_numba_nor_scipy():
    code = (
        "import sys, mazebench.reward_analysis.candidate; print({'numba', 'scipy'} & "
        "set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
