"""A race's lanes, each a small canvas, above plots of their curves."""

import re
from collections import Counter

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mazebench.algorithms.base import CUMULATIVE_REWARD, RESIDUAL, Curve
from mazebench.core.formatting import format_number
from mazebench.gui.canvas.legend import Legend
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.modes.compare.algorithm_list import AlgorithmList
from mazebench.gui.modes.compare.race_controller import RaceController
from mazebench.gui.modes.train.curves_panel import PLACEHOLDER_CURVES
from mazebench.gui.plots.chart import CurvePlot, PlotLine
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.lane_grid import LaneGrid
from mazebench.gui.widgets.primitives import create_column, create_row, describe_widget
from mazebench.gui.widgets.settings_form import ChoiceField
from mazebench.plotting.palette import get_run_colour
from mazebench.training.run_config import MAX_COMPARED_ALGORITHMS
from mazebench.worlds.maze import Maze
lazy from mazebench.training.race import LaneStatus

PLOT_HEIGHT, REDRAW_INTERVAL_MS = 190, 60
MAX_SMOOTHED_POINTS = 60


def _format_caption(status: LaneStatus, maze: Maze) -> str:
    snapshot, curves, result, error_message = status
    if error_message or not snapshot:
        return error_message or ""
    parts, length = [snapshot.progress.format_summary()], snapshot.path_length
    if CUMULATIVE_REWARD in curves and len(curves[CUMULATIVE_REWARD].y):
        parts.append(f"earned {format_number(curves[CUMULATIVE_REWARD].y[-1])}")
    if snapshot.paths and maze.has_one_path:
        parts.append("no path" if length is None else f"path {length:,}")
    elif result:
        parts.append(f"greedy return {result.mean_return:.3g}")
    parts += ["converged"] * bool(result and result.converged)
    return re.sub(r"(?<=[\w,]) (?=[\w-])", "\N{NO-BREAK SPACE}", " · ".join(parts))


def _smooth_curve(curve: Curve, bin_size: int) -> Curve:
    """Average an episode `curve` in bins of `bin_size`, so noise hides no other lane."""
    if curve.x_label != "episode" or bin_size < 2:
        return curve
    y = curve.y[: len(curve.y) // bin_size * bin_size].reshape(-1, bin_size).mean(axis=1)
    return curve.replace_fields(
        x=curve.x[bin_size - 1 :: bin_size], y=y, x_label="episode (smoothed)"
    )


def _sort_curve_names(lanes: list[dict[str, Curve]]) -> list[str]:
    """Sort by lane count, descending, then per-backup curves first; the residual is last."""
    units = {name: curve.x_label for curves in lanes for name, curve in curves.items()}
    counts = Counter(name for curves in lanes for name in curves)
    return sorted(
        units, key=lambda name: (name == RESIDUAL, -counts[name], units[name] != "backup")
    )


class SharedCurvePlot(QWidget):
    def __init__(self, default_index: int) -> None:
        super().__init__()
        self._default_index, self._requested_name = default_index, ""
        self._lanes: list[tuple[str, dict[str, Curve]]] = []
        self.curve_box, self.plot = ChoiceField((), self._select_curve), CurvePlot(has_title=False)
        describe_widget(self.curve_box, "Curve", "Which curve this plot shows.")
        self.setLayout(layout := create_column(self.curve_box, self.plot))
        layout.setSpacing(0)
        self.show_lanes([])

    def _select_curve(self, name: object) -> None:
        self._requested_name = str(name)
        self.show_lanes(self._lanes)

    def show_lanes(self, lanes: list[tuple[str, dict[str, Curve]]]) -> None:
        self._lanes = lanes
        names = _sort_curve_names([curves for _, curves in lanes]) or list(PLACEHOLDER_CURVES)
        self.curve_box.set_choices(names)
        name = (
            self._requested_name
            if self._requested_name in names
            else names[min(self._default_index, len(names) - 1)]
        )
        self.curve_box.show_value(name)
        max_length = max((len(curves[name].x) for _, curves in lanes if name in curves), default=0)
        lines = [
            PlotLine(
                title,
                get_run_colour(index),
                _smooth_curve(curves[name], -(-max_length // MAX_SMOOTHED_POINTS)),
            )
            for index, (title, curves) in enumerate(lanes)
            if name in curves
        ]
        first, *others = lines or [PlotLine("", get_run_colour(0), PLACEHOLDER_CURVES[name])]
        self.plot.show_curve(name, first, others, None)


class RaceView(QWidget):
    def __init__(
        self, document: Document, algorithm_list: AlgorithmList, controller: RaceController
    ) -> None:
        super().__init__()
        self._document, self._algorithm_list, self._controller = (
            document,
            algorithm_list,
            controller,
        )
        self._lane_grid, self._legend = (
            LaneGrid(MAX_COMPARED_ALGORITHMS, Scene.from_maze(document.maze)),
            Legend(),
        )
        self.lanes, self.curve_plots = (
            self._lane_grid.lanes,
            [SharedCurvePlot(index) for index in range(2)],
        )
        self._titles, self._stale_plots = list[str](), list[SharedCurvePlot]()
        for plot in self.curve_plots:
            plot.setFixedHeight(PLOT_HEIGHT)
        self.setLayout(
            layout := create_column(self._lane_grid, self._legend, create_row(*self.curve_plots))
        )
        layout.setStretch(0, 1)
        self._timer = QTimer(self, interval=REDRAW_INTERVAL_MS)
        self._timer.timeout.connect(self._redraw_next_plot)
        controller.advanced.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        maze, race_state, self._titles = (
            self._document.maze,
            self._controller.race_state,
            self._algorithm_list.get_titles(),
        )
        self._lane_grid.set_lane_count(len(self._titles), Scene.from_maze(maze).bounds)
        scenes = race_state.scenes if race_state else [Scene.from_maze(maze)] * len(self._titles)
        for index, (title, scene) in enumerate(zip(self._titles, scenes, strict=True)):
            status = race_state.lane_statuses[index] if race_state else None
            caption = _format_caption(status, maze) if status else ""
            self.lanes[index].show_scene(
                title, scene, caption, bool(status and status.error_message)
            )
        self._legend.show_scene(max(scenes, key=_get_legend_priority))
        self._stale_plots += [plot for plot in self.curve_plots if plot not in self._stale_plots]
        if not self._timer.isActive():
            self._timer.start()

    def _redraw_next_plot(self) -> None:
        """Redraw one stale plot per timeout, so that no frame bears the cost of both."""
        lane_statuses = (
            self._controller.race_state.lane_statuses if self._controller.race_state else []
        )
        curves = (status.curves for status in lane_statuses)
        self._stale_plots.pop(0).show_lanes(list(zip(self._titles, curves, strict=False)))
        if not self._stale_plots:
            self._timer.stop()


def _get_legend_priority(scene: Scene) -> tuple[bool, bool, int]:
    planned_count = 0 if scene.planned is None else len(scene.planned)
    return scene.heat is not None, scene.trail is not None, planned_count
