"""The action values of the selected cell."""

from collections.abc import Sequence
from html import escape

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mazebench.core.values import AnyArray
from mazebench.gui.scene_view import SceneView
from mazebench.gui.widgets.primitives import create_column, create_heading, create_label
from mazebench.worlds.driving.tasks import HighwayTask
from mazebench.worlds.maze import ACTION_NAMES
from mazebench.worlds.tiles import TERMINAL_TILES, Tile, get_tile_kind

ARROWS, HEADING_ARROWS = "↑→↓←", "→↓←↑"
ACTION_LABELS = "left", "right", "go", "take", "drop", "toggle", "done"


class CellPanel(QWidget):
    def __init__(self, scene_view: SceneView) -> None:
        super().__init__()
        self._scene_view = scene_view
        self.title, self.table = create_heading(""), create_label()
        self.title.setMinimumWidth(1)
        self.table.setTextFormat(Qt.TextFormat.RichText)
        self.table.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.table.setFixedHeight(5 * self.fontMetrics().lineSpacing() + 8)
        self.setLayout(create_column(self.title, self.table))
        scene_view.refreshed.connect(self._refresh)
        scene_view.canvas.cell_selected.connect(self._refresh)

    def _refresh(self) -> None:
        cell = self._scene_view.canvas.selected_cell
        title = f"Cell {cell[0]},{cell[1]}" if cell else "Cell"
        if cell and (drive := self._scene_view.maze.driving_task):
            title = drive.describe_cell(cell).capitalize() + " (means)" * isinstance(
                drive, HighwayTask
            )
        self.title.setText(title)
        self.table.setText(self._format_table())

    def _format_table(self) -> str:
        cell, snapshot = self._scene_view.canvas.selected_cell, self._scene_view.snapshot
        playback_frame = self._scene_view.playback_frame
        if cell and playback_frame and playback_frame.q is not None:
            return _format_heading_table(playback_frame.q[cell], playback_frame.actions)
        if not (cell and snapshot and snapshot.action_values):
            has_values = (snapshot and snapshot.action_values) or (
                playback_frame and playback_frame.q is not None
            )
            return f"{'Click' if has_values else 'Train, then click'} a cell to see its Q values."
        if (tile := get_tile_kind(snapshot.tiles[cell])) in (Tile.WALL, *TERMINAL_TILES):
            return f"No action is taken from a {tile.label}."
        tables = {name: table[cell] for name, table in snapshot.action_values.items()}
        rows = ["<td>" + "".join(f"<td align=right>{escape(name)}" for name in tables)]
        drive = self._scene_view.maze.driving_task
        arrows, names = ("←·→", drive.action_names) if drive else (ARROWS, ACTION_NAMES)
        for action, name in enumerate(names):
            value_cells = (
                _format_value_cell(q[action], q[action] == q.max() > q.min())
                for q in tables.values()
            )
            rows.append(f"<td>{arrows[action]} {name}{''.join(value_cells)}")
        return f"<table width=100% cellspacing=0><tr>{'<tr>'.join(rows)}</table>"


def _format_heading_table(q: AnyArray, actions: Sequence[int]) -> str:
    if np.isnan(q).all():
        return "The agent has no values here, with things as they are now."
    rows = ["<td>" + "".join(f"<td align=right>{ACTION_LABELS[action]}" for action in actions)]
    for arrow, values in zip(HEADING_ARROWS, q, strict=True):
        value_cells = (
            _format_value_cell(value, value == values.max() > values.min(), 3) for value in values
        )
        rows.append(f"<td>{arrow}{''.join(value_cells)}")
    font_size = "small" if len(actions) > 4 else "medium"
    return (
        "<table width=100% cellspacing=0 "
        f"style='font-size:{font_size}'><tr>{'<tr>'.join(rows)}</table>"
    )


def _format_value_cell(value: float, is_greedy: bool, digits: int = 5) -> str:
    text = "" if np.isnan(value) else f"{value:.{digits}g}"
    return f"<td align=right><b>{text}</b>" if is_greedy else f"<td align=right>{text}"
