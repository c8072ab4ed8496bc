"""The list of presets with their questions, and a selector for MiniGrid tasks."""

import re
from html import escape

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QListWidget, QListWidgetItem, QWidget

from mazebench.gui.canvas.picture import Picture
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.project.document import Document
from mazebench.gui.widgets.primitives import (
    LightSelectionDelegate,
    bind_key,
    create_column,
    create_heading,
    describe_widget,
)
from mazebench.gui.widgets.task_box import TaskBox
from mazebench.io.presets import Preset, load_presets

THUMBNAIL_SIZE = QSize(48, 32)


class Gallery(QWidget):
    world_selected = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.list = QListWidget()
        describe_widget(self.list, "Worlds", "Click a preset, or press Enter, to open it.")
        self.list.setItemDelegate(LightSelectionDelegate(self.list))
        self.list.setIconSize(THUMBNAIL_SIZE)
        # captions shrink for the scroll bar
        self.list.setResizeMode(self.list.ResizeMode.Adjust)
        self.list.setMinimumHeight(3 * THUMBNAIL_SIZE.height())
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for preset in load_presets().values():
            item = QListWidgetItem(self.list)
            item.setToolTip(preset.project.question)
            item.setData(Qt.ItemDataRole.AccessibleTextRole, preset.title)
            item.setSizeHint(QSize(0, round(3.1 * self.fontMetrics().lineSpacing())))
            self.list.setItemWidget(item, _create_caption(preset))
        self._render_thumbnails()
        self.task_box = TaskBox()
        self.task_box.task_selected.connect(self.world_selected)
        self.setLayout(create_column(create_heading("Worlds"), self.list, self.task_box))
        self.list.itemClicked.connect(self._open_selected)
        bind_key(self.list, Qt.Key.Key_Return, self._open_selected)
        document.opened.connect(self._select_open_preset)

    def _render_thumbnails(self) -> None:
        for index, preset in enumerate(load_presets().values()):
            picture = Picture(Scene.from_maze(preset.project.maze))
            self.list.item(index).setIcon(
                picture.render_thumbnail(THUMBNAIL_SIZE, self.devicePixelRatioF())
            )

    def _open_selected(self) -> None:
        if self.list.currentRow() >= 0:
            self.world_selected.emit(list(load_presets())[self.list.currentRow()])
            self._select_open_preset()

    def _select_open_preset(self) -> None:
        titles = [] if self._document.path else [preset.title for preset in load_presets().values()]
        name = self._document.name
        self.list.setCurrentRow(titles.index(name) if name in titles else -1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.list.scrollTo(self.list.currentIndex())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._render_thumbnails()


def _create_caption(preset: Preset) -> QLabel:
    """Return a label with `preset`'s title and the interrogative sentences of its question."""
    question = "".join(re.findall(r"[^.?]*\?", preset.project.question))
    caption = QLabel(f"<b>{escape(preset.title)}</b><br><small>{escape(question)}</small>")
    caption.setWordWrap(True)
    caption.setContentsMargins(4, 0, 0, 0)
    caption.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    return caption
