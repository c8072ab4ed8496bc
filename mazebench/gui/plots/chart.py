"""The base chart widget, a scatter plot, and a curve plot with a reference line."""

from html import escape
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QGuiApplication, QResizeEvent

from mazebench.algorithms.base import Curve
from mazebench.core.values import AnyArray
from mazebench.gui.canvas.picture import create_translucent_colour, format_compact
from mazebench.gui.canvas.sprites import create_plot_pen
from mazebench.gui.theme.schemes import LIGHT, get_theme
from mazebench.plotting.panels import LinePanel, Panel, Series

MAX_POINTS = 400
HALF_LINE_HEIGHT, TITLE_MARGINS = 10, 21
MAX_THICK_LINES = 5  # thick lines are slow to draw, so more than this many are drawn thin


class PlotLine(NamedTuple):
    name: str
    colour: str
    curve: Curve


class Axis(pg.AxisItem):
    """An axis with few ticks and short labels."""

    has_integer_ticks = True  # applies to the bottom axis only

    def boundingRect(self) -> QRectF:
        """Extend the bounds: with a grid, pyqtgraph drops the top and bottom tick labels."""
        rect: QRectF = super().boundingRect()
        return rect.adjusted(0, -HALF_LINE_HEIGHT, 0, HALF_LINE_HEIGHT)

    def resizeEvent(self, event: object = None) -> None:
        """Let a label wider than the axis overflow to the left, where there is free space."""
        super().resizeEvent(event)
        if self.orientation == "bottom" and self.label:
            self.label.setX(min(self.label.x(), self.width() - self.label.boundingRect().width()))

    def _get_font_scale(self) -> float:
        font = self.style["tickFont"]
        return float(font.pointSizeF() / QGuiApplication.font().pointSizeF()) if font else 1

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        max_ticks = max(
            3, int(size / ((45 if self.orientation == "bottom" else 18) * self._get_font_scale()))
        )
        min_spacing = max(high - low, 1e-300) / max_ticks
        power = 10 ** np.floor(np.log10(min_spacing))
        spacing = next(power * step for step in (1, 2, 5, 10, 20) if power * step >= min_spacing)
        if self.logMode and spacing < 1:
            steps = [1] if 3 * (high - low) > max_ticks + 1 else [1, 2, 5]
            ticks = (np.arange(np.floor(low), high + 1)[:, None] + np.log10(steps)).ravel()
            return [(spacing, ticks[(low <= ticks) & (ticks <= high)].tolist())]
        if self.orientation == "bottom" and self.has_integer_ticks:
            spacing = max(spacing, 1)
        ticks = np.arange(np.ceil(low / spacing), np.floor(high / spacing) + 1) * spacing
        return [(spacing, ticks.tolist())]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [_format_tick(10**value if self.logMode else value + 0.0) for value in values]


def _format_tick(value: float) -> str:
    for magnitude, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= magnitude * 0.999:
            return format_compact(value / magnitude) + suffix
    return format_compact(value)


def format_legend_entry(marker: str, colour: str, name: str) -> str:
    """Return the HTML of a legend entry: `marker` and `name` in `colour`."""
    return f' <span style="color:{colour}">{marker}&nbsp;{escape(name)}</span>'


class Chart(pg.PlotWidget):
    _title = ""  # a class attribute, because pyqtgraph resizes the widget during __init__

    def __init__(self, has_title: bool = True) -> None:
        axes = {side: Axis(side) for side in ("left", "bottom")}
        super().__init__(axisItems=axes, enableMenu=False)
        self._has_title = has_title
        self.panel: Panel = LinePanel("", False, [])  # the displayed data, for export
        self.caption = ""  # the exported title, if not the open world's name
        self.setMinimumSize(120, 120)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.getAxis("left").setWidth(self._get_axis_width())
        self.getPlotItem().layout.setContentsMargins(0, 0 if has_title else 8, 12, 0)
        self.showGrid(y=True, alpha=0.15)

    def apply_style(self, name: str, x_label: str) -> None:
        """Apply the theme, with `name` as the title and the HTML `x_label` below the axis."""
        colours = get_theme()
        self.setAccessibleName(name)
        self.setBackground(colours.background)
        self._title = name if self._has_title else ""
        self._elide_title()
        self.setLabel("bottom", x_label)
        for side in ("left", "bottom"):
            self.getAxis(side).enableAutoSIPrefix(False)
            self.getAxis(side).setStyle(hideOverlappingLabels=False)
            self.getAxis(side).setPen(create_translucent_colour(colours.foreground, 0.5))
            self.getAxis(side).setTextPen(colours.foreground)

    def _get_axis_width(self) -> int:
        return int(self.fontMetrics().horizontalAdvance("−0.025")) + 4

    def changeEvent(self, event: QEvent) -> None:
        """Propagate font changes: graphics items do not inherit the widget's font."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            for axis in map(self.getAxis, ("left", "bottom")):
                axis.label.setFont(self.font())
                axis.setTickFont(self.font())
            if self.getAxis("left").fixedWidth:
                self.getAxis("left").setWidth(self._get_axis_width())
            self._elide_title()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._elide_title()
        super().resizeEvent(event)

    def _elide_title(self) -> None:
        """Elide the title, which would otherwise widen the plot beyond the widget."""
        if self._title:
            available_width = self.width() - int(self.getAxis("left").width()) - TITLE_MARGINS
            elided_title = self.fontMetrics().elidedText(
                self._title, Qt.TextElideMode.ElideRight, available_width
            )
            self.setTitle(
                escape(elided_title),
                color=get_theme().foreground,
                size=f"{self.font().pointSize()}pt",
            )


class ScatterPlot(Chart):
    def __init__(self) -> None:
        super().__init__()
        self.getAxis("bottom").has_integer_ticks = False

    def show_points(self, name: str, x_label: str, groups: dict[str, tuple[str, AnyArray]]) -> None:
        """Plot `groups`, each a colour and (x, y) rows; the first is smallest and on top."""
        self.clear()
        legend = ""
        for index, (group, (colour, points)) in enumerate(groups.items()):
            symbol, marker = ("o", "●") if index else ("x", "×")
            size = 6 + 4 * index
            scatter_item = pg.ScatterPlotItem(
                pos=points, symbol=symbol, size=size, pen=None, brush=colour
            )
            scatter_item.setZValue(-index)
            self.addItem(scatter_item)
            legend += format_legend_entry(marker, colour, group)
        self.apply_style(name, f"<small>{escape(x_label)}:{legend}</small>")
        self.autoRange(padding=0.1)
        series = (
            Series(group_name, group_colour, points[:, 0], points[:, 1], style="dots")
            for group_name, (group_colour, points) in groups.items()
        )
        self.panel = LinePanel(x_label, False, list(series))


class CurvePlot(Chart):
    def __init__(self, has_title: bool = True, legend: str = "") -> None:
        """`legend` is HTML, for lines that are not named in a list beside the plot."""
        super().__init__(has_title)
        self._legend = legend
        self._style_key: object = None
        self._other_lines: list[PlotLine] = []
        self._other_items: list[pg.PlotDataItem] = []
        self.line, self.reference = self.plot(connect="finite"), self.plot(connect="finite")
        self.line.setZValue(1)
        self.reference.setZValue(2)
        self._reference_label, self._cursor = pg.TextItem(), pg.InfiniteLine()
        for item in (self._reference_label, self._cursor):
            self.addItem(item, ignoreBounds=True)

    def show_curve(
        self, name: str, main_line: PlotLine, other_lines: list[PlotLine], cursor: float | None
    ) -> None:
        """Plot `main_line` over `other_lines`, titled `name`, with a vertical line at `cursor`."""
        _, colour, curve = main_line
        self._update_style(name, curve)
        self._show_other_lines(other_lines)
        self.line.setData(
            *curve.downsample_points(MAX_POINTS), pen=create_plot_pen(colour, 2, self)
        )
        x_max = max(line.curve.x.max(initial=0) for line in (main_line, *other_lines))
        series = [
            Series(*line[:2], line.curve.x, line.curve.y) for line in (main_line, *other_lines)
        ]
        series += self._show_reference(curve, x_max)
        self.panel = LinePanel(
            curve.x_label,
            curve.logarithmic,
            [line_series for line_series in series if len(line_series.x)],
        )
        self._cursor.setVisible(cursor is not None)
        self._cursor.setValue(cursor or 0)
        self.setRange(xRange=(0, x_max or 1), yRange=self._compute_y_range(curve), padding=0.02)

    def _show_reference(self, curve: Curve, x_max: float) -> list[Series]:
        self._reference_label.hide()
        if curve.reference_x is None or curve.reference_y is None or not x_max:
            self.reference.clear()
            return []
        x, y = np.append(curve.reference_x, x_max), np.pad(curve.reference_y, (0, 1), "edge")
        self.reference.setData(x, y)
        if np.isfinite(y[-1]):
            self._reference_label.setPos(x_max, np.log10(y[-1]) if curve.logarithmic else y[-1])
            self._reference_label.show()
        return [Series(curve.reference, LIGHT.shortest_path, x, y, style="dashes")]

    def _compute_y_range(self, curve: Curve) -> tuple[float, float]:
        """Compute the y range, as pyqtgraph keeps its last one for a flat or empty curve."""
        lines = (self.line, self.reference, *self._other_items)
        values = np.concatenate(
            [[], *(y for line in lines if (y := line.getData()[1]) is not None)]
        )
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        min_span = 0.8 if curve.logarithmic else max(abs(low), abs(high)) / 5 or 1
        if high - low < min_span:
            low, high = (low + high - min_span) / 2, (low + high + min_span) / 2
        if self._reference_label.isVisible():
            # Reserve a margin for the label on the side of its line away from the curves.
            label_y, margin = self._reference_label.y(), (high - low) / 3
            is_above = label_y > (low + high) / 2
            self._reference_label.setAnchor((1, 0.85 if is_above else 0.15))
            low, high = (
                (low, max(high, label_y + margin))
                if is_above
                else (min(low, label_y - margin), high)
            )
        return low, high

    def _update_style(self, name: str, curve: Curve) -> None:
        colours = get_theme()
        if self._style_key == (
            style_key := (name, curve.x_label, curve.reference, curve.logarithmic, colours)
        ):
            return
        self._style_key = style_key
        x_label = escape(curve.x_label)
        self.apply_style(
            name, f"<small>{x_label}:{self._legend}</small>" if self._legend else x_label
        )
        self._reference_label.setText(curve.reference, color=colours.shortest_path)
        dashed_pen = create_plot_pen(colours.shortest_path, 1, self)
        dashed_pen.setStyle(Qt.PenStyle.DashLine)
        self.reference.setPen(dashed_pen)
        self._cursor.setPen(colours.foreground)
        self.setRange(yRange=(0, 1))
        self.setLogMode(y=curve.logarithmic)

    def _show_other_lines(self, other_lines: list[PlotLine]) -> None:
        line_keys = (
            [(line.colour, id(line.curve)) for line in lines]
            for lines in (other_lines, self._other_lines)
        )
        if next(line_keys) == next(line_keys):
            return
        self._other_lines, width = other_lines, 2 if len(other_lines) <= MAX_THICK_LINES else 1
        while len(self._other_items) > len(other_lines):
            self.removeItem(self._other_items.pop())
        self._other_items += [
            self.plot(connect="finite") for _ in other_lines[len(self._other_items) :]
        ]
        for item, (_, colour, curve) in zip(self._other_items, other_lines, strict=True):
            item.setData(
                *curve.downsample_points(MAX_POINTS), pen=create_plot_pen(colour, width, self)
            )
