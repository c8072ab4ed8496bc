"""The header above the canvas: mode tabs, the project's question, and warnings."""

from textwrap import fill

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mazebench.gui.commands import Commands
from mazebench.gui.dialogs.message_boxes import ask_for_text
from mazebench.gui.modes.design.edit_controller import EditController
from mazebench.gui.modes.workspaces import Workspaces
from mazebench.gui.project.document import Document
from mazebench.gui.scene_view import Mode, SceneView
from mazebench.gui.theme.schemes import WARNING
from mazebench.gui.widgets.high_contrast import TabBar
from mazebench.gui.widgets.primitives import (
    WarningLabel,
    create_action_button,
    create_column,
    create_label,
    create_row,
    format_sentence,
)

MAX_QUESTION_LENGTH = 400
MODE_TOOLTIPS = (
    "Draw the maze and set its rules",
    "Record and rank demonstrations",
    "Watch it being learned",
    "Race algorithms, run a study, or try every inverse method",
    "See which rewards explain the demonstrations",
)


class Header(QWidget):
    def __init__(
        self,
        document: Document,
        edit_controller: EditController,
        scene_view: SceneView,
        workspaces: Workspaces,
        commands: Commands,
    ) -> None:
        super().__init__()
        self._document, self._edit_controller, self._scene_view = (
            document,
            edit_controller,
            scene_view,
        )
        self._workspaces = workspaces
        self.tabs = TabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Mode")
        for mode in Mode:
            self.tabs.setTabToolTip(self.tabs.addTab(mode.name.title()), MODE_TOOLTIPS[mode])
        self.question = create_label()
        buttons = [
            create_action_button(commands[name])
            for name in ("undo", "redo", "zoom_out", "zoom_in", "fit")
        ]
        for button in buttons:
            button.setAutoRaise(True)
        # An overlay: in the layout, it would shift the maze in the middle of a stroke.
        self.warning_label = WarningLabel()
        self.warning_label.setParent(scene_view.canvas)
        self.warning_label.setWordWrap(False)
        self.warning_label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.warning_label.setStyleSheet(
            f"background: {WARNING}; color: white; padding: 4px 10px; border-radius: 4px"
        )
        self.warning_label.move(6, 6)
        self.setLayout(create_column(create_row(self.tabs, None, *buttons), self.question))
        scene_view.refreshed.connect(self._refresh)
        document.changed.connect(self._refresh)
        workspaces.changed.connect(self._show_question)
        commands.bind_handlers(write_question=self._edit_question)

    def _edit_question(self) -> None:
        prompt = "The question stands above the maze, and is saved with the project."
        current_question = self._document.project.question
        new_question = ask_for_text(self.window(), prompt, current_question, MAX_QUESTION_LENGTH)
        if new_question is not None:
            self._document.edit_fields("Write the question", question=new_question)

    def _show_question(self) -> None:
        self.question.setText(self._workspaces.question or self._document.project.question)
        self.question.setVisible(bool(self.question.text()))

    def _refresh(self) -> None:
        self._show_question()
        self.warning_label.setFont(self.font())  # a style sheet blocks font inheritance
        self.warning_label.show_message(
            "\n".join(fill(warning, self._get_wrap_width()) for warning in self._get_warnings())
        )
        self.warning_label.adjustSize()

    def _get_wrap_width(self) -> int:
        return max(
            20, (self._scene_view.canvas.width() - 60) // self.fontMetrics().horizontalAdvance("n")
        )

    def _get_warnings(self) -> tuple[str, ...]:
        message, is_warning = self._edit_controller.get_maze_status()
        if snapshot := self._scene_view.snapshot:
            missing_requirement = (
                self._edit_controller.missing_requirement
                if self._scene_view.is_run_in_progress
                else None
            )
            ignored_edit_warning = (
                missing_requirement
                and f"{missing_requirement}, so the agent stays in the last maze that had one"
            )
            reachability_warning = None if snapshot.shortest_paths else "no goal can be reached"
            if (
                self._scene_view.maze.has_heading
                or self._scene_view.maze.vehicle
                or self._scene_view.maze.is_continuing
            ):
                reachability_warning = (
                    message if is_warning and self._scene_view.is_run_in_progress else None
                )
            warnings = (
                *map(format_sentence, filter(None, [ignored_edit_warning or reachability_warning])),
                *snapshot.notes,
            )
            return tuple(dict.fromkeys(warnings))
        return (format_sentence(message),) if is_warning else ()
