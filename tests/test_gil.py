from math import inf
from threading import Thread

import mazebench
from mazebench.core import gil
from mazebench.worlds.episode_runner import EpisodeRunner


def test_worker_sleeps_while_gui_is_late(monkeypatch):
    runner, step_counts_at_sleep = EpisodeRunner(mazebench.load("dyna-maze").maze), []

    def fake_sleep(_):
        step_counts_at_sleep.append(len(runner.actions))
        if len(step_counts_at_sleep) == 3:
            gil.set_gui_deadline(inf)

    monkeypatch.setattr(gil, "sleep", fake_sleep)
    monkeypatch.setattr(gil, "MAX_YIELD_SECONDS", inf)
    gil.set_gui_deadline(-1)
    runner.step(0)  # the GUI thread never yields to itself
    (worker := Thread(target=runner.step, args=[0])).start()
    worker.join()
    assert (step_counts_at_sleep, len(runner.actions)) == ([1, 1, 1], 2)
