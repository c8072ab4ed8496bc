"""Q-learning, Dyna and PPO in heading worlds."""

import gymnasium
import numpy as np
import pytest
import torch

import mazebench
from mazebench import InputError
from mazebench.evaluation.minigrid_score import rollout_policy
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze

TABULAR = ("q-learning", "dyna-q", "dyna-q+")


@pytest.mark.parametrize("algorithm", TABULAR)
@pytest.mark.parametrize(
    "world", ["key-and-door", create_maze("SKXKXG ##.###", moves="heading", red="0,3;0,4")]
)
def test_converges_to_shortest_path(world, algorithm):
    result = mazebench.train(world, algorithm)
    assert (result.converged, result.path_length) == (True, mazebench.solve(world).shortest_path)
    assert result.mean_return == result.optimal_return


@pytest.mark.parametrize("algorithm", TABULAR)
def test_learns_task_from_partial_view(algorithm):
    result = mazebench.train("MiniGrid-DoorKey-5x5-v0", algorithm)
    env, returns = gymnasium.make("MiniGrid-DoorKey-5x5-v0"), []
    for seed in range(30):
        observation, is_done = env.reset(seed=seed)[0], False
        while not is_done:
            observation, reward, *done_flags, _ = env.step(result.act(observation))
            is_done = any(done_flags)
        returns.append(reward)
    assert min(returns) > 0.94


def test_values_equal_discounted_goal_reward():
    result = mazebench.train(create_maze("S..G", moves="heading"), "dyna-q", gamma=0.9)
    assert result.q.shape == (1, 4, 4, 7)
    assert result.q[0, :3, 0, 2] == pytest.approx([0.81, 0.9, 1], abs=1e-4)
    assert np.isnan(result.q[0, 3]).all()


def test_a_step_shows_its_update_by_cell_heading_and_action():
    run = mazebench.start(create_maze("S..G", moves="heading", facing="left"), "q-learning")
    update = run.finish(steps=1).snapshot.update
    assert (update.cell, update.heading, update.after) == (0, 2, 1 + 0.5 * (0.95 - 1))


def test_dyna_q_plus_finds_a_shortcut_that_opens():
    world = create_maze("S#G .#. ...", moves="heading").with_change(3000)
    world = world.with_tiles(create_maze("S.G .#. ...").tiles, 3000)
    assert mazebench.train(world, "dyna-q+").path_length == 2


def test_tabular_learners_reject_task_with_custom_rules():
    with pytest.raises(InputError, match="PPO can"):
        mazebench.train("MiniGrid-Fetch-5x5-N2-v0", "dyna-q")


@pytest.mark.parametrize("observation", [3, {"image": np.zeros((7, 7, 3), int)}, np.zeros(147)])
def test_invalid_observation_is_rejected(observation):
    with pytest.raises(InputError, match="an observation is a dict"):
        mazebench.train("MiniGrid-Empty-5x5-v0", "dyna-q").act(observation)


def test_ppo_learns_and_its_stored_network_acts_as_stable_baselines_does():
    before = torch.get_num_threads(), torch.get_rng_state().tolist(), np.random.get_state()[1].sum()
    run = mazebench.start("MiniGrid-Empty-5x5-v0", "ppo", steps=6144)
    result, learner = run.finish(), run._learner
    assert result.mean_return > 0.9
    after = torch.get_num_threads(), torch.get_rng_state().tolist(), np.random.get_state()[1].sum()
    assert after == before

    training_env = learner._vec_env.venv.envs[0]
    inputs = training_env.reset()[0]
    for action in np.random.default_rng(0).integers(3, size=30):
        reference = learner._model.predict(
            learner._vec_env.normalize_obs(inputs), deterministic=True
        )
        assert result.act(training_env._runner.observation) == reference[0]
        inputs, _, *done_flags, _ = training_env.step(action)
        inputs = training_env.reset()[0] if any(done_flags) else inputs


def test_ppo_follows_a_learned_reward_and_not_the_true_one():
    world = create_maze("L.SG", moves="heading")
    ranking = [{"actions": (0, 0, 2, 2), "rank": 1}, {"actions": (2,), "rank": 2}]
    demos = [mazebench.Demonstration(**fields) for fields in ranking]
    result = mazebench.train(world, "t-rex", demos=demos, solver="ppo", policy_steps=10_240)
    rollout_policy(runner := EpisodeRunner(world), result.act)
    assert runner.outcome == "lava"


@pytest.mark.parametrize("algorithm", ["dyna-q", "t-rex"])
def test_convergence_requires_every_start(algorithm):
    tiles = np.zeros((41, 41), np.uint8)
    tiles[1, :20], tiles[-1, 21:], tiles[0, 0] = Tile.START, Tile.START, Tile.GOAL
    world = create_maze("SG", moves="heading").replace_fields(tiles=tiles)
    demos = mazebench.demonstrate(world, count=4) if algorithm == "t-rex" else None
    result = mazebench.train(world, algorithm, demos=demos)
    assert (result.converged, result.success_rate) == (True, 1)


def test_many_plain_doors_do_not_multiply_the_states():
    rooms = np.full((17, 17), ".")
    rooms[::4], rooms[:, ::4] = "#", "#"
    rooms[2::4, 4:-1:4], rooms[4:-1:4, 2::4], rooms[1, 1], rooms[-2, -2] = "D", "D", "S", "G"
    result = mazebench.train(create_maze(" ".join(map("".join, rooms)), moves="heading"), "dyna-q")
    assert (result.converged, result.path_length) == (True, 37)
    assert len(result.snapshot.policy.glimpses) < 1000


def test_out_of_range_cell_is_rejected():
    world = create_maze("S.G", moves="heading")
    result, observation = mazebench.train(world, "dyna-q"), world.make_env().reset()[0]
    for cell in (None, -1, 3):
        with pytest.raises(InputError, match="an observation is a dict"):
            result.act(observation | {"cell": cell})
