"""Startup time against a bare pyqtgraph plot, and latency from Train to the first step."""

import os
import subprocess
import sys
from statistics import median
from tempfile import TemporaryDirectory
from time import time

from tests.benchmarks.table import print_header, print_row, record_target

BASELINE_SCRIPT = """
import os, time, pyqtgraph
from PySide6.QtCore import QTimer
application, plot = pyqtgraph.mkQApp(), pyqtgraph.plot([1, 3, 2])
QTimer.singleShot(0, lambda: (plot.grab(), print(time.time(), flush=True), os._exit(0)))
application.exec()
"""
APPLICATION_SCRIPT = """
import os, sys, time
from mazebench.cli.main import run
from mazebench.gui import launcher

def on_shown(window):
    window.grab()
    print(time.time())
    QTimer.singleShot(int(sys.argv[1]), lambda: click_train(window))

def click_train(window):
    start_time, timer = time.time(), QTimer(window, interval=2)
    training = window.train_controller
    has_steps = lambda: training.displayed_snapshot and training.displayed_snapshot.progress.steps
    finish = lambda: (print(time.time() - start_time, flush=True), os._exit(0))
    timer.timeout.connect(lambda: has_steps() and finish())
    timer.start()
    window.train_panel.train_button.click()

def create_application(create=launcher._create_application):
    global QTimer
    app = create()
    from PySide6.QtCore import QTimer
    get_window = lambda: next(widget for widget in app.topLevelWidgets() if widget.isVisible())
    QTimer.singleShot(0, lambda: on_shown(get_window()))
    return app

launcher._create_application = create_application
run([])
"""


def time_script(script, *arguments):
    start_time = time()
    output = subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)])
    shown_time, *other_times = map(float, output.split())
    return shown_time - start_time, *other_times


if not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
print_header(
    "kernels", "Train clicked after", "bare plot", "our window", "ratio", "click to motion"
)
with TemporaryDirectory() as directory:
    os.environ |= {f"XDG_{kind}_HOME": directory for kind in ("CACHE", "CONFIG", "STATE")}
    for title, delay_ms, repeat_count in (
        ("not yet compiled", 0, 1),
        ("cached", 0, 9),
        ("cached", 1000, 5),
    ):
        rounds = [
            time_script(BASELINE_SCRIPT) + time_script(APPLICATION_SCRIPT, delay_ms)
            for _ in range(repeat_count)
        ]
        baseline_seconds, startup_seconds, first_step_seconds = map(
            median, zip(*rounds, strict=True)
        )
        seconds = (
            f"{duration:.2f} s" for duration in (delay_ms / 1000, baseline_seconds, startup_seconds)
        )
        print_row(
            title,
            *seconds,
            f"{startup_seconds / baseline_seconds:.2f}",
            f"{first_step_seconds:.2f} s",
        )
        if title == "cached" and not delay_ms:
            record_target(
                "window",
                "appears, against a bare plot",
                startup_seconds / baseline_seconds,
                "×",
                at_most=2,
            )
            record_target(
                "window", "moves after the first click on Train", first_step_seconds, "s", at_most=1
            )
