import pytest
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit

import mazebench


def test_presentation_is_full_screen_with_large_text_and_restores_layout(user):
    window, splitter = user.window, user.window.centralWidget()
    labels = window.header.question, window.status_bar.activity_label, window.timeline.update_text
    normal_sizes, normal_heights = (
        splitter.sizes(),
        [label.fontMetrics().height() for label in labels],
    )
    user.press_keys("F11")
    assert window.isFullScreen()
    assert window.minimumWidth() <= 1024
    assert splitter.sizes()[0] == 0 < splitter.sizes()[2]
    assert all(
        label.fontMetrics().height() > 1.3 * height
        for label, height in zip(labels, normal_heights, strict=True)
    )
    user.press_keys("F9")
    assert splitter.sizes()[2] == splitter.widget(1).sizes()[1] == 0
    user.press_keys("Ctrl+4 F6")
    user.wait_until(lambda: window.workspaces.compare_workspace.race_controller.race_state)
    user.press_keys("Ctrl+3 F11")
    assert not window.isFullScreen()
    assert [label.fontMetrics().height() for label in labels] == normal_heights
    window.resize(1280, 700)  # Qt shrank the window to fit the small test screen
    user.process_events()
    assert splitter.sizes() == normal_sizes


def test_closing_during_presentation_saves_normal_layout(user, tmp_path):
    settings = QSettings(str(tmp_path / "window.ini"), QSettings.Format.IniFormat)
    user.window.attach_settings(settings)
    normal_state = user.window.centralWidget().saveState()
    user.press_keys("F11")
    user.close()
    assert settings.value("layout/sides") == normal_state


def test_custom_question_is_saved_and_can_be_undone(user, tmp_path):
    def type_question():
        dialog = QApplication.activeModalWidget()
        user.type_text(dialog.findChild(QLineEdit), "Is k < 5 enough?")

    before = user.project.question
    QTimer.singleShot(0, type_question)
    user.window.commands["write_question"].trigger()
    user.activate_window()
    assert user.window.header.question.text() == "Is k < 5 enough?"
    with user.answer_dialogs(tmp_path / "lesson"):
        user.press_keys("Ctrl+S")
    assert mazebench.load(tmp_path / "lesson.mazebench").question == "Is k < 5 enough?"
    user.press_keys("Ctrl+Z")
    assert user.window.header.question.text() == before


@pytest.mark.parametrize(("written", "left"), [(None, ""), ("Why?", "Why?")])
def test_new_maze_clears_preset_question_but_keeps_custom_question(user, written, left):
    if written:
        user.window.document.edit_fields("Write", question=written)
        assert user.window.document.has_unsaved_work
    user.window.document.replace_maze("Generate", mazebench.generate().maze)
    assert user.project.question == left
