"""Seeks to earlier episodes of a run. None is stored: its RunConfig reproduces them exactly."""

from collections.abc import Iterator
from copy import deepcopy
from time import perf_counter

from mazebench.algorithms.base import Progress
from mazebench.algorithms.history import MAX_HISTORY_BYTES
from mazebench.training.run import Run
from mazebench.training.run_config import RunConfig

MAX_CHECKPOINT_BYTES = 2**28  # in total
MAX_CHECKPOINTS = 16


class RunSeeker:
    """Keeps a bounded number of checkpoints, so that seeking backwards is fast."""

    def __init__(self, run_config: RunConfig, interval: float = 0.1) -> None:
        """`interval` is the initial learning time between checkpoints, in seconds."""
        self.run_config = run_config
        self.run = Run(run_config)
        self._checkpoints: list[Run] = []
        self._interval, self._seconds_since_checkpoint = interval, 0.0

    def seek_episode(self, episode: int) -> Iterator[Progress]:
        """Advance `run` to the end of `episode`, yielding the progress after each slice."""
        earlier_runs = [
            run for run in (self.run, *self._checkpoints) if run.get_progress().episodes < episode
        ]
        nearest = max(earlier_runs, key=lambda run: run.get_progress().steps, default=None)
        if nearest is not self.run:
            self.run = deepcopy(nearest) if nearest else Run(self.run_config)
        start_time = perf_counter()
        for progress in self.run.iter_slices(episodes=episode):
            self._update_checkpoints(perf_counter() - start_time)
            yield progress
            start_time = perf_counter()

    def _update_checkpoints(self, seconds: float) -> None:
        capacity = min(
            MAX_CHECKPOINTS,
            MAX_CHECKPOINT_BYTES // (self.run.get_memory_bytes() + MAX_HISTORY_BYTES),
        )
        last_step = self._checkpoints[-1].get_progress().steps if self._checkpoints else -1
        if self.run.get_progress().steps <= last_step or not capacity:
            return
        self._seconds_since_checkpoint += seconds
        if self._seconds_since_checkpoint >= self._interval:
            self._seconds_since_checkpoint = 0
            self._checkpoints.append(deepcopy(self.run))
        if len(self._checkpoints) > capacity:
            self._checkpoints, self._interval = self._checkpoints[1::2], 2 * self._interval
