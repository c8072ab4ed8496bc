"""SARSA, Expected SARSA, prioritized sweeping and value iteration, against reference results."""

from itertools import pairwise

import gymnasium
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import softmax

import mazebench
from mazebench.algorithms.tabular import priority_queue
from mazebench.core.jit import Bits
from mazebench.worlds.gridworld.engine import Grid, get_direction_probability
from tests.mazes import KINDS, create_maze, generate_maze, small_mazes

FIELD = create_maze("S..H .~.. ...G", step_reward=-0.1, episode_limit=12)


def iter_updates(algorithm, **settings):
    """Yield each step's previous Q-table, its update, and whether it ended an episode."""
    run = mazebench.start(FIELD, algorithm, alpha=0.5, alpha_decay=0, tolerance=0, **settings)
    for _ in range(300):
        q, episodes = run.get_snapshot().q.reshape(-1, 4), run.get_progress().episodes
        run.advance(1)
        yield q, run.get_snapshot().update, run.get_progress().episodes > episodes


def test_sarsa_target_uses_next_action_taken():
    steps, non_greedy_count = list(iter_updates("sarsa", epsilon=0.5)), 0
    for (q, update, is_done), (_, next_update, _) in pairwise(steps):
        if not is_done:
            next_value = q[update.arrival, next_update.action]
            target = update.reward + update.gamma * next_value
            assert update.after == pytest.approx(update.before + 0.5 * (target - update.before))
            non_greedy_count += next_value < q[update.arrival].max()
    assert non_greedy_count > 20


@pytest.mark.parametrize(
    ("settings", "odds"),
    [
        ({"epsilon": 0.4}, lambda q: 0.1 + 0.6 * (np.arange(4) == q.argmax())),
        ({"policy": "greedy"}, lambda q: np.arange(4) == q.argmax()),
        ({"policy": "boltzmann", "temperature": 0.2, "cooling": 0}, lambda q: softmax(q / 0.2)),
    ],
)
def test_expected_sarsa_target_is_mean_under_policy(settings, odds):
    for q, update, _ in iter_updates("expected-sarsa", **settings):
        next_values = q[update.arrival]
        assert update.next_value == pytest.approx(
            0 if update.ended else odds(next_values) @ next_values
        )


def test_cliff_q_learning_takes_shortest_path_and_sarsa_has_higher_return():
    """Sutton and Barto's example 6.6, and their figure 6.3."""
    runs = {
        name: [mazebench.train("cliff-walking", name, seed=seed) for seed in range(30)]
        for name in ("q-learning", "sarsa", "expected-sarsa")
    }
    mean_returns = [
        np.mean([run.snapshot.curves["Return per episode"].y[100:] for run in results])
        for results in runs.values()
    ]
    assert mean_returns[0] + 5 < mean_returns[1] < mean_returns[2]
    assert {run.path_length for run in runs["q-learning"]} == {13}
    assert all(run.path_length > 13 for run in runs["expected-sarsa"])


@given(st.lists(st.none() | st.tuples(st.integers(0, 19), st.floats(0.1, 9)), max_size=80))
def test_queue_pops_highest_priority_and_has_no_duplicates(orders):
    queue, priorities = priority_queue.PriorityQueue.create_empty(5, 4), {}
    for operation in orders:
        if operation:
            priority_queue.push_pair(queue, Bits(operation[0]), operation[1])
            priorities[operation[0]] = max(operation[1], priorities.get(operation[0], 0))
        elif priorities:
            highest = max(priorities.values())
            assert priorities.pop(priority_queue.pop_pair(queue)) == highest
        assert queue.sizes["heap"][0] == len(priorities)


def count_backups_to_near_optimal_path(algorithm, seed):
    run = mazebench.start("dyna-maze", algorithm, seed=seed, alpha=0.5, episodes=500)
    for episode in range(1, 500):
        list(run.iter_slices(episodes=episode))
        if (run.get_snapshot().path_length or 99) <= 1.2 * 14:
            break
    return run.get_progress().backups


def test_prioritized_sweeping_saves_the_backups_that_zhang_reports():
    for algorithm, mean, sd in (("prioritized-sweeping", 1742, 911), ("dyna-q", 5744, 3473)):
        backup_counts = [count_backups_to_near_optimal_path(algorithm, seed) for seed in range(100)]
        error = np.hypot(sd / 20**0.5, np.std(backup_counts) / 10)
        assert np.mean(backup_counts) == pytest.approx(mean, abs=3 * error)


@pytest.mark.parametrize("algorithm", ["prioritized-sweeping", "value-iteration"])
@pytest.mark.parametrize("kind", KINDS)
def test_default_settings_converge_to_shortest_path(algorithm, kind):
    for seed in range(5):
        result = mazebench.train(generate_maze(kind, 9 + 4 * seed, 17, seed), algorithm, seed=seed)
        assert result.converged
        assert result.path_length == result.shortest_path


def test_value_propagates_one_cell_per_sweep():
    run = mazebench.start(create_maze("S...G"), "value-iteration", gamma=0.5)
    values = run.finish(steps=3).q.max(axis=-1)
    assert values.tolist() == [[0, 0.25, 0.5, 1, 0]]
    assert (run.finish().steps, run.get_progress().backups) == (5, 5 * 4 * 4)


@given(small_mazes(limits=(None,)), st.sampled_from(["anywhere", "sideways"]))
def test_value_iteration_matches_exact_optimum(world, slips):
    world = world.with_rules(
        world.rules.replace_fields(slips=slips, bonus_reward=0, step_reward=-0.04)
    )
    assume((best := mazebench.solve(world)).optimal_return is not None)
    if (result := mazebench.train(world, "value-iteration", gamma=1)).converged:
        starts = result.q[world.tiles == 2].max(axis=-1)
        assert starts.mean() == pytest.approx(best.optimal_return, abs=1e-4)


def test_frozen_lake_matches_gymnasium():
    reference_env, world = gymnasium.make("FrozenLake-v1"), mazebench.load("frozen-lake").maze
    grid, table = Grid.from_maze(world), reference_env.unwrapped.P
    for cell in np.flatnonzero(~grid.get_terminal_mask()):
        for action in range(4):
            actual, expected = np.zeros((2, 16))
            np.add.at(
                actual,
                grid.moves[cell],
                [get_direction_probability(grid, action, direction) for direction in range(4)],
            )
            for probability, next_state, reward, _ in table[cell][3 - action]:
                expected[next_state] += probability
                assert grid.rewards[next_state] == reward
            assert actual == pytest.approx(expected)
    result, success_count = mazebench.train(world, "value-iteration", gamma=0.99), 0
    for seed in range(1000):
        cell, is_done = reference_env.reset(seed=seed)[0], False
        while not is_done:
            cell, reward, *done_flags, _ = reference_env.step(3 - result.act(cell))
            success_count, is_done = success_count + reward, any(done_flags)
    for rate in (success_count / 1000, result.success_rate):
        assert rate == pytest.approx(result.optimal_return, abs=0.04)
