"""Widgets that draw their own outline, because Fusion's is invisible in the dark theme."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QMenu,
    QStyle,
    QStyleOptionButton,
    QTabBar,
    QToolButton,
    QWidget,
)

from mazebench.gui.theme.schemes import DARK, MUTED, get_theme

SELECTED_COLOUR = "#56b4e9"


def draw_outline(painter: QPainter, rect: QRect, colour: str = MUTED) -> None:
    """Outline `rect` in `colour` with `painter`, in the dark theme only."""
    if get_theme() is DARK:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(colour))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), 1, 1)
        painter.restore()


def _draw_widget_outline(widget: QWidget, rect: QRect, colour: str = MUTED) -> None:
    with QPainter(widget) as painter:
        draw_outline(painter, rect, colour)


class CheckBox(QCheckBox):
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        self.initStyleOption(option := QStyleOptionButton())
        rect = self.style().subElementRect(QStyle.SubElement.SE_CheckBoxIndicator, option, self)
        _draw_widget_outline(self, rect)


class ToggleButton(QToolButton):
    """A flat, checkable button."""

    def __init__(self) -> None:
        super().__init__(autoRaise=True)
        self.setCheckable(True)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.isChecked():
            _draw_widget_outline(self, self.rect(), SELECTED_COLOUR)


class TabBar(QTabBar):
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        self.underline_current_tab()

    def underline_current_tab(self) -> None:
        if get_theme() is DARK:
            rect = self.tabRect(self.currentIndex())
            with QPainter(self) as painter:
                painter.fillRect(
                    rect.adjusted(2, rect.height() - 2, -2, 0), QColor(SELECTED_COLOUR)
                )


class Menu(QMenu):
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if get_theme() is DARK:
            with QPainter(self) as painter:
                for rect in (
                    self.actionGeometry(action) for action in self.actions() if action.isSeparator()
                ):
                    line = QRect(rect.left() + 5, rect.center().y(), rect.width() - 10, 1)
                    if not rect.isEmpty():
                        painter.fillRect(line, QColor(MUTED))
