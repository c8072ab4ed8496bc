from copy import deepcopy
from functools import cache
from itertools import cycle

import gymnasium
import numpy as np
import pytest

import mazebench
from mazebench import InputError
from mazebench.demonstrations.experts import STYLE_REWARDS
from mazebench.demonstrations.ranks import rank_demonstrations
from mazebench.training.recovery_metrics import matches_demonstrated_style
from mazebench.worlds.driving.tasks import DRIVING_TASKS, PARKING_ZONE, POSITIONS
from mazebench.worlds.minigrid.layouts import EVALUATION_SEEDS
from tests.classic import run_episodes

METHODS = "linear-q", "cloning", "linear-program", "apprenticeship", "max-entropy", "irleed"


@cache
def get_demonstrations(world):
    return mazebench.demonstrate(world)


def test_linear_q_solves_gymnasium_mountain_car_and_reports_its_return():
    result = mazebench.train("mountain-car", "linear-q")
    returns = [
        episode_return
        for episode_return, _ in run_episodes(
            gymnasium.make("MountainCar-v0"), result.act, EVALUATION_SEEDS
        )
    ]
    assert np.mean(returns) == pytest.approx(result.mean_return)
    assert result.mean_return >= -110


def test_the_linear_programs_reward_reaches_the_flag():
    result = mazebench.train(
        "mountain-car", "linear-program", demos=get_demonstrations("mountain-car")
    )
    returns = [
        episode_return
        for episode_return, _ in run_episodes(
            gymnasium.make("MountainCar-v0"), result.act, range(20)
        )
    ]
    assert min(returns) > -200
    assert np.mean(returns) >= -125


def test_learned_reward_peaks_in_parking_zone_and_policy_parks():
    world = mazebench.load("mountain-car-parking")
    result = mazebench.train(
        world, "linear-program", demos=get_demonstrations("mountain-car-parking")
    )
    assert PARKING_ZONE[0] < POSITIONS[result.reward[0].argmax()] < PARKING_ZONE[1]

    def compute_parking_rate(act):
        final_positions = [
            observations[-50:, 0]
            for _, observations in run_episodes(world.make_env(), act, range(10))
        ]
        return np.mean(
            [
                PARKING_ZONE[0] <= positions.min() and positions.max() <= PARKING_ZONE[1]
                for positions in final_positions
            ]
        )

    assert (compute_parking_rate(result.act), compute_parking_rate(lambda _: 1)) == (1, 0)


@pytest.mark.parametrize("style", STYLE_REWARDS)
def test_one_demonstration_reproduces_driving_style(style):
    demos = mazebench.demonstrate("highway", count=1, style=style)
    result = mazebench.train("highway", demos=demos)
    assert matches_demonstrated_style(result)
    measures = result.snapshot.measures
    assert measures["colliding"] == pytest.approx(measures["shown_colliding"], abs=0.05)
    other = "middle" if style == "nice" else "nice"
    relabelled = result.recipe.replace_fields(demonstrations=[demos[0].replace_fields(by=other)])
    assert matches_demonstrated_style(result.replace_fields(recipe=relabelled)) is False


@pytest.mark.parametrize("world", ["mountain-car", "highway"])
@pytest.mark.parametrize("algorithm", METHODS)
def test_slicing_copying_and_saving_do_not_change_result(world, algorithm, tmp_path):
    short_budget = {"steps": 5000} if algorithm == "linear-q" else {"iterations": 3}
    demos = None if algorithm == "linear-q" else get_demonstrations(world)[:2]
    run = mazebench.start(world, algorithm, demos=demos, **short_budget)
    unsliced, sizes = deepcopy(run).finish(), cycle([(0, 1), (1, 9), (700, 1)])
    while not run.get_progress().stop:
        run.advance(*next(sizes))
        run.get_snapshot()
    assert run.get_result().replace_fields(seconds=0) == unsliced.replace_fields(seconds=0)
    mazebench.load(world).with_run(unsliced).save(tmp_path / "p.mazebench")
    opened = mazebench.load(tmp_path / "p.mazebench")
    assert opened.runs == (unsliced,)
    assert unsliced.q.shape == (*DRIVING_TASKS[world].shape, 3)
    assert opened.runs[0].act(opened.make_env().reset(seed=0)[0]) in range(3)


@pytest.mark.parametrize(
    "seen", [3, [9, 0, 0, 0], [2, 0.5, 0, 0], [1, 2], "fast", {}, [np.nan] * 4]
)
def test_observation_of_another_world_is_rejected(seen):
    with pytest.raises(InputError, match="an observation is"):
        mazebench.train("highway", "linear-q", steps=10).act(seen)


def test_unfinished_demonstration_ranks_last_and_is_not_baseline():
    demos = [
        mazebench.Demonstration(seed=0, actions=(1,) * 20),
        get_demonstrations("mountain-car")[0],
    ]
    assert [
        entry.index for entry in rank_demonstrations(mazebench.load("mountain-car").maze, demos)
    ] == [1, 0]
    both, alone = (
        mazebench.train("mountain-car", "cloning", demos=subset, clone="table")
        for subset in (demos, demos[:1])
    )
    assert both.snapshot.measures["best_demonstration_return"] == -len(demos[1].actions)
    assert "best_demonstration_return" not in alone.snapshot.measures


def test_the_highways_visits_add_up_to_its_horizon():
    layers = mazebench.train(
        "highway", demos=get_demonstrations("highway"), iterations=2
    ).snapshot.layers
    assert [
        np.nansum(layers[name]) for name in ("Expected visits", "Expert's visits")
    ] == pytest.approx([20, 20], abs=0.01)
