"""Reports uncaught exceptions in a message box and a log file."""

import sys
import threading
import traceback
from concurrent.futures import CancelledError
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from mazebench.core.errors import InputError
from mazebench.gui.dialogs.message_boxes import show_warning

MAX_LOG_BYTES = 2**20
MAX_MESSAGE_LENGTH = 400


class ExceptionHandler(QObject):
    _raised = Signal(str, str)

    def __init__(self, window: QWidget, log_path: Path) -> None:
        super().__init__(window)
        self._window, self._log_path = window, log_path
        self._last_traceback = ""
        # Queued: only the GUI thread may open a message box, and not during a paint event.
        self._raised.connect(self._show_message, Qt.ConnectionType.QueuedConnection)

    def install_hooks(self) -> None:
        sys.excepthook = lambda _type, error, _traceback: self._report_exception(error)
        threading.excepthook = lambda hook_args: self._report_exception(
            hook_args.exc_value or hook_args.exc_type()
        )

    def _show_message(self, text: str, kind: str) -> None:
        """Show at most one box per `kind`; an error in painting would open one per frame."""
        show_warning(self._window, text, kind)

    def _report_exception(self, error: BaseException) -> None:
        """Log `error` immediately, in case the event loop never runs again, and queue a message."""
        if isinstance(error, CancelledError):
            return
        if isinstance(error, InputError):
            self._raised.emit(str(error), "error")
            return
        try:
            self._write_log("".join(traceback.format_exception(error)))
            log_hint = f"The details are in {self._log_path}"
        except OSError as write_error:
            log_hint = (
                f"The details could not be written to {self._log_path}: {write_error.strerror}"
            )
        summary = f"{type(error).__name__}: {error}"[:MAX_MESSAGE_LENGTH]
        text = f"Something went wrong; your work is still open.\n\n{summary}\n\n{log_hint}"
        self._raised.emit(text, "fault")

    def _write_log(self, traceback_text: str) -> None:
        if traceback_text == self._last_traceback:
            return
        with suppress(OSError):
            print(traceback_text, file=sys.stderr)
        self._log_path.parent.mkdir(parents=True, exist_ok=True)
        if self._log_path.exists() and self._log_path.stat().st_size > MAX_LOG_BYTES:
            self._log_path.replace(self._log_path.with_suffix(".old"))
        with self._log_path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{datetime.now():%Y-%m-%d %H:%M:%S}\n{traceback_text}\n")
        self._last_traceback = traceback_text
