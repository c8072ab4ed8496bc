"""Material Design icons, from the font that QtAwesome ships.

Importing QtAwesome itself, with its eleven other fonts, would add 10% to the startup time.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPixmap


@cache
def _load_font() -> tuple[QFont, dict[str, str]]:
    """Return the icon font, and the hexadecimal code point of each icon by name."""
    package = find_spec("qtawesome")
    font_directory = Path(str(package and package.origin)).with_name("fonts")
    font_path, charmap_path = (
        next(font_directory.glob(f"materialdesignicons6-*.{extension}"))
        for extension in ("ttf", "json")
    )
    families = QFontDatabase.applicationFontFamilies(
        QFontDatabase.addApplicationFont(str(font_path))
    )
    return QFont(families), json.loads(charmap_path.read_bytes())


def render_glyph(name: str, colour: QColor, size: int = 64) -> QPixmap:
    """Return icon `name` in `colour` as a square pixmap `size` pixels wide."""
    font, code_points = _load_font()
    font.setPixelSize(round(0.875 * size))
    pixmap = QPixmap(size, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setFont(font)
        painter.setPen(colour)
        painter.drawText(
            pixmap.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(code_points[name], 16))
        )
    return pixmap


@cache
def get_icon(name: str, colour: str = "#7f8997") -> QIcon:
    """Return icon `name` in `colour`. The default grey is visible in both themes."""
    new_icon, disabled_colour = QIcon(render_glyph(name, QColor(colour))), QColor(colour)
    disabled_colour.setAlphaF(0.45)
    new_icon.addPixmap(render_glyph(name, disabled_colour), QIcon.Mode.Disabled)
    return new_icon
