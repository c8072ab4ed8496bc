"""Event loop stalls for every command of every view, in small and large projects.

Optional arguments select projects by a substring of their names.
"""

import sys
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import torch  # noqa: F401  (excludes its import time, which first_run measures)
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QProgressDialog

import mazebench
from mazebench.gui.exception_handler import ExceptionHandler
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.modes.compare import study_controller
from mazebench.gui.modes.design.edit_controller import Shape
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import Tile
from tests.benchmarks.table import print_header, print_row, record_target
from tests.benchmarks.watching import measure_event_loop, open_benchmark_window
from tests.gui.random_walk import EXCLUDED_COMMANDS
from tests.mazes import generate_maze

VIEWS = "design", "play", "watch", "races", "studies", "methods", "rewards"
RUN_COMMANDS = (
    "train",
    "learn",
    "repeat",
    "race",
    "study",
    "try_methods",
    "all_methods",
    "run_methods",
)
MIN_SECONDS, MIN_RUN_SECONDS, MAX_SECONDS = 0.05, 1.5, 3  # how long to observe each action


def create_demonstrated_project(world, demonstration_count, **script_options):
    project = mazebench.load(world)
    return project.replace_fields(
        demonstrations=mazebench.demonstrate(project, count=demonstration_count, **script_options)
    )


def add_runs(project, *algorithms, **settings):
    return project.replace_fields(
        runs=[mazebench.train(project, algorithm, **settings) for algorithm in algorithms]
    )


PROJECTS = {
    "Muddy field, with a T-REX run": lambda: add_runs(
        create_demonstrated_project("muddy-field", 6), "t-rex"
    ),
    "Two rewards": lambda: mazebench.load("two-rewards"),
    "Highway": lambda: create_demonstrated_project("highway", 2),
    "200×200": lambda: add_runs(
        create_demonstrated_project(generate_maze("braided", 200, 200, 3), 3), "dyna-q", steps=10**5
    ),
    "2000×2000": lambda: add_runs(
        mazebench.load(generate_maze("braided", 2000, 2000, 3)), "dyna-q", steps=10**5
    ),
    "128×128, by heading": lambda: mazebench.load(
        generate_maze("rooms", 128, 128, 3).with_rules(Rules(moves="heading"))
    ),
    "1,000 demonstrations of DoorKey-8x8": lambda: create_demonstrated_project(
        "MiniGrid-DoorKey-8x8-v0", 1000
    ),
    "10,000 demonstrations on 31×31": lambda: create_demonstrated_project(
        generate_maze("braided", 31, 31, 3), 10_000
    ),
    "a run of a million episodes": lambda: add_runs(
        mazebench.load("dyna-maze"), "dyna-q", steps=20_000_000, tolerance=0
    ),
    "100 runs": lambda: add_runs(mazebench.load("dyna-maze"), *["dyna-q"] * 100),
}


def answer_dialog():
    """Save under a new name, leave a progress dialog open until MAX_SECONDS, close any other."""
    dialog = QApplication.activeModalWidget()
    if isinstance(dialog, QFileDialog) and dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
        dialog.findChild(QLineEdit, "fileNameEdit").setText(next(new_names) + "".join(suffix))
        dialog.accept()
    elif dialog and (
        not isinstance(dialog, QProgressDialog) or perf_counter() > start_time + MAX_SECONDS
    ):
        QTimer.singleShot(0, dialog, dialog.close)


def measure_stall(name, action, min_seconds=MIN_SECONDS):
    global start_time
    job_runners, start_time = window.findChildren(LatestJobRunner), perf_counter()

    def is_finished():
        is_busy = any(runner.is_busy for runner in job_runners)
        is_blocked = QApplication.activeModalWidget() or QApplication.overrideCursor()
        return (
            perf_counter() > start_time + (MAX_SECONDS if is_busy else min_seconds)
            and not is_blocked
        )

    gaps.append((measure_event_loop(action, is_finished)[1].max(), name))


def measure_stroke(shape):
    canvas, side = window.scene_view.canvas, min(document.maze.shape)
    cells = np.linspace(side * 0.3, side * 0.6, 3).astype(int).tolist()
    points = [canvas.view.get_rect(index, index).center().toPoint() for index in cells]
    window.edit_controller.set_tool(Tile.WALL if document.maze.has_heading else Tile.MUD, shape)
    measure_stall(
        shape, partial(QTest.mousePress, canvas, Qt.MouseButton.LeftButton, pos=points[0])
    )
    for point in points:
        measure_stall(shape, partial(QTest.mouseMove, canvas, point))
    measure_stall(
        shape, partial(QTest.mouseRelease, canvas, Qt.MouseButton.LeftButton, pos=points[-1])
    )
    measure_stall("undo", commands["undo"].trigger)


def stop_all():
    comparing = window.workspaces.compare_workspace
    window.train_controller.reset_run(keep_result=False)
    comparing.race_controller.reset()
    comparing.study_controller.cancel()
    comparing.methods_controller.cancel()


def measure_all_commands(path):
    """Trigger each command once on the project at `path`, in the first view that enables it."""
    open_project = partial(window.storage.open_world, str(path))
    remaining_commands = [
        name for name in commands if name not in (*EXCLUDED_COMMANDS, *VIEWS, "save")
    ]
    measure_stall("open", open_project)
    maze = document.maze
    measure_stall("save", commands["save"].trigger)
    for view in VIEWS:
        measure_stall(view, commands[view].trigger)
        for shape in (Shape.PENCIL, Shape.BLOCK, Shape.FILL) if view == "design" else ():
            measure_stroke(shape)
        for name in list(remaining_commands):
            action = commands[name]
            if name in ("train", "step", "episode", "reset") and view != "watch":
                continue
            if not (action.isVisible() and action.isEnabled()):
                continue
            remaining_commands.remove(name)
            measure_stall(
                name, action.trigger, MIN_RUN_SECONDS if name in RUN_COMMANDS else MIN_SECONDS
            )
            if name in RUN_COMMANDS:
                measure_stall(f"stop {name}", stop_all)
            if document.maze is not maze:
                measure_stall("open", open_project)
                maze = document.maze
            measure_stall(view, commands[view].trigger, 0)
        window.export_controller.menu.aboutToShow.emit()
        for action in window.export_controller.menu.actions()[:2] if view == "watch" else ():
            for extension in (".png", ".svg", ".pdf"):
                suffix[:] = [extension]
                measure_stall(f"export {extension}", action.trigger)
            suffix.clear()


window = open_benchmark_window()
window.storage.confirm_close = lambda: True
document, commands, gaps = window.document, window.commands, []
suffix = []  # of the next file; if empty, the dialog's first format is used
dialog_timer = QTimer(interval=20)
dialog_timer.timeout.connect(answer_dialog)
dialog_timer.start()
print_header("project", "actions", "over 100 ms", "the three that stand still longest")
with TemporaryDirectory() as directory:
    new_names = (f"{directory}/file{index}-v0" for index in count())
    ExceptionHandler(window, Path(directory, "errors.log")).install_hooks()
    study_controller.user_documents_path = lambda: Path(directory)
    window.recovery_controller.start_recovery(Path(directory, "recovery"))
    for title, create_project in PROJECTS.items():
        if not sys.argv[1:] or any(pattern in title for pattern in sys.argv[1:]):
            create_project().save(path := Path(directory, "project.mazebench"))
            first_index = len(gaps)
            measure_all_commands(path)
            worst = sorted(
                {name: gap for gap, name in sorted(gaps[first_index:])}.items(),
                key=lambda item: -item[1],
            )
            summary = ", ".join(f"{name.lower()} {gap:.0f} ms" for name, gap in worst[:3])
            print_row(
                title,
                len(gaps) - first_index,
                sum(gap > 100 for gap, _ in gaps[first_index:]),
                summary,
            )
    window.close()
record_target(
    "window", "stands still, at the longest of all its commands", max(gaps)[0], "ms", at_most=100
)
