"""A form generated from a settings class."""

from collections.abc import Callable, Sequence
from math import log10

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QSlider, QToolButton, QWidget

from mazebench.core.errors import InputError
from mazebench.core.settings import Scalar, Settings, SettingSpec, format_setting
from mazebench.gui.theme.icons import get_icon
from mazebench.gui.widgets.primitives import (
    WarningLabel,
    create_column,
    create_label,
    create_row,
    describe_widget,
)

SLIDER_STEPS = 100
ERROR_DISPLAY_MS = 6000


class Slider(QSlider):
    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel, so that scrolling a panel does not change a running agent."""
        event.ignore()


class NumberField(QWidget):
    """A line edit, with a slider if the setting declares a slider range."""

    def __init__(
        self, setting: SettingSpec, is_integer: bool, on_edited: Callable[[Scalar], None]
    ) -> None:
        super().__init__()
        self._control, self._is_integer = setting.control, is_integer
        self.line_edit, self.slider = QLineEdit(), Slider()
        self.line_edit.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.line_edit.editingFinished.connect(lambda: self._on_editing_finished(on_edited))
        self.slider.setRange(0, SLIDER_STEPS)
        self.slider.valueChanged.connect(lambda position: on_edited(self._get_value_at(position)))
        self.setLayout(create_row(self.slider, self.line_edit))
        self.setFocusProxy(self.line_edit)
        if setting.control.slider:
            self.line_edit.setFixedWidth(self.fontMetrics().horizontalAdvance("0.00001") + 12)
        else:
            self.slider.hide()
        for widget in (self.line_edit, self.slider):
            describe_widget(widget, setting.label, setting.help)

    def _on_editing_finished(self, on_edited: Callable[[Scalar], None]) -> None:
        if self.line_edit.isModified():
            self.line_edit.setModified(False)
            on_edited(self.line_edit.text() or None)

    def _get_value_at(self, position: int) -> float:
        low, high = self._control.slider or (0, 1)
        if self._control.logarithmic:
            return float(f"{low * (high / low) ** (position / SLIDER_STEPS):.2g}")
        return round(low + (high - low) * position / SLIDER_STEPS, None if self._is_integer else 3)

    def show_value(self, value: Scalar) -> None:
        if not self.line_edit.isModified():
            self.line_edit.setText(format_setting(value))
            self.line_edit.setCursorPosition(0)  # a long number shows its first digits
        if self._control.slider and isinstance(value, int | float):
            low, high = self._control.slider
            clamped = min(max(value, low), high)
            if self._control.logarithmic:
                low, high, clamped = log10(low), log10(high), log10(clamped)
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(SLIDER_STEPS * (clamped - low) / (high - low)))


class ChoiceField(QComboBox):
    def __init__(self, choices: tuple[str, ...], on_edited: Callable[[Scalar], None]) -> None:
        super().__init__()
        self.addItems(choices)
        self.textActivated.connect(on_edited)

    def set_choices(self, choices: Sequence[str]) -> None:
        """Replace the items with `choices`, keeping the selection if it is among them."""
        if list(choices) != [self.itemText(index) for index in range(self.count())]:
            selected = self.currentText()
            self.clear()
            self.addItems(choices)
            self.setCurrentText(selected)

    def show_value(self, value: Scalar) -> None:
        self.setCurrentText(str(value))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class SettingsForm[Values: Settings](QWidget):
    """Displays `values`. A valid edit updates them and emits `edited`; others show an error."""

    edited = Signal(str, object)

    def __init__(self, values: Values) -> None:
        super().__init__()
        self.fields: dict[str, NumberField | ChoiceField] = {}
        self._labels: dict[str, QWidget] = {}
        self._declarations = values.get_specs()
        self._is_locked = False
        self.error_label = WarningLabel()
        self._error_timer = QTimer(self, singleShot=True, interval=ERROR_DISPLAY_MS)
        self._error_timer.timeout.connect(self.error_label.hide)
        self.more_button = QToolButton(autoRaise=True)
        self.more_button.setCheckable(True)
        self.more_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more_button.setText("More")
        describe_widget(
            self.more_button, "More settings", "Show or fold the settings that matter less."
        )
        self.more_button.toggled.connect(
            lambda: self.show_values(self.values, is_locked=self._is_locked)
        )
        self.setLayout(create_column(self._create_grid(values), self.error_label))
        self.show_values(values)

    def _create_grid(self, values: Values) -> QGridLayout:
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(1, 1)
        for is_folded in (False, True):
            for name, setting in self._declarations.items():
                if setting.control.folded == is_folded and not setting.is_fixed:
                    self._labels[name], self.fields[name] = self._create_row(values, name, setting)
                    grid.addWidget(self._labels[name], row_index := grid.rowCount(), 0)
                    grid.addWidget(self.fields[name], row_index, 1)
            if not is_folded:
                grid.addWidget(self.more_button, grid.rowCount(), 0)
        return grid

    def _create_row(
        self, values: Settings, name: str, setting: SettingSpec
    ) -> tuple[QWidget, NumberField | ChoiceField]:
        def on_edited(value: Scalar) -> None:
            self._submit_value(name, value)

        choices = values.get_choices(name)
        field = (
            ChoiceField(choices, on_edited)
            if choices
            else NumberField(setting, values.is_integer(name), on_edited)
        )
        describe_widget(field, setting.label, setting.help)
        name_label = create_label(setting.label, wrap=False)
        name_label.setToolTip(setting.help)
        return name_label, field

    def _submit_value(self, name: str, value: Scalar) -> None:
        try:
            values = self.values.from_values(dict(self.values) | {name: value})
        except InputError as error:
            self.error_label.show_message(
                str(error).replace(name, self._declarations[name].label, 1)
            )
            self._error_timer.start()
            self.show_values(self.values, is_locked=self._is_locked)
            return
        self.error_label.show_message(None)
        self.show_values(values, is_locked=self._is_locked)
        self.edited.emit(name, getattr(values, name))

    def show_values(self, values: Values, *, is_locked: bool = False) -> None:
        """Display `values`. `is_locked` disables settings that cannot change during a run."""
        self.values: Values = values
        self._is_locked = is_locked
        folded_names = (
            name for name, setting in self._declarations.items() if setting.control.folded
        )
        self.more_button.setVisible(any(map(values.is_active, folded_names)))
        self.more_button.setIcon(
            get_icon("chevron-down" if self.more_button.isChecked() else "chevron-right")
        )
        for name, field in self.fields.items():
            control = self._declarations[name].control
            field.show_value(getattr(values, name))
            for widget in (self._labels[name], field):
                widget.setVisible(
                    values.is_active(name) and (self.more_button.isChecked() or not control.folded)
                )
                widget.setEnabled(control.live or not is_locked)
