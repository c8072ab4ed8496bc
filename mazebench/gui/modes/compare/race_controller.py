"""Controls the open project's race, and holds its latest state."""

from PySide6.QtCore import QObject, QTimer, Signal

from mazebench.core.errors import InputError
from mazebench.gui.modes.compare.algorithm_list import AlgorithmList
from mazebench.gui.modes.compare.race_thread import RaceState, RaceThread
from mazebench.gui.modes.train.live_run import FRAME_MS
from mazebench.gui.modes.train.train_controller import get_default_speed
from mazebench.gui.project.document import Document
from mazebench.training.result import Result
lazy from mazebench.training.race import Clock

INPUT_FIELDS = "maze", "race", "settings", "seed", "demonstrations", "preferences"
BACKUPS_PER_STEP = 10  # for the default speed


class RaceController(QObject):
    """A change to any of the project's INPUT_FIELDS resets the race."""

    changed = Signal()
    advanced = Signal()

    def __init__(self, document: Document, algorithm_list: AlgorithmList) -> None:
        super().__init__(document)
        self._document, self._algorithm_list = document, algorithm_list
        self._thread: RaceThread | None = None
        self._project = document.project
        self._speeds: dict[float | None, float | None] = {}
        self.clock: Clock = "steps"
        self.race_state: RaceState | None = None
        self.is_running = self.is_finished = False
        self._timer = QTimer(self, interval=FRAME_MS)
        self._timer.timeout.connect(self._poll_state)
        document.changed.connect(self._on_document_changed)

    @property
    def has_started(self) -> bool:
        return self._thread is not None

    @property
    def _default_speed(self) -> float | None:
        speeds = [
            get_default_speed(self._document.maze, algorithm)
            for algorithm in self._algorithm_list.algorithms
        ]
        if not all(speeds):
            return None
        return max(filter(None, speeds)) * (BACKUPS_PER_STEP if self.clock == "backups" else 1)

    @property
    def speed(self) -> float | None:
        return self._speeds.get(self._default_speed, self._default_speed)

    def get_incompatibility(self) -> str | None:
        """Return why the race cannot start, or None."""
        if self._document.replay_cache.is_pending:
            return None  # starting the race waits for the replays, and reports any error then
        try:
            return (
                None
                if len(self._algorithm_list.create_run_configs()) > 1
                else "a race needs two entrants"
            )
        except InputError as error:
            return str(error)

    def get_warning(self) -> str | None:
        return next(
            filter(
                None,
                (algorithm.get_outdated_warning() for algorithm in self._algorithm_list.algorithms),
            ),
            None,
        )

    def set_speed(self, speed: float | None) -> None:
        self._speeds[self._default_speed] = speed
        if thread := self._thread:
            thread.post_command(lambda _: setattr(thread.rate_limiter, "speed", speed))

    def set_clock(self, clock: Clock) -> None:
        if clock != self.clock:
            self.clock = clock
            self.reset()

    def set_running(self, is_running: bool = True) -> None:
        thread = self._ensure_thread()
        thread.post_command(lambda _: thread.rate_limiter.set_running(is_running))
        self.is_running = is_running
        self.changed.emit()

    def pause(self) -> None:
        if self.is_running:
            self.set_running(False)

    def step(self) -> None:
        thread = self._ensure_thread()
        thread.post_command(lambda _: thread.rate_limiter.request_steps(1, 0))
        self.is_running = False
        self.changed.emit()

    def reset(self) -> None:
        """Discard the race, without waiting for its thread to stop."""
        if thread := self._thread:
            thread.stop()
        self._thread, self.race_state, self.is_running, self.is_finished = None, None, False, False
        self._timer.stop()
        self.changed.emit()
        self.advanced.emit()

    @property
    def unsaved_results(self) -> list[Result]:
        """The results of the finished lanes that are not yet among the project's runs."""
        saved_ids = set(map(id, self._document.project.runs))
        results = (
            status.result for status in (self.race_state.lane_statuses if self.race_state else ())
        )
        return [result for result in results if result and id(result) not in saved_ids]

    def close(self) -> None:
        self.reset()
        for thread in self.findChildren(RaceThread):
            thread.join()

    def _ensure_thread(self) -> RaceThread:
        if self.is_finished or not self._thread:
            self._document.default_gamma.wait_until_solved()
            self.reset()
            self._thread = RaceThread(
                self, self._algorithm_list.create_run_configs(), self.clock, self.speed
            )
            self._thread.became_idle.connect(self._on_thread_idle)
            self._thread.failed.connect(self._on_thread_failed)
            self._thread.finished.connect(self._on_thread_finished)
            self._thread.start()
        self._timer.start()
        return self._thread

    def _poll_state(self) -> None:
        if self._thread and self._thread.latest_snapshot is not self.race_state:
            self.race_state = self._thread.latest_snapshot
            self.advanced.emit()

    def _on_thread_idle(self, executed_count: int, is_finished: bool | None) -> None:
        if (
            (thread := self._thread)
            and self.sender() is thread
            and executed_count == thread.posted_count
        ):
            self._timer.stop()
            self.is_running, self.is_finished = False, bool(is_finished)
            self._poll_state()
            self.changed.emit()

    def _on_thread_failed(self, error: Exception) -> None:
        if self.sender() is self._thread:
            self.reset()
            raise error

    def _on_thread_finished(self) -> None:
        thread = self.sender()
        assert isinstance(thread, RaceThread)
        thread.wait()
        thread.deleteLater()

    def _on_document_changed(self) -> None:
        previous, self._project = self._project, self._document.project
        if any(getattr(previous, name) != getattr(self._project, name) for name in INPUT_FIELDS):
            self.reset()
        else:
            self.changed.emit()
