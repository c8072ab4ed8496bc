"""Drives the window with mouse and keyboard events."""

from contextlib import contextmanager

from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from mazebench.gui.modes.play.demonstration_list import MIME_TYPE
from mazebench.io.presets import load_presets

LEFT_BUTTON, RIGHT_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier
DialogButton = QMessageBox.StandardButton


class SimulatedUser:
    def __init__(self, window, qtbot):
        self.window, self._qtbot = window, qtbot
        self.canvas, self.training = window.scene_view.canvas, window.train_controller

    @property
    def project(self):
        return self.window.document.project

    @property
    def status(self):
        return self.window.status_bar.activity_label.text()

    def wait_until(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)
        self.process_events()

    def process_events(self):
        self._qtbot.wait(2)

    def activate_window(self):
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)

    def press_keys(self, key_sequences):
        for key_sequence in key_sequences.split():
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key_sequence))
            self.process_events()

    def click(self, widget):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, LEFT_BUTTON)
        self.process_events()

    def click_row(self, view, row):
        view.scrollTo(view.model().index(row, 0))
        center = view.visualRect(view.model().index(row, 0)).center()
        QTest.mouseClick(view.viewport(), LEFT_BUTTON, NO_MODIFIER, center)
        self.process_events()

    def type_text(self, field, text):
        box = getattr(field, "line_edit", field)
        assert box.isVisible()
        box.setFocus()
        box.selectAll()
        QTest.keyClicks(box, str(text))
        QTest.keyClick(box, Qt.Key.Key_Return)
        self.process_events()

    def select_item(self, combo, text):
        QTest.keyClick(combo, Qt.Key.Key_Home)
        for _ in range(combo.findText(text)):
            QTest.keyClick(combo, Qt.Key.Key_Down)
        self.process_events()
        assert combo.currentText() == text

    def drag_over_cells(self, *cells, button=LEFT_BUTTON, modifier=NO_MODIFIER, release=True):
        points = [self.canvas.view.get_rect(*cell).center().toPoint() for cell in cells]
        QTest.mousePress(self.canvas, button, modifier, points[0])
        for point in points[1:]:
            QTest.mouseMove(self.canvas, point)
        if release:
            QTest.mouseRelease(self.canvas, button, modifier, points[-1])
        self.process_events()

    def paint_tile(self, tile, *cells, **options):
        self.click(self.window.tools_panel.tile_buttons[tile])
        self.drag_over_cells(*cells, **options)

    def drag_row(self, row, onto, offset):
        """Send drag-and-drop events directly, because QTest cannot perform a system drag."""
        view = self.window.demonstrations_panel.view
        self.click_row(view, row)
        rect = view.visualRect(view.model().index(onto, 0))
        point = QPointF(
            rect.center().x(), {-1: rect.top(), 0: rect.center().y(), 1: rect.bottom()}[offset]
        )
        data = QMimeData()
        data.setData(MIME_TYPE, b"")
        for event_class in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
            QApplication.sendEvent(
                view.viewport(),
                event_class(point, Qt.DropAction.MoveAction, data, LEFT_BUTTON, NO_MODIFIER),
            )
        self.process_events()

    def open_preset(self, name):
        with self.answer_dialogs(DialogButton.Discard):
            self.click_row(self.window.gallery.list, list(load_presets()).index(name))

    def add_scripted_demonstrations(self):
        self.press_keys("Ctrl+2")
        self.click(self.window.script_panel.add_button)
        self.wait_until(lambda: self.project.demonstrations)

    def set_speed(self, key):
        QTest.keyClick(self.window.train_panel.speed.slider, key)

    def train(self, title=None):
        """Train to completion at maximum speed, with algorithm `title` if given; return the run."""
        run_count = len(self.project.runs)
        if title:
            self.select_item(self.window.train_panel.algorithm, title)
        self.set_speed(Qt.Key.Key_End)
        self.click(self.window.train_panel.train_button)
        self.wait_until(lambda: len(self.project.runs) > run_count and not self.training.live_run)
        return self.project.runs[-1]

    def wait_until_paused(self, **counts):
        def has_reached_counts():
            progress = (
                self.training.displayed_snapshot and self.training.displayed_snapshot.progress
            )
            return progress and all(
                getattr(progress, name) == count for name, count in counts.items()
            )

        self.wait_until(lambda: not self.training.is_running and has_reached_counts())

    @contextmanager
    def answer_dialogs(self, *answers):
        """Answer successive dialogs with `answers` (buttons or paths); yield the dialog texts."""
        pending_answers, dialog_texts = list(answers), []

        def answer_dialog():
            dialog = QApplication.activeModalWidget()
            if isinstance(dialog, QFileDialog):
                dialog_texts.append(dialog.windowTitle())
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(pending_answers.pop(0)))
                dialog.accept()
            elif isinstance(dialog, QMessageBox):
                dialog_texts.append(dialog.text())
                dialog.button(pending_answers.pop(0)).click()

        timer = QTimer(interval=10)
        timer.timeout.connect(answer_dialog)
        timer.start()
        try:
            yield dialog_texts
        finally:
            timer.stop()
        if self.window.isVisible():
            self.activate_window()

    def open(self, path):
        with self.answer_dialogs(path):
            self.press_keys("Ctrl+O")

    def close(self):
        with self.answer_dialogs(DialogButton.Discard):
            assert self.window.close()
