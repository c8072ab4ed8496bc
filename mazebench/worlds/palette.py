"""A distinct colour for every tile code, so that an exported image can be imported again."""

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.worlds.tiles import CODE_COUNT, COLOURS, OBJECT_TILES

_TILE_COLOURS = (
    "ffffff 39424e 56b4e9 ffd24d 101018 c09a6b f1e2b8 d5ecd0 ff9d5c c9cdd4"  # in the order of Tile
)
_OBJECT_COLOURS = "d7263d 1b9e4b 1f6fde 9049d6 d9a400 7d8591"  # in the order of COLOURS
_LIGHTNESS = 1.0, 0.8, 0.55, 1.5, 1.2, 0.35  # in the order of OBJECT_TILES


def _create_palette() -> AnyArray:
    plain, coloured = (
        np.frombuffer(bytes.fromhex(hex_colours), np.uint8).reshape(-1, 3)
        for hex_colours in (_TILE_COLOURS, _OBJECT_COLOURS)
    )
    table = np.full((CODE_COUNT, 3), 255, np.uint8)
    table[: len(plain)] = plain
    for object_tile, lightness in zip(OBJECT_TILES, _LIGHTNESS, strict=True):
        table[object_tile : object_tile + len(COLOURS)] = np.minimum(coloured * lightness, 255)
    return table


PALETTE = _create_palette()

AGENT_COLOUR = "#e8590c"
ROAD_COLOUR, SHOULDER_COLOUR, LANE_LINE_COLOUR, TRAFFIC_COLOUR = (
    "#4a505a",
    "#8c8672",
    "#f2f2f2",
    "#9ec5ef",
)
