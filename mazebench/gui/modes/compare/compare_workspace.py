"""Assembles the Race, Study and Methods tabs of Compare, and switches between them."""

from functools import cached_property

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from mazebench.core.formatting import format_count
from mazebench.gui.commands import (
    ENTRANT_COMMANDS,
    METHOD_COMMANDS,
    RACE_COMMANDS,
    STUDY_COMMANDS,
    Commands,
)
from mazebench.gui.dialogs.file_chooser import FileChooser
from mazebench.gui.jobs.warm_up import STARTING_MESSAGE
from mazebench.gui.modes.compare.algorithm_list import AlgorithmList
from mazebench.gui.modes.compare.algorithm_list_panel import AlgorithmListPanel
from mazebench.gui.modes.compare.methods_controller import MethodsController
from mazebench.gui.modes.compare.methods_panel import MethodsPanel
from mazebench.gui.modes.compare.methods_view import MethodsView
from mazebench.gui.modes.compare.race_controller import RaceController
from mazebench.gui.modes.compare.race_panel import RacePanel
from mazebench.gui.modes.compare.race_view import RaceView
from mazebench.gui.modes.compare.study_controller import StudyController
from mazebench.gui.modes.compare.study_form import StudyForm
from mazebench.gui.modes.compare.study_panel import StudyPanel
from mazebench.gui.modes.compare.study_view import StudyView
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.high_contrast import TabBar
from mazebench.gui.widgets.primitives import create_column

TAB_TOOLTIPS = {
    "Race": "Watch them learn side by side",
    "Study": "Many seeds, statistics and a report",
    "Methods": "Every inverse method on the same demonstrations",
}


class CompareWorkspace(QObject):
    """`view` goes in the centre of the window, and `panel` on its right."""

    changed = Signal()
    view_created = Signal(object)  # the new view

    def __init__(self, document: Document, chooser: FileChooser, commands: Commands) -> None:
        super().__init__(document)
        self._document, self._commands, self._is_active = document, commands, False
        self.algorithm_list = algorithm_list = AlgorithmList(document)
        self.race_controller, self.study_controller = (
            RaceController(document, algorithm_list),
            StudyController(self),
        )
        self.tabs = TabBar(drawBase=False)
        self.tabs.setAccessibleName("What to compare")
        for name, tooltip in TAB_TOOLTIPS.items():
            self.tabs.setTabToolTip(self.tabs.addTab(name), tooltip)
        self.race_panel = RacePanel(document, self.race_controller, commands)
        design = StudyForm(document, algorithm_list)
        self.study_panel = StudyPanel(document, self.study_controller, design, chooser, commands)
        self.algorithm_list_panel = AlgorithmListPanel(document, algorithm_list, commands)
        self.methods_controller = MethodsController(document)
        self.methods_panel = MethodsPanel(document, self.methods_controller, commands)
        self.view, self.panel = QStackedWidget(), QWidget()
        panels = (
            self.tabs,
            self.race_panel,
            self.study_panel,
            self.methods_panel,
            self.algorithm_list_panel,
        )
        self.panel.setLayout(create_column(*panels, None))
        self.tabs.currentChanged.connect(self._refresh)
        self.study_panel.study_selected.connect(self._refresh)
        for signal in (
            self.race_controller.advanced,
            self.race_controller.changed,
            self.study_controller.changed,
            self.methods_controller.changed,
        ):
            signal.connect(self.changed)

    # The views are slow to construct, so each is created when its tab is first selected.

    @cached_property
    def race_view(self) -> RaceView:
        return RaceView(self._document, self.algorithm_list, self.race_controller)

    @cached_property
    def study_view(self) -> StudyView:
        return StudyView(self.study_controller)

    @cached_property
    def methods_view(self) -> MethodsView:
        return MethodsView(self._document, self.methods_controller)

    def set_active(self, is_active: bool) -> None:
        self._is_active = is_active
        self._refresh()

    @property
    def _is_study_tab(self) -> bool:
        return self.tabs.currentIndex() == 1

    @property
    def is_showing_methods(self) -> bool:
        return self._is_active and self.tabs.currentIndex() == 2

    def _refresh(self) -> None:
        """Show the current tab. A hidden race is paused; a hidden study keeps running."""
        is_race, is_study, is_methods = (
            self.tabs.currentIndex() == index for index in range(len(TAB_TOOLTIPS))
        )
        is_active, shows_algorithm_list = (
            self._is_active,
            is_race or (is_study and not self.study_panel.loaded_study),
        )
        if not (is_race and is_active):
            self.race_controller.pause()
        self._commands.set_visible(RACE_COMMANDS, is_active and is_race)
        self._commands.set_visible(METHOD_COMMANDS, is_active and is_methods)
        self._commands.set_visible(STUDY_COMMANDS, is_active and is_study)
        self._commands.set_visible(ENTRANT_COMMANDS, is_active and shows_algorithm_list)
        if is_active:
            view = self.race_view if is_race else self.study_view if is_study else self.methods_view
            if self.view.indexOf(view) < 0:
                self.view.addWidget(view)
                self.view_created.emit(view)
            self.view.setCurrentWidget(view)
        self.race_panel.setVisible(is_race)
        self.methods_panel.setVisible(is_methods)
        self.study_panel.setVisible(is_study)
        self.algorithm_list_panel.setVisible(shows_algorithm_list)
        self.changed.emit()

    @property
    def question(self) -> str | None:
        """The study's question, which replaces the open world's, or None."""
        result_table = self.study_controller.status.result_table
        study = result_table.plan.study if result_table else self.study_panel.loaded_study
        if not (self._is_active and self._is_study_tab and study):
            return None
        return (
            study.question
            if self.study_panel.loaded_study and study.question
            else f"{study.title}. {study.question}"
        )

    @property
    def is_starting(self) -> bool:
        return self.race_controller.has_started and not self.race_controller.race_state

    def get_status(self) -> str:
        """Return the status bar text for the current tab."""
        if self._is_study_tab:
            return str(self.study_controller.status.output_directory or "")
        if self.is_showing_methods:
            update = self.methods_controller.progress
            return (
                (update.message if update else "starting…")
                if self.methods_controller.is_running
                else ""
            )
        if not (race_state := self.race_controller.race_state):
            return STARTING_MESSAGE if self.is_starting else "All entrants get the same seed."
        ticks = format_count(race_state.ticks, self.race_controller.clock.removesuffix("s"))
        return "All have stopped." if self.race_controller.is_finished else f"{ticks} each"

    def close(self) -> None:
        self.study_controller.cancel()
        self.race_controller.close()
