"""A table of text and numbers, with any number of rows."""

import re
from textwrap import fill

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    QTimer,
)
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from mazebench.gui.widgets.primitives import describe_widget

HEADING_WIDTH, NARROW_HEADING_WIDTH = 14, 10  # characters
MEASURED_ROWS = 60
Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole


class TextTableModel(QAbstractTableModel):
    def __init__(self, parent: QWidget, is_numeric: bool) -> None:
        super().__init__(parent)
        self._is_numeric = is_numeric
        self.is_wrapped = False  # whether cells span two lines
        self.headings: list[str] = []
        self.rows: list[list[tuple[str, str]]] = []

    def set_rows(self, headings: list[str], rows: list[list[tuple[str, str]]]) -> None:
        self.layoutAboutToBeChanged.emit()
        self.headings, self.rows = headings, rows
        self.layoutChanged.emit()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        text, interval = self.rows[index.row()][index.column()]
        if role == Role.TextAlignmentRole and self._is_numeric and not text[:1].isalpha():
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Role.ToolTipRole and interval:
            return f"95% confidence interval: {interval}"
        if role != Role.DisplayRole:
            return None
        return _wrap_two_lines(text) if self.is_wrapped else text

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> object:
        is_valid = orientation is Qt.Orientation.Horizontal and section < len(self.headings)
        return self.headings[section] if is_valid and role == Role.DisplayRole else None


class TextTable(QTableView):
    """When too wide, it wraps its cells onto two lines before it scrolls horizontally."""

    def __init__(self, name: str, tooltip: str, is_numeric: bool = True) -> None:
        super().__init__()
        self.table_model = TextTableModel(self, is_numeric)
        self.has_fixed_height = False  # whether its height is fixed to that of its rows
        self._headings: list[str] = []
        self._layout_timer = QTimer(self, singleShot=True, interval=0)
        self._layout_timer.timeout.connect(self._fit_to_width)
        describe_widget(self, name, tooltip)
        self.setModel(self.table_model)
        self.verticalHeader().hide()
        self.horizontalHeader().setResizeContentsPrecision(MEASURED_ROWS)
        self.setWordWrap(False)

    def show_rows(self, headings: list[str], rows: list[list[tuple[str, str]]]) -> None:
        """Display `rows` under `headings`; a cell is its text and confidence interval, or ""."""
        self._headings = headings
        self.table_model.set_rows(headings, rows)
        self._fit_to_width()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._layout_timer.start()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._layout_timer.start()

    def _fit_to_width(self) -> None:
        header, table_model = self.horizontalHeader(), self.table_model
        available_width = self.contentsRect().width() - self.verticalScrollBar().sizeHint().width()
        is_stretched = (
            header.count() and header.sectionResizeMode(0) == QHeaderView.ResizeMode.Stretch
        )
        for table_model.is_wrapped in () if is_stretched else (False, True):
            width = NARROW_HEADING_WIDTH if table_model.is_wrapped else HEADING_WIDTH
            headings = [fill(heading, width, break_long_words=False) for heading in self._headings]
            table_model.set_rows(headings, table_model.rows)
            self.resizeColumnsToContents()
            if header.length() <= available_width:
                break
        row_height = self.fontMetrics().height() * (1 + table_model.is_wrapped) + 6
        self.verticalHeader().setDefaultSectionSize(row_height)
        if self.has_fixed_height:
            extra_height = header.sizeHint().height() + 2 * self.frameWidth()
            extra_height += self.horizontalScrollBar().sizeHint().height() * (
                header.length() > available_width
            )
            self.setFixedHeight(len(table_model.rows) * row_height + extra_height)


def _wrap_two_lines(text: str) -> str:
    """Break `text` nearest its middle: before ±, after a comma or ·, or else at a space."""
    spaces = list(re.finditer(r" (?=±)|(?<=[,·]) ", text)) or re.finditer(" ", text)
    indices = (match.start() for match in spaces)
    break_index = min(indices, key=lambda index: abs(index - len(text) / 2), default=None)
    return text if break_index is None else f"{text[:break_index]}\n{text[break_index + 1 :]}"
