"""The list model and view of the ranked demonstrations, with drag-and-drop ranking."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import (
    QEvent,
    QMimeData,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QDragLeaveEvent, QDropEvent, QPixmap
from PySide6.QtWidgets import QListView

from mazebench.core.formatting import format_count
from mazebench.demonstrations.demonstration import get_stages
from mazebench.gui.canvas.picture import Picture
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.outcome_text import describe_outcome
from mazebench.gui.theme.schemes import WARNING
from mazebench.gui.widgets.primitives import LightSelectionDelegate, describe_widget
from mazebench.worlds.maze import Maze
lazy from mazebench.demonstrations.ranks import RankedDemonstration

THUMBNAIL_SIZE = QSize(66, 46)
MIME_TYPE = "application/x-mazebench-demonstration"

AnyIndex = QModelIndex | QPersistentModelIndex
Role, Flag = Qt.ItemDataRole, Qt.ItemFlag


class DemonstrationListModel(QStringListModel):
    """The strings are empty placeholders, so that Qt counts rows without calling Python."""

    def __init__(self, parent: QObject, pixel_ratio: float) -> None:
        super().__init__(parent)
        self._pixel_ratio = pixel_ratio
        self.entries: list[RankedDemonstration] = []
        self.stages: dict[RankedDemonstration, int] = {}
        self._thumbnails: dict[int, QPixmap] = {}

    def set_entries(
        self,
        maze: Maze,
        entries: list[RankedDemonstration],
        grades: Mapping[RankedDemonstration, str],
    ) -> None:
        """List `entries`, replayed in `maze`; `grades` has a key for each usable entry."""
        self._maze, self.entries, self._grades, self._thumbnails = maze, entries, grades, {}
        usable = sorted(grades, key=lambda entry: entry.index)
        stages = get_stages(entry.demonstration for entry in usable)
        self.stages = dict(zip(usable, stages, strict=True))
        self.setStringList([""] * len(entries))

    def clear_thumbnails(self) -> None:
        self._thumbnails = {}

    def data(self, index: AnyIndex, role: int = Role.DisplayRole) -> object:
        entry = self.entries[index.row()]
        if role == Role.DisplayRole:
            return self._format_row(index.row())
        if role == Role.DecorationRole:
            if index.row() not in self._thumbnails:
                maze, trajectory = self._maze, entry.episode
                scene = (
                    Scene.from_trajectory(maze, trajectory) if trajectory else Scene.from_maze(maze)
                )
                self._thumbnails[index.row()] = Picture(scene).render_thumbnail(
                    THUMBNAIL_SIZE, self._pixel_ratio
                )
            return self._thumbnails[index.row()]
        if role == Role.ForegroundRole and not entry.episode:
            return QColor(WARNING)
        return None

    def _format_row(self, row: int) -> str:
        entry = self.entries[row]
        demonstration = entry.demonstration
        attribution = ", ".join(
            filter(
                None,
                (demonstration.by and " ".join(demonstration.by.split()), demonstration.source),
            )
        )
        actions = format_count(len(demonstration.actions), "action")
        if not entry.episode:
            return f"No longer replays:\nnot used\n{actions} · {attribution}".removesuffix(" · ")
        neighbours = (
            neighbour for neighbour in self.entries[max(row - 1, 0) : row + 2] if neighbour.episode
        )
        is_tied = sum(neighbour.rank == entry.rank for neighbour in neighbours) > 1
        outcome = describe_outcome(self._maze, entry.episode)
        first_line = f"{'=' if is_tied else ''}{entry.rank}.  {outcome} · {actions}"
        second_line = f"{self._grades[entry]} · return {entry.total_reward:.4g}".removeprefix(" · ")
        third_line = (
            f"no. {entry.index + 1} · stage {self.stages[entry]} · {attribution}".removesuffix(
                " · "
            )
        )
        return f"{first_line}\n{second_line}\n{third_line}"

    def get_rank(self, row: int) -> int:
        return self.entries[row].rank or len(self.entries) + 1

    def flags(self, index: AnyIndex) -> Qt.ItemFlag:
        return super().flags(index) & ~Flag.ItemIsEditable | Flag.ItemIsDropEnabled

    def supportedDropActions(self) -> Qt.DropAction:
        return Qt.DropAction.MoveAction

    def mimeTypes(self) -> list[str]:
        return [MIME_TYPE]

    def mimeData(self, indexes: Sequence[QModelIndex]) -> QMimeData:
        """Return an empty payload: a drop applies to the current selection."""
        data = QMimeData()
        data.setData(MIME_TYPE, b"")
        return data


class DemonstrationView(QListView):
    # the target rank: an integer ties, and a half-integer inserts between two
    dropped = Signal(float)

    def __init__(self, list_model: DemonstrationListModel) -> None:
        super().__init__(uniformItemSizes=True)
        self._list_model = list_model
        self.setModel(list_model)
        describe_widget(
            self, "Demonstrations", "Best first. Drag to rank, and double-click to replay."
        )
        self.setItemDelegate(LightSelectionDelegate(self))
        self.setIconSize(THUMBNAIL_SIZE)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setDragDropMode(self.DragDropMode.DragDrop)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._list_model.clear_thumbnails()
        super().changeEvent(event)

    def dropEvent(self, event: QDropEvent) -> None:
        point, last_row = event.position().toPoint(), len(self._list_model.entries) - 1
        index, drop_position = self.indexAt(point), self.dropIndicatorPosition()
        offset = {drop_position.AboveItem: -0.5, drop_position.OnItem: 0}.get(drop_position, 0.5)
        # The list is rebuilt from the new ranks, so Qt must move no row itself.
        event.setDropAction(Qt.DropAction.IgnoreAction)
        self.dragLeaveEvent(QDragLeaveEvent())
        self.dropped.emit(
            self._list_model.get_rank(index.row() if index.isValid() else last_row) + offset
        )
