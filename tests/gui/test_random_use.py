import random
from concurrent.futures import CancelledError

import pytest

import mazebench
from mazebench.gui.jobs import latest_job_runner
from tests.gui.random_walk import RandomWalk

ACTION_COUNT = 200


@pytest.mark.parametrize(
    "world", ["dyna-maze", "key-and-door", "MiniGrid-DoorKey-6x6-v0", "two-rewards", "mountain-car"]
)
def test_random_use_raises_no_unexpected_error_and_runs_are_reproducible(
    user, qtbot, tmp_path, world, monkeypatch
):
    user.open_preset(world)
    monkeypatch.setattr(
        latest_job_runner, "FLUSH_TIMEOUT_SECONDS", 0.001
    )  # so that many jobs are still pending
    walk, runs = RandomWalk(user, random.Random(world), tmp_path), {}
    with qtbot.captureExceptions() as raised, walk.open_session():
        for _ in range(ACTION_COUNT):
            walk.step()
            runs |= {id(run): run for run in user.project.runs if run.seconds < 0.1}
    expected = mazebench.InputError, CancelledError
    assert [error for _, error, _ in raised if not isinstance(error, expected)] == []
    assert walk.action_counts["during a run"]
    assert all(mazebench.repeat(run).snapshot == run.snapshot for run in runs.values())
