"""The main window: it assembles the controllers and panels, and switches modes."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QFrame, QMainWindow, QScrollArea, QSplitter, QWidget

from mazebench import api
from mazebench.gui.commands import TRAIN_COMMANDS, Commands
from mazebench.gui.dialogs.file_chooser import FileChooser
from mazebench.gui.dialogs.message_boxes import show_key_help
from mazebench.gui.header import Header
from mazebench.gui.jobs.latest_job_runner import LatestJobRunner
from mazebench.gui.jobs.modal_wait import run_with_progress
from mazebench.gui.jobs.warm_up_controller import WarmUpController
from mazebench.gui.modes.design.edit_controller import EditController
from mazebench.gui.modes.design.maze_panel import MazePanel
from mazebench.gui.modes.design.task_panel import TaskPanel
from mazebench.gui.modes.design.tools_panel import ToolsPanel
from mazebench.gui.modes.play.demonstrations_panel import DemonstrationsPanel
from mazebench.gui.modes.play.demonstrator_panel import DemonstratorPanel
from mazebench.gui.modes.play.driving_panels import StepRatePanel, WorldInfoPanel
from mazebench.gui.modes.play.observation_panel import KeysPanel, ObservationPanel
from mazebench.gui.modes.play.play_controller import PlayController
from mazebench.gui.modes.play.script_panel import ScriptPanel
from mazebench.gui.modes.train.cell_panel import CellPanel
from mazebench.gui.modes.train.curves_panel import CurvesPanel
from mazebench.gui.modes.train.layers_panel import LayersPanel
from mazebench.gui.modes.train.playback_controller import PlaybackController
from mazebench.gui.modes.train.report_panel import ReportPanel, ResultTabs
from mazebench.gui.modes.train.runs_panel import RunsPanel
from mazebench.gui.modes.train.seek_controller import SeekController
from mazebench.gui.modes.train.timeline import Timeline
from mazebench.gui.modes.train.train_controller import TrainController
from mazebench.gui.modes.train.train_panel import TrainPanel
from mazebench.gui.modes.workspaces import Workspaces
from mazebench.gui.project.autosave import Autosave
from mazebench.gui.project.document import Document
from mazebench.gui.project.export_controller import ExportController
from mazebench.gui.project.import_controller import ImportController
from mazebench.gui.project.recovery_controller import RecoveryController
from mazebench.gui.project.storage import Storage
from mazebench.gui.scene_view import Mode, SceneView
from mazebench.gui.status_bar import StatusBar
from mazebench.gui.theme.icons import get_icon
from mazebench.gui.theme.schemes import ACCENT
from mazebench.gui.theme.theme_selector import ThemeSelector
from mazebench.gui.widgets.gallery import Gallery
from mazebench.gui.widgets.primitives import create_column
from mazebench.gui.window_layout import WindowLayout
from mazebench.io.project import Project
from mazebench.worlds.maze import Cell
from mazebench.worlds.tiles import Tile

MESSAGE_MS = 4000
SIDE_MARGINS = 32


class MainWindow(QMainWindow):
    def __init__(self, project: Project, name: str, path: Path | None) -> None:
        super().__init__()
        self.setWindowIcon(get_icon("puzzle", ACCENT))
        self.commands = commands = Commands(self)
        self.document = document = Document(self, project)
        self.edit_controller, self.train_controller = (
            EditController(document),
            TrainController(document),
        )
        self.play_controller, self.seek_controller = (
            PlayController(document, self),
            SeekController(self.train_controller),
        )
        self.playback_controller = PlaybackController(self.train_controller, self.seek_controller)
        self._file_chooser = file_chooser = FileChooser(self, path.parent if path else Path.cwd())
        self.workspaces = Workspaces(document, file_chooser, commands)
        self._create_panels()
        self._create_layout()
        self.storage = Storage(
            self, document, self.train_controller, self.play_controller, file_chooser, commands
        )
        self.autosave = Autosave(document, self.play_controller)
        self.recovery_controller = RecoveryController(
            self, document, self.storage, self.autosave, commands
        )
        self.export_controller = ExportController(
            self, document, self.train_controller, self.scene_view, file_chooser, commands
        )
        self.import_controller = ImportController(self, document, self.storage, commands)
        self.window_layout, self.theme_selector = (
            WindowLayout(self, commands),
            ThemeSelector(self, commands),
        )
        self._connect_signals()
        document.open_project(project, name, path)
        self.train_controller.select_last_result()
        self._enter_mode(Mode.REWARDS if project.exercises else Mode.TRAIN)

    def attach_settings(self, settings: QSettings) -> None:
        """Persist preferences in `settings`. None are read or written before this call."""
        for component in (self.storage.recent_files, self.theme_selector, self.window_layout):
            component.attach_settings(settings)

    def _create_panels(self) -> None:
        document, commands, train_controller = self.document, self.commands, self.train_controller
        self.layers_panel = LayersPanel()
        self.scene_view = SceneView(
            document,
            self.edit_controller,
            self.play_controller,
            train_controller,
            self.seek_controller,
            self.playback_controller,
            self.layers_panel,
        )
        self.header = Header(
            document, self.edit_controller, self.scene_view, self.workspaces, commands
        )
        self.gallery, self.tools_panel = (
            Gallery(document),
            ToolsPanel(document, self.edit_controller),
        )
        self.cell_panel, self.timeline = (
            CellPanel(self.scene_view),
            Timeline(
                self.scene_view, train_controller, self.seek_controller, self.playback_controller
            ),
        )
        self.maze_panel = MazePanel(document, self.edit_controller, commands)
        self.demonstrator_panel = DemonstratorPanel(document, self.scene_view.canvas)
        self.script_panel = ScriptPanel(document, commands)
        self.demonstrations_panel = DemonstrationsPanel(
            document, self.play_controller, train_controller, commands
        )
        self.train_panel = TrainPanel(document, train_controller, commands)
        self.runs_panel = RunsPanel(document, train_controller, commands)
        self.curves_panel = CurvesPanel(self.runs_panel, train_controller, self.seek_controller)
        self.report_panel = ReportPanel(document, train_controller, self.scene_view, commands)
        self.result_tabs = ResultTabs(self.curves_panel, self.report_panel, train_controller)
        self.observation_panel, self.task_panel = (
            ObservationPanel(self.scene_view),
            TaskPanel(document, self.edit_controller, commands),
        )
        self.keys_panel, self.about_panel = KeysPanel(document), WorldInfoPanel(document)
        self.step_rate_panel = StepRatePanel(document, self.play_controller.steering_controller)
        self.status_bar = StatusBar(
            self.scene_view,
            self.edit_controller,
            self.play_controller,
            train_controller,
            self.workspaces,
        )

    def _create_layout(self) -> None:
        top_area = QWidget()
        top_area.setLayout(
            create_column(self.header, self.scene_view, self.workspaces.view, self.timeline)
        )
        center_splitter = _create_splitter(
            "curves", Qt.Orientation.Vertical, {top_area: 520, self.result_tabs: 190}
        )
        center_splitter.setStretchFactor(0, 3)
        center_splitter.setStretchFactor(1, 1)
        left_sidebar = _create_sidebar(
            self.gallery,
            self.cell_panel,
            self.layers_panel,
            self.tools_panel,
            self.observation_panel,
            self.keys_panel,
            self.step_rate_panel,
            self.script_panel,
            self.workspaces.left,
        )
        self._right_sidebar = right_sidebar = _create_sidebar(
            self.maze_panel,
            self.task_panel,
            self.about_panel,
            self.demonstrator_panel,
            self.demonstrations_panel,
            self.train_panel,
            self.runs_panel,
            self.workspaces.right,
        )
        main_splitter = _create_splitter(
            "sides",
            Qt.Orientation.Horizontal,
            {left_sidebar: 245, center_splitter: 740, right_sidebar: 295},
        )
        main_splitter.setStretchFactor(1, 1)
        self.setCentralWidget(main_splitter)
        self.setStatusBar(self.status_bar)

    def _connect_signals(self) -> None:
        stack, canvas = self.document.undo_stack, self.scene_view.canvas
        self.commands.bind_handlers(
            quit=self.close,
            undo=stack.undo,
            redo=stack.redo,
            design=partial(self.set_mode, Mode.DESIGN),
            play=partial(self.set_mode, Mode.PLAY),
            watch=partial(self.set_mode, Mode.TRAIN),
            races=partial(self._show_compare_tab, 0),
            methods=partial(self._show_compare_tab, 2),
            all_methods=self._try_all_methods,
            studies=partial(self._show_compare_tab, 1),
            # after the runs are added
            keep_race=lambda: QTimer.singleShot(0, self, self.train_controller.select_last_result),
            rewards=partial(self.set_mode, Mode.REWARDS),
            load_learner=self._load_learner,
            zoom_in=partial(canvas.zoom_view, 1.5),
            zoom_out=partial(canvas.zoom_view, 1 / 1.5),
            fit=canvas.fit_view,
            take_layout=self._copy_task_layout,
            keys=partial(show_key_help, self),
        )
        for signal in (stack.canUndoChanged, stack.canRedoChanged, self.play_controller.changed):
            signal.connect(self._update_undo_actions)
        self.workspaces.changed.connect(self._update_undo_actions)
        self.workspaces.view_created.connect(self.window_layout.register_splitters)
        self.header.tabs.currentChanged.connect(lambda index: self.set_mode(Mode(index)))
        self.train_controller.advanced.connect(partial(self.set_mode, Mode.TRAIN))
        self.gallery.task_box.task_selected.connect(lambda: canvas.setFocus())
        self.gallery.world_selected.connect(self.storage.open_world)
        self.document.maze_changed.connect(self._update_panel_visibility)
        self.document.opened.connect(self._on_project_opened)
        self.recovery_controller.recovered.connect(self.train_controller.select_last_result)
        self.workspaces.start_requested.connect(self._play_from)
        self.play_controller.recorded.connect(
            self._on_episode_recorded, Qt.ConnectionType.QueuedConnection
        )
        self.document.changed.connect(self._update_title)
        self.train_controller.state_changed.connect(self._update_title)

    def set_mode(self, mode: Mode) -> None:
        if mode is not self.scene_view.mode:
            self._enter_mode(mode)

    def _enter_mode(self, mode: Mode) -> None:
        self.play_controller.set_active(False)  # first, or it would filter every event below
        self.scene_view.mode = mode
        self._update_panel_visibility()
        self.playback_controller.set_active(mode is Mode.TRAIN)
        self.workspaces.enter_mode(mode)
        required_width = self.workspaces.right.minimumSizeHint().width() + SIDE_MARGINS
        self._right_sidebar.setMinimumWidth(max(self._right_sidebar.minimumWidth(), required_width))
        self.commands.set_visible(TRAIN_COMMANDS, mode < Mode.COMPARE)
        self.header.tabs.setCurrentIndex(mode)
        if mode is Mode.PLAY:
            self.play_controller.set_active(True)
        self.edit_controller.show_step(0)
        self.edit_controller.set_tool(
            Tile.WALL if mode is Mode.DESIGN else None, self.edit_controller.shape
        )
        self.scene_view.canvas.selected_cell = None
        workspace = self.workspaces.current
        (workspace.tabs if workspace else self.scene_view.canvas).setFocus()

    def _update_panel_visibility(self) -> None:
        maze, is_task = self.document.maze, bool(self.document.maze.task)
        is_design, is_play, is_train, is_compare, is_rewards = (
            self.scene_view.mode is mode for mode in Mode
        )
        train_panels = (
            self.layers_panel,
            self.cell_panel,
            self.timeline,
            self.result_tabs,
            self.train_panel,
            self.runs_panel,
        )
        visibility: dict[QWidget, bool] = {
            self.scene_view: not (is_compare or is_rewards),
            self.workspaces.view: is_compare or is_rewards,
            self.workspaces.right: is_compare or is_rewards,
            self.workspaces.left: is_rewards and bool(self.document.project.exercises),
            self.tools_panel: (is_design or is_train) and not maze.name,
            self.maze_panel: is_design and not maze.name,
            self.task_panel: is_design and is_task,
            self.about_panel: is_design and bool(maze.vehicle),
            self.step_rate_panel: is_play and bool(maze.vehicle),
            self.observation_panel: (is_play and maze.has_heading) or (is_train and is_task),
            self.keys_panel: is_play and maze.has_heading,
            self.script_panel: is_play and maze.is_compiled,
            self.demonstrator_panel: is_play,
            self.demonstrations_panel: is_play,
            **dict.fromkeys(train_panels, is_train),
        }
        for panel in sorted(visibility, key=visibility.__getitem__):
            panel.setVisible(visibility[panel])
        self.commands.set_enabled(
            take_layout=is_task,
            export_replay=is_play or is_train,
            **dict.fromkeys(("zoom_in", "zoom_out", "fit"), not (is_compare or is_rewards)),
        )

    def _show_compare_tab(self, tab_index: int) -> None:
        self.workspaces.compare_workspace.tabs.setCurrentIndex(tab_index)
        self.set_mode(Mode.COMPARE)

    def _on_project_opened(self) -> None:
        if self.document.project.exercises:
            self.set_mode(Mode.REWARDS)

    def _play_from(self, start_cell: Cell) -> None:
        self.set_mode(Mode.PLAY)
        self.play_controller.set_start_cell(start_cell)

    def _on_episode_recorded(self) -> None:
        """Return to Rewards mode after recording an episode that it requested."""
        if self.play_controller.start_cell:
            self.set_mode(Mode.REWARDS)

    def _try_all_methods(self) -> None:
        self._show_compare_tab(2)
        self.workspaces.compare_workspace.methods_controller.start_training()

    def _load_learner(self) -> None:
        if path := self._file_chooser.get_open_path(
            "Load a learner: this runs its code", "Python (*.py)"
        ):
            names = run_with_progress("Loading", lambda: api.load_learner(path))
            self.train_controller.set_algorithm(names[0])
            self.workspaces.reset_race()
            if self.scene_view.mode is Mode.COMPARE:
                self.workspaces.compare_workspace.algorithm_list.add_algorithm(names[0])
            self.status_bar.showMessage(f"Loaded {', '.join(names)} from {path.name}", MESSAGE_MS)

    def _copy_task_layout(self) -> None:
        playback_frame, mode = self.scene_view.playback_frame, self.scene_view.mode
        seed = (
            self.play_controller.displayed_seed
            if mode is Mode.PLAY
            else playback_frame.seed
            if playback_frame
            else None
        )
        self.task_panel.copy_layout_to_editor(seed)
        self.set_mode(Mode.DESIGN)

    def start_warm_up(self) -> None:
        self._warm_up_controller = WarmUpController(
            self.document, self.status_bar, self.gallery.task_box
        )

    def _update_undo_actions(self) -> None:
        """Enable undo and redo, except during an episode or in the methods view.

        A maze change would invalidate the episode. The methods view edits trial walls only, so undo
        there would revert an edit that is not visible.
        """
        stack = self.document.undo_stack
        is_allowed = not (
            self.play_controller.is_episode_active or self.workspaces.is_showing_methods
        )
        self.commands.set_enabled(
            undo=is_allowed and stack.canUndo(), redo=is_allowed and stack.canRedo()
        )

    def _update_title(self) -> None:
        name = self.document.name.replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}[*] – mazebench")
        self.setWindowModified(
            self.document.has_unsaved_work or self.train_controller.has_unsaved_work
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()  # keeps the window open if saving fails
        if not self.storage.confirm_close():
            return
        event.accept()
        self.window_layout.save_layout()
        self.hide()
        self.play_controller.set_active(False)
        self.playback_controller.set_active(False)
        self.workspaces.close()
        self.train_controller.close()
        self.autosave.close()
        for job_runner in self.findChildren(LatestJobRunner):
            job_runner.close()


def _create_splitter(
    name: str, orientation: Qt.Orientation, sizes: dict[QWidget, int]
) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False)
    splitter.setObjectName(name)
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setSizes(list(sizes.values()))
    return splitter


def _create_sidebar(*panels: QWidget) -> QScrollArea:
    content = QWidget()
    content.setLayout(layout := create_column(*panels))
    layout.setContentsMargins(8, 2, 8, 4)
    scroll_area = QScrollArea(widgetResizable=True)
    scroll_area.setFrameShape(QFrame.Shape.NoFrame)
    scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    scroll_area.setMinimumWidth(
        max(panel.minimumSizeHint().width() for panel in panels) + SIDE_MARGINS
    )
    scroll_area.setWidget(content)
    return scroll_area
