"""Presentation mode for a projector: full screen, large text, and the gallery collapsed."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QMainWindow, QSplitter

from mazebench.gui.commands import Commands

FONT_SCALE = 1.5
FULL_SCREEN = Qt.WindowState.WindowFullScreen


class PresentationMode:
    """Collapses panels instead of hiding them, so shortcuts work and a drag restores them."""

    def __init__(
        self,
        window: QMainWindow,
        side_splitter: QSplitter,
        curves_splitter: QSplitter,
        commands: Commands,
    ) -> None:
        self._window, self._side_splitter, self._curves_splitter = (
            window,
            side_splitter,
            curves_splitter,
        )
        self._present_action, self._maze_only_action = commands["present"], commands["maze_alone"]
        self._saved_states: dict[QSplitter, QByteArray] = {}
        self._settings_width = self._curves_height = 0  # when expanded
        for action in (self._present_action, self._maze_only_action):
            action.setCheckable(True)
        self._maze_only_action.setEnabled(False)
        commands.bind_handlers(present=self._toggle_mode, maze_alone=self._collapse_panels)

    @property
    def is_active(self) -> bool:
        return bool(self._saved_states)

    def deactivate(self) -> None:
        if self.is_active:
            self._present_action.trigger()

    def _toggle_mode(self) -> None:
        is_active, font, state = not self.is_active, QFont(), self._window.windowState()
        if is_active:
            font.setPointSizeF(FONT_SCALE * self._window.fontInfo().pointSizeF())
            self._saved_states = {
                splitter: splitter.saveState()
                for splitter in (self._side_splitter, self._curves_splitter)
            }
            self._settings_width, self._curves_height = (
                self._side_splitter.sizes()[-1],
                self._curves_splitter.sizes()[-1],
            )
        # A splitter's minimum size includes collapsed panels, and could exceed a small screen.
        self._side_splitter.setMinimumSize(is_active, is_active)
        for widget in (self._curves_splitter, self._window.statusBar()):
            widget.setFont(font)
        self._maze_only_action.setChecked(False)
        self._maze_only_action.setEnabled(is_active)
        if is_active:
            self._collapse_panels()
        else:
            while self._saved_states:
                QSplitter.restoreState(*self._saved_states.popitem())
        self._window.setWindowState(state | FULL_SCREEN if is_active else state & ~FULL_SCREEN)

    def _collapse_panels(self) -> None:
        is_expanded = not self._maze_only_action.isChecked()
        settings_width, curves_height = (
            is_expanded * self._settings_width,
            is_expanded * (self._curves_height or self._curves_splitter.height() // 4),
        )
        for splitter in self._saved_states:
            splitter.setChildrenCollapsible(True)
        self._side_splitter.setSizes(
            [0, self._side_splitter.width() - settings_width, settings_width]
        )
        self._curves_splitter.setSizes(
            [self._curves_splitter.height() - curves_height, curves_height]
        )
