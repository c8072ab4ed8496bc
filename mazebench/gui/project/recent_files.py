"""The menu of recently opened or saved files."""

import json
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QMenu, QWidget

from mazebench.gui.commands import Commands

MAX_RECENT_FILES = 9  # each has a one-digit mnemonic
SETTINGS_KEY = "recent"
MAX_LABEL_LENGTH = 70


class RecentFiles(QObject):
    path_selected = Signal(object)  # a Path

    def __init__(self, window: QWidget, commands: Commands) -> None:
        super().__init__(window)
        self._settings: QSettings | None = None
        self._paths: list[Path] = []
        self.menu = QMenu(window)
        self.menu.aboutToShow.connect(self._populate_menu)
        commands["recent"].setMenu(self.menu)

    def attach_settings(self, settings: QSettings) -> None:
        self._settings = settings

    def get_paths(self) -> list[Path]:
        """Return the paths, newest first.

        They are reread, as another window may have added some.
        """
        if self._settings:
            self._settings.sync()
            self._paths = _parse_paths(self._settings.value(SETTINGS_KEY))
        return self._paths

    def add_path(self, path: Path) -> None:
        self._store_paths(
            [path.absolute(), *self._get_paths_except(path.absolute())][:MAX_RECENT_FILES]
        )

    def remove_path(self, path: Path) -> None:
        self._store_paths(self._get_paths_except(path))

    def _get_paths_except(self, path: Path) -> list[Path]:
        return [other_path for other_path in self.get_paths() if other_path != path]

    def _store_paths(self, paths: list[Path]) -> None:
        self._paths = paths
        if self._settings:
            # As JSON, since Qt's strings cannot hold a file name that is not UTF-8.
            self._settings.setValue(SETTINGS_KEY, json.dumps(list(map(str, paths))))
            self._settings.sync()

    def _populate_menu(self) -> None:
        self.menu.clear()
        paths = self.get_paths()
        for number, path in enumerate(paths, 1):
            self.menu.addAction(
                f"&{number}  {self._format_label(path)}", partial(self.path_selected.emit, path)
            )
        self.menu.addSeparator()
        self.menu.addAction("&Clear the list", lambda: self._store_paths([])).setEnabled(
            bool(paths)
        )

    def _format_label(self, path: Path) -> str:
        """Elide and escape `path`: in a menu, & marks a mnemonic and a tab starts a shortcut."""
        text = f"{path.name}  –  {path.parent}"
        if len(text) > MAX_LABEL_LENGTH:
            text = f"{text[: MAX_LABEL_LENGTH // 2]}…{text[-MAX_LABEL_LENGTH // 2 :]}"
        return "".join(character if character.isprintable() else "?" for character in text).replace(
            "&", "&&"
        )


def _parse_paths(stored: object) -> list[Path]:
    """Parse the JSON list `stored`; return an empty list if it is corrupt."""
    try:
        names = json.loads(str(stored))
    except ValueError:
        return []
    if not isinstance(names, list):
        return []
    return [Path(name) for name in names[:MAX_RECENT_FILES] if isinstance(name, str)]
