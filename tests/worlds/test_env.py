from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from mazebench.io.presets import load_presets
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.gridworld.rollout import replay_actions
from tests.mazes import create_maze, small_mazes

UP, RIGHT, DOWN, LEFT = range(4)


def run_actions(world, actions):
    env = world.make_env()
    env.reset(seed=0)
    return [env.step(action)[:4] for action in actions]


@pytest.mark.parametrize("name", load_presets())
def test_every_preset_is_a_gymnasium_environment(name):
    check_env(load_presets()[name].project.make_env().unwrapped, skip_render_check=True)


def test_a_worked_episode_on_a_maze_that_is_not_square():
    world = create_maze("S~# .:G", step_reward=-0.5)
    assert run_actions(world, [UP, RIGHT, RIGHT, DOWN, RIGHT]) == [
        (0, -0.5, False, False),
        (1, -0.1, False, False),
        (1, -0.1, False, False),
        (4, -0.03, False, False),
        (5, 1, True, False),
    ]


def test_hole_terminates_and_time_limit_truncates():
    assert run_actions(create_maze("HSG"), [LEFT]) == [(0, -1, True, False)]
    assert run_actions(create_maze("S.G", episode_limit=1), [RIGHT]) == [(1, 0, False, True)]
    assert run_actions(create_maze("SG", episode_limit=1), [RIGHT]) == [(1, 1, True, False)]


def test_transitions_match_gymnasium_frozen_lake():
    rows = ["SFFFH", "FHFFF", "FFFHG"]
    lake = gymnasium.make("FrozenLake-v1", desc=rows, is_slippery=False).unwrapped
    grid = Grid.from_maze(create_maze(" ".join(rows).replace("F", "."), hole_reward=0))
    for cell in (~grid.get_terminal_mask()).nonzero()[0]:
        for action in range(4):
            next_state = grid.moves[cell, action]
            actual = 1, next_state, grid.rewards[next_state], grid.get_terminal_mask()[next_state]
            assert lake.P[cell][3 - action] == [actual]


def test_slips_and_starts_have_documented_probabilities():
    env, next_state_counts = create_maze("G.. .S. ...", slip=0.4).make_env(), Counter()
    for seed in range(4000):
        env.reset(seed=seed)
        next_state_counts[env.step(UP)[0]] += 1
    assert (
        chisquare([next_state_counts[cell] for cell in (1, 3, 5, 7)], [2800, 400, 400, 400]).pvalue
        > 0.01
    )
    env = create_maze("SSSG").make_env()
    starts = Counter(env.reset(seed=seed)[0] for seed in range(900))
    assert chisquare([starts[cell] for cell in range(3)]).pvalue > 0.01


def test_a_timed_change_counts_steps_until_the_next_seeded_reset():
    env = create_maze("S#G").with_change(2).with_tiles(create_maze("S.G").tiles, 2).make_env()
    for _ in range(2):
        env.reset(seed=0)
        assert [env.step(RIGHT)[0] for _ in range(4)] == [0, 0, 1, 2]
        env.reset()
        assert env.step(RIGHT)[0] == 1


def test_invalid_action_is_rejected():
    env = create_maze("SG").make_env()
    env.reset()
    with pytest.raises(gymnasium.error.InvalidAction):
        env.step(4)


@given(small_mazes(), st.integers(0, 99), st.binary(max_size=30))
def test_replay_matches_environment_steps(world, seed, raw):
    actions = np.frombuffer(raw, np.uint8) % 4
    env = world.make_env()
    cells = [env.reset(seed=seed)[0]]
    for action in actions:
        cell, _, terminated, truncated, _ = env.step(action)
        cells.append(cell)
        if terminated or truncated:
            break
    assert replay_actions(Grid.from_maze(world), seed, actions).cells.tolist() == cells
