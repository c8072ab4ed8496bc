"""Exact solutions in heading worlds, against published optima and a search of MiniGrid."""

from copy import deepcopy

import pytest
from hypothesis import given, settings

import mazebench
from mazebench import InputError
from mazebench.evaluation import minigrid_score
from mazebench.evaluation.routes import RoutePlanner
from mazebench.worlds.episode_runner import EpisodeRunner
from tests.mazes import create_maze, heading_mazes

MAX_DEPTH = 7


@pytest.mark.parametrize(
    ("name", "optimum"),
    [("Empty-6x6", 0.956), ("DoorKey-6x6", 0.969), ("Dynamic-Obstacles-6x6", 0.923)],
)
def test_the_optima_of_the_three_tasks_of_the_study(name, optimum):
    actual = mazebench.solve(f"MiniGrid-{name}-v0").optimal_return
    assert actual == pytest.approx(optimum, abs=0.0015)


def search_min_action_count(world):
    level, visited = [EpisodeRunner(world)], set()
    for depth in range(1, MAX_DEPTH + 1):
        next_level = []
        for runner in level:
            for action in range(6):
                (successor := deepcopy(runner)).step(action)
                state = (
                    successor.get_tiles().tobytes(),
                    successor.cells[-1],
                    successor.observation["direction"],
                )
                if successor.outcome == "goal":
                    return depth
                if not successor.is_done and state not in visited:
                    visited.add(state)
                    next_level.append(successor)
        level = next_level
    return None


@settings(max_examples=25)
@given(heading_mazes(balls=False))
def test_a_route_replays_in_minigrid_and_none_is_shorter(world):
    world = world.replace_fields(rules=world.rules.replace_fields(episode_limit=500))
    runner = EpisodeRunner(world)
    route = RoutePlanner(world).find_episode_route(runner.get_trajectory())
    assert search_min_action_count(world) == (
        None if route is None or len(route) > MAX_DEPTH else len(route)
    )
    if route is not None:
        runner.replay_actions(0, route[:, 0].tolist())
        assert (runner.outcome, runner.cells[1:]) == ("goal", route[:, 1].tolist())


def test_a_route_drops_one_key_for_another():
    # Pick up, forward, open, forward, turn, drop, turn back, pick up, forward, open, forward twice.
    assert (
        mazebench.solve(create_maze("SKXKXG ##.###", moves="heading", red="0,3;0,4")).shortest_path
        == 12
    )


def test_goal_beyond_episode_limit_has_zero_return():
    assert (
        mazebench.solve(create_maze("S..G", moves="heading", episode_limit=3)).optimal_return == 0.1
    )
    assert (
        mazebench.solve(create_maze("S..G", moves="heading", episode_limit=2)).optimal_return == 0
    )


def test_optimum_with_balls_matches_worked_example():
    # The ball has two cells, and must swap them at every step: wait one turn or none.
    world = create_maze("S.G #O#", moves="heading", episode_limit=100)
    # The ball enters and blocks on forward, leaves on a turn and re-enters on the turn back, so it
    # always blocks.
    assert mazebench.solve(world).optimal_return is None
    world = create_maze("S.G ### O..", moves="heading", episode_limit=100)
    assert mazebench.solve(world).optimal_return == pytest.approx(1 - 0.9 * 2 / 100)


def test_score_distinguishes_episode_outcomes():
    world = create_maze("SG SL S#", moves="heading", episode_limit=9)
    score = minigrid_score.score_minigrid_policy(world, lambda _: 2)
    assert list(dict(score).values()) == pytest.approx([0.3, 1 / 3, 1 / 3, 1 / 3])


def test_task_with_custom_rules_has_no_exact_solution():
    with pytest.raises(InputError, match="no exact answer"):
        mazebench.solve("MiniGrid-Fetch-5x5-N2-v0")
