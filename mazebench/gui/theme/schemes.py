"""Colours for the light and the dark scheme."""

from dataclasses import dataclass, replace

from PySide6.QtGui import QColor, QGuiApplication

from mazebench.worlds.palette import AGENT_COLOUR as AGENT_COLOUR
from mazebench.worlds.tiles import Tile

ACCENT = "#0072b2"
PATH = QColor(AGENT_COLOUR).lighter(150).name()
PLANNING = "#cc3d9a"
FIELD_OF_VIEW = "#1a86c8"
SELECTION = "#481a86c8"
MUTED = "#868e9a"
WARNING = "#d55e00"
OBJECT_COLOURS = (
    "#d7263d",
    "#1b9e4b",
    "#1f6fde",
    "#9049d6",
    "#d9a400",
    "#7d8591",
)  # in the order of COLOURS


@dataclass(frozen=True)
class Theme:
    background: str
    foreground: str
    grid: str
    unknown: str
    shortest_path: str
    tiles: tuple[str, ...]  # in the order of Tile
    heatmap: tuple[str, ...]  # low to high; `foreground` is legible on all


LIGHT = Theme(
    background="#f4f5f7",
    foreground="#1f2733",
    grid="#221f2733",
    unknown="#c9cdd4",
    shortest_path="#5b34c4",
    tiles=(
        "#ffffff",
        "#39424e",
        "#bfe0f7",
        "#ffd24d",
        "#aab2be",
        "#c09a6b",
        "#f1e2b8",
        "#d5ecd0",
        "#ff9d5c",
        "#c9cdd4",
    ),
    heatmap=("#fbfad7", "#cdebb4", "#8ed6bb", "#5bbfd3", "#5c9fe6"),
)
DARK = Theme(
    background="#1a1d22",
    foreground="#f0f3f7",
    grid="#22ffffff",
    unknown="#111317",
    shortest_path="#cdb8ff",
    tiles=(
        "#2a2f37",
        "#8b95a5",
        "#245a80",
        "#b8860b",
        "#454c58",
        "#6e5232",
        "#5c5538",
        "#2f5a3a",
        "#a8481a",
        "#111317",
    ),
    heatmap=("#3a2a5c", "#3b4a87", "#2a6f8b", "#1f8f86", "#4ba655"),
)


def get_theme(is_heading: bool = False) -> Theme:
    """Return the current theme. `is_heading` makes the goal green, as in MiniGrid's missions."""
    colours = DARK if QGuiApplication.palette().window().color().lightness() < 128 else LIGHT
    if not is_heading:
        return colours
    tiles = list(colours.tiles)
    tiles[Tile.GOAL] = "#6fd68a" if colours is LIGHT else "#1f8a45"
    return replace(colours, tiles=tuple(tiles))
