import gymnasium
import numpy as np
import pytest

import mazebench
from mazebench import Demonstration, InputError
from mazebench.core.jit import Bits
from mazebench.worlds.driving import rollout
from mazebench.worlds.driving.dynamics import create_engine
from mazebench.worlds.driving.tasks import DRIVING_TASKS, PARKING_ZONE
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.maze import Maze


@pytest.mark.parametrize("name", ["mountain-car", "mountain-car-parking"])
def test_engine_matches_gymnasium_mountain_car(name):
    env, engine, rng = (
        Maze.from_vehicle(name).make_env(),
        create_engine(DRIVING_TASKS[name]),
        np.random.default_rng(0),
    )
    walls = set()
    for seed in range(30):
        env.reset(seed=seed)
        state, is_done = np.array(env.unwrapped.state, float), False
        while not is_done:
            action = int(rng.integers(3)) if rng.random() < 0.15 else 2 * int(state[1] > 0)
            observation, reward, terminated, truncated, _ = env.step(action)
            assert rollout.step_vehicle(engine, state, action, Bits(0), 0) == (reward, terminated)
            assert state == pytest.approx(env.unwrapped.state, abs=1e-9)
            is_done, walls = (
                terminated or truncated,
                walls | {observation[0] <= -1.2 or observation[0] >= 0.5},
            )
    assert True in walls


def test_flag_task_is_gymnasiums_and_parking_starts_at_rest_outside_zone():
    assert mazebench.load("mountain-car").make_env().spec == gymnasium.make("MountainCar-v0").spec
    env = mazebench.load("mountain-car-parking").make_env()
    positions, velocities = np.transpose([env.reset(seed=seed)[0] for seed in range(500)])
    assert not velocities.any()
    assert not ((positions > PARKING_ZONE[0]) & (positions < PARKING_ZONE[1])).any()
    assert positions.min() < -1.1 < 0.4 < positions.max()


def test_car_model_mean_next_state_matches_env():
    hill = DRIVING_TASKS["mountain-car-parking"]
    model, points = rollout.get_task_mdp(hill), hill.get_observations()
    env = Maze.from_vehicle("mountain-car-parking").make_env().unwrapped
    for state in np.random.default_rng(0).integers(len(points), size=300):
        env.state, action = points[state], state % 3
        expected = model.transition_probs[state, action] @ points[model.next_states[state, action]]
        assert env.step(action)[0] == pytest.approx(expected, abs=1e-6)


def test_highway_model_and_chart_match_episodes():
    highway, rng = DRIVING_TASKS["highway"], np.random.default_rng(0)
    model, runner, residuals = (
        rollout.get_task_mdp(highway),
        EpisodeRunner(Maze.from_vehicle("highway")),
        [],
    )
    for seed in range(10):
        runner.replay_actions(seed, rng.integers(3, size=500).tolist())
        episode = runner.get_trajectory()
        assert (len(episode.actions), episode.outcome) == (480, "time-out")
        assert (
            runner.rewards
            == highway.get_rewards().flat[highway.get_cells(episode.cells[1:])].tolist()
        )
        pairs = episode.cells[:-1], episode.actions
        next_states, probabilities = model.next_states[pairs], model.transition_probs[pairs]
        assert (next_states == episode.cells[1:, None]).any(axis=1).all()
        first_outcome_probs = (probabilities * (next_states == next_states[:, :1])).sum(axis=1)
        residuals += (first_outcome_probs - (episode.cells[1:] == next_states[:, 0])).tolist()
    assert np.mean(residuals) == pytest.approx(0, abs=0.015)


def test_a_collision_is_three_steps_long_and_a_shoulder_has_no_cars():
    state, engine = np.array([2.0, 0, 8, 0]), create_engine(DRIVING_TASKS["highway"])
    assert [rollout.step_vehicle(engine, state, 1, Bits(0), n)[0] for n in range(5)] == [
        0,
        -1,
        -1,
        -1,
        0,
    ]
    runner = EpisodeRunner(Maze.from_vehicle("highway"))
    runner.replay_actions(0, [0] * 100)
    assert set(runner.rewards[2:]) == {-0.2}


def test_unsupported_operations_are_rejected(tmp_path):
    for attempt, message in (
        (lambda: mazebench.solve("highway"), "no exact answer"),
        (lambda: mazebench.train("mountain-car", "dyna-q"), "takes mazes, not mountain-car"),
        (lambda: mazebench.train("dyna-maze", "linear-q"), "needs the mountain car"),
        (lambda: mazebench.train("highway", demos=[Demonstration(actions=(3,))]), "0 to 2, not 3"),
        (lambda: mazebench.demonstrate("mountain-car", style="nice"), "styles"),
        (lambda: mazebench.demonstrate("highway", style="nastie"), 'did you mean "nasty"'),
    ):
        with pytest.raises(InputError, match=message):
            attempt()
