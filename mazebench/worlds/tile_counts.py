"""Cached tile counts: they are queried often, and a maze may have millions of cells."""

import weakref

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.worlds.tiles import Tile

_COUNT_CACHE: dict[int, dict[Tile, int]] = {}  # by the id of a read-only array


def count_tiles(tiles: AnyArray, tile: Tile) -> int:
    """Return the number of occurrences of `tile` in `tiles`."""
    if not tiles.flags.writeable and id(tiles) not in _COUNT_CACHE:
        _COUNT_CACHE[id(tiles)] = {}
        weakref.finalize(tiles, _COUNT_CACHE.pop, id(tiles), None)
    counts = _COUNT_CACHE.get(id(tiles), {})
    if tile not in counts:
        counts[tile] = int(np.count_nonzero(tiles == tile.value))
    return counts[tile]
