"""The Break tab: one entry's slider, the ranked paths, and where the verdict flips."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QHeaderView, QLabel

from mazebench.core.settings import Settings, declare_setting
from mazebench.core.values import AnyArray
from mazebench.gui.modes.rewards.analysis_tab import (
    AnalysisTab,
    CancellationCheck,
    KeyedJob,
    MazePreview,
)
from mazebench.gui.modes.rewards.candidate_controller import CandidateController
from mazebench.gui.widgets.high_contrast import CheckBox
from mazebench.gui.widgets.primitives import (
    create_column,
    create_heading,
    create_label,
    describe_widget,
)
from mazebench.gui.widgets.settings_form import SettingsForm
from mazebench.gui.widgets.text_table import TextTable
from mazebench.reward_analysis.candidate import get_entry_value
from mazebench.worlds.maze import Cell
from mazebench.worlds.rules import REWARD_LIMITS
lazy from mazebench.reward_analysis import descriptions
lazy from mazebench.reward_analysis.analysis import AmbiguityAnalysis

MAX_LISTED_PATHS = 40


class EntrySettings(Settings):
    pays: float = declare_setting(
        0.0, "Pays", "The reward for arriving there.", REWARD_LIMITS, slider=(-1, 1)
    )


class ThresholdsTab(AnalysisTab):
    title, tooltip = "Break", "Move a reward, and see where its verdict flips"

    def __init__(self, controller: CandidateController) -> None:
        super().__init__(controller)
        self.entry_label, self.form = create_heading(""), SettingsForm(EntrySettings())
        self.form.edited.connect(self._on_value_edited)
        self.paint_checkbox = CheckBox("Paint with this value")
        describe_widget(
            self.paint_checkbox, "Paint", "Cells that you click or drag over get this reward."
        )
        self.flips_label, self.gamma_flips_label, self.paths_label = (
            create_label(),
            create_label(),
            create_label(),
        )
        self._flips_job, self._gamma_flips_job = KeyedJob(self), KeyedJob(self)
        self._listed_analysis: AmbiguityAnalysis | None = None
        self.table = TextTable(
            "Paths, best first", "The return of each path under each reward.", is_numeric=False
        )
        self._stroke_count = 0
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setMinimumSectionSize(170)
        self.table.selectionModel().currentChanged.connect(self.changed)
        self.bottom_panel.setLayout(create_column(self.paths_label, self.table))
        self.setLayout(
            create_column(
                self.entry_label,
                self.form,
                self.paint_checkbox,
                self.flips_label,
                self.gamma_flips_label,
                None,
            )
        )

    def _on_value_edited(self, _: str, value: float) -> None:
        if (cells := self._controller.selected_cells) and not self.paint_checkbox.isChecked():
            self._controller.set_value(
                cells[-1], value, f"Set {self._controller.describe_entry(cells[-1])}"
            )

    def handle_cell_press(self, preview_index: int, cell: Cell, is_drag: bool) -> None:
        super().handle_cell_press(preview_index, cell, is_drag)
        self._stroke_count += not is_drag
        if self.paint_checkbox.isChecked() and self._controller.selected_cells[-1:] == [cell]:
            self._controller.set_value(
                cell, self.form.values.pays, f"Paint stroke {self._stroke_count}"
            )

    def refresh_panel(self, analysis: AmbiguityAnalysis) -> None:
        controller, selected = self._controller, self._get_selected_assessment(analysis)
        cell = (
            controller.selected_cells[-1]
            if selected and controller.selected_cells and controller.candidates
            else None
        )
        self.form.setEnabled(bool(cell))
        self.entry_label.setText(
            f"In {selected.candidate.name}, {controller.describe_entry(cell)}"
            if selected and cell
            else "Click a cell of a reward"
        )
        if analysis is not self._listed_analysis:
            self._listed_analysis = analysis
            self._populate_table(analysis)
        index = controller.selected_index
        if selected:
            work = partial(_describe_gamma_flips, analysis, index)
            _submit_label_job(
                self._gamma_flips_job, (analysis, index), work, self.gamma_flips_label
            )
        self.gamma_flips_label.setVisible(bool(selected))
        if not cell:
            self._flips_job.cancel_work()
            self.flips_label.clear()
            return
        entry = controller.get_entry(cell)
        if not self.paint_checkbox.isChecked():
            value = get_entry_value(controller.candidates[index].rewards, entry)
            self.form.show_values(EntrySettings.model_construct(pays=float(f"{value:.4g}")))
        key = analysis, index, cell, controller.is_grouped_by_kind
        _submit_label_job(
            self._flips_job,
            key,
            partial(_describe_thresholds, analysis, index, entry),
            self.flips_label,
        )

    def cancel_jobs(self) -> None:
        super().cancel_jobs()
        for result_label in (self.flips_label, self.gamma_flips_label):
            result_label.setText(result_label.text() * result_label.isEnabledTo(self))

    def _populate_table(self, analysis: AmbiguityAnalysis) -> None:
        rankings, columns = (
            [assessment.ranking for assessment in analysis.candidates],
            analysis.maze.shape[1],
        )
        column_entries = [
            [
                f"{descriptions.format_number(path.total)}  "
                f"{descriptions.format_demonstrations(path)}  "
                f"{descriptions.format_path(path, columns)}"
                for path in ranking.get_top_paths(MAX_LISTED_PATHS)
            ]
            for ranking in rankings
        ]
        rows = [
            [
                (entries[row_index] if row_index < len(entries) else "", "")
                for entries in column_entries
            ]
            for row_index in range(max(map(len, column_entries), default=0))
        ]
        self.table.show_rows(
            [assessment.candidate.name for assessment in analysis.candidates], rows
        )
        is_complete = all(
            ranking.is_complete and len(ranking.paths) <= MAX_LISTED_PATHS for ranking in rankings
        )
        description = (
            "All simple paths"
            if is_complete
            else "The best simple paths"
            if all(ranking.is_proven for ranking in rankings)
            else "The best simple paths found"
        )
        slip = ", as if nothing slipped" * bool(analysis.maze.rules.slip)
        self.paths_label.setText(
            f"{description}, by discounted return{slip}. →4 is four steps, and · stays put."
        )

    def create_previews(self, analysis: AmbiguityAnalysis) -> list[MazePreview]:
        previews, table_index = super().create_previews(analysis), self.table.currentIndex()
        for assessment in analysis.candidates[table_index.column() :][: table_index.isValid()]:
            for path in assessment.ranking.get_top_paths(MAX_LISTED_PATHS)[table_index.row() :][:1]:
                preview = previews[table_index.column()]
                scene = replace(preview.scene, shortest_paths=(path.cells,), shortest_name="path")
                previews[table_index.column()] = preview._replace(scene=scene)
        return previews


def _submit_label_job(
    job: KeyedJob,
    key: object,
    work: Callable[[CancellationCheck], Iterator[str]],
    result_label: QLabel,
) -> None:
    """Run `work` for `key`, disabling `result_label` until the new text arrives."""

    def show_result(text: str) -> None:
        result_label.setText(text)
        result_label.setEnabled(True)

    if job.submit_work(key, work, show_result):
        result_label.setEnabled(False)


def _describe_thresholds(
    analysis: AmbiguityAnalysis, index: int, entry: AnyArray, check_cancelled: CancellationCheck
) -> Iterator[str]:
    yield (
        "With all else held, "
        f"{descriptions.format_thresholds(analysis.thresholds(index, entry, check_cancelled))}."
    )


def _describe_gamma_flips(
    analysis: AmbiguityAnalysis, index: int, check_cancelled: CancellationCheck
) -> Iterator[str]:
    name = analysis.candidates[index].candidate.name
    yield (
        f"For {name} as it is, "
        f"{descriptions.format_gamma_flips(analysis.gamma_flips(index, check_cancelled))}."
    )
