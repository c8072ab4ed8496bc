"""A random walk through the real window. The arguments are the seed and the number of actions."""

import faulthandler
import random
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from PySide6.QtCore import QThread
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from mazebench.gui.exception_handler import ExceptionHandler
from tests.benchmarks.table import print_header, print_row
from tests.benchmarks.watching import open_benchmark_window
from tests.gui.random_walk import RandomWalk
from tests.gui.simulated_user import SimulatedUser

HANG_TIMEOUT_SECONDS = 120

seed, action_count = map(int, sys.argv[1:] or (0, 10_000))
faulthandler.enable()
window = open_benchmark_window()
qt_api.set_qt_api("pyside6")
user, times = SimulatedUser(window, QtBot(None)), []
with TemporaryDirectory() as directory:
    ExceptionHandler(window, log := Path(directory) / "errors.log").install_hooks()
    walk = RandomWalk(user, random.Random(seed), Path(directory))
    with walk.open_session():
        for index in range(action_count):
            faulthandler.dump_traceback_later(HANG_TIMEOUT_SECONDS, exit=True)
            start_time = perf_counter()
            name = walk.step()
            times.append(perf_counter() - start_time)
            if index % 500 == 0 or times[-1] > 2:
                print(
                    index,
                    name,
                    f"{times[-1]:.1f} of {sum(times):.0f} s",
                    file=sys.stderr,
                    flush=True,
                )
    user.close()
    exception_count = log.read_text(encoding="utf-8").count("Traceback") if log.exists() else 0
    leftover_count = len(list(Path(directory).glob("recovery/*")))
sys.excepthook = sys.__excepthook__
threads = [thread for thread in window.findChildren(QThread) if thread.isRunning()]
threads += [thread for thread in threading.enumerate()[1:] if not thread.daemon]
print_header("actions", "during a run", "exceptions", "leaked threads", "seconds", "slowest action")
print_row(
    action_count,
    walk.action_counts["during a run"],
    exception_count,
    len(threads),
    f"{sum(times):.0f}",
    f"{max(times):.1f} s",
)
sys.exit(bool(exception_count or threads or leftover_count))
