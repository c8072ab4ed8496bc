"""During slow jobs the window stays responsive, shows progress and allows cancellation."""

import threading
from concurrent.futures import CancelledError
from contextlib import contextmanager

import numpy as np
import pytest
from PySide6.QtCore import QThread, QTimer
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QProgressDialog, QPushButton

import mazebench
from mazebench.demonstrations.replayer import Replayer
from mazebench.gui.canvas import scene_export
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.jobs import latest_job_runner, modal_wait, rate_limited_thread
from mazebench.gui.theme.schemes import get_theme
from mazebench.io.project import ProjectFile
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile
from tests.custom_learner import write_example_learner


@pytest.fixture
def hold(user, monkeypatch):
    """A function that patches a method to block until the returned event is set."""
    monkeypatch.setattr(latest_job_runner, "FLUSH_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr(modal_wait, "DIALOG_DELAY_MS", 0)
    release_event = threading.Event()

    def block_method(owner, name):
        method = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *args, **kwargs: release_event.wait(60) and method(*args, **kwargs)
        )
        return release_event

    yield block_method
    release_event.set()


@contextmanager
def handle_progress_dialog(handler):
    messages = []

    def poll_dialog():
        if isinstance(dialog := QApplication.activeModalWidget(), QProgressDialog) and not messages:
            messages.append(dialog.labelText())
            handler(dialog)

    timer = QTimer(interval=5)
    timer.timeout.connect(poll_dialog)
    timer.start()
    yield messages
    timer.stop()


def click_cancel(dialog):
    dialog.findChild(QPushButton).click()


def create_project_opener(user):
    world = mazebench.load("muddy-field")
    project = world.replace_fields(demonstrations=mazebench.demonstrate(world), algorithm="cloning")
    return lambda: user.window.document.open_project(project, "Shown", None)


def test_cancelled_save_leaves_file_unchanged_and_project_unsaved(user, hold, qtbot, tmp_path):
    user.project.save(path := tmp_path / "a.mazebench")
    user.open(path)
    before, initial_threads = path.read_bytes(), set(threading.enumerate())
    user.window.document.edit_fields("Ask", question="Why?")
    release_event = hold(ProjectFile, "write")
    with qtbot.captureExceptions() as raised, handle_progress_dialog(click_cancel) as messages:
        user.press_keys("Ctrl+S")
    release_event.set()
    user.wait_until(
        lambda: not {thread for thread in threading.enumerate() if thread.daemon} - initial_threads
    )
    assert (messages, [error_type for error_type, *_ in raised]) == (["Saving…"], [CancelledError])
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
    assert user.window.document.has_unsaved_work


def test_demonstrations_are_listed_once_they_have_been_replayed(user, hold):
    open_project, panel = create_project_opener(user), user.window.demonstrations_panel
    release_event = hold(Replayer, "replay")
    user.press_keys("Ctrl+2")
    open_project()
    assert panel.hint.text().startswith("Replaying")
    assert not user.window.commands["reverse"].isEnabled()
    release_event.set()
    user.wait_until(lambda: len(panel.list_model.entries) == len(user.project.demonstrations))
    assert panel.hint.text().startswith("Ranked")


def test_training_waits_for_all_the_demonstrations(user, hold):
    open_project = create_project_opener(user)
    release_event = hold(Replayer, "replay")
    open_project()
    status_bar = user.window.status_bar
    with handle_progress_dialog(
        lambda _: (messages.append(status_bar.currentMessage()), release_event.set())
    ) as messages:
        result = user.train()
    assert messages == ["Replaying the demonstrations…"] * 2
    assert not status_bar.currentMessage()
    assert result.recipe.demonstrations == user.project.demonstrations


def test_play_ignores_keys_until_environment_is_ready(user, hold):
    release_event = hold(EpisodeRunner, "step")
    user.press_keys("Ctrl+2 Down")
    assert user.status.startswith("starting")
    release_event.set()
    user.wait_until(lambda: user.status.startswith("Drive"))
    user.press_keys("Up Esc")
    assert user.project.demonstrations[0].actions == (0,)


@pytest.mark.parametrize("view", ["Ctrl+3", "Ctrl+4"])
def test_reset_interrupts_infinite_loop_in_plugin_learner(user, tmp_path, monkeypatch, view):
    monkeypatch.setattr(rate_limited_thread, "GRACE_MS", 20)
    marker_path = tmp_path / "caught"
    user.press_keys(view)
    loop = f"import pathlib\n        while True: pathlib.Path({str(marker_path)!r}).touch()"
    with user.answer_dialogs(write_example_learner(tmp_path, loop)):
        user.press_keys("Ctrl+L")
    user.press_keys("F5")
    user.wait_until(marker_path.exists)
    user.press_keys("F8")
    user.wait_until(
        lambda: not any(thread.isRunning() for thread in user.window.findChildren(QThread))
    )


def test_progress_updates_are_coalesced(user):
    worker, received = latest_job_runner.LatestJobRunner(user.window), []
    worker.stream_latest(lambda: range(1000), received.append)
    worker.flush_results()
    assert received == [999]


def test_large_maze_renders_latest_edit(user):
    user.window.document.open_project(mazebench.load(Maze.create_blank(600, 600)), "Large", None)
    for side in (100, 200, 400):
        tiles = np.array(user.project.maze.tiles)
        tiles[:side, :side] = Tile.WALL
        user.window.document.edit_fields(
            "Paint", maze=user.project.maze.replace_fields(tiles=tiles)
        )
        user.process_events()
    position = user.canvas.view.get_rect(350, 350).center().toPoint()
    wall_colour = get_theme().tiles[Tile.WALL]
    user.wait_until(lambda: user.canvas.grab().toImage().pixelColor(position).name() == wall_colour)


def test_large_svg_contains_every_maze_row(user):
    tiles = np.random.default_rng(0).integers(0, 2, (1000, 1000), np.uint8)
    image = QImage(
        1000 + 2 * scene_export.MARGIN,
        1000 + 2 * (scene_export.MARGIN + scene_export.LINE_HEIGHT),
        QImage.Format.Format_RGB32,
    )
    with QPainter(image) as painter:
        QSvgRenderer(scene_export.svg(Scene(tiles), "Large")).render(painter)
    greys = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[..., 1]
    inside = greys[scene_export.MARGIN + scene_export.LINE_HEIGHT :, scene_export.MARGIN :][
        2:998, 2:998
    ]
    assert np.array_equal(inside < 128, tiles[2:998, 2:998] == Tile.WALL)


def test_recording_is_selected_after_delayed_replay(user, hold):
    user.press_keys("Ctrl+2")
    user.wait_until(lambda: user.status.startswith("Drive"))
    release_event = hold(Replayer, "replay")
    user.press_keys("Up Esc")
    release_event.set()
    user.wait_until(user.window.commands["delete_demo"].isEnabled)


def test_demonstration_list_fills_when_preferences_change_during_replay(user, hold):
    open_project = create_project_opener(user)
    release_event = hold(Replayer, "replay")
    user.press_keys("Ctrl+2")
    open_project()
    user.window.document.set_fields(preferences=())
    release_event.set()
    user.wait_until(lambda: user.window.demonstrations_panel.list_model.entries)


def test_replay_error_prevents_export(user, monkeypatch, qtbot, tmp_path):
    open_project = create_project_opener(user)
    monkeypatch.setattr(Replayer, "replay", lambda *_: 1 / 0)
    with qtbot.captureExceptions() as raised, user.answer_dialogs(tmp_path / "shown"):
        open_project()
        user.window.commands["export_demos"].trigger()
    assert [error_type for error_type, *_ in raised] == [ZeroDivisionError, mazebench.InputError]
    assert not list(tmp_path.iterdir())


def test_reset_keeps_run_of_slow_plugin_learner(user, tmp_path, monkeypatch):
    """Reading the learner's table spans many polls, but no call is sampled twice."""
    sampled_calls = []
    monkeypatch.setattr(rate_limited_thread, "GRACE_MS", 1)
    monkeypatch.setattr(
        rate_limited_thread,
        "find_agent_frame",
        lambda _: sampled_calls.append(object()) or sampled_calls[-1],
    )
    with user.answer_dialogs(write_example_learner(tmp_path, "import time; time.sleep(0.05)")):
        user.press_keys("Ctrl+L")
    user.press_keys("F5")
    user.wait_until(
        lambda: user.training.displayed_snapshot and user.training.displayed_snapshot.progress.steps
    )
    user.press_keys("F8")
    user.wait_until(lambda: user.project.runs)
    assert len(sampled_calls) > 1
