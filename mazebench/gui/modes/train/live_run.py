"""The GUI thread's proxy for a run on a worker thread."""

from collections.abc import Mapping
from enum import Enum, auto
from time import monotonic

from PySide6.QtCore import QObject, QTimer, Signal

from mazebench.algorithms.base import Snapshot
from mazebench.core.settings import Scalar
from mazebench.gui.jobs.modal_wait import wait_until
from mazebench.gui.modes.train.run_thread import RunThread
from mazebench.training.result import Result
from mazebench.training.run_config import RunConfig
from mazebench.worlds.maze import MAX_STEPS, Maze

FRAME_MS = 30


class RunState(Enum):
    RUNNING = auto()
    PAUSED = auto()
    STOPPED = auto()  # met a stopping criterion; can be reactivated
    CLOSED = auto()


class LiveRun(QObject):
    snapshot_changed = Signal()
    became_idle = Signal()
    closed = Signal()
    failed = Signal(object)

    def __init__(
        self,
        parent: QObject,
        run_config: RunConfig,
        speed: float | None,
        repeat_until: int | None = None,
    ) -> None:
        super().__init__(parent)
        self.state = RunState.PAUSED
        self.is_repeat = repeat_until is not None
        self.settings = dict(run_config.settings)
        self.snapshot: Snapshot | None = None
        self.result: Result | None = None  # set when it stops, or closes with `keep_result`
        self.start_time, self.is_modified, self.is_saved = monotonic(), False, False
        self._thread = RunThread(self, run_config, speed, repeat_until or MAX_STEPS)
        self._thread.became_idle.connect(self._on_thread_idle)
        self._thread.failed.connect(self.failed)
        self._thread.finished.connect(self.closed)
        self._timer = QTimer(self, interval=FRAME_MS)
        self._timer.timeout.connect(self._poll_snapshot)
        self._thread.start()

    @property
    def recipe(self) -> RunConfig:
        return self._thread.run_config

    def resume(self) -> None:
        self._thread.post_command(lambda _: self._thread.rate_limiter.set_running(True))
        self._set_active_state(RunState.RUNNING)

    def run_steps(self, steps: int, episodes: int) -> None:
        """Run `steps` more steps or `episodes` more episodes, then pause."""
        self._thread.post_command(
            lambda _: self._thread.rate_limiter.request_steps(steps, episodes)
        )
        self._set_active_state(RunState.RUNNING if episodes else RunState.PAUSED)

    def pause(self) -> None:
        self._thread.post_command(lambda _: self._thread.rate_limiter.set_running(False))
        self.state = RunState.PAUSED

    def _set_active_state(self, state: RunState) -> None:
        self.state, self.result, self.is_saved = state, None, False
        self._timer.start()

    def set_speed(self, speed: float | None) -> None:
        self._thread.post_command(lambda _: setattr(self._thread.rate_limiter, "speed", speed))

    def apply_change(self, maze: Maze | None = None, settings: Mapping[str, Scalar] = {}) -> None:
        """Send `maze` and any changed `settings` to the run."""
        changed_settings = dict(settings.items() - self.settings.items())
        if maze or changed_settings:
            self.settings |= changed_settings
            self.is_modified, self.is_saved = True, False
            self._thread.post_command(lambda run: run.change(maze, changed_settings))

    def reactivate(self, settings: Mapping[str, Scalar], speed: float | None) -> None:
        """Make a stopped run resumable with `settings` at `speed`.

        This is a change even if no setting differs, so the convergence check restarts.
        """
        changed_settings = dict(settings.items() - self.settings.items())
        self.settings |= changed_settings
        self.pause()
        self.set_speed(speed)
        self._thread.post_command(lambda run: run.change(settings=changed_settings))
        self._set_active_state(RunState.PAUSED)

    def get_current_result(self) -> Result | None:
        """Wait for the thread and return the run's result so far, or None if the run failed."""
        results: list[Result] = []
        self._thread.post_command(lambda run: results.append(run.get_result()))
        # A failed run is closed, and its thread may be deleted before the next poll.
        wait_until("Waiting for the run", lambda: bool(results) or self.state is RunState.CLOSED)
        return results[0] if results else None

    def close(self, keep_result: bool) -> None:
        """Stop the thread without waiting for it. `keep_result` stores the final `result`."""
        self.state, self.result = RunState.CLOSED, None
        self._timer.stop()
        if keep_result:
            self._thread.post_command(lambda run: setattr(self, "result", run.get_result()))
        self._thread.stop()

    def join(self) -> None:
        self._thread.join()

    def _poll_snapshot(self) -> None:
        if self._thread.latest_snapshot is not self.snapshot:
            self.snapshot = self._thread.latest_snapshot
            self.snapshot_changed.emit()

    def _on_thread_idle(self, executed_count: int, result: Result | None) -> None:
        # The thread is not idle if commands are still queued.
        if executed_count == self._thread.posted_count and self.state in (
            RunState.RUNNING,
            RunState.PAUSED,
        ):
            self._timer.stop()
            self._poll_snapshot()
            self.state, self.result = RunState.STOPPED if result else RunState.PAUSED, result
            self.became_idle.emit()
