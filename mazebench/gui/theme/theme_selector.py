"""Selection of the light, dark or system colour scheme."""

from functools import partial

from PySide6.QtCore import QSettings
from PySide6.QtGui import QActionGroup, QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from mazebench.gui.commands import Commands
from mazebench.gui.theme.schemes import ACCENT, DARK, LIGHT, MUTED

SETTINGS_KEY = "theme"
Role = QPalette.ColorRole

# Full palettes, because many Linux desktops ignore Qt's colour scheme hint.
PALETTE_COLOURS = {
    "light": {
        "window": "#efefef",
        "button": "#efefef",
        "base": "#ffffff",
        "foreground": LIGHT.foreground,
    },
    "dark": {
        "window": "#2f343b",
        "button": "#2f343b",
        "base": "#14161a",
        "foreground": DARK.foreground,
    },
}
SCHEMES = "system", *PALETTE_COLOURS


class ThemeSelector:
    def __init__(self, window: QWidget, commands: Commands) -> None:
        self._settings: QSettings | None = None
        self._actions = {name: commands[f"{name}_theme"] for name in SCHEMES}
        group = QActionGroup(window)
        for name, action in self._actions.items():
            action.setCheckable(True)
            group.addAction(action)
            commands.bind_handlers(**{f"{name}_theme": partial(self._apply_scheme, name)})
        self._actions["system"].setChecked(True)

    def attach_settings(self, settings: QSettings) -> None:
        """Restore the scheme stored in `settings`, and store later selections there."""
        if (name := str(settings.value(SETTINGS_KEY))) in PALETTE_COLOURS:
            self._actions[name].trigger()
        self._settings = settings

    def _apply_scheme(self, name: str) -> None:
        """Apply scheme `name`. An empty palette restores the system colours."""
        QApplication.setPalette(
            _create_palette(**PALETTE_COLOURS[name]) if name in PALETTE_COLOURS else QPalette()
        )
        if self._settings:
            self._settings.setValue(SETTINGS_KEY, name)


def _create_palette(window: str, button: str, base: str, foreground: str) -> QPalette:
    palette = QPalette(QColor(button), QColor(window))
    text_roles = Role.WindowText, Role.Text, Role.ButtonText
    colours = dict.fromkeys((*text_roles, Role.ToolTipText), foreground) | {
        Role.Base: base,
        Role.AlternateBase: window,
        Role.ToolTipBase: base,
        Role.PlaceholderText: MUTED,
        Role.Highlight: ACCENT,
        Role.Accent: ACCENT,
        Role.HighlightedText: "white",
    }
    for role, colour in colours.items():
        palette.setColor(role, QColor(colour))
    for role in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(MUTED))
    return palette
