"""The buttons that control a race."""

from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mazebench.gui.commands import Commands
from mazebench.gui.modes.compare.race_controller import RaceController
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import (
    WarningLabel,
    create_action_button,
    create_column,
    create_label,
    create_row,
    describe_widget,
    format_sentence,
)
from mazebench.gui.widgets.run_controls import RunButton, SeedBox, SpeedRow
from mazebench.gui.widgets.settings_form import ChoiceField

CLOCKS: dict[str, Any] = {"real steps": "steps", "backups": "backups"}


class RacePanel(QWidget):
    def __init__(self, document: Document, controller: RaceController, commands: Commands) -> None:
        super().__init__()
        self._controller, self._commands = controller, commands
        self.run_button, self.warning_label = RunButton(commands["race"]), WarningLabel()
        self.speed = SpeedRow("Steps or backups a second, up to flat out.", controller.set_speed)
        self.clock = ChoiceField(
            tuple(CLOCKS), lambda text: controller.set_clock(CLOCKS[str(text)])
        )
        describe_widget(
            self.clock, "In step by", "What every entrant gets as much of as the others."
        )
        self.seed, self.keep_button = SeedBox(document), create_action_button(commands["keep_race"])
        self.setLayout(
            create_column(
                self.run_button.create_row_with(commands["race_step"], commands["race_reset"]),
                self.speed,
                create_row(create_label("In step by", wrap=False), self.clock, None),
                create_row(create_label("Seed"), self.seed, None, self.keep_button),
                self.warning_label,
            )
        )
        commands.bind_handlers(
            race=lambda: controller.set_running(not controller.is_running),
            race_step=controller.step,
            race_reset=controller.reset,
            keep_race=lambda: document.add_runs(*controller.unsaved_results),
        )
        controller.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        controller = self._controller
        incompatibility, is_resumable = (
            controller.get_incompatibility(),
            controller.has_started and not controller.is_finished,
        )
        button_text = "Pause" if controller.is_running else "Resume" if is_resumable else "Race"
        self.run_button.set_state(
            button_text, "pause" if controller.is_running else "play", not incompatibility
        )
        self.warning_label.show_message(
            format_sentence(incompatibility) if incompatibility else controller.get_warning()
        )
        self.speed.show_speed(controller.speed)
        self._commands.set_enabled(
            race_step=not incompatibility,
            race_reset=controller.has_started,
            keep_race=controller.unsaved_results,
        )
