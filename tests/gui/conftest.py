import gc
import threading

import pytest
from PySide6.QtCore import QThread
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication

import mazebench
from mazebench.gui.jobs import latest_job_runner
from mazebench.gui.main_window import MainWindow
from tests.gui.simulated_user import SimulatedUser


@pytest.fixture
def user(qtbot, monkeypatch):
    """A real window on the first preset. The test fails if a thread outlives the window."""
    # makes results independent of machine load
    monkeypatch.setattr(latest_job_runner, "FLUSH_TIMEOUT_SECONDS", None)
    initial_threads = set(threading.enumerate())
    gc.disable()  # as in the application, no worker thread may garbage-collect a widget
    window = MainWindow(mazebench.load("dyna-maze"), "Dyna maze", None)
    window.resize(1280, 700)
    window.show()
    simulated_user = SimulatedUser(window, qtbot)
    simulated_user.activate_window()
    yield simulated_user
    if window.isVisible():
        simulated_user.close()
    assert not any(thread.isRunning() for thread in window.findChildren(QThread))
    assert not {thread for thread in threading.enumerate() if not thread.daemon} - initial_threads
    window.deleteLater()
    qtbot.wait(1)
    QApplication.setPalette(QPalette())  # a chosen theme outlives its window
    gc.collect()
    gc.enable()
