"""Modal waits. The window keeps repainting, and a long wait can be cancelled.

Cancelling raises CancelledError, which aborts the waiting command.
"""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from threading import Event, Thread

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QStatusTipEvent
from PySide6.QtWidgets import QApplication, QProgressDialog, QWidget
from shiboken6 import isValid

from mazebench.core.cancellation import CANCEL_EVENT
from mazebench.gui.widgets.primitives import create_label

DIALOG_DELAY_MS, POLL_MS = 400, 5


def wait_until(message: str, condition: Callable[[], bool]) -> None:
    """Process events until `condition` holds, displaying `message`.

    User input is queued for DIALOG_DELAY_MS; then a progress dialog allows cancelling.
    """
    if condition():
        return
    loop, poll_timer = QEventLoop(), QTimer(interval=POLL_MS)
    poll_timer.timeout.connect(lambda: loop.quit() if condition() else None)
    poll_timer.start()
    delay_timer = QTimer(singleShot=True, interval=DIALOG_DELAY_MS)
    delay_timer.timeout.connect(loop.quit)
    delay_timer.start()
    _show_status_tip(window := QApplication.activeWindow(), f"{message}…")
    QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    QApplication.restoreOverrideCursor()
    delay_timer.stop()
    if not condition():
        dialog = _create_progress_dialog(message)
        dialog.canceled.connect(loop.quit)
        dialog.show()
        loop.exec()
        dialog.hide()
        dialog.deleteLater()
    poll_timer.stop()
    _show_status_tip(window, "")
    if not condition():
        raise CancelledError


def _show_status_tip(window: QWidget | None, message: str) -> None:
    """Show `message` in the status bar of `window`."""
    if window and isValid(window):
        QApplication.sendEvent(window, QStatusTipEvent(message))


def _create_progress_dialog(message: str) -> QProgressDialog:
    dialog = QProgressDialog(QApplication.activeWindow(), maximum=0)
    dialog.setWindowTitle("mazebench")
    dialog.setLabel(create_label(f"{message}…", wrap=False))
    dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
    return dialog


def run_with_progress[T](message: str, job: Callable[[], T]) -> T:
    """Run `job` on a new thread, wait while displaying `message`, and return its result."""
    future: Future[T] = Future()
    cancel_event = Event()

    def run_job() -> None:
        CANCEL_EVENT.set(cancel_event)
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    # A daemon thread, so that a cancelled job cannot prevent the process from exiting.
    (thread := Thread(target=run_job, daemon=True)).start()
    wait([future], POLL_MS / 1000)
    try:
        wait_until(message, future.done)
    finally:
        cancel_event.set()
    thread.join()
    return future.result()
