"""The algorithm, its settings, and the buttons that control a run."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from mazebench.gui.commands import Commands
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import (
    WarningLabel,
    create_button,
    create_column,
    create_command_button,
    create_heading,
    create_label,
    create_row,
    format_sentence,
)
from mazebench.gui.widgets.run_controls import (
    AlgorithmBox,
    RunButton,
    SeedBox,
    SettingsFormStack,
    SpeedRow,
)


class TrainPanel(QWidget):
    def __init__(self, document: Document, controller: TrainController, commands: Commands) -> None:
        super().__init__()
        self._document, self._train_controller, self._commands = document, controller, commands
        self.algorithm, self.forms, self.seed = (
            AlgorithmBox(),
            SettingsFormStack(),
            SeedBox(document),
        )
        self.algorithm.algorithm_selected.connect(self._select_algorithm)
        self.forms.edited.connect(controller.set_setting)
        self.summary, self.warning_label = create_label(), WarningLabel()
        self.record_button = create_command_button(
            "Record demonstrations", "Go to Play.", commands["play"]
        )
        self.train_button = RunButton(commands["train"])
        self.speed = SpeedRow("Steps a second, from one to flat out.", controller.set_speed)
        self.defaults_button = create_button(
            "Defaults", "Use the settings that suit this maze.", controller.reset_settings
        )
        algorithm_row = create_row(create_heading("Algorithm"), self.algorithm)
        algorithm_row.setStretch(1, 1)
        self.setLayout(
            create_column(
                algorithm_row,
                self.summary,
                self.train_button.create_row_with(
                    commands["step"], commands["episode"], commands["reset"]
                ),
                self.speed,
                self.warning_label,
                self.record_button,
                self.forms,
                create_row(create_label("Seed"), self.seed, None, self.defaults_button),
            )
        )
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        commands.link_buttons(defaults=self.defaults_button)
        commands.bind_handlers(
            train=lambda: (
                controller.pause_run() if controller.is_running else controller.start_run()
            ),
            step=lambda: controller.run_steps(steps=1),
            episode=lambda: controller.run_steps(episodes=1),
            reset=controller.reset_run,
            keep_going=controller.extend_run,
        )
        document.changed.connect(self._refresh)
        document.default_gamma.changed.connect(self._refresh)
        controller.state_changed.connect(self._refresh)

    def _select_algorithm(self, name: str) -> None:
        if name != self._train_controller.algorithm.name:
            self._train_controller.set_algorithm(name)

    def _refresh(self) -> None:
        controller, algorithm = self._train_controller, self._train_controller.algorithm
        self.algorithm.show_algorithm(algorithm)
        self.summary.setText(algorithm.summary)
        self.speed.show_speed(controller.speed)
        self.forms.show_values(controller.get_settings(), is_locked=bool(controller.editable_run))
        self.seed.setEnabled(not controller.editable_run)

        incompatibility = None if controller.live_run else controller.get_missing_requirement()
        self.warning_label.show_message(
            self._get_warning(incompatibility)
            or controller.notice
            or algorithm.get_outdated_warning()
        )
        self.record_button.setVisible(
            bool(incompatibility and controller.get_demonstration_error())
        )
        self._commands.set_enabled(step=not incompatibility, episode=not incompatibility)
        self._commands.set_enabled(
            reset=controller.live_run or controller.displayed_snapshot,
            keep_going=controller.can_extend_run,
        )
        button_text = (
            "Pause" if controller.is_running else "Resume" if controller.live_run else "Train"
        )
        self.train_button.set_state(
            button_text, "pause" if controller.is_running else "play", not incompatibility
        )

    def _get_warning(self, incompatibility: str | None) -> str | None:
        if self._train_controller.live_run is not self._train_controller.editable_run:
            return "This is a repeat: it keeps its own maze and settings."
        if not self._train_controller.algorithm.min_demonstrations:
            return incompatibility and format_sentence(incompatibility)
        stale_count = (
            len(self._document.project.demonstrations)
            - self._document.replay_cache.replayable_count
        )
        messages = [format_sentence(incompatibility)] if incompatibility else []
        if stale_count:
            messages.append(f"Left out, as they no longer replay: {stale_count}.")
        return " ".join(messages)
