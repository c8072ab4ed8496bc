"""The demonstrations, best first: replay, rank and delete."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from mazebench.algorithms import registry
from mazebench.algorithms.spec import AlgorithmSpec
from mazebench.demonstrations.demonstration import Demonstration, Grading, is_ranked_by_return
from mazebench.gui.commands import Commands
from mazebench.gui.jobs.modal_wait import run_with_progress
from mazebench.gui.modes.play.demonstration_list import DemonstrationListModel, DemonstrationView
from mazebench.gui.modes.play.play_controller import PlayController
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.gui.project.document import Document
from mazebench.gui.project.replay_cache import REPLAYING_MESSAGE, ReplayResults
from mazebench.gui.widgets.primitives import (
    bind_key,
    create_action_button,
    create_button,
    create_column,
    create_command_button,
    create_heading,
    create_label,
    create_row,
    describe_widget,
)
from mazebench.gui.widgets.settings_form import ChoiceField
lazy from mazebench.demonstrations.grades import format_grade_counts
lazy from mazebench.demonstrations.ranks import RankedDemonstration, apply_rank_changes

EMPTY_HINT = "None yet. Drive with the arrow keys: each episode is listed here, failures too."
AUTOMATIC_RANKING_HINT = (
    "Ranked automatically, by return. Drag between two to rank, or onto one to tie."
)
MANUAL_RANKING_HINT = "Ranked by you. Drag between two to rank, or onto one to tie."
BUTTON_COMMANDS = (
    "replay",
    "better",
    "worse",
    "tie",
    "reverse",
    "automatic",
    "earlier_stage",
    "later_stage",
    "delete_demo",
)
GRADINGS: dict[str, Grading] = {
    "by excess over the optimum": "excess",
    "by the study's counts": "counts",
}


class DemonstrationsPanel(QWidget):
    def __init__(
        self,
        document: Document,
        play_controller: PlayController,
        train_controller: TrainController,
        commands: Commands,
    ) -> None:
        super().__init__()
        self._document, self._play_controller = document, play_controller
        self._train_controller, self._commands = train_controller, commands
        self.list_model = DemonstrationListModel(self, self.devicePixelRatioF())
        self.view, self.hint = DemonstrationView(self.list_model), create_label(EMPTY_HINT)
        self.learn_button = create_button(
            "Learn from these", "Train on these demonstrations.", self._start_training
        )
        buttons = create_row(
            *(create_action_button(commands[name]) for name in BUTTON_COMMANDS), None
        )
        buttons.setSpacing(1)
        self.grade_summary = create_label()
        self.grading = ChoiceField(
            tuple(GRADINGS), lambda text: document.set_fields(grading=GRADINGS[str(text)])
        )
        describe_widget(
            self.grading,
            "Grading",
            "Good is within 2 actions of its own layout's optimum, and moderate within 8. "
            "By the study's counts, good is under 10 actions and poor is over 15.",
        )
        grading_row = create_row(create_label("Grade", wrap=False), self.grading)
        grading_row.setStretch(1, 1)
        self._grading_row = QWidget()
        self._grading_row.setLayout(grading_row)
        self.all_methods_button = create_command_button(
            "Try every method", commands["all_methods"].toolTip(), commands["all_methods"]
        )
        self.setLayout(
            create_column(
                create_heading("Demonstrations"),
                self.hint,
                self.view,
                self.grade_summary,
                self._grading_row,
                buttons,
                create_row(self.learn_button, self.all_methods_button),
            )
        )
        commands.link_buttons(learn=self.learn_button)
        commands.bind_handlers(
            next_demo=lambda: self._step_selection(1),
            previous_demo=lambda: self._step_selection(-1),
            replay=self._replay_selected,
            better=lambda: self._shift_rank(-1),
            worse=lambda: self._shift_rank(1),
            tie=self._tie_selected,
            reverse=self._reverse_ranking,
            automatic=self._rank_automatically,
            earlier_stage=lambda: self._shift_stage(-1),
            later_stage=lambda: self._shift_stage(1),
            delete_demo=self._delete_selected,
        )
        bind_key(self.view, Qt.Key.Key_Delete, self._delete_selected)
        bind_key(self.view, Qt.Key.Key_Return, self._replay_selected)
        self.view.pressed.connect(self._show_selection)
        self.view.doubleClicked.connect(self._replay_selected)
        self.view.dropped.connect(self._move_to_rank)
        self.view.selectionModel().selectionChanged.connect(self._show_selection)
        document.demonstrations_changed.connect(self._refresh)
        self._pending_selection: Demonstration | None = None
        document.demonstrations_changed.connect(self._select_recorded)
        document.replay_cache.progress_changed.connect(self._show_progress)
        play_controller.recorded.connect(self._on_recorded)

    def _on_recorded(self) -> None:
        self._pending_selection = self._document.project.demonstrations[-1]
        self._select_recorded()

    def _select_recorded(self) -> None:
        """Select the new recording once it is listed, unless the next episode has started."""
        if not self._pending_selection or self._document.replay_cache.is_pending:
            return
        recorded, self._pending_selection = self._pending_selection, None
        if self._play_controller.is_episode_active:
            return
        self._select_entries(
            {entry.index for entry in self.list_model.entries if entry.demonstration is recorded}
        )
        if self._document.maze.has_heading or self._document.maze.vehicle:
            self._play_controller.show_entry(None)  # the next episode needs the canvas

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        """Update the list. Replaying the demonstrations is deferred while the panel is hidden."""
        replays, grading = self._document.replay_cache, self._document.project.grading
        is_pending = self.isVisible() and replays.is_pending
        replayed = replays.current_results if self.isVisible() else ReplayResults()
        self.list_model.set_entries(
            self._document.maze, replayed.entries, grades := replayed.grades.get(grading, {})
        )
        self._show_grade_summary(list(filter(None, grades.values())))
        self.grading.setCurrentIndex(list(GRADINGS.values()).index(grading))
        automatic = is_ranked_by_return(self._document.project.demonstrations)
        self.hint.setText(
            EMPTY_HINT
            if not self.list_model.entries
            else AUTOMATIC_RANKING_HINT
            if automatic
            else MANUAL_RANKING_HINT
        )
        if is_pending:
            self._show_progress(0)
        has_entries = bool(self.list_model.entries)
        self._commands.set_enabled(
            next_demo=has_entries,
            previous_demo=has_entries,
            reverse=has_entries,
            automatic=has_entries and not automatic,
        )
        usable_count = self._document.replay_cache.replayable_count if self.isVisible() else 0
        self.learn_button.setEnabled(
            not self._find_algorithm().get_missing_requirement(usable_count)
        )
        self.all_methods_button.setEnabled(usable_count > 0)
        self._show_selection()

    def _show_progress(self, fraction: float) -> None:
        self.hint.setText(f"{REPLAYING_MESSAGE}: {fraction:.0%}")

    def _show_grade_summary(self, grades: list[str]) -> None:
        for widget in (self.grade_summary, self._grading_row):
            widget.setVisible(bool(grades))
        if grades:
            self.grade_summary.setText(format_grade_counts(grades))

    def _replace_demonstrations(
        self, text: str, compute: Callable[[], Iterable[Demonstration]]
    ) -> None:
        """Store the result of `compute` as an edit named `text`, keeping the selection."""
        indices = {entry.index for entry in self._get_selected_entries()}
        count = len(self._document.project.demonstrations)
        updated = run_with_progress(text, lambda: tuple(compute()))
        # by the script, while `compute` ran
        added = self._document.project.demonstrations[count:]
        self._document.edit_fields(text, demonstrations=(*updated, *added))
        self._document.replay_cache.wait_for_results()
        self._select_entries(indices)

    def _shift_stage(self, direction: int) -> None:
        """Shift the selection's stage by `direction`. Each stage includes the earlier ones."""
        selected, demonstrations = (
            set(self._get_selected_entries()),
            self._document.project.demonstrations,
        )
        stages = {
            entry.index: max(stage + direction * (entry in selected), 1)
            for entry, stage in self.list_model.stages.items()
        }
        staged = (
            demonstration.replace_stage(stages[index]) if index in stages else demonstration
            for index, demonstration in enumerate(demonstrations)
        )
        self._replace_demonstrations("Move to another stage", lambda: staged)

    def _get_selected_entries(self) -> list[RankedDemonstration]:
        rows = sorted(index.row() for index in self.view.selectionModel().selectedRows())
        return [self.list_model.entries[row] for row in rows]

    def _show_selection(self) -> None:
        selected = self._get_selected_entries()
        self._commands.set_enabled(replay=selected and selected[0].episode)
        self._commands.set_enabled(
            **dict.fromkeys(
                ("better", "worse", "tie", "earlier_stage", "later_stage", "delete_demo"), selected
            )
        )
        self._play_controller.show_entry(selected[0] if selected else None)

    def _select_entries(self, indices: set[int]) -> None:
        flags = QItemSelectionModel.SelectionFlag.ClearAndSelect
        for row_index, entry in enumerate(self.list_model.entries):
            if entry.index in indices:
                self.view.selectionModel().setCurrentIndex(self.list_model.index(row_index), flags)
                flags = QItemSelectionModel.SelectionFlag.Select

    def _step_selection(self, direction: int) -> None:
        selected = self._get_selected_entries()
        row_index = (
            self.list_model.entries.index(selected[0]) + direction
            if selected
            else min(direction, 0)
        )
        self._select_entries(
            {self.list_model.entries[row_index % len(self.list_model.entries)].index}
        )

    def _replay_selected(self) -> None:
        if selected := self._get_selected_entries():
            self._play_controller.show_entry(selected[0], replay=True)

    def _set_ranks(self, new_ranks: Mapping[RankedDemonstration, float]) -> None:
        self._replace_demonstrations(
            "Rank", partial(apply_rank_changes, self.list_model.entries, new_ranks)
        )

    def _move_to_rank(self, rank: float) -> None:
        self._set_ranks(dict.fromkeys(self._get_selected_entries(), rank))

    def _shift_rank(self, direction: int) -> None:
        """Move the selection in `direction`: out of a tie, or else past the adjacent rank."""
        selected = set(self._get_selected_entries())
        unselected_ranks = {
            entry.rank for entry in self.list_model.entries if entry not in selected
        }
        ranked = (entry for entry in selected if entry.rank)
        offset = 0.5 + len({entry.rank for entry in selected})
        self._set_ranks(
            {
                entry: (entry.rank or 0)
                + direction * (0.5 if entry.rank in unselected_ranks else offset)
                for entry in ranked
            }
        )

    def _tie_selected(self) -> None:
        """Tie the selected entries together, or a single entry with the rank above it."""
        ranks = [entry.rank or 1 for entry in self._get_selected_entries()]
        self._move_to_rank(max(ranks[0] - (len(ranks) == 1), 1))

    def _reverse_ranking(self) -> None:
        self._set_ranks({entry: -entry.rank for entry in self.list_model.entries if entry.rank})

    def _rank_automatically(self) -> None:
        demonstrations = self._document.project.demonstrations
        self._replace_demonstrations(
            "Rank automatically",
            lambda: (demonstration.replace_rank(None) for demonstration in demonstrations),
        )

    def _delete_selected(self) -> None:
        indices = {entry.index for entry in self._get_selected_entries()}
        indexed = enumerate(self._document.project.demonstrations)
        remaining = tuple(demonstration for index, demonstration in indexed if index not in indices)
        self._document.edit_fields("Delete demonstrations", demonstrations=remaining)

    def _find_algorithm(self) -> AlgorithmSpec:
        """Return the first compatible imitation algorithm, trying the selected one first."""
        candidates = self._train_controller.algorithm, *registry.ALGORITHMS.values()
        imitation_algorithms, maze = (
            [algorithm for algorithm in candidates if algorithm.min_demonstrations],
            self._document.maze,
        )
        compatible = (
            algorithm
            for algorithm in imitation_algorithms
            if not algorithm.settings.resolve_settings(maze, {}, {}).get_incompatibility(maze)
        )
        return next(compatible, imitation_algorithms[0])

    def _start_training(self) -> None:
        self._play_controller.end_episode()
        self._train_controller.set_algorithm(self._find_algorithm().name)
        self._train_controller.start_run()
