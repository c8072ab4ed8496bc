"""The compiled engine against MiniGrid."""

import subprocess
import sys
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from minigrid.minigrid_env import MiniGridEnv
from scipy.stats import chi2_contingency

import mazebench
from mazebench import InputError
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.layouts import EVALUATION_SEEDS, TRAINING_SEEDS, get_training_layouts
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze, heading_mazes
from tests.minigrid_comparison import TASKS, compare_with_minigrid, create_engine, run_engine
from tests.scripted_demonstrators import load_task


@pytest.mark.parametrize("name", TASKS)
def test_view_reward_and_termination_match_minigrid(name):
    assert compare_with_minigrid(mazebench.load(name).maze, 400)["steps"] >= 400


def test_keys_and_doors_agree_with_minigrid():
    event_counts = compare_with_minigrid(load_task("DoorKey-5x5"), 6000)
    assert (
        min(event_counts[event] for event in ("picked up", "dropped", "unlocked", "opened", "shut"))
        > 20
    )


@settings(max_examples=60)
@given(heading_mazes())
def test_a_drawn_maze_is_the_same_in_the_engine_and_in_minigrid(world):
    assert compare_with_minigrid(world, 100)["steps"] >= 100


@pytest.mark.parametrize(
    "world", [load_task("Dynamic-Obstacles-5x5"), create_maze("S.O .O. #KG", moves="heading")]
)
def test_ball_move_probabilities_match_minigrid(world):
    """Compare views after a turn and a step: both balls, and whether one caused a collision."""
    world, reference, actual = world.to_editable(), Counter(), Counter()
    runner, minigrid_engine = EpisodeRunner(world), create_engine(world)
    first = runner.get_frame()
    for seed in range(3000):
        runner.replay_actions(seed, [1, 2])
        reference[runner.view.tobytes(), runner.outcome.terminated] += 1
        views, terminal_tiles = run_engine(minigrid_engine, first, [1, 2], seed)
        actual[views[-1].tobytes(), bool(terminal_tiles[-1])] += 1
    table = [[counts[key] for key in reference | actual] for counts in (reference, actual)]
    assert len(table[0]) > 10
    assert chi2_contingency(table).pvalue > 0.001


def test_a_layout_taken_from_dynamic_obstacles_moves_its_balls_as_the_task_does():
    world = load_task("Dynamic-Obstacles-6x6")
    real, drawn = EpisodeRunner(world), EpisodeRunner(world.to_editable())
    actual, reference = drawn._unwrapped, real._unwrapped
    positions = [tuple(ball.cur_pos) for ball in reference.obstacles]
    actual.obstacles.sort(key=lambda ball: positions.index(tuple(ball.cur_pos)))
    actual.np_random, reference.np_random = np.random.default_rng(1), np.random.default_rng(1)
    while not real.is_done:
        action = 0 if len(real.actions) < 30 else 2
        real.step(action)
        drawn.step(action)
        assert np.array_equal(real.observation["image"], drawn.observation["image"])
    assert (drawn.rewards, drawn.outcome) == (real.rewards, real.outcome)


def test_a_drawn_maze_is_a_minigrid_environment():
    env = create_maze("S.#.G K.X.L ..#O.", moves="heading").make_env()
    assert isinstance(env, MiniGridEnv)
    check_env(env, skip_render_check=True)
    assert env.get_frame(tile_size=4).shape == (20, 28, 3)


def test_map_observation_has_cell_and_changed_tiles():
    env = create_maze("SKXG", moves="heading").make_env()
    env.reset(seed=0)
    observations = [env.step(action)[0] for action in (3, 2, 5)]
    assert [observation["cell"] for observation in observations] == [0, 1, 1]
    assert [observation["changed"].tolist() for observation in observations] == [
        [0, 1, 0, 0]
    ] * 2 + [[0, 1, 1, 0]]


def test_timed_change_truncates_episode():
    world = create_maze("S#G", moves="heading").with_change(2)
    env = world.with_tiles(create_maze("S.G").tiles, 2).make_env()
    env.reset(seed=0)
    assert [env.step(2)[3] for _ in range(2)] == [False, True]
    env.reset()
    assert [env.step(2)[2] for _ in range(2)] == [False, True]


def test_training_layouts_match_minigrid_and_exclude_scoring_seeds():
    layouts, env = (
        get_training_layouts(load_task("DoorKey-6x6")),
        gymnasium.make("MiniGrid-DoorKey-6x6-v0"),
    )
    for index in (0, 500):
        env.reset(seed=TRAINING_SEEDS[index])
        (column, row), (grid, cell, heading) = env.unwrapped.agent_pos, layouts.poses[index]
        assert (cell, heading) == (6 * row + column, env.unwrapped.agent_dir)
        walls = env.unwrapped.grid.encode()[..., 0].T.ravel() == 2
        assert np.array_equal(layouts.grids[grid] == Tile.WALL, walls)
    assert TRAINING_SEEDS.stop < EVALUATION_SEEDS.start


def test_task_id_is_case_insensitive_and_unknown_id_gets_suggestion():
    assert mazebench.load("minigrid-empty-5x5-v0").maze.task == "MiniGrid-Empty-5x5-v0"
    with pytest.raises(InputError, match='did you mean "MiniGrid-DoorKey-6x6-v0"'):
        mazebench.load("MiniGrid-DoorKey-6x6")


def test_a_stored_id_cannot_name_a_module_to_import():
    forged = Maze(**dict(load_task("Empty-5x5")) | {"task": "this:MiniGrid-Empty-5x5-v0"})
    with pytest.raises(InputError, match="unknown MiniGrid task"):
        forged.make_env()
    assert "this" not in sys.modules


def test_opening_a_task_prints_nothing():
    code = "import mazebench; mazebench.load('BabyAI-GoToRedBall-v0')"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b""
    )


def test_changing_moves_rule_swaps_holes_and_lava():
    compass = create_maze("S~HG", slip=0.1)
    heading = compass.with_rules(compass.rules.replace_fields(moves="heading"))
    assert heading.tiles.tolist() == create_maze("S.LG", moves="heading").tiles.tolist()
    assert heading.with_rules(compass.rules) == create_maze("S.HG", slip=0.1)
