"""Default settings reach the reported optimum, and a run that does not has a note on why."""

import numpy as np
import pytest

import mazebench
from tests.mazes import create_maze, create_mixed_maze, generate_maze

OFF_POLICY = ("q-learning", "dyna-q", "dyna-q+", "prioritized-sweeping", "value-iteration")
ON_POLICY = ("sarsa", "expected-sarsa")
MUD_CORRIDOR = create_maze("S..~~~" + "." * 30 + "G")


def create_lake(name, episode_limit):
    from gymnasium.envs.toy_text.frozen_lake import MAPS

    rules = {"hole_reward": 0, "slip": 2 / 3, "slips": "sideways", "episode_limit": episode_limit}
    return create_maze(" ".join(MAPS[name]).replace("F", "."), **rules)


def get_notes(world, algorithm="q-learning", **settings):
    return " ".join(mazebench.train(world, algorithm, **settings).snapshot.notes)


@pytest.mark.parametrize("algorithm", OFF_POLICY + ON_POLICY)
def test_early_cost_does_not_outweigh_a_distant_goal(algorithm):
    result = mazebench.train(MUD_CORRIDOR, algorithm)
    assert (result.mean_return, result.success_rate, result.snapshot.notes) == (0.7, 1, ())


@pytest.mark.parametrize("algorithm", OFF_POLICY)
def test_defaults_reach_optimum_on_mixed_mazes(algorithm):
    for seed in range(100, 130):
        world = create_mixed_maze(seed, max_side=12)
        tolerance = 0.05 if world.rules.slip else 1e-9
        result = mazebench.train(world, algorithm, seed=seed)
        assert result.mean_return >= mazebench.solve(world).optimal_return - tolerance, seed


@pytest.mark.parametrize("algorithm", ON_POLICY)
def test_on_policy_learners_solve_perfect_mazes(algorithm):
    for seed in range(8):
        result = mazebench.train(generate_maze("perfect", 21, 21, seed), algorithm, seed=seed)
        assert result.path_length == result.shortest_path


def test_default_gamma_is_unchanged_where_no_cost_competes_with_the_goal():
    assert mazebench.train(create_maze("S.H ..G"), "q-learning").recipe.settings["gamma"] == 0.95


def test_default_gamma_is_for_the_maze_after_its_timed_changes():
    dry = MUD_CORRIDOR.replace_fields(tiles=create_maze("S" + "." * 35 + "G").tiles)
    result = mazebench.train(dry.with_change(50).with_tiles(MUD_CORRIDOR.tiles, 50), "dyna-q+")
    assert result.mean_return == 0.7


def test_value_iteration_nears_the_published_optimum_of_the_large_lake():
    result = mazebench.train(create_lake("8x8", 200), "value-iteration")
    assert result.optimal_return == pytest.approx(0.91322, abs=1e-5)
    assert (result.converged, result.steps) == (True, 200)
    assert result.mean_return > 0.91322 - 0.03


def test_value_iteration_takes_the_costly_route_that_fits_the_episode_limit():
    world = create_maze("S~~~G .....", mud_reward=-0.2, episode_limit=5)
    result = mazebench.train(world, "value-iteration")
    assert (result.path_length, result.mean_return, result.snapshot.notes) == (4, 0.4, ())


def test_value_iteration_starts_again_when_a_limited_maze_changes():
    world = create_maze("S...G .....", mud_reward=-0.2, episode_limit=5)
    muddy = create_maze("S~~~G .....").tiles
    result = mazebench.train(world.with_change(20).with_tiles(muddy, 20), "value-iteration")
    assert (result.steps, result.mean_return) == (25, 0.4)


@pytest.mark.parametrize("algorithm", OFF_POLICY[:-1] + ON_POLICY)
def test_run_under_slip_stops_once_its_policy_is_near_optimal(algorithm):
    result = mazebench.train(create_lake("4x4", 100), algorithm)
    assert result.converged
    assert result.steps < result.recipe.settings["steps"] / 2
    assert result.mean_return > 0.74419 - 0.04


@pytest.mark.parametrize("setting", ["tolerance", "max_regret"])
def test_zero_tolerance_or_regret_spends_the_budget_under_slip(setting):
    result = mazebench.train(
        create_maze("S.G", slip=0.2), "q-learning", steps=20_000, **{setting: 0}
    )
    assert (result.converged, result.steps) == (False, 20_000)


def test_regret_check_does_not_cut_off_one_distant_start():
    world = create_maze("S" * 15 + "#" * 47 + " " + "G" * 15 + "." * 46 + "S")
    result = mazebench.train(world, "expected-sarsa")
    assert (result.converged, result.success_rate) == (True, 1)


def test_explicit_alpha_decay_replaces_the_decay_by_pair():
    run = mazebench.start(create_maze("S.G", slip=0.2), "q-learning", alpha_decay=0, tolerance=0)
    assert run.finish(steps=5000).snapshot.update.alpha == 0.5


def test_exact_score_under_slip_matches_gymnasium_rollouts():
    world = create_lake("4x4", 30)
    result, env = mazebench.train(world, "value-iteration"), world.make_env()
    returns = []
    for seed in range(3000):
        (observation, _), is_over = env.reset(seed=seed), False
        while not is_over:
            observation, reward, terminated, truncated, _ = env.step(result.act(observation))
            is_over = terminated or truncated
        returns.append(reward)
    assert result.mean_return == pytest.approx(np.mean(returns), abs=0.03)
    assert result.success_rate + result.collision_rate + result.time_out_rate == pytest.approx(1)


@pytest.mark.parametrize("algorithm", ["dyna-q", "value-iteration"])
@pytest.mark.parametrize(
    ("world", "settings", "expected"),
    [
        (create_maze("S$..G", bonus_reward=0.5), {}, "never reaches a goal: cell 0,1 pays 0.5"),
        (create_maze("S...G", step_reward=0.2), {}, "Change step_reward"),
        (MUD_CORRIDOR, {"gamma": 0.9}, "With gamma=0.9 the best policy never reaches a goal"),
        (create_maze("S~~~G", mud_reward=-1), {}, "staying away earns at least as much"),
        (create_maze("S....~~~G", mud_reward=-1, slip=0.1), {}, "never reaches a goal"),
        (create_maze("HS....G", step_reward=-1), {}, "ending in a hole"),
        (
            create_maze("S...G", episode_limit=3),
            {},
            "episode_limit=3 is less than the shortest path, 4",
        ),
        (create_maze("S#G"), {}, "No goal can be reached"),
        (create_maze("S~G ... ...", mud_reward=-0.05), {"gamma": 0.5}, "is not the optimal one"),
    ],
)
def test_note_explains_why_best_policy_is_suboptimal(algorithm, world, settings, expected):
    assert expected in get_notes(world, algorithm, **settings)


def test_run_whose_best_policy_avoids_the_goal_explores_before_it_stops():
    result = mazebench.train(MUD_CORRIDOR, "dyna-q", gamma=0.9)
    assert result.converged
    assert result.episodes > 0


def test_note_says_that_the_optimum_depends_on_the_episode_limit():
    world = create_maze("S~~~G .....", mud_reward=-0.2, episode_limit=5)
    assert "depends on the steps left of episode_limit=5" in get_notes(world)


@pytest.mark.parametrize(
    ("world", "algorithm"),
    [
        (generate_maze("rooms", 30, 30, 0), "q-learning"),
        (generate_maze("rooms", 300, 300, 0), "dyna-q"),
        (generate_maze("rooms", 30, 30, 0), "ppo"),
        ("key-and-door", "q-learning"),
        ("mountain-car", "linear-q"),
    ],
)
def test_note_says_that_the_budget_was_spent_without_a_goal(world, algorithm):
    notes = get_notes(world, algorithm, steps=100)
    assert "spent its budget without reaching a goal" in notes
    assert "steps above 100" in notes


def test_every_suboptimal_run_has_note_with_arbitrary_settings():
    rng, miss_count = np.random.default_rng(0), 0
    for seed in range(150):
        world = create_mixed_maze(seed, max_side=9)
        settings = {
            "gamma": rng.choice([0.5, 0.9, 0.99]),
            "steps": rng.choice([100, 10_000]),
            "initial_value": rng.choice([0, 1]),
        }
        result = mazebench.train(world, rng.choice(OFF_POLICY[:-1] + ON_POLICY), **settings)
        if result.mean_return < mazebench.solve(world).optimal_return - 0.05:
            miss_count += 1
            assert result.snapshot.notes, seed
    assert miss_count > 30


def test_scripted_demonstrator_allows_for_slip():
    lake = mazebench.load("frozen-lake").maze

    def count_successes(**script):
        successes = 0
        for demonstration in mazebench.demonstrate(lake, count=100, **script):
            env = lake.make_env()
            env.reset(seed=demonstration.seed)
            successes += [env.step(action)[1] for action in demonstration.actions][-1] > 0
        return successes

    assert count_successes(skill=1) > 60  # the optimal success rate is 0.744
    assert 0 < count_successes() < 60


def test_scripted_demonstrator_targets_goal_with_negative_return():
    world = create_maze("S~~~G", mud_reward=-1, slip=0.1)
    assert max(len(demo.actions) for demo in mazebench.demonstrate(world, skill=1)) < 12
