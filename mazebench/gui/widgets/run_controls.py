"""The controls that Train and Compare share."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QBoxLayout, QPushButton, QSpinBox, QWidget

from mazebench.algorithms import registry
from mazebench.algorithms.spec import AlgorithmSpec
from mazebench.core.settings import Settings
from mazebench.gui.project.document import Document
from mazebench.gui.theme.icons import get_icon
from mazebench.gui.theme.schemes import ACCENT
from mazebench.gui.widgets.primitives import (
    create_action_button,
    create_column,
    create_label,
    create_row,
    describe_widget,
)
from mazebench.gui.widgets.settings_form import ChoiceField, SettingsForm, Slider

SPEEDS = (*(step * 10**power for power in range(6) for step in (1, 2, 5)), None)
RUN_BUTTON_STYLE = f"""
QPushButton {{ background: {ACCENT}; color: white; font-weight: 600; border: 2px solid transparent;
               border-radius: 4px; padding: 5px }}
QPushButton:hover, QPushButton:focus {{ border-color: #56b4e9 }}
QPushButton:disabled {{ background: #66808890 }}
"""


class RunButton(QPushButton):
    """A mode's primary button. It keeps its action's text and enabled state in sync."""

    def __init__(self, action: QAction) -> None:
        super().__init__()
        self._action = action
        describe_widget(self, action.iconText(), action.toolTip())
        self.setStyleSheet(RUN_BUTTON_STYLE)
        self.addAction(action)
        self.clicked.connect(action.trigger)

    def set_state(self, text: str, icon_name: str, is_enabled: bool) -> None:
        """Set `text` and `is_enabled` on the button and its action, and show `icon_name`."""
        for target in (self, self._action):
            target.setText(text)
            target.setEnabled(is_enabled)
        self.setIcon(get_icon(icon_name, "white"))

    def create_row_with(self, *actions: QAction) -> QBoxLayout:
        """Return a row of this button followed by a tool button for each of `actions`."""
        buttons = [create_action_button(action) for action in actions]
        for button in buttons:
            button.setIconSize(QSize(22, 22))
        return create_row(self, *buttons)


class SpeedRow(QWidget):
    def __init__(self, tooltip: str, on_speed_selected: Callable[[int | None], None]) -> None:
        super().__init__()
        self.slider, self._speed_label = Slider(), create_label(wrap=False)
        describe_widget(self.slider, "Speed", tooltip)
        self._speed_label.setFixedWidth(self.fontMetrics().horizontalAdvance("500,000/s") + 4)
        self._speed_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.slider.setRange(0, len(SPEEDS) - 1)
        self.slider.setPageStep(3)
        self.slider.valueChanged.connect(lambda index: on_speed_selected(SPEEDS[index]))
        self.slider.valueChanged.connect(lambda index: self.show_speed(SPEEDS[index]))
        self.setLayout(create_row(create_label("Speed"), self.slider, self._speed_label))

    def show_speed(self, speed: float | None) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(SPEEDS.index(speed))
        self._speed_label.setText(f"{speed:,}/s" if speed else "flat out")


class SeedBox(QSpinBox):
    def __init__(self, document: Document) -> None:
        super().__init__(maximum=2**31 - 1)
        self._document = document
        self.setKeyboardTracking(False)
        describe_widget(self, "Seed", "The same seed gives the same run.")
        self.valueChanged.connect(lambda seed: document.set_fields(seed=seed))
        document.changed.connect(self._refresh)

    def _refresh(self) -> None:
        with QSignalBlocker(self):
            self.setValue(min(self._document.project.seed, self.maximum()))


class AlgorithmBox(ChoiceField):
    algorithm_selected = Signal(str)  # the algorithm's name

    def __init__(self) -> None:
        super().__init__((), lambda _: self.algorithm_selected.emit(self.currentData()))
        self.setMaxVisibleItems(20)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        describe_widget(self, "Algorithm", "What learns. File → Load a learner adds your own.")

    def show_algorithm(self, algorithm: AlgorithmSpec) -> None:
        """Select `algorithm`, listing it even if it is not registered."""
        algorithms = registry.get_algorithms() | {algorithm.name: algorithm}
        if list(algorithms) != [self.itemData(index) for index in range(self.count())]:
            self.clear()
            for name, spec in algorithms.items():
                self.addItem(spec.title, name)
        self.setCurrentIndex(self.findData(algorithm.name))


class SettingsFormStack(QWidget):
    """Displays the form for a settings class, creating one form per class on demand."""

    edited = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self._forms: dict[type, SettingsForm[Any]] = {}
        self._layout = create_column()
        self.setLayout(self._layout)

    def show_values(self, values: Settings, *, is_locked: bool = False) -> None:
        if type(values) not in self._forms:
            self._forms[type(values)] = form = SettingsForm(values)
            form.edited.connect(self.edited)
            self._layout.addWidget(form)
        self.form = self._forms[type(values)]
        for form in self._forms.values():
            if form is not self.form:
                form.hide()
        self.form.show_values(values, is_locked=is_locked)
        self.form.show()
