"""The list of runs, with each one's colour, distinguishing settings and outcome."""

from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from mazebench.algorithms.base import Snapshot
from mazebench.gui.commands import Commands
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.gui.project.document import Document
from mazebench.gui.theme.icons import get_icon
from mazebench.gui.widgets.primitives import (
    LightSelectionDelegate,
    bind_delete_keys,
    create_action_button,
    create_column,
    create_heading,
    create_label,
    create_row,
    describe_widget,
)
from mazebench.plotting.palette import get_run_colour
from mazebench.training.result import Result
from mazebench.training.titles import create_titles

MAX_PLOTTED_RUNS = 12


class PlottedRun(NamedTuple):
    title_and_colour: tuple[str, str]
    snapshot: Snapshot


class RunsPanel(QWidget):
    changed = Signal()

    def __init__(
        self, document: Document, train_controller: TrainController, commands: Commands
    ) -> None:
        super().__init__()
        self._document, self._train_controller, self._commands = (
            document,
            train_controller,
            commands,
        )
        self._listed_runs: list[Result | None] = []  # None is the live run
        self._hidden_runs: list[Result] = []
        self._titles: list[str] = []
        self.list = QListWidget()
        describe_widget(
            self.list, "Runs", "Click a run to see it; untick it to take it off the plots."
        )
        self.list.setItemDelegate(LightSelectionDelegate(self.list))
        self.list.setMinimumHeight(90)
        self.list.setSelectionMode(self.list.SelectionMode.ExtendedSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setWordWrap(True)
        self.list.setSpacing(2)
        self._empty_label = create_label(
            "Each run is listed here, and stays on the plots to compare."
        )
        self.continue_button = create_action_button(commands["keep_going"])
        buttons = (create_action_button(commands[name]) for name in ("repeat", "delete_run"))
        top_row = create_row(create_heading("Runs"), None, self.continue_button, *buttons)
        self.setLayout(create_column(top_row, self._empty_label, self.list))
        commands.bind_handlers(repeat=self._repeat_selected, delete_run=self._delete_selected)
        bind_delete_keys(self.list, self._delete_selected)
        self.list.currentRowChanged.connect(self._select_run)
        self.list.itemClicked.connect(lambda: self._select_run(self.list.currentRow()))
        self.list.itemChanged.connect(self._on_check_state_changed)
        document.runs_changed.connect(self._refresh)
        train_controller.state_changed.connect(self._refresh)

    @property
    def displayed_title_and_colour(self) -> tuple[str, str]:
        runs, selected = self._document.project.runs, self._train_controller.selected_result
        return self._get_title_and_colour(
            next((index for index, run in enumerate(runs) if run is selected), len(runs))
        )

    def _get_title_and_colour(self, index: int) -> tuple[str, str]:
        return "".join(self._titles[index : index + 1]), get_run_colour(index)

    def get_other_runs(self) -> list[PlottedRun]:
        """Return the checked runs to plot beside the displayed one, with the same maze shape."""
        excluded_ids = {
            id(run) for run in (*self._hidden_runs, self._train_controller.selected_result)
        }
        shape = (self._train_controller.displayed_snapshot or self._document.maze).tiles.shape
        runs = enumerate(self._document.project.runs)
        plotted = [
            PlottedRun(self._get_title_and_colour(index), run.snapshot)
            for index, run in runs
            if id(run) not in excluded_ids and run.recipe.maze.shape == shape
        ]
        return plotted[-MAX_PLOTTED_RUNS:]

    def _refresh(self) -> None:
        controller = self._train_controller
        runs: list[Result | None] = list(self._document.project.runs)
        if controller.live_run:
            runs.append(None)
        with QSignalBlocker(self.list):
            if list(map(id, runs)) != list(map(id, self._listed_runs)):
                self._populate_list(runs)
            row_index = next(
                (index for index, run in enumerate(runs) if run is controller.selected_result), -1
            )
            if row_index != self.list.currentRow():
                self.list.clearSelection()
                self.list.setCurrentRow(row_index)
        self._empty_label.setVisible(not runs)
        self._commands.set_enabled(
            repeat=controller.selected_result, delete_run=controller.selected_result
        )
        self.changed.emit()

    def _populate_list(self, runs: list[Result | None]) -> None:
        self._listed_runs = runs
        self._hidden_runs = [run for run in self._hidden_runs if id(run) in map(id, runs)]
        self.list.clear()
        sources = [(run or self._train_controller.live_run) for run in runs]
        self._titles = create_titles([source.recipe for source in sources if source])
        for index, title in enumerate(self._titles):
            run = runs[index]
            item = QListWidgetItem(
                f"{title}\n{_format_outcome(run) if run else 'in progress'}", self.list
            )
            item.setIcon(get_icon("square-rounded", get_run_colour(index)))
            if run:
                is_hidden = id(run) in map(id, self._hidden_runs)
                item.setCheckState(Qt.CheckState.Unchecked if is_hidden else Qt.CheckState.Checked)
                item.setToolTip(
                    f"{run.snapshot.progress.format_summary()}\nUntick to take it off the plots."
                )

    def _select_run(self, row_index: int) -> None:
        if (
            row_index >= 0
            and self._listed_runs[row_index] is not self._train_controller.selected_result
        ):
            self._train_controller.select_result(self._listed_runs[row_index])

    def _on_check_state_changed(self) -> None:
        check_states = (self.list.item(index).checkState() for index in range(self.list.count()))
        pairs = zip(self._listed_runs, check_states, strict=True)
        self._hidden_runs = [
            run for run, check_state in pairs if run and check_state == Qt.CheckState.Unchecked
        ]
        self.changed.emit()

    def _repeat_selected(self) -> None:
        if self._train_controller.selected_result:
            self._train_controller.repeat_run(self._train_controller.selected_result)

    def _delete_selected(self) -> None:
        selected = (self._listed_runs[index.row()] for index in self.list.selectedIndexes())
        if runs := [run for run in selected if run]:
            self._document.delete_runs(*runs)


def _format_outcome(run: Result) -> str:
    path = "no goal" if run.path_length is None else f"path {run.path_length:,}"
    shortest = "none" if run.shortest_path is None else f"{run.shortest_path:,}"
    optimum = "" if run.optimal_return is None else f" (best {run.optimal_return:.3g})"
    status = run.snapshot.progress.describe_stop()
    first_line = (
        f"{run.success_rate:.0%} success"
        if not run.recipe.maze.has_one_path
        else f"{path} (shortest {shortest})"
    )
    return f"{first_line}\nreturn {run.mean_return:.3g}{optimum}\n{status}"
