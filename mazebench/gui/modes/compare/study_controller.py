"""Runs a study for the window, and holds its output directory, progress and results."""

from __future__ import annotations  # evaluating field types would trigger the lazy imports

from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Event
from time import monotonic
from typing import NamedTuple

from platformdirs import user_documents_path
from PySide6.QtCore import QObject, Signal

from mazebench.core.formatting import format_count, slugify
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
lazy from mazebench.experiments.plan import Plan
lazy from mazebench.experiments.result_table import ResultTable
lazy from mazebench.experiments.runner import run_study


class StudyStatus(NamedTuple):
    message: str
    result_table: ResultTable | None = None
    output_directory: Path | None = None
    is_running: bool = True
    has_report: bool = False


class StudyController(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._job_runner, self._cancel_event = LatestJobRunner(self), Event()
        self.status = StudyStatus("", is_running=False)

    def start(self, create_plan: Callable[[], Plan], jobs: int | None, cluster: str | None) -> None:
        """Run the plan from `create_plan` on `jobs` workers, or on the Dask `cluster`."""
        self._cancel_event.clear()
        previous = self.status  # stays displayed if the plan is invalid
        self._set_status(
            previous._replace(message="opening the worlds", is_running=True, has_report=False)
        )
        self._job_runner.stream_latest(
            lambda: self._execute_study(previous, create_plan, jobs, cluster), self._set_status
        )

    def clear(self) -> None:
        self._set_status(StudyStatus("", is_running=False))

    def cancel(self) -> None:
        self._cancel_event.set()

    def _execute_study(
        self,
        status: StudyStatus,
        create_plan: Callable[[], Plan],
        jobs: int | None,
        cluster: str | None,
    ) -> Iterator[StudyStatus]:
        """Yield each status. The directory is named by the plan's hash, so a rerun resumes."""
        start_time, resumed_count = monotonic(), None
        try:
            plan = create_plan()
            name = f"{slugify(plan.study.title)}-{plan.fingerprint[:8]}"
            output_directory = user_documents_path() / "mazebench studies" / name
            is_cancelled = self._cancel_event.is_set
            for result_table, message in run_study(
                plan, output_directory, jobs=jobs, cluster=cluster, is_cancelled=is_cancelled
            ):
                resumed_count = (
                    result_table.completed_count if resumed_count is None else resumed_count
                )
                yield (
                    status := StudyStatus(message, result_table.create_snapshot(), output_directory)
                )
        except Exception:
            yield status._replace(message="", is_running=False)
            raise
        done_text, failed_text = (
            format_count(result_table.completed_count, "run"),
            f", {len(result_table.errors):,} failed",
        )
        message = (
            f"{done_text}{failed_text * bool(result_table.errors)}, in "
            f"{monotonic() - start_time:.1f} s"
        )
        if resumed_count:
            message += f"; {resumed_count:,} from before"
        if is_cancelled():
            message = f"cancelled after {done_text}; run it to go on"
        yield status._replace(message=message, is_running=False, has_report=not is_cancelled())

    def _set_status(self, status: StudyStatus) -> None:
        self.status = status
        self.changed.emit()
