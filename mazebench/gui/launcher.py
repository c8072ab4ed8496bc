"""Starts the GUI application."""

import builtins
import gc
import os
import signal
import sys
from pathlib import Path
from shutil import which
from typing import TYPE_CHECKING

from mazebench import api
from mazebench.core.errors import InputError
from mazebench.io.mazes.symbol_grid import AmbiguousLegendError
from mazebench.io.presets import DEFAULT_PRESET
from mazebench.io.project import Project

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


def launch_gui(world: str | None) -> int:
    """Open the window on `world`, or on the default preset; return the exit code."""
    gc.disable()  # most startup objects are permanent; InterpreterTimer collects later
    project = _load_if_complete(world or DEFAULT_PRESET)
    if not _has_display():
        raise InputError(_format_display_error("there is no display"))

    application = _create_application()

    from platformdirs import user_config_path, user_log_path, user_state_path
    from PySide6.QtCore import QSettings, QTimer

    from mazebench.gui.exception_handler import ExceptionHandler
    from mazebench.gui.jobs.interpreter_timer import InterpreterTimer
    from mazebench.gui.main_window import MainWindow
    from mazebench.gui.project.storage import get_name_and_path

    window = MainWindow(
        project or api.load(DEFAULT_PRESET),
        *get_name_and_path((project and world) or DEFAULT_PRESET),
    )
    ExceptionHandler(window, user_log_path("mazebench") / "errors.log").install_hooks()
    signal.signal(signal.SIGINT, lambda *_: window.close())
    settings_path = user_config_path("mazebench") / "window.ini"
    window.attach_settings(QSettings(str(settings_path), QSettings.Format.IniFormat))
    window.window_layout.show_window()
    window.start_warm_up()
    if world and project:
        window.storage.add_to_recent(world)
    elif world:
        QTimer.singleShot(0, window, lambda: window.storage.open_world(world))
    window.recovery_controller.start_recovery(user_state_path("mazebench") / "recovery")
    InterpreterTimer(application)
    return application.exec()


def _load_if_complete(world: str) -> Project | None:
    """Load `world`; return None for a maze file that needs the legend dialog."""
    try:
        project = api.load(world)
    except AmbiguousLegendError:
        return None
    return (
        None
        if api.is_maze_file(world) and project.maze.get_missing_requirement(include_changes=False)
        else project
    )


def _create_application() -> QApplication:
    """Create the application. If Qt cannot start, print a remedy and exit, not abort."""
    original_import = builtins.__import__

    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    # PySide's import hook reads the source of every later module, for an unused feature.
    builtins.__import__ = original_import

    def on_message(message_type: QtMsgType, _context: object, _text: str) -> None:
        if message_type == QtMsgType.QtFatalMsg:
            cause = "Qt cannot reach the display, or lacks a system library"
            print(f"mazebench: {_format_display_error(cause)}", file=sys.stderr, flush=True)
            os._exit(2)

    qInstallMessageHandler(on_message)
    application = QApplication(["mazebench"])
    qInstallMessageHandler(None)
    application.setStyle("Fusion")
    return application


def _has_display() -> bool:
    is_configured = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
    return is_configured or sys.platform in ("win32", "darwin")


def _format_display_error(cause: str) -> str:
    command = "mazebench" if which("mazebench") else Path(sys.executable).with_name("mazebench")
    return (
        f"{cause}. To train without a window: {command} train {DEFAULT_PRESET} --algorithm dyna-q"
    )
