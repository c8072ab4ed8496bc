"""The demonstrator name stored with new demonstrations, by which algorithms group them."""

from PySide6.QtWidgets import QComboBox, QWidget

from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import create_label, create_row, describe_widget


class DemonstratorPanel(QWidget):
    def __init__(self, document: Document, canvas: QWidget) -> None:
        super().__init__()
        self._document = document
        self.name_box = QComboBox(editable=True)
        describe_widget(
            self.name_box, "Demonstrator", "New episodes carry this name. Press Return to play."
        )
        self.name_box.setSizeAdjustPolicy(
            self.name_box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.name_box.editTextChanged.connect(self._on_name_changed)
        self.name_box.activated.connect(lambda: canvas.setFocus())
        self.setLayout(
            layout := create_row(create_label("Demonstrator", wrap=False), self.name_box)
        )
        layout.setStretch(1, 1)

    def _on_name_changed(self, text: str) -> None:
        self._document.demonstrator = text.strip() or None
