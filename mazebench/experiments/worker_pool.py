"""Execution of a study's runs: in process while that is fastest, or on joblib or Dask workers."""

import gc
import os
import sys
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing import parent_process
from time import perf_counter
from typing import NamedTuple
from warnings import filterwarnings

lazy from joblib import cpu_count
lazy from joblib.externals.loky import ProcessPoolExecutor

from mazebench.algorithms import registry
from mazebench.algorithms.spec import PluginSource
from mazebench.core.errors import InputError
from mazebench.experiments.condition import Condition
from mazebench.experiments.measures import RunRecord
from mazebench.experiments.plan import Plan

REPORT_INTERVAL_SECONDS = 0.25  # also the target duration of a batch
MIN_PARALLEL_SECONDS = 3.0  # of remaining work; a worker takes over a second to start
IDLE_TIMEOUT_SECONDS = 20  # after which the worker of a killed study exits
SINGLE_THREAD_ENV = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)
WORKER_DIED_MESSAGE = "its worker died: the learner crashed Python, or ran out of memory"
Task = tuple[int, int]  # condition index and seed


class Batch(NamedTuple):
    runs: list[tuple[Condition, int, int]]
    curves: Collection[str] | None
    sources: Sequence[PluginSource]


def run_batch(batch: Batch) -> tuple[list[RunRecord], float]:
    """Run `batch` on a worker; return its records and the elapsed seconds.

    Runs are aborted if the parent process is killed.
    """
    for source in batch.sources:
        registry.load_plugin(source, replace=True)  # a worker may have served another study
    start_time, is_orphaned, records = perf_counter(), partial(_is_orphaned, os.getppid()), []
    for condition, condition_index, seed in batch.runs:
        records.append(condition.execute_run(condition_index, seed, batch.curves, is_orphaned))
    return list(filter(None, records)), perf_counter() - start_time


def _is_orphaned(parent_id: int) -> bool:
    if sys.platform == "win32":  # where an orphan keeps its parent's id
        return (parent := parent_process()) is not None and not parent.is_alive()
    return os.getppid() != parent_id


class WorkerPool:
    def __init__(self, plan: Plan, tasks: Sequence[Task], is_cancelled: Callable[[], bool]) -> None:
        self._plan, self._tasks, self._is_cancelled = plan, deque(tasks), is_cancelled
        self._retry_tasks: deque[Task] = deque()  # were in flight when a worker died
        self._batch_size = 1

    def run_tasks(self, jobs: int | None, cluster: str | None) -> Generator[list[RunRecord]]:
        """Yield the new run records, possibly none, several times per second.

        Use at most `jobs` local workers, or the Dask scheduler at `cluster`.
        """
        jobs = min(jobs or cpu_count(), len(self._tasks))
        # User code may crash or hang, so it runs in a worker, which can be killed.
        has_user_code = any(
            registry.get_algorithm(spec.algorithm).is_plugin for spec in self._plan.study.algorithms
        )
        if not (cluster or has_user_code):
            yield from self._run_in_process(is_serial=jobs == 1)
        open_executor = (
            partial(_open_cluster_executor, cluster)
            if cluster
            else partial(_open_local_executor, jobs)
        )
        while (self._tasks or self._retry_tasks) and not self._is_cancelled():
            with open_executor() as (executor, worker_count, crash_error):
                yield from self._run_on_executor(executor, worker_count, crash_error)

    def _run_in_process(self, is_serial: bool) -> Iterator[list[RunRecord]]:
        """Run tasks here until workers would be faster, or all of them if `is_serial`."""
        tasks, task_count, records = self._tasks, len(self._tasks), []
        start_time = last_report_time = 0.0

        def should_stop() -> bool:
            nonlocal start_time
            start_time = (
                start_time or perf_counter()
            )  # from the first slice, to exclude import time
            elapsed_seconds = perf_counter() - start_time
            remaining_seconds = elapsed_seconds / max(task_count - len(tasks), 1) * len(tasks)
            is_slow = (
                elapsed_seconds > REPORT_INTERVAL_SECONDS
                and max(remaining_seconds, elapsed_seconds / 2) > MIN_PARALLEL_SECONDS
            )
            return self._is_cancelled() or (is_slow and not is_serial and len(tasks) > 1)

        while tasks and not (start_time and should_stop()):
            condition_index, seed = tasks[0]
            condition = self._plan.conditions[condition_index]
            if not (
                record := condition.execute_run(
                    condition_index, seed, self._plan.study.curves, should_stop
                )
            ):
                break
            tasks.popleft()
            records.append(record)
            start_time = start_time or perf_counter()
            if perf_counter() - last_report_time > REPORT_INTERVAL_SECONDS:
                yield records
                records, last_report_time = [], perf_counter()
        yield records

    def _run_on_executor(
        self, executor: Executor, worker_count: int, crash_error: type[Exception]
    ) -> Iterator[list[RunRecord]]:
        """Run tasks until all finish or a worker dies; tasks then in flight are retried singly."""
        in_flight: dict[Future[tuple[list[RunRecord], float]], list[Task]] = {}
        while (self._tasks or self._retry_tasks or in_flight) and not self._is_cancelled():
            try:
                self._submit_batches(executor, worker_count, in_flight)
                done, _ = wait(in_flight, REPORT_INTERVAL_SECONDS, FIRST_COMPLETED)
                for future in sorted(done, key=lambda future: bool(future.exception())):
                    records, seconds = future.result()
                    del in_flight[future]
                    self._batch_size = max(
                        1,
                        min(
                            int(len(records) * REPORT_INTERVAL_SECONDS / seconds),
                            4 * self._batch_size,
                        ),
                    )
                    yield records
            except crash_error:
                lost_tasks = [task for tasks in in_flight.values() for task in tasks]
                if len(lost_tasks) == 1:
                    yield [RunRecord(*lost_tasks.pop(), error_message=WORKER_DIED_MESSAGE)]
                self._retry_tasks.extend(lost_tasks)
                return
            if not done:
                yield []

    def _submit_batches(
        self,
        executor: Executor,
        worker_count: int,
        in_flight: dict[Future[tuple[list[RunRecord], float]], list[Task]],
    ) -> None:
        plan, is_retry = self._plan, bool(self._retry_tasks)
        queue = self._retry_tasks or self._tasks
        while queue and len(in_flight) < (1 if is_retry else 2 * worker_count):
            batch_size = (
                1 if is_retry else min(self._batch_size, -(-len(queue) // (2 * worker_count)))
            )
            tasks = [queue[index] for index in range(batch_size)]
            runs = [
                (plan.conditions[condition_index], condition_index, seed)
                for condition_index, seed in tasks
            ]
            in_flight[executor.submit(run_batch, Batch(runs, plan.study.curves, plan.sources))] = (
                tasks
            )
            for _ in tasks:
                queue.popleft()


ExecutorContext = Iterator[tuple[Executor, int, type[Exception]]]


@contextmanager
def _open_local_executor(jobs: int) -> ExecutorContext:
    """Use joblib's executor directly, since `Parallel` cannot be cancelled during a run."""
    # an idle or oversized worker exited; it is replaced
    filterwarnings("ignore", "A worker stopped")
    copy_gc_thresholds = partial(gc.set_threshold, *gc.get_threshold())
    executor = ProcessPoolExecutor(
        jobs, timeout=IDLE_TIMEOUT_SECONDS, initializer=copy_gc_thresholds, env=SINGLE_THREAD_ENV
    )
    try:
        yield executor, jobs, BrokenExecutor
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def _open_cluster_executor(address: str) -> ExecutorContext:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        remedy = 'install mazebench by pip, with its extra "dask"'
        raise InputError(f"a cluster needs Dask: {remedy}") from None
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=10, set_as_default=False))
        except OSError, ValueError:
            raise InputError(f"no Dask scheduler answers at {address}") from None
        if not (thread_count := sum(client.nthreads().values())):
            raise InputError(f"the cluster at {address} has no workers")
        yield client.get_executor(pure=False), thread_count, KilledWorker
