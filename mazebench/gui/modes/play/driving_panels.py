"""Panels for a driving task: its description and, in Play, its keys and step rate."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QWidget

from mazebench.gui.modes.play.steering_controller import SteeringController
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import (
    create_column,
    create_heading,
    create_label,
    create_row,
    describe_widget,
)
from mazebench.gui.widgets.settings_form import Slider

MAX_STEP_RATE = 60
KEYS_TEMPLATE = """<table cellspacing=0 width=100%><tr><td><b>←</b><td>{}<td><b>→</b><td>{}
<tr><td><b>↑</b><td>set off<td><b>P</b><td>pause
<tr><td><b>Esc</b><td>give up<td><b>⌫</b><td>skip</table>"""


class WorldInfoPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self.description = document, create_label()
        read_only_note = create_label(
            "It cannot be painted. The chart beside its picture holds its states."
        )
        self.setLayout(
            create_column(create_heading("This world"), self.description, read_only_note, None)
        )
        document.maze_changed.connect(self._refresh)

    def _refresh(self) -> None:
        driving_task = self._document.maze.driving_task
        self.description.setText(driving_task.description if driving_task else "")


class StepRatePanel(QWidget):
    def __init__(self, document: Document, steering: SteeringController) -> None:
        super().__init__()
        self._document, self._steering = document, steering
        self.keys_label, self.rate_slider, self._rate_label = (
            create_label(),
            Slider(),
            create_label(wrap=False),
        )
        self.keys_label.setTextFormat(Qt.TextFormat.RichText)
        describe_widget(
            self.rate_slider, "Pace", "Steps a second. The world does not wait for a key."
        )
        self.rate_slider.setRange(1, MAX_STEP_RATE)
        self.rate_slider.valueChanged.connect(steering.set_step_rate)
        self.setLayout(
            create_column(
                create_heading("Keys"),
                self.keys_label,
                create_row(create_label("Pace"), self.rate_slider, self._rate_label),
            )
        )
        steering.changed.connect(self._refresh)

    def _refresh(self) -> None:
        if driving_task := self._document.maze.driving_task:
            self.keys_label.setText(
                KEYS_TEMPLATE.format(driving_task.action_names[0], driving_task.action_names[-1])
            )
            self._rate_label.setText(f"{self._steering.steps_per_second}/s")
            with QSignalBlocker(self.rate_slider):
                self.rate_slider.setValue(self._steering.steps_per_second)
