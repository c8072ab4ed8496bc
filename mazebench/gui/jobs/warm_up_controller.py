"""Runs the warm-up in the background, and displays its progress."""

from PySide6.QtCore import QObject

from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.jobs.warm_up import (
    WARM_UP_STAGE_COUNT,
    warm_up_driving,
    warm_up_heading,
    warm_up_kernels,
)
from mazebench.gui.project.document import Document
from mazebench.gui.status_bar import StatusBar
from mazebench.gui.widgets.task_box import TaskBox


class WarmUpController(QObject):
    def __init__(self, document: Document, status_bar: StatusBar, task_box: TaskBox) -> None:
        super().__init__(document)
        self._document, self._status_bar, self._task_box = document, status_bar, task_box
        self._started_jobs: set[object] = set()
        status_bar.set_warm_up_stage(0)
        LatestJobRunner(self).stream_items(warm_up_kernels, self._on_job_update)

    def _on_job_update(self, update: int | list[str]) -> None:
        if isinstance(update, list):
            self._task_box.set_task_ids(update)
            return
        self._status_bar.set_warm_up_stage(update)
        if update == WARM_UP_STAGE_COUNT:
            self._document.maze_changed.connect(self._warm_up_current_world)
            self._warm_up_current_world()

    def _warm_up_current_world(self) -> None:
        """Warm up heading or driving worlds when one is first opened."""
        maze = self._document.maze
        job = warm_up_heading if maze.has_heading else warm_up_driving if maze.vehicle else None
        if job and job not in self._started_jobs:
            self._started_jobs.add(job)
            LatestJobRunner(self).stream_items(job, lambda _: None)
