"""Paints heading worlds: the agent's direction, its field of view, and heat by heading."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF, QTransform

from mazebench.gui.canvas.scene import Scene, Viewport
from mazebench.gui.canvas.sprites import SpritePainter, create_pen, draw_mark
from mazebench.gui.theme.schemes import AGENT_COLOUR, FIELD_OF_VIEW, get_theme
from mazebench.worlds.minigrid.view import AGENT_INDEX, HEADING_VECTORS, VIEW_OFFSETS
from mazebench.worlds.tiles import Tile
from mazebench.worlds.trajectory import Frame

# In cell coordinates from -1 to 1, heading right.
QUADRANT_VERTICES = (0, 0), (1, -1), (1, 1)
AGENT_VERTICES = (0.72, 0), (-0.55, -0.6), (-0.25, 0), (-0.55, 0.6)
POINTER_VERTICES = (0.95, 0), (0.66, -0.24), (0.66, 0.24)


def _create_polygon(
    vertices: tuple[tuple[float, float], ...], box: QRectF, heading: int
) -> QPolygonF:
    transform = QTransform().translate(box.center().x(), box.center().y()).rotate(90 * heading)
    transform.scale(box.width() / 2, box.height() / 2)
    return transform.map(QPolygonF([QPointF(*vertex) for vertex in vertices]))


def paint_quadrants(
    painter: QPainter, view: Viewport, visible: tuple[slice, slice], scene: Scene, shades: list[int]
) -> None:
    """Fill each `visible` cell with one triangle per heading, coloured from `shades`."""
    assert scene.scale
    assert scene.quarters is not None
    heading_heat, corner = scene.quarters[visible], np.array([span.start for span in visible])
    colours = np.take(
        shades, scene.scale.compute_shades(np.nan_to_num(heading_heat, nan=scene.scale.low))
    )
    colours[np.isnan(heading_heat)] = QColor(get_theme().tiles[Tile.FLOOR]).rgb()
    polygons = [
        _create_polygon(QUADRANT_VERTICES, view.get_rect(*corner), heading)
        for heading in range(len(HEADING_VECTORS))
    ]
    painter.setPen(Qt.PenStyle.NoPen)
    for row, column in np.argwhere(scene.heat_mask[visible]).tolist():
        for polygon, colour in zip(polygons, colours[row, column].tolist(), strict=True):
            painter.setBrush(QColor(colour))
            painter.drawConvexPolygon(
                polygon.translated(column * view.cell_size, row * view.cell_size)
            )


def paint_start_heading(painter: QPainter, box: QRectF, heading: int) -> None:
    """Draw a pointer at the edge of `box` in the direction of `heading`."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(get_theme().foreground))
    painter.drawConvexPolygon(_create_polygon(POINTER_VERTICES, box, heading))
    painter.setBrush(Qt.BrushStyle.NoBrush)


def paint_agent(painter: QPainter, view: Viewport, frame: Frame) -> None:
    """Draw the agent of `frame`, its field of view, and the object that it carries."""
    cell = divmod(frame.cell, frame.tiles.shape[1])
    painter.setPen(create_pen(FIELD_OF_VIEW, 2 if view.cell_size > 8 else 1))
    painter.drawLines(_compute_view_outline(view, frame, cell))
    box = view.get_rect(*cell)
    padding = max(0.0, 7 - view.cell_size / 2)
    painter.setPen(create_pen("#ffffff", max(1, view.cell_size / 24)))
    painter.setBrush(QColor(AGENT_COLOUR))
    painter.drawPolygon(
        _create_polygon(
            AGENT_VERTICES, box.adjusted(-padding, -padding, padding, padding), frame.heading
        )
    )
    if carried := int(frame.view[AGENT_INDEX]):
        SpritePainter(painter, view.cell_size, get_theme())(box, draw_mark, carried, True)


def _compute_view_outline(view: Viewport, frame: Frame, cell: tuple[int, int]) -> list[QLineF]:
    cells = VIEW_OFFSETS[frame.heading][frame.view != Tile.UNSEEN] + cell
    in_bounds = ((cells >= 0) & (cells < frame.tiles.shape)).all(axis=1)
    observed_cells = {(row, column) for row, column in cells[in_bounds].tolist()}
    edges = (
        view.get_rect(
            row + (row_offset > 0), column + (column_offset > 0), not row_offset, not column_offset
        )
        for row, column in observed_cells
        for row_offset, column_offset in HEADING_VECTORS
        if (row + row_offset, column + column_offset) not in observed_cells
    )
    return [QLineF(edge.topLeft(), edge.bottomRight()) for edge in edges]
