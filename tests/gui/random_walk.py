"""A seeded random walk over all of the window's controls."""

from collections import Counter
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QTabBar,
)

from mazebench.gui.canvas.canvas_widget import Canvas
from mazebench.gui.modes.compare import study_controller
from mazebench.gui.widgets.settings_form import NumberField
from mazebench.io.presets import load_presets
from tests.gui.simulated_user import LEFT_BUTTON, RIGHT_BUTTON

SHORTCUTS = (
    "F5 F5 F5 F6 F7 F8 Ctrl+1 Ctrl+2 Ctrl+3 Ctrl+3 Ctrl+3 Ctrl+4 Ctrl+5 Ctrl+6 Ctrl+7 "
    "Ctrl+Z Ctrl+Y Ctrl+= Ctrl+0 Up Right Down Left Esc 3 4 5 Backspace"
)
ADJUSTMENT_KEYS = Qt.Key.Key_Home, Qt.Key.Key_End, Qt.Key.Key_Up, Qt.Key.Key_Down
NUMBER_INPUTS = "0", "1", "0.5", "7", "-1", "1e9", "nan", "none", "lots", ""
CLIPBOARD_TEXTS = "S.#\n..G", "0,1,0\n0,0,0\n1,0,2", "XXXX\nX  X\nXXXX", "SFH\nFFG", "no maze", ""
EXCLUDED_COMMANDS = "quit", "open_report", "open_folder"  # the last two start other programs
CONTROL_TYPES = QAbstractSlider, QAbstractSpinBox, QComboBox, QAbstractItemView, QTabBar


class RandomWalk:
    def __init__(self, user, rng, directory):
        self.user, self.window, self._rng, self._directory = user, user.window, rng, directory
        self.action_counts = Counter()
        panel = self.window.workspaces.compare_workspace.study_panel
        # Regardless of the input, studies run locally and on one core.
        panel.jobs.setValue(1)
        for field in (panel.cluster, panel.jobs):
            field.setReadOnly(True)

    @contextmanager
    def open_session(self):
        """Answer dialogs at random, and redirect all file output to the walk's directory."""
        timer = QTimer(interval=5)
        timer.timeout.connect(self._answer_dialog)
        timer.start()
        self.window.recovery_controller.start_recovery(self._directory / "recovery")
        with patch.object(study_controller, "user_documents_path", lambda: self._directory):
            try:
                yield
                self.user.wait_until(lambda: not QApplication.activeModalWidget())
            finally:
                timer.stop()

    def step(self):
        weights = {
            self.press_key: 30,
            self.play_episode: 4,
            self.trigger_command: 12,
            self.drag_on_canvas: 10,
            self.click_button: 12,
            self.adjust_control: 16,
            self.type_number: 3,
            self.start_training: 4,
            self.trigger_export: 0.3,
            self.open_random_preset: 1,
            self.paste_text: 0.5,
        }
        (action,) = self._rng.choices(list(weights), list(weights.values()))
        if QApplication.activeModalWidget():
            self.user.wait_until(lambda: not QApplication.activeModalWidget())
        if self._rng.random() < 0.05:
            # Some studies run for an hour.
            self.window.workspaces.compare_workspace.study_controller.cancel()
        if not self.window.isActiveWindow():
            self.user.activate_window()
        self.action_counts[action.__name__] += 1
        self.action_counts["during a run"] += self.window.train_controller.is_running
        action()
        self.user.process_events()
        return action.__name__

    def _pick_widget(self, *widget_types):
        widgets = (
            widget
            for widget_type in widget_types
            for widget in self.window.findChildren(widget_type)
        )
        usable = [widget for widget in widgets if widget.isVisible() and widget.isEnabled()]
        return self._rng.choice(usable) if usable else None

    def press_key(self):
        self.user.press_keys(self._rng.choice(SHORTCUTS.split()))

    def play_episode(self):
        moves = self._rng.choices(["Up", "Right", "Down", "Left"], k=4)
        self.user.press_keys(" ".join(["Ctrl+2", *moves, "Esc"]))

    def start_training(self):
        self.user.press_keys("Ctrl+3" if self.window.train_controller.is_running else "Ctrl+3 F5")

    def trigger_command(self):
        visible_commands = [
            command
            for name, command in self.window.commands.items()
            if command.isVisible() and name not in EXCLUDED_COMMANDS
        ]
        self._rng.choice([command for command in visible_commands if command.isEnabled()]).trigger()

    def drag_on_canvas(self):
        if canvas := self._pick_widget(Canvas):
            shape, button = (
                canvas.scene.tiles.shape,
                self._rng.choice([LEFT_BUTTON, LEFT_BUTTON, RIGHT_BUTTON]),
            )
            cells = (map(self._rng.randrange, shape) for _ in range(2))
            first, last = (canvas.view.get_rect(*cell).center().toPoint() for cell in cells)
            QTest.mousePress(canvas, button, pos=first)
            QTest.mouseMove(canvas, last)
            QTest.mouseRelease(canvas, button, pos=last)

    def click_button(self):
        button, excluded_actions = (
            self._pick_widget(QAbstractButton),
            [self.window.commands[name] for name in EXCLUDED_COMMANDS],
        )
        if button and not any(action in excluded_actions for action in button.actions()):
            button.click()

    def adjust_control(self):
        if control := self._pick_widget(*CONTROL_TYPES):
            QTest.keyClick(control, self._rng.choice(ADJUSTMENT_KEYS))

    def type_number(self):
        if (field := self._pick_widget(NumberField)) and field.line_edit.isVisible():
            self.user.type_text(field, self._rng.choice(NUMBER_INPUTS))

    def trigger_export(self):
        menu = self.window.export_controller.menu
        menu.aboutToShow.emit()
        if menu.actions():
            self._rng.choice(menu.actions()).trigger()

    def paste_text(self):
        QApplication.clipboard().setText(self._rng.choice(CLIPBOARD_TEXTS))
        self.window.commands["paste"].trigger()

    def open_random_preset(self):
        self.user.click_row(self.window.gallery.list, self._rng.randrange(len(load_presets())))

    def _answer_dialog(self):
        """Answer on the next event loop iteration, because an answer may open another dialog."""
        if dialog := QApplication.activeModalWidget():
            self.action_counts["dialogs"] += 1
            answer = (
                self._select_random_file
                if isinstance(dialog, QFileDialog)
                else self._click_random_button
            )
            QTimer.singleShot(0, dialog, partial(answer, dialog))

    def _click_random_button(self, dialog):
        if dialog.isVisible():
            self._rng.choice(dialog.findChildren(QAbstractButton)).click()

    def _select_random_file(self, dialog):
        """Select a file. An open dialog gets any file that the walk wrote, whatever its format."""
        files = sorted(path for path in self._directory.glob("file*"))
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            files = [self._directory / f"file{index}" for index in range(3)]
        if not files or self._rng.random() < 0.1:
            dialog.reject()
        elif dialog.isVisible():
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(self._rng.choice(files)))
            dialog.accept()
