"""One panel of a study: curves with confidence bands, points with error bars, or a heat map."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pyqtgraph as pg

from mazebench.core.formatting import format_number
from mazebench.core.values import AnyArray
from mazebench.gui.canvas.picture import create_translucent_colour
from mazebench.gui.canvas.sprites import create_plot_pen
from mazebench.gui.plots.chart import Chart
from mazebench.gui.theme.schemes import get_theme
from mazebench.plotting.panels import MAX_ANNOTATED_CELLS, HeatmapPanel, LinePanel, Panel, Series

MAX_TICKS, MAX_LEGEND_ENTRIES = 12, 10
NO_DATA_TEXT = "No run has<br>this figure."
SYMBOLS = {"dots": "o", "joined dots": "o", "crosses": "x"}


class StudyPlot(Chart):
    def __init__(self) -> None:
        super().__init__(has_title=False)
        self._legend = pg.LabelItem(justify="left")
        self.getPlotItem().layout.addItem(self._legend, 2, 3)
        self.getAxis("left").setWidth(None)

    def show_panel(self, quantity: str, panel: Panel) -> None:
        self.panel, is_heat_map = panel, isinstance(panel, HeatmapPanel)
        self.clear()
        self.apply_style(quantity, escape(panel.x_label))
        self.showGrid(y=not is_heat_map)
        self.getAxis("left").setLogMode(panel.logarithmic and not is_heat_map)
        self.setLabel("left", escape(panel.y_label) if isinstance(panel, HeatmapPanel) else None)
        if isinstance(panel, HeatmapPanel):
            self._show_heat_map(panel)
        else:
            self._show_lines(panel)

    def _set_ticks(self, side: str, texts: Sequence[str]) -> None:
        ticks = list(
            enumerate(text.replace(" ", "\n") if side == "bottom" else text for text in texts)
        )[:: -(-len(texts) // MAX_TICKS) or 1]
        self.getAxis(side).setTicks([ticks] if ticks else None)
        if side == "bottom":
            newline_count = max((tick_label.count("\n") for _, tick_label in ticks), default=0)
            self.getAxis(side).setHeight((2.8 + newline_count) * self.fontMetrics().lineSpacing())

    def _show_lines(self, panel: LinePanel) -> None:
        y_values = np.concatenate(
            [[], *(self._add_series(series, panel) for series in panel.series)]
        )
        y_values = y_values[np.isfinite(y_values)]
        low, high = panel.y_range or ((y_values.min(), y_values.max()) if len(y_values) else (0, 1))
        margin = 0 if high > low else abs(low) / 10 or 1
        x_max = max((series.x.max(initial=1) for series in panel.series), default=1)
        x_range = (-0.5, len(panel.tick_labels) - 0.5) if panel.tick_labels else (0, x_max)
        self._set_ticks("left", [])
        self._set_ticks("bottom", panel.tick_labels)
        self.setRange(xRange=x_range, yRange=(low - margin, high + margin), padding=0.04)
        legend_entries = (
            "<span "
            f'style="color:{series.colour}">{"×" if series.style == "crosses" else "●"}</span> '
            "" + escape(series.name)
            for series in panel.series[:MAX_LEGEND_ENTRIES]
            if series.name
        )
        self._legend.setText(
            "<br>".join(legend_entries) if len(y_values) else NO_DATA_TEXT,
            color=get_theme().foreground,
        )

    def _add_series(self, series: Series, panel: LinePanel) -> AnyArray:
        """Plot `series`, and return the y values of its lower and upper bounds."""
        y_values = np.array([series.y, *series.get_bounds(panel.logarithmic)], float)
        with np.errstate(all="ignore"):
            y_values = np.log10(y_values) if panel.logarithmic else y_values
        x, (y, low, high) = (
            values[..., np.isfinite(y_values[0])] for values in (series.x, y_values)
        )
        low, high = np.fmin(low, y), np.fmax(high, y)
        pen = create_plot_pen(series.colour, 2, self)
        if series.interval and panel.tick_labels:
            self.addItem(pg.ErrorBarItem(x=x, y=y, top=high - y, bottom=y - low, pen=pen))
        elif series.interval:
            edges = (pg.PlotCurveItem(x, bound) for bound in (low, high))
            self.addItem(
                pg.FillBetweenItem(*edges, brush=create_translucent_colour(series.colour, 0.22))
            )
        if series.style not in ("dots", "crosses"):
            self.addItem(pg.PlotCurveItem(x, y, pen=pen))
        if symbol := SYMBOLS.get(series.style):
            self.addItem(
                pg.ScatterPlotItem(x, y, symbol=symbol, size=9, pen=None, brush=series.colour)
            )
        return np.append(low, high)

    def _show_heat_map(self, panel: HeatmapPanel) -> None:
        means, colours = panel.means, get_theme()
        valid_means = means[~np.isnan(means)] if np.isfinite(means).any() else np.zeros(1)
        scaled_means = np.log(means) if panel.logarithmic else means
        low, high = np.sort(np.log(valid_means) if panel.logarithmic else valid_means)[[0, -1]]
        image = pg.ImageItem(scaled_means.T, levels=(low, high if high > low else low + 1))
        image.setColorMap(pg.ColorMap(None, list(colours.heatmap)))
        image.setPos(-0.5, -0.5)
        self.addItem(image)
        for (row, column), mean in np.ndenumerate(
            means if means.size <= MAX_ANNOTATED_CELLS else [[]]
        ):
            text_item = pg.TextItem(
                "–" if np.isnan(mean) else format_number(mean),
                colours.foreground,
                anchor=(0.5, 0.5),
            )
            text_item.setPos(column, row)
            self.addItem(text_item)
        self._set_ticks("left", panel.rows)
        self._set_ticks("bottom", panel.columns)
        rows, columns = means.shape
        self.setRange(xRange=(-0.5, columns - 0.5), yRange=(-0.5, rows - 0.5), padding=0)
        levels = np.linspace(low, high, len(colours.heatmap))
        colour_stops = zip(
            colours.heatmap, np.exp(levels) if panel.logarithmic else levels, strict=True
        )
        legend_entries = [
            f'<span style="background:{colour}">{"&nbsp;" * 4}</span> {format_number(value)}'
            for colour, value in colour_stops
        ]
        legend_text = (
            "<br>".join(legend_entries[::-1]) if np.isfinite(means).any() else NO_DATA_TEXT
        )
        self._legend.setText(legend_text, color=colours.foreground)
