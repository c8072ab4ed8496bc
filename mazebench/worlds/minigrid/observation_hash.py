"""Zobrist (1970) hashes of parts of a heading agent's observation, used as table keys.

A hash is a sum of random keys, one for each tile at each view index; tiles that a kind of hash does
not distinguish share a key. Projects store these hashes: never change the keys.
"""

import numpy as np

from mazebench.core.jit import Bits, draw_bits, inlined, kernel, to_index
from mazebench.core.values import AnyArray
from mazebench.worlds.minigrid.view import AGENT_INDEX, FRONT_INDEX, HEADING_VECTORS, VIEW_DISTANCES
from mazebench.worlds.tiles import CODE_COUNT, KINDS, Tile

# The kinds of hash. The second, third and fourth are coarser forms of the first.
FULL_VIEW, LANDMARKS, WITHIN_TWO, WITHIN_ONE, MAP_STATE = range(5)
CELL_KEY, CHANGE_KEY = Bits(1), Bits(2)


def _create_zobrist_tables() -> tuple[AnyArray, AnyArray]:
    rng = np.random.PCG64(0)
    view_indices, kinds = np.arange(len(VIEW_DISTANCES))[:, None], KINDS[:CODE_COUNT]
    distances, by_heading = VIEW_DISTANCES[:, None], rng.random_raw((5, len(HEADING_VECTORS)))
    by_heading[WITHIN_ONE] = by_heading[WITHIN_ONE, 0]
    # Only a locked door's colour matters, and a distant ball is ignored because it moves.
    tile_classes = np.where(
        np.isin(kinds, (Tile.DOOR, Tile.OPEN_DOOR)), kinds, np.arange(CODE_COUNT)
    )
    tile_classes = np.where((kinds == Tile.BALL) & (distances > 1), Tile.FLOOR, tile_classes)
    is_background = np.isin(kinds, (Tile.WALL, Tile.LAVA, Tile.UNSEEN, Tile.BALL))
    masks = [
        True,
        ~is_background | (view_indices == FRONT_INDEX),
        distances <= 2,
        distances <= 1,
        (kinds == Tile.BALL)
        | (view_indices == AGENT_INDEX)
        | (view_indices == FRONT_INDEX) & (kinds >= Tile.KEY),
    ]
    by_tile = [
        rng.random_raw(tile_classes.shape)[view_indices, tile_classes * mask] for mask in masks
    ]
    return np.array(by_tile), by_heading


_TILE_KEYS, _HEADING_KEYS = _create_zobrist_tables()


@inlined
def hash_view(kind: int, view: AnyArray, heading: int) -> Bits:
    """Return the hash of `view` and `heading` for the hash `kind`."""
    total = _HEADING_KEYS[to_index(kind), to_index(heading)]
    for view_index in range(len(VIEW_DISTANCES)):
        total += _TILE_KEYS[to_index(kind), view_index, view[view_index]]
    return Bits(total)


@inlined
def hash_map_state(cell: int, changes: Bits) -> Bits:
    """Return the map's term of a hash. `changes` is the XOR of `hash_changed_cell` values."""
    return draw_bits(CELL_KEY, cell) ^ changes


@inlined
def hash_changed_cell(cell: int) -> Bits:
    return draw_bits(CHANGE_KEY, cell)


@kernel
def hash_observations(
    kinds: AnyArray, views: AnyArray, headings: AnyArray, cells: AnyArray, changed_cells: AnyArray
) -> AnyArray:
    """Return the hash of each observation for each of `kinds`: views × kinds."""
    hashes, changes = np.empty((len(views), len(kinds)), np.uint64), Bits(0)
    for cell in changed_cells:
        changes ^= hash_changed_cell(cell)
    for row in range(len(views)):
        for column, kind in enumerate(kinds):
            hashes[row, column] = hash_view(kind, views[row], headings[row])
            if kind == MAP_STATE:
                hashes[row, column] += hash_map_state(cells[row], changes)
    return hashes
