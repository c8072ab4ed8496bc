"""The controller of Rewards mode: builds its widgets and displays the selected tab."""

from dataclasses import replace
from functools import partial
from html import escape

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from mazebench.gui.canvas.legend import Legend
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.commands import REWARD_COMMANDS, Commands
from mazebench.gui.jobs.warm_up import STARTING_MESSAGE
from mazebench.gui.modes.rewards.analysis_tab import AnalysisTab, MazePreview
from mazebench.gui.modes.rewards.candidate_controller import CandidateController
from mazebench.gui.modes.rewards.candidates_panel import CandidatesPanel
from mazebench.gui.modes.rewards.feasible_set_tab import FeasibleSetTab
from mazebench.gui.modes.rewards.methods_tab import MethodsTab
from mazebench.gui.modes.rewards.potential_tab import ShapingTab
from mazebench.gui.modes.rewards.query_tab import QueryTab
from mazebench.gui.modes.rewards.thresholds_tab import ThresholdsTab
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.lane_grid import LaneGrid
from mazebench.gui.widgets.primitives import (
    CompactTabBar,
    create_action_button,
    create_column,
    create_heading,
    create_label,
    create_row,
    format_sentence,
)
from mazebench.reward_analysis.candidate import MAX_CANDIDATES
from mazebench.worlds.maze import Cell

BOTTOM_PANEL_HEIGHT, POLL_INTERVAL_MS = 230, 250
NO_REWARD_MESSAGE = (
    "Add a reward with + on the right: paint one, or take the maze's own or a run's."
)
NO_EVIDENCE_MESSAGE = "With no demonstrations, nothing is ruled out. Record one in Play."


class RewardsController(QObject):
    """Owns the central `view`, the right `panel` and the left `exercises` widget."""

    changed = Signal()
    cell_hovered = Signal(object, object)  # a scene, and the cell under the mouse

    def __init__(self, document: Document, commands: Commands) -> None:
        super().__init__(document)
        self._document, self._commands, self._is_active = document, commands, False
        self.candidate_controller = controller = CandidateController(document)
        self.thresholds_tab, self.feasible_set_tab, self.shaping_tab = (
            ThresholdsTab(controller),
            FeasibleSetTab(controller),
            ShapingTab(controller),
        )
        self.query_tab = QueryTab(controller, document, commands)
        self.methods_tab = MethodsTab(controller, document)
        self._tab_pages: list[AnalysisTab] = [
            self.thresholds_tab,
            self.feasible_set_tab,
            self.query_tab,
            self.shaping_tab,
            self.methods_tab,
        ]
        self.candidates_panel = CandidatesPanel(document, controller, commands)
        self._lane_grid, self._legend = (
            LaneGrid(MAX_CANDIDATES, Scene(document.maze.tiles), False),
            Legend(),
        )
        self.lanes, self._hovered_index = self._lane_grid.lanes, 0
        self.view, self.panel, self.exercises = QWidget(), QWidget(), QWidget()
        self._exercises_label, self.cancel_button = (
            create_label(),
            create_action_button(commands["cancel_weighing"]),
        )
        self._redraw_timer = QTimer(self, singleShot=True, interval=0)
        self._poll_timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._build_layout()
        self._connect_signals()

    def _build_layout(self) -> None:
        self.tabs = CompactTabBar()
        self.tabs.setAccessibleName("What to do with the rewards")
        self._bottom_stack = QStackedWidget()
        self._bottom_stack.setFixedHeight(BOTTOM_PANEL_HEIGHT)
        for tab in self._tab_pages:
            self.tabs.setTabToolTip(self.tabs.addTab(tab.title), tab.tooltip)
            self._bottom_stack.addWidget(tab.bottom_panel)
        self.cancel_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.view.setLayout(
            layout := create_column(self._lane_grid, self._legend, self._bottom_stack)
        )
        layout.setStretch(0, 1)
        self.panel.setLayout(
            create_column(
                self.candidates_panel,
                self.tabs,
                *self._tab_pages,
                create_row(None, self.cancel_button),
            )
        )
        self._exercises_label.setTextFormat(Qt.TextFormat.RichText)
        self.exercises.setLayout(create_column(create_heading("Try this"), self._exercises_label))

    def _connect_signals(self) -> None:
        for index, lane in enumerate(self.lanes):
            lane.canvas.is_paintable = True
            lane.canvas.pressed.connect(partial(self._on_cell_pressed, index, False))
            lane.canvas.dragged.connect(partial(self._on_cell_pressed, index, True))
            lane.canvas.hovered.connect(partial(self._on_cell_hovered, index))
        for signal in (
            self.candidate_controller.changed,
            self.candidate_controller.analysis_changed,
            self.tabs.currentChanged,
        ):
            signal.connect(self._refresh_tabs)
        for tab in self._tab_pages:
            tab.changed.connect(self._redraw_timer.start)
        self._document.opened.connect(self.shaping_tab.reset_potential)
        self._redraw_timer.timeout.connect(self._draw_previews)
        self._poll_timer.timeout.connect(self._update_cancel_action)
        self._commands.bind_handlers(cancel_weighing=lambda: self.current_tab.cancel_jobs())
        self._commands.link_buttons(
            play_asked=self.query_tab.play_button,
            rank_asked=self.query_tab.rank_button,
            random_potential=self.shaping_tab.random_button,
            goal_potential=self.shaping_tab.distance_button,
            no_potential=self.shaping_tab.clear_button,
            run_methods=self.methods_tab.run_button,
            take_methods=self.methods_tab.add_button,
        )
        self.view.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.PaletteChange:
            self.current_tab.cancel_jobs()
            self._refresh_tabs()
        return False

    @property
    def current_tab(self) -> AnalysisTab:
        return self._tab_pages[self.tabs.currentIndex()]

    def set_active(self, is_active: bool) -> None:
        self._is_active = is_active
        self._commands.set_visible(REWARD_COMMANDS, is_active)
        self._poll_timer.start() if is_active else self._poll_timer.stop()
        self.candidate_controller.set_active(is_active)
        self._refresh_tabs()

    def _on_cell_pressed(self, index: int, is_drag: bool, cell: Cell, *_: object) -> None:
        if (analysis := self.candidate_controller.analysis) and self.current_tab.create_previews(
            analysis
        ):
            self.current_tab.handle_cell_press(index, cell, is_drag)

    def _on_cell_hovered(self, index: int, cell: Cell | None) -> None:
        """Show the legend of the hovered preview, since rewards have no common scale."""
        self._hovered_index = index
        scenes = (lane.canvas.scene for lane in self.lanes if lane.isVisibleTo(self.view))
        dashed = tuple(path for scene in scenes for path in scene.shortest_paths)
        self._legend.show_scene(replace(self.lanes[index].canvas.scene, shortest_paths=dashed))
        self.cell_hovered.emit(self.lanes[index].canvas.scene, cell)

    def _refresh_tabs(self) -> None:
        analysis = self.candidate_controller.analysis
        for tab in self._tab_pages:
            tab.setVisible(tab is self.current_tab)
            tab.setEnabled(bool(analysis))
            if not (self._is_active and analysis and tab is self.current_tab):
                tab.cancel_jobs()
        if self._is_active:
            if analysis:
                self.current_tab.refresh_panel(analysis)
            self._redraw_timer.start()

    def _draw_previews(self) -> None:
        analysis, maze, reason = (
            self.candidate_controller.analysis,
            self._document.maze,
            self.candidate_controller.get_incompatibility(),
        )
        previews = self.current_tab.create_previews(analysis) if analysis else []
        caption = format_sentence(reason) if reason else NO_REWARD_MESSAGE if analysis else ""
        previews = previews or [
            MazePreview(self._document.name, Scene.from_maze(maze), caption, bool(reason))
        ]
        self._lane_grid.set_lane_count(len(previews), previews[0].scene.bounds)
        for lane, preview in zip(self.lanes, previews, strict=False):
            lane.show_scene(*preview[:4])
            lane.canvas.selected_cell = preview.selected_cell or (
                lane.canvas.selected_cell if lane.canvas.hasFocus() else None
            )
        self._on_cell_hovered(min(self._hovered_index, len(previews) - 1), None)
        self._bottom_stack.setCurrentWidget(self.current_tab.bottom_panel)
        self._bottom_stack.setVisible(
            bool(analysis and analysis.candidates and self.current_tab.bottom_panel.layout())
        )
        prompts = enumerate(map(escape, self._document.project.exercises), 1)
        rows = "".join(f"<tr><td><b>{number}</b><td>{prompt}" for number, prompt in prompts)
        self._exercises_label.setText(f"<table cellspacing=3>{rows}</table>")
        self._update_cancel_action()
        self.changed.emit()

    def _update_cancel_action(self) -> None:
        self._commands.set_enabled(cancel_weighing=self.current_tab.is_busy)

    def get_status(self) -> str:
        if not (analysis := self.candidate_controller.analysis):
            return "" if self.candidate_controller.get_incompatibility() else STARTING_MESSAGE
        if not analysis.candidates:
            return ""
        if not (analysis.evidence.demonstrations or analysis.evidence.preferences):
            return NO_EVIDENCE_MESSAGE
        return f"{len(analysis.remaining)} of {len(analysis.candidates)} rewards are not ruled out"
