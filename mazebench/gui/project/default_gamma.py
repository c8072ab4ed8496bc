"""Keeps the open maze's default γ up to date, without solving the maze on the GUI thread."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from mazebench.evaluation.default_gamma import choose_gamma, estimate_gamma, requires_solving
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.jobs.modal_wait import run_with_progress
from mazebench.worlds.maze import Maze


class DefaultGamma(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.value = 0.0  # lags behind an edit until the new maze is solved
        self._maze: Maze | None = None
        self._job_runner = LatestJobRunner(self)

    def set_maze(self, maze: Maze, is_edit: bool) -> None:
        """Update `value` for `maze`. If `is_edit`, keep the old value until it is solved."""
        self._job_runner.cancel()
        self._maze, is_pending = maze, requires_solving(maze)
        if not (is_pending and is_edit):
            self.value = estimate_gamma(maze)
        if is_pending:
            self._job_runner.submit_job(partial(choose_gamma, maze), self._set_value)

    def wait_until_solved(self) -> None:
        """Wait until `choose_gamma` has the current maze in its cache, as a new run needs."""
        if self._maze and requires_solving(self._maze):
            self._set_value(
                run_with_progress("Solving the maze", partial(choose_gamma, self._maze))
            )

    def _set_value(self, value: float) -> None:
        if value != self.value:
            self.value = value
            self.changed.emit()
