import pytest

import mazebench
from mazebench import api
from mazebench.training.race import Race
from mazebench.training.run_config import AlgorithmConfig
from tests.custom_learner import write_example_learner


def create_run_configs(world, *algorithms):
    project = mazebench.load(world)
    algorithm_configs = [AlgorithmConfig(algorithm=name) for name in algorithms] or project.race
    return [api.create_comparison_config(project, config) for config in algorithm_configs]


@pytest.mark.parametrize("clock", ["steps", "backups"])
def test_lanes_stay_synchronized_within_one_step(clock):
    race = Race(create_run_configs("dyna-maze"), clock)
    for ticks in (1, 7, 100, 3, 400):
        target = race.get_progress().steps + ticks
        while gap := target - race.get_progress().steps:
            race.advance(gap)
        for lane_status, planning in zip(race.get_statuses(), (0, 5, 50), strict=True):
            overshoot = getattr(lane_status.snapshot.progress, clock) - target
            assert 0 <= overshoot <= planning * (clock == "backups")


@pytest.mark.parametrize("clock", ["steps", "backups"])
def test_lane_result_matches_standalone_run(clock):
    race = Race(create_run_configs("four-rooms"), clock)
    while not race.get_progress().stop:
        race.advance()
    for _, _, result, _ in race.get_statuses():
        alone = mazebench.train("four-rooms", result.recipe.algorithm)
        assert result.replace_fields(seconds=0) == alone.replace_fields(seconds=0)


def test_in_a_race_by_backups_curves_are_by_backups():
    race = Race(create_run_configs("four-rooms"), "backups")
    while not race.get_progress().stop:
        race.advance()
    for _, curves, result, _ in race.get_statuses():
        value = curves["Value of the start"]
        assert (value.x_label, value.x[-1]) == ("backup", result.backups)
        assert value.y[-1] == result.q[1, 1].max()
    dyna = race.get_statuses()[1]
    by_step = dyna.snapshot.curves["Cumulative reward"]
    assert dyna.curves["Cumulative reward"].x == pytest.approx(11 * by_step.x)


def test_prioritized_sweeping_stays_synchronized_with_empty_queue():
    race = Race(create_run_configs("four-rooms", "prioritized-sweeping"), "backups")
    for target in range(500, 5000, 500):
        while gap := target - race.get_progress().steps:
            race.advance(gap)
        assert 0 <= race.get_statuses()[0].snapshot.progress.backups - target <= 10


def test_failed_lane_stops_and_others_finish(tmp_path):
    mazebench.load_learner(write_example_learner(tmp_path, "assert not terminated"))
    race = Race(create_run_configs("dyna-maze", "double-q", "sarsa"), "steps")
    while not race.get_progress().stop:
        race.advance()
    failed, completed = race.get_statuses()
    assert "line 25, in learn: AssertionError" in failed.error_message
    assert (completed.result.episodes, completed.error_message) == (50, None)
