"""Polygons in the plane of two rewards, with named points."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from mazebench.core.values import AnyArray
from mazebench.gui.canvas.picture import create_translucent_colour
from mazebench.gui.canvas.sprites import create_plot_pen
from mazebench.gui.plots.chart import Chart
from mazebench.gui.theme.schemes import get_theme
from mazebench.plotting.palette import get_run_colour
from mazebench.plotting.panels import LinePanel, Series

REGION_COLOUR = "#1b9e4b"


class RegionPlot(Chart):
    def __init__(self) -> None:
        super().__init__()
        self.getAxis("bottom").has_integer_ticks = False
        self.getAxis("left").setWidth(None)

    def show_region(
        self,
        title: str,
        labels: tuple[str, str],
        polygons: Sequence[AnyArray],
        points: Sequence[tuple[str, float, float]],
        bounds: tuple[float, float],
    ) -> None:
        """Plot `polygons` and named `points`, with axis `labels` and both ranges at `bounds`."""
        self.clear()
        self.apply_style(title, escape(labels[0]))
        self.setLabel("left", escape(labels[1]))
        self.showGrid(x=True, y=True, alpha=0.15)
        series = []
        for vertices in polygons:
            polygon_item = QGraphicsPolygonItem(
                QPolygonF([QPointF(*vertex) for vertex in vertices.tolist()])
            )
            polygon_item.setBrush(create_translucent_colour(REGION_COLOUR, 0.3))
            polygon_item.setPen(
                create_plot_pen(
                    REGION_COLOUR, 2 if len(polygons) == 1 or len(vertices) < 3 else 0.5, self
                )
            )
            self.addItem(polygon_item)
            if len(vertices) == 1:
                self.addItem(
                    pg.ScatterPlotItem(pos=vertices, size=16, pen=None, brush=REGION_COLOUR)
                )
            series.append(
                Series(
                    f"{labels[1]} that explains them",
                    REGION_COLOUR,
                    *np.vstack([vertices, vertices[:1]]).T,
                )
            )
        for index, (name, x, y) in enumerate(points):
            colour, text_item = (
                get_run_colour(index),
                pg.TextItem(name, get_theme().foreground, anchor=(index % 2, 1)),
            )
            text_item.setPos(x, y)
            self.addItem(text_item)
            self.addItem(
                pg.ScatterPlotItem([x], [y], size=10, pen=get_theme().foreground, brush=colour)
            )
            series.append(Series(name, colour, np.array([x]), np.array([y]), style="dots"))
        self.setRange(xRange=bounds, yRange=bounds, padding=0.1)
        self.panel = LinePanel(labels[0], False, series)
