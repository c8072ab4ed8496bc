"""A combo box that opens a MiniGrid task by its id, or by substrings of it."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QCompleter

from mazebench.api import is_task_id
from mazebench.gui.widgets.primitives import describe_widget


class TaskBox(QComboBox):
    task_selected = Signal(str)

    def __init__(self) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        describe_widget(self, "MiniGrid task", "Open any MiniGrid task: type a part of its id.")
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMaxVisibleItems(20)
        self._task_ids: list[str] = []
        self._completer = QCompleter(self.model(), self)
        self._completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.setCompleter(self._completer)
        if line_edit := self.lineEdit():
            line_edit.setPlaceholderText("Any MiniGrid task…")
            line_edit.returnPressed.connect(self._schedule_open)
        self.textActivated.connect(self._schedule_open)

    def set_task_ids(self, task_ids: list[str]) -> None:
        self._task_ids, typed_text = task_ids, self.currentText()
        self.addItems(task_ids)
        self.setCurrentIndex(-1)
        self.setEditText(typed_text)
        width = self.fontMetrics().horizontalAdvance(max(task_ids, key=len)) + 30
        for popup in filter(None, (self.view(), self._completer.popup())):
            popup.setMinimumWidth(width)

    def _schedule_open(self) -> None:
        """Defer opening: Qt may signal one selection twice, and set the text afterwards."""
        QTimer.singleShot(0, self, self._open_task)

    def _open_task(self) -> None:
        if terms := self.currentText().split():
            self.setCurrentIndex(-1)
            self.clearEditText()
            typed_id = "-".join(terms)
            matches = (
                task_id
                for task_id in self._task_ids
                if all(term.lower() in task_id.lower() for term in terms)
            )
            self.task_selected.emit(
                next(matches, typed_id if is_task_id(typed_id) else f"MiniGrid-{typed_id}")
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Show the popup on navigation keys, which would otherwise each open the next task."""
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.showPopup()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
