"""The editor's tile palette and shape tools."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QSizePolicy, QToolButton, QWidget

from mazebench.gui.canvas.sprites import render_swatch
from mazebench.gui.modes.design.edit_controller import EditController, Shape
from mazebench.gui.project.document import Document
from mazebench.gui.theme.icons import get_icon
from mazebench.gui.theme.schemes import get_theme
from mazebench.gui.widgets.high_contrast import ToggleButton
from mazebench.gui.widgets.primitives import (
    create_column,
    create_heading,
    create_row,
    describe_widget,
)
from mazebench.gui.widgets.settings_form import ChoiceField
from mazebench.worlds.tiles import COLOURS, Tile

TILE_TOOLTIPS = {
    None: "Click a cell to see its values; drag to pan.",
    Tile.WALL: "Blocks the way.",
    Tile.FLOOR: "Erases. So does the right button, with any tool.",
    Tile.START: "Where episodes begin. Shift and click adds another.",
    Tile.GOAL: "Ends an episode with the goal's reward. Shift and click adds another.",
    Tile.HOLE: "Ends an episode with the hole's reward.",
    Tile.MUD: "Floor with a reward of its own.",
    Tile.SAND: "Floor with a reward of its own.",
    Tile.BONUS: "Floor with a reward of its own, paid at every step onto it.",
    Tile.LAVA: "Ends an episode with no reward.",
    Tile.KEY: "Opens locked doors of its colour. The agent can carry one.",
    Tile.DOOR: "Shut, until it is toggled.",
    Tile.LOCKED_DOOR: "Opens only for an agent that carries a key of its colour.",
    Tile.OPEN_DOOR: "A door that begins open.",
    Tile.BALL: "Moves at random. A step into it ends the episode with −1.",
}
SHAPES = {
    Shape.PENCIL: ("pencil", "Drag to paint."),
    Shape.LINE: ("vector-line", "Drag a straight line."),
    Shape.RECTANGLE: ("rectangle-outline", "Drag the outline of a rectangle."),
    Shape.BLOCK: ("rectangle", "Drag a filled rectangle."),
    Shape.FILL: ("format-color-fill", "Click to fill a region."),
}


class ToolsPanel(QWidget):
    def __init__(self, document: Document, edit_controller: EditController) -> None:
        super().__init__()
        self._document, self._edit_controller = document, edit_controller
        self.tile_buttons: dict[Tile | None, QToolButton] = {}
        self.shape_buttons: dict[Shape, QToolButton] = {}
        tile_group, shape_group, grid = QButtonGroup(self), QButtonGroup(self), QGridLayout()
        grid.setSpacing(1)
        for tile, tooltip in TILE_TOOLTIPS.items():
            name = "Inspect" if tile is None else tile.label.split()[0].title()
            self.tile_buttons[tile] = button = _create_tool_button(name, tooltip, tile_group)
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.clicked.connect(
                lambda *_, tile=tile: edit_controller.set_tool(tile, edit_controller.shape)
            )
        self.colour_box = ChoiceField(COLOURS, self._select_colour)
        describe_widget(
            self.colour_box, "Colour", "The colour of the keys and doors that you paint."
        )
        self.colour_box.show_value(edit_controller.colour)
        self._grid = grid
        for shape, (icon_name, tooltip) in SHAPES.items():
            self.shape_buttons[shape] = button = _create_tool_button(
                shape, f"{shape}. {tooltip}", shape_group
            )
            button.setIcon(get_icon(icon_name))
            button.clicked.connect(lambda *_, shape=shape: self._select_shape(shape))
        self.setLayout(
            create_column(create_heading("Paint"), grid, create_row(*self.shape_buttons.values()))
        )
        self._arrange_buttons()
        edit_controller.tool_changed.connect(self._refresh)
        document.maze_changed.connect(self._arrange_buttons)

    def _arrange_buttons(self) -> None:
        maze = self._document.maze
        available: list[QWidget] = [
            button
            for tile, button in self.tile_buttons.items()
            if tile is None or tile in maze.allowed_tiles
        ]
        available += [self.colour_box] * maze.has_heading
        for widget in (*self.tile_buttons.values(), self.colour_box):
            self._grid.addWidget(
                widget, *divmod(available.index(widget) if widget in available else 0, 3)
            )
            widget.setVisible(widget in available)
        self._update_icons()

    def _select_colour(self, colour: object) -> None:
        self._edit_controller.colour = str(colour)
        self._update_icons()

    def _select_shape(self, shape: Shape) -> None:
        tile = self._edit_controller.tile
        self._edit_controller.set_tool(Tile.WALL if tile is None else tile, shape)

    def _refresh(self) -> None:
        self.tile_buttons[self._edit_controller.tile].setChecked(True)
        self.shape_buttons[self._edit_controller.shape].setChecked(True)

    def _update_icons(self) -> None:
        colours = get_theme(self._document.maze.has_heading)
        for tile, button in self.tile_buttons.items():
            button.setIcon(
                get_icon("cursor-default")
                if tile is None
                else render_swatch(self._edit_controller.get_tile_code(tile), colours)
            )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._update_icons()


def _create_tool_button(name: str, tooltip: str, group: QButtonGroup) -> QToolButton:
    button = ToggleButton()
    button.setText(name)
    button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    describe_widget(button, name, tooltip)
    group.addButton(button)
    return button
