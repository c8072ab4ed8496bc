"""The states that a heading agent can reach, enumerated by stepping MiniGridEngine.

A state is a pose, the carried tile, the tile in front, and the state of the keys and locked doors.
To limit their number, an unlocked door is in its initial state unless it is in front, no door is
ever closed, a key is dropped only on one of `drop_cells`, and balls are ignored.
"""

from typing import NamedTuple, Self

import numpy as np

from mazebench.core.jit import Bits, draw_bits, inlined, kernel
from mazebench.core.values import AnyArray
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.engine import (
    DROP,
    FLOOR,
    OPEN_DOOR,
    TOGGLE,
    WALL,
    MiniGridEngine,
    get_front_spot,
    reset_engine,
    step_engine,
    update_view,
)
from mazebench.worlds.minigrid.layouts import get_maze_layouts
from mazebench.worlds.minigrid.observation_hash import (
    MAP_STATE,
    hash_changed_cell,
    hash_map_state,
    hash_view,
)
from mazebench.worlds.minigrid.view import Action
from mazebench.worlds.tabular_mdp import TabularMDP
from mazebench.worlds.tiles import KINDS, Tile, is_tracked_tile

STATE_DTYPE = np.dtype(
    [(name, "i8") for name in ("cell", "heading", "carried", "ahead", "changes", "ending")]
    + [("glimpse", "u8")]
)


class ReachableStates(NamedTuple):
    # STATE_DTYPE records, starts first. `ending` is the terminal tile, or FLOOR
    states: AnyArray
    mdp: TabularMDP
    is_complete: bool  # if False, transitions to states beyond the limit are self-loops

    @classmethod
    def from_maze(
        cls, maze: Maze, actions: tuple[Action, ...], drop_cells: list[int], max_states: int
    ) -> Self:
        """Return at most `max_states` states of `maze` that are reachable with `actions`."""
        static_tiles = np.where(maze.tiles >= Tile.BALL, np.uint8(FLOOR), maze.tiles)
        engine = MiniGridEngine.from_maze(
            maze, get_maze_layouts(maze.replace_fields(tiles=static_tiles))
        )
        is_drop_cell = np.isin(range(static_tiles.size), drop_cells)
        tracked_cells = np.flatnonzero(is_tracked_tile(static_tiles).ravel() | is_drop_cell)
        capacity = max_states + 1  # the last row is scratch space
        buffers = _SearchBuffers(
            np.zeros(capacity, STATE_DTYPE),
            np.zeros((capacity, len(tracked_cells)), np.uint8),
            tracked_cells,
            is_drop_cell,
        )
        next_states = _search_states(engine, buffers, np.array(actions))[..., None].copy()
        states = buffers.states[: len(next_states)].copy()
        is_terminal = states["ending"] != FLOOR
        mdp = TabularMDP(
            next_states, np.ones(next_states.shape), is_terminal, np.flatnonzero(~is_terminal)
        )
        return cls(states, mdp, len(states) < max_states)


class _SearchBuffers(NamedTuple):
    states: AnyArray
    tracked_tiles: AnyArray  # by state and tracked cell
    tracked_cells: AnyArray  # the cells of keys and locked doors, and the drop cells
    is_drop_cell: AnyArray  # by cell


@inlined
def _record_state(
    engine: MiniGridEngine, buffers: _SearchBuffers, state_index: int, terminal_tile: int
) -> Bits:
    """Record the state of `engine` at `state_index`, and return its hash."""
    agent, state, changes, state_hash = (
        engine.agent[0],
        buffers.states[state_index],
        Bits(0),
        Bits(0),
    )
    state.cell, state.heading, state.carried = (
        engine.spot_to_cell[agent.spot],
        agent.heading,
        agent.carried,
    )
    state.ahead, state.ending, state.changes = (
        engine.tiles[get_front_spot(engine)],
        terminal_tile,
        0,
    )
    if terminal_tile != FLOOR:  # one state per goal or lava cell, and one for all walls
        return draw_bits(Bits(terminal_tile), 0 if terminal_tile == WALL else state.cell)
    for tracked_index in range(len(buffers.tracked_cells)):
        cell = buffers.tracked_cells[tracked_index]
        buffers.tracked_tiles[state_index, tracked_index] = tile = engine.tiles[
            engine.cell_to_spot[cell]
        ]
        state_hash ^= draw_bits(hash_changed_cell(cell), tile)
        if FLOOR != engine.layouts.grids[0, cell] != tile:
            changes ^= hash_changed_cell(cell)
            state.changes += 1
    # States omit that a plain door is open, but one under the agent cannot block its view.
    own_tile, engine.tiles[agent.spot] = engine.tiles[agent.spot], FLOOR
    update_view(engine)
    engine.tiles[agent.spot] = own_tile
    state.glimpse = hash_view(MAP_STATE, engine.view_tiles, agent.heading) + hash_map_state(
        state.cell, changes
    )
    return Bits(state_hash + state.glimpse)


@inlined
def _expand_state(
    engine: MiniGridEngine, buffers: _SearchBuffers, origin: int, action: int, state_index: int
) -> Bits:
    """Apply `action` in state `origin`, record the next state at `state_index`, return its hash."""
    agent, state = engine.agent[0], buffers.states[origin]
    agent.spot, agent.heading, agent.carried = (
        engine.cell_to_spot[state.cell],
        state.heading,
        state.carried,
    )
    for tracked_index in range(len(buffers.tracked_cells)):
        engine.tiles[engine.cell_to_spot[buffers.tracked_cells[tracked_index]]] = (
            buffers.tracked_tiles[origin, tracked_index]
        )
    front = get_front_spot(engine)
    original_tile, engine.tiles[front] = engine.tiles[front], state.ahead
    closes_door = action == TOGGLE and KINDS[state.ahead] == OPEN_DOOR
    is_invalid_drop = action == DROP and not buffers.is_drop_cell[engine.spot_to_cell[front]]
    state_hash = _record_state(
        engine,
        buffers,
        state_index,
        FLOOR if closes_door or is_invalid_drop else step_engine(engine, action, Bits(0)),
    )
    engine.tiles[front] = original_tile
    return state_hash


@kernel
def _search_states(engine: MiniGridEngine, buffers: _SearchBuffers, actions: AnyArray) -> AnyArray:
    """Search breadth first, and return the next state by state and action."""
    reset_engine(engine, 0, Bits(0))
    max_states, state_indices = (
        len(buffers.states) - 1,
        {_record_state(engine, buffers, 0, FLOOR): 0},
    )
    for start in range(1, len(engine.layouts.poses)):
        engine.agent[0].spot = engine.cell_to_spot[engine.layouts.poses[start, 1]]
        state_indices[_record_state(engine, buffers, start, FLOOR)] = start
    next_states, state = np.empty((max_states, len(actions)), np.int64), 0
    while state < len(state_indices):
        for action_index in range(len(actions)):
            next_states[state, action_index], new_index = state, len(state_indices)
            if buffers.states[state].ending == FLOOR:
                state_hash = _expand_state(engine, buffers, state, actions[action_index], new_index)
                if state_hash in state_indices or new_index < max_states:
                    next_states[state, action_index] = state_indices.setdefault(
                        state_hash, new_index
                    )
        state += 1
    return next_states[:state]
