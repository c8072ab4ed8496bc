"""The Design panel of a MiniGrid task: browse its layouts, and copy one into the editor."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox, QWidget

from mazebench.gui.commands import Commands
from mazebench.gui.modes.design.edit_controller import EditController
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import (
    create_column,
    create_command_button,
    create_heading,
    create_label,
    create_row,
    describe_widget,
)
from mazebench.worlds.maze import Maze
lazy from mazebench.worlds.minigrid.minigrid_envs import load_task

DESCRIPTION = "MiniGrid lays this task out afresh for every episode, so it cannot be painted."
CUSTOM_RULES_NOTE = (
    " Its rules are its own: a layout in the editor keeps only walls, lava, keys and doors."
)


class TaskPanel(QWidget):
    def __init__(
        self, document: Document, edit_controller: EditController, commands: Commands
    ) -> None:
        super().__init__()
        self._document = document
        self.name, self.description = create_label(), create_label()
        self.seed = QSpinBox(maximum=2**31 - 1)
        describe_widget(self.seed, "Layout", "The reset seed of the layout on show.")
        self.seed.valueChanged.connect(
            lambda seed: edit_controller.show_example(self._generate_layout(seed))
        )
        self.edit_layout_button = create_command_button(
            "Take into the editor",
            "Make this layout a maze of your own.",
            commands["take_layout"],
        )
        seed_row = create_row(create_label("Layout", wrap=False), self.seed, None)
        self.setLayout(
            create_column(
                create_heading("Task"),
                self.name,
                self.description,
                seed_row,
                self.edit_layout_button,
                None,
            )
        )
        document.maze_changed.connect(self._refresh)

    def _generate_layout(self, seed: int) -> Maze:
        return load_task(self._document.maze.task or "", seed)

    def copy_layout_to_editor(self, seed: int | None) -> None:
        """Replace the maze with the layout for `seed`, or for this panel's seed if None."""
        layout = self._generate_layout(self.seed.value() if seed is None else seed)
        self._document.replace_maze("Take a layout", layout.to_editable())

    def _refresh(self) -> None:
        maze = self._document.maze
        self.name.setText(maze.task or "")
        self.description.setText(DESCRIPTION + CUSTOM_RULES_NOTE * (not maze.is_compiled))
        with QSignalBlocker(self.seed):
            self.seed.setValue(0)
