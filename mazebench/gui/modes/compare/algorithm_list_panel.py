"""The list of algorithms to compare, and the settings of the selected one."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from mazebench.gui.commands import Commands
from mazebench.gui.modes.compare.algorithm_list import AlgorithmList
from mazebench.gui.project.document import Document
from mazebench.gui.theme.icons import get_icon
from mazebench.gui.widgets.primitives import (
    LightSelectionDelegate,
    bind_delete_keys,
    create_action_button,
    create_column,
    create_heading,
    create_row,
    describe_widget,
)
from mazebench.gui.widgets.run_controls import AlgorithmBox, SettingsFormStack
from mazebench.plotting.palette import get_run_colour
from mazebench.training.run_config import MAX_COMPARED_ALGORITHMS


class AlgorithmListPanel(QWidget):
    def __init__(
        self, document: Document, algorithm_list: AlgorithmList, commands: Commands
    ) -> None:
        super().__init__()
        self._algorithm_list, self._commands = algorithm_list, commands
        self.list, self.algorithm, self.forms = QListWidget(), AlgorithmBox(), SettingsFormStack()
        describe_widget(self.list, "Entrants", "Select one to change its algorithm and settings.")
        self.list.setItemDelegate(LightSelectionDelegate(self.list))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.add_button, self.remove_button = (
            create_action_button(commands[name]) for name in ("add_entrant", "remove_entrant")
        )
        top_row = create_row(create_heading("Entrants"), None, self.add_button, self.remove_button)
        self.setLayout(create_column(top_row, self.list, self.algorithm, self.forms))
        commands.bind_handlers(
            add_entrant=self._duplicate_selected,
            remove_entrant=lambda: algorithm_list.remove_config(self._selected_index),
        )
        bind_delete_keys(self.list, commands["remove_entrant"].trigger)
        self.algorithm.algorithm_selected.connect(
            lambda name: algorithm_list.set_algorithm(self._selected_index, name)
        )
        self.forms.edited.connect(
            lambda name, value: algorithm_list.set_setting(self._selected_index, name, value)
        )
        self.list.currentRowChanged.connect(self._refresh)
        document.changed.connect(self._refresh)
        document.default_gamma.changed.connect(self._refresh)

    @property
    def _selected_index(self) -> int:
        return min(max(self.list.currentRow(), 0), len(self._algorithm_list.configs) - 1)

    def _duplicate_selected(self) -> None:
        self._algorithm_list.duplicate_config(index := self._selected_index)
        self.list.setCurrentRow(index + 1)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        titles, selected_index = self._algorithm_list.get_titles(), self._selected_index
        with QSignalBlocker(self.list):
            if titles != [self.list.item(index).text() for index in range(self.list.count())]:
                self.list.clear()
                for index, title in enumerate(titles):
                    QListWidgetItem(
                        get_icon("square-rounded", get_run_colour(index)), title, self.list
                    )
            self.list.setCurrentRow(selected_index)
        self.list.setFixedHeight(len(titles) * self.list.sizeHintForRow(0) + 6)
        self.algorithm.show_algorithm(self._algorithm_list.algorithms[selected_index])
        self.forms.show_values(self._algorithm_list.resolve_settings(selected_index))
        self._commands.set_enabled(
            add_entrant=len(titles) < MAX_COMPARED_ALGORITHMS, remove_entrant=len(titles) > 1
        )
