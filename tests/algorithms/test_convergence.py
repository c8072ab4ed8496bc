import numpy as np
import pytest

import mazebench
from mazebench.algorithms.settings import QLearningSettings
from tests.mazes import KINDS, create_maze, create_shortcut_maze, generate_maze

LEARNERS = ("q-learning", "dyna-q", "dyna-q+")


@pytest.mark.parametrize("algorithm", LEARNERS)
@pytest.mark.parametrize("kind", KINDS)
def test_default_settings_converge_to_shortest_path(algorithm, kind):
    for seed, (rows, columns) in enumerate([(5, 8), (17, 23), (40, 31), (64, 64)]):
        world = generate_maze(kind, rows, columns, seed)
        result = mazebench.train(world, algorithm, seed=seed)
        assert (result.converged, result.path_length) == (
            True,
            mazebench.solve(world).shortest_path,
        )


@pytest.mark.parametrize("algorithm", LEARNERS)
@pytest.mark.parametrize("policy", QLearningSettings.get_choices("policy"))
def test_any_learner_takes_any_policy(algorithm, policy):
    result = mazebench.train(generate_maze("braided", 11, 15, 0), algorithm, policy=policy)
    assert (result.converged, result.path_length) == (True, result.shortest_path)


def test_converges_to_optimal_return_with_step_costs_and_mud():
    result = mazebench.train("muddy-field", "dyna-q", gamma=1)
    assert result.converged
    assert result.mean_return == mazebench.solve("muddy-field").optimal_return
    assert result.path_length > result.shortest_path


def test_does_not_converge_before_reward_is_found():
    for rows in ("S.#G", "HS#G"):
        world = create_maze(rows, hole_reward=0, step_reward=-0.1)
        result = mazebench.train(world, "dyna-q", initial_value=0)
        assert (result.converged, result.path_length, result.success_rate) == (False, None, 0)


def test_does_not_converge_while_timed_change_is_pending():
    result = mazebench.train(create_maze("S.G").with_change(50_000), "dyna-q")
    assert result.converged
    assert result.steps > 50_000


def test_tiny_values_far_from_the_goal_are_not_taken_for_convergence():
    corridor = create_maze("S" + "." * 299 + "G")
    result = mazebench.train(corridor, "dyna-q", gamma=0.9, initial_value=0, steps=10**7)
    assert result.converged
    assert result.q[0, 0].max() == pytest.approx(0.9**299, rel=1e-2, abs=0)


def test_a_tolerance_of_zero_spends_the_whole_budget():
    result = mazebench.train(create_maze("SG"), "q-learning", tolerance=0, steps=5000)
    assert (result.converged, result.steps) == (False, 5000)


@pytest.mark.parametrize("side", [6, 15, 30])
def test_only_dyna_q_plus_finds_a_shortcut_by_default(side):
    world = create_shortcut_maze(side, side + 3, step=30 * side**3)
    with_bonus, without_bonus = (mazebench.train(world, name) for name in ("dyna-q+", "dyna-q"))
    assert (with_bonus.converged, with_bonus.path_length) == (True, with_bonus.shortest_path)
    assert not without_bonus.converged
    assert without_bonus.path_length > without_bonus.shortest_path


def test_enclosed_agent_resets_to_start():
    run = mazebench.start(create_maze("S....G ......"), "q-learning", epsilon=1)
    while run.get_snapshot().trail[-1] != 9:
        run.advance(steps=1)
    run.change(create_maze("S....G ..###."))
    assert run.get_snapshot().trail[-1] == 0


def test_past_a_million_episodes_their_lengths_are_binned():
    result = mazebench.train(create_maze("SG"), "q-learning", tolerance=0, episodes=2**22)
    assert len(result.episode_steps) == 2**20
    assert 4 * result.episode_steps.sum() == result.steps
    assert all(len(curve.x) < 7000 for curve in result.snapshot.curves.values())


def test_episode_lengths_add_up_to_the_steps():
    result = mazebench.train("dyna-maze")
    assert (len(result.episode_steps), np.sum(result.episode_steps)) == (50, result.steps)


def test_gamma_change_does_not_report_stale_values_as_converged():
    for seed in range(20):
        run = mazebench.start(
            generate_maze("braided", 15, 15, seed), "q-learning", gamma=0.8, tolerance=0
        )
        run.finish(steps=3000)
        run.change(settings={"gamma": 0.99, "tolerance": 1e-4})
        result = run.finish()
        assert not result.converged or result.path_length == result.shortest_path


def test_greedy_path_over_episode_limit_produces_note():
    result = mazebench.train(
        create_maze("S~~~G .....", mud_reward=-0.2, episode_limit=5), steps=10**6
    )
    assert (result.path_length, result.success_rate) == (6, 0)
    assert "longer than the episode limit" in result.snapshot.notes[0]


def test_episode_budget_stops_run_when_no_episode_can_terminate():
    result = mazebench.train(create_maze("S#G"), episodes=5)
    assert (result.episodes, result.converged) == (0, False)
