"""Seeks to an earlier episode of the displayed run."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, Signal

from mazebench.algorithms.base import Snapshot
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.training.run_config import RunConfig
lazy from mazebench.training.run_seeker import RunSeeker


class SeekController(QObject):
    changed = Signal()

    def __init__(self, train_controller: TrainController) -> None:
        super().__init__(train_controller)
        self._train_controller = train_controller
        self._job_runner = LatestJobRunner(self)
        self._rewind: RunSeeker | None = None  # used only by the worker thread
        self._source_result: object = None  # the selected result when the seek began
        self.target_episode: int | None = None
        self.reached_episode = 0
        self.snapshot: Snapshot | None = None
        train_controller.advanced.connect(self.end_seek)
        train_controller.display_changed.connect(self._on_display_changed)

    def seek_episode(self, episode: int) -> None:
        """Recompute the displayed run up to `episode` in the background, pausing a live run."""
        train_controller = self._train_controller
        run_config = train_controller.displayed_config
        if (
            not (run_config and train_controller.displayed_snapshot)
            or episode >= train_controller.displayed_snapshot.progress.episodes
        ):
            self.end_seek()
            return
        if train_controller.is_running and not train_controller.selected_result:
            train_controller.pause_run()
        self.target_episode, self._source_result, self.reached_episode = (
            episode,
            train_controller.selected_result,
            0,
        )
        self._job_runner.stream_items(
            lambda: self._replay_to_episode(run_config, episode), self._on_job_update
        )
        self.changed.emit()

    def end_seek(self) -> None:
        self._job_runner.cancel()
        if self.target_episode is not None:
            self.target_episode = self.snapshot = self._source_result = None
            self.changed.emit()

    def _on_display_changed(self) -> None:
        if (
            self._train_controller.selected_result is not self._source_result
            or not self._train_controller.displayed_snapshot
        ):
            self.end_seek()

    def _replay_to_episode(self, run_config: RunConfig, episode: int) -> Iterator[int | Snapshot]:
        if not self._rewind or self._rewind.run_config is not run_config:
            self._rewind = RunSeeker(run_config)
        for progress in self._rewind.seek_episode(episode):
            yield progress.episodes
        yield self._rewind.run.get_snapshot()

    def _on_job_update(self, update: int | Snapshot) -> None:
        if isinstance(update, Snapshot):
            self.snapshot, self.reached_episode = update, update.progress.episodes
        else:
            self.reached_episode = update
        self.changed.emit()
