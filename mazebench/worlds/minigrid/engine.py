"""The compiled rules of a heading world. They are MiniGrid's, and are tested against it."""

from typing import NamedTuple, Self

import numpy as np

from mazebench.core.jit import Bits, Index, draw_bits, inlined, kernel, to_bounded_int, to_index
from mazebench.core.values import AnyArray
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.view import (
    AGENT_INDEX,
    FRONT_INDEX,
    OPAQUE,
    VIEW_OFFSETS,
    VIEW_SIZE,
    Action,
    create_visibility_table,
)
from mazebench.worlds.tiles import KINDS, Tile

FLOOR, WALL, GOAL, LAVA, UNSEEN, KEY, DOOR, LOCKED_DOOR, OPEN_DOOR, BALL = (
    Tile[name].value
    for name in (
        *("FLOOR", "WALL", "GOAL", "LAVA", "UNSEEN"),
        *("KEY", "DOOR", "LOCKED_DOOR", "OPEN_DOOR", "BALL"),
    )
)
LEFT, RIGHT, FORWARD, PICK_UP, DROP, TOGGLE, DONE = (action.value for action in Action)
MARGIN = VIEW_SIZE - 1  # wall padding around the maze, so that views need no bounds checks
MAX_BALL_ATTEMPTS = 101
SIGHT_LINES = create_visibility_table()

AGENT_DTYPE = np.dtype(
    [(name, "i8") for name in ("spot", "heading", "carried", "steps", "balls", "grid")]
)


class Layouts(NamedTuple):
    """The initial states that an episode can start from."""

    grids: AnyArray  # flattened, without start tiles
    poses: AnyArray  # rows of (grid index, cell, heading)


class MiniGridEngine(NamedTuple):
    """A heading world with one agent. A spot is a flat index into the padded grid."""

    layouts: Layouts
    agent: AnyArray  # one AGENT_DTYPE record
    tiles: AnyArray  # by spot
    balls: AnyArray  # their spots
    view_tiles: AnyArray  # as of the last `update_view`
    view_offsets: AnyArray  # the spot offset, by heading and view index
    cell_to_spot: AnyArray  # by cell
    spot_to_cell: AnyArray  # by spot
    width: int
    episode_limit: int
    sees_through_walls: bool
    has_wall_collisions: bool

    @classmethod
    def from_maze(cls, maze: Maze, layouts: Layouts) -> Self:
        """Return an engine with the rules of `maze`, whose episodes start from `layouts`."""
        cells = np.pad(np.arange(maze.tiles.size).reshape(maze.shape), MARGIN, constant_values=-1)
        width = cells.shape[1]
        return cls(
            layouts=layouts,
            agent=np.zeros(1, AGENT_DTYPE),
            tiles=np.full(cells.size, WALL, np.uint8),
            balls=np.zeros(maze.tiles.size, np.int64),
            view_tiles=np.zeros(VIEW_SIZE * VIEW_SIZE, np.uint8),
            view_offsets=VIEW_OFFSETS @ (width, 1),
            cell_to_spot=np.flatnonzero(cells >= 0).astype(np.uint32),
            spot_to_cell=cells.ravel(),
            width=width,
            episode_limit=maze.episode_limit,
            sees_through_walls=maze.rules.sight == "through-walls",
            has_wall_collisions=maze.rules.walls == "collide",
        )


@inlined
def reset_engine(engine: MiniGridEngine, layout: int, bits: Bits) -> None:
    """Start an episode from the pose at index `layout`; `bits` seeds the order of the balls."""
    agent, pose = engine.agent[0], engine.layouts.poses[layout]
    agent.spot, agent.heading, agent.grid = engine.cell_to_spot[pose[1]], pose[2], pose[0]
    agent.carried, agent.steps, ball_count = FLOOR, 0, 0
    for cell in range(len(engine.cell_to_spot)):
        engine.tiles[engine.cell_to_spot[cell]] = tile = engine.layouts.grids[
            to_index(pose[0]), cell
        ]
        if tile >= BALL:
            # An inside-out shuffle: the balls move in a random order.
            other = to_bounded_int(draw_bits(bits, ball_count), ball_count + 1)
            engine.balls[ball_count] = engine.balls[other]
            engine.balls[other] = engine.cell_to_spot[cell]
            ball_count += 1
    agent.balls = ball_count


@inlined
def get_front_spot(engine: MiniGridEngine) -> Index:
    """Return the spot in front of the agent."""
    agent = engine.agent[0]
    return to_index(agent.spot + engine.view_offsets[to_index(agent.heading), FRONT_INDEX])


@inlined
def _move_balls(engine: MiniGridEngine, bits: Bits) -> None:
    """Move each ball in turn to a random free cell among its eight neighbours."""
    agent, tiles = engine.agent[0], engine.tiles
    for ball in range(agent.balls):
        source = engine.balls[ball]
        for attempt in range(MAX_BALL_ATTEMPTS):
            move_bits = draw_bits(bits, ball * MAX_BALL_ATTEMPTS + attempt)
            down, right = (
                np.int64(to_bounded_int(move_bits, 3)) - 1,
                np.int64(to_bounded_int(move_bits >> Bits(32), 3)) - 1,
            )
            target = source + down * engine.width + right
            if tiles[to_index(target)] == FLOOR and target != agent.spot:
                tiles[to_index(target)], tiles[to_index(source)] = tiles[to_index(source)], FLOOR
                engine.balls[ball] = target
                break


@inlined
def _toggle_tile(tile: int, carried: int) -> int:
    kind, colour = KINDS[to_index(tile)], tile & 7
    if kind == DOOR or (kind == LOCKED_DOOR and carried == KEY + colour):
        return OPEN_DOOR + colour
    return DOOR + colour if kind == OPEN_DOOR else tile


@inlined
def step_engine(engine: MiniGridEngine, action: int, bits: Bits) -> int:
    """Apply `action`. Return the tile that ends the episode (goal, lava, ball, wall), or FLOOR."""
    agent, front = engine.agent[0], get_front_spot(engine)
    # Collisions are detected before the balls move; one that moves in afterwards only blocks.
    front_kind = KINDS[engine.tiles[front]]
    collides = action == FORWARD and (
        front_kind == BALL or (front_kind == WALL and engine.has_wall_collisions)
    )
    _move_balls(engine, bits)
    agent.steps += 1

    tile = engine.tiles[front]
    if action <= RIGHT:
        agent.heading = (agent.heading + 2 * action - 1) & 3
    elif action == FORWARD:
        if tile in (FLOOR, GOAL, LAVA) or KINDS[tile] == OPEN_DOOR:
            agent.spot = front
        if collides or tile in (GOAL, LAVA):
            return int(front_kind)
    elif action == TOGGLE:
        engine.tiles[front] = _toggle_tile(tile, agent.carried)
    elif (action == PICK_UP and KINDS[tile] == KEY and agent.carried == FLOOR) or (
        action == DROP and tile == FLOOR
    ):
        engine.tiles[front], agent.carried = agent.carried, tile
    return FLOOR


@kernel
def compute_all_views(engine: MiniGridEngine, carried: int) -> AnyArray:
    """Return cells × headings × view on the first layout, with the agent holding `carried`."""
    reset_engine(engine, 0, Bits(0))
    agent = engine.agent[0]
    views = np.empty(
        (len(engine.cell_to_spot), len(engine.view_offsets), len(engine.view_tiles)), np.uint8
    )
    for cell in range(len(views)):
        for heading in range(len(engine.view_offsets)):
            agent.spot, agent.heading, agent.carried = engine.cell_to_spot[cell], heading, carried
            update_view(engine)
            for view_index in range(len(engine.view_tiles)):
                views[cell, heading, view_index] = engine.view_tiles[view_index]
    return views


@inlined
def update_view(engine: MiniGridEngine) -> None:
    """Recompute `engine.view_tiles`. The agent's own cell in it holds the carried tile."""
    agent, view = engine.agent[0], engine.view_tiles
    spot, heading, lit_mask = agent.spot, to_index(agent.heading), 1 << VIEW_SIZE // 2
    for row in range(VIEW_SIZE - 1, -1, -1):
        if not lit_mask:  # all remaining rows are occluded
            for hidden_index in range((row + 1) * VIEW_SIZE):
                view[to_index(hidden_index)] = UNSEEN
            break
        transparent_mask = 0
        for column in range(VIEW_SIZE):
            view_index = to_index(row * VIEW_SIZE + column)
            view[view_index] = tile = engine.tiles[
                to_index(spot + engine.view_offsets[heading, view_index])
            ]
            transparent_mask |= (not OPAQUE[tile]) << column
        if not engine.sees_through_walls:
            visible_mask = SIGHT_LINES[to_index(lit_mask), to_index(transparent_mask), 0]
            lit_mask = SIGHT_LINES[to_index(lit_mask), to_index(transparent_mask), 1]
            for column in range(VIEW_SIZE):
                view_index = to_index(row * VIEW_SIZE + column)
                view[view_index] = view[view_index] if visible_mask >> column & 1 else UNSEEN
    view[AGENT_INDEX] = agent.carried
