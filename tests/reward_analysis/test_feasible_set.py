"""Thresholds, regions and ranges."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.optimize import linprog

from mazebench.reward_analysis import slices
from mazebench.reward_analysis.candidate import replace_entry_value
from mazebench.reward_analysis.discount import find_gamma_flips
from mazebench.reward_analysis.evidence import Evidence
from mazebench.reward_analysis.ranges import iterate_ranges
from mazebench.reward_analysis.slices import find_region, find_thresholds
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze
from tests.reward_analysis.reference_solver import (
    ReferenceWorld,
    compute_return,
    create_random_case,
    drop_last_evidence,
    sample_rewards,
)

SMALL_SHAPES = ((2, 3), (3, 3), (1, 5))


def sample_two_entries(world, rng):
    """Return a random cell and a group of other cells."""
    cells = rng.permutation(np.argwhere(world.maze.tiles != Tile.WALL))
    return tuple(cells[0]), cells[1 : rng.integers(2, 5)]


def is_in_intervals(intervals, value):
    return any(low - 1e-11 <= value <= high + 1e-11 for low, high in intervals)


def is_in_polygons(polygons, points):
    is_inside = np.zeros(len(points), bool)
    for corners in polygons:
        edges, offsets = np.roll(corners, -1, axis=0) - corners, points[:, None] - corners
        left = edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0] >= -1e-11
        boxed = (points >= corners.min(axis=0) - 1e-9) & (points <= corners.max(axis=0) + 1e-9)
        is_inside |= left.all(axis=1) & boxed.all(axis=1)
    return is_inside


@pytest.mark.parametrize("seed", range(60))
def test_thresholds_bound_the_values_that_explain_the_evidence(seed):
    world, evidence, rewards, gamma, rng = create_random_case(seed)
    rewards = rewards if seed % 3 else sample_rewards(rng, world.maze)
    for entry in sample_two_entries(world, rng):
        result = find_thresholds(evidence, rewards, gamma, entry)
        near = [flip + step * (1 + abs(flip)) for flip in result.flips for step in (-1e-3, 0, 1e-3)]
        values = [result.value, *near, *rng.uniform(-3, 3, 30), -50, 50]
        reward_tables = np.array([replace_entry_value(rewards, entry, value) for value in values])
        expected = world.is_consistent(evidence, reward_tables, gamma).tolist()
        assert [is_in_intervals(result.intervals, value) for value in values] == expected
        assert result.is_exact


def test_unfinished_demonstration_can_have_disjoint_intervals():
    """Left returns x. Right returns γ from one goal, or γ(x − 3)/(1 − γ) by looping below."""
    world = ReferenceWorld(create_maze("GS.G ##.#"))
    evidence = Evidence(world.maze, [world.create_trajectory("R")])
    rewards = np.array([[0, -9, 0, 1], [0, 0, -3, 0]])
    result = find_thresholds(evidence, rewards, 0.9, [(0, 0), (1, 2)])
    # The entry's value is the median of its cells, x − 1.5.
    expected = np.array([[-np.inf, 0.9], [27 / 8, np.inf]]) - 1.5
    assert np.array(result.intervals) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(40))
def test_region_contains_consistent_points_and_shrinks_with_evidence(seed):
    world, evidence, rewards, gamma, rng = create_random_case(seed, SMALL_SHAPES)
    x_entry, y_entry = entries = sample_two_entries(world, rng)
    polygons, exact = find_region(evidence, rewards, gamma, entries)
    corners = np.concatenate([np.zeros((0, 2)), *polygons])
    around = (corners + rng.normal(0, 0.01, corners.shape)).clip(-1, 1)
    points = np.concatenate([corners, around, rng.uniform(-1, 1, (100, 2))])
    reward_tables = np.array(
        [
            replace_entry_value(replace_entry_value(rewards, x_entry, x), y_entry, y)
            for x, y in points
        ]
    )
    assert (
        is_in_polygons(polygons, points).tolist()
        == world.is_consistent(evidence, reward_tables, gamma).tolist()
    )
    assert exact
    assert is_in_polygons(
        find_region(drop_last_evidence(world, evidence), rewards, gamma, entries)[0], corners
    ).all()


def test_region_over_work_limit_is_marked_inexact_and_approximates(monkeypatch):
    monkeypatch.setattr(slices, "WORK", 20_000)
    blank, rng = Maze.create_blank(5, 5), np.random.default_rng(0)
    world = ReferenceWorld(blank.with_rules(blank.rules.replace_fields(slip=0.2)))
    rewards, entries = np.where(blank.tiles == Tile.GOAL, 1, -0.05), ((2, 1), (1, 3))
    rewards[2, 1] = rewards[1, 3] = -0.5
    evidence = Evidence(
        world.maze,
        [world.sample_trajectory(rng, world.get_optimal_actions(rewards, 0.9), world.start, 30)],
    )
    polygons, exact = find_region(evidence, rewards, 0.9, entries)
    points = rng.uniform(-1, 1, (300, 2))
    reward_tables = np.array(
        [replace_entry_value(replace_entry_value(rewards, (2, 1), x), (1, 3), y) for x, y in points]
    )
    expected = world.is_consistent(evidence, reward_tables, 0.9)
    assert not exact
    assert (is_in_polygons(polygons, points) != expected).sum() < expected.sum() / 10


def test_verdict_flips_exactly_at_reported_gammas():
    flip_count = 0
    for seed in range(25):
        world, evidence, rewards, _, _ = create_random_case(seed, SMALL_SHAPES)
        evidence = Evidence(world.maze, evidence.demonstrations)
        flips = np.array(find_gamma_flips(evidence, rewards))
        near = [flip + step for flip in flips for step in (-1e-6, 1e-6) if 0.2 < flip < 0.95]
        gammas = sorted([*near, 0.213, 0.413, 0.613, 0.813, 0.953])
        explained = [world.is_consistent(evidence, rewards, gamma) for gamma in gammas]
        flips_between = np.diff(flips.searchsorted(gammas))
        for low, (before, after), count in zip(
            gammas, pairwise(explained), flips_between, strict=False
        ):
            if count and not (before or after):  # consistent only at that gamma
                assert world.is_consistent(evidence, rewards, flips[flips > low][0])
            else:
                assert count == (before != after)
        flip_count += len(near) // 2
    assert flip_count > 5


def compute_reference_ranges(world, evidence, gamma, limits):
    """Return the reward ranges where the demonstrated actions are optimal; None if infeasible."""
    cells = np.arange(len(world.is_terminal))

    def compute_visits(policy):
        probabilities = world.transition_probs[cells, policy]
        return np.linalg.solve(np.eye(len(cells)) - gamma * probabilities, probabilities)

    pairs = [
        pair
        for demo in evidence.demonstrations
        for pair in zip(demo.cells, demo.actions, strict=False)
    ]
    states, actions = np.transpose(pairs)
    policy = 0 * cells
    policy[states] = actions
    demonstrated_visits = world.transition_probs[states, actions] @ (
        np.eye(len(cells)) + gamma * compute_visits(policy)
    )
    rows = []
    for choices in product(range(4), repeat=len(world.free_cells)):
        policy[world.free_cells] = choices
        rows += list(compute_visits(policy)[states] - demonstrated_visits)
    units = np.eye(len(cells)).reshape(-1, *world.maze.shape)
    for better, worse, tie in evidence.preferences:
        return_gap = compute_return(better.cells, units, gamma) - compute_return(
            worse.cells, units, gamma
        )
        rows += [-return_gap, tie * return_gap]
    rows = np.unique(np.round(rows, 12), axis=0)
    optima = [
        linprog(sign * unit.ravel(), rows, np.zeros(len(rows)), bounds=limits).fun
        for sign in (1, -1)
        for unit in units
    ]
    return None if None in optima else np.reshape(optima, (2, -1)) * [[1], [-1]]


@pytest.mark.parametrize("seed", range(30))
def test_ranges_match_policy_enumeration_and_shrink_with_evidence(seed):
    world, evidence, rewards, gamma, _ = create_random_case(seed, ((2, 3), (1, 5), (2, 2)))
    goals, cells = world.maze.tiles == Tile.GOAL, world.maze.tiles != Tile.WALL
    fixed_rewards = np.where(goals, rewards, np.nan) if seed % 2 else None
    *_, last = steps = list(iterate_ranges(evidence, gamma, (-1, 1), fixed_rewards))
    assert np.diff([0, *(update.progress for update in steps)]).min() >= 0
    assert last.progress == 1
    assert (np.isnan(last.low) == ~cells).all()
    assert ((last.low <= rewards + 1e-7) & (rewards <= last.high + 1e-7))[cells].all()
    *_, wider = iterate_ranges(drop_last_evidence(world, evidence), gamma, (-1, 1), fixed_rewards)
    assert ((wider.low <= last.low + 1e-7) & (last.high <= wider.high + 1e-7))[cells].all()
    assert last.is_exact == evidence.is_closed
    if last.is_exact:
        fixed = (goals & (fixed_rewards is not None)).reshape(-1, 1)
        limits = np.where(fixed, rewards.reshape(-1, 1), [-1, 1])
        expected = compute_reference_ranges(world, evidence, gamma, limits)[:, cells.ravel()]
        assert np.array([last.low[cells], last.high[cells]]) == pytest.approx(expected, abs=1e-6)


def test_ranges_are_empty_if_fixed_cells_contradict_evidence():
    world = ReferenceWorld(create_maze("GS.G"))
    fixed_rewards = np.array([[1, np.nan, np.nan, -1]])
    (only,) = iterate_ranges(
        Evidence(world.maze, [world.create_trajectory("RR")]), 0.9, (-1, 0), fixed_rewards
    )
    assert only.is_empty


def test_open_maze_needs_fewer_linear_programs_than_cells():
    world = ReferenceWorld(Maze.create_blank(10, 10))
    steps = list(
        iterate_ranges(Evidence(world.maze, [world.create_trajectory("U" * 9 + "R" * 9)]), 0.9)
    )
    assert len(steps) < world.maze.tiles.size


def test_exception_in_callback_cancels_computation():
    def cancel():
        raise InterruptedError

    _, evidence, rewards, gamma, _ = create_random_case(0)
    with pytest.raises(InterruptedError):
        find_thresholds(Evidence(create_maze("S.. ..G")), rewards, gamma, (0, 0), cancel)
    with pytest.raises(InterruptedError):
        find_gamma_flips(evidence, rewards, cancel)
