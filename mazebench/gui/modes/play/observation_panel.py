"""Panels for a heading world: the agent's observation, carried object, mission and keys."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mazebench.gui.canvas.picture import Picture
from mazebench.gui.canvas.scene import Scene, Viewport
from mazebench.gui.project.document import Document
from mazebench.gui.scene_view import SceneView
from mazebench.gui.widgets.primitives import (
    create_column,
    create_heading,
    create_label,
    create_row,
    describe_widget,
)
from mazebench.worlds.minigrid.view import AGENT_INDEX, HEADINGS, VIEW_SIZE, Action
from mazebench.worlds.tiles import Tile, get_tile_name
from mazebench.worlds.trajectory import Frame

CELL_SIZE = 17
UP = HEADINGS.index("up")
MOVEMENT_KEYS = "<tr><td><b>← →</b><td>turn<td><b>↑</b><td>forward"
OBJECT_KEYS = """<tr><td><b>3 PgUp</b><td>pick up<td><b>5 Space</b><td>toggle
<tr><td><b>4 PgDn</b><td>drop<td><b>6 Enter</b><td>done"""
EPISODE_KEYS = "<tr><td><b>Esc</b><td>give up<td><b>⌫</b><td>skip"


class ObservationView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        describe_widget(
            self, "The agent's view", "The 7×7 cells before it. Grey ones are out of sight."
        )
        self.setFixedSize(VIEW_SIZE * CELL_SIZE + 1, VIEW_SIZE * CELL_SIZE + 1)
        self.scene = Scene(np.full((VIEW_SIZE, VIEW_SIZE), Tile.UNSEEN, np.uint8))

    def show_frame(self, frame: Frame | None) -> None:
        self.scene = Scene(np.full((VIEW_SIZE, VIEW_SIZE), Tile.UNSEEN, np.uint8))
        if frame:
            tiles = frame.view.copy()
            tiles[AGENT_INDEX] = Tile.FLOOR
            egocentric_frame = frame.replace_fields(
                tiles=np.zeros((VIEW_SIZE, VIEW_SIZE), int), cell=AGENT_INDEX, heading=UP
            )
            self.scene = Scene(
                tiles.reshape(VIEW_SIZE, VIEW_SIZE),
                facing=UP,
                frame=egocentric_frame,
                trail=np.array([AGENT_INDEX]),
            )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(0, 0, VIEW_SIZE * CELL_SIZE, VIEW_SIZE * CELL_SIZE)
        with QPainter(self) as painter:
            Picture(self.scene).paint(painter, Viewport.from_bounds(self.scene.bounds, area), area)


class ObservationPanel(QWidget):
    def __init__(self, scene_view: SceneView) -> None:
        super().__init__()
        self._scene_view = scene_view
        self.observation_view, self.mission, self.carried = (
            ObservationView(),
            create_label(),
            create_label(),
        )
        self.mission.setMinimumWidth(1)
        self.mission.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.carried.setAlignment(Qt.AlignmentFlag.AlignTop)
        carried_column = create_column(create_heading("Carrying"), self.carried, None)
        top_row = create_row(
            create_column(create_heading("Its view"), self.observation_view, None), carried_column
        )
        top_row.setStretch(1, 1)
        self.setLayout(create_column(top_row, self.mission))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        scene_view.refreshed.connect(self._refresh)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        frame = self._scene_view.canvas.scene.frame
        self.observation_view.show_frame(frame)
        self.carried.setText(
            get_tile_name(frame.view[AGENT_INDEX])
            if frame and frame.view[AGENT_INDEX]
            else "nothing"
        )
        if frame and frame.mission:
            self.mission.setText(f"Mission: {frame.mission}")
        elif not frame:
            self.mission.clear()


class KeysPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self.table = document, create_label()
        self.table.setTextFormat(Qt.TextFormat.RichText)
        describe_widget(self.table, "Keys", "F1 lists them all.")
        self.setLayout(create_column(create_heading("Keys"), self.table))
        document.maze_changed.connect(self._refresh)

    def _refresh(self) -> None:
        object_keys = OBJECT_KEYS if self._document.maze.action_count > Action.PICK_UP else ""
        self.table.setText(
            f"<table cellspacing=0 width=100%>{MOVEMENT_KEYS}{object_keys}{EPISODE_KEYS}</table>"
        )
