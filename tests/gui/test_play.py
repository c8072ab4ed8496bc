import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

import mazebench
from mazebench.worlds.tiles import Tile
from tests.gui.simulated_user import NO_MODIFIER
from tests.mazes import create_maze


@pytest.fixture(autouse=True)
def playing(user):
    user.window.document.open_project(
        mazebench.load(create_maze("S.G H..", episode_limit=6)), "Small", None
    )
    user.press_keys("Ctrl+2")


def get_row_texts(user):
    model = user.window.demonstrations_panel.list_model
    return [model.index(row).data() for row in range(model.rowCount())]


def get_ranks(user):
    return [demonstration.rank for demonstration in user.project.demonstrations]


def test_keys_move_agent_regardless_of_focus(user):
    skill = user.window.script_panel.forms.form.fields["skill"]
    for widget in (
        skill.slider,
        skill.line_edit,
        user.window.gallery.list,
        user.window.header.tabs,
    ):
        widget.setFocus()
        user.press_keys("Right D")
    assert [demonstration.actions for demonstration in user.project.demonstrations] == [(1, 1)] * 4
    assert (skill.line_edit.text(), user.window.document.name) == ("0.6", "Small")


def test_failed_episodes_are_recorded_as_demonstrations(user):
    user.press_keys("Down  Up Up Up Up Up Up  Right Esc  Right Right")
    assert [row.splitlines()[0] for row in get_row_texts(user)] == [
        "1.  goal · 2 actions",
        "2.  unfinished · 1 action",
        "3.  time-out · 6 actions",
        "4.  hole · 1 action",
    ]


def test_key_auto_repeat_does_not_start_next_episode(user):
    user.press_keys("Right")
    for _ in range(4):
        repeat_event = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Right, NO_MODIFIER, autorep=True)
        QApplication.sendEvent(user.canvas, repeat_event)
    assert len(user.project.demonstrations) == 1
    assert not user.window.play_controller.is_episode_active


def test_drop_between_rows_reorders_and_drop_onto_row_ties(user):
    user.press_keys("Right Right  Up Right Right  Down")
    user.drag_row(2, onto=0, offset=-1)
    assert get_ranks(user) == [2, 3, 1]
    user.drag_row(0, onto=2, offset=0)
    assert get_ranks(user) == [1, 2, 2]
    user.window.commands["reverse"].trigger()
    assert get_ranks(user) == [2, 1, 1]
    user.window.commands["automatic"].trigger()
    assert get_ranks(user) == [None] * 3


def test_replay_animates_trajectory_and_delete_can_be_undone(user):
    user.press_keys("Right Down Right Up Ctrl+P")
    user.wait_until(lambda: user.canvas.scene.trail.tolist() == [0, 1, 4, 5, 2])
    user.press_keys("Ctrl+D")
    assert not get_row_texts(user)
    user.press_keys("Ctrl+Z")
    assert len(get_row_texts(user)) == 1


def test_one_click_fills_the_list_with_scripted_demonstrations(user):
    user.click(user.window.script_panel.add_button)
    user.wait_until(lambda: get_row_texts(user))
    assert [row.endswith("scripted") for row in get_row_texts(user)] == [True] * 6


def test_edit_marks_invalidated_demonstrations_and_training_warns(user):
    user.press_keys("Right Right  Up Right Right  Right Down Right Up  Ctrl+1")
    user.paint_tile(Tile.WALL, (1, 2))
    user.press_keys("Ctrl+2")
    assert [row.startswith("No longer replays") for row in get_row_texts(user)] == [
        False,
        False,
        True,
    ]
    user.press_keys("Ctrl+3")
    result = user.train("T-REX")
    assert "no longer replay: 1" in user.window.train_panel.warning_label.text()
    assert (len(result.recipe.demonstrations), len(user.project.demonstrations)) == (2, 3)


def test_t_rex_without_demonstrations_is_disabled_with_warning(user):
    user.press_keys("Ctrl+3")
    user.select_item(user.window.train_panel.algorithm, "T-REX")
    assert not user.window.train_panel.train_button.isEnabled()
    assert "at least 2 demonstrations" in user.window.train_panel.warning_label.text()


def test_undo_is_disabled_during_episode(user):
    user.press_keys("Right Right  Right Ctrl+Z Right")
    assert len(get_row_texts(user)) == 2


def test_demonstrator_names_are_passed_to_irleed(user):
    for name, keys in (("swift", "Up"), ("dawdler", "Left Up")):
        user.type_text(user.window.demonstrator_panel.name_box.lineEdit(), name)
        user.press_keys(f"{keys} Esc")
    assert [demonstration.by for demonstration in user.project.demonstrations] == [
        "swift",
        "dawdler",
    ]
    user.press_keys("Ctrl+3")
    assert "Bias of dawdler" in user.train("IRLEED").snapshot.layers
    assert "skill: " in user.status
