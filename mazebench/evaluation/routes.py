"""Shortest action sequences to a goal in a heading world, by search over engine steps."""

from functools import lru_cache, partial

import numpy as np

from mazebench.core.errors import InputError
from mazebench.core.jit import Bits, draw_bits, kernel
from mazebench.core.values import AnyArray
from mazebench.evaluation.paths import MAX_TRACED_STARTS, ShortestPaths
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.engine import (
    FLOOR,
    GOAL,
    OPEN_DOOR,
    TOGGLE,
    Layouts,
    MiniGridEngine,
    get_front_spot,
    reset_engine,
    step_engine,
)
from mazebench.worlds.minigrid.layouts import create_layouts
from mazebench.worlds.minigrid.view import HEADING_VECTORS, HEADINGS
from mazebench.worlds.tiles import CODE_COUNT, KINDS, Tile
from mazebench.worlds.trajectory import Trajectory

MAX_POSES = 2**24  # summed over the key and door configurations that a search reaches
NO_ROUTE, LIMIT_EXCEEDED = -1, -2


class SearchLimitError(InputError):
    def __init__(self) -> None:
        super().__init__("the keys and doors can be arranged in too many ways to search")


def _find_route(
    engine: MiniGridEngine, actions: AnyArray, tiles: bytes, cell: int, heading: int, carried: int
) -> AnyArray | None:
    layouts = create_layouts(np.frombuffer(tiles, np.uint8), [cell], heading)
    status, steps = _search_route(engine._replace(layouts=layouts), carried, actions)
    if status == LIMIT_EXCEEDED:
        raise SearchLimitError
    return None if status == NO_ROUTE else steps[::-1]


class RoutePlanner:
    """Finds shortest routes. Balls are ignored, because they move."""

    def __init__(self, maze: Maze) -> None:
        engine = MiniGridEngine.from_maze(maze, create_layouts(maze.tiles, [], 0))
        self._find_cached_route = lru_cache(1024)(
            partial(_find_route, engine, np.array(maze.useful_actions))
        )

    def find_route(
        self, tiles: AnyArray, cell: int, heading: int, carried: int = FLOOR
    ) -> AnyArray | None:
        """Return the route on `tiles` from `cell` and `heading`, holding `carried`; None if none.

        Each row is one step: the action and the next cell.
        """
        static_tiles = np.where(tiles >= Tile.BALL, np.uint8(FLOOR), tiles)
        return self._find_cached_route(
            static_tiles.tobytes(), int(cell), int(heading), int(carried)
        )

    def find_episode_route(self, episode: Trajectory) -> AnyArray | None:
        """Return the shortest route from the initial state of `episode`, or None."""
        assert episode.heading_states
        assert episode.layout is not None
        return self.find_route(episode.layout, episode.cells[0], episode.heading_states.headings[0])

    def compute_route_lengths(self, layouts: Layouts) -> AnyArray:
        """Return the route length from each pose of `layouts`; infinity if there is no route."""
        routes = (self.find_route(layouts.grids[grid], *pose) for grid, *pose in layouts.poses)
        return np.array([np.inf if route is None else len(route) for route in routes])


def find_shortest_routes(maze: Maze) -> ShortestPaths:
    """Return the routes from the first starts of `maze`; none if it cannot be searched."""
    planner, heading = RoutePlanner(maze), HEADINGS.index(maze.rules.facing)
    starts = np.flatnonzero(maze.tiles == Tile.START.value)[: MAX_TRACED_STARTS * maze.is_compiled]
    try:
        routes = {start: planner.find_route(maze.tiles, start, heading) for start in starts}
    except SearchLimitError:
        routes, starts = {}, starts[:0]
    paths = [np.append(start, route[:, 1]) for start, route in routes.items() if route is not None]
    paths.sort(key=len)
    return ShortestPaths(
        starts, np.array([len(path) - 1 for path in paths]), starts[:0], tuple(paths)
    )


def compute_goal_reward(maze: Maze, steps: AnyArray) -> AnyArray:
    """Return MiniGrid's reward for reaching a goal of `maze` after `steps` steps."""
    return np.where(steps <= maze.episode_limit, 1 - 0.9 * (steps / maze.episode_limit), 0)


@kernel
def _search_route(engine: MiniGridEngine, carried: int, actions: AnyArray) -> tuple[int, AnyArray]:
    """Search breadth first. A state is a pose and a tile configuration, with the carried item."""
    reset_engine(engine, 0, Bits(0))
    agent, pose_count = engine.agent[0], len(engine.tiles) * len(HEADING_VECTORS)
    configurations, visited = [engine.tiles.copy()], [np.zeros(pose_count, np.bool_)]
    hashes, indices_by_hash = [Bits(0)], {Bits(0): 0}
    # Configuration, position, heading, carried item, parent state and the action from it.
    states, head = [(0, agent.spot, agent.heading, carried, -1, -1)], 0
    while head < len(states):
        old_index, position, heading, carried_item, _, _ = states[head]
        for action in actions:
            agent.spot, agent.heading, agent.carried = position, heading, carried_item
            front = get_front_spot(engine)
            engine.tiles[front] = old_tile = configurations[old_index][front]
            if action == TOGGLE and KINDS[old_tile] == OPEN_DOOR:
                continue
            terminal_tile, new_index = step_engine(engine, action, Bits(0)), old_index
            new_tile = engine.tiles[front]
            if new_tile != old_tile:
                hash_offset = np.int64(front) * CODE_COUNT
                tile_hash = (
                    hashes[old_index]
                    ^ draw_bits(Bits(0), hash_offset + old_tile)
                    ^ draw_bits(Bits(0), hash_offset + new_tile)
                )
                if tile_hash not in indices_by_hash:
                    if len(hashes) * pose_count > MAX_POSES:
                        return LIMIT_EXCEEDED, np.zeros((0, 2), np.int64)
                    indices_by_hash[tile_hash] = len(hashes)
                    hashes.append(tile_hash)
                    configurations.append(configurations[old_index].copy())
                    configurations[-1][front] = new_tile
                    visited.append(np.zeros(pose_count, np.bool_))
                new_index = indices_by_hash[tile_hash]
            pose = agent.spot * len(HEADING_VECTORS) + agent.heading
            if terminal_tile == GOAL or (terminal_tile == FLOOR and not visited[new_index][pose]):
                visited[new_index][pose] = True
                states.append((new_index, agent.spot, agent.heading, agent.carried, head, action))
            if terminal_tile == GOAL:
                return 0, _reconstruct_route(states, engine.spot_to_cell)
        head += 1
    return NO_ROUTE, np.zeros((0, 2), np.int64)


@kernel
def _reconstruct_route(
    states: list[tuple[int, int, int, int, int, int]], cell_indices: AnyArray
) -> AnyArray:
    steps, length, state = np.empty((len(states), 2), np.int64), 0, len(states) - 1
    while state:
        _, position, _, _, state, action = states[state]
        steps[length, 0], steps[length, 1] = action, cell_indices[position]
        length += 1
    return steps[:length].copy()
