"""Previews a maze file, so that the user can resolve its legend, start and goal."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QScrollArea, QWidget

from mazebench.core.formatting import format_count
from mazebench.gui.canvas.canvas_widget import Canvas
from mazebench.gui.canvas.scene import Scene
from mazebench.gui.widgets.primitives import (
    WarningLabel,
    create_column,
    create_heading,
    create_label,
    create_row,
    describe_widget,
    format_sentence,
)
from mazebench.gui.widgets.settings_form import ChoiceField
from mazebench.io.mazes.legends import create_maze, find_gap_endpoints, infer_legend, suggest_legend
from mazebench.io.mazes.symbol_grid import TILES_BY_NAME, SymbolGrid, get_symbol_name
from mazebench.worlds.maze import Cell, Maze
from mazebench.worlds.tiles import Tile, get_tile_kind

INTRO_TEXT = (
    "The file does not say everything. What is marked ? is a guess: check it against the picture."
)
PLACEMENT_HINT = "Left click places the start, and right click the goal."
Button = QDialogButtonBox.StandardButton


class LegendDialog(QDialog):
    def __init__(self, parent: QWidget, name: str, symbol_grid: SymbolGrid) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Open {name}")
        self._symbol_grid, self._legend = symbol_grid, suggest_legend(symbol_grid)
        self._placed_cells: dict[Tile, Cell] = {}
        self.maze = create_maze(symbol_grid, self._legend)
        self.canvas, self.warning_label, self.size_label = (
            Canvas(Scene.from_maze(self.maze), "Preview"),
            WarningLabel(),
            create_label(),
        )
        self.canvas.is_paintable = True
        self.canvas.pressed.connect(self._on_canvas_pressed)
        self.buttons = QDialogButtonBox(Button.Open | Button.Cancel)
        describe_widget(self.buttons.button(Button.Open), "Open", "Open the maze as it is shown.")
        describe_widget(self.buttons.button(Button.Cancel), "Cancel", "Keep the maze that is open.")
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        sidebar = create_column(
            create_label(INTRO_TEXT),
            create_heading("Legend"),
            self._create_symbol_table(),
            create_label(PLACEMENT_HINT),
            self.size_label,
            self.warning_label,
        )
        self.setLayout(
            layout := create_column(top_row := create_row(self.canvas, sidebar), self.buttons)
        )
        top_row.setStretch(0, 2)
        top_row.setStretch(1, 1)
        layout.setContentsMargins(10, 10, 10, 10)
        self.resize(860, 520)
        self._refresh()

    def _create_symbol_table(self) -> QScrollArea:
        known_symbols, content = infer_legend(self._symbol_grid, {}), QWidget()
        grid, self.choices = QGridLayout(content), dict[str, ChoiceField]()
        tile_names = tuple(
            name for name, tile in TILES_BY_NAME.items() if tile in self.maze.allowed_tiles
        )
        for row_index, (symbol, count) in enumerate(self._symbol_grid.count_symbols().items()):
            self.choices[symbol] = choice = ChoiceField(
                tile_names, partial(self._set_symbol_tile, symbol)
            )
            choice.show_value(get_tile_kind(self._legend[symbol]).label.replace(" ", "-"))
            describe_widget(
                choice,
                f"Meaning of {get_symbol_name(symbol)}",
                f"It is on {format_count(count, 'cell')}.",
            )
            widgets = (
                create_heading(get_symbol_name(symbol)[:12]),
                create_label(f"× {count:,}", wrap=False),
                choice,
                create_label("?" * (symbol not in known_symbols)),
            )
            for column_index, widget in enumerate(widgets):
                grid.addWidget(widget, row_index, column_index)
        grid.setRowStretch(grid.rowCount(), 1)
        scroll_area = QScrollArea(widgetResizable=True)
        scroll_area.setWidget(content)
        return scroll_area

    def _set_symbol_tile(self, symbol: str, tile_name: object) -> None:
        self._legend[symbol] = TILES_BY_NAME[str(tile_name)].get_code()
        self._refresh()

    def _on_canvas_pressed(self, cell: Cell, is_right_button: bool, is_shift_down: bool) -> None:
        self._placed_cells[Tile.GOAL if is_right_button or is_shift_down else Tile.START] = cell
        self._refresh()

    def _refresh(self) -> None:
        self.maze = self._place_start_and_goal(create_maze(self._symbol_grid, self._legend))
        self.canvas.show_scene(Scene.from_maze(self.maze))
        missing_requirement = self.maze.get_missing_requirement()
        self.warning_label.show_message(
            missing_requirement
            and f"{format_sentence(missing_requirement)} You can also paint one later."
        )
        self.size_label.setText("×".join(map(str, self.maze.shape)))

    def _place_start_and_goal(self, maze: Maze) -> Maze:
        """Return `maze` with the start and goal that the user placed, else at two border gaps."""
        tiles = np.array(maze.tiles)
        for tile, cell in (find_gap_endpoints(tiles) | self._placed_cells).items():
            if tiles[cell] != Tile.WALL:
                tiles[tiles == tile.value] = Tile.FLOOR
                tiles[cell] = tile
        return maze.with_tiles(tiles)
