"""Kills a GUI process while it records and saves. Run as a module, this is that process."""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from time import sleep

import numpy as np

import mazebench
from mazebench.io.project import ProjectFile
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile

PROJECT_FILE_NAME = "work.mazebench"


def kill_repeatedly(directory, kill_count, side, seed=0):
    """Kill the GUI `kill_count` times and return counts of lost and recovered work.

    Each process reports what it recovered after the previous kill. The project is a `side`×`side`
    maze in `directory`; `seed` determines the maze and the kill times.
    """
    tiles = np.random.default_rng(seed).choice(np.uint8([Tile.FLOOR, Tile.MUD]), (side, side))
    tiles[0, :3] = Tile.START, Tile.FLOOR, Tile.GOAL
    world = mazebench.load(Maze(tiles=tiles))
    world.with_run(mazebench.train(world, steps=1000)).save(directory / PROJECT_FILE_NAME)
    rng, counts, recorded = random.Random(seed), Counter(), []
    for index in range(kill_count + 1):
        first_event, *later_events = _run_and_kill(
            directory, index, rng.uniform(0, 0.8) * (index < kill_count)
        )
        opened_actions = first_event["opened"]
        counts["lost"] += opened_actions[: len(recorded)] != recorded or first_event["runs"] != 1
        counts["doubled"] += len(opened_actions) > len(recorded) + 1
        counts["recoveries"] += first_event["recovered"]
        recorded = opened_actions + [
            event["recorded"] for event in later_events if "recorded" in event
        ]
        saved_count = max((event.get("saved", 0) for event in later_events), default=0)
        counts["lost"] += (
            len(mazebench.load(directory / PROJECT_FILE_NAME).demonstrations) < saved_count
        )
        counts["while saving"] += bool(
            index < kill_count and later_events and "saving" in later_events[-1]
        )
        counts["drafts"] = max(counts["drafts"], len(list(directory.glob(".*.part"))))
    counts["demonstrations"] = len(recorded)
    return counts


def _run_and_kill(directory, seed, kill_delay):
    command = [sys.executable, "-m", __name__, str(directory), str(seed)]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=root, text=True) as process:
        try:
            lines = [process.stdout.readline() for _ in range(2)]
            sleep(kill_delay)
            assert process.poll() is None
        finally:
            process.kill()
        lines += process.stdout.readlines()
    return [json.loads(line) for line in lines if line.endswith("\n")]


def _print_event(**fields):
    print(json.dumps(fields), flush=True)


def _simulate_user(window, rng, should_save):
    from PySide6.QtGui import QKeySequence
    from PySide6.QtTest import QTest

    def press_key(key):
        QTest.keySequence(window.scene_view.canvas, QKeySequence(key))

    def get_recorded_actions():
        return [demonstration.actions for demonstration in window.document.project.demonstrations]

    yield
    window.commands["play"].trigger()
    while not window.status_bar.activity_label.text().startswith("Drive"):
        yield
    document = window.document
    _print_event(
        opened=get_recorded_actions(),
        runs=len(document.project.runs),
        recovered=document.is_modified,
    )
    while True:
        for key in ["Up"] * rng.randrange(4) + ["Right"]:
            press_key(key)
            yield
        press_key("Right")
        _print_event(recorded=get_recorded_actions()[-1])
        yield
        if should_save and rng.random() < 0.2:
            _print_event(saving=True)
            window.storage._save_to(ProjectFile(Path(sys.argv[1]) / PROJECT_FILE_NAME))
            _print_event(saved=len(get_recorded_actions()))


def _run_window(directory, seed):
    import platformdirs
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from mazebench.gui.launcher import launch_gui
    from mazebench.gui.main_window import MainWindow

    def start_simulation(window):
        # The first process never saves, which guarantees that there is unsaved work.
        steps = _simulate_user(window, random.Random(seed), should_save=seed > 0)
        timer = QTimer(window, interval=20)

        def run_step():
            if not (QApplication.activeModalWidget() or QApplication.overrideCursor()):
                next(steps)
            QTimer.singleShot(1, run_step)

        def accept_dialog():
            if dialog := QApplication.activeModalWidget():
                (dialog.defaultButton() or dialog.buttons()[0]).click()

        timer.timeout.connect(accept_dialog)
        timer.start()
        QTimer.singleShot(50, run_step)

    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    platformdirs.user_state_path = platformdirs.user_log_path = lambda _: directory / "state"
    platformdirs.user_config_path = lambda _: directory / "state"
    MainWindow.start_warm_up = start_simulation
    launch_gui(str(directory / PROJECT_FILE_NAME))


if __name__ == "__main__":
    _run_window(Path(sys.argv[1]), int(sys.argv[2]))
