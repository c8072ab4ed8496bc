"""The button that runs every inverse method, and their shared feature settings."""

from collections import defaultdict

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mazebench.algorithms import registry
from mazebench.algorithms.imitation.classic_settings import SharedSettings
from mazebench.core.settings import Scalar
from mazebench.gui.commands import Commands
from mazebench.gui.modes.compare.methods_controller import MethodsController
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.high_contrast import CheckBox
from mazebench.gui.widgets.primitives import (
    WarningLabel,
    create_column,
    create_label,
    create_row,
    describe_widget,
    format_sentence,
)
from mazebench.gui.widgets.run_controls import RunButton, SeedBox
from mazebench.gui.widgets.settings_form import SettingsForm

DESCRIPTION = (
    "Each method learns from the same demonstrations, and its run joins those of Train. In a maze "
    "it also plays from new starts, and after an edit, where a clone can only repeat itself. "
    "Each reward has a scale of its own: point at one for its legend."
)
EDIT_HINT = "Click a cell in any of the mazes to add or remove a wall."


class MethodsPanel(QWidget):
    def __init__(
        self, document: Document, controller: MethodsController, commands: Commands
    ) -> None:
        super().__init__()
        self._document, self._controller = document, controller
        self.run_button, self.warning_label, self.skipped_label = (
            RunButton(commands["try_methods"]),
            WarningLabel(),
            create_label(),
        )
        self.form, self.hint = SettingsForm(SharedSettings()), create_label(EDIT_HINT)
        self.form.edited.connect(self._set_setting)
        self.after_edit_box = CheckBox("Show them after the edit")
        describe_widget(
            self.after_edit_box, "After the edit", "At first, that is a wall across the way shown."
        )
        self.after_edit_box.toggled.connect(controller.set_after_edit)
        seed_row = create_row(create_label("Seed"), SeedBox(document), None)
        items = (
            self.run_button,
            self.warning_label,
            create_label(DESCRIPTION),
            self.form,
            seed_row,
            self.after_edit_box,
            self.hint,
        )
        self.setLayout(create_column(*items, self.skipped_label))
        commands.bind_handlers(
            try_methods=lambda: (
                controller.cancel() if controller.is_running else controller.start_training()
            )
        )
        controller.changed.connect(self._refresh)

    def _set_setting(self, name: str, value: Scalar) -> None:
        self._document.set_fields(settings=self._document.project.settings | {name: value})

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        controller, project = self._controller, self._document.project
        missing_requirement, is_running = (
            controller.get_missing_requirement(),
            controller.is_running,
        )
        self.run_button.set_state(
            "Cancel" if is_running else "Try every method",
            "stop" if is_running else "play",
            not missing_requirement,
        )
        self.warning_label.show_message(
            missing_requirement and format_sentence(missing_requirement)
        )
        self.form.show_values(SharedSettings.resolve_settings(project.maze, project.settings, {}))
        self.after_edit_box.setVisible(not project.maze.name)
        self.hint.setVisible(self.after_edit_box.isChecked() and not project.maze.name)
        titles_by_reason = defaultdict(list)
        for name, reason in dict(
            controller.progress.comparison.left_out if controller.progress else {}
        ).items():
            titles_by_reason[reason].append(registry.get_algorithm(name).title)
        lines = (
            f"Left out: {', '.join(titles)}. {format_sentence(reason)}"
            for reason, titles in titles_by_reason.items()
        )
        self.skipped_label.setText("\n".join(lines))
