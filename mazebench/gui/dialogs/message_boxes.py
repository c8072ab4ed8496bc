"""Message boxes and input dialogs."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QLineEdit, QMessageBox, QWidget

Answer = QMessageBox.StandardButton

KEY_HELP_HTML = """<table cellspacing=5>
<tr><th colspan=2 align=left>On the maze
<tr><td>Left button<td>paint with the chosen tile; with Inspect, pick a cell or pan
<tr><td>Right button<td>erase
<tr><td>Shift and click<td>add a start or a goal, instead of moving it
<tr><td>Wheel, middle button<td>zoom, pan
<tr><td>Arrows, Space, Delete<td>move a cursor, paint, erase; Backspace erases too
<tr><th colspan=2 align=left>In Play
<tr><td>Arrows or W A S D<td>drive; in a heading world, turn and go forward
<tr><td>← →, ↑, P<td>in a car: push or change lane, set off, pause
<tr><td>3, Page Up, Tab<td>pick up
<tr><td>4, Page Down, Shift<td>drop
<tr><td>5, Space<td>toggle a door
<tr><td>6, Enter<td>do nothing; some tasks take it for "done"
<tr><td>Backspace<td>drop this episode, and begin another
<tr><td>Escape<td>give up; the episode is kept as a failure
<tr><td>Drag in the list<td>between two to rank, onto one to tie
</table><p>The menus show all other keys."""


def _create_message_box(window: QWidget, text: str, icon: QMessageBox.Icon) -> QMessageBox:
    box = QMessageBox(icon, "mazebench", text, parent=window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def _open_nonblocking(box: QMessageBox) -> None:
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def ask_question(
    window: QWidget,
    question: str,
    buttons: Answer,
    default_button: Answer = Answer.NoButton,
    labels: Mapping[Answer, str] = {},
) -> int:
    """Return the button that was pressed. `labels` replaces the text of standard buttons."""
    box = _create_message_box(window, question, QMessageBox.Icon.Question)
    box.setStandardButtons(buttons)
    box.setDefaultButton(default_button)
    for button, text in labels.items():
        box.button(button).setText(text)
    answer = box.exec()
    box.deleteLater()
    return answer


def ask_yes_no_later(
    window: QWidget, question: str, yes_text: str | None, no_text: str
) -> bool | None:
    """Ask `question`; return True for `yes_text`, False for `no_text`, None for "Later".

    Escape selects "Later". Enter never selects `no_text`.
    """
    box, roles = (
        _create_message_box(window, question, QMessageBox.Icon.Question),
        QMessageBox.ButtonRole,
    )
    later_button = box.addButton("&Later", roles.RejectRole)
    no_button = box.addButton(no_text, roles.DestructiveRole)
    yes_button = box.addButton(yes_text, roles.AcceptRole) if yes_text else None
    box.setDefaultButton(yes_button or later_button)
    box.setEscapeButton(later_button)
    box.exec()
    box.deleteLater()
    clicked = box.clickedButton()
    return False if clicked is no_button else True if yes_button and clicked is yes_button else None


def ask_for_text(window: QWidget, prompt: str, initial_text: str, max_length: int) -> str | None:
    """Ask for one line, prefilled with `initial_text`; return None if cancelled."""
    dialog = QInputDialog(window)
    dialog.setWindowTitle("mazebench")
    dialog.setLabelText(prompt)
    dialog.setTextValue(initial_text)
    for line_edit in dialog.findChildren(QLineEdit):
        line_edit.setMaxLength(max(max_length, len(initial_text)))
        line_edit.setMinimumWidth(80 * line_edit.fontMetrics().averageCharWidth())
    answer = dialog.textValue().strip() if dialog.exec() else None
    dialog.deleteLater()
    return answer


def show_warning(window: QWidget, text: str, name: str = "") -> None:
    """Show `text` without blocking, unless a box with the same non-empty `name` is open."""
    if not (name and any(box.isVisible() for box in window.findChildren(QMessageBox, name))):
        box = _create_message_box(window, text, QMessageBox.Icon.Warning)
        box.setObjectName(name)
        _open_nonblocking(box)


def show_key_help(window: QWidget) -> None:
    box = _create_message_box(window, KEY_HELP_HTML, QMessageBox.Icon.NoIcon)
    box.setTextFormat(Qt.TextFormat.RichText)
    _open_nonblocking(box)
