"""Paints the axis labels of a driving task's state chart, and the hill or road beside it."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from mazebench.core.values import AnyArray
from mazebench.gui.canvas.scene import Scene, Viewport
from mazebench.gui.canvas.sprites import create_pen
from mazebench.gui.theme.schemes import AGENT_COLOUR, OBJECT_COLOURS, PATH, Theme
from mazebench.worlds.driving.tasks import (
    AGENT_ROW,
    CHART_SIZE,
    FLAG_POSITION,
    LANE_COUNT,
    MAX_POSITION,
    MAX_SPEED,
    MIN_POSITION,
    PARKING_ZONE,
    ROW_COUNT,
    MountainCarTask,
)
from mazebench.worlds.palette import LANE_LINE_COLOUR, ROAD_COLOUR, SHOULDER_COLOUR, TRAFFIC_COLOUR
from mazebench.worlds.tiles import Tile

MIN_LABELLED_WIDTH = 90  # pixels, of the chart and the world together
MAX_TRACED_STEPS = 80
CRASH_COLOUR = OBJECT_COLOURS[0]
Align = Qt.AlignmentFlag


def paint_world_and_axes(painter: QPainter, view: Viewport, scene: Scene, colours: Theme) -> None:
    """Paint the world of `scene` to the right of its chart, and axis labels if they fit."""
    bounds, is_hill = scene.bounds, isinstance(scene.drive, MountainCarTask)
    left, height = scene.tiles.shape[1] * (1.08 if is_hill else 1.2), scene.tiles.shape[0]
    paint_world(painter, view.get_rect(0, left, height, bounds.right() - left), scene, colours)
    if (pixel_width := bounds.width() * view.cell_size) >= MIN_LABELLED_WIDTH:
        font = painter.font()
        font.setPixelSize(round(np.clip(pixel_width / (65 if is_hill else 45), 11, 18)))
        painter.setFont(font)
        painter.setPen(QColor(colours.foreground))
        (_draw_hill_labels if is_hill else _draw_road_labels)(painter, view)


def paint_world(painter: QPainter, box: QRectF, scene: Scene, colours: Theme) -> None:
    """Paint the hill or the road of `scene`, with its cars, into `box`."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setClipRect(box)
    painter.translate(box.topLeft())
    if isinstance(scene.drive, MountainCarTask):
        painter.scale(*[box.width() / (MAX_POSITION - MIN_POSITION)] * 2)
        painter.translate(
            -MIN_POSITION, box.height() / box.width() * (MAX_POSITION - MIN_POSITION) * 0.58
        )
        _paint_hill(painter, scene.drive, scene.seen, colours)
    else:
        painter.scale(box.width() / LANE_COUNT, box.height() / (ROW_COUNT - 1))
        _paint_road(painter, scene)
    painter.restore()


def _sample_slope(start_x: float, end_x: float) -> list[QPointF]:
    return [QPointF(x, -0.33 * np.sin(3 * x)) for x in np.linspace(start_x, end_x, 60).tolist()]


def _paint_hill(
    painter: QPainter, hill: MountainCarTask, observation: AnyArray | None, colours: Theme
) -> None:
    painter.fillRect(
        QRectF(MIN_POSITION, -9, MAX_POSITION - MIN_POSITION, 18), QColor(colours.tiles[Tile.FLOOR])
    )
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours.tiles[Tile.BONUS]))
    painter.drawPolygon(
        QPolygonF(
            [
                *_sample_slope(MIN_POSITION, MAX_POSITION),
                QPointF(MAX_POSITION, 9),
                QPointF(MIN_POSITION, 9),
            ]
        )
    )
    painter.setPen(create_pen(colours.foreground, 0.008))
    painter.drawPolyline(_sample_slope(MIN_POSITION, MAX_POSITION))
    painter.setBrush(QColor(colours.tiles[Tile.GOAL]))
    if hill.is_parking:
        painter.setPen(create_pen(colours.tiles[Tile.GOAL], 0.045))
        painter.drawPolyline([point + QPointF(0, 0.025) for point in _sample_slope(*PARKING_ZONE)])
    else:
        flag_base = _sample_slope(FLAG_POSITION, FLAG_POSITION)[0]
        flag = (0, 0), (0, -0.2), (0.09, -0.165), (0, -0.13)
        painter.drawPolygon(QPolygonF([flag_base + QPointF(*vertex) for vertex in flag]))
    position = -0.5 if observation is None else float(observation[0])
    painter.translate(_sample_slope(position, position)[0])
    painter.rotate(-np.degrees(np.arctan(0.99 * np.cos(3 * position))))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(AGENT_COLOUR))
    painter.drawRoundedRect(QRectF(-0.085, -0.075, 0.17, 0.055), 0.02, 0.02)
    painter.drawRoundedRect(QRectF(-0.05, -0.11, 0.09, 0.05), 0.02, 0.02)
    painter.setBrush(QColor(colours.foreground))
    for wheel_x in (-0.048, 0.048):
        painter.drawEllipse(QPointF(wheel_x, -0.022), 0.021, 0.021)


def _paint_road(painter: QPainter, scene: Scene) -> None:
    painter.fillRect(QRectF(0, 0, LANE_COUNT, ROW_COUNT), QColor(SHOULDER_COLOUR))
    painter.fillRect(QRectF(1, 0, LANE_COUNT - 2, ROW_COUNT), QColor(ROAD_COLOUR))
    painter.setPen(create_pen(LANE_LINE_COLOUR, 0.04))
    dash_offsets = np.arange(-4, ROW_COUNT, 4) + scene.clock * 1.5 % 4
    painter.drawLines([QLineF(x, 0, x, ROW_COUNT) for x in (1, LANE_COUNT - 1)])
    painter.drawLines(
        [QLineF(x, y, x, y + 1.5) for x in range(2, LANE_COUNT - 1) for y in dash_offsets]
    )
    if scene.lanes is not None:
        heights = np.linspace(ROW_COUNT - 1.2, 0.2, len(lanes := scene.lanes[:MAX_TRACED_STEPS]))
        painter.setPen(create_pen(PATH, 0.09))
        painter.drawPolyline([QPointF(x + 0.5, y) for x, y in zip(lanes, heights, strict=True)])
        return
    lane, *rows = (2, 4, 0, 8) if scene.seen is None else scene.seen.tolist()
    for traffic_lane, row in enumerate(rows, 1):
        if row:
            _paint_car(painter, traffic_lane, row - 1, TRAFFIC_COLOUR)
    has_collision = [0, *rows, 0][lane] >= AGENT_ROW
    _paint_car(painter, lane, AGENT_ROW, CRASH_COLOUR if has_collision else AGENT_COLOUR)


def _paint_car(painter: QPainter, lane: int, top: int, colour: str) -> None:
    painter.setPen(
        create_pen(
            LANE_LINE_COLOUR if colour == CRASH_COLOUR else "#20242b",
            0.08 if colour == CRASH_COLOUR else 0.03,
        )
    )
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(QRectF(lane + 0.17, top + 0.08, 0.66, 1.84), 0.18, 0.28)
    for window_offset, window_height in ((0.5, 0.3), (1.42, 0.2)):
        painter.fillRect(
            QRectF(lane + 0.26, top + window_offset, 0.48, window_height), QColor("#aa20242b")
        )


def _draw_label(painter: QPainter, point: QPointF, text: str, align_right: bool = False) -> None:
    """Draw `text` centred on `point`, or ending just before it if `align_right`."""
    box = QRectF(point.x() - (204 if align_right else 100), point.y() - 16, 200, 32)
    painter.drawText(
        box, Align.AlignVCenter | (Align.AlignRight if align_right else Align.AlignHCenter), text
    )


def _draw_hill_labels(painter: QPainter, view: Viewport) -> None:
    line_height = painter.font().pixelSize()
    if view.cell_size < 2:  # too small for tick values
        _draw_label(
            painter, view.get_rect(CHART_SIZE, CHART_SIZE / 2).topLeft() + QPointF(0, 6), "position"
        )
        _draw_label(painter, view.get_rect(CHART_SIZE / 2, 0).topLeft(), "v", align_right=True)
        return
    for position in (MIN_POSITION, -0.6, 0, MAX_POSITION):
        tick_point = view.get_rect(
            CHART_SIZE, (position - MIN_POSITION) / (MAX_POSITION - MIN_POSITION) * CHART_SIZE
        ).topLeft()
        _draw_label(
            painter, tick_point + QPointF(0, line_height - 2), f"{position:g}".replace("-", "−")
        )
    _draw_label(
        painter,
        view.get_rect(CHART_SIZE, CHART_SIZE / 2).topLeft() + QPointF(0, 2 * line_height - 2),
        "position",
    )
    for row, velocity in ((3, MAX_SPEED), (CHART_SIZE / 2, 0), (CHART_SIZE - 3, -MAX_SPEED)):
        _draw_label(
            painter,
            view.get_rect(row, 0).topLeft(),
            f"{velocity:g}".replace("-", "−"),
            align_right=True,
        )
    _draw_label(painter, view.get_rect(CHART_SIZE / 4, 0).topLeft(), "velocity", align_right=True)


def _draw_road_labels(painter: QPainter, view: Viewport) -> None:
    line_height = painter.font().pixelSize()
    if view.cell_size < 1.3 * line_height:  # too small for one label per row
        _draw_label(
            painter, view.get_rect(ROW_COUNT, LANE_COUNT / 2).topLeft() + QPointF(0, 6), "lane"
        )
        for centre_row, text in (
            (0.5, "clear"),
            (AGENT_ROW / 2, "gap"),
            ((AGENT_ROW + ROW_COUNT) / 2, "hit"),
        ):
            _draw_label(painter, view.get_rect(centre_row, 0).topLeft(), text, align_right=True)
        return
    for lane, name in enumerate(("off", "L", "M", "R", "off")):
        _draw_label(
            painter,
            view.get_rect(ROW_COUNT, lane + 0.5).topLeft() + QPointF(0, line_height - 2),
            name,
        )
    long_label_fits = painter.fontMetrics().horizontalAdvance("lane clear") + 4 < view.origin.x()
    clear_label = "lane clear" if long_label_fits else "clear"
    for row in range(ROW_COUNT):
        row_label = (
            clear_label if not row else "hit" if row >= AGENT_ROW else f"gap {AGENT_ROW - row}"
        )
        _draw_label(painter, view.get_rect(row + 0.5, 0).topLeft(), row_label, align_right=True)
