"""Draws the window's icon into desktop/mazebench.png. Run it again when that icon changes."""

from pathlib import Path

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication

from mazebench.gui.theme.icons import render_glyph
from mazebench.gui.theme.schemes import ACCENT

SIDE = 512

if __name__ == "__main__":
    application = QApplication(["icon", "-platform", "offscreen"])
    picture = render_glyph("puzzle", QColor(ACCENT), SIDE)
    picture.save(str(Path(__file__).parent / "desktop" / "mazebench.png"))
