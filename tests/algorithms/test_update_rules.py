"""The update rule, the policies and the learned model, against values derived here."""

from collections import Counter
from math import exp

import numpy as np
import pytest
from scipy.stats import chisquare

import mazebench
from mazebench.algorithms.base import UNKNOWN_TILE
from mazebench.algorithms.settings import QLearningSettings
from mazebench.algorithms.tabular.action_selection import select_action
from mazebench.algorithms.tabular.agent_state import AgentState, Parameters
from mazebench.core.jit import Bits
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze

RIGHT = 1
SAMPLE_COUNT = 6000


def sample_action_counts(values, last_tried=(0, 0, 0, 0), episodes=0, **overrides):
    settings = QLearningSettings(**overrides)
    agent, parameters = (
        AgentState.create_initial(1, 4, settings, 0),
        Parameters.from_settings(settings),
    )
    agent.q[0], agent.last_visit_steps[:] = values, last_tried
    agent.counters["steps"], agent.counters["episodes"] = 100, episodes
    bits = np.random.default_rng(0).integers(2**64, size=SAMPLE_COUNT, dtype=Bits)
    counts = Counter(
        select_action(agent, parameters, Bits(0), 4, random_bits) for random_bits in bits
    )
    return np.array([counts[action] for action in range(4)])


def assert_distribution(counts, probabilities):
    probabilities = np.array(probabilities) / sum(probabilities)
    assert not counts[probabilities == 0].any()
    assert (
        chisquare(counts[probabilities > 0], SAMPLE_COUNT * probabilities[probabilities > 0]).pvalue
        > 0.001
    )


def test_ties_are_broken_at_random():
    assert_distribution(sample_action_counts([1, 0, 1, 1], policy="greedy"), [1, 0, 1, 1])


def test_epsilon_greedy_explores_all_four_actions():
    assert_distribution(sample_action_counts([0, 2, 1, 1], epsilon=0.4), [0.1, 0.7, 0.1, 0.1])


def test_boltzmann_temperature_decays_with_episodes():
    counts = sample_action_counts([0, 1, 2, 1], policy="boltzmann", temperature=4, episodes=3)
    assert_distribution(counts, [1, exp(1), exp(2), exp(1)])


@pytest.mark.parametrize(("kappa", "action"), [(0.11, 0), (0.12, 2)])
def test_the_exploration_bonus_is_kappa_root_tau(kappa, action):
    # 1 + κ√1 equals 0 + κ√100 at κ = 1/9.
    counts = sample_action_counts(
        [1, 0, 0, 0], (99, 99, 0, 99), policy="exploration-bonus", kappa=kappa
    )
    assert counts[action] == SAMPLE_COUNT


def test_q_learning_updates_match_reference_loop():
    world = create_maze("S~. .#G H..", step_reward=-0.04, slip=0.2, episode_limit=7)
    run = mazebench.start(world, "q-learning", alpha=0.3, gamma=0.9, alpha_decay=0)
    q, tiles = np.ones((9, 4)), world.tiles.ravel()
    for _ in range(400):
        run.advance(steps=1)
        step = run.get_snapshot().update
        terminated = tiles[step.arrival] in (Tile.GOAL, Tile.HOLE)
        reward = world.rules.get_tile_rewards()[tiles[step.arrival]]
        target = reward + (0 if terminated else 0.9 * q[step.arrival].max())
        assert (step.before, step.ended) == (pytest.approx(q[step.cell, step.action]), terminated)
        q[step.cell, step.action] += 0.3 * (target - q[step.cell, step.action])
        assert step.after == pytest.approx(q[step.cell, step.action])
    assert run.get_snapshot().q.reshape(9, 4) == pytest.approx(q)


def test_truncation_bootstraps_and_termination_does_not():
    overrides = {"alpha": 1, "gamma": 0.5, "initial_value": 8, "steps": 200, "epsilon": 1}
    assert (
        mazebench.train(create_maze("S.G", episode_limit=1), "q-learning", **overrides).q[
            0, 0, RIGHT
        ]
        == 4
    )
    assert (
        mazebench.train(create_maze("SG", episode_limit=1), "q-learning", **overrides).q[
            0, 0, RIGHT
        ]
        == 1
    )


def test_dyna_without_planning_is_q_learning():
    plain = mazebench.train("dyna-maze", "q-learning")
    assert (mazebench.train("dyna-maze", "dyna-q", planning_steps=0).q == plain.q).all()


def test_backups_count_real_and_planned_ones():
    result = mazebench.train("dyna-maze", "dyna-q+", planning_steps=7, steps=100)
    assert (result.steps, result.backups) == (100, 800)


@pytest.mark.parametrize("algorithm", ["q-learning", "dyna-q", "dyna-q+"])
def test_values_under_slip_come_close_to_the_exact_ones(algorithm):
    # V = 0.7 × 1 + 0.3 × 0.5 V
    result = mazebench.train(create_maze("SG", slip=0.4), algorithm, gamma=0.5, tolerance=0)
    assert result.q[0, 0, RIGHT] == pytest.approx(0.7 / 0.85, abs=0.08)


def test_learned_model_drops_removed_wall_under_slip():
    changing = (
        create_maze("S#G ...", slip=0.2)
        .with_change(5000)
        .with_tiles(create_maze("S.G ...").tiles, 5000)
    )
    run = mazebench.start(changing, "dyna-q", epsilon=0.5, steps=20_000)
    assert run.finish(steps=5000).snapshot.beliefs[0, 1] == Tile.WALL
    after = run.finish()
    assert (after.snapshot.beliefs[0, 1], after.path_length) == (Tile.FLOOR, 2)


def test_unvisited_tiles_are_inferred_as_unknown():
    inferred_tiles = mazebench.train(create_maze("HS.#.G"), "dyna-q", steps=500).snapshot.beliefs
    assert inferred_tiles.tolist() == [
        [Tile.HOLE, Tile.FLOOR, Tile.FLOOR, Tile.WALL, UNKNOWN_TILE, UNKNOWN_TILE]
    ]


def test_unreachable_cells_do_not_affect_learning():
    first, second = (
        mazebench.train(create_maze(rows), "dyna-q+", steps=300, gamma=0.9, kappa=0.01)
        for rows in ("S.G#...", "S.G#H~G")
    )
    assert (first.q == second.q).all()


def test_dyna_q_plus_q_values_exclude_bonus():
    result = mazebench.train(create_maze("S..G"), "dyna-q+", kappa=0.01, gamma=0.5, tolerance=0)
    assert result.q[0, :3, RIGHT] == pytest.approx([0.25, 0.5, 1])
    assert (
        result.snapshot.action_values["with bonus"][0, :3, RIGHT] > result.q[0, :3, RIGHT]
    ).all()
