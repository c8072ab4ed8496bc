"""Persistence of the window's geometry and splitter positions."""

from PySide6.QtCore import QByteArray, QSettings, QSize
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from mazebench.gui.commands import Commands
from mazebench.gui.presentation_mode import PresentationMode

DEFAULT_SIZE = QSize(1360, 840)
GEOMETRY_KEY = "layout/window"


class WindowLayout:
    """Saves and restores the layout. Each splitter is stored under its object name."""

    def __init__(self, window: QMainWindow, commands: Commands) -> None:
        self._window = window
        self._settings: QSettings | None = None
        self._default_states: dict[QSplitter, QByteArray] = {}
        self.register_splitters(window)
        self._is_geometry_restored = False
        window.resize(self._get_default_size())
        # Bound first, so that the layout is saved before presentation mode changes it.
        commands.bind_handlers(reset_layout=self._reset_layout, present=self.save_layout)
        splitters = {splitter.objectName(): splitter for splitter in self._default_states}
        self._presentation = PresentationMode(
            window, splitters["sides"], splitters["curves"], commands
        )

    def attach_settings(self, settings: QSettings) -> None:
        """Restore the layout from `settings`, and save it there from now on.

        Qt rejects a corrupt state, and moves a window back from a disconnected screen.
        """
        self._settings = settings
        self._is_geometry_restored = self._window.restoreGeometry(
            _read_state(settings, GEOMETRY_KEY)
        )
        for splitter in self._default_states:
            splitter.restoreState(_read_state(settings, _get_settings_key(splitter)))

    def register_splitters(self, view: QWidget) -> None:
        """Record the default state of each splitter in `view`, and restore its saved state."""
        for splitter in view.findChildren(QSplitter):
            self._default_states[splitter] = splitter.saveState()
            if self._settings:
                splitter.restoreState(_read_state(self._settings, _get_settings_key(splitter)))

    def save_layout(self) -> None:
        if self._settings and not self._presentation.is_active:
            self._settings.setValue(GEOMETRY_KEY, self._window.saveGeometry())
            for splitter in self._default_states:
                self._settings.setValue(_get_settings_key(splitter), splitter.saveState())
            self._settings.sync()

    def show_window(self) -> None:
        """Show with the saved geometry, else at DEFAULT_SIZE, or maximized on a small screen."""
        min_screen_size = DEFAULT_SIZE * 1.1
        if self._is_geometry_restored:
            self._window.show()
        elif self._window.screen().availableSize().boundedTo(min_screen_size) == min_screen_size:
            self._window.showNormal()
            self._window.resize(DEFAULT_SIZE)
        else:
            self._window.showMaximized()

    def _reset_layout(self) -> None:
        self._presentation.deactivate()
        self._is_geometry_restored = False
        self.show_window()
        for splitter, state in self._default_states.items():
            splitter.restoreState(state)

    def _get_default_size(self) -> QSize:
        return self._window.screen().availableSize().boundedTo(DEFAULT_SIZE)


def _get_settings_key(splitter: QSplitter) -> str:
    return f"layout/{splitter.objectName()}"


def _read_state(settings: QSettings, key: str) -> QByteArray:
    return state if isinstance(state := settings.value(key), QByteArray) else QByteArray()
