"""Imports mazes from a file, a drop on the window, or the clipboard."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path

from PySide6.QtCore import QBuffer, QEvent, QMimeData, QObject, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication, QImage
from PySide6.QtWidgets import QWidget

from mazebench import api
from mazebench.core.errors import InputError
from mazebench.gui.commands import Commands
from mazebench.gui.dialogs.legend_dialog import LegendDialog
from mazebench.gui.jobs.modal_wait import run_with_progress
from mazebench.gui.project.document import Document
from mazebench.io.filesystem import add_error_context
from mazebench.io.mazes.legends import create_maze
from mazebench.io.mazes.native_text import format_maze
from mazebench.io.mazes.reader import parse_symbol_grid, read_symbol_grid
from mazebench.io.mazes.symbol_grid import AmbiguousLegendError, SymbolGrid
from mazebench.io.project import Project
from mazebench.worlds.maze import Maze
lazy from mazebench.gui.project.storage import Storage
lazy from mazebench.io.mazes.images import read_image

PASTED_MAZE_NAME = "Pasted maze"


def load_project(window: QWidget, world: str) -> Project | None:
    """Load `world` as a project; return None if the user cancels the legend dialog."""
    if not api.is_maze_file(world) or not Path(world).exists():
        return run_with_progress("Opening", lambda: api.load(world))
    return _resolve_legend(window, Path(world).name, lambda: read_symbol_grid(Path(world)))


def _resolve_legend(
    window: QWidget, name: str, read_grid: Callable[[], SymbolGrid]
) -> Project | None:
    def parse_maze() -> tuple[SymbolGrid, Maze | None]:
        symbol_grid = read_grid()
        with add_error_context(name), suppress(AmbiguousLegendError):
            return symbol_grid, create_maze(symbol_grid)
        return symbol_grid, None

    symbol_grid, maze = run_with_progress("Opening", parse_maze)
    if not maze or maze.get_missing_requirement(include_changes=False):
        dialog = LegendDialog(window, name, symbol_grid)
        maze = dialog.maze if dialog.exec() else None
        dialog.deleteLater()
    return Project(maze=maze) if maze else None


def _read_image(image: QImage) -> SymbolGrid:
    image.save(buffer := QBuffer(), "PNG")  # type: ignore[call-overload]
    if not (symbol_grid := read_image(BytesIO(buffer.data().data()))):
        raise InputError("the picture is empty")
    return symbol_grid


class ImportController(QObject):
    def __init__(
        self, window: QWidget, document: Document, storage: Storage, commands: Commands
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._storage = window, document, storage
        window.setAcceptDrops(True)
        window.installEventFilter(self)
        clipboard = QGuiApplication.clipboard()
        commands.bind_handlers(
            paste=lambda: self._create_open_callback(clipboard.mimeData())(),
            copy=lambda: clipboard.setText(
                run_with_progress("Copying", partial(format_maze, document.maze))
            ),
        )
        document.maze_changed.connect(lambda: commands.set_enabled(copy=not document.maze.vehicle))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent) or event.source():
            return False
        data = event.mimeData()
        event.setAccepted(data.hasUrls() or data.hasImage() or data.hasText())
        if event.type() == QEvent.Type.Drop:
            # Deferred, because the source application blocks until the drop is handled.
            QTimer.singleShot(0, self, self._create_open_callback(data))
        return isinstance(event, QDragEnterEvent) or event.type() == QEvent.Type.Drop

    def _create_open_callback(self, data: QMimeData | None) -> Callable[[], None]:
        """Return a callback that opens `data`. It copies the content, as Qt frees `data`."""
        for url in data.urls()[:1] if data else ():
            if url.isLocalFile():
                return partial(self._storage.open_world, url.toLocalFile())
        text, image = (
            data.text() if data else "",
            QImage(data.imageData()) if data and data.hasImage() else None,
        )
        # A spreadsheet also provides an image of its cells, and a browser the URL of an image.
        if image and len(text.strip().splitlines()) < 2:
            return lambda: self._open_symbol_grid(lambda: _read_image(image))
        return lambda: self._open_symbol_grid(lambda: parse_symbol_grid(text))

    def _open_symbol_grid(self, read_grid: Callable[[], SymbolGrid]) -> None:
        def read_with_context() -> SymbolGrid:
            with add_error_context("what was pasted or dropped"):
                return read_grid()

        if (
            project := _resolve_legend(self._window, PASTED_MAZE_NAME, read_with_context)
        ) and self._storage.confirm_close():
            self._document.open_project(project, PASTED_MAZE_NAME, None)
