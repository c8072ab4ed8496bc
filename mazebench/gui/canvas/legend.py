"""The legend of the scene on the canvas."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mazebench.gui.canvas.picture import format_compact
from mazebench.gui.canvas.picture_buffer import PictureBuffer
from mazebench.gui.canvas.scene import ColourScale, Scene
from mazebench.gui.canvas.sprites import create_pen
from mazebench.gui.theme.schemes import (
    AGENT_COLOUR,
    FIELD_OF_VIEW,
    PATH,
    PLANNING,
    WARNING,
    get_theme,
)


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Legend")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._picture_buffer = PictureBuffer(self, lambda picture: lambda: picture.scene.scale)

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + 6)

    def show_scene(self, scene: Scene) -> None:
        self._picture_buffer.set_scene(scene)

    def paintEvent(self, event: QPaintEvent) -> None:
        if picture := self._picture_buffer.get_picture():
            with QPainter(self) as painter:
                LegendPainter(painter, self.height()).paint(picture.scene)


class LegendPainter:
    """Paints a legend on one line, from left to right."""

    def __init__(self, painter: QPainter, height: int) -> None:
        self._painter, self._height, self._x = painter, height, 6.0

    def paint(self, scene: Scene) -> None:
        colours = get_theme()
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if scene.scale:
            self._draw_colour_bar(scene.heat_name, scene.scale)
        for is_present, colour, length, width, name in (
            (scene.trail is not None, AGENT_COLOUR, 0.01, 10, "agent"),
            (scene.paths or scene.lanes is not None, PATH, 12, 5, scene.path_name),
            (scene.shortest_paths, colours.shortest_path, 9, 2, scene.shortest_name),
            (scene.planned is not None and len(scene.planned), PLANNING, 0.01, 6, "planning"),
            (scene.flagged is not None, WARNING, 9, 2, scene.flag_name),
            (scene.frame and scene.trail is not None, FIELD_OF_VIEW, 6, 2, "in view"),
            (scene.has_inferred_tiles, colours.unknown, 6, 10, "unknown"),
        ):
            if is_present:
                self._painter.setPen(create_pen(colour, width))
                left = QPointF(self._x + width / 2, self._height / 2)
                self._painter.drawLine(left, left + QPointF(length, 0))
                self._x += length + width + 4
                self._draw_text(name, gap=12)

    def _draw_colour_bar(self, name: str, scale: ColourScale) -> None:
        self._draw_text(f"{name} (log)" if scale.is_logarithmic else name, gap=8)
        self._draw_text(("≤ " if scale.is_clipped_low else "") + format_compact(scale.low), gap=4)
        bar = QRectF(self._x, 5, 70, self._height - 10)
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        for index, colour in enumerate(heat := get_theme().heatmap):
            gradient.setColorAt(index / (len(heat) - 1), QColor(colour))
        self._painter.fillRect(bar, gradient)
        self._x = bar.right() + 4
        self._draw_text(
            ("≥ " if scale.is_clipped_high else "") + format_compact(scale.high), gap=16
        )

    def _draw_text(self, text: str, gap: int) -> None:
        self._painter.setPen(QColor(get_theme().foreground))
        width = self._painter.fontMetrics().horizontalAdvance(text)
        box = QRectF(self._x, 0, width + 2, self._height)
        self._painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
        self._x += width + gap
