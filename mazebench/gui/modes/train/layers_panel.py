"""Selects the heat layer and the overlays drawn for a learner."""

from collections.abc import Iterable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from mazebench.algorithms.base import Snapshot
from mazebench.gui.canvas.snapshot_scenes import INFERRED_MAZE_LAYER
from mazebench.gui.widgets.high_contrast import CheckBox
from mazebench.gui.widgets.primitives import (
    create_column,
    create_heading,
    create_row,
    describe_widget,
)

NO_LAYER = "No colours"
OVERLAY_TOOLTIPS = {
    "Arrows": "The best actions in each cell; with a heading, those in which it goes forward.",
    "Paths": "The greedy path, and the shortest.",
    "Agent": "The agent and its trail.",
    "Planning": "The actions that the last step planned with.",
}


class LayersPanel(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._layer_names: list[str] = []
        # keyed by the first layer, which identifies the learner type
        self._preferred_layers: dict[str, str] = {}
        self.layer_box = QComboBox(placeholderText="Values")
        describe_widget(self.layer_box, "Colour", "What the colour of a cell stands for.")
        self.layer_box.textActivated.connect(self._on_layer_selected)
        self.layer_box.setSizeAdjustPolicy(
            self.layer_box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.overlay_boxes = {name: CheckBox(name) for name in OVERLAY_TOOLTIPS}
        grid = QGridLayout()
        for index, (name, box) in enumerate(self.overlay_boxes.items()):
            box.setChecked(True)
            describe_widget(box, name, OVERLAY_TOOLTIPS[name])
            box.toggled.connect(self.changed)
            grid.addWidget(box, *divmod(index, 2))
        top_row = create_row(create_heading("Show"), self.layer_box)
        top_row.setStretch(1, 1)
        self.setLayout(create_column(top_row, grid))

    @property
    def layer(self) -> str:
        return self.layer_box.currentText()

    def is_overlay_enabled(self, overlay: str) -> bool:
        return self.overlay_boxes[overlay].isChecked()

    def set_layers(self, snapshot: Snapshot | None, layers: Iterable[str]) -> None:
        """List `layers` and any inferred map of `snapshot`; disable the list if it is None."""
        self.layer_box.setEnabled(snapshot is not None)
        if not snapshot:
            return
        inferred_layers = [] if snapshot.beliefs is None else [INFERRED_MAZE_LAYER]
        names = [*layers, *inferred_layers, NO_LAYER]
        if names != self._layer_names:
            self._layer_names = names
            self.layer_box.clear()
            self.layer_box.addItems(names)
            self.layer_box.setCurrentIndex(
                max(self.layer_box.findText(self._preferred_layers.get(names[0], "")), 0)
            )

    def _on_layer_selected(self, name: str) -> None:
        self._preferred_layers[self._layer_names[0]] = name
        self.changed.emit()
