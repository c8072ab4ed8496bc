"""The panel with the candidate list, the discount, and the number of demonstrations used."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu, QSizePolicy, QWidget

from mazebench.algorithms import registry
from mazebench.core.settings import Settings, declare_setting
from mazebench.gui.commands import Commands
from mazebench.gui.modes.rewards.candidate_controller import CandidateController
from mazebench.gui.project.document import Document
from mazebench.gui.theme.icons import get_icon
from mazebench.gui.widgets.high_contrast import CheckBox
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
from mazebench.gui.widgets.settings_form import SettingsForm, Slider
from mazebench.plotting.palette import get_run_colour
from mazebench.reward_analysis.candidate import Candidate
from mazebench.training.candidates import create_true_candidate, get_latest_inverse_runs
from mazebench.worlds.tiles import Tile

MAX_VISIBLE_ROWS = 4  # a longer list scrolls


class DiscountSettings(Settings):
    gamma: float = declare_setting(
        0.9,
        "γ discount",
        "What a reward is worth one step earlier.",
        (0.001, 0.99999),
        slider=(0.01, 0.99),
    )


class CandidatesPanel(QWidget):
    def __init__(
        self, document: Document, controller: CandidateController, commands: Commands
    ) -> None:
        super().__init__()
        self._document, self._controller, self._commands = document, controller, commands
        self.candidate_list, self.form, self.menu = (
            QListWidget(),
            SettingsForm(DiscountSettings()),
            QMenu(self),
        )
        describe_widget(self.candidate_list, "Rewards", "Double-click one to rename it.")
        self.candidate_list.setItemDelegate(LightSelectionDelegate(self.candidate_list))
        self.candidate_list.currentRowChanged.connect(
            lambda index: controller.select_candidate(max(index, 0))
        )
        self.candidate_list.itemChanged.connect(self._on_item_changed)
        bind_delete_keys(self.candidate_list, controller.remove_selected)
        self.form.edited.connect(
            lambda _, gamma: document.edit_fields("Set γ", is_mergeable=True, gamma=gamma)
        )
        self.menu.aboutToShow.connect(self._populate_menu)
        commands["add_reward"].setMenu(self.menu)
        commands.bind_handlers(remove_reward=controller.remove_selected)
        self.add_button, self.remove_button = (
            create_action_button(commands[name]) for name in ("add_reward", "remove_reward")
        )
        self.add_button.setPopupMode(self.add_button.ToolButtonPopupMode.InstantPopup)
        self.evidence_slider, self._evidence_label, self.note_label = (
            Slider(),
            create_label(wrap=False),
            create_label(),
        )
        describe_widget(
            self.evidence_slider,
            "Demonstrations used",
            "How many demonstrations count, in the order of recording.",
        )
        self.evidence_slider.valueChanged.connect(
            lambda count: controller.set_demonstration_limit(
                None if count == self.evidence_slider.maximum() else count
            )
        )
        self.by_kind_checkbox = CheckBox("A click picks all tiles of its kind")
        describe_widget(
            self.by_kind_checkbox, "Pick by kind", "They then move together, as one entry."
        )
        self.by_kind_checkbox.toggled.connect(controller.set_grouped_by_kind)
        header_row = create_row(
            create_heading("Rewards"), None, self.add_button, self.remove_button
        )
        evidence_row = create_row(
            create_label("Evidence", wrap=False), self.evidence_slider, self._evidence_label
        )
        self.setLayout(
            create_column(
                header_row,
                self.candidate_list,
                self.note_label,
                self.form,
                evidence_row,
                self.by_kind_checkbox,
            )
        )
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        controller.changed.connect(self._refresh_panel)

    def _populate_menu(self) -> None:
        controller, maze = self._controller, self._document.maze
        blank = Candidate(
            name=controller.get_unused_name(), rewards=1.0 * (maze.tiles == Tile.GOAL.value)
        )
        copies = [
            candidate.replace_fields(name=blank.name, note="")
            for candidate in controller.candidates[controller.selected_index :][:1]
        ]
        self.menu.clear()
        self.menu.addAction("A goal alone, to &paint on", partial(controller.add_candidates, blank))
        for candidate in copies:
            self.menu.addAction(
                "A &copy of the chosen one", partial(controller.add_candidates, candidate)
            )
        self.menu.addAction(
            "The maze's &true reward",
            partial(controller.add_candidates, create_true_candidate(maze)),
        )
        for run in get_latest_inverse_runs(self._document.project.runs, maze):
            if run.reward is not None:
                title = registry.get_algorithm(run.recipe.algorithm).title
                self.menu.addAction(
                    f"What {title} learned", partial(controller.add_run_rewards, [run])
                )

    def _on_item_changed(self, item: QListWidgetItem) -> None:
        name, existing_names = (
            item.text().strip(),
            [candidate.name for candidate in self._controller.candidates],
        )
        if name and name not in existing_names:
            self._controller.update_selected("Rename a reward", name=name)
        else:
            with QSignalBlocker(self.candidate_list):
                item.setText(existing_names[self.candidate_list.row(item)])

    def _refresh_panel(self) -> None:
        controller, candidates = self._controller, self._controller.candidates
        with QSignalBlocker(self.candidate_list):
            while self.candidate_list.count() > len(candidates):
                self.candidate_list.takeItem(self.candidate_list.count() - 1)
            for index, candidate in enumerate(candidates):
                if index == self.candidate_list.count():
                    item = QListWidgetItem(
                        get_icon("square-rounded", get_run_colour(index)), "", self.candidate_list
                    )
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                self.candidate_list.item(index).setText(candidate.name)
            self.candidate_list.setCurrentRow(controller.selected_index)
        self.candidate_list.setFixedHeight(
            int(np.clip(len(candidates), 1, MAX_VISIBLE_ROWS))
            * max(self.candidate_list.sizeHintForRow(0), 18)
            + 6
        )
        self.note_label.setText(
            candidates[controller.selected_index].note if candidates else "Add one with +."
        )
        self.form.show_values(
            DiscountSettings.model_construct(gamma=round(self._document.project.discount, 4))
        )
        self._show_evidence()
        self._commands.set_enabled(
            add_reward=not controller.get_incompatibility(), remove_reward=candidates
        )
        with QSignalBlocker(self.by_kind_checkbox):
            self.by_kind_checkbox.setChecked(controller.is_grouped_by_kind)

    def _show_evidence(self) -> None:
        count, limit = (
            self._document.replay_cache.replayable_count,
            self._controller.demonstration_limit,
        )
        with QSignalBlocker(self.evidence_slider):
            self.evidence_slider.setRange(0, count)
            self.evidence_slider.setValue(count if limit is None else limit)
        self._evidence_label.setText(f"{self.evidence_slider.value()} of {count}")
