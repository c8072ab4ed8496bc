"""Runs jobs on a worker thread, so that they do not block the GUI thread."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal

from mazebench.core.gil import yield_to_gui

FLUSH_TIMEOUT_SECONDS = 0.02  # how long the GUI thread may block to avoid a flicker


class LatestJobRunner(QObject):
    """One worker thread. A new job cancels the previous one at its next yield."""

    _item_produced = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._executor = ThreadPoolExecutor(1)
        self._job_token: object = None
        self._future: Future[None] | None = None
        self._item_produced.connect(self._deliver_item, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        return self._job_token is not None

    def stream_items[T](
        self, job: Callable[[], Iterable[T]], on_item: Callable[[T], object]
    ) -> None:
        """Iterate `job` on the worker thread; call `on_item` and raise errors on the GUI thread."""
        self._job_token = token = object()

        def run_job() -> None:
            try:
                for item in job() if self._job_token is token else ():
                    if self._job_token is not token:
                        return
                    self._item_produced.emit((token, on_item, item))
                    yield_to_gui()
                self._item_produced.emit((token, self._finish_job, None))
            except Exception as error:
                self._item_produced.emit((token, self._finish_job, error))

        self._future = self._executor.submit(run_job)

    def stream_latest[T](
        self, job: Callable[[], Iterable[T]], on_item: Callable[[T], object]
    ) -> None:
        """Stream `job`, but pass only its newest item to `on_item` when the GUI thread lags."""
        pending: deque[T] = deque(maxlen=1)
        self.stream_items(
            lambda: map(pending.append, job()), lambda _: pending and on_item(pending.pop())
        )

    def submit_job[T](self, job: Callable[[], T], on_result: Callable[[T], object]) -> None:
        """Call `job` on the worker thread, then `on_result` with its result on the GUI thread."""

        def deliver_result(result: T) -> None:
            self._job_token = None
            on_result(result)

        self.stream_items(lambda: [job()], deliver_result)

    def flush_results(self) -> None:
        """Deliver queued results now if the job finishes within FLUSH_TIMEOUT_SECONDS."""
        if self._future and wait([self._future], FLUSH_TIMEOUT_SECONDS).done:
            QCoreApplication.sendPostedEvents(self, QEvent.Type.MetaCall)

    def cancel(self) -> None:
        self._job_token = None

    def close(self) -> None:
        self.cancel()
        self._executor.shutdown(cancel_futures=True)

    def _deliver_item(self, message: tuple[object, Callable[[Any], object], object]) -> None:
        token, callback, item = message
        if token is self._job_token:
            callback(item)

    def _finish_job(self, error: Exception | None) -> None:
        self._job_token = None
        if error:
            raise error
