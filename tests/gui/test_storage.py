import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QMessageBox

import mazebench
from mazebench import Demonstration, InputError
from mazebench.io.demonstration_jsonl import write_demonstrations
from mazebench.worlds.tiles import Tile
from tests.gui.simulated_user import RIGHT_BUTTON, DialogButton
from tests.mazes import create_maze, generate_maze


def start_endless_run(user, algorithm="dyna-q"):
    world = mazebench.load(generate_maze("rooms", 128, 128, 0))
    settings = {"steps": 10**14, "tolerance": 0, "fit_steps": 100_000}
    world = world.replace_fields(
        settings=settings, algorithm=algorithm, demonstrations=mazebench.demonstrate(world)
    )
    user.window.document.open_project(world, "Long", None)
    user.set_speed(Qt.Key.Key_End)
    user.press_keys("F5")


@pytest.mark.parametrize("algorithm", ["dyna-q", "t-rex"])
@pytest.mark.parametrize("under_way", [False, True])
def test_closing_window_stops_active_run(user, algorithm, under_way):
    start_endless_run(user, algorithm)
    user.wait_until(
        lambda: (
            not under_way
            or (
                user.training.displayed_snapshot and user.training.displayed_snapshot.progress.spent
            )
        )
    )
    user.close()
    assert not user.window.isVisible()


def test_opening_project_discards_active_run(user):
    for name in ("icy-bridge", "two-goals", "dyna-maze"):
        start_endless_run(user)
        user.wait_until(lambda: user.training.displayed_snapshot)
        user.open_preset(name)
        assert not user.training.live_run
    assert user.train().snapshot == mazebench.train("dyna-maze").snapshot
    assert len(user.project.runs) == 1


def test_saving_stores_active_run_without_stopping_it(user, tmp_path):
    start_endless_run(user)
    user.wait_until(
        lambda: user.training.displayed_snapshot and user.training.displayed_snapshot.progress.steps
    )
    with user.answer_dialogs(path := tmp_path / "long.mazebench"):
        user.press_keys("Ctrl+S")
    (stored,) = mazebench.load(path).runs
    user.wait_until(lambda: user.training.displayed_snapshot.progress.steps > stored.steps > 0)


def test_unsaved_changes_prompt_and_cancel_keeps_them(user, tmp_path):
    user.drag_over_cells((1, 2), button=RIGHT_BUTTON)
    with user.answer_dialogs(DialogButton.Cancel) as dialog_texts:
        assert not user.window.close()
    assert dialog_texts == ['Save the changes to "Dyna maze"?']
    with user.answer_dialogs(DialogButton.Save, path := tmp_path / "mine.mazebench"):
        user.press_keys("Ctrl+N")
    assert mazebench.load(path).maze.tiles[1, 2] == Tile.FLOOR
    assert user.window.document.name == "Untitled"


def test_invalid_file_leaves_open_project_unchanged(user, tmp_path, qtbot):
    (path := tmp_path / "bad.txt").write_text("S.G\n..")
    with qtbot.captureExceptions() as raised:
        user.open(path)
    assert [error_type for error_type, _, _ in raised] == [InputError]
    assert user.project == mazebench.load("dyna-maze")


def test_maze_round_trips_as_text(user, tmp_path):
    user.open_preset("blocking-maze")
    with user.answer_dialogs(path := tmp_path / "out.txt"):
        user.window.commands["export_maze"].trigger()
    user.open_preset("dyna-maze")
    user.open(path)
    assert user.project.maze == mazebench.load("blocking-maze").maze
    assert user.window.document.path is None


def test_demonstrations_round_trip_with_ranking(user, tmp_path):
    world = mazebench.load(create_maze("S.G"))
    user.window.document.open_project(world, "Line", None)
    user.press_keys("Ctrl+2  Right Right  Up Right Right  Ctrl+Up  Up Up Right Right")
    with user.answer_dialogs(path := tmp_path / "walks.jsonl"):
        user.window.commands["export_demos"].trigger()
    user.window.document.open_project(world, "Line", None)
    with user.answer_dialogs(path):
        user.window.commands["import_demos"].trigger()
    assert [demonstration.rank for demonstration in user.project.demonstrations] == [2, 1, 3]
    with user.answer_dialogs(path):
        user.window.commands["import_demos"].trigger()
    assert [demonstration.rank for demonstration in user.project.demonstrations] == [
        2,
        1,
        3,
        5,
        4,
        6,
    ]


def test_reset_run_is_unsaved_but_saved_paused_run_is_not(user, tmp_path):
    user.press_keys("F7")
    user.wait_until_paused(episodes=1)
    with user.answer_dialogs(path := tmp_path / "paused.mazebench"):
        user.press_keys("Ctrl+S")
    assert user.window.storage.confirm_close()
    user.training.run_steps(episodes=1)
    user.training.reset_run()
    assert user.training.has_unsaved_work
    assert user.window.storage.save_project()
    assert len(mazebench.load(path).runs) == 1


@pytest.fixture
def conflicting_path(user, tmp_path):
    """The open project's file, modified on disk while the window has an unsaved edit."""
    mazebench.load("dyna-maze").save(path := tmp_path / "shared.mazebench")
    user.open(path)
    user.drag_over_cells((1, 2), button=RIGHT_BUTTON)
    mazebench.load(path).replace_fields(question="external").save(path)
    return path


def test_cancelling_a_save_conflict_keeps_both_versions(user, conflicting_path):
    with user.answer_dialogs(DialogButton.Save, DialogButton.Cancel) as questions:
        assert not user.window.close()
    assert "was changed by another window" in questions[1]
    assert mazebench.load(conflicting_path).question == "external"
    assert user.window.document.has_unsaved_work


def test_a_save_conflict_can_be_saved_as_a_copy(user, conflicting_path):
    with user.answer_dialogs(DialogButton.Save, copy_path := conflicting_path.with_stem("copy")):
        user.press_keys("Ctrl+S")
    assert mazebench.load(conflicting_path).question == "external"
    assert mazebench.load(copy_path).maze.tiles[1, 2] == Tile.FLOOR
    assert user.window.document.path == copy_path


def test_a_save_conflict_can_be_overwritten_and_is_then_resolved(user, conflicting_path):
    with user.answer_dialogs(DialogButton.Discard) as questions:
        user.press_keys("Ctrl+S Ctrl+S")
    assert len(questions) == 1
    assert mazebench.load(conflicting_path) == user.project


@pytest.mark.parametrize("command", ["save_as", "export_demos", "export_maze"])
def test_a_save_dialog_refuses_a_suffix_of_another_format(user, tmp_path, qtbot, command):
    user.add_scripted_demonstrations()
    with qtbot.captureExceptions() as raised, user.answer_dialogs(tmp_path / "result.gif"):
        user.window.commands[command].trigger()
    assert ['cannot be written as ".gif"' in str(error) for _, error, _ in raised] == [True]
    assert not list(tmp_path.iterdir())


def test_an_import_names_the_demonstrations_that_do_not_replay(user, tmp_path):
    user.window.document.open_project(mazebench.load(create_maze("S...G", slip=0.2)), "Ice", None)
    demonstrations = [Demonstration(seed=1, actions=(1,)), Demonstration(actions=(1,))]
    write_demonstrations(demonstrations, path := tmp_path / "walks.jsonl")
    with user.answer_dialogs(path):
        user.window.commands["import_demos"].trigger()
        (dialog,) = user.window.findChildren(QMessageBox)
        message = dialog.text()
        dialog.close()
    assert '(number 2) do not replay on this maze: "seed" is missing' in message


def test_t_rex_warns_about_identical_demonstrations(user):
    user.window.document.open_project(mazebench.load(create_maze("S.G")), "Line", None)
    user.press_keys("Ctrl+2  Right Right  Right Right  Ctrl+3")
    user.train("T-REX")
    texts = [label.text() for label in user.window.findChildren(QLabel) if label.isVisible()]
    for expected in ("has nothing to learn from", "prior only", "The prior alone scores as well"):
        assert any(expected in text for text in texts)
