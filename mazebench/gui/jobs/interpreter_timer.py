"""Configures GIL switching and garbage collection to be safe and fair alongside Qt."""

import gc
import sys
from time import monotonic

from PySide6.QtCore import QObject, Qt, QTimer

from mazebench.core.gil import set_gui_deadline

HEARTBEAT_MS, HEARTBEAT_DEADLINE_SECONDS = 20, 0.025
GC_OBJECT_THRESHOLD, GC_INTERVAL_SECONDS, GC_FREEZE_SECONDS = 10_000, 1, 0.015


class InterpreterTimer(QTimer):
    """Sends the GUI thread's heartbeat, and runs the garbage collector on that thread."""

    def __init__(self, application: QObject) -> None:
        super().__init__(application, interval=HEARTBEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        sys.setswitchinterval(0.0002)  # the GUI thread's wait for the GIL after a Qt call
        # Automatic collection can run on any thread, and destroying a widget there crashes Qt.
        gc.disable()
        gc.freeze()
        self._last_collection_time = monotonic()
        self.timeout.connect(self._on_timeout)
        self.start()

    def _on_timeout(self) -> None:
        set_gui_deadline(HEARTBEAT_DEADLINE_SECONDS)
        if (
            gc.get_count()[0] > GC_OBJECT_THRESHOLD
            or monotonic() > self._last_collection_time + GC_INTERVAL_SECONDS
        ):
            self._collect_garbage()

    def _collect_garbage(self) -> None:
        """Collect; if that is slow, freeze the survivors, which are a library or a large
        project.
        """
        start_time = monotonic()
        gc.collect()
        self._last_collection_time = monotonic()
        if self._last_collection_time - start_time > GC_FREEZE_SECONDS:
            gc.freeze()
