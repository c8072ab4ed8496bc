"""The maze's rules, size and timed changes, and the generators."""

from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from mazebench import api
from mazebench.core.settings import Scalar
from mazebench.gui.commands import Commands
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.modes.design.edit_controller import EditController
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import (
    create_button,
    create_column,
    create_heading,
    create_label,
    create_row,
    describe_widget,
)
from mazebench.gui.widgets.settings_form import SettingsForm
from mazebench.worlds.gridworld.generator_config import GeneratorConfig
from mazebench.worlds.maze import MAX_SIDE, Maze


class MazePanel(QWidget):
    def __init__(
        self, document: Document, edit_controller: EditController, commands: Commands
    ) -> None:
        super().__init__()
        self._document, self._edit_controller = document, edit_controller
        self._job_runner = LatestJobRunner(self)
        self._last_generator_config: GeneratorConfig | None = None
        self.rules_form, self.generator_form = (
            SettingsForm(document.maze.rules),
            SettingsForm(GeneratorConfig()),
        )
        self.rules_form.edited.connect(self._set_rule)
        self.rows_box = _create_spin_box("Rows", "Height in cells.", MAX_SIDE)
        self.columns_box = _create_spin_box("Columns", "Width in cells.", MAX_SIDE)
        self.resize_button = create_button(
            "Resize", "Cut or pad at the bottom and the right.", self._resize_maze
        )
        self.change_box = QComboBox()
        describe_widget(
            self.change_box, "Maze to paint", "The maze as it begins, or after a change."
        )
        self.change_box.activated.connect(
            lambda: edit_controller.show_step(self.change_box.currentData())
        )
        self.step_box = _create_spin_box(
            "Step", "The step of a run at which the maze changes.", 2**31 - 1
        )
        self.step_box.setValue(1000)
        self.add_button = create_button(
            "Add", "Add a change at this step, then paint it.", self._add_change
        )
        self.remove_button = create_button(
            "Remove", "Remove the change on show.", self._remove_change
        )
        self.generate_button = create_button(
            "Generate", "Replace the maze. Again gives another.", self._generate_maze
        )
        self.setLayout(
            create_column(
                create_heading("Rewards and rules"),
                self.rules_form,
                create_heading("Size"),
                create_row(
                    self.rows_box, create_label("×"), self.columns_box, None, self.resize_button
                ),
                create_heading("Changes during a run"),
                create_row(self.change_box, self.remove_button),
                create_row(
                    create_label("At step", wrap=False), self.step_box, None, self.add_button
                ),
                create_heading("Generator"),
                self.generator_form,
                self.generate_button,
                None,
            )
        )
        commands.link_buttons(resize=self.resize_button, generate=self.generate_button)
        commands.link_buttons(add_change=self.add_button, remove_change=self.remove_button)
        document.opened.connect(self._job_runner.cancel)
        document.maze_changed.connect(self._refresh)
        edit_controller.changed.connect(self._show_current_change)

    def _refresh(self) -> None:
        maze = self._document.maze
        self.rules_form.show_values(maze.rules)
        self.rows_box.setValue(maze.shape[0])
        self.columns_box.setValue(maze.shape[1])
        self.change_box.clear()
        self.change_box.addItem("As it begins", 0)
        for change in maze.changes:
            self.change_box.addItem(f"From step {change.step:,}", change.step)
        self._show_current_change()

    def _show_current_change(self) -> None:
        self.change_box.setCurrentIndex(self.change_box.findData(self._edit_controller.step))
        self.remove_button.setEnabled(self._edit_controller.step > 0)

    def _set_rule(self, name: str, value: Scalar) -> None:
        try:
            maze = self._document.maze.with_rules(self.rules_form.values)
            self._document.edit_fields(f"Set {name}", is_mergeable=name != "moves", maze=maze)
        finally:
            self.rules_form.show_values(self._document.maze.rules)

    def _resize_maze(self) -> None:
        maze = self._document.maze.with_size(self.rows_box.value(), self.columns_box.value())
        self._document.edit_fields("Resize", maze=maze)

    def _add_change(self) -> None:
        self._document.edit_fields(
            "Add a change", maze=self._document.maze.with_change(self.step_box.value())
        )
        self._edit_controller.show_step(self.step_box.value())

    def _remove_change(self) -> None:
        maze = self._document.maze.without_change(self._edit_controller.step)
        self._document.edit_fields("Remove a change", maze=maze)

    def _generate_maze(self) -> None:
        config = self.generator_form.values
        if config == self._last_generator_config:
            config = config.replace_fields(seed=(config.seed + 1) % 2**32)
            self.generator_form.show_values(config)
        self._last_generator_config = config
        self._job_runner.submit_job(lambda: api.generate(**dict(config)).maze, self._on_generated)

    def _on_generated(self, maze: Maze) -> None:
        """Load `maze` with the current rules, unless either maze is a macrocell grid."""
        rules = self._document.maze.rules
        rules = maze.rules if maze.rules.has_patches or rules.has_patches else rules
        self._document.replace_maze("Generate", maze.with_rules(rules))


def _create_spin_box(name: str, tooltip: str, maximum: int) -> QSpinBox:
    box = QSpinBox(minimum=1, maximum=maximum)
    describe_widget(box, name, tooltip)
    return box
