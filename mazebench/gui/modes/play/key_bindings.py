"""Mappings from keys to actions."""

from PySide6.QtCore import Qt

from mazebench.gui.canvas.canvas_widget import ARROW_KEYS
from mazebench.worlds.driving.tasks import LEFT, RIGHT, STRAIGHT
from mazebench.worlds.minigrid.view import Action

Key = Qt.Key

COMPASS_KEYS: dict[int, int] = {
    key: action
    for keys in (ARROW_KEYS, (Key.Key_W, Key.Key_D, Key.Key_S, Key.Key_A))
    for action, key in enumerate(keys)
}
# An action's index is also its key. The other keys match MiniGrid's manual control.
HEADING_KEYS: dict[int, int] = {
    key: action.value
    for action, keys in {
        Action.LEFT: (Key.Key_Left, Key.Key_A),
        Action.RIGHT: (Key.Key_Right, Key.Key_D),
        Action.FORWARD: (Key.Key_Up, Key.Key_W),
        Action.PICK_UP: (Key.Key_3, Key.Key_PageUp, Key.Key_Tab),
        Action.DROP: (Key.Key_4, Key.Key_PageDown, Key.Key_Shift),
        Action.TOGGLE: (Key.Key_5, Key.Key_Space),
        Action.DONE: (Key.Key_6, Key.Key_Return, Key.Key_Enter),
    }.items()
    for key in keys
}
# These keys also operate widgets, so they do not start an episode.
SHARED_KEYS = {Key.Key_Tab, Key.Key_Shift, Key.Key_Space, Key.Key_Return, Key.Key_Enter}
PAUSE_KEY = Key.Key_P
STEERING_KEYS: dict[int, int] = {
    key: action
    for action, keys in {
        LEFT: (Key.Key_Left, Key.Key_A),
        STRAIGHT: (Key.Key_Up, Key.Key_W, PAUSE_KEY),
        RIGHT: (Key.Key_Right, Key.Key_D),
    }.items()
    for key in keys
}
