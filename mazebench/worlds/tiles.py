"""The tile types. A maze stores one code per cell: a Tile plus a colour index."""

from enum import IntEnum

import numpy as np

from mazebench.core.values import AnyArray

COLOURS = ("red", "green", "blue", "purple", "yellow", "grey")  # in MiniGrid's order
CODE_COUNT = 64


class Tile(IntEnum):
    """Project files store these numbers: add to them, never reorder them."""

    FLOOR = 0
    WALL = 1
    START = 2
    GOAL = 3
    HOLE = 4
    MUD = 5
    SAND = 6
    BONUS = 7
    LAVA = 8
    UNSEEN = 9  # only in the agent's view
    # Objects: each code is followed by those of its other colours.
    KEY = 16
    DOOR = 24
    LOCKED_DOOR = 32
    OPEN_DOOR = 40
    BALL = 48
    BOX = 56

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")

    def get_code(self, colour: str | None = None) -> int:
        """Return this tile's code in `colour`, or in its default colour."""
        default_colour = "blue" if self is Tile.BALL else "yellow"
        return (
            self + COLOURS.index(colour or default_colour) if self in OBJECT_TILES else self.value
        )


TERMINAL_TILES = (Tile.GOAL, Tile.HOLE, Tile.LAVA)
DOORS = (Tile.DOOR, Tile.LOCKED_DOOR, Tile.OPEN_DOOR)
OBJECT_TILES = (Tile.KEY, *DOORS, Tile.BALL, Tile.BOX)
COMPASS_TILES = tuple(Tile(code) for code in range(Tile.LAVA))
COMPASS_SYMBOLS = ".#SGH~:$"  # of COMPASS_TILES, in text
HEADING_TILES = (*COMPASS_TILES[: Tile.HOLE], Tile.LAVA, Tile.KEY, *DOORS, Tile.BALL)

# By code: the tile without its colour.
KINDS = np.array([code if code < Tile.KEY else code & ~7 for code in range(256)], np.uint8)


def get_tile_kind(code: int) -> Tile:
    return Tile(KINDS[code])


def get_tile_colour(code: int) -> str | None:
    return COLOURS[code & 7] if code >= Tile.KEY else None


def get_tile_name(code: int) -> str:
    return f"{get_tile_colour(code) or ''} {get_tile_kind(code).label}".strip()


def get_tile_codes(*kinds: Tile) -> list[int]:
    """Return the sorted codes of `kinds` in all colours."""
    return sorted({kind.get_code(colour) for kind in kinds for colour in COLOURS})


def is_terminal_tile(tiles: AnyArray) -> AnyArray:
    """Return whether each of `tiles` terminates an episode."""
    return np.asarray(np.logical_or.reduce([tiles == tile.value for tile in TERMINAL_TILES]))


def is_blocking_tile(tiles: AnyArray) -> AnyArray:
    """Return whether each of `tiles` is impassable."""
    return np.isin(KINDS[tiles], list({Tile.WALL, *OBJECT_TILES} - {Tile.OPEN_DOOR}))


def is_tracked_tile(tiles: AnyArray) -> AnyArray:
    """Return whether each of `tiles` is a key or a locked door, which are part of the state.

    An unlocked door is not: the agent can always open it.
    """
    return np.isin(KINDS[tiles], (Tile.KEY, Tile.LOCKED_DOOR))


def is_key_or_door(tiles: AnyArray) -> AnyArray:
    """Return whether each of `tiles` is a key or a door."""
    return (tiles >= Tile.KEY) & (tiles < Tile.BALL)
