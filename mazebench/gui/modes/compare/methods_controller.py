"""Runs every inverse method on the project's demonstrations, and holds the results."""

from __future__ import annotations  # evaluating field types would trigger the lazy imports

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from mazebench import api
from mazebench.core.errors import InputError
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.project.document import Document
from mazebench.io.project import Project
from mazebench.worlds.maze import Cell, Maze
from mazebench.worlds.tiles import Tile
lazy from mazebench.training.method_comparison import MethodComparison, MethodResult

INPUT_FIELDS = "maze", "settings", "seed", "demonstrations", "preferences"


class ProgressUpdate(NamedTuple):
    comparison: MethodComparison
    method_results: list[MethodResult]
    edited_maze: Maze | None
    message: str  # empty when finished


def _iter_updates(
    comparison: MethodComparison, messages: Iterator[str], edited_maze: Maze | None = None
) -> Iterator[ProgressUpdate]:
    for message in messages:
        yield ProgressUpdate(
            comparison, comparison.sides, edited_maze or comparison.edited, message
        )
    yield ProgressUpdate(comparison, comparison.sides, comparison.edited, "")


def _train_all_methods(project: Project) -> Iterator[ProgressUpdate]:
    comparison = api.create_method_comparison(project, None, None, {})
    return _iter_updates(comparison, comparison.train_methods())


class MethodsController(QObject):
    """A change to any of the project's INPUT_FIELDS clears the results."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document, self._project = document, document.project
        self._job_runner = LatestJobRunner(self)
        self.progress: ProgressUpdate | None = None
        self.is_after_edit = False  # whether the edited maze is displayed
        document.changed.connect(self._on_document_changed)

    @property
    def is_running(self) -> bool:
        return self._job_runner.is_busy and not (self.progress and not self.progress.message)

    @property
    def method_results(self) -> list[MethodResult]:
        return self.progress.method_results if self.progress else []

    @property
    def maze(self) -> Maze:
        edited = self.progress.edited_maze if self.progress and self.is_after_edit else None
        return edited or self._document.maze

    def get_missing_requirement(self) -> str | None:
        """Return why the methods cannot run, or None."""
        return self._document.maze.get_missing_requirement() or (
            None
            if self._document.replay_cache.replayable_count
            else "record demonstrations in Play first"
        )

    def start_training(self) -> None:
        if missing_requirement := self.get_missing_requirement():
            raise InputError(missing_requirement)
        project, self.progress = self._document.get_replayable_project(), None
        self._job_runner.stream_latest(lambda: _train_all_methods(project), self._on_progress)
        self.changed.emit()

    def cancel(self) -> None:
        """Cancel the job. Finished methods keep their results, and the maze stays editable."""
        self._job_runner.cancel()
        if self.progress:
            comparison = self.progress.comparison
            self._on_progress(ProgressUpdate(comparison, comparison.sides, comparison.edited, ""))
        self.changed.emit()

    def set_after_edit(self, is_after_edit: bool) -> None:
        self.is_after_edit = is_after_edit
        self.changed.emit()

    def toggle_wall(self, cell: Cell) -> None:
        """Toggle a wall at `cell` of the edited maze; ignored until training has finished."""
        if not self.progress or self.is_running:
            return
        comparison, tiles, original_tiles = (
            self.progress.comparison,
            np.array(self.maze.tiles),
            self._document.maze.tiles,
        )
        tiles[cell] = (
            Tile.WALL
            if tiles[cell] != Tile.WALL
            else original_tiles[cell] * (original_tiles[cell] != Tile.WALL)
        )
        if not (edited := comparison.maze.replace_fields(tiles=tiles)).get_missing_requirement():
            self.progress = self.progress._replace(edited_maze=edited, message="solving")
            self._job_runner.stream_latest(
                lambda: _iter_updates(comparison, comparison.apply_edit(edited), edited),
                self._on_progress,
            )
            self.changed.emit()

    def _on_progress(self, progress: ProgressUpdate) -> None:
        finished, self.progress = progress.method_results[len(self.method_results) :], progress
        if finished:
            self._document.add_runs(*(method_result.result for method_result in finished))
        self.changed.emit()

    def _on_document_changed(self) -> None:
        previous, self._project = self._project, self._document.project
        if any(getattr(previous, name) != getattr(self._project, name) for name in INPUT_FIELDS):
            self.progress = None
            self._job_runner.cancel()
        self.changed.emit()
