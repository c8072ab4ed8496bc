"""A heading agent's actions and its 7×7 view, as in MiniGrid."""

from enum import IntEnum
from typing import Literal, get_args

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.worlds.tiles import CODE_COUNT, COLOURS, DOORS, KINDS, Tile


class Action(IntEnum):
    LEFT = 0
    RIGHT = 1
    FORWARD = 2
    PICK_UP = 3
    DROP = 4
    TOGGLE = 5
    DONE = 6


Heading = Literal["right", "down", "left", "up"]
HEADINGS: tuple[Heading, ...] = get_args(Heading)
HEADING_VECTORS = ((0, 1), (1, 0), (0, -1), (-1, 0))  # (row, column) offsets

# A view is flat, farthest row first. The agent is in the middle of the last row, facing up.
VIEW_SIZE = 7
AGENT_INDEX = VIEW_SIZE * VIEW_SIZE - 1 - VIEW_SIZE // 2
FRONT_INDEX = AGENT_INDEX - VIEW_SIZE

_FORWARD, _LATERAL = np.mgrid[
    VIEW_SIZE - 1 : -1 : -1, -(VIEW_SIZE // 2) : VIEW_SIZE // 2 + 1
].reshape(2, -1)
# By heading and view index: the (row, column) offset from the agent.
VIEW_OFFSETS = np.array(
    [
        np.outer(_FORWARD, HEADING_VECTORS[heading])
        + np.outer(_LATERAL, HEADING_VECTORS[(heading + 1) % 4])
        for heading in range(4)
    ]
)
VIEW_DISTANCES = np.maximum(_FORWARD, np.abs(_LATERAL))


def _create_tile_table() -> AnyArray:
    """Return tile codes by MiniGrid's object, colour and state. Coloured floor maps to FLOOR."""
    tiles_by_object = {0: Tile.UNSEEN, 2: Tile.WALL, 5: Tile.KEY, 6: Tile.BALL, 7: Tile.BOX}
    tiles_by_object |= {8: Tile.GOAL, 9: Tile.LAVA}
    table = np.zeros((11, len(COLOURS), 3), np.uint8)
    for colour_index, colour in enumerate(COLOURS):
        for object_index, tile in tiles_by_object.items():
            table[object_index, colour_index] = tile.get_code(colour)
        table[4, colour_index] = [door.get_code(colour) for door in (Tile.OPEN_DOOR, *DOORS[:2])]
    return table


_TILES = _create_tile_table()


def decode_image(image: AnyArray) -> AnyArray:
    """Return the tile codes, by row and column, of MiniGrid's grid or view encoding `image`."""
    return np.asarray(_TILES[image[..., 0], image[..., 1], image[..., 2]].T)


def _propagate_visibility(lit_mask: int, transparent_mask: int) -> tuple[int, int]:
    """Return the bit masks of a row's visible cells and the next row's lit cells, as in
    MiniGrid.
    """
    while (
        expanded := lit_mask
        | (passing := lit_mask & transparent_mask) << 1 & 2**VIEW_SIZE - 1
        | passing >> 1
    ) != lit_mask:
        lit_mask = expanded
    return lit_mask, (passing | passing << 1 | passing >> 1) & 2**VIEW_SIZE - 1


def create_visibility_table() -> AnyArray:
    """Return `_propagate_visibility` for every pair of row masks."""
    masks = range(2**VIEW_SIZE)
    return np.array(
        [
            [_propagate_visibility(lit_mask, transparent_mask) for transparent_mask in masks]
            for lit_mask in masks
        ],
        np.uint8,
    )


OPAQUE = np.isin(KINDS[:CODE_COUNT], (Tile.WALL, Tile.DOOR, Tile.LOCKED_DOOR))
