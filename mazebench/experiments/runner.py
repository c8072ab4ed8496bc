"""Execution of a study, shared by the GUI, the command line and the API."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from mazebench.core.errors import InputError
from mazebench.core.formatting import format_count, format_duration
from mazebench.experiments import report, tables
from mazebench.experiments.output_directory import REPORT_FILENAME, open_output_directory
from mazebench.experiments.plan import Plan
from mazebench.experiments.result_table import ResultTable
from mazebench.experiments.spec import find_study_file, read_study
from mazebench.experiments.worker_pool import WorkerPool
from mazebench.experiments.world_loader import Recording
from mazebench.io.filesystem import add_error_context

PathArgument = str | PathLike[str]


class ProgressUpdate(NamedTuple):
    results: ResultTable
    message: str


@dataclass(frozen=True, eq=False)
class StudyResult:
    folder: Path
    rows: list[dict[str, object]]  # one per condition
    failures: list[dict[str, object]]
    notes: list[str]

    @classmethod
    def from_results(cls, results: ResultTable, output_directory: Path) -> StudyResult:
        failures: list[dict[str, object]] = [
            {
                **tables.get_levels_by_column(results.plan.conditions[index]),
                "seed": seed,
                "error": error_message,
            }
            for (index, seed), error_message in sorted(results.errors.items())
        ]
        return cls(output_directory, tables.create_summary(results), failures, results.notes)

    @property
    def report(self) -> Path:
        return self.folder / REPORT_FILENAME


def load_plan(
    study: PathArgument, demos: Sequence[PathArgument] = (), seeds: int | None = None
) -> Plan:
    """Return the plan of `study`, a built-in name or a path.

    `demos` are demonstration files, and `seeds` overrides the study's seed count.
    """
    path = find_study_file(study)
    spec, recordings = (
        read_study(path),
        [Recording.from_argument(str(demo_file)) for demo_file in demos],
    )
    with add_error_context(study):
        spec = spec if seeds is None else spec.replace_fields(seeds=seeds)
        return Plan.from_study(spec, path.parent, recordings)


def get_default_output_directory(study: PathArgument) -> Path:
    """Return the output directory for `study`: itself if it is one, so that it is resumed."""
    is_output_directory = find_study_file(study).parent == Path(study)
    return Path(study) if is_output_directory else Path(f"{Path(study).stem}-results")


def study(
    study: PathArgument,
    *,
    out: PathArgument | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    demos: PathArgument | Sequence[PathArgument] = (),
    seeds: int | None = None,
    force: bool = False,
) -> StudyResult:
    """Run or resume `study`, a built-in name or a path, and return its results.

    `out` is the output directory. `jobs` limits the local workers; `cluster` is the address of a
    Dask scheduler. `demos` are demonstration files, and `seeds` overrides the seed count. `force`
    restarts in a directory that already has a study's results.
    """
    plan = load_plan(study, [demos] if isinstance(demos, str | PathLike) else demos, seeds)
    output_directory = Path(out or get_default_output_directory(study))
    last_updates = deque(
        run_study(plan, output_directory, jobs=jobs, cluster=cluster, force=force), maxlen=1
    )
    return StudyResult.from_results(last_updates[0].results, output_directory)


def run_study(
    plan: Plan,
    output_directory: Path,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    force: bool = False,
    is_cancelled: Callable[[], bool] = bool,
) -> Iterator[ProgressUpdate]:
    """Execute `plan`, write its report to `output_directory`, and yield progress updates.

    `jobs`, `cluster` and `force` are as in `study`. If `is_cancelled` returns true, it stops and
    leaves a resumable directory.
    """
    if not (jobs is None or (isinstance(jobs, int) and jobs > 0)):
        raise InputError(f'jobs must be a whole number from 1 up, not "{jobs}"')
    if jobs and cluster:
        raise InputError("jobs limits local workers and has no effect on a cluster; leave it out")
    with open_output_directory(plan, output_directory, force) as (store, files):
        results = ResultTable(plan, files.notes)
        results.add_records(store.read_records())
        yield ProgressUpdate(results, _format_progress(results))
        baseline: tuple[float, int] | None = None  # the time and the run count at the first result
        with closing(
            WorkerPool(plan, results.get_pending_tasks(), is_cancelled).run_tasks(jobs, cluster)
        ) as batches:
            for records in batches:
                store.add_records(records)
                results.add_records(records)
                baseline = baseline or (
                    (perf_counter(), results.completed_count) if records else None
                )
                yield ProgressUpdate(
                    results, _format_progress(results) + _format_remaining_time(results, baseline)
                )
        for message in report.write_report(results, files):
            if is_cancelled():
                return
            yield ProgressUpdate(results, message)


def _format_progress(results: ResultTable) -> str:
    failed = f", {len(results.errors):,} failed" * bool(results.errors)
    return f"{results.completed_count:,} of {format_count(results.plan.run_count, 'run')}{failed}"


def _format_remaining_time(results: ResultTable, baseline: tuple[float, int] | None) -> str:
    """Extrapolate from `baseline`, which excludes the startup time."""
    if not (baseline and baseline[1] < results.completed_count < results.plan.run_count):
        return ""
    seconds_per_run = (perf_counter() - baseline[0]) / (results.completed_count - baseline[1])
    return (
        " · "
        f"{format_duration(seconds_per_run * (results.plan.run_count - results.completed_count))} "
        "left"
    )
