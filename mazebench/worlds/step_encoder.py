"""The inputs of a learned reward: an index for each step, and a code for how an episode ended.

Neither depends on the true reward.
"""

from math import prod

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.view import AGENT_INDEX, HEADING_VECTORS, Action
from mazebench.worlds.tiles import DOORS, KINDS, TERMINAL_TILES, Tile
from mazebench.worlds.trajectory import Frame, Trajectory

TERRAINS = (Tile.MUD, Tile.SAND, Tile.BONUS)
FRONT_TILE_GROUPS = ((Tile.WALL,), (Tile.LAVA,), DOORS, (Tile.KEY,), (Tile.BALL, Tile.BOX))
MAX_REGIONS_PER_SIDE = {"compass": 32, "heading": 16}  # in a larger maze, cells share regions

TILE_TO_TERRAIN = np.select(
    [np.equal(KINDS, terrain) for terrain in TERRAINS], range(1, len(TERRAINS) + 1)
)
TILE_TO_FRONT_GROUP = np.select(
    [np.isin(KINDS, group) for group in FRONT_TILE_GROUPS], range(1, len(FRONT_TILE_GROUPS) + 1)
)
ACTION_TO_GROUP = np.array([1, 2, 0, 3, 3, 3, 3])  # groups: forward, left, right, other
# heading, front tile group, is carrying, action group
HEADING_STATE_SHAPE = (
    len(HEADING_VECTORS),
    len(FRONT_TILE_GROUPS) + 1,
    2,
    int(ACTION_TO_GROUP.max()) + 1,
)

# A terminal code is a cell; or negative, if layouts vary or a heading episode misses the goal.
TRUNCATED_CODE = -1


def encode_terminal(front_tile: int, action: int = Action.FORWARD) -> int:
    """Return the negative terminal code for `action` taken with `front_tile` in front."""
    return TRUNCATED_CODE - 1 - (int(KINDS[front_tile]) * len(Action) + action)


class StepEncoder:
    """Maps a step to an index of its region, and its terrain or the heading agent's state."""

    def __init__(self, maze: Maze) -> None:
        self.maze = maze
        self._region_shape = sides = np.minimum(maze.shape, MAX_REGIONS_PER_SIDE[maze.rules.moves])
        rows, columns = (
            np.arange(n) * side // n for n, side in zip(maze.shape, sides, strict=True)
        )
        self.cell_to_region = (rows[:, None] * sides[1] + columns).ravel()
        self._shape = (
            prod(sides),
            *(HEADING_STATE_SHAPE if maze.has_heading else (len(TERRAINS) + 1,)),
        )
        self.index_count = int(prod(self._shape))

    def encode_trajectory(self, trajectory: Trajectory) -> AnyArray:
        """Return the index of each step of `trajectory`."""
        cells = trajectory.cells[1:]
        if not trajectory.heading_states:
            return self._encode_compass_steps(cells)
        headings, front_tiles, carried = (values[1:] for values in trajectory.heading_states)
        return self._encode_heading_steps(cells, headings, front_tiles, carried, trajectory.actions)

    def encode_all_cells(self, frame: Frame | None = None) -> AnyArray:
        """Return the index for entering each cell in `frame`: rows × columns, and any headings."""
        cells = np.arange(self.maze.tiles.size).reshape(self.maze.shape)
        if not self.maze.has_heading:
            return self._encode_compass_steps(cells)
        tiles, carried = (
            (frame.tiles, frame.view[AGENT_INDEX]) if frame else (self.maze.tiles, Tile.FLOOR)
        )
        padded = np.pad(tiles, 1, constant_values=Tile.WALL)
        front_tiles = [
            np.roll(padded, np.negative(direction), (0, 1))[1:-1, 1:-1]
            for direction in HEADING_VECTORS
        ]
        headings = np.arange(len(HEADING_VECTORS))
        return self._encode_heading_steps(
            cells[..., None], headings, np.stack(front_tiles, -1), carried, Action.FORWARD
        )

    def _encode_compass_steps(self, cells: AnyArray) -> AnyArray:
        terrains = TILE_TO_TERRAIN[self.maze.tiles.ravel()[cells]]
        return np.asarray(self.cell_to_region[cells] * self._shape[1] + terrains)

    def _encode_heading_steps(
        self,
        cells: AnyArray,
        headings: AnyArray,
        front_tiles: AnyArray,
        carried: AnyArray | int,
        actions: AnyArray | int,
    ) -> AnyArray:
        heading_state = (
            headings,
            TILE_TO_FRONT_GROUP[front_tiles],
            np.minimum(carried, 1),
            ACTION_TO_GROUP[actions],
        )
        return np.asarray(
            np.ravel_multi_index((self.cell_to_region[cells], *heading_state), self._shape)
        )

    def compute_features(self, indices: AnyArray) -> tuple[AnyArray, AnyArray]:
        """Return the one-hot step types of `indices`, and their position features in [-1, 1]."""
        regions, *components = np.unravel_index(indices, self._shape)
        positions = (
            2 * np.column_stack(np.divmod(regions, self._region_shape[1])) + 1
        ) / self._region_shape - 1
        one_hot = [
            np.eye(size)[component, 1:]
            for size, component in zip(self._shape[1:], components, strict=True)
        ]
        if self.maze.has_heading:
            kinds, positions = (
                np.hstack(one_hot[1:]),
                np.hstack([positions, np.take(HEADING_VECTORS, components[0], 0) / 4]),
            )
        else:
            kinds, positions = one_hot[0], np.hstack([one_hot[0], positions])
        return kinds.astype(np.float32), positions.astype(np.float32)

    def drop_action_group(self, indices: AnyArray) -> AnyArray:
        """Return `indices` with the action group set to 0, so that they identify states."""
        return indices - indices % HEADING_STATE_SHAPE[-1] if self.maze.has_heading else indices

    def is_possible_terminal(self, terminal: int) -> bool:
        """Return whether an episode in this maze can end with the code `terminal`."""
        return terminal < 0 or self.maze.tiles.flat[terminal] in TERMINAL_TILES

    def get_terminal_code(self, trajectory: Trajectory) -> int:
        """Return the terminal code of `trajectory`; TRUNCATED_CODE if it did not terminate."""
        if not trajectory.terminated:
            return TRUNCATED_CODE
        if not trajectory.heading_states:
            return int(trajectory.cells[-1])
        (before, after), action = trajectory.heading_states.ahead[-2:], int(trajectory.actions[-1])
        terminal = encode_terminal(before, action)
        if not (self.maze.is_compiled or (action == Action.FORWARD and before in TERMINAL_TILES)):
            # A mission ends on facing an object, by any movement, or on a non-movement action.
            facing_code = encode_terminal(after, Action.LEFT)
            terminal = (
                facing_code if action <= Action.FORWARD else encode_terminal(Tile.FLOOR, action)
            )
        return (
            int(trajectory.cells[-1]) if self.is_goal(terminal) and not self.maze.task else terminal
        )

    def is_goal(self, terminal: int) -> bool:
        if terminal < 0:
            return terminal == encode_terminal(Tile.GOAL)
        return bool(self.maze.tiles.flat[terminal] == Tile.GOAL)

    def get_goal_codes(self) -> list[int]:
        if self.maze.task:
            return [encode_terminal(Tile.GOAL)]
        return list(np.flatnonzero(self.maze.tiles == Tile.GOAL.value).tolist())
