"""The live curves of the displayed run, over those of earlier runs."""

import numpy as np
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mazebench.algorithms.base import CUMULATIVE_REWARD, EPISODE_STEPS, RESIDUAL, Curve
from mazebench.gui.modes.train.runs_panel import RunsPanel
from mazebench.gui.modes.train.seek_controller import SeekController
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.gui.plots.chart import CurvePlot, PlotLine
from mazebench.gui.widgets.primitives import create_row

PLOT_COUNT = 3
REDRAW_INTERVAL_MS = 35
MAX_IMMEDIATE_RUNS = 5
EMPTY_ARRAY = np.zeros(0)
PLACEHOLDER_CURVES = {
    EPISODE_STEPS: Curve(x_label="episode", x=EMPTY_ARRAY, y=EMPTY_ARRAY),
    CUMULATIVE_REWARD: Curve(x_label="step", x=EMPTY_ARRAY, y=EMPTY_ARRAY),
    RESIDUAL: Curve(x_label="step", x=EMPTY_ARRAY, y=EMPTY_ARRAY),
}


class CurvesPanel(QWidget):
    """Redraws its plots round-robin, so that no frame bears the cost of all three."""

    def __init__(
        self,
        runs_panel: RunsPanel,
        train_controller: TrainController,
        seek_controller: SeekController,
    ) -> None:
        super().__init__()
        self._runs_panel, self._train_controller, self._seek_controller = (
            runs_panel,
            train_controller,
            seek_controller,
        )
        self.plots = [CurvePlot() for _ in range(PLOT_COUNT)]
        self.setLayout(layout := create_row(*self.plots))
        layout.setSpacing(0)
        for plot in self.plots:
            plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self._plot_index = self._pending_redraws = 0
        self._timer = QTimer(self, interval=REDRAW_INTERVAL_MS)
        self._timer.timeout.connect(self._redraw_next_plot)
        for signal in (
            runs_panel.changed,
            train_controller.display_changed,
            seek_controller.changed,
        ):
            signal.connect(self._schedule_redraw)

    def _schedule_redraw(self) -> None:
        self._pending_redraws = PLOT_COUNT
        if self.isVisible() and not self._timer.isActive():
            self._timer.start()

    def showEvent(self, event: QShowEvent) -> None:
        """Redraw immediately, unless more than MAX_IMMEDIATE_RUNS other runs are plotted."""
        if len(self._runs_panel.get_other_runs()) > MAX_IMMEDIATE_RUNS:
            self._schedule_redraw()
        else:
            for index in range(PLOT_COUNT):
                self._draw_plot(index)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._schedule_redraw()

    def _redraw_next_plot(self) -> None:
        self._plot_index, self._pending_redraws = (
            (self._plot_index + 1) % PLOT_COUNT,
            self._pending_redraws - 1,
        )
        if not self._pending_redraws:
            self._timer.stop()
        self._draw_plot(self._plot_index)

    def _draw_plot(self, index: int) -> None:
        displayed, other_runs, past_snapshot = (
            self._train_controller.displayed_snapshot,
            self._runs_panel.get_other_runs(),
            self._seek_controller.snapshot,
        )
        template = displayed or (other_runs[-1].snapshot if other_runs else None)
        curves = list((template.curves if template else PLACEHOLDER_CURVES).items())
        self.plots[index].setVisible(index < len(curves))
        for name, curve in curves[index:][:1]:
            main_line = PlotLine(
                *self._runs_panel.displayed_title_and_colour,
                curve if displayed else curve.replace_fields(x=EMPTY_ARRAY, y=EMPTY_ARRAY),
            )
            other_lines = [
                PlotLine(*title_and_colour, snapshot.curves[name])
                for title_and_colour, snapshot in other_runs
                if name in snapshot.curves
            ]
            past_x = (
                past_snapshot.curves[name].x
                if past_snapshot and name in past_snapshot.curves
                else EMPTY_ARRAY
            )
            self.plots[index].show_curve(
                name, main_line, other_lines, past_x[-1] if len(past_x) else None
            )
