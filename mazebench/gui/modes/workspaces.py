"""The modes that have their own views, each created on first use."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mazebench.gui.commands import Commands
from mazebench.gui.dialogs.file_chooser import FileChooser
from mazebench.gui.project.document import Document
from mazebench.gui.scene_view import Mode
from mazebench.gui.widgets.primitives import create_column
lazy from mazebench.gui.modes.compare.compare_workspace import CompareWorkspace
lazy from mazebench.gui.modes.rewards.rewards_controller import RewardsController


class Workspaces(QObject):
    """Hosts Compare and Rewards: `view` is the centre, `left` and `right` the sidebars."""

    changed = Signal()
    view_created = Signal(object)  # a view of Compare
    cell_hovered = Signal(object, object)  # a scene, and the cell under the mouse
    start_requested = Signal(object)  # Rewards requests an episode from this cell

    def __init__(self, document: Document, file_chooser: FileChooser, commands: Commands) -> None:
        super().__init__(document)
        self._document, self._file_chooser, self._commands = document, file_chooser, commands
        self._compare_workspace: CompareWorkspace | None = None
        self._rewards_workspace: RewardsController | None = None
        self.current: CompareWorkspace | RewardsController | None = None
        self.left, self.view, self.right = QWidget(), QWidget(), QWidget()
        self._left_layout, self._view_layout, self._right_layout = (
            create_column(),
            create_column(),
            create_column(),
        )
        self.left.setLayout(self._left_layout)
        self.view.setLayout(self._view_layout)
        self.right.setLayout(self._right_layout)

    @property
    def compare_workspace(self) -> CompareWorkspace:
        if not self._compare_workspace:
            self._compare_workspace = workspace = CompareWorkspace(
                self._document, self._file_chooser, self._commands
            )
            workspace.view_created.connect(self.view_created)
            self._add_workspace(workspace)
        return self._compare_workspace

    @property
    def rewards_workspace(self) -> RewardsController:
        if not self._rewards_workspace:
            self._rewards_workspace = workspace = RewardsController(self._document, self._commands)
            workspace.cell_hovered.connect(self.cell_hovered)
            workspace.query_tab.start_chosen.connect(self.start_requested)
            self._left_layout.addWidget(workspace.exercises)
            self._add_workspace(workspace)
        return self._rewards_workspace

    def _add_workspace(self, workspace: CompareWorkspace | RewardsController) -> None:
        workspace.changed.connect(self.changed)
        for layout, widget in (
            (self._view_layout, workspace.view),
            (self._right_layout, workspace.panel),
        ):
            layout.addWidget(widget)
            widget.hide()
        self._document.changed.emit()  # initializes the new widgets from the project

    def enter_mode(self, mode: Mode) -> None:
        self.current = (
            self.compare_workspace
            if mode is Mode.COMPARE
            else self.rewards_workspace
            if mode is Mode.REWARDS
            else None
        )
        for workspace in (self._compare_workspace, self._rewards_workspace):
            if workspace:
                workspace.view.setVisible(workspace is self.current)
                workspace.panel.setVisible(workspace is self.current)
                workspace.set_active(workspace is self.current)

    @property
    def question(self) -> str | None:
        return self._compare_workspace.question if self._compare_workspace else None

    @property
    def is_starting(self) -> bool:
        return bool(self._compare_workspace and self._compare_workspace.is_starting)

    @property
    def is_showing_methods(self) -> bool:
        return bool(self._compare_workspace and self._compare_workspace.is_showing_methods)

    def reset_race(self) -> None:
        if self._compare_workspace:
            self._compare_workspace.race_controller.reset()

    def close(self) -> None:
        if self._rewards_workspace:
            self._rewards_workspace.set_active(False)
        if self._compare_workspace:
            self._compare_workspace.close()
