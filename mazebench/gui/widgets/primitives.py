"""Factory functions and small widgets that panels are built from."""

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QAction, QColor, QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionTab,
    QStyleOptionViewItem,
    QStylePainter,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from mazebench.gui.theme.schemes import SELECTION, WARNING
from mazebench.gui.widgets.high_contrast import TabBar, draw_outline

TAB_PADDING = 10
DELETE_KEYS = Qt.Key.Key_Delete, Qt.Key.Key_Backspace  # a Mac's "delete" is Backspace

LayoutItem = QWidget | QLayout | None  # None is a stretch


def create_label(text: str = "", *, wrap: bool = True) -> QLabel:
    """Return a label of `text` in plain format, so that user input is never read as markup."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    return widget


def create_heading(text: str) -> QLabel:
    widget = create_label(text, wrap=False)
    font = widget.font()
    font.setBold(True)
    widget.setFont(font)
    widget.setContentsMargins(0, 4, 0, 0)
    return widget


class LightSelectionDelegate(QStyledItemDelegate):
    """Draws a translucent selection, so that thumbnails and run colours stay accurate."""

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        item_option = QStyleOptionViewItem(option)
        if QStyle.StateFlag.State_Selected in item_option.state:
            painter.fillRect(item_option.rect, QColor(SELECTION))
            item_option.state &= ~QStyle.StateFlag.State_Selected
        super().paint(painter, item_option, index)
        if index.data(Qt.ItemDataRole.CheckStateRole) is not None:
            self.initStyleOption(item_option, index)
            indicator = QStyle.SubElement.SE_ItemViewItemCheckIndicator
            draw_outline(
                painter,
                item_option.widget.style().subElementRect(
                    indicator, item_option, item_option.widget
                ),
            )


class CompactTabBar(TabBar):
    """Tabs for a side panel. A style sheet would not follow a theme change."""

    def __init__(self) -> None:
        super().__init__(drawBase=False, usesScrollButtons=False)

    def tabSizeHint(self, index: int) -> QSize:
        width = self.fontMetrics().horizontalAdvance(self.tabText(index))
        return QSize(width + TAB_PADDING, super().tabSizeHint(index).height())

    def minimumTabSizeHint(self, index: int) -> QSize:
        return self.tabSizeHint(index)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the labels with extra width; the style would elide them to keep its margins."""
        with (painter := QStylePainter(self)):
            for index in range(self.count()):
                self.initStyleOption(option := QStyleOptionTab(), index)
                painter.drawControl(QStyle.ControlElement.CE_TabBarTabShape, option)
                option.rect.adjust(-TAB_PADDING, 0, TAB_PADDING, 0)
                painter.drawControl(QStyle.ControlElement.CE_TabBarTabLabel, option)
        self.underline_current_tab()


class WarningLabel(QLabel):
    """An inline warning, hidden while it has no text."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setStyleSheet(f"color: {WARNING}")
        self.hide()

    def show_message(self, text: str | None) -> None:
        self.setText(text or "")
        self.setVisible(bool(text))


def describe_widget(widget: QWidget, name: str, tooltip: str) -> None:
    """Set the accessible `name` and the `tooltip` of `widget`."""
    widget.setAccessibleName(name)
    widget.setToolTip(tooltip)


def describe_tabs(tabs: QTabBar, name: str, *tooltips: str) -> None:
    tabs.setAccessibleName(name)
    for index, tooltip in enumerate(tooltips):
        tabs.setTabToolTip(index, tooltip)


def create_button(text: str, tooltip: str, on_clicked: Callable[[], object]) -> QPushButton:
    widget = QPushButton(text)
    describe_widget(widget, text, tooltip)
    widget.clicked.connect(lambda: on_clicked())
    return widget


def create_command_button(text: str, tooltip: str, action: QAction) -> QPushButton:
    """Return a button that triggers `action` but has its own `text` and `tooltip`."""
    widget = create_button(text, tooltip, action.trigger)
    widget.addAction(action)
    return widget


def create_action_button(action: QAction) -> QToolButton:
    widget = QToolButton()
    widget.setDefaultAction(action)
    widget.setAccessibleName(action.iconText())
    return widget


def bind_key(widget: QWidget, key: Qt.Key, handler: Callable[[], object]) -> None:
    """Call `handler` when `key` is pressed while `widget` has the focus."""
    shortcut = QShortcut(QKeySequence(key), widget)
    shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
    shortcut.activated.connect(handler)


def bind_delete_keys(widget: QWidget, handler: Callable[[], object]) -> None:
    for key in DELETE_KEYS:
        bind_key(widget, key, handler)


def create_row(*items: LayoutItem) -> QBoxLayout:
    return _populate_layout(QHBoxLayout(), items)


def create_column(*items: LayoutItem) -> QBoxLayout:
    return _populate_layout(QVBoxLayout(), items)


def _populate_layout(layout: QBoxLayout, items: tuple[LayoutItem, ...]) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(5)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


def format_sentence(text: str) -> str:
    """Return the error message `text` capitalized and with a full stop."""
    return f"{text[0].upper()}{text[1:]}."
