"""Replays the project's demonstrations on its maze, off the GUI thread."""

from __future__ import annotations  # evaluating field types would trigger the lazy imports

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from time import monotonic
from typing import NamedTuple, get_args

from PySide6.QtCore import QObject, Signal

from mazebench.core.errors import InputError
from mazebench.demonstrations.demonstration import Demonstration, Grading, Preference
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.jobs.modal_wait import wait_until
from mazebench.io.project import Project
from mazebench.worlds.maze import Maze
from mazebench.worlds.trajectory import Trajectory
lazy from mazebench.demonstrations.grades import Grader
lazy from mazebench.demonstrations.ranks import RankedDemonstration, rank_demonstrations
lazy from mazebench.demonstrations.replayer import Replayer

REPLAYING_MESSAGE = "Replaying the demonstrations"
PROGRESS_INTERVAL_SECONDS = 0.1
MAX_FLUSH_COUNT = 500  # more demonstrations never finish within the flush timeout
GRADINGS: tuple[Grading, ...] = get_args(Grading)


class ReplayRecord(NamedTuple):
    demonstration: Demonstration  # referenced so that the id in its cache key is not reused
    rollout: tuple[Trajectory, float] | None
    grades: dict[Grading, str]


def _get_cache_key(demonstration: Demonstration) -> object:
    """Key on the identity of the actions, which a new rank or stage keeps: comparing is slow."""
    return (
        id(demonstration.actions),
        demonstration.seed,
        demonstration.has_seed,
        demonstration.start,
        demonstration.world,
    )


@dataclass
class ReplayResults:
    entries: list[RankedDemonstration] = field(default_factory=list)  # best first
    # replayable ones only
    grades: dict[Grading, dict[RankedDemonstration, str]] = field(default_factory=dict)
    demonstrations: tuple[Demonstration, ...] = ()  # the replayable ones, in stored order
    preferences: tuple[Preference, ...] = ()


class ReplayEvaluator:
    """Replays and grades demonstrations on one maze, each once regardless of its rank."""

    def __init__(self, maze: Maze) -> None:
        self.maze = maze
        self._records: dict[object, ReplayRecord] = {}

    def evaluate_project(self, project: Project) -> Iterator[float | ReplayResults]:
        """Yield the completed fraction periodically, then the results for `project`."""
        demonstrations, last_report_time = project.demonstrations, monotonic()
        for index, demonstration in enumerate(demonstrations):
            self._get_record(demonstration)
            if monotonic() > last_report_time + PROGRESS_INTERVAL_SECONDS:
                last_report_time = monotonic()
                yield index / len(demonstrations)
        entries, get_rollout = (
            rank_demonstrations(self.maze, demonstrations, self._get_rollout),
            self._get_rollout,
        )
        entry_grades = {
            entry: self._get_record(entry.demonstration).grades
            for entry in entries
            if entry.episode
        }
        yield ReplayResults(
            entries,
            {
                grading: {entry: grades.get(grading, "") for entry, grades in entry_grades.items()}
                for grading in GRADINGS
            },
            tuple(filter(get_rollout, demonstrations)),
            tuple(
                preference
                for preference in project.preferences
                if get_rollout(preference.better) and get_rollout(preference.worse)
            ),
        )

    def _get_rollout(self, demonstration: Demonstration) -> tuple[Trajectory, float] | None:
        return self._get_record(demonstration).rollout

    def _get_record(self, demonstration: Demonstration) -> ReplayRecord:
        if (key := _get_cache_key(demonstration)) not in self._records:
            replayer, grader = self._replayer_and_grader
            rollout = replayer.replay(demonstration)
            grades: dict[Grading, str] = {}
            if rollout and grader.is_applicable:
                grades = {
                    grading: grader.grade_episode(rollout[0], grading) for grading in GRADINGS
                }
            self._records[key] = ReplayRecord(demonstration, rollout, grades)
        return self._records[key]

    @cached_property
    def _replayer_and_grader(self) -> tuple[Replayer, Grader]:
        return Replayer(self.maze), Grader(self.maze)


class ReplayCache(QObject):
    """The replay results of the open project, computed on first access."""

    progress_changed = Signal(float)
    finished = Signal()  # emitted only if `is_pending` was true

    def __init__(self, parent: QObject, project: Project) -> None:
        super().__init__(parent)
        self._job_runner, self._evaluator = LatestJobRunner(self), ReplayEvaluator(project.maze)
        self.set_project(project)

    def set_project(self, project: Project) -> None:
        if project.maze is not self._evaluator.maze:
            self._evaluator = ReplayEvaluator(project.maze)
        self._project, self._is_deferred = project, False
        self._is_stale = bool(project.demonstrations or project.preferences)
        self._results = None if self._is_stale else ReplayResults()
        self._job_runner.cancel()

    @property
    def is_pending(self) -> bool:
        """Whether the results are still being computed. Reading it starts the job if needed."""
        if self._is_stale:
            self._is_stale = False
            self._job_runner.stream_items(
                partial(self._evaluator.evaluate_project, self._project), self._on_job_update
            )
            if len(self._project.demonstrations) <= MAX_FLUSH_COUNT:
                self._job_runner.flush_results()
            self._is_deferred = self._job_runner.is_busy
        return self._is_deferred and self._job_runner.is_busy

    def _on_job_update(self, update: float | ReplayResults) -> None:
        if not isinstance(update, ReplayResults):
            self.progress_changed.emit(update)
            return
        self._results, was_deferred, self._is_deferred = update, self._is_deferred, False
        if was_deferred:
            self.finished.emit()

    @property
    def current_results(self) -> ReplayResults:
        """The results, or empty ones while they are pending."""
        return (not self.is_pending and self._results) or ReplayResults()

    def wait_for_results(self) -> ReplayResults:
        wait_until(REPLAYING_MESSAGE, lambda: not self.is_pending)
        if not self._results:
            raise InputError("the demonstrations could not be replayed")
        return self._results

    @property
    def replayable_count(self) -> int:
        """The number of replayable demonstrations; while pending, the number of all of them."""
        return len(
            self._project.demonstrations if self.is_pending else self.current_results.demonstrations
        )
