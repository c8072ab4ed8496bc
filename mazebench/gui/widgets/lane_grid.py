"""A grid of small canvases, each with a title and a caption."""

from math import ceil

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from mazebench.gui.canvas.canvas_widget import Canvas
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.theme.icons import get_icon
from mazebench.gui.theme.schemes import WARNING
from mazebench.gui.widgets.primitives import create_column, create_label, create_row
from mazebench.plotting.palette import get_run_colour


class ElidedLabel(QLabel):
    """A bold label elided in the middle, because lane titles mostly differ at the end."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        font = QFont()
        font.setBold(True)
        self.setFont(font)

    @property
    def elided_text(self) -> str:
        return self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width()
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self.elided_text)


class Lane(QWidget):
    def __init__(self, colour: str | None, scene: Scene) -> None:
        super().__init__()
        swatch, self.title, self.caption = create_label(), ElidedLabel(), create_label()
        if colour:
            swatch.setPixmap(get_icon("square-rounded", colour).pixmap(16))
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        for widget in (self.title, self.caption):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.canvas = Canvas(scene)
        self.canvas.setMinimumSize(80, 50)
        title_row = create_row(swatch, self.title) if colour else create_row(self.title)
        title_row.setStretch(1, 1)
        self.setLayout(layout := create_column(title_row, self.canvas, self.caption))
        layout.setSpacing(1)

    def show_scene(self, title: str, scene: Scene, caption: str, is_warning: bool = False) -> None:
        """Display `scene` with `title` and `caption`, in the warning colour if `is_warning`."""
        self.title.setText(title)
        self.canvas.setAccessibleName(title)
        self.canvas.show_scene(scene)
        self.caption.setText(caption)
        palette = QPalette()  # not a style sheet, which would block font size changes
        if is_warning:
            palette.setColor(QPalette.ColorRole.WindowText, QColor(WARNING))
        self.caption.setPalette(palette)


class LaneGrid(QWidget):
    def __init__(self, max_lanes: int, scene: Scene, is_coloured: bool = True) -> None:
        super().__init__()
        self.lanes = [
            Lane(get_run_colour(index) if is_coloured else None, scene)
            for index in range(max_lanes)
        ]
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._lane_count, self._bounds, self._layout_key = 1, scene.bounds, (0, 0)

    def set_lane_count(self, count: int, bounds: QRectF) -> None:
        """Show `count` lanes, laid out for scenes of size `bounds`."""
        self._lane_count, self._bounds = count, bounds
        self._arrange_lanes()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange_lanes()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._layout_key = 0, 0
            self._arrange_lanes()

    def _arrange_lanes(self) -> None:
        """Lay out the lanes with the column count that maximises the cell size."""
        line_height = self.fontMetrics().lineSpacing()  # narrower lanes need more caption lines
        cell_sizes = [
            min(
                self.width() / column_count / self._bounds.width(),
                (
                    self.height() / ceil(self._lane_count / column_count)
                    - (min(column_count, 3) + 1) * line_height
                )
                / self._bounds.height(),
            )
            for column_count in range(1, min(self._lane_count, 4) + 1)
        ]
        if self._layout_key == (
            layout_key := (self._lane_count, column_count := int(np.argmax(cell_sizes)) + 1)
        ):
            return
        self._layout_key = layout_key
        for index, lane in enumerate(self.lanes):
            self._grid.addWidget(lane, *divmod(index * (index < self._lane_count), column_count))
            lane.caption.setFixedHeight(min(max(2, column_count), 3) * line_height)
            lane.setVisible(index < self._lane_count)
