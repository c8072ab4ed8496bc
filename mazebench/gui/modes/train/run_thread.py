"""One run on a rate-limited thread."""

from PySide6.QtCore import QObject

from mazebench.algorithms.base import Snapshot
from mazebench.gui.jobs.rate_limited_thread import RateLimitedThread
from mazebench.training.result import Result
from mazebench.training.run_config import RunConfig
lazy from mazebench.training.run import Run


class RunThread(RateLimitedThread["Run", Snapshot]):
    def __init__(
        self, parent: QObject, run_config: RunConfig, speed: float | None, last_step: int
    ) -> None:
        super().__init__(parent, speed, last_step)
        self._initial_config = run_config

    @property
    def run_config(self) -> RunConfig:
        """The run's configuration, including the changes applied so far."""
        return self._subject.run_config if self._subject else self._initial_config

    def _create_subject(self) -> Run:
        return Run(self._initial_config)

    def _take_snapshot(self, run: Run) -> Snapshot:
        return run.get_snapshot()

    def _get_final_state(self, run: Run) -> tuple[Snapshot, Result]:
        result = run.get_result()
        return result.snapshot, result
