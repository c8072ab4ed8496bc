"""Opens a window and measures its event loop latency."""

import os
from time import perf_counter

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer

import mazebench
from mazebench.gui.jobs.interpreter_timer import InterpreterTimer
from mazebench.gui.jobs.warm_up import warm_up_kernels
from mazebench.gui.launcher import _create_application
from mazebench.gui.main_window import MainWindow


def measure_event_loop(action, is_finished):
    """Call `action` and run the event loop until `is_finished` returns true.

    Return the elapsed seconds, and the gaps in milliseconds between ticks of a 1 ms timer.
    """
    loop, ticks, started = QEventLoop(), [perf_counter()], []

    def on_tick():
        ticks.append(perf_counter())
        if started and is_finished():
            loop.quit()

    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(on_tick)
    timer.start()
    QTimer.singleShot(0, lambda: (started.append(True), action()))
    loop.exec()
    timer.stop()
    return ticks[-1] - ticks[0], np.diff(ticks) * 1000


def open_benchmark_window():
    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = _create_application()
    window = MainWindow(mazebench.load("dyna-maze"), "Benchmark", None)
    window.resize(1280, 700)
    window.show()
    list(warm_up_kernels())
    InterpreterTimer(application)

    print(f"on {application.platformName()}\n")
    return window
