"""The Family tab: the feasible region of two entries, and each cell's reward range."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from time import monotonic

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.gui.canvas.scene import ColourScale, Scene
from mazebench.gui.modes.rewards.analysis_tab import (
    AnalysisTab,
    CancellationCheck,
    KeyedJob,
    MazePreview,
)
from mazebench.gui.modes.rewards.candidate_controller import CandidateController
from mazebench.gui.plots.region_plot import RegionPlot
from mazebench.gui.widgets.high_contrast import CheckBox
from mazebench.gui.widgets.primitives import create_column, create_label, describe_widget
from mazebench.reward_analysis.candidate import get_entry_value
from mazebench.worlds.maze import Cell
from mazebench.worlds.tiles import Tile, is_terminal_tile
lazy from mazebench.reward_analysis.analysis import AmbiguityAnalysis
lazy from mazebench.reward_analysis.ranges import RewardRanges, iterate_ranges
lazy from mazebench.reward_analysis.slices import Region

HELP_TEXT = (
    "Click two cells: the plot shows the values of the two that explain the demonstrations, with "
    "every other cell as in the chosen reward. Use fewer demonstrations to see what each one added."
)
UPDATE_INTERVAL_SECONDS = 0.1


class FeasibleSetTab(AnalysisTab):
    title, tooltip = "Family", "Every reward that explains the demonstrations"

    def __init__(self, controller: CandidateController) -> None:
        super().__init__(controller)
        self.fix_terminals_checkbox = CheckBox("Keep the endings' rewards fixed")
        describe_widget(
            self.fix_terminals_checkbox,
            "Fixed endings",
            "For the ranges, they pay as in the chosen reward.",
        )
        self.fix_terminals_checkbox.toggled.connect(controller.changed)
        self.plot, self.status_label = RegionPlot(), create_label()
        self.ranges: RewardRanges | None = None
        self.region: Region | None = None
        self._ranges_job, self._region_job = KeyedJob(self), KeyedJob(self)
        self.bottom_panel.setLayout(create_column(self.plot))
        self.setLayout(
            create_column(
                create_label(HELP_TEXT), self.fix_terminals_checkbox, self.status_label, None
            )
        )

    def handle_cell_press(self, preview_index: int, cell: Cell, is_drag: bool) -> None:
        if not is_drag:
            self._controller.select_candidate(self._controller.selected_index, cell)

    def _get_plotted_cells(self, analysis: AmbiguityAnalysis) -> list[Cell]:
        """Return two cells: the selected ones, then those where the candidates differ most."""
        spread = np.ptp(
            [assessment.candidate.rewards for assessment in analysis.candidates], axis=0
        )
        spread[analysis.maze.tiles == Tile.WALL.value] = -1
        cells, selected = [], self._controller.selected_cells
        for _ in range(2):
            cell = selected.pop() if selected else None
            if not cell or spread[cell] < 0:
                cell = divmod(int(spread.argmax()), spread.shape[1])
            cells += [cell] * bool(spread[cell] >= 0)
            spread[self._controller.get_entry(cell)] = -1
        return cells if len(cells) == 2 else []

    def refresh_panel(self, analysis: AmbiguityAnalysis) -> None:
        selected, fixed_rewards = self._get_selected_assessment(analysis), None
        if selected and self.fix_terminals_checkbox.isChecked():
            fixed_rewards = np.where(
                is_terminal_tile(analysis.maze.tiles), selected.candidate.rewards, np.nan
            )
        key = (
            analysis.evidence,
            analysis.gamma,
            analysis.bounds,
            fixed_rewards is not None and fixed_rewards.tobytes(),
        )
        if self._ranges_job.submit_work(
            key, partial(_stream_ranges, analysis, fixed_rewards), self._on_ranges_updated
        ):
            self.ranges = None
        self.plot.setVisible(bool(cells := self._get_plotted_cells(analysis) if selected else []))
        if cells:
            x_entry, y_entry = map(self._controller.get_entry, cells)
            index = self._controller.selected_index
            self._region_job.submit_work(
                (analysis, index, cells, self._controller.is_grouped_by_kind),
                lambda check_cancelled: [analysis.region(index, x_entry, y_entry, check_cancelled)],
                partial(self._on_region_ready, analysis, index, cells),
            )

    def _on_ranges_updated(self, ranges: RewardRanges) -> None:
        self.ranges = ranges
        self.changed.emit()

    def _on_region_ready(
        self, analysis: AmbiguityAnalysis, index: int, cells: list[Cell], region: Region
    ) -> None:
        self.region, (x, y) = region, map(self._controller.get_entry, cells)
        candidates = [assessment.candidate for assessment in analysis.candidates]
        points = [
            (
                candidate.name,
                get_entry_value(candidate.rewards, x),
                get_entry_value(candidate.rewards, y),
            )
            for candidate in candidates
        ]
        title = f"What explains them, with the rest as in {candidates[index].name}"
        x_label, y_label = map(self._controller.describe_entry, cells)
        self.plot.show_region(title, (x_label, y_label), region.polygons, points, analysis.bounds)
        message = "" if region.polygons else "No values of these two explain them."
        self.status_label.setText(
            message if region.is_exact else "Parts of the region may be missing."
        )

    def create_previews(self, analysis: AmbiguityAnalysis) -> list[MazePreview]:
        tiles, ranges = analysis.maze.tiles, self.ranges
        cells = self._get_plotted_cells(analysis) if analysis.candidates else []
        marked = (
            np.any([self._controller.get_entry(cell) for cell in cells], axis=0) if cells else None
        )
        blank = Scene(tiles, heat_name="Reward", flagged=marked, flag_name="plotted")
        blank = replace(blank, shared_scale=ColourScale(*analysis.bounds, is_logarithmic=False))
        if not ranges or ranges.low.shape != tiles.shape:
            return [
                MazePreview(title, blank)
                for title in ("The least it can pay", "The most it can pay")
            ]
        caption = (
            "" if ranges.is_exact else "It may be narrower: a demonstration stops short, or slips."
        )
        caption = (
            f"{ranges.progress:.0%} worked out; the plain cells are not yet."
            if ranges.progress < 1
            else caption
        )
        caption = "No reward within the bounds explains them." if ranges.is_empty else caption
        return [
            MazePreview(
                "The least it can pay", replace(blank, heat=ranges.low.round(6) + 0.0), caption
            ),
            MazePreview("The most it can pay", replace(blank, heat=ranges.high.round(6) + 0.0)),
        ]


def _stream_ranges(
    analysis: AmbiguityAnalysis, fixed_rewards: AnyArray | None, check_cancelled: CancellationCheck
) -> Iterator[RewardRanges]:
    last_update_time = monotonic()
    for result in iterate_ranges(analysis.evidence, analysis.gamma, analysis.bounds, fixed_rewards):
        check_cancelled()
        if result.progress == 1 or monotonic() > last_update_time + UPDATE_INTERVAL_SECONDS:
            last_update_time = monotonic()
            yield result
