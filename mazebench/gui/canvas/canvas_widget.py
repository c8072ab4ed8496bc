"""The widget that displays a scene: it zooms, pans, and reports strokes in cells."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QMarginsF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mazebench.gui.canvas.picture import Picture
from mazebench.gui.canvas.picture_buffer import PictureBuffer
from mazebench.gui.canvas.scene import Scene, Viewport
from mazebench.gui.canvas.sprites import create_pen
from mazebench.gui.theme.schemes import get_theme
from mazebench.gui.widgets.primitives import DELETE_KEYS
from mazebench.worlds.maze import DIRECTIONS, Cell

ARROW_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Right, Qt.Key.Key_Down, Qt.Key.Key_Left)
STROKE_KEYS = Qt.Key.Key_Space, *DELETE_KEYS
MAX_CELL_SIZE = 240


class Canvas(QWidget):
    pressed = Signal(object, bool, bool)  # the cell, whether to erase, whether Shift is down
    dragged = Signal(object)
    released = Signal()
    hovered = Signal(object)  # a cell, or None
    cell_selected = Signal()

    def __init__(self, scene: Scene, name: str = "Maze") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 160)
        self.is_paintable = False  # if False, the left button selects a cell or pans
        self.selected_cell: Cell | None = None
        self.scene, self._picture_buffer = scene, PictureBuffer(self, self._create_prepare_job)
        self._custom_view: Viewport | None = None
        self._pan_offset: QPointF | None = None
        self._is_stroke_active = False
        self.show_scene(scene)

    @property
    def view(self) -> Viewport:
        return self._custom_view or self._get_fitted_view()

    def _get_fitted_view(self) -> Viewport:
        return Viewport.from_bounds(self.scene.bounds, QRectF(self.rect()) - QMarginsF(8, 8, 8, 8))

    def show_scene(self, scene: Scene) -> None:
        if scene.tiles.shape != self.scene.tiles.shape:
            self._custom_view = self.selected_cell = None
        self.scene = scene
        self._picture_buffer.set_scene(scene)

    def _create_prepare_job(self, picture: Picture) -> Callable[[], None]:
        return partial(picture.prepare, self.view, QRectF(self.rect()), self.devicePixelRatioF())

    def fit_view(self) -> None:
        self._custom_view = None
        self.update()

    def zoom_view(self, factor: float, anchor: QPointF | None = None) -> None:
        """Scale the view by `factor` around `anchor`, which defaults to the widget's centre."""
        view, anchor = self.view, anchor or QRectF(self.rect()).center()
        cell_size = min(view.cell_size * factor, MAX_CELL_SIZE)
        if cell_size <= self._get_fitted_view().cell_size:
            self.fit_view()
        else:
            self._set_view(anchor + (view.origin - anchor) * cell_size / view.cell_size, cell_size)

    def _set_view(self, origin: QPointF, cell_size: float) -> None:
        """Set the view, clamping `origin` so that part of the maze stays visible."""
        columns, rows = self.scene.bounds.bottomRight().toTuple()
        x = min(max(origin.x(), 40 - columns * cell_size), self.width() - 40)
        y = min(max(origin.y(), 40 - rows * cell_size), self.height() - 40)
        self._custom_view = Viewport(QPointF(x, y), cell_size)
        self.update()

    def _clamp_cell(self, cell: Cell) -> Cell:
        rows, columns = self.scene.tiles.shape
        return min(max(cell[0], 0), rows - 1), min(max(cell[1], 0), columns - 1)

    def _get_cell_at(self, point: QPointF) -> Cell | None:
        cell = self.view.get_cell_at(point)
        return cell if cell == self._clamp_cell(cell) else None

    def _select_cell(self, cell: Cell | None) -> None:
        self.selected_cell = cell
        self.cell_selected.emit()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(get_theme().background))
            if picture := self._picture_buffer.get_picture():
                picture.paint(painter, self.view, QRectF(self.rect()))
            if self.selected_cell:
                painter.setPen(create_pen(get_theme().foreground, 2.5))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.view.get_rect(*self.selected_cell))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        cell = self._get_cell_at(event.position())
        is_left, is_right = (
            event.button() == button
            for button in (Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton)
        )
        if self._is_stroke_active:
            return
        if cell and (is_right or (is_left and self.is_paintable)):
            self._is_stroke_active = True
            self.pressed.emit(
                cell, is_right, Qt.KeyboardModifier.ShiftModifier in event.modifiers()
            )
            return
        self._pan_offset = event.position() - self.view.origin
        if is_left:
            self._select_cell(cell)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_stroke_active:
            self.dragged.emit(self._clamp_cell(self.view.get_cell_at(event.position())))
        elif self._pan_offset is not None and self._custom_view:
            self._set_view(event.position() - self._pan_offset, self.view.cell_size)
        self.hovered.emit(self._get_cell_at(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pan_offset = None
        self._end_stroke()

    def _end_stroke(self) -> None:
        if self._is_stroke_active:
            self._is_stroke_active = False
            self.released.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_view(1.3 ** (event.angleDelta().y() / 120), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Arrow keys move a cursor; holding Space or Delete acts as holding a mouse button."""
        if event.key() in ARROW_KEYS:
            row_delta, column_delta = DIRECTIONS[ARROW_KEYS.index(Qt.Key(event.key()))]
            row, column = self.selected_cell or (-row_delta, -column_delta)
            self._select_cell(cell := self._clamp_cell((row + row_delta, column + column_delta)))
            if not QRectF(self.rect()).contains(self.view.get_rect(*cell)):
                offset = QRectF(self.rect()).center() - self.view.get_rect(*cell).center()
                self._set_view(self.view.origin + offset, self.view.cell_size)
            if self._is_stroke_active:
                self.dragged.emit(cell)
        elif event.key() in STROKE_KEYS:
            is_erasing = event.key() in DELETE_KEYS
            if (
                self.selected_cell
                and not self._is_stroke_active
                and (is_erasing or self.is_paintable)
            ):
                self._is_stroke_active = True
                is_shift_down = Qt.KeyboardModifier.ShiftModifier in event.modifiers()
                self.pressed.emit(self.selected_cell, is_erasing, is_shift_down)
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() in STROKE_KEYS and not event.isAutoRepeat():
            self._end_stroke()

    def focusOutEvent(self, event: QEvent) -> None:
        self._end_stroke()
