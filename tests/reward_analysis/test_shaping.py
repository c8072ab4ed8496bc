import numpy as np
import pytest

from mazebench.reward_analysis.potentials import (
    create_distance_potential,
    create_random_potential,
    measure_learning_speeds,
    solve_with_shaping,
)
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze
from tests.reward_analysis.reference_solver import TOLERANCE, create_corridor, create_random_case


@pytest.mark.parametrize("seed", range(40))
def test_shaping_changes_rewards_and_values_but_no_optimal_action(seed):
    world, _, rewards, gamma, rng = create_random_case(seed)
    potential = rng.normal(0, 3, rewards.shape)
    phi, free = np.where(world.is_terminal, 0, potential.ravel()), world.free_cells
    expected_rewards = world.compute_expected_rewards(rewards)
    shaped = (
        expected_rewards + gamma * world.transition_probs @ phi - phi[:, None]
    ) * world.transition_probs.sum(axis=2)
    solutions = solve_with_shaping(world.maze, rewards, gamma, potential)
    for solved, table in zip(solutions, (expected_rewards, shaped), strict=True):
        q = world.compute_q(None, gamma, table)[free]
        assert solved.rewards.reshape(-1, 4)[free] == pytest.approx(table[free])
        assert solved.values.ravel()[free] == pytest.approx(gamma * q.max(axis=1), abs=TOLERANCE)
        assert (solved.best.reshape(-1, 4)[free] == (q.max(axis=1) - TOLERANCE <= q.T).T).all()
    assert (solutions[0].best == solutions[1].best).all()


def test_shaping_keeps_unique_optimal_actions_far_from_goal():
    corridor_maze, _ = create_corridor(29)
    _, shaped = solve_with_shaping(
        corridor_maze,
        1.0 * (corridor_maze.tiles == Tile.GOAL),
        0.9,
        create_random_potential(corridor_maze, 0),
    )
    assert (shaped.best.sum(axis=2)[corridor_maze.tiles == Tile.FLOOR] == 1).all()


def test_random_potential_is_seeded_smooth_and_zero_at_terminal_states():
    blank = Maze.create_blank(20, 20)
    one, again, other = (create_random_potential(blank, seed) for seed in (0, 0, 1))
    assert (one == again).all()
    assert (one != other).any()
    assert (one[0, -1], np.abs(one).max()) == (0, 1)
    assert np.abs(np.diff(one)).mean() < one.std() / 2


def test_distance_potential_decreases_with_distance_from_goal():
    assert create_distance_potential(create_maze("S..G#."), 0.5).tolist() == [
        [0.25, 0.5, 1, 0, 0, 0]
    ]


def test_distance_potential_speeds_learning_and_zero_potential_has_no_effect():
    blank = Maze.create_blank(8, 8)
    rewards = 1.0 * (blank.tiles == Tile.GOAL)
    plain, shaped = measure_learning_speeds(
        blank, rewards, 0.9, create_distance_potential(blank, 0.9), 30
    )
    assert plain.shape == shaped.shape == (30,)
    assert 14 <= shaped.min() <= shaped.mean() < plain.mean() / 1.5
    assert (measure_learning_speeds(blank, rewards, 0.9, 0 * rewards, 30)[1] == plain).all()


def test_learning_terminates_with_positive_step_rewards():
    blank = Maze.create_blank(4, 4)
    plain, _ = measure_learning_speeds(
        blank, np.ones(blank.shape), 0.9, np.zeros(blank.shape), 20, 2
    )
    assert plain[-1] > 6
