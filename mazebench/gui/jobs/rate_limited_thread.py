"""Advances a run or a race at the selected speed. The GUI polls `latest_snapshot`."""

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import get_ident
from time import perf_counter
from types import FrameType
from typing import Protocol

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from mazebench.algorithms.base import Progress
from mazebench.gui.jobs.thread_interrupt import find_agent_frame, interrupt_thread
from mazebench.worlds.maze import MAX_STEPS

FRAME_SECONDS = 1 / 40
GRACE_MS = 5000  # grace period for a call of user code after `stop`
LIMITED_SNAPSHOT_FRACTION, UNLIMITED_SNAPSHOT_FRACTION = (
    1 / 4,
    1 / 30,
)  # of the time, spent on snapshots


class RateLimiter:
    """Computes the steps that are due: those requested, or those accrued at `speed`."""

    def __init__(self, speed: float | None) -> None:
        self.speed = speed  # steps per second; None is unlimited
        self.is_running = False
        self.steps = self.episodes = 0
        self._consumed_until = 0.0

    @property
    def has_work(self) -> bool:
        return bool(self.is_running or self.steps or self.episodes)

    @property
    def is_rate_limited(self) -> bool:
        return self.is_running and self.speed is not None

    def set_running(self, is_running: bool) -> None:
        self.is_running, self.steps, self.episodes = is_running, 0, 0
        self._consumed_until = perf_counter()

    def request_steps(self, steps: int, episodes: int) -> None:
        self.is_running, self.steps, self.episodes = (
            False,
            self.steps + steps,
            self.episodes + episodes,
        )

    def get_due_counts(self) -> tuple[int, int]:
        """Return the maximum numbers of steps and of episodes to run now."""
        if self.episodes:
            return MAX_STEPS, self.episodes
        if not self.is_running or self.speed is None:
            return self.steps or MAX_STEPS, MAX_STEPS
        # Limit the backlog, so that a slow learner does not accumulate steps.
        now = perf_counter()
        self._consumed_until = max(self._consumed_until, now - 4 * FRAME_SECONDS - 1 / self.speed)
        return int((now - self._consumed_until) * self.speed), MAX_STEPS

    def record_progress(self, steps: int, episodes: int) -> None:
        """Deduct completed `steps` and `episodes` from those that are due."""
        if self.episodes:
            self.episodes = max(self.episodes - episodes, 0)
        elif self.steps:
            self.steps = max(self.steps - steps, 0)
        elif self.speed:
            self._consumed_until = min(self._consumed_until + steps / self.speed, perf_counter())


class Steppable(Protocol):
    """A run, or a race."""

    def get_progress(self) -> Progress: ...

    def advance(self, steps: int, episodes: int) -> int: ...


class RateLimitedThread[Subject: Steppable, SnapshotT](QThread):
    """The GUI thread accesses the subject and `rate_limiter` only through `post_command`."""

    became_idle = Signal(int, object)  # executed command count; the result if finished
    failed = Signal(object)

    def __init__(self, parent: QObject, speed: float | None, last_step: int) -> None:
        super().__init__(parent)
        self.rate_limiter = RateLimiter(speed)
        self.latest_snapshot: SnapshotT | None = None
        self.posted_count = self._executed_count = 0
        self._subject: Subject | None = None
        self._last_step = last_step
        self._commands: SimpleQueue[Callable[[Subject], object]] = SimpleQueue()
        self._next_snapshot_time = 0.0
        self._has_unpublished_changes = False
        self._thread_id = 0
        self._agent_frame: FrameType | None = None

    def _create_subject(self) -> Subject:
        raise NotImplementedError

    def _take_snapshot(self, subject: Subject) -> SnapshotT:
        raise NotImplementedError

    def _get_final_state(self, subject: Subject) -> tuple[SnapshotT, object]:
        """Return the final snapshot and the result."""
        raise NotImplementedError

    def post_command(self, command: Callable[[Subject], object]) -> None:
        """Queue `command`, to be called with the subject on this thread."""
        self.posted_count += 1
        self._commands.put(command)

    def stop(self) -> None:
        """Stop after the queued commands, without waiting."""
        self.post_command(lambda _: self.requestInterruption())
        grace_timer = QTimer(self, interval=GRACE_MS)
        grace_timer.timeout.connect(self._interrupt_if_stuck)
        grace_timer.start()
        self._agent_frame = find_agent_frame(self._thread_id)

    def join(self) -> None:
        while not self.wait(GRACE_MS):
            self._interrupt_if_stuck()

    def _interrupt_if_stuck(self) -> None:
        """Interrupt only a call of user code that was already running at the previous check."""
        previous_frame, self._agent_frame = (
            self._agent_frame,
            find_agent_frame(self._thread_id) if self.isRunning() else None,
        )
        if previous_frame and previous_frame is self._agent_frame:
            interrupt_thread(self._thread_id)

    def run(self) -> None:
        self._thread_id = get_ident()
        try:
            self._subject = self._create_subject()
            self._run_loop(self._subject)
        except (Exception, SystemExit) as error:
            self.failed.emit(error)

    def _run_loop(self, subject: Subject) -> None:
        self.latest_snapshot = self._take_snapshot(subject)
        self._execute_commands(subject, timeout=None)
        while not self.isInterruptionRequested():
            if self.rate_limiter.has_work and not self._is_finished(subject):
                is_caught_up = self._run_slice(subject)
                self._execute_commands(subject, timeout=FRAME_SECONDS if is_caught_up else 0)
            elif self._commands.empty():
                self._enter_idle(subject)
                self._execute_commands(subject, timeout=None)
            else:
                self._execute_commands(subject, timeout=0)

    def _is_finished(self, subject: Subject) -> bool:
        progress = subject.get_progress()
        return progress.stop is not None or progress.steps >= self._last_step

    def _execute_commands(self, subject: Subject, timeout: float | None) -> None:
        with suppress(Empty):
            while not self.isInterruptionRequested():
                self._commands.get(timeout=timeout)(subject)
                self._executed_count += 1
                self._has_unpublished_changes, timeout = True, 0

    def _run_slice(self, subject: Subject) -> bool:
        """Run the due steps, up to one slice. Return whether a rate-limited run has caught up."""
        (steps, episodes), before = self.rate_limiter.get_due_counts(), subject.get_progress()
        steps_taken = (
            subject.advance(min(steps, self._last_step - before.steps), episodes) if steps else 0
        )
        self.rate_limiter.record_progress(
            steps_taken, subject.get_progress().episodes - before.episodes
        )
        self._has_unpublished_changes |= steps > 0
        if (
            self._has_unpublished_changes
            and self.rate_limiter.has_work
            and perf_counter() >= self._next_snapshot_time
        ):
            self._publish_snapshot(subject)
        return self.rate_limiter.is_rate_limited and steps_taken == steps

    def _publish_snapshot(self, subject: Subject) -> None:
        start_time, fraction = (
            perf_counter(),
            LIMITED_SNAPSHOT_FRACTION
            if self.rate_limiter.is_rate_limited
            else UNLIMITED_SNAPSHOT_FRACTION,
        )
        self.latest_snapshot, self._has_unpublished_changes = self._take_snapshot(subject), False
        self._next_snapshot_time = start_time + min(
            max(FRAME_SECONDS, (perf_counter() - start_time) / fraction), 2
        )

    def _enter_idle(self, subject: Subject) -> None:
        self.latest_snapshot, result = (
            self._get_final_state(subject)
            if self._is_finished(subject)
            else (self._take_snapshot(subject), None)
        )
        self.became_idle.emit(self._executed_count, result)
