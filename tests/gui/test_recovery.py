import threading
from contextlib import contextmanager

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

import mazebench
from mazebench.gui.exception_handler import ExceptionHandler
from mazebench.io.recovery import RecoveryStore, find_abandoned_stores
from mazebench.worlds.tiles import Tile
from tests.gui.killing import kill_repeatedly
from tests.gui.simulated_user import RIGHT_BUTTON, DialogButton
from tests.mazes import create_maze


@pytest.fixture
def home(user, tmp_path):
    user.window.recovery_controller.start_recovery(tmp_path / "recovery")
    user.process_events()
    return tmp_path / "recovery"


def wait_for_autosave(user):
    autosave = user.window.autosave
    for executor in (autosave._project_executor, autosave._run_executor):
        executor.submit(int).result()
    user.process_events()


def simulate_crash(user):
    """Unlock and abandon the autosave, as a kill would, and return its directory.

    The window continues with another project.
    """
    wait_for_autosave(user)
    autosave = user.window.autosave
    store, autosave._session = autosave._session.store, None
    store.release_lock()
    user.window.document.open_project(mazebench.load("two-goals"), "Another", None)
    return store.directory


def run_recovery(user, *labels):
    """Click the buttons with `labels` in order, then close any others; return the dialog texts."""
    pending_labels, texts = list(labels), []

    def answer_dialog():
        if dialog := QApplication.activeModalWidget():
            texts.append(dialog.text())
            buttons = {button.text().replace("&", ""): button for button in dialog.buttons()}
            buttons[pending_labels.pop(0)].click() if pending_labels else dialog.close()

    timer = QTimer(interval=5)
    timer.timeout.connect(answer_dialog)
    timer.start()
    user.window.commands["recover"].trigger()
    user.wait_until(lambda: not QApplication.activeModalWidget())
    timer.stop()
    user.activate_window()
    return texts


def dismiss_messages(user):
    user.process_events()
    dialogs = [dialog for dialog in user.window.findChildren(QMessageBox) if dialog.isVisible()]
    texts = [dialog.text() for dialog in dialogs]
    for dialog in dialogs:
        dialog.close()
    user.activate_window()
    return texts


def save_project(user, path):
    with user.answer_dialogs(path):
        user.press_keys("Ctrl+S")


@contextmanager
def block_executor(executor):
    executor.submit((release_event := threading.Event()).wait)
    try:
        yield
    finally:
        release_event.set()


def test_unsaved_work_is_recovered_without_modifying_project_file(user, home, tmp_path):
    user.train()
    save_project(user, path := tmp_path / "mine.mazebench")
    before = path.read_bytes()
    user.press_keys("F8")
    user.drag_over_cells((1, 2), button=RIGHT_BUTTON)
    user.training.set_setting("alpha", 0.25)
    user.train()
    user.press_keys("Ctrl+2  Up Esc  Down Down Esc  Ctrl+Up")
    expected, directory = user.project, simulate_crash(user)
    assert len(list(directory.glob("*.mazebench"))) == 1  # the saved run is not copied
    (prompt,) = run_recovery(user, "Recover")
    assert '"mine"' in prompt
    assert str(path) in prompt
    assert (user.project, user.window.document.path) == (expected, path)
    assert user.window.isWindowModified()
    simulate_crash(user)
    run_recovery(user, "Recover")
    assert (user.project, path.read_bytes()) == (expected, before)
    user.press_keys("Ctrl+S")
    wait_for_autosave(user)
    assert (mazebench.load(path), list(home.iterdir())) == (expected, [])


def test_demonstration_is_autosaved_while_other_writes_are_blocked(user, home):
    user.window.document.open_project(mazebench.load(create_maze("S.G")), "Line", None)
    user.press_keys("Ctrl+2 Right")
    wait_for_autosave(user)
    with block_executor(user.window.autosave._project_executor):
        user.press_keys("Right  Up Right Right")
        (directory,) = (path for path in home.iterdir() if path.is_dir())
        with (directory / "recorded.txt").open("ab") as file:
            file.write(b'\n99 {"actions": [1, ')
        assert [
            demonstration.actions
            for demonstration in RecoveryStore(directory).recover_project().project.demonstrations
        ] == [
            (1, 1),
            (0, 1, 1),
        ]
    wait_for_autosave(user)
    assert RecoveryStore(directory).recover_project().project == user.project


def test_open_window_autosave_is_not_abandoned_and_is_removed_on_close(user, home):
    user.drag_over_cells((1, 2), button=RIGHT_BUTTON)
    wait_for_autosave(user)
    assert not list(find_abandoned_stores(home))
    assert len(list(home.glob("*/*.work"))) == 1
    user.close()
    assert not list(home.iterdir())


def test_discarding_one_autosave_keeps_others(user, home):
    for name in ("first", "second"):
        user.window.document.open_project(mazebench.load("dyna-maze"), name, None)
        user.process_events()
        user.drag_over_cells((1, 2), button=RIGHT_BUTTON)
        simulate_crash(user)
    assert len(run_recovery(user)) == len(run_recovery(user, "Later", "Later")) == 2
    assert len(run_recovery(user, "Discard", "Recover")) == 2
    assert user.project.maze.tiles[1, 2] == Tile.FLOOR
    assert run_recovery(user) == ["There is no unsaved work to recover."]


def test_corrupt_autosave_is_reported_and_kept(user, home):
    user.drag_over_cells((1, 2), button=RIGHT_BUTTON)
    (work_file,) = simulate_crash(user).glob("*.work")
    work_file.write_bytes(work_file.read_bytes()[:100])
    assert "damaged" in run_recovery(user, "Recover", "Later")[1]
    assert (user.window.document.name, work_file.exists()) == ("Another", True)


def test_recovery_without_project_file_reports_lost_runs(user, home, tmp_path):
    user.train()
    save_project(user, path := tmp_path / "mine.mazebench")
    user.press_keys("Ctrl+2 Up Esc")
    simulate_crash(user)
    path.unlink()
    assert "1 run could not be recovered" in run_recovery(user, "Recover")[1]
    assert (len(user.project.demonstrations), user.window.document.path) == (1, None)


def test_unwritable_recovery_directory_is_reported_once(user, home):
    home.write_text("in the way")
    for cell, count in (((1, 2), 1), ((2, 2), 0)):
        user.drag_over_cells(cell, button=RIGHT_BUTTON)
        wait_for_autosave(user)
        assert sum("save often" in text for text in dismiss_messages(user)) == count
        assert user.project.maze.tiles[cell] == Tile.FLOOR


def test_kill_loses_at_most_current_episode(tmp_path):
    counts = kill_repeatedly(tmp_path, kill_count=2, side=64)
    assert counts["demonstrations"]
    assert counts["lost"] == counts["doubled"] == 0


def test_overwrite_prompt_appears_when_added_suffix_matches_existing_file(user, tmp_path):
    (existing_path := tmp_path / "out.txt").write_text("mine")
    with user.answer_dialogs(tmp_path / "out", DialogButton.No, tmp_path / "other") as dialog_texts:
        user.window.commands["export_maze"].trigger()
    assert dialog_texts[1] == '"out.txt" already exists. Replace it?'
    assert (existing_path.read_text(), (tmp_path / "other.txt").exists()) == ("mine", True)


@pytest.mark.parametrize("start", [QTimer.singleShot, lambda *a: threading.Timer(*a).start()])
def test_exception_on_any_thread_is_shown_and_logged(user, tmp_path, monkeypatch, start):
    for hook in ("sys.excepthook", "threading.excepthook"):
        monkeypatch.setattr(hook, None)
    ExceptionHandler(user.window, log := tmp_path / "logs" / "errors.log").install_hooks()
    start(0, lambda: 1 / 0)
    user.wait_until(QApplication.activeModalWidget)
    assert str(log) in dismiss_messages(user)[0]
    assert "1 / 0" in log.read_text()


def test_exception_in_reset_run_is_not_suppressed(user, qtbot, monkeypatch):
    user.press_keys("F6")
    user.wait_until_paused(steps=1)
    monkeypatch.setattr("mazebench.training.run.Run.get_result", lambda _: 1 / 0)
    with qtbot.captureExceptions() as raised:
        user.press_keys("F8")
        user.wait_until(lambda: not user.training._closing_runs)
    assert [error_type for error_type, _, _ in raised] == [ZeroDivisionError]


def test_failed_save_on_close_keeps_window_and_autosave(user, home, tmp_path, qtbot):
    save_project(user, path := tmp_path / "mine.mazebench")
    path.chmod(0o444)
    user.drag_over_cells((1, 2), button=RIGHT_BUTTON)
    with qtbot.captureExceptions() as raised, user.answer_dialogs(DialogButton.Save):
        user.press_keys("Ctrl+Q")
    wait_for_autosave(user)
    assert ["read-only" in str(error) for _, error, _ in raised] == [True]
    assert user.window.isVisible()
    (directory,) = (entry for entry in home.iterdir() if entry.is_dir())
    assert (
        RecoveryStore(directory).recover_project().project == user.project != mazebench.load(path)
    )
