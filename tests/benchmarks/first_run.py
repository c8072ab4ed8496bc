"""Latency of the first T-REX run in a new window, with a warm and a cold kernel cache."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory
from time import perf_counter

from tests.benchmarks.table import print_header, print_row, record_target


def is_importing(name):
    return name in sys.modules and sys.modules[name].__spec__._initializing


def measure_first_run(title, path):
    import numpy as np
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    import mazebench
    from mazebench.gui.jobs.interpreter_timer import InterpreterTimer
    from mazebench.gui.launcher import _create_application
    from mazebench.gui.main_window import MainWindow

    application = _create_application()
    window = MainWindow(mazebench.load(path), "Benchmark", None)
    window.resize(1280, 700)
    window.show()
    window.start_warm_up()
    InterpreterTimer(application)
    loop, ticks, is_importing_torch, latencies, click_times = QEventLoop(), [], [], {}, []

    def on_tick():
        ticks.append(perf_counter())
        is_importing_torch.append(any(map(is_importing, ("torch", "torch._dynamo"))))
        message = window.status_bar.currentMessage() or window.status_bar.activity_label.text()
        for name, is_displayed in (
            ("bar", "…" in message),
            ("picture", window.scene_view.playback_frame),
        ):
            if is_displayed and click_times:
                latencies.setdefault(name, ticks[-1] - click_times[0])

    def click_train():
        click_times.append(perf_counter())
        window.train_panel.train_button.click()

    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(on_tick)
    window.document.runs_changed.connect(loop.quit)
    timer.start()
    QTimer.singleShot(3000, click_train)  # the earliest that a user would click Train
    loop.exec()
    gaps, torch_mask = (
        np.diff(ticks) * 1000,
        np.logical_or(is_importing_torch[:-1], is_importing_torch[1:]),
    )
    print_row(
        title,
        f"{latencies['bar'] * 1000:.0f} ms",
        f"{latencies['picture']:.1f} s",
        f"{ticks[-1] - click_times[0]:.1f} s",
        *(f"{gaps[mask].max(initial=0):.0f} ms" for mask in (torch_mask, ~torch_mask)),
    )
    if title != "cached":
        record_target(
            "window", "first T-REX run: progress shows", 1000 * latencies["bar"], "ms", at_most=100
        )
        max_gap = gaps[~torch_mask].max()
        record_target(
            "window", "stands still while it loads and compiles", max_gap, "ms", at_most=100
        )
    window.document.open_project(mazebench.load(path), "Benchmark", None)
    window.close()


if not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.argv[1:]:
    measure_first_run(*sys.argv[1:])
    sys.exit()

import mazebench  # noqa: E402

print_header(
    "kernels", "progress", "first picture", "report", "longest gap, importing torch", "any other"
)
with TemporaryDirectory() as directory:
    world = mazebench.load("MiniGrid-DoorKey-6x6-v0")
    world.replace_fields(demonstrations=mazebench.demonstrate(world, count=4)).save(
        path := f"{directory}/a.mazebench"
    )
    for title in ("not yet compiled", "cached", "cached", "cached"):
        command = [sys.executable, "-m", "tests.benchmarks.first_run", title, path]
        subprocess.run(command, env=os.environ | {"XDG_CACHE_HOME": directory}, check=True)
