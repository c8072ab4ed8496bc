from contextlib import contextmanager

from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import mazebench
from mazebench.gui.dialogs.legend_dialog import LegendDialog
from tests.gui.simulated_user import LEFT_BUTTON, NO_MODIFIER, RIGHT_BUTTON, DialogButton
from tests.io.test_external_formats import IMAGE_ENCODERS, create_maze_with_gaps
from tests.mazes import create_maze


@contextmanager
def handle_legend_dialog(user, handler):
    def poll_dialog():
        if isinstance(dialog := QApplication.activeModalWidget(), LegendDialog):
            timer.stop()
            handler(dialog)

    timer = QTimer(interval=10)
    timer.timeout.connect(poll_dialog)
    timer.start()
    yield
    user.wait_until(lambda: not timer.isActive())
    user.activate_window()


def drop_on_window(user, data):
    event_arguments = Qt.DropAction.CopyAction, data, LEFT_BUTTON, NO_MODIFIER
    for event in (
        QDragEnterEvent(QPointF(500, 300), *event_arguments),
        QDropEvent(QPointF(500, 300), *event_arguments),
    ):
        QApplication.sendEvent(user.window, event)


def test_a_pasted_maze_opens_and_a_copied_one_pastes_back(user):
    QApplication.clipboard().setText("XXXXX\nXS EX\nXXXXX")
    user.press_keys("Ctrl+V")
    assert user.project.maze == create_maze("##### #S.G# #####")
    user.open_preset("icy-bridge")
    user.press_keys("Ctrl+Shift+C Ctrl+N Ctrl+V")
    assert user.project.maze == mazebench.load("icy-bridge").maze


def test_a_pasted_picture_opens(user):
    world, image = create_maze_with_gaps(0)
    QApplication.clipboard().setImage(QImage.fromData(IMAGE_ENCODERS["thin walls"](image)))
    user.press_keys("Ctrl+V")
    assert user.project.maze == world


def test_dropped_table_is_previewed_and_legend_is_set_by_clicks(user, tmp_path):
    (path := tmp_path / "table.csv").write_text("0,1,0\n0,0,0\n1,0,0\n")
    (data := QMimeData()).setUrls([QUrl.fromLocalFile(path)])

    def set_legend(dialog):
        assert "no start" in dialog.warning_label.text()
        user.select_item(dialog.choices["1"], "mud")
        for button, cell in ((LEFT_BUTTON, (0, 0)), (RIGHT_BUTTON, (2, 2))):
            point = dialog.canvas.view.get_rect(*cell).center().toPoint()
            QTest.mouseClick(dialog.canvas, button, NO_MODIFIER, point)
        dialog.accept()

    with handle_legend_dialog(user, set_legend):
        drop_on_window(user, data)
    user.wait_until(lambda: user.window.document.name == "table")
    assert user.project.maze == create_maze("S~. ... ~.G")


def test_cancelling_preview_keeps_open_project(user):
    before = user.project
    QApplication.clipboard().setText("0 1\n1 0")
    with handle_legend_dialog(user, LegendDialog.reject):
        user.press_keys("Ctrl+V")
    assert user.project is before


def test_lossy_export_asks_for_confirmation(user, tmp_path):
    user.open_preset("icy-bridge")
    with user.answer_dialogs(tmp_path / "a.map", DialogButton.Cancel) as dialog_texts:
        user.window.commands["export_maze"].trigger()
    assert "no room for rules" in dialog_texts[1]
    assert not list(tmp_path.iterdir())
